package monitor

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A program's descriptors are listed at its first earlySearches samples, then at every searchEvery, and when one has closed.
	earlySearches, searchEvery = 5, 5
	// A program with more processes or descriptors than this is not just reading a file.
	maxReaders, maxDescriptors = 32, 256
	// scriptFD is where bash keeps the script that it is running.
	scriptFD = 255
)

// openFiles finds the inputs that a program has open.
type openFiles struct {
	dir   string
	words []string
	named *namedPaths // by the command; nil until a file is open

	samples int
	open    []descriptor
	last    []Position
	// classified has the files that are open. It is nil for one whose reading is not progress.
	classified map[fileID]*namedFile
	// readerNames are the paths in the arguments of the process whose ID is reader.
	reader      int
	readerNames namedPaths
	inputs      int // how many have been numbered
}

func newOpenFiles(dir string, words []string) *openFiles { return &openFiles{dir: dir, words: words} }

func (f *openFiles) snapshot(members []process, at time.Duration) Snapshot {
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
func (f *openFiles) positions() (positions []Position, whole bool) {
	whole = true
	offsets, paths := map[*namedFile]int64{}, map[*namedFile]string{}
	var readers []descriptor // the first of each set
	for _, d := range f.open {
		offset, size, ok := d.position()
		if !ok {
			whole = false
			continue
		}
		offsets[d.file], paths[d.file] = max(offsets[d.file], offset), d.path
		if d.file.size, d.file.opened = size, true; !slices.ContainsFunc(readers, func(r descriptor) bool { return r.file.set == d.file.set }) {
			readers = append(readers, d)
		}
	}
	for _, d := range readers {
		switch set := d.file.set; {
		case set.hasUnknownPasses():
		case set.repeats:
			positions = append(positions, set.positionAfter(d.bytesRead(), d.path))
		default:
			positions = append(positions, set.position(offsets, paths))
		}
	}
	return positions, whole
}

// search lists the members' descriptors afresh.
func (f *openFiles) search(members []process) {
	earlier := f.classified
	f.open, f.classified = nil, map[fileID]*namedFile{}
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
				d.copyTarget = &writes[0]
			}
			var known bool
			if d.file, known = f.classified[d.id]; !known {
				if d.file, known = earlier[d.id]; !known {
					d.file = f.classify(d, member.name, indirect || walks)
				}
			}
			if f.classified[d.id] = d.file; d.file != nil {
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

// classify returns a newly opened file's place in its input, or nil if its reading says
// nothing about the whole. If oneOfMany is set, it must be a file that the command names.
func (f *openFiles) classify(d descriptor, reader string, oneOfMany bool) *namedFile {
	if f.named == nil {
		f.named = new(resolve(f.dir, f.words, &f.inputs))
	}
	args, _ := d.process.CmdLine()
	if isNotOnePass(reader, args) {
		return nil
	}
	if f.reader != d.process.PID {
		dir, _ := d.process.Cwd()
		f.reader, f.readerNames = d.process.PID, resolve(dir, args, &f.inputs)
	}
	named, file := f.named.files[d.id], f.readerNames.files[d.id]
	switch {
	// The reader may have been given the file more often than the command shows.
	case named != nil && (file == nil || named.reread || named.set.repeats || !file.reread && !file.set.repeats):
		return named
	case oneOfMany || slices.Contains(f.words, "for"):
		return nil
	case file != nil && (file.set.repeats || hasSeveralInputs(file)):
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
