package store

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine/checkpoint"
)

// supersededAge is how long a blob is kept while no record names it.
const supersededAge = time.Minute

type blobFile struct {
	written time.Time
	named   bool // it has been synced for a record
	lost    bool // syncing it failed
}

func (f *folder) WriteBlob(write func(io.Writer) error) (blob checkpoint.Blob, err error) {
	dir, err := f.makeDir("")
	if err != nil {
		return blob, err
	}
	file, err := os.CreateTemp(dir, blobPrefix)
	if err != nil {
		return blob, err
	}
	whole := false
	defer func() { // write is the task's, and may panic
		if file.Close(); !whole {
			os.Remove(file.Name())
		}
	}()
	sum := crc32.New(castagnoli())
	if err := write(io.MultiWriter(sum, file)); err != nil {
		return blob, err
	}
	size, err := file.Seek(0, io.SeekCurrent)
	if err := errors.Join(err, file.Close()); err != nil {
		return blob, err
	}
	whole = true
	blob = checkpoint.Blob{Name: filepath.Base(file.Name()), Size: size, Checksum: sum.Sum32()}
	f.addBlob(blob.Name, &blobFile{written: time.Now()})
	return blob, nil
}

func (f *folder) OpenBlob(blob checkpoint.Blob) (io.ReadCloser, error) {
	name := filepath.Base(blob.Name)
	file, err := os.Open(f.path(name))
	if err != nil {
		return nil, err
	}
	sum := crc32.New(castagnoli())
	size, err := io.Copy(sum, file)
	if err == nil && (size != blob.Size || sum.Sum32() != blob.Checksum) {
		err = fmt.Errorf("%s is damaged", name)
		f.store.setAside(f.id(), name, errors.New("its checksum does not match"))
	}
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err != nil {
		file.Close()
		return nil, err
	}
	return file, nil
}

// blobsIntact reports whether all of a record's blobs can be read.
func (f *folder) blobsIntact(r *record) bool {
	for _, blob := range r.Checkpoint.Blobs() {
		file, err := f.OpenBlob(blob)
		if errors.Is(err, fs.ErrNotExist) {
			f.store.notice(fmt.Sprintf("job %d: %s is missing; that part of the work is done again", f.id(), f.path(blob.Name)))
		}
		if err != nil {
			return false
		}
		file.Close()
	}
	return true
}

func (f *folder) addBlob(name string, blob *blobFile) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.blobs == nil {
		f.blobs = map[string]*blobFile{}
	}
	f.blobs[name] = blob
}

// adoptBlobs takes on what earlier processes left; the next save drops those it does not need.
func (f *folder) adoptBlobs(names []string) {
	for _, name := range names {
		if strings.HasPrefix(name, blobPrefix) && !strings.HasSuffix(name, damagedSuffix) {
			f.addBlob(name, &blobFile{named: true})
		}
	}
}

// syncBlobs makes blobs durable. WriteBlob leaves that to the save, so that no worker
// waits for it. A blob whose sync has failed is lost: Linux reports the failure once and
// drops the data, so a second sync would succeed and prove nothing.
func (f *folder) syncBlobs(blobs []checkpoint.Blob) (lost bool, err error) {
	for _, blob := range blobs {
		f.mu.Lock()
		state := f.blobs[blob.Name]
		f.mu.Unlock()
		if state == nil || state.named {
			continue
		}
		if state.lost {
			return true, nil
		}
		file, err := os.OpenFile(f.path(blob.Name), os.O_WRONLY, 0)
		if err != nil {
			return false, err
		}
		if err := errors.Join(file.Sync(), file.Close()); err != nil {
			state.lost = true
			return true, err
		}
		state.named = true
	}
	return false, nil
}

// keepOnlyBlobs deletes the blobs that an old record named and that are not needed.
func (f *folder) keepOnlyBlobs(needed []checkpoint.Blob) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.removeBlobs(func(name string, blob *blobFile) bool { return blob.named && !contains(needed, name) })
}

// dropSupersededBlobs deletes old blobs that no record ever named. They would pile up while saves fail.
func (f *folder) dropSupersededBlobs(needed []checkpoint.Blob) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.removeBlobs(func(name string, blob *blobFile) bool {
		return !blob.named && time.Since(blob.written) > supersededAge && !contains(needed, name)
	})
}

// removeBlobs needs f.mu held. A file that stays is adopted by the next Claim.
func (f *folder) removeBlobs(unwanted func(name string, blob *blobFile) bool) {
	for name, blob := range f.blobs {
		if unwanted(name, blob) {
			_ = os.Remove(f.path(name))
			delete(f.blobs, name)
		}
	}
}

func contains(blobs []checkpoint.Blob, name string) bool {
	return slices.ContainsFunc(blobs, func(blob checkpoint.Blob) bool { return blob.Name == name })
}
