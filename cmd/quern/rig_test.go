package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"go.uber.org/goleak"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tui/app"
)

// statusLeak is the rig's exit status if it leaves a goroutine behind.
const statusLeak = 99

// runRig is someone else's program on quern's front end. Its jobs use next to
// no processor time, and end when a test says so.
func runRig() int {
	if dir := os.Getenv(footprintVariable); dir != "" {
		return runMeasuredQuern(dir)
	}
	if len(os.Args) == 2 && os.Args[1] == "work" {
		return runWorkRig()
	}
	status := 0
	if len(os.Args) == 2 && os.Args[1] == "specs" {
		if err := app.Run(engine.Spec{Name: "plain", Task: gate{path: "open"}}); err != nil {
			fmt.Fprintln(os.Stderr, err)
			status = 1
		}
	} else {
		status = app.Execute(app.Config{
			Name: "rig", Opening: []string{"first: gate one", "second: gate two"},
			Catalogue: jobline.Catalogue{{Name: "gate", Usage: "FILE", Summary: "Wait for a file", Files: true, Define: defineGate}},
		}, os.Args[1:])
	}
	// Bubble Tea abandons its reader if input, such as a terminal's reply, arrives as it quits.
	reader := goleak.IgnoreAnyFunction("github.com/charmbracelet/ultraviolet.(*TerminalReader).sendEvents")
	closer := goleak.IgnoreAnyFunction("charm.land/bubbletea/v2.(*Program).shutdownInput.func1")
	if err := goleak.Find(reader, closer); err != nil && os.Getenv("RIG_MAY_LEAK") == "" {
		fmt.Fprintln(os.Stderr, err)
		return statusLeak
	}
	return status
}

// A gate counts steps until its file exists, and then does what the file says:
// "fail", "exit N", "panic", "hang" or else finish. It keeps the count in FILE.steps.
type gate struct {
	path string
	data bool
}

func defineGate(flags *pflag.FlagSet) jobline.Builder {
	data := flags.Bool("data", false, "write data")
	relative := flags.Bool("relative", false, "open the file as it was typed")
	return func(input jobline.Input) (engine.Task, error) {
		if len(input.Args) != 1 {
			return nil, errors.New("gate takes one file")
		}
		if *relative {
			return gate{input.Args[0], *data}, nil
		}
		return gate{input.Path(input.Args[0]), *data}, nil
	}
}

func (g gate) Needs(engine.Limits) engine.Needs {
	needs := engine.Needs{Fingerprint: os.Getenv("RIG_FINGERPRINT")}
	if g.data {
		needs.Output = engine.OutputWhole
	}
	return needs
}

type exitStatus int

func (e exitStatus) Error() string { return fmt.Sprint("exit status ", int(e)) }
func (e exitStatus) ExitCode() int { return int(e) }

func (g gate) Run(w *engine.Worker) error {
	var steps int
	if err := engine.Keep(w, 1, &steps); err != nil {
		return err
	}
	began := steps
	w.Log("\x1b[32mwaiting\x1b[m")
	for {
		w.Progress(float64(steps) / 1e4)
		w.Report(engine.Report{Summary: fmt.Sprint(steps, " steps"), Values: engine.Values{engine.Int("began", began)}, Hint: os.Getenv("RIG_HINT")})
		if order, err := os.ReadFile(g.path); err == nil {
			return g.obey(w, string(order))
		}
		steps++
		if err := os.WriteFile(g.path+".steps", []byte(strconv.Itoa(steps)), 0o600); err != nil {
			return err
		}
		_ = w.Wait(func(context.Context) error { time.Sleep(20 * time.Millisecond); return nil }) // Yield has any error
		if err := w.Yield(); err != nil {
			return err
		}
	}
}

func (g gate) obey(w *engine.Worker, order string) error {
	switch verb, number, _ := strings.Cut(order, " "); verb {
	case "fail":
		return errors.New("told to fail")
	case "exit":
		status, _ := strconv.Atoi(number)
		return exitStatus(status)
	case "panic":
		panic("told to panic")
	case "hang":
		w.Log("hanging")
		time.Sleep(time.Hour)
	}
	w.Log("opened")
	if g.data {
		_, err := fmt.Fprint(w, "data")
		return err
	}
	return nil
}

// steps is how far the gate of that file has counted.
func (u *user) steps(file string) (n int) {
	u.until("a gate's count", func() bool {
		var err error
		n, err = strconv.Atoi(u.read(file + ".steps"))
		return err == nil
	})
	return n
}

// awaitSteps waits for a gate to count n more.
func (u *user) awaitSteps(file string, n int) {
	u.Helper()
	goal := u.steps(file) + n
	u.until("the gate to count on", func() bool { return u.steps(file) >= goal })
}
