package cluster

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/remote"
)

type worker struct {
	conn    *connection
	engine  *engine.Engine
	kernels []engine.Portable
	notice  func(string)

	hostname string
	identity presence
	consumer jetstream.Consumer // nil until the queue is reached; only fetch uses it
	// refusedVersions are those of the last coordinator whose refusal was logged.
	refusedVersions string
	// cores holds a token for each unit that is being fetched or computed.
	cores          chan struct{}
	busy           atomic.Int64
	count, fetched atomic.Uint64
}

// WorkerOptions say what a worker does.
type WorkerOptions struct {
	// Engine gives the worker's limits.
	Engine engine.Options
	// Limits, if set, is asked every second for the memory and the named limits.
	Limits func() (engine.Limits, map[string]int, error)
	// Kernels compute the units that it takes.
	Kernels []engine.Portable
	// Programs, if set, has it run the items of the jobs that have the broker's ItemKey.
	Programs *items.Receiver
	// Watchdog is a command that calls [RunWatchdog] with its standard input and
	// the Programs' Kill. Without one, a frozen worker's programs run on.
	Watchdog *exec.Cmd
	// Notice is called, from any goroutine, with a sentence on each thing of note.
	Notice func(string)
}

// Serve is a worker until ctx ends. It returns an error only if it cannot begin.
func Serve(ctx context.Context, broker Broker, options WorkerOptions) (err error) {
	w := &worker{engine: engine.New(options.Engine), kernels: options.Kernels, notice: options.Notice}
	defer w.engine.Close()
	if err := w.applyLimits(options); err != nil {
		return err
	}
	cores := w.engine.Inspect().Limits.Cores
	w.hostname, _ = os.Hostname()
	w.hostname, w.cores = cmp.Or(w.hostname, "unknown"), make(chan struct{}, cores)
	w.identity = presence{ID: rand.Text(), Name: fmt.Sprintf("%s/%d", w.hostname, os.Getpid()), Versions: unitVersions(w.kernels), Cores: cores}
	startNotice := fmt.Sprintf("worker %s serves %s with %s", w.identity.Name, broker, english.Plural(cores, "core", ""))

	var host *itemHost
	if options.Programs != nil {
		if host, err = newItemHost(w, broker.ItemKey, options); err != nil {
			return err
		}
		defer host.watchdog.close()
		w.identity.KeyID = host.key.ID()
		startNotice += ", and runs programs for holders of " + broker.ItemKey.Path
	}
	if err := w.connect(ctx, broker, host); err != nil {
		return err
	}
	defer w.conn.Close()
	w.notice(printable.Text(startNotice))

	var goroutines sync.WaitGroup
	goroutines.Go(func() {
		for sleep(ctx, presencePeriod()) {
			w.announce(false)
		}
	})
	goroutines.Go(func() { // apart, since a slow disk must not make the worker seem lost
		for sleep(ctx, presencePeriod()) {
			_ = w.applyLimits(options) // the last ones stand
		}
	})
	for msg := w.fetch(ctx); msg != nil; msg = w.fetch(ctx) {
		goroutines.Go(func() { w.handle(ctx, msg) })
	}
	goroutines.Wait()
	w.announce(true)
	w.engine.Close()                          // which stops the items, and hands them back
	_ = w.conn.FlushTimeout(presencePeriod()) // else coordinators find out from the silence
	return nil
}

func (w *worker) applyLimits(options WorkerOptions) error {
	if options.Limits == nil {
		return nil
	}
	limits, named, err := options.Limits()
	if err == nil {
		w.engine.SetLimits(engine.Limits{Memory: limits.Memory}, named)
	}
	return err
}

// connect joins the cluster. host is nil for a worker that runs no programs.
func (w *worker) connect(ctx context.Context, broker Broker, host *itemHost) (err error) {
	w.conn, err = broker.connect("quern worker "+w.identity.Name, w.notice,
		nats.DisconnectErrHandler(func(*nats.Conn, error) { w.notice("lost the broker; trying again") }),
		nats.ReconnectHandler(func(*nats.Conn) { w.notice("reached the broker again") }))
	if err != nil {
		return err
	}
	err = w.conn.setUp(ctx, func(ctx context.Context) (err error) {
		if _, err = w.conn.Subscribe(discoverySubject, w.answerDiscovery); err == nil {
			w.consumer, err = w.conn.queue.consumer(ctx, w.identity.Versions)
		}
		if err != nil && !isTemporary(err) {
			return err
		}
		w.announce(false)
		if host != nil {
			_, subscribeErr := w.conn.Subscribe(announcementSubjects+"*", host.receiveAnnouncement)
			err = cmp.Or(subscribeErr, err)
		}
		return err
	})
	if err != nil {
		w.conn.Close()
	}
	return err
}

// fetch waits for a free core, and then for one unit. It returns nil when ctx ends.
func (w *worker) fetch(ctx context.Context) jetstream.Msg {
	select {
	case w.cores <- struct{}{}:
	case <-ctx.Done():
		return nil
	}
	for ctx.Err() == nil {
		msg, err := w.fetchOnce(ctx)
		if err == nil {
			return msg
		}
		if !errors.Is(err, nats.ErrTimeout) {
			w.consumer = nil // the broker may have forgotten it
			sleep(ctx, heartbeatPeriod)
		}
	}
	return nil
}

func (w *worker) fetchOnce(ctx context.Context) (msg jetstream.Msg, err error) {
	// A request does not outlive a restart of the broker, so it is kept short.
	ctx, cancel := context.WithTimeout(ctx, 2*presencePeriod())
	defer cancel()
	if w.consumer == nil {
		if w.consumer, err = w.conn.queue.consumer(ctx, w.identity.Versions); err != nil {
			return nil, err
		}
	}
	return w.consumer.Next(jetstream.FetchContext(ctx))
}

func (w *worker) announce(leaving bool) {
	p := w.identity
	p.Busy, p.Count, p.Fetched, p.Leaving = min(int(w.busy.Load()), p.Cores), w.count.Load(), w.fetched.Load(), leaving
	if data, err := json.Marshal(p); err == nil {
		_ = w.conn.Publish(presenceSubject, data) // the next one follows soon
	}
}

func (w *worker) answerDiscovery(msg *nats.Msg) {
	if theirs := string(msg.Data); theirs != w.identity.Versions && theirs != w.refusedVersions {
		w.refusedVersions = theirs
		w.notice(printable.Text("refusing a coordinator's units, as " + mismatch(w.identity.Versions, theirs)))
	}
	w.announce(false)
}

// accept finds the kernel for a call, and has it check the unit.
func (w *worker) accept(call remote.Call) (engine.Task, *remote.Unit, error) {
	for _, kernel := range w.kernels {
		name, version := kernel.Identity()
		if name != call.Kernel {
			continue
		}
		if version != call.Version {
			return nil, nil, errors.New(mismatch(fmt.Sprintf("%s v%d", name, version), fmt.Sprintf("v%d", call.Version)))
		}
		return kernel.Accept(call.Unit)
	}
	return nil, nil, fmt.Errorf("%q is not a kind of unit that this worker has", call.Kernel)
}
