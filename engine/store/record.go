package store

import (
	"bytes"
	"errors"
	"fmt"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/checkpoint"
	"github.com/quern-tui/quern/engine/internal/bytejson"
)

// format is the version that is written. Every earlier one is read.
const format = 2

// recordMagic begins a record file: the line "quern-job FORMAT CRC32C", and then JSON.
const recordMagic = "quern-job"

// ErrNewerFormat is wrapped by the error for a job that a later version wrote.
var ErrNewerFormat = errors.New("it was saved by a newer version; upgrade to open it")

// A record is a job as the disk has it.
type record struct {
	ID          engine.ID `json:"id,omitempty"`
	Batch       engine.ID `json:"batch,omitempty"`
	Name        string    `json:"name"`
	Line        string    `json:"line"`
	Dir         string    `json:"dir,omitempty"`
	Output      string    `json:"output,omitempty"`
	ToStdout    bool      `json:"to_stdout,omitempty"`
	Fingerprint string    `json:"fingerprint,omitempty"`
	Created     time.Time `json:"created,omitzero"`
	Priority    int       `json:"priority"`
	External    bool      `json:"external,omitempty"`

	// Claim is the number of the claim that it was written under, on the machine Host.
	Claim int    `json:"claim,omitempty"`
	Host  string `json:"host,omitempty"`

	State     engine.State `json:"state"`
	Reason    string       `json:"reason,omitempty"`
	Stack     string       `json:"stack,omitempty"`
	ExitCode  int          `json:"exit_code,omitempty"`
	After     []engine.ID  `json:"after,omitempty"`
	Blocked   bool         `json:"blocked,omitempty"`
	NotBefore time.Time    `json:"not_before,omitzero"`
	Retried   int          `json:"retried,omitempty"`

	Progress    float64                `json:"progress,omitempty"`
	HasProgress bool                   `json:"has_progress,omitempty"`
	Elapsed     time.Duration          `json:"elapsed_ns,omitempty"`
	Report      engine.Report          `json:"report,omitzero"`
	Saved       time.Time              `json:"saved,omitzero"`
	Checkpoint  *checkpoint.Checkpoint `json:"checkpoint,omitempty"`

	format int
}

func newRecord(job *engine.Status) record {
	return record{
		ID: job.ID, Batch: job.Batch, Name: job.Name, Line: job.Line, Dir: job.Dir, Output: job.Output, ToStdout: job.ToStdout,
		Fingerprint: job.Fingerprint, Created: job.Created, Priority: job.Priority, External: job.External,
		State: job.State, Reason: job.Reason, Stack: job.Stack, ExitCode: job.ExitCode,
		After: job.After, Blocked: job.Blocked, NotBefore: job.NotBefore, Retried: job.Retried,
		Progress: job.Progress, HasProgress: job.HasProgress, Elapsed: job.Elapsed, Report: job.Report, Saved: job.Saved,
	}
}

func (r *record) status() engine.Status {
	return engine.Status{
		ID: r.ID, Batch: r.Batch, Name: r.Name, Line: r.Line, Dir: r.Dir, Output: r.Output, ToStdout: r.ToStdout,
		Fingerprint: r.Fingerprint, Created: r.Created, Priority: r.Priority, External: r.External,
		State: r.State, Reason: r.Reason, Stack: r.Stack, ExitCode: r.ExitCode,
		After: r.After, Blocked: r.Blocked, NotBefore: r.NotBefore, Retried: r.Retried,
		Progress: r.Progress, HasProgress: r.HasProgress, Elapsed: r.Elapsed, Report: r.Report, Saved: r.Saved,
		Owner: engine.Owner{Host: r.Host},
	}
}

// ended reports whether the record is the last of its claim, and so lets go of the job.
func (r *record) ended() bool { return r.State != engine.Ready && !r.State.Alive() }

func castagnoli() *crc32.Table { return crc32.MakeTable(crc32.Castagnoli) }

func recordHeader(version int, body []byte) string {
	return fmt.Sprintf("%s %d %08x", recordMagic, version, crc32.Checksum(body, castagnoli()))
}

func encodeRecord(r *record) ([]byte, error) {
	body, err := bytejson.Marshal(r)
	if err != nil {
		return nil, err
	}
	body = append(body, '\n')
	return append([]byte(recordHeader(format, body)+"\n"), body...), nil
}

// decodeRecord's error says how the file is damaged, or wraps ErrNewerFormat.
func decodeRecord(file []byte) (r record, err error) {
	line, body, _ := bytes.Cut(file, []byte{'\n'})
	if r.format, err = readFormat(string(line), recordMagic); err != nil {
		return r, err
	}
	if string(line) != recordHeader(r.format, body) {
		return r, errors.New("its checksum does not match")
	}
	err = bytejson.Unmarshal(body, &r)
	if r.format == 1 { // it has no such field, but a job that ran alone was the first of its batch
		r.ToStdout = r.Batch == r.ID
	}
	return r, err
}

// readFormat reads a file's first line, which is magic and then a version.
func readFormat(line, magic string) (version int, err error) {
	fields := strings.Fields(line)
	switch {
	case line == "":
		return 0, errors.New("it is empty")
	case len(fields) < 2 || fields[0] != magic:
		return 0, fmt.Errorf("it does not start with %s", magic)
	}
	if version, _ = strconv.Atoi(fields[1]); version < 1 {
		return 0, errors.New("it names no format")
	} else if version > format {
		return version, fmt.Errorf("%w (it has format %d, and this one reads %d)", ErrNewerFormat, version, format)
	}
	return version, nil
}

// goBackTo takes an earlier record's checkpoint, with all that goes with it.
func (r *record) goBackTo(earlier *record) {
	r.Checkpoint, r.Report, r.Progress, r.Elapsed = earlier.Checkpoint, earlier.Report, earlier.Progress, earlier.Elapsed
}
