package each

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
)

// maxBacklog is how many items may be ready for a slow reader before the others wait for it.
const maxBacklog = 64

// An orderedOutput writes the standard output of the items that are done, in their order.
//
// A file is written afresh by each run, so the spool keeps everything until the
// job is done, and a failed item holds the file up until the run ends, in case
// it is retried. A stream goes past failed items and frees the spool as it goes.
// It notes the items that it has had, so that the next run writes only what is left:
// to the log, if the stream has gone.
type orderedOutput struct {
	w       *engine.Worker
	isFile  bool
	spool   *spool
	reader  spoolReader
	record  *deliveryRecord
	pending []pendingItem // as the last run left it
	writer  sync.WaitGroup

	mu      sync.Mutex
	changed sync.Cond
	settled []bool       // the items that the output need not wait for
	extents []extent     // of each item that has yet to be written; nil until one has output
	late    []itemOutput // items that a stream passed before they were done
	resumed int64        // how much of the first late item a stream had before a kill
	ready   int          // all items before it are settled
	next    int          // and all before this one are written
	ending  bool
	err     error
}

func openOutput(w *engine.Worker, dir string, total int) (o *orderedOutput, err error) {
	o = &orderedOutput{w: w, isFile: w.HasOutputFile(), settled: make([]bool, total)}
	o.spool = &spool{dir: dir, open: map[uint32]*segment{}, unsynced: map[*os.File]bool{}, unread: map[uint32]int{}}
	o.changed.L, o.reader.spool = &o.mu, o.spool
	if err = os.MkdirAll(dir, 0o700); err == nil {
		o.record, o.pending, err = openDeliveryRecord(filepath.Join(dir, "written"), total, w.ReadStdout())
	}
	if err != nil {
		return nil, fmt.Errorf("making room for its output: %w", err)
	}
	return o, nil
}

// restore takes back an item that an earlier run did. It reports false if its
// output is needed and did not outlast a power cut, so that it must run again.
func (o *orderedOutput) restore(index int, data []byte) bool {
	e := decodeExtent(data)
	o.spool.last = max(o.spool.last, e.segment)
	if e.length > 0 && !o.record.has(index) {
		if !o.reader.intact(e) {
			o.settled[index] = false
			return false
		}
		o.spool.unread[e.segment]++
		o.setExtent(index, e.extent)
	}
	o.settled[index] = true
	return true
}

func (o *orderedOutput) setExtent(index int, e extent) {
	if o.extents == nil {
		o.extents = make([]extent, len(o.settled))
	}
	o.extents[index] = e
}

func (o *orderedOutput) sync() error { return o.spool.sync(o.isFile) }

