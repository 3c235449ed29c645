package each

import (
	"bytes"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/resource"
	"github.com/quern-tui/quern/engine/store"
	"github.com/quern-tui/quern/tasks/each/internal/template"
	"github.com/quern-tui/quern/tasks/program"
)

// A description is all that another machine needs to run one item.
type description struct {
	Command         typedCommand
	Columns, Inputs []string
	Number          int
	Job             engine.ID
	CheckpointDir   string
	Programs        []string // that the command names, and the job's own machine has

	Dir      string
	Env      []string
	Umask    []fs.FileMode // one or none, since gob drops a pointer to zero
	Progress string
	Weight   uint64
	Grace    time.Duration
}

// runsProgram reports whether the items are programs, and not a built-in kind, which stays local.
func (j *job) runsProgram() bool {
	words := j.line.command.Words
	if len(words) == 0 {
		return true
	}
	_, builtIn := findKind(j.input.Catalogue, words[0])
	return !builtIn
}

func (r *run) remoteExecutor(remote items.Remote, demand resource.Demand) items.Executor {
	if r.jobs == 0 { // or nothing would bound the items of weight 0 on one machine
		demand.Cores = max(demand.Cores, 1)
	}
	return items.Executor{Width: maxJobs, Reserve: func(ctx context.Context) (items.Place, error) {
		place, err := remote.ReserveItem(ctx, r.w.ID(), demand)
		return remotePlace{r, place}, err
	}}
}

type remotePlace struct {
	run *run
	items.RemotePlace
}

func (p remotePlace) Run(item *items.Item) error {
	item.Host = p.Host()
	return p.run.attempt(item, func(a *attempt) (err error) {
		checkpointDir, err := a.checkpoints.take(item.Index)
		if err != nil {
			return err
		}
		defer func() { a.checkpoints.release(item.Index, err == nil) }()
		origin := a.program.Origin
		d := description{
			Command: a.line.command, Columns: a.inputs.Columns(), Inputs: a.fields.Inputs, Number: a.fields.Number,
			Job: a.w.ID(), CheckpointDir: checkpointDir, Programs: programsIn(a.command.program(a.program, a.fields)),
			Dir: origin.Dir, Env: origin.Environ(), Progress: a.program.Progress, Weight: a.program.Weight, Grace: a.program.Grace,
		}
		if origin.Umask != nil {
			d.Umask = append(d.Umask, *origin.Umask)
		}
		var encoded bytes.Buffer
		if err := gob.NewEncoder(&encoded).Encode(d); err != nil {
			return err
		}
		return item.RunSubtask(a.subtask(engine.SubtaskSpec{Task: p.Task(encoded.Bytes())}))
	})
}

// remoteTask is the Task of an [items.Receiver]. It declines an item whose
// directory or program this machine lacks.
func remoteTask(described []byte, slot int, started func(session int)) (engine.Task, error) {
	var d description
	if err := gob.NewDecoder(bytes.NewReader(described)).Decode(&d); err != nil || len(d.Columns) != len(d.Inputs) {
		return nil, errors.New("it is from another release of quern")
	}
	c, err := d.Command.compile(d.Columns)
	if err != nil {
		return nil, err
	}
	base := program.Command{
		Origin:    jobline.Origin{Dir: d.Dir, Env: workerEnvironment(d.Env, os.Environ())},
		Variables: []string{fmt.Sprint("QUERN_ID=", d.Job)}, CheckpointDir: d.CheckpointDir,
		Progress: d.Progress, Weight: d.Weight, Grace: d.Grace, Started: started,
	}
	if len(d.Umask) > 0 {
		base.Origin.Umask = &d.Umask[0]
	}
	if info, err := os.Stat(d.Dir); err != nil || !info.IsDir() {
		return nil, fmt.Errorf("there is no directory %s", jobline.Quote(d.Dir))
	}
	command := c.program(base, template.Item{Inputs: d.Inputs, Number: d.Number, Slot: slot})
	for _, name := range append(d.Programs, programName(command)) {
		if name != "" && findProgram(base.Origin, name) == nil {
			return nil, fmt.Errorf("there is no program %s", jobline.Quote(name))
		}
	}
	if info, err := os.Stat(d.CheckpointDir); err != nil || !info.IsDir() {
		return unsharedStoreTask{command}, nil
	}
	return command.Task(), nil
}

// workerEnvironment is the job's, except for the variables that describe a
// machine, a login or an allocation. Those are the worker's own.
func workerEnvironment(job, worker []string) []string {
	ofMachine := func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return store.IsSessionVariable(name) || store.IsDeviceVariable(name)
	}
	env := slices.DeleteFunc(append([]string{}, job...), ofMachine)
	for _, variable := range worker {
		if ofMachine(variable) {
			env = append(env, variable)
		}
	}
	return env
}

// An unsharedStoreTask runs a command on a machine that cannot see the job's
// store, with a checkpoint directory that lasts for this attempt only.
type unsharedStoreTask struct{ command program.Command }

func (t unsharedStoreTask) Needs(limits engine.Limits) engine.Needs {
	return t.command.Task().(engine.Demanding).Needs(limits)
}

func (t unsharedStoreTask) Run(w *engine.Worker) error {
	parent, err := os.MkdirTemp("", "quern-")
	if err == nil {
		defer os.RemoveAll(parent)
		t.command.CheckpointDir, err = os.MkdirTemp(parent, "checkpoint-")
	}
	if err != nil {
		return fmt.Errorf("making its checkpoint directory: %w", err)
	}
	return t.command.Task().Run(w)
}
