package monitor

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

const (
	// A program's descriptors are listed at its first few samples, then at every few, and when one has gone.
	earlySearches, searchEvery = 5, 5
	// A program with more processes or descriptors than this is not just reading a file.
	maxReaders, maxDescriptors = 32, 256
	// scriptFD is where bash keeps the script that it is running.
	scriptFD = 255
)

// files finds the inputs that a program has open.
type files struct {
	dir   string
	words []string
	named *names // by the command; nil until a file is open

	samples int
	open    []descriptor
	last    []Position
	// verdicts are on the files that are open. A nil one is of no use.
	verdicts map[fileID]*namedFile
	// readerNames are those in the arguments of the process reader.
	reader      int
	readerNames names
	inputs      int
}

// A descriptor is a regular file that a process has open.
type descriptor struct {
	process procfs.Proc
	number  string
	id      fileID
	path    string
	file    *namedFile
	copy    *descriptor // what it is being copied to, if that is known
}

func (d descriptor) link() string { return "/proc/" + strconv.Itoa(d.process.PID) + "/fd/" + d.number }

// position returns false if the descriptor is no longer that file.
func (d descriptor) position() (offset, size int64, ok bool) {
	var info unix.Stat_t
	state, err := d.process.FDInfo(d.number)
	if err != nil || unix.Stat(d.link(), &info) != nil || idOf(&info) != d.id {
		return 0, 0, false
	}
	offset, _ = strconv.ParseInt(state.Pos, 10, 64)
	// copy_file_range(2) moves both positions only when it returns, up to 2 GB later. Meanwhile the copy grows.
	if d.copy != nil {
		if written, grown, ok := d.copy.position(); ok {
			offset += max(grown-written, 0)
		}
	}
	return offset, info.Size, true
}

func newFiles(dir string, words []string) *files { return &files{dir: dir, words: words} }

// readsAllFirst reports whether a program's work mostly comes after its reading.
func readsAllFirst(p process) bool { return p.name == "sort" || p.name == "shuf" || p.name == "tac" }

func copies(p process) bool { return p.name == "cp" || p.name == "mv" || p.name == "cat" }

// runsOthers reports whether a program is one whose children each do a small part of its work.
func runsOthers(p process) bool {
	switch p.name {
	case "make", "gmake", "ninja", "go", "cargo", "xargs", "parallel", "find", "npm", "pytest", "ctest":
		return true
	}
	return false
}

// readsAPart reports whether a command stops before the end of its input.
func readsAPart(name string, args []string) bool {
	return name == "head" || name == "dd" && slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "count=") }) ||
		name == "ffmpeg" && slices.ContainsFunc(args, func(arg string) bool { return arg == "-t" || arg == "-to" || strings.Contains(arg, "frames") })
}

func (f *files) look(members []process, at time.Duration) Snapshot {
	s := Snapshot{At: at}
	if len(members) > maxReaders || slices.ContainsFunc(members, readsAllFirst) {
		return s
	}
	var whole bool
	f.samples++
	if s.Open, whole = f.positions(); !whole || f.samples <= earlySearches || f.samples%searchEvery == 0 {
		f.search(members)
		s.Open, _ = f.positions()
	}
	moved := !slices.Equal(s.Open, f.last)
	if f.last = s.Open; moved && len(s.Open) > 0 {
		largest := slices.MaxFunc(members, func(a, b process) int { return cmp.Compare(a.memory, b.memory) })
		if p, err := proc(largest.id); err == nil {
			counts, _ := p.IO()
			s.Memory, s.Written = largest.memory, counts.WChar
		}
	}
	return s
}

// positions reads the known descriptors, and reports whether they are all still there.
func (f *files) positions() (positions []Position, whole bool) {
	whole = true
	offsets, paths := map[*namedFile]int64{}, map[*namedFile]string{}
	var sets []*fileSet
	for _, d := range f.open {
		offset, size, ok := d.position()
		if !ok {
			whole = false
			continue
		}
		offsets[d.file], paths[d.file] = max(offsets[d.file], offset), d.path
		if d.file.size, d.file.opened = size, true; !slices.Contains(sets, d.file.set) {
			sets = append(sets, d.file.set)
		}
	}
	for _, set := range sets {
		positions = append(positions, set.position(offsets, paths))
	}
	return positions, whole
}

