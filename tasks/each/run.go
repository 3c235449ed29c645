package each

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/resource"
)

// A run is one execution of a job: of those items that are not done yet.
type run struct {
	*job
	w       *engine.Worker
	inputs  *items.Inputs
	command command

	earlier       []items.State // how each item stood when the run began
	leftRemote    map[int]bool  // the items that a killed run left on other machines
	recorder      *items.Recorder
	output        *orderedOutput
	earlierOutput earlierOutput
	outputLost    atomic.Pointer[error] // why some earlier output could not be kept, which stops the job
	checkpoints   *checkpointDirs
	slots         items.SlotNumbers

	logMu sync.Mutex // keeps each item's lines together in the job's log
}

func (r *run) execute(resultDir string) (err error) {
	dir, err := r.w.Dir()
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return fmt.Errorf("making its directory: %w", err)
	}
	if r.checkpoints, err = openCheckpointDirs(filepath.Join(dir, "checkpoints")); err != nil {
		return err
	}
	if r.output, err = openOutput(r.w, filepath.Join(dir, "output"), r.inputs.Len()); err != nil {
		return err
	}
	defer r.output.close()

	switch e := &r.earlierOutput; {
	case r.input.Item.Append && r.command.builtIn == nil:
		e.prefix, e.joined = filepath.Join(dir, "output", "item"), true
	case r.w.HasOutputFile():
		e.prefix = fmt.Sprint(r.input.Path(r.input.Output), ".job", r.w.ID(), ".item")
	default:
		e.prefix = filepath.Join(resultDir, "output.item")
	}
	defer func() { r.w.NameEarlierOutput(r.earlierOutput.names()) }()

	r.earlier, r.leftRemote = make([]items.State, r.inputs.Len()), map[int]bool{}
	if r.recorder, err = items.OpenRecorder(resultDir, r.replay, r.output.sync); err != nil {
		return fmt.Errorf("opening the record of its items: %w", err)
	}
	if len(r.leftRemote) > 0 {
		r.w.Log(fmt.Sprintf("quern: the items that were on other machines (%d) wait %v, until those have surely ended them", len(r.leftRemote), items.RemoteHandover))
	}
	r.output.start()
	err = r.runner().Run(r.w)
	if _, failed := errors.AsType[*items.FailedError](err); failed || err == nil {
		err = cmp.Or(r.output.finish(), err)
	}
	return cmp.Or(r.recorder.Close(), err)
}

func (r *run) replay(outcome items.Outcome) error {
	if outcome.Index >= len(r.earlier) {
		return nil
	}
	if outcome.State != items.Done {
		r.earlierOutput.mayExist.Store(true)
	}
	if outcome.State == items.Done && !r.output.restore(outcome.Index, outcome.Data) {
		outcome.State = items.Interrupted
	}
	r.earlier[outcome.Index] = outcome.State
	if delete(r.leftRemote, outcome.Index); outcome.Host != "" && outcome.Reason == items.UnendedReason {
		r.leftRemote[outcome.Index] = true
	}
	if outcome.Reason != items.UnendedReason || len(outcome.Data) == 0 {
		return nil
	}
	return r.output.spool.readKilled(decodeExtent(outcome.Data).extent, func(output *io.SectionReader) error {
		return r.keepUnfinished(outcome.Index, output)
	})
}

func (r *run) runner() items.Runner {
	runner := items.Runner{
		Total: r.inputs.Len(), Skip: func(index int) bool { return r.earlier[index] == items.Done },
		Limit: r.jobs, Retries: r.input.Item.Retries, Timeout: r.input.Item.Timeout, FailFast: r.failFast,
		LeftRemote: r.leftRemote, Ended: r.ended, Label: r.label, Sizes: r.sizes,
	}
	demand := resource.Demand{Cores: float64(r.program.Weight), Memory: r.input.Item.Memory, Uses: r.input.Item.Uses, OpensFiles: true}
	remote := items.RemoteOf(r.w)
	if r.command.builtIn != nil {
		remote, demand.Memory = nil, 0 // see runBuiltIn
	}
	runner.Executors = append(runner.Executors, r.localExecutor(demand, remote == nil))
	if remote != nil {
		runner.Executors = append(runner.Executors, r.remoteExecutor(remote, demand))
	}
	return runner
}

// localExecutor spreads -j over this machine's cores only if no other machine helps.
func (r *run) localExecutor(demand resource.Demand, alone bool) items.Executor {
	cores := r.w.Limits().Cores
	width := cmp.Or(r.jobs, cores)
	switch {
	case r.command.builtIn != nil && !r.weightGiven:
		demand.Cores = 0 // it takes turns on the cores, as a job of its kind does
	case r.jobs > cores && !r.weightGiven && alone:
		demand.Cores = math.Nextafter(float64(cores)/float64(r.jobs), 0)
	case demand.Cores > 0:
		demand.Cores = min(demand.Cores, float64(cores))
		width = cmp.Or(r.jobs, max(cores, runtime.NumCPU())) // the limit on cores may be raised meanwhile
	}
	return items.Executor{Width: width, Reserve: func(ctx context.Context) (items.Place, error) {
		reservation, err := r.w.Reserve(ctx, demand)
		return localPlace{r, reservation}, err
	}}
}

// ended records an outcome before anything is made of it.
func (r *run) ended(outcome *items.Outcome) error {
	if outcome.State == items.Done {
		outcome.ExitCode, outcome.Exited = 0, true
	}
	if err := r.recorder.End(outcome); err != nil {
		return err
	}
	if outcome.State == items.Failed || outcome.State == items.Waiting {
		state := " failed: "
		if outcome.State == items.Waiting {
			state = " is waiting "
		}
		r.logMu.Lock()
		r.w.Log(printable.Text("quern: " + items.Name(outcome.Index, r.label(outcome.Index)) + state + outcome.Reason))
		r.logMu.Unlock()
	}
	if lost := r.outputLost.Load(); lost != nil {
		return *lost
	}
	return r.output.ended(outcome)
}

func (r *run) label(index int) string {
	values, _ := r.inputs.At(index) // running the item tells of any error
	return quoteAll(values)
}

// sizes has, for each input, its value if it is a number, else its size if it is a file, else zero.
func (r *run) sizes(index int) []float64 {
	values, _ := r.inputs.At(index)
	sizes := make([]float64, len(values))
	for i, value := range values {
		if number, err := strconv.ParseFloat(value, 64); err == nil {
			sizes[i] = number
		} else if info, err := os.Stat(r.input.Path(value)); err == nil && info.Mode().IsRegular() {
			sizes[i] = float64(info.Size())
		} else if number, err := jobline.ParseNumber(value); err == nil {
			sizes[i] = float64(number)
		}
	}
	return sizes
}
