package store

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestReadOnlyDirectoriesAreRemovedToo(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("nothing is read-only to root")
	}
	root := filepath.Join(t.TempDir(), "work")
	inner := filepath.Join(root, "cache", "module")
	err := errors.Join(os.MkdirAll(inner, dirMode), os.WriteFile(filepath.Join(inner, "file"), nil, fileMode), os.Chmod(inner, 0o500), os.Chmod(filepath.Dir(inner), 0))
	if err = errors.Join(err, removeTree(root)); err != nil || exists(root) {
		t.Errorf("it is still there: %v", err)
	}
}
