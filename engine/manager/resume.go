package manager

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/internal/prerequisite"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/store"
)

// A resumer brings some stored jobs back into the engine.
type resumer struct {
	*session
	Resumption
	unfinished  map[engine.ID]*store.Job
	dependants  map[engine.ID][]engine.ID
	submissions map[engine.ID]*storedSubmission
	specs       map[engine.ID]*engine.Spec
	errs        map[engine.ID]error
}

// A storedSubmission is what the jobs that were submitted together share.
type storedSubmission struct {
	origin  jobline.Origin // but for its Dir
	missing []string       // secrets
	hook    *hook
}

func (s *session) resume(resumption Resumption) (started []engine.ID, errs []error) {
	if err := s.jobs.needStore(); err != nil {
		return nil, []error{err}
	}
	s.settleEnded()
	jobs, err := s.jobs.store.Unfinished("")
	if err != nil {
		return nil, []error{err}
	}
	conserveMemory(len(jobs))
	r := &resumer{
		session: s, Resumption: resumption, unfinished: map[engine.ID]*store.Job{}, dependants: map[engine.ID][]engine.ID{},
		submissions: map[engine.ID]*storedSubmission{}, specs: map[engine.ID]*engine.Spec{}, errs: map[engine.ID]error{},
	}
	for _, job := range s.jobs.appendMissing(jobs, resumption.IDs) {
		if job.State != engine.Done {
			r.unfinished[job.ID] = job
		}
		for _, id := range job.After {
			r.dependants[id] = append(r.dependants[id], job.ID)
		}
	}

	ids := r.choose()
	for _, id := range ids {
		r.refuse(id, r.prepare(r.unfinished[id]))
	}
	r.claim(ids)
	started = r.startClaimed(ids)
	for _, id := range resumption.IDs {
		if err := r.errs[id]; err != nil && !errors.Is(err, store.ErrDone) {
			errs = append(errs, err)
		}
	}
	return started, errs
}

// choose returns the jobs to continue: those that were named, their unfinished prerequisites, and
// the jobs that failed because one of these did. Only a named job may be one that a process holds.
func (r *resumer) choose() []engine.ID {
	roots := slices.DeleteFunc(slices.Clone(r.IDs), func(id engine.ID) bool { return r.unfinished[id] == nil })
	after := func(id engine.ID) []engine.ID { return r.unfinished[id].After }
	free := func(id engine.ID) bool { job := r.unfinished[id]; return job != nil && job.Holder == nil }

	needed := prerequisite.Walk(roots, after, func(engine.ID) []engine.ID { return nil }, func(id engine.ID, _ bool) bool { return free(id) })
	ids := prerequisite.Walk(needed, after, func(id engine.ID) []engine.ID { return r.dependants[id] }, func(id engine.ID, asPrerequisite bool) bool {
		return free(id) && (asPrerequisite && r.unfinished[id].State == engine.Interrupted || !asPrerequisite && r.unfinished[id].Blocked)
	})
	slices.Sort(ids)
	return ids
}

// refuse leaves a job in the store, and with it all that come after it. A nil error does nothing.
func (r *resumer) refuse(id engine.ID, err error) {
	if err == nil || r.errs[id] != nil {
		return
	}
	if _, held := errors.AsType[*store.HeldError](err); held || errors.Is(err, store.ErrDone) {
		r.errs[id] = err // another process runs it, or has, and its dependants can wait for that
		return
	}
	none := func(engine.ID) []engine.ID { return nil }
	later := func(id engine.ID) []engine.ID { return r.dependants[id] }
	for _, dependant := range prerequisite.Walk([]engine.ID{id}, none, later, func(id engine.ID, _ bool) bool { return r.errs[id] == nil }) {
		r.errs[dependant] = fmt.Errorf("job %d comes after one that cannot be continued: %w", dependant, err)
	}
	r.errs[id] = err
}

