package items

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/quern-tui/quern/engine/journal"
)

// maxValueNames bounds a table's columns, whatever names the items make up.
const maxValueNames = 1000

// Results reads the items of a job, which may be running in any process. It
// holds 9 bytes for each item, and reads the rest on demand. It is for one
// goroutine at a time.
type Results struct {
	*Inputs
	outcomes outcomeScanner
	reader   *journal.Reader
	alive    bool
	closed   bool
	states   []State
	offsets  []int64 // of each item's latest record, plus one
	names    []string
	named    map[string]bool
	hosts    bool
}

// OpenResults opens a job's result directory, as [OpenInputs] does. No item has an outcome until Refresh.
func OpenResults(dir string) (*Results, error) {
	inputs, err := OpenInputs(dir)
	if err != nil {
		return nil, err
	}
	return &Results{
		Inputs: inputs, outcomes: outcomeScanner{dir: dir}, named: map[string]bool{},
		states: make([]State, inputs.Len()), offsets: make([]int64, inputs.Len()),
	}, nil
}

// Refresh reads the outcomes that are new. Unless the job is alive, an item that was left running is interrupted.
func (r *Results) Refresh(alive bool) (changed bool, err error) {
	if r.closed {
		if err := r.reopen(); err != nil {
			return false, err
		}
	}
	changed, r.alive, r.closed = alive != r.alive, alive, false
	err = r.outcomes.scan(func(offset int64, head *record, texts decoder) {
		if head.Index >= len(r.states) {
			return
		}
		changed, r.hosts = true, texts.skim(r.noteName) || r.hosts
		r.states[head.Index], r.offsets[head.Index] = head.State, offset+1
	})
	if r.reader != nil {
		r.reader.Forget()
	} else if r.outcomes.file != nil {
		r.reader = journal.NewReader(r.outcomes.file, 4<<10)
	}
	return changed, err
}

func (r *Results) noteName(name []byte) {
	if !r.named[string(name)] && len(r.names) < maxValueNames {
		r.names = append(r.names, string(name))
		r.named[string(name)] = true
	}
}

// State is an item's, and costs no read.
func (r *Results) State(index int) State {
	if state := r.states[index]; state != Running || r.alive {
		return state
	}
	return Interrupted
}

// Outcome is that of an item's latest attempt, without its Err.
func (r *Results) Outcome(index int) (Outcome, error) {
	if r.offsets[index] == 0 {
		return Outcome{Index: index}, nil
	}
	encoded, err := r.reader.At(r.offsets[index] - 1)
	if errors.Is(err, io.EOF) {
		return Outcome{}, errRecordFormat
	} else if err != nil {
		return Outcome{}, err
	}
	stored, err := decodeRecord(encoded)
	stored.State = r.State(index)
	return stored.Outcome, err
}

// ValueNames are the names of the items' values, in the order that they first appeared.
func (r *Results) ValueNames() []string { return slices.Clip(r.names) }

// HasHosts reports whether any item ran on another machine.
func (r *Results) HasHosts() bool { return r.hosts }

// Close closes the files. A later Refresh opens them again, and goes on from what it has read.
func (r *Results) Close() error {
	r.closed, r.reader = true, nil
	return errors.Join(r.Inputs.Close(), r.outcomes.close())
}

// An outcomeScanner follows a job's outcomes, which need not exist yet.
type outcomeScanner struct {
	dir  string
	file *os.File
	end  int64
}

// scan calls visit with each record that is new, as [decodeHead] gives it.
func (s *outcomeScanner) scan(visit func(offset int64, head *record, texts decoder)) (err error) {
	if s.file == nil {
		if s.file, err = os.Open(filepath.Join(s.dir, outcomesFile)); errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err != nil {
			return err
		}
	}
	var head record
	s.end, err = journal.Scan(s.file, s.end, func(offset int64, encoded []byte) (err error) {
		var texts decoder
		if head, texts, err = decodeHead(encoded); err == nil {
			visit(offset, &head, texts)
		}
		return err
	})
	return err
}

// close lets go of the file, which a later scan opens again.
func (s *outcomeScanner) close() (err error) {
	if s.file != nil {
		err, s.file = s.file.Close(), nil
	}
	return err
}
