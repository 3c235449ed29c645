package manager

import (
	"fmt"
	"slices"
	"strings"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/store"
)

// findDuplicates refuses a job whose line is alive already. Otherwise it returns, for each
// line, the latest unfinished job that has it and so could be continued instead.
func (s *session) findDuplicates(specs []engine.Spec) (continuable []engine.ID, err error) {
	var only string
	if len(specs) == 1 {
		only = specs[0].Line
	}
	unfinished, _ := s.jobs.store.Unfinished(only) // a store that cannot be listed says so at the first save
	if len(unfinished) == 0 {
		return nil, nil
	}
	type key struct{ line, dir string }
	byLine := map[key]*store.Job{}
	for _, job := range unfinished {
		for _, at := range []key{{job.Line, job.Dir}, {job.Line, ""}} {
			if byLine[at] == nil || !byLine[at].State.Alive() {
				byLine[at] = job
			}
		}
	}
	for i, spec := range specs {
		duplicate := byLine[key{spec.Line, ""}]
		if duplicate != nil && s.dependsOnDir(spec) {
			duplicate = byLine[key{spec.Line, spec.Dir}]
		}
		switch {
		case duplicate == nil || spec.Line == "" || IsOneShot(spec):
		case duplicate.State.Alive():
			return nil, &engine.SpecError{Index: i, Err: &DuplicateError{ID: duplicate.ID, State: duplicate.State}}
		default:
			continuable = append(continuable, duplicate.ID)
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
