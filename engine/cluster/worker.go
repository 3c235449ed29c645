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
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
)

type worker struct {
	conn    connection
	engine  *engine.Engine
	kernels []engine.Portable
	notice  func(string)

	identity presence
	// cores holds a token for each unit that is being fetched or computed.
	cores chan struct{}
	busy  atomic.Int64
	count atomic.Uint64
}

// Serve computes units of the given kernels, and nothing else, on the given
// number of cores until ctx ends. It returns an error only if it cannot begin.
// notice is called, from any goroutine, with a sentence on each thing of note.
func Serve(ctx context.Context, broker Broker, kernels []engine.Portable, cores int, notice func(string)) error {
	host, _ := os.Hostname()
	w := &worker{
		kernels: kernels, notice: notice, cores: make(chan struct{}, cores),
		identity: presence{ID: rand.Text(), Name: fmt.Sprintf("%s/%d", host, os.Getpid()), Edition: edition(kernels), Cores: cores},
	}
	var err error
	w.conn, err = broker.connect(ctx, "quern worker "+w.identity.Name,
		nats.NoCallbacksAfterClientClose(),
		nats.DisconnectErrHandler(func(*nats.Conn, error) { notice("lost the broker; trying again") }),
		nats.ReconnectHandler(func(*nats.Conn) { notice("reached the broker again") }))
	if err != nil {
		return err
	}
	defer w.conn.Close()
	queue, err := w.join(ctx)
	if err == nil {
		_, err = w.conn.Subscribe(rollCallSubject, w.answerRollCall)
	}
	if err != nil {
		return broker.explain(err)
	}
	w.engine = engine.New(engine.Options{Cores: cores})
	defer w.engine.Close()
	notice(fmt.Sprintf("worker %s serves %s with %s", engine.Printable(w.identity.Name), broker, english.Plural(cores, "core", "")))

	var goroutines sync.WaitGroup
	goroutines.Go(func() {
		for w.announce(false); sleep(ctx, presencePeriod()); {
			w.announce(false)
		}
	})
	for msg := w.fetch(ctx, queue); msg != nil; msg = w.fetch(ctx, queue) {
		goroutines.Go(func() { w.handle(ctx, msg) })
	}
	goroutines.Wait()
	w.announce(true)
	_ = w.conn.FlushTimeout(presencePeriod()) // else coordinators find out from the silence
	return nil
}

// join returns the consumer that all the workers of this edition share.
func (w *worker) join(ctx context.Context) (jetstream.Consumer, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	stream, err := openQueue(ctx, w.conn.js)
	if err != nil {
		return nil, err
	}
	token := editionToken(w.identity.Edition)
	return stream.CreateOrUpdateConsumer(ctx, jetstream.ConsumerConfig{
		Durable:           "workers-" + token,
		FilterSubject:     unitSubjects + token + ".>",
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           patience(),
		MaxAckPending:     -1, // each coordinator bounds its own
		MaxWaiting:        1 << 16,
		InactiveThreshold: time.Minute,
	})
}

// fetch waits for a free core, and then for one unit. It returns nil when ctx ends.
func (w *worker) fetch(ctx context.Context, queue jetstream.Consumer) jetstream.Msg {
	select {
	case w.cores <- struct{}{}:
	case <-ctx.Done():
		return nil
	}
	for ctx.Err() == nil {
		// A request does not outlive a restart of the broker, so it is kept short.
		attempt, cancel := context.WithTimeout(ctx, 2*presencePeriod())
		msg, err := queue.Next(jetstream.FetchContext(attempt))
		cancel()
		if err == nil {
			return msg
		}
		if !errors.Is(err, nats.ErrTimeout) && sleep(ctx, beat) {
			_, _ = w.join(ctx) // the broker may have forgotten the queue; if this fails, so does the next fetch
		}
	}
	return nil
}

func (w *worker) announce(leaving bool) {
	p := w.identity
	p.Busy, p.Count, p.Leaving = min(int(w.busy.Load()), p.Cores), w.count.Load(), leaving
	if data, err := json.Marshal(p); err == nil {
		_ = w.conn.Publish(presenceSubject, data) // the next one follows soon
	}
}

func (w *worker) answerRollCall(msg *nats.Msg) {
	if theirs := string(msg.Data); theirs != w.identity.Edition {
		w.notice(engine.Printable("refusing a coordinator's units, as " + mismatch(w.identity.Edition, theirs)))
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
