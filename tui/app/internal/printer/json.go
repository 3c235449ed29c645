package printer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"time"
	"unicode/utf16"

	"github.com/charmbracelet/x/ansi"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/printable"
)

// An object is one line of JSON. Its fields are part of quern's public interface.
type object struct {
	Type         string       `json:"type,omitempty"`
	ID           engine.ID    `json:"id"`
	Name         string       `json:"name"`
	State        engine.State `json:"state,omitempty"`
	Reason       string       `json:"reason,omitempty"`
	Progress     *float64     `json:"progress,omitempty"`
	Elapsed      *float64     `json:"elapsed,omitempty"`
	ETA          *float64     `json:"eta,omitempty"`
	EstimatedETA *float64     `json:"estimated_eta,omitempty"`
	Stalled      bool         `json:"stalled,omitempty"`
	// CPU is in cores, and Memory and PeakMemory in bytes.
	CPU         *float64        `json:"cpu,omitempty"`
	Memory      uint64          `json:"memory,omitempty"`
	CPUSeconds  *float64        `json:"cpu_seconds,omitempty"`
	PeakMemory  uint64          `json:"peak_memory,omitempty"`
	Reading     string          `json:"reading,omitempty"`
	AwaitsInput bool            `json:"waiting_for_input,omitempty"`
	Values      json.RawMessage `json:"values,omitempty"`
	Summary     string          `json:"summary,omitempty"`
	Line        *string         `json:"line,omitempty"`
	Dir         string          `json:"dir,omitempty"`
	ExitCode    int             `json:"exit_code,omitempty"`
	Batch       engine.ID       `json:"batch,omitempty"`
	Host        string          `json:"host,omitempty"`
	PID         int             `json:"pid,omitempty"`
	Created     time.Time       `json:"created,omitzero"`
	Saved       time.Time       `json:"saved,omitzero"`
}

// JSON is the Format for programs: one object a line.
func JSON(text []byte, event engine.Event) []byte {
	job := event.Job
	add := func(kind string, o object) {
		o.Type, o.ID, o.Name = kind, job.ID, job.Name
		text = o.append(text)
	}
	switch event.Type {
	case engine.StateChanged:
		add("state", object{State: job.State, Reason: job.Reason, ExitCode: job.ExitCode})
		if job.State == engine.Done {
			add("complete", object{Elapsed: seconds(job.Elapsed), Values: job.Report.Values.JSON()})
		}
	case engine.Progressed:
		o := object{Elapsed: seconds(job.Elapsed), Stalled: job.Stalled, Values: job.Report.Values.JSON()}
		if job.HasProgress {
			o.Progress = fraction(job.Progress)
		}
		o.ETA, o.EstimatedETA = knownSeconds(job.ETA), knownSeconds(job.EstimatedETA)
		if usage := job.Report.Usage; usage.Memory > 0 {
			o.CPU, o.Memory = new(math.Round(usage.CPU*100)/100), usage.Memory
		}
		o.Reading, o.AwaitsInput = job.Report.Following, job.Report.AwaitsInput
		add("progress", o)
	case engine.MilestoneReached:
		add("milestone", object{Elapsed: seconds(event.Elapsed), Values: event.Values.JSON()})
	case engine.Logged:
		for _, line := range event.Lines {
			add("log", object{Line: new(ansi.Strip(line))})
		}
	}
	return text
}

// JobJSON appends a stored job as one object.
func JobJSON(text []byte, job *engine.Status) []byte {
	return object{
		ID: job.ID, Name: job.Name, State: job.State, Reason: job.Reason,
		Progress: fraction(job.Progress), Elapsed: seconds(job.Elapsed),
		Values: job.Report.Values.JSON(), Summary: job.Report.Summary,
		CPUSeconds: cpuSeconds(job), PeakMemory: job.Report.Usage.PeakMemory,
		Line: &job.Line, Dir: job.Dir, ExitCode: job.ExitCode,
		ETA: knownSeconds(job.ETA), EstimatedETA: knownSeconds(job.EstimatedETA), Batch: job.Batch, Host: job.Owner.Host, PID: max(job.Owner.PID, 0),
		Created: job.Created, Saved: job.Saved,
	}.append(text)
}

func seconds(d time.Duration) *float64 { return new(float64(d.Milliseconds()) / 1e3) }

// cpuSeconds is nil for a job that has run no program.
func cpuSeconds(job *engine.Status) *float64 {
	if job.Report.Usage.CPUTime == 0 {
		return nil
	}
	return seconds(job.Report.Usage.CPUTime)
}

// knownSeconds takes zero to mean unknown.
func knownSeconds(d time.Duration) *float64 {
	if d == 0 {
		return nil
	}
	return seconds(d)
}

// fraction rounds down, so that only 1 is 1.
func fraction(x float64) *float64 { return new(math.Floor(x*1e6) / 1e6) }

func (o object) append(text []byte) []byte {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(o); err != nil { // only a task's own JSON can be invalid
		o.Values, o.Reason = nil, "its values are not valid JSON: "+err.Error()
		return o.append(text)
	}
	return appendEscaped(text, line.Bytes())
}

// appendEscaped appends JSON with an escape for each character that could steer a terminal.
func appendEscaped(text, encoded []byte) []byte {
	if !bytes.ContainsFunc(encoded, needsEscape) {
		return append(text, encoded...)
	}
	for _, r := range string(encoded) {
		if !needsEscape(r) {
			text = append(text, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return text
}

// needsEscape picks the controls that encoding/json leaves as they are.
func needsEscape(r rune) bool { return r > '~' && printable.IsControl(r) }
