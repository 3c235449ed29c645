package manager

import (
	"fmt"
	"slices"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
)

func (s *session) submit(submission Submission) (Receipt, error) { return s.submitIf(submission, nil) }

// submitIf calls confirm, if it is set, just before it stores the jobs. An error refuses them.
func (s *session) submitIf(submission Submission, confirm func() error) (receipt Receipt, err error) {
	specs := submission.Specs
	batch := engine.Batch{Specs: specs, MustStore: submission.MustStore, Confirm: confirm}
	switch {
	case len(specs) == 0:
		return receipt, nil
	case len(specs) > store.MaxBatch:
		return receipt, fmt.Errorf("%d jobs are more than one command may submit, %d; each runs more as one job", len(specs), store.MaxBatch)
	case s.jobs.store == nil && submission.MustStore:
		return receipt, s.jobs.needStore()
	case s.jobs.store != nil:
		if !submission.Again {
			if receipt.Unfinished, err = s.findDuplicates(specs); err != nil {
				return Receipt{}, err
			}
		}
		if err := s.findPrerequisites(specs, submission.FromFile); err != nil {
			return Receipt{}, err
		}
		draft := s.jobs.store.NewDraft(len(specs), s.submitter(submission))
		draft.ShowsIDs = !submission.HidesIDs && slices.ContainsFunc(specs, func(spec engine.Spec) bool { return spec.Transient })
		batch.Draft = draft
		s.estimate(specs)
	}

	batchHook := s.newBatchHook(submission.OnEnd, s.origin)
	receipt.IDs, err = s.start(batch, func(i int) startedJob {
		started := startedJob{hooks: hooksOf(s.newHook(specs[i].OnEnd, s.origin), batchHook), timed: s.jobs.store != nil}
		if s.queue {
			started.stdin = submission.Stdin
		}
		return started
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

// submitter is what the store keeps of the command. Only programs and hooks need its environment.
func (s *session) submitter(submission Submission) store.Submitter {
	submitter := store.Submitter{Umask: s.origin.Umask, OnEnd: submission.OnEnd}
	if submission.OnEnd != "" || slices.ContainsFunc(submission.Specs, func(spec engine.Spec) bool { return spec.OnEnd != "" || Needs(spec).External }) {
		submitter.Env = s.origin.Env
	}
	return submitter
}

func (s *session) estimate(specs []engine.Spec) {
	typical := s.jobs.store.TypicalDurations()
	for i := range specs {
		specs[i].Estimate = typical(specs[i].Line, specs[i].Dir)
	}
}
