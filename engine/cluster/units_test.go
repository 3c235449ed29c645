package cluster

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/natstest"
	"github.com/quern-tui/quern/engine/remote"
)

func TestAJobWithNoWorkersFinishes(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) { startJob(t, url).finish(t) })
}

func TestLocalCoresOvertakeAStuckWorker(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		w, j := startWorker(t, url, 0), startJob(t, url)
		eventually(t, "both of the worker's cores have a unit", atLeast(&w.begun, 2))
		j.finish(t)
		eventually(t, "the worker has dropped them", func() bool { return w.ended.Load() == w.begun.Load() })
	})
}

func TestTwoCoordinatorsShareAWorker(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		w, a, b := startWorker(t, url, 0), startJob(t, url), startJob(t, url)
		w.gate.Store(true)
		eventually(t, "the worker has done all but the local units", atLeast(&w.won, 78))
		a.gate.Store(true)
		b.finish(t)
		a.finish(t)
	})
}

func TestAJobThatEndsLeavesAnothersUnitsToBeDelivered(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		w, leaving := startWorker(t, url, 0), startJob(t, url)
		eventually(t, "the worker is full", atLeast(&w.begun, 2))
		staying := startJob(t, url)
		consumer, err := staying.conn.queue.consumer(t.Context(), staying.versions)
		if err != nil {
			t.Fatal(err)
		}
		eventually(t, "both jobs have units in the queue", func() bool {
			info, err := consumer.Info(t.Context())
			return err == nil && info.NumPending >= 4
		})
		leaving.engine.Close()
		leaving.close()
		w.gate.Store(true)
		eventually(t, "the worker has done the other job", atLeast(&w.won, 39))
		if staying.have("gets no work")() {
			t.Error("its units had to be sent again")
		}
		staying.finish(t)
	})
}

func TestPauseStopsAndCancelDropsAWorkersUnits(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		w, j := startWorker(t, url, 0), startJob(t, url)
		eventually(t, "the worker computes", atLeast(&w.steps, 10))
		j.engine.Do(engine.Pause, 1)
		var steps int64
		eventually(t, "the worker stands still, with its cores free", func() bool {
			steps = w.steps.Load()
			j.awaitPresence(t, 2)
			return w.steps.Load() == steps && j.Machines()[0].Busy == 0
		})
		if w.ended.Load() == w.begun.Load() {
			t.Error("its units were dropped, not paused")
		}
		j.engine.Do(engine.Start, 1)
		eventually(t, "it goes on", atLeast(&w.steps, steps+10))

		j.engine.Do(engine.Cancel, 1)
		eventually(t, "it has stopped", func() bool { return w.ended.Load() == w.begun.Load() })
		j.awaitEmptyQueue(t)
		j.engine.Do(engine.Start, 1)
		j.finish(t)
	})
}

func TestWorkGoesOnThroughALostWorkerAndABrokerRestart(t *testing.T) {
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		broker := build.Start(t, "")
		first, j := startWorker(t, broker.URL(), 0), startJob(t, broker.URL())
		eventually(t, "the first worker has units", atLeast(&first.begun, 2))
		second := startWorker(t, broker.URL(), 0)
		broker.Stop()
		first.stop()
		broker.Start()

		second.gate.Store(true)
		eventually(t, "the second has done all but the local unit", atLeast(&second.won, 39))
		eventually(t, "the first is shown as lost", j.shows("lost"))
		j.finish(t)
	})
}

func TestUnitsThatAPurgePassedOverAreSentAgain(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		w, j := startWorker(t, url, 0), startJob(t, url)
		eventually(t, "the worker is full", atLeast(&w.begun, 2))
		other := j.unitSubject("another")
		err := j.conn.queue.use(t.Context(), func(stream jetstream.Stream) error {
			_, err := j.conn.queue.js.Publish(t.Context(), other, nil)
			return errors.Join(err, stream.Purge(t.Context(), jetstream.WithPurgeSubject(other)))
		})
		if err != nil {
			t.Fatal(err)
		}
		w.gate.Store(true)
		eventually(t, "the worker has done all but the local unit", atLeast(&w.won, 39))
		j.awaitSum(t)
	})
}

func TestOnlyWorkersThatFallSilentCountAgainstAUnit(t *testing.T) {
	t.Parallel()
	unit, now := newSentUnit(func(remote.Heartbeat) bool { return false }), time.Now()
	for delivery := range uint64(2 * maxLostWorkers) {
		if got := unit.receive(report{Worker: "alive", Deliveries: delivery}, now); got != proceed {
			t.Fatalf("%q at delivery %d, though no worker is lost", got, delivery)
		}
	}
	unit = newSentUnit(unit.onHeartbeat)
	for i := range maxLostWorkers + 1 {
		now = now.Add(silenceTimeout())
		if got := unit.receive(report{Worker: fmt.Sprint(i)}, now); (got == drop) != (i == maxLostWorkers) {
			t.Fatalf("%q after %d lost workers", got, i)
		}
	}
	if o := <-unit.outcome; o.err == nil || errors.Is(o.err, remote.ErrDeclined) {
		t.Errorf("error %v", o.err)
	}
}

func TestAWorkerOfAnotherVersionIsNamedAndNotUsed(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		w, j := startWorker(t, url, 2), startJob(t, url)
		eventually(t, "the worker says so", w.have("the worker has protocol v1, square v2, and the coordinator protocol v1, square v0"))
		eventually(t, "the coordinator says so", j.have("install the same version"))
		if j.finish(t); w.begun.Load() > 0 {
			t.Error("it was given a unit")
		}
	})
}

func TestAWorkerDeclinesWhatItDoesNotKnow(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		startWorker(t, url, 0)
		c, err := Connect(t.Context(), Broker{URL: url}, []engine.Portable{new(squarer).kernel()}, func(string) {})
		if err != nil {
			t.Fatal(err)
		}
		defer c.Close()
		if _, err := c.conn.queue.js.Publish(t.Context(), c.unitSubject("junk"), []byte("junk")); err != nil {
			t.Fatal(err)
		}
		for want, call := range map[string]remote.Call{
			"not a kind of unit":   {Kernel: "exec", Unit: json.RawMessage(`"ls"`)},
			"unit versions differ": {Kernel: "square", Version: 9, Unit: json.RawMessage(`1`)},
			"negative":             {Kernel: "square", Unit: json.RawMessage(`-1`)},
			"not a valid square":   {Kernel: "square", Unit: json.RawMessage(`{}`)},
		} {
			_, err := c.Compute(t.Context(), call, func(remote.Heartbeat) bool { return false })
			if !errors.Is(err, remote.ErrDeclined) || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	})
}
