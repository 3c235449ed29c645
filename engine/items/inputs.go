package items

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine/dirsync"
	"github.com/quern-tui/quern/engine/journal"
)

// The files in a job's result directory.
const (
	inputsFile   = "inputs"
	outcomesFile = "outcomes"
	logsFile     = "item-logs"
)

// MaxItems is the most items that [InputWriter] takes for one job.
const MaxItems = 10_000_000

// ErrTooMany refuses inputs past [MaxItems].
var ErrTooMany = errors.New("that makes more than 10,000,000 items, the most for one job; split the inputs, or give each item several")

// blockRows is how many rows are stored, and so read, together.
const blockRows = 64

// A list is a table of inputs. The items are every combination of one row from each list.
//
// The file holds journal frames: the lists' blocks, in which a NUL ends each
// value, and then one frame that describes the lists in JSON. The file's last
// 8 bytes are the offset of that frame.
type list struct {
	Columns []string `json:"columns"` // an unnamed one is ""
	Rows    int      `json:"rows"`
	Blocks  []int64  `json:"blocks"`

	cachedBlock int
	cached      []string
}

// An InputWriter stores a job's inputs, without holding them in memory.
type InputWriter struct {
	file   *os.File
	out    *bufio.Writer // whose Flush reports any write's error
	size   int64
	lists  []*list
	before int // the combinations of all lists but the last
	block  []byte
	frame  []byte
}

// CreateInputs begins the inputs in a job's result directory. The writer must be closed.
func CreateInputs(dir string) (*InputWriter, error) {
	file, err := os.OpenFile(filepath.Join(dir, inputsFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return nil, err
	}
	return &InputWriter{file: file, out: bufio.NewWriterSize(file, 64<<10), before: 1}, nil
}

// List begins another list, whose columns have these names. An unnamed column is "".
func (w *InputWriter) List(columns ...string) {
	if len(w.lists) > 0 {
		w.endBlock()
		w.before *= w.last().Rows
	}
	w.lists = append(w.lists, &list{Columns: columns})
}

// Rows is the length of the present list so far.
func (w *InputWriter) Rows() int { return w.last().Rows }

// Add adds a row to the present list: a value, without NULs, for each column.
func (w *InputWriter) Add(row ...string) error {
	l := w.last()
	if l.Rows++; l.Rows*w.before > MaxItems {
		return ErrTooMany
	}
	for _, value := range row {
		w.block = append(append(w.block, value...), 0)
	}
	if l.Rows%blockRows == 0 {
		w.endBlock()
	}
	return nil
}

func (w *InputWriter) last() *list { return w.lists[len(w.lists)-1] }

func (w *InputWriter) endBlock() {
	if len(w.block) > 0 {
		w.last().Blocks = append(w.last().Blocks, w.size)
		w.write(w.block)
		w.block = w.block[:0]
	}
}

func (w *InputWriter) write(record []byte) {
	w.frame = journal.AppendFrame(w.frame[:0], record)
	_, _ = w.out.Write(w.frame)
	w.size += int64(len(w.frame))
}

// Commit makes the inputs whole and durable.
func (w *InputWriter) Commit() error {
	w.endBlock()
	lists, err := json.Marshal(w.lists)
	if err != nil {
		return err
	}
	at := w.size
	w.write(lists)
	_, _ = w.out.Write(binary.LittleEndian.AppendUint64(nil, uint64(at)))
	if err := cmp.Or(w.out.Flush(), w.file.Sync()); err != nil {
		return fmt.Errorf("storing the inputs: %w", err)
	}
	_ = dirsync.Sync(filepath.Dir(w.file.Name()))
	return nil
}

// Close closes the file, committed or not.
func (w *InputWriter) Close() error { return w.file.Close() }

// Inputs are the stored inputs of a job's items. Any goroutine may read them.
type Inputs struct {
	file    *os.File
	total   int
	columns []string

	mu     sync.Mutex
	reader *journal.Reader
	lists  []*list
}

var errInputsDamaged = errors.New("its stored inputs are damaged")

// OpenInputs opens the inputs in a job's result directory. The error matches
// [os.ErrNotExist] if the job is not one of items.
func OpenInputs(dir string) (*Inputs, error) {
	file, err := os.Open(filepath.Join(dir, inputsFile))
	if err != nil {
		return nil, err
	}
	in := &Inputs{file: file, reader: journal.NewReader(file, 4<<10), total: 1}
	if err := in.readLists(); err != nil {
		file.Close()
		return nil, errInputsDamaged
	}
	for _, l := range in.lists {
		in.total *= l.Rows
		in.columns = append(in.columns, l.Columns...)
	}
	return in, nil
}

func (in *Inputs) reopen() error {
	file, err := os.Open(in.file.Name())
	if err == nil {
		in.file, in.reader = file, journal.NewReader(file, 4<<10)
	}
	return err
}

func (in *Inputs) readLists() error {
	var at [8]byte
	if _, err := in.file.Seek(-int64(len(at)), io.SeekEnd); err != nil {
		return err
	}
	if _, err := io.ReadFull(in.file, at[:]); err != nil {
		return err
	}
	lists, err := in.reader.At(int64(binary.LittleEndian.Uint64(at[:])))
	if err != nil {
		return err
	}
	return json.Unmarshal(lists, &in.lists)
}

// Len is the number of items.
func (in *Inputs) Len() int { return in.total }

// Stored is when the inputs were stored, by the file system's clock.
func (in *Inputs) Stored() time.Time {
	if info, err := in.file.Stat(); err == nil {
		return info.ModTime()
	}
	return time.Now()
}

// Columns has the name of each input that an item has, or "" if it has none.
func (in *Inputs) Columns() []string { return in.columns }

// Headings is Columns with a heading for those that have no name.
func (in *Inputs) Headings() []string {
	headings := make([]string, len(in.columns))
	for i, name := range in.columns {
		if headings[i] = cmp.Or(name, "input"); name == "" && len(headings) > 1 {
			headings[i] += strconv.Itoa(i + 1)
		}
	}
	return headings
}

// At returns an item's inputs. The last list varies fastest.
func (in *Inputs) At(index int) ([]string, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	values := make([]string, len(in.columns))
	end := len(values)
	for i := len(in.lists) - 1; i >= 0; i-- {
		l := in.lists[i]
		row, width := index%l.Rows, len(l.Columns)
		if block := row / blockRows; l.cached == nil || l.cachedBlock != block {
			record, err := in.reader.At(l.Blocks[block])
			if errors.Is(err, io.EOF) {
				return nil, errInputsDamaged
			} else if err != nil {
				return nil, err
			}
			l.cachedBlock, l.cached = block, strings.Split(string(record), "\x00")
		}
		copy(values[end-width:end], l.cached[row%blockRows*width:])
		index, end = index/l.Rows, end-width
	}
	return values, nil
}

// Close closes the file.
func (in *Inputs) Close() error { return in.file.Close() }
