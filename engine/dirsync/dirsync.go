// Package dirsync makes the names in a directory durable.
package dirsync

import (
	"errors"
	"os"
	"syscall"
)

// Sync fails only if the disk does. A directory that cannot be opened, or a file
// system that cannot sync one, is no error: nothing more could be done there.
func Sync(path string) error {
	dir, err := os.Open(path)
	if err != nil {
		return nil //nolint:nilerr // a directory may be writable and not readable
	}
	defer dir.Close()
	err = dir.Sync()
	switch errno, _ := errors.AsType[syscall.Errno](err); errno {
	case syscall.EIO, syscall.ENOSPC, syscall.EDQUOT, syscall.EROFS, syscall.ESTALE:
		return err
	}
	return nil
}
