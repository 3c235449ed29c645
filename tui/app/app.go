// Package app is quern's front end, for any program that has tasks to run.
//
// [Main] gives a catalogue of job kinds the whole command line: the dashboard,
// plain and JSON output, job files, a history and resume. [Run] only runs
// some jobs. Both take over the process's signals and standard streams.
package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/engine/manager"
)

// Config describes a program.
type Config struct {
	// Name is the program's, and its store's. The default is the executable's.
	Name string
	// Summary is one line on what it does, without a full stop.
	Summary string
	// Version is what --version prints. The default comes from the build.
	Version string

	Catalogue jobline.Catalogue
	// Opening are the job lines that stand ready when the dashboard opens.
	Opening []string
	// Examples are whole commands, for help to show after those of the catalogue.
	Examples []string

	// SharedQueue says that the tasks take their directory and environment from
	// [jobline.Origin] alone, and that any build can run another's lines. One queue
	// then serves all the program's commands. Otherwise each build, directory and
	// environment has its own.
	SharedQueue bool
}

// Main runs the command that the process was given, and exits.
func Main(config Config) {
	p := newProgram(config)
	p.exiting = true
	os.Exit(p.execute(os.Args[1:]))
}

// Execute runs one command, and returns its exit status.
func Execute(config Config, args []string) int { return newProgram(config).execute(args) }

func (p *program) execute(args []string) int {
	if manager.IsQueue() {
		return p.serveQueue()
	}
	root := p.rootCommand(args)
	root.SetArgs(append([]string{}, args...)) // for nil, cobra would read os.Args
	command, err := root.ExecuteC()
	if err == nil {
		return 0
	}
	exit, ok := errors.AsType[*exitError](err)
	if !ok {
		p.printError(err)
		fmt.Fprintf(os.Stderr, "Try '%s --help'.\n", command.CommandPath())
		return statusUsage
	}
	if !exit.reported {
		p.printError(exit.cause)
	}
	return exit.status
}

// Run starts jobs and shows them: in the dashboard on a terminal, until the
// user quits, and else as plain lines until they end. Unless all are done by then,
// it returns their errors, joined. Nothing is stored, as a job is continued from its line; for
// that, use [Main].
func Run(specs ...engine.Spec) error {
	p := newProgram(Config{})
	p.noStore = true
	s := p.open()
	defer s.close()
	return s.showAll(func() ([]engine.ID, error) {
		receipt, err := s.jobs.Submit(manager.Submission{Specs: specs})
		return receipt.IDs, err
	})
}

// A program is a Config and the global flags.
type program struct {
	Config
	options
	noStore bool // it has no store
	exiting bool // the process ends with the command, so its settings need not be put back
}

func newProgram(config Config) *program {
	config.Name = cmp.Or(config.Name, filepath.Base(os.Args[0]))
	return &program{Config: config, options: defaultOptions()}
}

// serveQueue is the queue's process. What it says goes to a log beside its socket.
func (p *program) serveQueue() int {
	if err := manager.ServeQueue(p.managerConfig(nil)); err != nil {
		p.printError(err)
		return statusFailed
	}
	return 0
}

// write prints a command's whole output.
func write(text string) error {
	_, err := os.Stdout.WriteString(text)
	return failed(err)
}
