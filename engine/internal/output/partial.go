package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine/internal/flock"
)

// partialPath is where the job writes until its output is whole: FILE.partial, or
// a name of its own if it was forced while that was another job's. hasRun lets
// the job take a file of unknown owner for its own.
func (t Target) partialPath(hasRun bool) (string, error) {
	resolved := t.Resolved()
	shared, private := resolved+".partial", fmt.Sprintf("%s.job%d.partial", resolved, t.Owner.ID)
	if claim, _ := t.claimOn(private); claim == ours || claim == unknown && hasRun {
		return private, nil
	}
	claim, owner := t.claimOn(shared)
	if claim == theirs && t.Force {
		file, err := lockExisting(shared)
		if errors.Is(err, errLocked) {
			return "", err
		}
		flock.Close(file)
		return private, nil
	}
	return shared, t.refusal(shared, claim, owner, hasRun)
}

func (t Target) refusal(partial string, claim claim, owner Owner, hasRun bool) error {
	switch {
	case claim == theirs:
		return fmt.Errorf("%s holds the output of job %d, which is unfinished; resume that job or delete it, or use %s to go ahead without it", partial, owner.ID, t.Settings.Force)
	case claim == unknown && !hasRun && !t.Force:
		return fmt.Errorf("%s is in the way, and may be the output of an unfinished job; use %s to replace it", partial, t.Settings.Force)
	}
	return nil
}

// acquire opens and locks the job's partial file. If the job has none from before,
// it makes one, or fails if mustExist is set.
func (t Target) acquire(hasRun, mustExist bool) (*os.File, error) {
	partial, err := t.partialPath(hasRun)
	for err == nil {
		var file *os.File
		if file, err = lockExisting(partial); err == nil {
			claim, owner := t.claimOn(partial)
			if claim == unknown && hasRun {
				t.writeOwner(partial)
				claim = ours
			}
			if claim == ours {
				return file, nil
			}
			if err = t.refusal(partial, claim, owner, hasRun); err == nil && !mustExist {
				err = os.Remove(partial) // not emptied, as others may be allowed to read it
			}
			flock.Close(file)
		}
		switch {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
		case mustExist:
			err = fmt.Errorf("%s is gone, so the job cannot be continued; put it back or run the job again", partial)
		default:
			if file, err = t.create(partial); !errors.Is(err, fs.ErrExist) {
				return file, err
			}
			err = nil // another job made it meanwhile
		}
	}
	return nil, err
}

func (t Target) create(partial string) (*os.File, error) {
	file, err := t.createFile(partial)
	if err == nil {
		file, err = lock(file)
	}
	if err == nil {
		t.writeOwner(partial)
	}
	return file, err
}

var errLocked = errors.New("another job is writing")

func lockExisting(path string) (*os.File, error) {
	file, err := os.OpenFile(path, os.O_RDWR|unix.O_NOFOLLOW, 0)
	if err != nil {
		return nil, err
	}
	return lock(file)
}

// lock closes file if it fails. A file system without locks leaves it to the claims.
func lock(file *os.File) (*os.File, error) {
	if !flock.Try(file) || !stillNamed(file) {
		flock.Close(file)
		return nil, fmt.Errorf("%w %s", errLocked, file.Name())
	}
	return file, nil
}

// stillNamed reports whether file's name has not been removed or given to another file.
func stillNamed(file *os.File) bool {
	opened, err := file.Stat()
	named, nameErr := os.Lstat(file.Name())
	return err == nil && nameErr == nil && os.SameFile(opened, named)
}

// removePartial deletes a locked partial file and the claim on it.
func removePartial(file *os.File) {
	if stillNamed(file) {
		_ = os.Remove(ownerPath(file.Name()))
		_ = os.Remove(file.Name()) // at worst it stays, and says what it is
	}
}

// Discard deletes what an unfinished job has written.
func (t Target) Discard() {
	if !t.IsFile() {
		return
	}
	if file, err := t.acquire(false, true); err == nil {
		removePartial(file)
		flock.Close(file)
	}
}
