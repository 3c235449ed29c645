package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine/internal/prerequisite"
)

// A SpecError says which of Add's arguments was refused.
type SpecError struct {
	Index int
	Err   error
	// More are later ones that were refused too, as far as that is known.
	More []SpecError
}

func (e *SpecError) Error() string { return e.Err.Error() }
func (e *SpecError) Unwrap() error { return e.Err }

func refuse(index int, err error) error { return &SpecError{Index: index, Err: err} }

// check says what is wrong with the job, apart from other jobs.
func (j *job) check(limits Limits) error {
	switch {
	case j.state == Done:
		return nil
	case j.spec.Task == nil:
		return errors.New("the job has no task")
	case j.priority < MinPriority || j.priority > MaxPriority:
		return fmt.Errorf("priority %d is not between %d and %d", j.priority, MinPriority, MaxPriority)
	case j.needs.Memory > limits.Memory:
		return fmt.Errorf("the job %w", tooLittleMemory(j.needs.Memory, limits.Memory))
	case j.spec.Stored != nil:
		return nil
	case !j.spec.At.IsZero() && j.created.Sub(j.spec.At) > time.Minute:
		return fmt.Errorf("its start, %s, is past; give a later time", j.spec.At.Format(time.DateTime))
	case j.needs.Output != OutputValues && !j.needs.OutputOptional && !j.target.Exists():
		return fmt.Errorf("the job writes data and standard output is taken; add %s", j.spec.settings().Output)
	}
	return j.target.Check(j.needs.OutputBytes)
}

// findInBatch finds the prerequisites that jobs name among themselves, as indexes.
// It leaves any other names in their specs, for checkAgainstOthers.
func findInBatch(jobs []*job) (after [][]int, err error) {
	const several = -1
	after = make([][]int, len(jobs))
	var byName map[string]int
	for i, j := range jobs {
		if j.spec.Stored != nil || len(j.spec.After) == 0 {
			continue
		}
		if byName == nil {
			byName = make(map[string]int, len(jobs))
			for k, other := range jobs {
				if _, taken := byName[other.spec.Name]; taken {
					k = several
				}
				byName[other.spec.Name] = k
			}
		}
		names := j.spec.After
		j.spec.After = nil
		for _, name := range names {
			switch k, found := byName[name]; {
			case k == several:
				count := len(slices.DeleteFunc(slices.Clone(jobs), func(j *job) bool { return j.spec.Name != name }))
				return nil, refuse(i, fmt.Errorf("it comes after %q, and %d jobs have that name; give each its own", name, count))
			case found:
				after[i] = append(after[i], k)
			default:
				j.spec.After = append(j.spec.After, name)
			}
		}
	}
	if cycle := prerequisite.FindCycle(after); cycle != nil {
		names := make([]string, len(cycle))
		for n, i := range cycle {
			names[n] = jobs[i].spec.Name
		}
		return nil, refuse(cycle[0], fmt.Errorf("these jobs wait for each other: %s", strings.Join(names, " → ")))
	}
	return after, nil
}

// checkAgainstOthers checks jobs against the engine's own, and finds their remaining
// prerequisites: a name means the latest job that has it.
func (e *Engine) checkAgainstOthers(jobs []*job) error {
	writers := map[string]*job{}
	for i, j := range jobs {
		if e.byID[j.id] != nil {
			return refuse(i, fmt.Errorf("job %d is here already", j.id))
		}
		if j.outputFile != "" && j.state != Done {
			if other := cmp.Or(writers[j.outputFile], e.writers[j.outputFile]); other != nil {
				return refuse(i, fmt.Errorf("%s is already the output of %q; name another file", j.spec.Output, other.spec.Name))
			}
			writers[j.outputFile] = j
		}
		for _, name := range j.spec.After {
			if latest := e.byName[name]; latest != nil && j.spec.Stored == nil {
				j.after = append(j.after, latest.id)
			} else if j.spec.Stored == nil {
				return refuse(i, fmt.Errorf("it comes after %q, and no job has that name in this run", name))
			}
		}
	}
	return nil
}
