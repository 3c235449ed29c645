package jobs

import (
	"iter"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
)

// Without a store, the logs of the latest maxLongLogs jobs to end stay in memory,
// and those of earlier ones shrink to shortLogLines lines.
const (
	maxLongLogs   = 100
	shortLogLines = 20
)

// Options configure a [Set].
type Options struct {
	// Keys is how many jobs can have a key of their own.
	Keys      int
	Catalogue jobline.Catalogue
	// OnDisk reports whether a job's log can be read from a store. Nil means never.
	OnDisk func(engine.ID) bool
}

// A Set is jobs in the order that they came.
type Set struct {
	onDisk   func(engine.ID) bool
	labeller *Labeller

	list      []*Job // nil where a job was removed
	byID      map[engine.ID]*Job
	byKey     []*Job
	suggested []*Job
	highestID engine.ID
	ended     []*Job // the ended jobs whose logs have not been shortened

	running, failed, programs bitset.BitSet // of indexes
	totals                    totals
}

// NewSet returns an empty set.
func NewSet(options Options) *Set {
	return &Set{
		onDisk: options.OnDisk, labeller: NewLabeller(options.Catalogue),
		byID: map[engine.ID]*Job{}, byKey: make([]*Job, options.Keys), totals: totals{batch: batchTotals{number: 1}},
	}
}

// Len is the number of jobs.
func (s *Set) Len() int { return len(s.byID) + len(s.suggested) }

// End is one more than the highest index.
func (s *Set) End() uint { return uint(len(s.list)) }

// At returns the job with that index, or nil if it has been removed.
func (s *Set) At(index uint) *Job { return s.list[index] }

// Get returns the job with that ID, or nil.
func (s *Set) Get(id engine.ID) *Job { return s.byID[id] }

// WithKey returns the holder of key number n, or nil.
func (s *Set) WithKey(n int) *Job { return s.byKey[n-1] }

// HighestID is the highest that the set has held.
func (s *Set) HighestID() engine.ID { return s.highestID }

// Running yields the running jobs, in order.
func (s *Set) Running() iter.Seq[*Job] { return s.each(&s.running) }

// Programs yields the jobs of which [Job.RunsProgram] is true, in order.
func (s *Set) Programs() iter.Seq[*Job] { return s.each(&s.programs) }

func (s *Set) each(indexes *bitset.BitSet) iter.Seq[*Job] {
	return func(yield func(*Job) bool) {
		for i, found := indexes.NextSet(0); found && yield(s.list[i]); {
			i, found = indexes.NextSet(i + 1)
		}
	}
}

// Failed yields the failed jobs, last first. It leaves out those that failed only because a
// prerequisite did.
func (s *Set) Failed(yield func(*Job) bool) {
	for i, found := s.failed.PreviousSet(s.failed.Len() - 1); found && yield(s.list[i]) && i > 0; {
		i, found = s.failed.PreviousSet(i - 1)
	}
}

// Suggest adds a ready row for a job that does not exist yet, unless one with
// its line does. The first job to come with that line takes over the row.
func (s *Set) Suggest(spec engine.Spec) *Job {
	if slices.ContainsFunc(s.list, func(j *Job) bool { return j != nil && j.Line == spec.Line }) {
		return nil
	}
	j := s.append(&engine.Status{Name: spec.Name, Line: spec.Line, Dir: spec.Dir, State: engine.Ready, Priority: spec.Priority})
	s.suggested = append(s.suggested, j)
	s.count(j, 1)
	return j
}

func (s *Set) append(status *engine.Status) *Job {
	j := &Job{Status: status, Label: s.labeller.Label(status), Index: s.End()}
	if free := slices.Index(s.byKey, nil); free >= 0 {
		j.Key, s.byKey[free] = free+1, j
	}
	s.list = append(s.list, j)
	return j
}

// Apply takes an event. It returns the job if that is new, has changed state or
// has been removed, and else nil.
func (s *Set) Apply(event engine.Event) (changed *Job) {
	j := s.byID[event.Job.ID]
	switch event.Type {
	case engine.Removed:
		if j != nil {
			s.Remove(j)
		}
		return j
	case engine.MilestoneReached:
		if j != nil {
			j.addMilestone(event)
		}
		return nil
	case engine.Logged:
		if j != nil {
			s.log(j, event.Lines)
		}
		return nil
	}
	if j == nil {
		j = s.add(event.Job)
		changed = j
	} else if s.count(j, -1); j.State != event.Job.State {
		changed = j
	}
	s.update(j, event.Job)
	return changed
}

func (s *Set) add(status *engine.Status) (j *Job) {
	if i := slices.IndexFunc(s.suggested, func(j *Job) bool { return j.Line == status.Line }); i >= 0 {
		j = s.suggested[i]
		s.suggested = slices.Delete(s.suggested, i, i+1)
		s.count(j, -1)
	} else {
		j = s.append(status)
	}
	s.byID[status.ID], s.highestID = j, max(s.highestID, status.ID)
	return j
}

// update replaces a job's status and adds it to the totals. The caller must have taken the old status
// out of them.
func (s *Set) update(j *Job, status *engine.Status) {
	// Writes to an output file, or to a log on another machine, send no event.
	if status.State != j.State || status.Output != "" || status.Owner.Remote {
		j.LogVersion++
	}
	if j.State.Alive() && !status.State.Alive() && len(j.Log.Lines()) > shortLogLines {
		if s.ended = append(s.ended, j); len(s.ended) > maxLongLogs {
			s.ended[0].Log.Shrink(shortLogLines)
			s.ended = s.ended[1:]
		}
	}
	j.slowToStop = status.Stopping && (status.External || j.Stopping)
	if j.Status = status; status.State.Alive() {
		j.batch = s.totals.batch.number
	}
	if status.State == engine.Running && j.Key == 0 {
		s.assignKey(j)
	}
	s.count(j, 1)
}

// assignKey gives a job a free key, or else takes the key of a done job, which has no use for it.
func (s *Set) assignKey(to *Job) {
	if i := slices.IndexFunc(s.byKey, func(j *Job) bool { return j == nil || j.State == engine.Done }); i >= 0 {
		if from := s.byKey[i]; from != nil {
			from.Key = 0
		}
		to.Key, s.byKey[i] = i+1, to
	}
}

func (s *Set) log(j *Job, lines []string) {
	j.LogVersion++
	if s.onDisk == nil || !s.onDisk(j.ID) {
		j.Log.Append(lines)
	} else if len(lines) > 0 {
		j.Log.Append(lines[len(lines)-1:])
		j.Log.Shrink(1)
	}
}

// Remove forgets a job.
func (s *Set) Remove(j *Job) {
	if s.list[j.Index] != j {
		return
	}
	if j.Key > 0 {
		s.byKey[j.Key-1] = nil
	}
	s.count(j, -1)
	s.list[j.Index] = nil
	delete(s.byID, j.ID)
	s.suggested = slices.DeleteFunc(s.suggested, func(other *Job) bool { return other == j })
}

// count adds a job to the totals with a sign of 1, and takes it out with -1.
func (s *Set) count(j *Job, sign int) {
	s.running.SetTo(j.Index, sign > 0 && j.State == engine.Running)
	s.failed.SetTo(j.Index, sign > 0 && j.State == engine.Failed && !j.Blocked)
	s.programs.SetTo(j.Index, sign > 0 && j.RunsProgram())
	s.totals.count(j, sign)
}