// prepare makes a job's task again, as its submitter would have.
func (r *resumer) prepare(job *store.Job) error {
	switch {
	case job.Held():
		return job.HeldError()
	case job.Err != nil:
		return job.Err
	case job.Line == "":
		return fmt.Errorf("job %d: it has no job line to be run from", job.ID)
	}
	submission := r.submissionOf(job)
	origin := submission.origin
	origin.Dir = job.Dir
	spec, err := r.jobs.Catalogue.Parse(job.Line, origin)
	if err != nil {
		return fmt.Errorf("job %d: %w", job.ID, err)
	}
	if spec.Force = r.Force; r.Adjust != nil {
		r.Adjust(job.ID, &spec)
	}
	switch needs := Needs(spec); {
	case job.Dir == "" && (needs.External || r.queue):
		return fmt.Errorf("job %d: its directory was gone when it began", job.ID)
	case r.AcceptEnv:
	case len(submission.missing) > 0 && (needs.External || spec.OnEnd != "" || submission.hook != nil):
		return &EnvError{ID: job.ID, Missing: submission.missing}
	case job.Fingerprint != "" && needs.Fingerprint != job.Fingerprint:
		return &EnvError{ID: job.ID}
	}
	if spec.Stdout == nil && WantsStdout(spec) {
		return fmt.Errorf("job %d: its data went to standard output; resume it alone, or run it again with --output FILE", job.ID)
	}
	r.specs[job.ID] = &spec
	return nil
}

func (r *resumer) submissionOf(job *store.Job) *storedSubmission {
	key := job.Submission()
	if r.submissions[key] == nil {
		submitter, missing := r.jobs.store.Submitter(job, r.origin.Env)
		origin := jobline.Origin{Dir: job.Dir, Env: submitter.Env, Umask: cmp.Or(submitter.Umask, r.origin.Umask), PID: r.origin.PID}
		r.submissions[key] = &storedSubmission{origin: origin, missing: missing, hook: r.newBatchHook(submitter.OnEnd, origin)}
	}
	return r.submissions[key]
}

// claim takes the jobs that are not refused.
func (r *resumer) claim(ids []engine.ID) {
	errs := make([]error, len(ids))
	var mu sync.Mutex
	done := map[engine.ID]bool{}
	isDone := func(id engine.ID) bool {
		mu.Lock()
		defer mu.Unlock()
		if _, known := done[id]; !known {
			done[id] = r.unfinished[id] == nil && r.jobs.isDone(id)
		}
		return done[id]
	}
	var claims errgroup.Group
	claims.SetLimit(runtime.GOMAXPROCS(0))
	for i, id := range ids {
		if spec := r.specs[id]; r.errs[id] == nil {
			claims.Go(func() error {
				if spec.Stored, errs[i] = r.jobs.store.Claim(id); errs[i] == nil {
					spec.Stored.After = slices.DeleteFunc(slices.Clone(spec.Stored.After), isDone)
				}
				return nil
			})
		}
	}
	_ = claims.Wait()
	for i, err := range errs {
		if _, denied := errors.AsType[*fs.PathError](err); denied {
			err = fmt.Errorf("job %d cannot be continued, as the store fails: %w", ids[i], err)
		}
		r.refuse(ids[i], err)
	}
}

// isDone reports whether a job is done, or was when it was deleted.
func (j *Jobs) isDone(id engine.ID) bool {
	job, err := j.store.Get(id)
	return err == nil && job.State == engine.Done || errors.Is(err, store.ErrNotFound) && j.store.WasDone(id)
}

// startClaimed starts the jobs that the engine accepts, and lets go of the others.
func (r *resumer) startClaimed(ids []engine.ID) []engine.ID {
	for {
		var specs []engine.Spec
		ids = slices.DeleteFunc(ids, func(id engine.ID) bool {
			spec := r.specs[id]
			if r.errs[id] == nil {
				specs = append(specs, *spec)
			} else if spec != nil && spec.Stored != nil {
				spec.Stored.Folder.Close()
			}
			return r.errs[id] != nil
		})
		if len(ids) == 0 {
			return nil
		}
		r.estimate(specs)
		_, err := r.start(engine.Batch{Specs: specs}, func(i int) startedJob {
			submission := r.submissionOf(r.unfinished[ids[i]])
			return startedJob{hooks: hooksOf(r.newHook(specs[i].OnEnd, submission.origin), submission.hook)}
		})
		if refusal, ok := errors.AsType[*engine.SpecError](err); ok {
			for _, each := range append(refusal.More, *refusal) {
				r.refuse(ids[each.Index], fmt.Errorf("job %d: %w", ids[each.Index], each.Err))
			}
		} else if err != nil {
			for _, id := range ids {
				r.errs[id] = err
			}
		} else {
			return ids
		}
	}
}
