package app

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

// controlCommand applies an action to jobs, wherever they are.
func (p *program) controlCommand(action engine.Action, short string) *cobra.Command {
	request := manager.Request{Action: action}
	var all bool
	name := string(action)
	command := &cobra.Command{
		Use: name + " ID... | --all", Short: short, Example: p.examples(name+" 7", name+" 3-7 train", name+" --all"), GroupID: groupControl,
		Long:              short + ".\n\nIt returns once that has taken effect.",
		ValidArgsFunction: p.completeJobs(manager.Unfinished),
		RunE: p.withSession(func(s *session, words []string) error {
			if all == (len(words) > 0) {
				return fmt.Errorf("%s takes the IDs or names of jobs, or else --all", name)
			}
			return s.control(request, words)
		}),
	}
	command.Flags().BoolVar(&all, "all", false, name+" every live job of this machine")
	if action == engine.Start {
		command.Flags().Lookup("all").Usage = "start every paused job, or if there is none, every stopped one"
		command.Flags().BoolVar(&request.Force, "force", false, forceUsage)
		command.Flags().BoolVar(&request.AcceptEnv, "accept-env", false, acceptEnvUsage)
	}
	return command
}

func (p *program) priorityCommand() *cobra.Command {
	return &cobra.Command{
		Use: "priority N ID...", Short: "Set the priority of jobs", Example: p.examples("priority 10 7"), GroupID: groupControl,
		Long: fmt.Sprintf("Set the priority of jobs, from %d to %d.\n\nPrograms start in that order, and built-in jobs share the cores in that proportion.",
			engine.MinPriority, engine.MaxPriority),
		ValidArgsFunction: p.completeJobs(manager.Unfinished),
		RunE: p.withSession(func(s *session, words []string) error {
			if len(words) < 2 {
				return errors.New("priority takes a number, and then the IDs or names of jobs")
			}
			n, err := jobline.ParseNumber(words[0])
			if err == nil && (n < engine.MinPriority || n > engine.MaxPriority) {
				err = fmt.Errorf("%d is not between %d and %d", n, engine.MinPriority, engine.MaxPriority)
			}
			if err != nil {
				return fmt.Errorf("the priority %w", err)
			}
			return s.control(manager.Request{Action: engine.SetPriority, Priority: int(n)}, words[1:])
		}),
	}
}

// control applies a request to the jobs that words name, or with none to all.
func (s *session) control(request manager.Request, words []string) error {
	var jobs []engine.Status
	var err error
	if len(words) > 0 {
		if jobs, err = s.jobs.FindCurrent(words); err != nil {
			return refused(err)
		}
		jobs = s.withoutDone(jobs, s.notice)
	} else if jobs, err = s.jobs.List(manager.Unfinished); err != nil {
		return failed(err)
	}
	jobs = slices.DeleteFunc(jobs, func(job engine.Status) bool {
		ended := !job.State.Alive() && (request.Action == engine.Cancel || request.Action == engine.Pause)
		if ended && len(words) == 1 && len(jobs) == 1 {
			s.notice(fmt.Sprintf("job %d has stopped already: it is %s", job.ID, job.State))
		}
		return ended || job.Owner.Remote && len(words) == 0
	})

	// After pause --all, start --all must not bring back every job that ever failed.
	isPaused := func(job engine.Status) bool { return job.State == engine.Paused }
	if request.Action == engine.Start && len(words) == 0 && slices.ContainsFunc(jobs, isPaused) {
		jobs = slices.DeleteFunc(jobs, func(job engine.Status) bool { return !isPaused(job) })
	}
	if request.Action == engine.Start && slices.ContainsFunc(jobs, func(job engine.Status) bool { return !job.State.Alive() }) {
		if err := s.runInQueue(); err != nil {
			return err
		}
	}
	request.IDs = idsOf(jobs)
	return failed(s.explain(<-s.jobs.Do(request)))
}
