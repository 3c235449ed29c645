package app

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/store"
)

func defineBroker(flags *pflag.FlagSet, broker *cluster.Broker) {
	flags.StringVar(&broker.URL, "nats", "", "share the work with the workers on the NATS server at `URL`")
	flags.StringVar(&broker.CredentialsFile, "nats-creds", "", "log in to it with a credentials `FILE` (or set NATS_TOKEN)")
	flags.StringVar(&broker.CAFile, "nats-ca", "", "trust the certificate authority in `FILE`")
	flags.StringVar(&broker.CertFile, "nats-cert", "", "show it the client certificate in `FILE`")
	flags.StringVar(&broker.KeyFile, "nats-key", "", "the `FILE` with that certificate's key")
	flags.StringVar(&broker.ItemKey.Path, "key", "", "seal the items that go to workers with the key in `FILE`, not the store's")
}

// keyFile is the name, in the store, of the key that is used without --key.
const keyFile = "worker.key"

// credentials completes the broker, so that any process can use it. Its token
// has no flag, as other users can see those.
func (p *program) credentials() cluster.Broker {
	broker := p.broker
	broker.Token = os.Getenv("NATS_TOKEN")
	if home, err := store.Home(p.Name); err == nil && broker.ItemKey.Path == "" {
		broker.ItemKey = cluster.ItemKey{Path: filepath.Join(home, keyFile), Create: true}
	}
	for _, path := range []*string{&broker.CredentialsFile, &broker.CAFile, &broker.CertFile, &broker.KeyFile, &broker.ItemKey.Path} {
		if absolute, err := filepath.Abs(*path); err == nil && *path != "" {
			*path = absolute
		}
	}
	return broker
}

// clusterOptions is the broker for connectCluster, which may be called in the queue; nil without --nats.
func (p *program) clusterOptions() ([]byte, error) {
	if p.broker.URL == "" {
		return nil, nil
	}
	return json.Marshal(p.credentials())
}

func (p *program) connectCluster(options []byte, notice func(string)) (manager.Cluster, error) {
	var broker cluster.Broker
	if err := json.Unmarshal(options, &broker); err != nil {
		return nil, err
	}
	return cluster.Connect(context.Background(), broker, p.kernels(), notice)
}

func (p *program) kernels() (kernels []engine.Portable) {
	for _, kind := range p.Catalogue {
		kernels = append(kernels, kind.Kernels...)
	}
	return kernels
}

// receiver is how the catalogue runs items on a worker, or nil if it has none.
func (p *program) receiver() *items.Receiver {
	for _, kind := range p.Catalogue {
		if kind.Receiver != nil {
			return kind.Receiver
		}
	}
	return nil
}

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
			return p.work(programs)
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
		Notice: func(text string) { fmt.Fprint(os.Stderr, p.remark(text)) },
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

func (p *program) work(programs bool) error {
	switch {
	case p.broker.URL == "":
		return errors.New("worker needs --nats URL")
	case p.detach:
		return errors.New("--detach is for jobs; run a worker under nohup or a service manager")
	case p.broker.ItemKey.Path != "" && !programs:
		return errors.New("--key is for a worker with --programs")
	}
	jobs := manager.Open(p.managerConfig(p.say))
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
	go func() { served <- cluster.Serve(ctx, p.credentials(), options) }()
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
