package monitor

import (
	"slices"
)

// A fileSet is one input: files that a command names together, in their order.
type fileSet struct {
	number int
	files  []*namedFile
	// repeats says that a file is listed twice, as in cat a b a.
	repeats bool
}

type namedFile struct {
	set    *fileSet
	size   int64 // zero for one that turns out to be an output
	opened bool
	reread bool // it is named in a loop, or in several places
}

// hasUnknownPasses reports whether any of the files may be read an unknown number of times.
func (set *fileSet) hasUnknownPasses() bool {
	return slices.ContainsFunc(set.files, func(file *namedFile) bool { return file.reread && file.size > 0 })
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

// positionAfter is for a set that repeats a file, whose offset does not say which pass it is in.
func (set *fileSet) positionAfter(bytesRead int64, path string) Position {
	p := Position{Input: set.number, Path: path, Files: len(set.files)}
	for i, file := range set.files {
		if p.Size <= bytesRead {
			p.Index = i
		}
		p.Size += file.size
	}
	p.Offset = min(bytesRead, p.Size)
	return p
}

// hasSeveralInputs reports whether the file's set has another of some size, and not just the program's script.
func hasSeveralInputs(file *namedFile) bool {
	return slices.ContainsFunc(file.set.files, func(other *namedFile) bool { return other != file && other.size > file.size/100 })
}
