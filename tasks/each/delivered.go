package each

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// A deliveryRecord is a file that says which items' output a stream has had. It
// has a bit for each item, and then describes the batch that was being written.
//
// A kill can come between a write and its record. Where the stream is a regular
// file, the next run reads that back, to learn how much of the batch arrived.
type deliveryRecord struct {
	file      *os.File
	delivered []byte   // the bits
	stream    *os.File // open for reading; nil if it cannot be read back
	buffer    []byte
}

// A pendingItem is one of that batch, and the offset in the stream at which it begins.
type pendingItem struct {
	index  int
	offset int64
}

// openDeliveryRecord takes charge of stream, which may be nil.
func openDeliveryRecord(path string, total int, stream *os.File) (d *deliveryRecord, pending []pendingItem, err error) {
	d = &deliveryRecord{delivered: make([]byte, (total+7)/8), stream: stream}
	var content []byte
	if d.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600); err == nil {
		content, err = io.ReadAll(d.file)
	}
	if err != nil {
		d.close()
		return nil, pending, err
	}
	rest := bytes.NewReader(content[copy(d.delivered, content):])
	for {
		number, _ := binary.ReadUvarint(rest) // zero ends the list
		if number == 0 || number > uint64(total) {
			return d, pending, nil
		}
		offset, _ := binary.ReadUvarint(rest)
		pending = append(pending, pendingItem{int(number - 1), int64(offset)})
	}
}

func (d *deliveryRecord) has(index int) bool { return d.delivered[index/8]&(1<<(index%8)) != 0 }

// begin notes a batch that is about to be written, of whose first item the stream has so many bytes already.
func (d *deliveryRecord) begin(batch []itemOutput, had int64) {
	if d.stream == nil || len(batch) == 0 {
		return
	}
	size, _ := d.stream.Seek(0, io.SeekEnd)
	offset := size - had
	d.buffer = d.buffer[:0]
	for _, item := range batch {
		d.buffer = binary.AppendUvarint(binary.AppendUvarint(d.buffer, uint64(item.index+1)), uint64(offset))
		offset += item.length
	}
	d.buffer = append(d.buffer, 0)
	_, _ = d.file.WriteAt(d.buffer, int64(len(d.delivered))) // at worst a kill has the batch written again
}

// add notes items that the stream has had whole.
func (d *deliveryRecord) add(batch []itemOutput) {
	from, to := len(d.delivered), 0
	for _, item := range batch {
		d.delivered[item.index/8] |= 1 << (item.index % 8)
		from, to = min(from, item.index/8), max(to, item.index/8+1)
	}
	if from < to {
		_, _ = d.file.WriteAt(d.delivered[from:to], int64(from)) // at worst they are written again
	}
}

// arrived returns how much of an item's output the stream has at an offset. A part
// counts only if the stream ends with it, since only then can the rest be joined to it.
func (d *deliveryRecord) arrived(offset int64, output extent, spool *spoolReader) (length int64) {
	if d.stream == nil {
		return 0
	}
	errDiffers := errors.New("the stream has something else")
	err := spool.copy(output, func(want []byte) error {
		got := make([]byte, len(want))
		n, err := d.stream.ReadAt(got, offset+length)
		if length += int64(n); !bytes.Equal(got[:n], want[:n]) {
			return errDiffers
		}
		return err
	})
	if err != nil && !errors.Is(err, io.EOF) {
		return 0
	}
	return length
}

func (d *deliveryRecord) close() {
	d.file.Close()
	d.stream.Close()
}
