package app

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/jobs"
)

// completeJobs completes the IDs of stored jobs, newest first.
func (p *program) completeJobs(scope manager.Scope) cobra.CompletionFunc {
	return func(_ *cobra.Command, given []string, typed string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
		stored := manager.Open(p.managerConfig(nil))
		defer stored.Close()
		listed, _ := stored.List(scope)
		for _, job := range slices.Backward(listed) {
			if id := fmt.Sprint(job.ID); strings.HasPrefix(id, typed) && !slices.Contains(given, id) {
				ids = append(ids, cobra.CompletionWithDesc(id, printable.Text(jobs.Title(&job)+" ("+string(job.State)+")")))
			}
		}
		return ids, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	}
}

func oneJobArg(command *cobra.Command, args []string) error {
	if len(args) != 1 {
		return fmt.Errorf("%s takes one job's ID or name", command.Name())
	}
	return nil
}

// findOne returns the one job that a word means.
func findOne(jobs *manager.Jobs, word string) (engine.Status, error) {
	found, err := jobs.Find([]string{word}, manager.All)
	if err == nil && len(found) > 1 {
		err = fmt.Errorf("%s is %d jobs; name one", word, len(found))
	}
	if err != nil {
		return engine.Status{}, refused(err)
	}
	return found[0], nil
}

var jobStates = []engine.State{engine.Waiting, engine.Running, engine.Paused, engine.Done, engine.Cancelled, engine.Failed, engine.Interrupted}

// A jobFilter is the flags that narrow a list of jobs.
type jobFilter struct {
	flags  *pflag.FlagSet
	states []string
	batch  jobline.Number
	older  jobline.Duration
}

func newJobFilter(flags *pflag.FlagSet) *jobFilter {
	f := &jobFilter{flags: flags}
	flags.StringSliceVar(&f.states, "state", nil, "only jobs in one of these `STATES`, such as done,failed")
	flags.Var(&f.batch, "batch", "only the jobs that were submitted with job `ID`")
	flags.Var(&f.older, "older", "only jobs that were last saved over `TIME` ago, such as 30d")
	return f
}

func (f *jobFilter) isSet() bool {
	return f.flags.Changed("state") || f.flags.Changed("batch") || f.flags.Changed("older")
}

// find returns those of the jobs that words name, or of all jobs, that pass the filter.
func (f *jobFilter) find(jobs *manager.Jobs, words []string) (found []engine.Status, err error) {
	for i, state := range f.states {
		if f.states[i] = strings.ToLower(strings.TrimSpace(state)); !slices.Contains(jobStates, engine.State(f.states[i])) {
			return nil, fmt.Errorf("--state: %q is none of %s", state, strings.Trim(fmt.Sprint(jobStates), "[]"))
		}
	}
	if len(words) > 0 {
		if found, err = jobs.Find(words, manager.All); err != nil {
			return nil, refused(err)
		}
	} else if found, err = jobs.List(manager.All); err != nil {
		return nil, failed(err)
	}
	batch := engine.ID(f.batch)
	if job, err := jobs.Get(batch); err == nil {
		batch = job.Batch
	}
	return slices.DeleteFunc(found, func(job engine.Status) bool {
		return f.flags.Changed("state") && !slices.Contains(f.states, string(job.State)) ||
			f.flags.Changed("batch") && job.Batch != batch ||
			f.flags.Changed("older") && time.Since(job.Saved) <= time.Duration(f.older)
	}), nil
}

// withoutDone leaves out the jobs that are done, and says so of each.
func (p *program) withoutDone(jobs []engine.Status, notice func(string)) []engine.Status {
	return slices.DeleteFunc(jobs, func(job engine.Status) bool {
		if job.State == engine.Done && len(jobs) <= maxErrors {
			notice(fmt.Sprintf("job %d is done; '%s show %[1]d' has its results", job.ID, p.Name))
		}
		return job.State == engine.Done
	})
}

func idsOf(jobs []engine.Status) []engine.ID {
	ids := make([]engine.ID, len(jobs))
	for i := range jobs {
		ids[i] = jobs[i].ID
	}
	return ids
}

// maxLabelWidth is the most cells of a job's command that stand for its name.
const maxLabelWidth = 48

// labelled returns a copy of a job that is named by its command, if it runs one and has no
// name of its own. It is for text that only people read: plain lines and JSON say "exec".
func (p *program) labelled(job *engine.Status) *engine.Status {
	named := *job
	if label := jobs.NewLabeller(p.Catalogue).Label(job); label != job.Name && (job.External || job.Report.Items != nil) {
		named.Name, named.Line = ansi.Truncate(printable.Text(label), maxLabelWidth, "..."), "" // a row would show the line as well
	}
	return &named
}
