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

// strayAge is how long a blob may go unnamed before it is taken to be superseded.
const strayAge = time.Minute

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

// sound reports whether all of a record's blobs can be read.
func (f *folder) sound(r *record) bool {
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

// syncBlobs makes blobs durable. It is done here, not in WriteBlob, so that no
// worker waits for it. Linux reports a failed write-back once and then drops
// the data, so a blob that has failed is lost, however a second try would end.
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

// keepOnlyBlobs deletes those that only records now gone had named.
func (f *folder) keepOnlyBlobs(needed []checkpoint.Blob) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.removeBlobs(func(name string, blob *blobFile) bool { return blob.named && !contains(needed, name) })
}

// dropStrayBlobs deletes those that were superseded before any record named
// them, as all are while saving fails.
func (f *folder) dropStrayBlobs(needed []checkpoint.Blob) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.removeBlobs(func(name string, blob *blobFile) bool {
		return !blob.named && time.Since(blob.written) > strayAge && !contains(needed, name)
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
