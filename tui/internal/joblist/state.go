package joblist

import (
	"strings"

	"charm.land/bubbles/v2/spinner"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/jobs"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// A StateLook is how a state is shown.
type StateLook struct {
	Glyph    string
	Style    paint.Style
	BarState paint.BarState
}

// StateLookOf returns a state's look.
func StateLookOf(t *paint.Theme, state engine.State) StateLook {
	switch state {
	case engine.Running:
		return StateLook{"", t.Busy, paint.BarRunning}
	case engine.Waiting:
		return StateLook{"◌", t.Accent, paint.BarStopped}
	case engine.Paused:
		return StateLook{"‖", t.Warning, paint.BarPaused}
	case engine.Done:
		return StateLook{"✓", t.Good, paint.BarRunning}
	case engine.Failed:
		return StateLook{"✗", t.Bad, paint.BarStopped}
	case engine.Cancelled:
		return StateLook{"■", t.Muted, paint.BarStopped}
	case engine.Interrupted:
		return StateLook{"◆", t.Warning, paint.BarStopped}
	default:
		return StateLook{"○", t.Muted, paint.BarStopped}
	}
}

// glyph is the state's sign. A spinner turns with its job's active time.
func glyph(t *paint.Theme, j *jobs.Job) paint.Text {
	look := StateLookOf(t, j.State)
	if j.State == engine.Running {
		frames := spinner.Dot.Frames
		look.Glyph = strings.TrimSpace(frames[int(j.Elapsed/spinner.Dot.FPS)%len(frames)])
	}
	return look.Style.Glyphs(look.Glyph, 1)
}
