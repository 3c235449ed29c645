package each

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// segmentSize is the length past which a segment takes no more items.
const segmentSize = 16 << 20

// A spool holds items' standard output until its turn comes. It is a few files,
// called segments. A running item has one to itself, so that its output is in
// one piece, and the next item goes on from where that ends.
type spool struct {
	dir string

	mu       sync.Mutex
	last     uint32 // the highest segment number so far
	open     map[uint32]*segment
	idle     []*segment
	unsynced map[*os.File]bool
	unread   map[uint32]int // how many items each segment holds for a stream
}

type segment struct {
	number uint32
	file   *os.File
	size   int64
}

// An extent is where an item's output lies. The zero extent is no output.
type extent struct {
	segment        uint32
	offset, length int64
}

// A checkedExtent is as the item's outcome stores it.
type checkedExtent struct {
	extent
	checksum uint32
}

func (e checkedExtent) encode() (data []byte) {
	if e.segment == 0 {
		return nil
	}
	order := binary.LittleEndian
	return order.AppendUint32(order.AppendUint64(order.AppendUint32(order.AppendUint32(nil, e.segment), uint32(e.offset)), uint64(e.length)), e.checksum)
}

func decodeExtent(data []byte) (e checkedExtent) {
	if order := binary.LittleEndian; len(data) == 20 {
		e = checkedExtent{extent{order.Uint32(data), int64(order.Uint32(data[4:])), int64(order.Uint64(data[8:]))}, order.Uint32(data[16:])}
	}
	return e
}

func (s *spool) path(number uint32) string {
	return filepath.Join(s.dir, strconv.FormatUint(uint64(number), 10))
}

// take returns a segment that no running item has.
func (s *spool) take() (*segment, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if n := len(s.idle); n > 0 {
		taken := s.idle[n-1]
		s.idle = s.idle[:n-1]
		return taken, nil
	}
	for {
		s.last++
		file, err := os.OpenFile(s.path(s.last), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
		if errors.Is(err, os.ErrExist) { // from an item that a kill cut short
			continue
		} else if err != nil {
			return nil, err
		}
		s.open[s.last] = &segment{number: s.last, file: file}
		return s.open[s.last], nil
	}
}

// sync makes the output of every committed item durable, and closes the segments that are full.
func (s *spool) sync(durable bool) (err error) {
	s.mu.Lock()
	files := s.unsynced
	s.unsynced = map[*os.File]bool{}
	s.mu.Unlock()
	for file, full := range files {
		if durable {
			err = cmp.Or(err, file.Sync())
		}
		if full {
			file.Close()
		}
	}
	return err
}

// free deletes an extent's segment once none of it is needed.
func (s *spool) free(e extent) (deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.unread[e.segment]--; s.unread[e.segment] > 0 || s.open[e.segment] != nil {
		return false
	}
	delete(s.unread, e.segment)
	return os.Remove(s.path(e.segment)) == nil
}

func (s *spool) close() {
	_ = s.sync(false)
	for _, open := range s.open {
		open.file.Close()
	}
}

// A spoolWriter takes one attempt's output.
type spoolWriter struct {
	spool *spool
	began func(at checkedExtent) error // is told where the output will lie

	mu      sync.Mutex
	segment *segment // nil until the first write
	written checkedExtent
	closed  bool // a write may outlast its item
}

func (w *spoolWriter) Write(p []byte) (n int, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed {
		return 0, os.ErrClosed
	}
	if w.segment == nil {
		if w.segment, err = w.spool.take(); err != nil {
			return 0, err
		}
		w.written.segment, w.written.offset = w.segment.number, w.segment.size
		if err := w.began(w.written); err != nil {
			return 0, err
		}
	}
	n, err = w.segment.file.WriteAt(p, w.segment.size+w.written.length)
	w.written.length += int64(n)
	w.written.checksum = updateChecksum(w.written.checksum, p[:n])
	return n, err
}

func updateChecksum(sum uint32, p []byte) uint32 {
	return crc32.Update(sum, crc32.MakeTable(crc32.Castagnoli), p)
}

// close refuses any later write, and returns what was written. Commit or discard must follow, unless that is nil.
func (w *spoolWriter) close() *io.SectionReader {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.closed = true; w.segment == nil {
		return nil
	}
	return io.NewSectionReader(w.segment.file, w.written.offset, w.written.length)
}

// commit keeps what was written.
func (w *spoolWriter) commit() checkedExtent {
	s, segment := w.spool, w.segment
	s.mu.Lock()
	defer s.mu.Unlock()
	segment.size += w.written.length
	s.unread[segment.number]++
	if s.unsynced[segment.file] = segment.size >= segmentSize; segment.size >= segmentSize {
		delete(s.open, segment.number)
	} else {
		s.idle = append(s.idle, segment)
	}
	return w.written
}

// discard drops what was written.
func (w *spoolWriter) discard() {
	_ = w.segment.file.Truncate(w.segment.size) // at worst the next item writes over it
	w.spool.mu.Lock()
	defer w.spool.mu.Unlock()
	w.spool.idle = append(w.spool.idle, w.segment)
}

// readKilled calls read with the output of an attempt that a kill cut short, which runs to the end of its segment.
func (s *spool) readKilled(at extent, read func(*io.SectionReader) error) error {
	file, err := os.Open(s.path(at.segment))
	if err != nil {
		return nil //nolint:nilerr // a power cut has left nothing of it
	}
	defer file.Close()
	size, _ := file.Seek(0, io.SeekEnd)
	return read(io.NewSectionReader(file, at.offset, max(size-at.offset, 0)))
}

// A spoolReader reads extents, for one goroutine.
type spoolReader struct {
	spool  *spool
	files  map[uint32]*os.File
	buffer []byte
}

// maxReadFiles bounds the segments that a reader keeps open.
const maxReadFiles = 256

// copy calls write with an extent's bytes, a part at a time.
func (r *spoolReader) copy(e extent, write func([]byte) error) (err error) {
	file := r.files[e.segment]
	if file == nil {
		if file, err = os.Open(r.spool.path(e.segment)); err != nil {
			return fmt.Errorf("reading an item's output: %w", err)
		}
		if r.files == nil || len(r.files) >= maxReadFiles {
			r.close()
			r.files, r.buffer = map[uint32]*os.File{}, make([]byte, 256<<10)
		}
		r.files[e.segment] = file
	}
	for done := int64(0); done < e.length; {
		part := r.buffer[:min(int64(len(r.buffer)), e.length-done)]
		if _, err := file.ReadAt(part, e.offset+done); errors.Is(err, io.EOF) {
			return errors.New("an item's output has been cut short")
		} else if err != nil {
			return fmt.Errorf("reading an item's output: %w", err)
		}
		if err := write(part); err != nil {
			return err
		}
		done += int64(len(part))
	}
	return nil
}

// intact reports whether an extent still holds what was written.
func (r *spoolReader) intact(e checkedExtent) bool {
	sum := uint32(0)
	return r.copy(e.extent, func(p []byte) error { sum = updateChecksum(sum, p); return nil }) == nil && sum == e.checksum
}

// forget closes a segment that has been deleted, which frees its space.
func (r *spoolReader) forget(number uint32) {
	r.files[number].Close()
	delete(r.files, number)
}

func (r *spoolReader) close() {
	for _, file := range r.files {
		file.Close()
	}
}
