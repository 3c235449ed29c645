package store

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"strconv"
	"sync"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// A batch file is the line "quern-batch FORMAT", and then lines of
// "CRC32C KIND ID JSON". Its submitter writes it whole. Only that process
// appends to it: one line for each job that ends with nothing else to keep.
const (
	batchMagic  = "quern-batch"
	batchSuffix = ".batch"
)

// The kinds of line.
const (
	lineHeader      = 'h'
	lineEnvironment = 'v'
	lineJob         = 'j' // a job as it was submitted
	lineDone        = 'd'
	lineEnded       = 'e' // in any other state
)

// A span is the IDs of one batch file.
type span struct{ first, last engine.ID }

func (s span) name() string               { return fmt.Sprintf("%d-%d%s", s.first, s.last, batchSuffix) }
func (s span) contains(id engine.ID) bool { return s.first <= id && id <= s.last }
func (s span) size() int                  { return int(s.last-s.first) + 1 }

// A header is what the jobs of a batch file share.
type header struct {
	Batch   engine.ID    `json:"batch"`
	Created time.Time    `json:"created"`
	Dir     string       `json:"dir,omitempty"`
	Umask   *fs.FileMode `json:"umask,omitempty"`
	OnEnd   string       `json:"on_end,omitempty"`
	Host    string       `json:"host"`
	Holder  string       `json:"holder"`
	Queued  bool         `json:"queued,omitempty"`
}

func appendLine[T header | environment | record](file []byte, kind byte, id engine.ID, content *T) ([]byte, error) {
	encoded, err := bytejson.Marshal(content)
	body := append(fmt.Appendf(nil, "%c %d ", kind, id), encoded...)
	return fmt.Appendf(file, "%08x %s\n", crc32.Checksum(body, castagnoli()), body), err
}

// cutLine takes a line apart, and reports whether it is intact.
func cutLine(line []byte) (kind byte, id engine.ID, content []byte, intact bool) {
	checksum, body, _ := bytes.Cut(line, []byte{' '})
	if want, err := strconv.ParseUint(string(checksum), 16, 32); err != nil || len(body) < 2 || uint32(want) != crc32.Checksum(body, castagnoli()) {
		return 0, 0, nil, false
	}
	number, content, _ := bytes.Cut(body[2:], []byte{' '})
	return body[0], parseID(string(number)), content, true
}

// A batch is a batch file as far as it has been read. Its records are decoded on demand.
type batch struct {
	span
	store *Store

	mu            sync.Mutex
	refreshed     time.Time
	inode         uint64
	size          int64 // of the whole lines that are read
	damage        error // why none of its jobs can be read
	header        header
	environment   []byte
	environmentAt [2]int64 // the offset and length of the environment's line
	jobs          []batchJob
}

type batchJob struct {
	submitted, ended []byte
	done             bool
}

// refresh reads what has been appended. The error matches fs.ErrNotExist if the file is gone.
func (b *batch) refresh() error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.refreshed = time.Now()
	file, err := os.Open(b.store.path(unfinishedDir, b.name()))
	if errors.Is(err, fs.ErrNotExist) {
		file, err = os.Open(b.store.path(finishedDir, b.name()))
	}
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if inode := info.Sys().(*syscall.Stat_t).Ino; b.jobs == nil || inode != b.inode || info.Size() < b.size {
		b.inode, b.size, b.damage, b.environment, b.jobs = inode, 0, nil, nil, make([]batchJob, b.span.size())
	} else if info.Size() == b.size {
		return nil
	}
	text := make([]byte, info.Size()-b.size)
	n, err := file.ReadAt(text, b.size)
	if err != nil && !errors.Is(err, io.EOF) {
		b.jobs = nil
		return err
	}
	b.parse(text[:n])
	return nil
}

func (b *batch) parse(text []byte) {
	fromStart := b.size == 0
	if fromStart {
		line, _, _ := bytes.Cut(text, []byte{'\n'})
		_, b.damage = readFormat(string(line), batchMagic)
		b.header = header{}
	}
	for line := range bytes.Lines(text) {
		offset := b.size
		line, whole := bytes.CutSuffix(line, []byte{'\n'})
		if !whole { // it is being written, or a crash cut it short
			break
		}
		b.size += int64(len(line)) + 1
		switch kind, id, content, intact := cutLine(line); {
		case offset == 0 || b.damage != nil || len(bytes.Trim(line, " \x00")) == 0:
		case !intact:
			if b.jobs[0].submitted != nil { // else it may be the environment, half erased
				b.store.notice(fmt.Sprintf("a line of %s in %s is damaged; its job is as it was before that line", b.name(), b.store.root))
			}
		case kind == lineHeader:
			b.damage = bytejson.Unmarshal(content, &b.header)
		case kind == lineEnvironment:
			b.environment, b.environmentAt = content, [2]int64{offset, int64(len(line))}
		case !b.contains(id):
		case kind == lineJob:
			b.jobs[id-b.first].submitted = content
		default:
			b.jobs[id-b.first].ended, b.jobs[id-b.first].done = content, kind == lineDone
		}
	}
	// A power cut may have cut the submission short. It is stored whole or not at all.
	if last := b.jobs[len(b.jobs)-1]; fromStart && b.damage == nil && (b.header.Holder == "" || last.submitted == nil && last.ended == nil) {
		b.damage = errors.New("it is incomplete")
	}
}

func (b *batch) job(id engine.ID) (batchJob, header) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.jobs == nil {
		return batchJob{}, header{}
	}
	return b.jobs[id-b.first], b.header
}

func (b *batch) hasEnded(id engine.ID) bool {
	job, _ := b.job(id)
	return job.ended != nil
}

func (b *batch) refreshedAt() time.Time {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.refreshed
}

// record returns the latest record that the batch has of a job.
func (b *batch) record(id engine.ID) (r record, err error) {
	b.mu.Lock()
	damage := b.damage
	b.mu.Unlock()
	switch job, h := b.job(id); {
	case job.ended != nil:
		err = bytejson.Unmarshal(job.ended, &r)
	case errors.Is(damage, ErrNewerFormat):
		err = damage
	case damage != nil:
		err = fmt.Errorf("%s is damaged: %w", b.name(), damage)
	case job.submitted == nil:
		err = fmt.Errorf("its line in %s is damaged", b.name())
	default:
		r = record{Batch: h.Batch, Created: h.Created, Saved: h.Created, Dir: h.Dir, Host: h.Host}
		err = bytejson.Unmarshal(job.submitted, &r)
	}
	if err != nil {
		return r, fmt.Errorf("job %d: %w", id, err)
	}
	return r, nil
}

// finish erases the environment of a batch whose jobs are all done, and moves it
// to finishedDir. If that fails, the next listing tries again.
func (b *batch) finish() {
	s := b.store
	path := s.path(unfinishedDir, b.name())
	b.mu.Lock()
	offset, length := b.environmentAt[0], b.environmentAt[1]
	b.mu.Unlock()
	if length > 0 {
		file, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return
		}
		_, err = file.WriteAt(bytes.Repeat([]byte{' '}, int(length)), offset)
		if errors.Join(err, file.Close()) != nil {
			return
		}
	}
	_ = os.Mkdir(s.path(finishedDir), dirMode)
	_ = syscall.Rename(path, s.path(finishedDir, b.name()))
}
