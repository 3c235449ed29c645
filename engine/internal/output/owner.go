package output

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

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

// writeOwner names the target's job as the owner. If that fails the file has no owner,
// which still keeps other jobs off unless they are forced.
func (t Target) writeOwner(partial string) {
	owner := t.Owner
	owner.Host, _ = os.Hostname()
	text, _ := bytejson.Marshal(owner)
	_ = os.Remove(ownerPath(partial))
	if file, err := os.OpenFile(ownerPath(partial), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644); err == nil {
		_, _ = file.Write(append(text, '\n'))
		file.Close()
	}
}
