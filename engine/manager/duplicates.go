package manager

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/store"
)

// findTwins is the rule on duplicates. It refuses a job whose line is alive
// already, and else returns the latest job with each line that could be continued.
func (s *session) findTwins(specs []engine.Spec) (continuable []engine.ID, err error) {
	var only string
	if len(specs) == 1 {
		only = specs[0].Line
	}
	unfinished, _ := s.jobs.store.Unfinished(only) // a store that cannot be listed says so at the first save
	if len(unfinished) == 0 {
		return nil, nil
	}
	type place struct{ line, dir string }
	twins := map[place]*store.Job{}
	for _, job := range unfinished {
		for _, at := range []place{{job.Line, job.Dir}, {job.Line, ""}} {
			if twins[at] == nil || !twins[at].State.Alive() {
				twins[at] = job
			}
		}
	}
	for i, spec := range specs {
		twin := twins[place{spec.Line, ""}]
		if twin != nil && s.dependsOnDir(spec) {
			twin = twins[place{spec.Line, spec.Dir}]
		}
		switch {
		case twin == nil || spec.Line == "" || IsOneShot(spec):
		case twin.State.Alive():
			return nil, &engine.SpecError{Index: i, Err: &DuplicateError{ID: twin.ID, State: twin.State}}
		default:
			continuable = append(continuable, twin.ID)
		}
	}
	slices.Sort(continuable)
	return slices.Compact(continuable), nil
}

// A DuplicateError refuses a line that is alive already; see [Submission.Again].
type DuplicateError struct {
	ID    engine.ID
	State engine.State
}

func (e *DuplicateError) Error() string {
	if e.State == engine.Waiting { // as a job is stored for its first second
		return fmt.Sprintf("job %d is this line, and has not ended", e.ID)
	}
	return fmt.Sprintf("job %d is this line, and is %s", e.ID, e.State)
}

func (s *session) dependsOnDir(spec engine.Spec) bool {
	kindName, _, _ := strings.Cut(strings.TrimSpace(strings.TrimPrefix(spec.Line, spec.Name+":")), " ")
	return spec.Output != "" || slices.ContainsFunc(s.jobs.Catalogue, func(kind jobline.Kind) bool {
		return kind.Name == kindName && (kind.Files || kind.Verbatim)
	})
}
