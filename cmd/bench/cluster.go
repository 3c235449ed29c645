package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster"
)

func (b *bench) clusterTrials() (trials []trial) {
	if b.peers["nats-server"] == "" {
		return nil
	}
	for _, line := range []string{"primes 2e11", "primes 3e16 --count-only", "primes 1e18 --count-only", "polyominoes 36"} {
		trials = append(trials, trial{name: "cluster of 1 + 1 cores, " + line, run: b.withBroker(func(url string) (string, error) {
			_, stop, err := startDaemon(b.command("worker", "--cores=1", "--nats", url), " serves ")
			if err != nil {
				return "", err
			}
			defer stop()
			return b.compare(b.ours(keep, line, "--cores=1", "--nats", url), "2 local", b.ours(keep, line, "--cores=2"),
				func(wide, local string) bool { return wide == local })()
		})})
	}
	return append(trials,
		trial{name: "cluster of 200 simulated workers", run: b.withBroker(keepWorkersBusy)},
		trial{name: "cluster of 10 workers of 16 slots, each sleep 1", run: b.withBroker(b.keepSlotsBusy)})
}

// withBroker gives a trial a nats-server of its own, on loopback.
func (b *bench) withBroker(run func(url string) (string, error)) func() (string, error) {
	return func() (string, error) {
		server := exec.Command(b.peers["nats-server"], "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", filepath.Join(b.dir, "broker"))
		address, stop, err := startDaemon(server, "Listening for client connections on ")
		if err != nil {
			return "", err
		}
		defer stop()
		return run("nats://" + address)
	}
}

// startDaemon returns once cmd has written marker to its standard error, with the rest of that line.
func startDaemon(cmd *exec.Cmd, marker string) (rest string, stop func(), err error) {
	stderr, err := cmd.StderrPipe()
	if err != nil {
		return "", nil, err
	}
	if err := cmd.Start(); err != nil {
		return "", nil, err
	}
	stop = func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	}
	var line string
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line = lines.Text()
		if _, rest, found := strings.Cut(line, marker); found {
			return rest, stop, nil
		}
	}
	stop()
	return "", nil, fmt.Errorf("%s ended: %s", filepath.Base(cmd.Path), line)
}

// keepWorkersBusy runs a job whose units sleep, and sets the time that its
// workers slept against the whole job's, start and tail included.
func keepWorkersBusy(url string) (string, error) {
	const workers, units = 200, 8000
	var busy atomic.Int64
	sleeper := func(spent *atomic.Int64) engine.Kernel[int, int] {
		return engine.Kernel[int, int]{Name: "sleep", Compute: func(_ *engine.Worker, unit int, _ engine.Emit[int, int]) (int, error) {
			length := time.Duration(300+unit*7919%400) * time.Millisecond
			time.Sleep(length)
			spent.Add(int64(length))
			return unit, nil
		}}
	}
	broker, kernels := cluster.Broker{URL: url}, []engine.Portable{sleeper(&busy)}

	var serving sync.WaitGroup
	defer serving.Wait()
	ctx, stop := context.WithCancelCause(context.Background())
	defer stop(nil)
	options := cluster.WorkerOptions{Engine: engine.Options{Cores: 1}, Kernels: kernels, Notice: func(string) {}}
	for range workers {
		serving.Go(func() { stop(cluster.Serve(ctx, broker, options)) })
	}
	coordinator, err := cluster.Connect(ctx, broker, kernels, func(string) {})
	if err != nil {
		return "", err
	}
	defer coordinator.Close()
	for len(coordinator.Machines()) < workers && ctx.Err() == nil {
		time.Sleep(10 * time.Millisecond)
	}

	e := engine.New(engine.Options{Cores: 1, Cluster: coordinator})
	defer e.Close()
	var sum int
	ids, err := e.Add(engine.Spec{Task: engine.TaskFunc(func(w *engine.Worker) error {
		return engine.Divide(w, engine.Plan[int, int, int]{
			State: &sum, Kernel: sleeper(new(atomic.Int64)),
			Next: func(i, _ int) (int, bool) { return i, i < units },
			Fold: func(_ *engine.Worker, unit int) error { sum += unit; return nil },
		})
	})})
	if err != nil {
		return "", err
	}
	start := time.Now()
	e.Do(engine.Start, ids...)
	if e.Wait(ctx) != nil {
		return "", context.Cause(ctx)
	}
	if sum != units*(units-1)/2 {
		return "", errors.Join(errors.New("the sum is wrong"), e.Jobs()[0].Err)
	}
	took := time.Since(start)
	return fmt.Sprintf("%.1f%% busy over %s, on units of half a second", 100*float64(busy.Load())/workers/float64(took), brief(took)), nil
}

// keepSlotsBusy sends items that sleep for a second to real workers, and sets
// the seconds slept against those of every slot through the whole command.
func (b *bench) keepSlotsBusy(url string) (string, error) {
	const workers, slots, rounds = 10, 16, 30
	const places = workers*slots + 1 // the job has a core of its own
	home := filepath.Join(b.dir, "shared-home")
	for range workers {
		_, stop, err := startDaemon(b.commandIn(home, "worker", "--programs", fmt.Sprint("--cores=", slots), "--nats", url), " serves ")
		if err != nil {
			return "", err
		}
		defer stop()
	}
	job := b.commandIn(home, "each", "--cores=1", "--nats", url, "sleep")
	job.Stdin = strings.NewReader(strings.Repeat("1\n", places*rounds))
	m, err := measure(job, discard)
	if err != nil {
		return "", err
	}
	cpu := job.ProcessState.UserTime() + job.ProcessState.SystemTime()
	return fmt.Sprintf("%.1f%% busy over %s; the coordinator takes %s of CPU an item",
		100*rounds/m.wall.Seconds(), brief(m.wall), brief(cpu/(places*rounds))), nil
}
