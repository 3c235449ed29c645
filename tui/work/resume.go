package work

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"sync"

	"github.com/quern-tui/quern/engine/items/completed"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/store"
)

// resume has j skip the items that are done and record the others. Finish must
// be given the job's error, and returns the one for its caller.
//
// If the records cannot be kept, the job runs without them and says so.
func resume[T, R any](j *job, items []T, results []R) (finish func(error) error, err error) {
	done, err := completed.New(items, results)
	if err != nil {
		return nil, err
	}
	var warned sync.Once
	warn := func(err error) {
		if err != nil {
			warned.Do(func() { fmt.Fprintln(os.Stderr, printable.Text(j.name+" is not being saved: "+err.Error())) })
		}
	}
	path, err := journalPath(j.name, reflect.TypeFor[T](), reflect.TypeFor[R]())
	if err == nil {
		err = done.Open(path)
	}
	if errors.Is(err, completed.ErrBusy) {
		return nil, err
	} else if err != nil {
		warn(err)
		return func(err error) error { return err }, nil
	}

	j.skip, j.completed = done.Has, func(index int) { warn(done.Add(index)) }
	return func(jobErr error) error {
		err := done.Close(jobErr == nil)
		if jobErr == nil && err != nil {
			return fmt.Errorf("%s is done, but its next run would skip every item: %w", j.name, err)
		}
		warn(err)
		return jobErr
	}, nil
}

func journalPath(name string, item, result reflect.Type) (string, error) {
	program := filepath.Base(os.Args[0])
	home, err := store.Home(program)
	if err != nil {
		return "", err
	}
	dir, err := os.Getwd()
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %q %q", program, dir, name, item, result))
	return filepath.Join(home, "work", fmt.Sprintf("%x", sum[:16])), err
}