// position counts as read the files that have been closed, and those before the last that is being read.
func (set *fileSet) position(offsets map[*namedFile]int64, paths map[*namedFile]string) Position {
	p := Position{Input: set.number}
	var passed int64 // in the files since the last open one
	for _, file := range set.files {
		if file.size == 0 {
			continue
		}
		if offset, open := offsets[file]; open {
			p.Offset, passed = p.Offset+passed+min(offset, file.size), 0
			if offset > 0 || p.Path == "" {
				p.Path, p.Index = paths[file], p.Files
			}
		} else if file.opened {
			p.Offset += file.size
		} else {
			passed += file.size
		}
		p.Size, p.Files = p.Size+file.size, p.Files+1
	}
	return p
}

// search lists the members' descriptors afresh.
func (f *files) search(members []process) {
	earlier := f.verdicts
	f.open, f.verdicts = nil, map[fileID]*namedFile{}
	indirect := slices.ContainsFunc(members, runsOthers)
	var outputs []fileID
	// A child comes before its shell, which may have the same file open.
	for _, member := range slices.Backward(members) {
		reads, writes, walks := descriptors(member.id)
		for _, d := range writes {
			outputs = append(outputs, d.id)
		}
		for _, d := range reads {
			if copies(member) && len(writes) == 1 {
				d.copy = &writes[0]
			}
			var judged bool
			if d.file, judged = f.verdicts[d.id]; !judged {
				if d.file, judged = earlier[d.id]; !judged {
					d.file = f.judge(d, member.name, indirect || walks)
				}
			}
			if f.verdicts[d.id] = d.file; d.file != nil {
				f.open = append(f.open, d)
			}
		}
	}
	for _, id := range outputs {
		if f.named != nil && f.named.files[id] != nil {
			f.named.files[id].size = 0
		}
		if file := f.readerNames.files[id]; file != nil {
			file.size = 0
		}
	}
	f.open = slices.DeleteFunc(f.open, func(d descriptor) bool { return slices.Contains(outputs, d.id) })
}

// descriptors returns the regular files that a process reads and writes, and whether it has a directory open.
func descriptors(id int) (reads, writes []descriptor, walks bool) {
	p, err := proc(id)
	if err != nil {
		return nil, nil, false
	}
	numbers, _ := p.FileDescriptors()
	for _, number := range numbers[:min(len(numbers), maxDescriptors)] {
		d := descriptor{process: p, number: strconv.Itoa(int(number))}
		var info, link unix.Stat_t
		if number == scriptFD || unix.Stat(d.link(), &info) != nil {
			continue
		}
		if walks = walks || isDirectory(&info); !isRegular(&info) || unix.Lstat(d.link(), &link) != nil {
			continue
		}
		// The link's permissions are the mode in which the file is open.
		if d.id = idOf(&info); link.Mode&unix.S_IWUSR != 0 {
			writes = append(writes, d)
		} else if info.Size > 0 {
			d.path, _ = os.Readlink(d.link())
			d.path = strings.TrimSuffix(d.path, " (deleted)")
			reads = append(reads, d)
		}
	}
	return reads, writes, walks
}

// judge places a newly opened file in its input, or returns nil if it may be
// one of many that cannot be counted. If oneOfMany is set, only the command's own words can say otherwise.
func (f *files) judge(d descriptor, reader string, oneOfMany bool) *namedFile {
	if f.named == nil {
		f.named = new(resolve(f.dir, f.words, &f.inputs))
	}
	args, _ := d.process.CmdLine()
	if readsAPart(reader, args) {
		return nil
	}
	if file := f.named.files[d.id]; file != nil {
		return file
	}
	if oneOfMany || slices.Contains(f.words, "for") {
		return nil
	}
	if f.reader != d.process.PID {
		dir, _ := d.process.Cwd()
		f.reader, f.readerNames = d.process.PID, resolve(dir, args, &f.inputs)
	}
	file := f.readerNames.files[d.id]
	switch {
	case file != nil && hasSeveralInputs(file):
		return file
	case isOneOfASeries(d.path), file == nil && f.readerNames.contain(d.path):
		return nil
	case file != nil:
		return file
	}
	file = &namedFile{set: &fileSet{number: f.inputs}}
	file.set.files, f.inputs = []*namedFile{file}, f.inputs+1
	return file
}

// hasSeveralInputs reports whether the file's set has another of some size, and not just the program's script.
func hasSeveralInputs(file *namedFile) bool {
	return slices.ContainsFunc(file.set.files, func(other *namedFile) bool { return other != file && other.size > file.size/100 })
}
