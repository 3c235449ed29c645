package monitor

import (
	"os"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A descriptor is a regular file that a process has open.
type descriptor struct {
	process    procfs.Proc
	number     string
	id         fileID
	path       string
	file       *namedFile
	copyTarget *descriptor // what it is being copied to, if that is known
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
	return offset + d.copyInProgress(), info.Size, true
}

// copyInProgress is how much a call of copy_file_range(2) has copied so far. It
// moves both positions only when it returns, up to 2 GB later, but the copy grows meanwhile.
func (d descriptor) copyInProgress() int64 {
	if d.copyTarget == nil {
		return 0
	}
	offset, size, _ := d.copyTarget.position()
	return max(size-offset, 0)
}

// bytesRead is how much the descriptor's process has read, from all its files.
func (d descriptor) bytesRead() int64 {
	counts, _ := d.process.IO()
	return int64(counts.RChar) + d.copyInProgress()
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
