package each

import (
	"bufio"
	"fmt"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tasks/program"
)

// A job is the task. All that it must remember is in its result directory.
type job struct {
	options
	input jobline.Input
	line  line
}

func (j *job) Needs(engine.Limits) engine.Needs {
	needs := engine.Needs{Output: engine.OutputWhole, OutputOptional: true}
	if !j.dryRun {
		needs.External, needs.Fingerprint = true, program.Fingerprint(j.input.Origin)
		needs.SendsItems = j.runsProgram()
	}
	return needs
}

// Prepare stores the inputs, and checks what could not be checked without them.
func (j *job) Prepare(dir string) error {
	if err := j.storeInputs(dir); err != nil {
		return err
	}
	inputs, c, err := j.open(dir)
	if err != nil {
		return err
	}
	defer inputs.Close()
	if c.builtIn == nil {
		return nil
	}
	return c.builtIn.checkOutputs(inputs)
}

func (j *job) open(dir string) (*items.Inputs, command, error) {
	inputs, err := items.OpenInputs(dir)
	if err != nil {
		return nil, command{}, fmt.Errorf("reading its inputs: %w", err)
	}
	c, err := j.compile(inputs.Columns())
	if err != nil {
		inputs.Close()
	}
	return inputs, c, err
}

func (j *job) Run(w *engine.Worker) error {
	dir, err := w.ResultDir()
	if err != nil {
		return err
	}
	inputs, c, err := j.open(dir)
	if err != nil {
		return err
	}
	defer inputs.Close()
	if j.dryRun {
		return printCommands(w, inputs, c)
	}
	return (&run{job: j, w: w, inputs: inputs, command: c}).execute(dir)
}

func printCommands(w *engine.Worker, inputs *items.Inputs, c command) error {
	out := bufio.NewWriterSize(w, 64<<10) // whose Flush reports any write's error
	for index := range inputs.Len() {
		item, err := itemAt(inputs, index)
		if err == nil {
			err = w.Yield()
		}
		if err != nil {
			return err
		}
		text := c.text(item)
		if !w.HasOutput() || w.OutputIsTerminal() {
			text = printable.Text(text)
		}
		if !w.HasOutput() {
			w.Log(text)
		} else if _, err := out.WriteString(text + "\n"); err != nil {
			return err
		}
		w.Progress(float64(index) / float64(inputs.Len()))
	}
	w.Report(engine.Report{Summary: "nothing was run", Values: engine.Values{engine.Int("items", inputs.Len())}})
	return out.Flush()
}
