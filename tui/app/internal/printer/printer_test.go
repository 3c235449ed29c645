package printer

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
	"github.com/quern-tui/quern/tui/internal/jobs"
)

func TestProgressKeepsToItsInterval(t *testing.T) {
	job := &engine.Status{ID: 7, Name: "sum", State: engine.Running}
	p := New(Plain, time.Second)
	start := time.Now()
	text := p.Append(nil, engine.Event{Type: engine.StateChanged, Job: job}, start)
	for tick := range 35 {
		job.Elapsed = time.Duration(tick) * 103 * time.Millisecond
		text = p.Append(text, engine.Event{Type: engine.Progressed, Job: job}, start.Add(job.Elapsed))
	}
	const want = "[7] sum running\n[7] sum 0:01 elapsed\n[7] sum 0:02 elapsed\n[7] sum 0:03 elapsed\n"
	if string(text) != want {
		t.Errorf("got:\n%s", text)
	}
}

func TestJSONLeavesOutWhatIsUnknown(t *testing.T) {
	job := engine.Status{ID: 7, Name: "sum", State: engine.Running, Elapsed: 21300 * time.Millisecond}
	job.Report.Values = engine.Values{engine.Int("count", uint64(1<<53+1))}
	text := JSON(nil, engine.Event{Type: engine.Progressed, Job: &job})
	job.Progress, job.HasProgress, job.ETA = 0.9999999, true, 24*time.Second
	text = JSON(text, engine.Event{Type: engine.Progressed, Job: &job})
	const want = `{"type":"progress","id":7,"name":"sum","elapsed":21.3,"values":{"count":"9007199254740993"}}
{"type":"progress","id":7,"name":"sum","progress":0.999999,"elapsed":21.3,"eta":24,"values":{"count":"9007199254740993"}}
`
	if string(text) != want {
		t.Errorf("got:\n%s", text)
	}
}

func TestUsersTextNeverBecomesAControl(t *testing.T) {
	const controls = "\x1b\a\r\u009b\u202e\x7f"
	job := &engine.Status{Name: controls, Line: controls, Dir: controls, Reason: controls, Stack: controls, State: engine.Failed}
	job.Report = engine.Report{
		Summary: controls, Step: controls, Values: engine.Values{engine.Text(controls, controls)},
		Table: stats.Table{Header: []string{controls}, Rows: [][]string{{controls}}},
	}
	texts := []string{Results(job), Detail(job, time.Now()), History([]engine.Status{*job}, time.Now()),
		ScreenHistory([]engine.Status{*job}, jobs.NewLabeller(nil), 200, time.Now()), string(JobJSON(nil, job))}
	for _, kind := range []engine.EventType{engine.StateChanged, engine.Progressed, engine.MilestoneReached} {
		event := engine.Event{Type: kind, Job: job, Values: job.Report.Values}
		texts = append(texts, string(Plain(nil, event)), string(JSON(nil, event)))
	}
	for _, text := range texts {
		if strings.ContainsAny(text, controls) {
			t.Errorf("got %q", text)
		}
	}
	var read struct{ Name string }
	if err := json.Unmarshal(JobJSON(nil, job), &read); err != nil || read.Name != controls {
		t.Errorf("the name reads back as %q, %v", read.Name, err)
	}
}

func TestALongLinePadsNoOtherRow(t *testing.T) {
	stored := []engine.Status{
		{ID: 1, Name: "each", Line: "each sim ::: " + strings.Repeat("1 ", 1000), State: engine.Done},
		{ID: 2, Name: "primes", Line: "primes 100", State: engine.Failed, Reason: "boom"},
	}
	if lines := strings.Split(History(stored, time.Now()), "\n"); !strings.Contains(lines[1], strings.TrimSpace(stored[0].Line)) || len(lines[2]) > 120 {
		t.Errorf("the rows are %q", lines)
	}
}

func TestAScreenListsJobsByLabelWithTheirTimeLeft(t *testing.T) {
	stored := []engine.Status{
		{ID: 1, Name: "primes", Line: "primes 1e12", State: engine.Running, HasProgress: true, Progress: 0.5, Elapsed: time.Minute, ETA: time.Minute},
		{ID: 2, Name: "big", Line: "big: primes 1e15", State: engine.Failed, Reason: strings.Repeat("no room ", 9)},
	}
	const want = `ID  JOB          STATE     DONE  TIME  LEFT  RESULT
 1  primes 1e12  running  50.0%  1:00  1:00
 2  big          failed          0:00        no room no r...
`
	if got := ScreenHistory(stored, jobs.NewLabeller(nil), 60, time.Now()); got != want {
		t.Errorf("got:\n%s", got)
	}
}
