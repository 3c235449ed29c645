package program

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/monitor"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
	"github.com/quern-tui/quern/tasks/program/internal/recording"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

// A replay is what a job would have shown of a recording.
type replay struct {
	worst float64 // distance between the bar and the share of time passed
	shown float64 // the share of the time for which there was a bar
	log   []string
	state progress.State
}

func play(r recording.Recording) (result replay) {
	var now time.Duration
	tracker := progress.NewTracker(nil, func() time.Duration { return now }, Command{Script: r.Script}.guessWords())
	terminal := screen.New(tracker)
	var follower monitor.Follower
	var reading monitor.Reading
	for i, event := range r.Events {
		if now = event.At; event.Input != nil {
			reading = follower.See(*event.Input)
		}
		terminal.Write(event.Output)
		if i+1 < len(r.Events) && r.Events[i+1].At-now < settleTime {
			continue
		}
		terminal.Settle(time.Unix(0, 0).Add(now))
		result.state = tracker.Take()
		if fraction, _, known := bestProgress(result.state, reading); known {
			result.worst = max(result.worst, math.Abs(fraction-float64(now)/float64(r.Duration)))
			if i+1 < len(r.Events) {
				result.shown += float64(r.Events[i+1].At-now) / float64(r.Duration)
			}
		}
	}
	terminal.Close()
	result.log = terminal.Take()
	return result
}

func TestRealProgramsHaveATrueBarOrNone(t *testing.T) {
	spinners := []string{"load", "sort", "make", "go-test", "tar-tree", "tqdm-bare-epochs", "counts-in-bare-epochs", "lightning-tqdm-fit",
		"rich-table", "rich-status", "read-twice", "read-in-a-loop", "ffmpeg-twice", "zstd-ratio", "rsync-tree"}
	allowances := map[string]float64{"cp": 0.15} // the disk's speed varies under it
	curves := map[string]string{"tqdm-epochs": "loss", "keras-fit": "loss", "keras2-fit": "loss", "transformers-fit": "loss"}
	logLines := map[string]int{"tqdm-epochs": 3, "rich-rows": 3, "rich-nested": 11, "click-bar": 1, "keras-fit": 8}

	paths, _ := filepath.Glob("testdata/*.json.gz")
	if len(paths) < 20 {
		t.Fatalf("there are only %d recordings", len(paths))
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".json.gz")
		r, err := recording.Load(path)
		if err != nil {
			t.Fatal(err)
		}
		got := play(r)
		t.Logf("%s: worst %.0f points, shown for %.0f%% of %v", name, 100*got.worst, 100*got.shown, r.Duration.Round(time.Second/10))
		if slices.Contains(spinners, name) {
			if got.shown > 0 {
				t.Errorf("%s has a bar", name)
			}
		} else if got.worst > max(allowances[name], 0.1) || got.shown < 0.6 {
			t.Errorf("%s: the bar was %.0f points out, and shown for %.0f%% of the time", name, 100*got.worst, 100*got.shown)
		}
		if want := curves[name]; want != "" && (len(got.state.Curves) == 0 || got.state.Curves[0].Name != want) {
			t.Errorf("%s has the curves %+v", name, got.state.Curves)
		}
		if want := logLines[name]; want > 0 && len(got.log) != want {
			t.Errorf("%s has the log\n%s", name, strings.Join(got.log, "\n"))
		}
	}
}
