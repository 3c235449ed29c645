package journal

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math"
	"slices"
)

const (
	headerSize = 8
	// readStep bounds the memory that a damaged length can ask for.
	readStep = 1 << 20
)

// checksum uses the hardware's instruction; MakeTable returns a shared table for this polynomial.
func checksum(record []byte) uint32 { return crc32.Checksum(record, crc32.MakeTable(crc32.Castagnoli)) }

// AppendFrame appends a record as a journal holds it, for a file that is written some other way.
func AppendFrame(to, record []byte) []byte {
	to = binary.LittleEndian.AppendUint32(to, uint32(len(record)))
	to = binary.LittleEndian.AppendUint32(to, checksum(record))
	return append(to, record...)
}

// Scan calls visit with each record from an offset on, and returns the offset
// after the last that it accepted. A record is valid only during the call.
func Scan(file io.ReaderAt, from int64, visit func(offset int64, record []byte) error) (end int64, err error) {
	r := NewReader(file, 64<<10)
	for end = from; ; end = r.offset {
		record, err := r.At(end)
		if errors.Is(err, io.EOF) {
			return end, nil
		} else if err != nil {
			return end, err
		}
		if err := visit(end, record); err != nil {
			return end, err
		}
	}
}

// A Reader reads records at known offsets, most quickly in their order.
type Reader struct {
	file     io.ReaderAt
	buffered *bufio.Reader
	offset   int64 // of the next buffered byte; negative if nothing is buffered
	record   []byte
}

// NewReader returns a Reader that reads ahead by bufferSize bytes.
func NewReader(file io.ReaderAt, bufferSize int) *Reader {
	return &Reader{file: file, buffered: bufio.NewReaderSize(nil, bufferSize), offset: -1}
}

// Forget drops what was read ahead, since the writer may have filled it in meanwhile.
func (r *Reader) Forget() { r.offset = -1 }

// Offset is where the record that At has just returned ends.
func (r *Reader) Offset() int64 { return r.offset }

// At returns the record at an offset, valid until the next call, or io.EOF if no whole one is there.
func (r *Reader) At(offset int64) ([]byte, error) {
	if skip := offset - r.offset; r.offset >= 0 && skip >= 0 && skip <= int64(r.buffered.Buffered()) {
		_, _ = r.buffered.Discard(int(skip)) // they are in the buffer
	} else {
		r.buffered.Reset(io.NewSectionReader(r.file, offset, math.MaxInt64-offset))
	}
	r.Forget()
	header, err := r.read(headerSize)
	if err != nil {
		return nil, err
	}
	size, sum := int(binary.LittleEndian.Uint32(header)), binary.LittleEndian.Uint32(header[4:])
	record, err := r.read(size)
	if err != nil {
		return nil, err
	}
	if size == 0 || checksum(record) != sum {
		return nil, io.EOF
	}
	r.offset = offset + headerSize + int64(size)
	return record, nil
}

func (r *Reader) read(size int) ([]byte, error) {
	for r.record = r.record[:0]; len(r.record) < size; {
		have := len(r.record)
		step := min(size-have, readStep)
		r.record = slices.Grow(r.record, step)[:have+step]
		if _, err := io.ReadFull(r.buffered, r.record[have:]); errors.Is(err, io.ErrUnexpectedEOF) {
			return nil, io.EOF
		} else if err != nil {
			return nil, err
		}
	}
	return r.record, nil
}
