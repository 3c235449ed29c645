package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/quern-tui/quern/engine/dirsync"
)

// inDir calls create, which makes something in dir. If dir is missing, it makes dir and
// tries again. It does so several times, since another process's Close may remove dir.
func (s *Store) inDir(dir string, create func() error) error {
	err := create()
	for tries := 0; errors.Is(err, fs.ErrNotExist) && tries < 8; tries++ {
		if err = s.makeDirs(dir); err == nil {
			err = create()
		}
	}
	return err
}

// makeDirs is os.MkdirAll that remembers what it made.
func (s *Store) makeDirs(dir string) error {
	err := os.Mkdir(dir, dirMode)
	if errors.Is(err, fs.ErrNotExist) {
		if err = s.makeDirs(filepath.Dir(dir)); err == nil {
			err = os.Mkdir(dir, dirMode)
		}
	}
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.made, s.unsynced = append(s.made, dir), append(s.unsynced, dir)
	}
	return err
}

// syncDirs makes the names in dirs durable, and the names of the directories that makeDirs made.
func (s *Store) syncDirs(dirs ...string) error {
	s.mu.Lock()
	for _, dir := range s.unsynced {
		if parent := filepath.Dir(dir); !slices.Contains(dirs, parent) {
			dirs = append(dirs, parent)
		}
	}
	s.unsynced = nil
	s.mu.Unlock()
	for _, path := range dirs {
		if err := dirsync.Sync(path); err != nil {
			return err
		}
	}
	return nil
}

// replaceFile writes a small file so that no reader sees a part of it.
func (s *Store) replaceFile(path string, content []byte, sync bool) error {
	var temp *os.File
	if err := s.inDir(filepath.Dir(path), func() (err error) {
		temp, err = os.CreateTemp(filepath.Dir(path), ".draft-")
		return err
	}); err != nil {
		return err
	}
	_, err := temp.Write(content)
	if err == nil && sync {
		err = temp.Sync()
	}
	if err = errors.Join(err, temp.Close()); err == nil {
		err = os.Rename(temp.Name(), path)
	}
	if err != nil {
		os.Remove(temp.Name())
	}
	return err
}

// readNames lists a directory, in no order. One that is missing is empty.
func readNames(path string) ([]string, error) {
	dir, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	defer dir.Close()
	names, err := dir.Readdirnames(0)
	if errors.Is(err, fs.ErrNotExist) { // it was removed meanwhile
		return nil, nil
	}
	return names, err
}

func exists(path string) bool {
	var info syscall.Stat_t
	return syscall.Lstat(path, &info) == nil
}
