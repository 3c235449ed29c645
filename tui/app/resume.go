package app

import (
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/store"
)

const acceptEnvUsage = "continue a program although its environment cannot be restored"

func (p *program) resumeCommand() *cobra.Command {
	var resumption manager.Resumption
	var all bool
	command := &cobra.Command{
		Use:   "resume [ID...]",
		Short: "Continue unfinished jobs",
		Long: `Continue unfinished jobs from their last checkpoints, and show them as run does.

With no ID it continues the latest unfinished run, waiting jobs included. A job
brings its prerequisites with it. A name serves as an ID where it is unique.`,
		Example: p.examples("resume", "resume 7 --cores 1", "resume --all --detach"),
		GroupID: groupHistory,

		ValidArgsFunction: p.completeJobs(manager.Unfinished),
		RunE:              p.withSession(func(s *session, words []string) error { return s.resume(words, all, resumption) }),
	}
	command.Flags().BoolVar(&all, "all", false, "continue every unfinished job, also failed and cancelled ones")
	command.Flags().BoolVar(&resumption.Force, "force", false, forceUsage)
	command.Flags().BoolVar(&resumption.AcceptEnv, "accept-env", false, acceptEnvUsage)
	return command
}

func (s *session) resume(words []string, all bool, resumption manager.Resumption) error {
	if all && len(words) > 0 {
		return errors.New("give IDs or --all, not both")
	}
	jobs, err := s.chooseJobs(words, all)
	if len(jobs) == 0 {
		return err
	}
	s.enterDirOf(jobs)
	resumption.IDs = idsOf(jobs)
	start := func() ([]engine.ID, error) {
		ids, errs := s.jobs.Resume(resumption)
		if len(ids) == 0 && len(errs) > 0 {
			return nil, failed(s.explain(errors.Join(errs[:min(len(errs), maxErrors)]...)))
		}
		for _, problem := range errs {
			_, held := errors.AsType[*store.HeldError](problem)
			if !held || len(words) > 0 { // it is no error if another command has just continued a job that was not named
				s.notice(s.explain(problem).Error())
				s.incomplete = true
			}
		}
		return ids, nil
	}

	if len(jobs) > 1 || s.json || s.detach || !s.ownsStdout(&jobs[0]) {
		return s.showAll(start)
	}
	alone := &singleJobView{session: s, id: jobs[0].ID}
	resumption.Adjust = func(id engine.ID, spec *engine.Spec) {
		if id == jobs[0].ID {
			alone.connect(spec)
		}
	}
	return alone.run(start)
}

// enterDirOf moves to the directory where jobs were submitted, if they share one,
// for tasks that may open a relative path without [jobline.Origin.Path].
func (s *session) enterDirOf(jobs []engine.Status) {
	dir := jobs[0].Dir
	if s.SharedQueue || dir == s.command.Dir || slices.ContainsFunc(jobs, func(job engine.Status) bool { return job.Dir != dir }) {
		return
	}
	// The flags of a cluster may name files from here.
	if cluster, err := s.clusterOptions(); err == nil && len(cluster) == 0 && os.Chdir(dir) == nil {
		s.command.Dir = dir
	}
}

// ownsStdout reports whether standard output is to carry the data of a job that is resumed alone.
func (s *session) ownsStdout(job *engine.Status) bool {
	origin := s.command.Origin()
	origin.Dir = job.Dir
	spec, err := s.Catalogue.Parse(job.Line, origin)
	if err != nil || spec.Output != "" || manager.Needs(spec).Output == engine.OutputValues {
		return false
	}
	return manager.WantsStdout(spec) || job.ToStdout && !term.IsTerminal(int(os.Stdout.Fd()))
}

// chooseJobs returns the jobs to continue, and says so if there are none.
func (s *session) chooseJobs(words []string, all bool) (jobs []engine.Status, err error) {
	if len(words) > 0 {
		if jobs, err = s.jobs.Find(words, manager.Unfinished); err != nil {
			return nil, refused(err)
		}
		return s.withoutDone(jobs, s.notice), nil
	}
	if jobs, err = s.jobs.List(manager.Unfinished); err != nil {
		return nil, failed(err)
	}
	taken := func(job engine.Status) bool { return job.State.Alive() || job.Owner.Remote }
	switch {
	case len(jobs) == 0:
		s.notice("no job is unfinished")
		return nil, nil
	case slices.ContainsFunc(jobs, func(job engine.Status) bool { return !taken(job) }):
	case jobs[0].State.Alive():
		return jobs[:1], nil // to be refused, with the reason
	default:
		return nil, failed(fmt.Errorf("job %d is on another machine (%s); if it is not running there, '%s' continues it here", jobs[0].ID, jobs[0].Reason, s.resumeLine(idsOf(jobs[:1]))))
	}
	if jobs = slices.DeleteFunc(jobs, taken); all {
		return jobs, nil
	}
	latest := slices.MaxFunc(jobs, func(a, b engine.Status) int { return a.Saved.Compare(b.Saved) })
	return slices.DeleteFunc(jobs, func(job engine.Status) bool {
		if job.Err != nil && job.Batch != latest.Batch { // unreadable, so it may be of this run
			s.notice(job.Reason)
		}
		return job.Batch != latest.Batch
	}), nil
}
