package items

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"github.com/quern-tui/quern/engine/journal"
)

// A Recorder keeps the outcomes of a job's items in one file, and their logs in
// another. Its methods may be called from any goroutine.
//
// The logs are journal frames, each an item's index and some whole lines. The
// records of an attempt's start and end say how long that file was, so a reader
// looks only between them, and a frame that a kill tore spoils no later one.
type Recorder struct {
	outcomes *journal.Journal
	logs     *os.File

	mu           sync.Mutex
	logSize      int64
	logsUnsynced bool
	logErr       error
	buffer       []byte
	frame        []byte
}

// UnendedReason is the Reason of an attempt that was cut short by a kill.
const UnendedReason = "its job's process was killed"

// OpenRecorder opens the records in a job's result directory. It calls replay
// with each outcome of earlier runs, oldest first; an attempt that was cut
// short by a kill has one too, which has the Data of its last Note the first time
// that it is replayed. It calls sync before it makes outcomes durable.
func OpenRecorder(dir string, replay func(Outcome) error, sync func() error) (*Recorder, error) {
	logs, err := os.OpenFile(filepath.Join(dir, logsFile), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	r := &Recorder{logs: logs}
	unended := map[int]Details{}
	if r.logSize, err = logs.Seek(0, io.SeekEnd); err == nil {
		r.outcomes, err = journal.Open(filepath.Join(dir, outcomesFile), func(encoded []byte) error {
			stored, err := decodeRecord(encoded)
			if err != nil {
				return err
			}
			r.logSize = max(r.logSize, stored.logSize) // a power cut may have shortened the logs
			if stored.State == Running {
				unended[stored.Index] = stored.Details
				return nil
			}
			delete(unended, stored.Index)
			return replay(stored.Outcome)
		})
	}
	if err != nil {
		logs.Close()
		return nil, err
	}
	r.outcomes.BeforeSync = func() error { return cmp.Or(sync(), r.syncLogs()) }
	for index, details := range unended {
		outcome := Outcome{Index: index, State: Interrupted, Details: Details{Host: details.Host, Reason: UnendedReason, Data: details.Data}}
		if err = replay(outcome); err == nil {
			outcome.Data = nil
			err = r.End(&outcome)
		}
		if err != nil {
			r.Close()
			return nil, err
		}
	}
	return r, nil
}

// Start records that an attempt at an item begins, and returns its log.
func (r *Recorder) Start(index int, host string) (*LogWriter, error) {
	return &LogWriter{recorder: r, index: index}, r.Note(index, Details{Host: host})
}

// Note records the Host and the Data of an attempt that is running, in case it is killed.
func (r *Recorder) Note(index int, details Details) error {
	return r.End(&Outcome{Index: index, State: Running, Details: details})
}

// End records an outcome. It fails once any log could not be written, so that
// no item is done without what it printed.
func (r *Recorder) End(outcome *Outcome) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.logErr != nil {
		return r.logErr
	}
	stored := record{Outcome: *outcome, logSize: r.logSize}
	r.buffer = stored.append(r.buffer[:0])
	if err := r.outcomes.Append(r.buffer); err != nil {
		return fmt.Errorf("recording its items: %w", err)
	}
	return nil
}

func (r *Recorder) syncLogs() error {
	r.mu.Lock()
	unsynced := r.logsUnsynced
	r.logsUnsynced = false
	r.mu.Unlock()
	if !unsynced {
		return nil
	}
	return r.logs.Sync()
}

// Close makes everything durable.
func (r *Recorder) Close() error { return cmp.Or(r.outcomes.Close(), r.logs.Close()) }

// A LogWriter is the log of one attempt at an item.
type LogWriter struct {
	recorder *Recorder
	index    int
	frames   []int64
}

// Write adds whole lines.
func (w *LogWriter) Write(text []byte) (int, error) {
	r := w.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.logErr != nil {
		return 0, r.logErr
	}
	r.buffer = append(binary.AppendUvarint(r.buffer[:0], uint64(w.index)), text...)
	r.frame = journal.AppendFrame(r.frame[:0], r.buffer)
	if _, err := r.logs.WriteAt(r.frame, r.logSize); err != nil {
		r.logErr = fmt.Errorf("keeping its items' logs: %w", err)
		return 0, r.logErr
	}
	w.frames = append(w.frames, r.logSize)
	r.logSize, r.logsUnsynced = r.logSize+int64(len(r.frame)), true
	return len(text), nil
}

// Empty reports whether nothing was written. Like Replay, it must follow the last Write.
func (w *LogWriter) Empty() bool { return len(w.frames) == 0 }

// Replay calls visit with the text of each Write.
func (w *LogWriter) Replay(visit func(text []byte)) error {
	reader := journal.NewReader(w.recorder.logs, 512)
	for _, offset := range w.frames {
		frame, err := reader.At(offset)
		if err != nil {
			return fmt.Errorf("reading its items' logs: %w", err)
		}
		_, text := splitLogFrame(frame)
		visit(text)
	}
	return nil
}

func splitLogFrame(frame []byte) (index int, text []byte) {
	d := decoder{rest: frame}
	index = int(d.number())
	return index, d.rest
}