// ended takes an outcome. It waits while a stream's reader is far behind, and returns any error in writing.
func (o *orderedOutput) ended(outcome *items.Outcome) error {
	done := outcome.State == items.Done
	if !done && (o.isFile || outcome.State != items.Failed && outcome.State != items.Cancelled) {
		return nil
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if e := decodeExtent(outcome.Data); done && e.length > 0 {
		if o.setExtent(outcome.Index, e.extent); outcome.Index < o.next {
			o.late = append(o.late, itemOutput{outcome.Index, e.extent})
		}
	}
	o.settled[outcome.Index] = true
	o.advance()
	for done && !o.isFile && o.ready-o.next > maxBacklog && !o.ending {
		o.changed.Wait()
	}
	return o.err
}

// advance needs the mutex.
func (o *orderedOutput) advance() {
	for o.ready < len(o.settled) && o.settled[o.ready] {
		o.ready++
	}
	if o.extents == nil {
		o.next = o.ready
	} else {
		o.changed.Broadcast()
	}
}

// start begins writing, once the earlier items are restored.
func (o *orderedOutput) start() {
	o.skipArrived()
	o.advance()
	o.writer.Go(func() {
		var to io.Writer = o.w
		if !o.w.HasOutput() {
			log := &textLog{to: jobLog{o.w}}
			defer log.close()
			to = log
		}
		err := o.writeAll(bufio.NewWriterSize(to, 64<<10))
		o.mu.Lock()
		defer o.mu.Unlock()
		o.err, o.ending = err, true
		o.changed.Broadcast()
	})
}

// skipArrived leaves out as much of the last run's last batch as the stream has.
func (o *orderedOutput) skipArrived() {
	for _, pending := range o.pending {
		index := pending.index
		if o.extents == nil || o.extents[index].length == 0 {
			continue // it is recorded as delivered
		}
		item := itemOutput{index, o.extents[index]}
		arrived := o.record.arrived(pending.offset, item.extent, &o.reader)
		if arrived == 0 {
			return
		}
		if o.extents[index] = (extent{}); arrived < item.length {
			o.late, o.resumed = append(o.late, item), arrived
			return
		}
		o.forget([]itemOutput{item})
	}
}

func (o *orderedOutput) writeAll(out *bufio.Writer) error {
	for {
		batch, more := o.nextBatch()
		if !more {
			return nil
		}
		o.record.begin(batch, o.resumed)
		whole, err := o.writeBatch(out, batch)
		if !o.isFile {
			o.forget(batch[:whole])
		}
		if err != nil {
			return err
		}
	}
}

// writeBatch returns how many of the items have gone out whole.
func (o *orderedOutput) writeBatch(out *bufio.Writer, batch []itemOutput) (whole int, err error) {
	write := func(p []byte) error {
		if o.w.Context().Err() != nil {
			return engine.ErrStopped
		}
		_, err := out.Write(p)
		return err
	}
	for i, item := range batch {
		item.offset, item.length, o.resumed = item.offset+o.resumed, item.length-o.resumed, 0
		if item.length > int64(out.Available()) { // so that a stop in this item finds the earlier ones written
			if err := out.Flush(); err != nil {
				return whole, err
			}
			whole = i
		}
		if err := o.reader.copy(item.extent, write); err != nil {
			return whole, err
		}
		if out.Buffered() == 0 {
			whole = i + 1
		}
	}
	if err := out.Flush(); err != nil {
		return whole, err
	}
	return len(batch), nil
}

// An itemOutput is an item's index, and where its output lies.
type itemOutput struct {
	index int
	extent
}

// forget frees what a stream has had.
func (o *orderedOutput) forget(batch []itemOutput) {
	o.record.add(batch)
	for _, item := range batch {
		if o.spool.free(item.extent) {
			o.reader.forget(item.segment)
		}
	}
}

// nextBatch waits for output whose turn it is, and moves next past it.
func (o *orderedOutput) nextBatch() (batch []itemOutput, more bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for o.next == o.ready && len(o.late) == 0 {
		if o.ending {
			return nil, false
		}
		o.changed.Wait()
	}
	for batch, o.late = o.late, nil; o.next < o.ready && len(batch) < maxBacklog; o.next++ {
		if e := o.extents[o.next]; e.length > 0 {
			batch = append(batch, itemOutput{o.next, e})
		}
	}
	o.changed.Broadcast()
	return batch, true
}

// finish writes the output of every item that is done, once no more will be.
func (o *orderedOutput) finish() error {
	o.mu.Lock()
	o.ready = len(o.settled)
	o.advance()
	o.mu.Unlock()
	o.stop()
	return o.err
}

func (o *orderedOutput) stop() {
	o.mu.Lock()
	o.ending = true
	o.changed.Broadcast()
	o.mu.Unlock()
	o.writer.Wait()
}

func (o *orderedOutput) close() {
	o.stop()
	o.reader.close()
	o.spool.close()
	o.record.close()
}

// jobLog takes whole lines to a job's log.
type jobLog struct{ w *engine.Worker }

func (l jobLog) Write(text []byte) (int, error) {
	l.w.Log(strings.Split(string(text[:len(text)-1]), "\n")...)
	return len(text), nil
}
