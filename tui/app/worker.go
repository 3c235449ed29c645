package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster"
	"github.com/quern-tui/quern/engine/manager"
)

func (p *program) workerCommand() *cobra.Command {
	var programs, watchdog bool
	command := &cobra.Command{
		Use:   "worker --nats URL",
		Short: "Compute for jobs on other machines",
		Long: `Compute for the jobs that are run with the same --nats, until a signal ends it.

A worker takes units of the built-in computations. It never runs a program,
unless it is given --programs.`,
		Example: p.examples("worker --nats nats://broker:4222", "worker --nats tls://broker:4222 --nats-creds worker.creds --cores 8"),
		Args:    noArgs,

		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(*cobra.Command, []string) error {
			if watchdog {
				// It must outlast a worker that is told to stop along with it.
				signal.Ignore(os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
				cluster.RunWatchdog(os.Stdin, p.receiver().Kill)
				return nil
			}
			return p.runWorker(programs)
		},
	}
	if flags := command.Flags(); p.receiver() != nil {
		flags.BoolVar(&programs, "programs", false, "also run the items of each, for jobs that have this worker's key")
		flags.BoolVar(&watchdog, "watchdog", false, "be the process that kills a frozen worker's programs")
		flags.Lookup("watchdog").Hidden = true
	}
	return command
}

func (p *program) workerOptions(programs bool, jobs *manager.Jobs) (cluster.WorkerOptions, error) {
	options := cluster.WorkerOptions{
		Engine: engine.Options{Cores: int(p.cores)}, Kernels: p.kernels(),
		Notice: p.printNotice,
	}
	if !programs {
		return options, nil
	}
	self, err := os.Executable()
	if err != nil {
		return options, fmt.Errorf("starting the watchdog: %w", err)
	}
	options.Programs, options.Watchdog = p.receiver(), exec.Command(self, "worker", "--watchdog")
	options.Watchdog.Args[0] = os.Args[0]
	if options.Engine.SlotDir, options.Limits = jobs.WorkerLimits(); options.Limits == nil || p.coresFlag.Changed {
		return options, nil
	}
	limits, _, err := options.Limits()
	options.Engine.Cores = cmp.Or(limits.Cores, options.Engine.Cores)
	return options, err
}

func (p *program) runWorker(programs bool) error {
	switch {
	case p.broker.URL == "":
		return errors.New("worker needs --nats URL")
	case p.detach:
		return errors.New("--detach is for jobs; run a worker under nohup or a service manager")
	case p.broker.ItemKey.Path != "" && !programs:
		return errors.New("--key is for a worker with --programs")
	}
	jobs := manager.Open(p.managerConfig(p.printNotice))
	defer jobs.Close()
	options, err := p.workerOptions(programs, jobs)
	if err != nil {
		return failed(err)
	}
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(options.Engine.Cores + manager.SpareProcs))
	stops := make(chan os.Signal, 1)
	signal.Notify(stops, stopSignals()...)
	defer signal.Stop(stops)

	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	served := make(chan error, 1)
	go func() { served <- cluster.Serve(ctx, p.completeBroker(), options) }()
	select {
	case err := <-served:
		return failed(err)
	case sig := <-stops:
		signal.Stop(stops) // so that another ends the process at once
		cancel()
		<-served
		return signalled(sig.(syscall.Signal))
	}
}
