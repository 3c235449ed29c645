package output

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// An Owner is the job that a partial file belongs to. It is kept in a hidden
// file beside that one, where jobs of any store and machine can read it. A lock
// would not do: it ends with the process, and a stopped job has none.
type Owner struct {
	ID      int   `json:"id"`
	Created int64 `json:"created_ns"` // tells apart the jobs of different stores
	// Marker is a path on Host that exists while the job is stored and unfinished.
	Marker string `json:"marker,omitempty"`
	Host   string `json:"host"`
}

// A claim is whose a partial file is.
type claim int

const (
	unclaimed claim = iota // it is missing or empty, or its job was deleted or never stored
	ours
	theirs  // of another job that can be continued
	unknown // it names no owner, as release 0.1 left them
)

func ownerPath(partial string) string {
	dir, name := filepath.Split(partial)
	return dir + "." + name + ".owner"
}

func (t Target) claimOn(partial string) (claim, Owner) {
	var owner Owner
	info, err := os.Lstat(partial)
	if err != nil {
		return unclaimed, owner
	}
	text, _ := os.ReadFile(ownerPath(partial))
	switch named := bytejson.Unmarshal(text, &owner) == nil; {
	case named && owner.ID == t.Owner.ID && owner.Created == t.Owner.Created:
		return ours, owner
	case named && owner.Marker != t.Owner.Marker && owner.exists():
		return theirs, owner
	case !named && info.Size() > 0:
		return unknown, owner
	}
	return unclaimed, owner
}

// exists errs towards true where the owner's store cannot be seen from here.
func (o Owner) exists() bool {
	if o.Marker == "" {
		return false
	}
	if _, err := os.Lstat(o.Marker); !errors.Is(err, fs.ErrNotExist) {
		return true
	}
	host, _ := os.Hostname()
	_, err := os.Lstat(filepath.Dir(o.Marker))
	return err != nil && host != o.Host
}

// sign names the target's job as the owner. If it cannot, the claim is unknown,
// which keeps other jobs off unless they are forced.
func (t Target) sign(partial string) {
	owner := t.Owner
	owner.Host, _ = os.Hostname()
	text, _ := bytejson.Marshal(owner)
	_ = os.Remove(ownerPath(partial))
	if file, err := os.OpenFile(ownerPath(partial), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
		_, _ = file.Write(append(text, '\n'))
		file.Close()
	}
}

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
		file.Close()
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

// acquire opens and locks the job's partial file. Unless it has one from before
// it makes one, or with mustExist fails.
func (t Target) acquire(hasRun, mustExist bool) (*os.File, error) {
	partial, err := t.partialPath(hasRun)
	for err == nil {
		var file *os.File
		if file, err = lockExisting(partial); err == nil {
			claim, owner := t.claimOn(partial)
			if claim == unknown && hasRun {
				t.sign(partial)
				claim = ours
			}
			if claim == ours {
				return file, nil
			}
			if err = t.refusal(partial, claim, owner, hasRun); err == nil && !mustExist {
				err = os.Remove(partial) // not emptied, as others may be allowed to read it
			}
			file.Close()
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
		t.sign(partial)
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
	if errors.Is(unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) || !stillNamed(file) {
		file.Close()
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
		file.Close()
	}
}
