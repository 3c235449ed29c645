package cluster

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/dustin/go-humanize/english"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
)

type worker struct {
	conn    *connection
	engine  *engine.Engine
	kernels []engine.Portable
	notice  func(string)

	identity presence
	consumer jetstream.Consumer // nil until the queue is reached; only fetch uses it
	// cores holds a token for each unit that is being fetched or computed.
	cores          chan struct{}
	busy           atomic.Int64
	count, fetched atomic.Uint64
}

// Serve computes units of the given kernels, and nothing else, on the given
// number of cores until ctx ends. It returns an error only if it cannot begin.
// notice is called, from any goroutine, with a sentence on each thing of note.
func Serve(ctx context.Context, broker Broker, kernels []engine.Portable, cores int, notice func(string)) error {
	host, _ := os.Hostname()
	w := &worker{
		kernels: kernels, notice: notice, cores: make(chan struct{}, cores),
		identity: presence{ID: rand.Text(), Name: fmt.Sprintf("%s/%d", host, os.Getpid()), Versions: unitVersions(kernels), Cores: cores},
	}
	var err error
	w.conn, err = broker.connect("quern worker "+w.identity.Name, notice,
		nats.DisconnectErrHandler(func(*nats.Conn, error) { notice("lost the broker; trying again") }),
		nats.ReconnectHandler(func(*nats.Conn) { notice("reached the broker again") }))
	if err != nil {
		return err
	}
	defer w.conn.Close()
	err = w.conn.setUp(ctx, func(ctx context.Context) (err error) {
		if _, err = w.conn.Subscribe(discoverySubject, w.answerDiscovery); err == nil {
			w.consumer, err = w.conn.queue.consumer(ctx, w.identity.Versions)
		}
		if err == nil {
			w.announce(false)
		}
		return err
	})
	if err != nil {
		return err
	}
	w.engine = engine.New(engine.Options{Cores: cores})
	defer w.engine.Close()
	notice(fmt.Sprintf("worker %s serves %s with %s", engine.Printable(w.identity.Name), broker, english.Plural(cores, "core", "")))

	var goroutines sync.WaitGroup
	goroutines.Go(func() {
		for sleep(ctx, presencePeriod()) {
			w.announce(false)
		}
	})
	for msg := w.fetch(ctx); msg != nil; msg = w.fetch(ctx) {
		goroutines.Go(func() { w.handle(ctx, msg) })
	}
	goroutines.Wait()
	w.announce(true)
	_ = w.conn.FlushTimeout(presencePeriod()) // else coordinators find out from the silence
	return nil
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
	if theirs := string(msg.Data); theirs != w.identity.Versions {
		w.notice(engine.Printable("refusing a coordinator's units, as " + mismatch(w.identity.Versions, theirs)))
	}
	w.announce(false)
}

// accept finds the kernel for a call, and has it check the unit.
func (w *worker) accept(call engine.Call) (*engine.RemoteUnit, error) {
	for _, kernel := range w.kernels {
		name, version := kernel.Identity()
		if name != call.Kernel {
			continue
		}
		if version != call.Version {
			return nil, errors.New(mismatch(fmt.Sprintf("%s v%d", name, version), fmt.Sprintf("v%d", call.Version)))
		}
		return kernel.Accept(call.Unit)
	}
	return nil, fmt.Errorf("%q is not a kind of unit that this worker has", call.Kernel)
}
