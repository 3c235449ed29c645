package detail

import (
	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tui/internal/paint"
)

// curves charts a job's values over its run, in at most height lines. It is empty if there are none.
func curves(_ *paint.Theme, _ *engine.Status, _, _ int) paint.Block { return paint.Block{} }
