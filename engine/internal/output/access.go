package output

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const (
	privateMode fs.FileMode = 0o600
	defaultMode fs.FileMode = 0o666
	aclName                 = "system.posix_acl_access"
)

// createFile makes a partial file. One that will replace a file is private until it does.
func (t Target) createFile(partial string) (*os.File, error) {
	_, err := os.Stat(t.Path)
	replaces, mode := err == nil, defaultMode
	if replaces || t.Umask != nil {
		mode = privateMode
	}
	file, err := os.OpenFile(partial, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err == nil && !replaces && t.Umask != nil {
		_ = file.Chmod(defaultMode &^ *t.Umask) // some file systems have no modes
	}
	return file, err
}

// copyAccess lets the same people use file as can use the file at path, if there is one.
func copyAccess(file *os.File, path string) error {
	old, err := os.Stat(path)
	if err != nil {
		return nil //nolint:nilerr // nothing is replaced
	}
	current, err := file.Stat()
	if err != nil {
		return err
	}
	mode, fd := old.Mode().Perm(), int(file.Fd())
	was, is := old.Sys().(*syscall.Stat_t), current.Sys().(*syscall.Stat_t)
	if was.Uid != is.Uid {
		_ = file.Chown(int(was.Uid), -1) // only root can
	}
	// The group's bits must not pass to another group, nor to the whole of a
	// group where they were only the upper bound of an access control list.
	sameGroup := was.Gid == is.Gid || file.Chown(-1, int(was.Gid)) == nil
	acl := make([]byte, 64<<10)
	size, err := unix.Getxattr(path, aclName, acl)
	if err != nil {
		_ = unix.Fremovexattr(fd, aclName) // one inherited from the folder
	}
	if !sameGroup || err == nil && unix.Fsetxattr(fd, aclName, acl[:size], 0) != nil {
		mode &^= 0o070
	}
	if mode == current.Mode().Perm() {
		return nil
	}
	return file.Chmod(mode)
}
