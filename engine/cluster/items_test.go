package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/internal/seal"
	"github.com/quern-tui/quern/engine/cluster/natstest"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/resource"
	"github.com/quern-tui/quern/engine/stats"
)

type externalTask func(*engine.Worker) error

func (f externalTask) Run(w *engine.Worker) error { return f(w) }
func (externalTask) Needs(engine.Limits) engine.Needs {
	return engine.Needs{External: true, Output: engine.OutputUnrepeatable, OutputOptional: true}
}

// keyed is a broker with a new key.
func keyed(t *testing.T, url string) Broker {
	return Broker{URL: url, ItemKey: ItemKey{Path: filepath.Join(t.TempDir(), "key"), Create: true}}
}

// An itemWorker runs each item by calling a function, and counts them.
type itemWorker struct {
	notices
	begun, running atomic.Int64
	stop           func()
}

type itemFunc func(w *engine.Worker, description string) error

// startItemWorker starts a worker of four cores and 1 GB, which declines the description "foreign".
func startItemWorker(t *testing.T, broker Broker, run itemFunc) *itemWorker {
	iw := &itemWorker{}
	receiver := &items.Receiver{Task: func(description []byte, _ int, _ func(int)) (engine.Task, error) {
		if string(description) == "foreign" {
			return nil, errors.New("there is no such program")
		}
		return externalTask(func(w *engine.Worker) error {
			iw.running.Add(1)
			defer iw.running.Add(-1)
			iw.begun.Add(1)
			return run(w, string(description))
		}), nil
	}}
	iw.stop = serve(t, broker, WorkerOptions{Engine: engine.Options{Cores: 4, Memory: 1e9}, Programs: receiver}, &iw.notices)
	return iw
}

func untilStopped(w *engine.Worker, _ string) error {
	<-w.Context().Done()
	return engine.ErrStopped
}

// An itemJob sends items to workers, and runs none itself.
type itemJob struct {
	notices
	*Coordinator
	engine *engine.Engine

	attemptsMu sync.Mutex
	attempts   []*itemAttempt // those that have ended
	onReturn   func()         // called when one does
}

type itemAttempt struct {
	items.Details
	err         error
	output, log bytes.Buffer
}

type testPlace struct {
	items.RemotePlace
	run func(items.RemotePlace, *items.Item) error
}

func (p testPlace) Run(item *items.Item) error { return p.run(p.RemotePlace, item) }

func startItemJob(t *testing.T, broker Broker, demand resource.Demand, descriptions ...string) *itemJob {
	j := &itemJob{}
	j.Coordinator, j.engine, _ = coordinate(t, broker, nil, &j.notices, externalTask(func(w *engine.Worker) error {
		run := func(place items.RemotePlace, item *items.Item) error {
			a := &itemAttempt{}
			item.Host = place.Host()
			a.err = item.RunSubtask(w.NewSubtask(engine.SubtaskSpec{Task: place.Task([]byte(descriptions[item.Index])), Stdout: &a.output, Log: &a.log}))
			j.attemptsMu.Lock()
			defer j.attemptsMu.Unlock()
			if a.Details, j.attempts = item.Details, append(j.attempts, a); j.onReturn != nil {
				j.onReturn()
			}
			return a.err
		}
		return items.Runner{Total: len(descriptions), Executors: []items.Executor{{Width: 100, Reserve: func(ctx context.Context) (items.Place, error) {
			place, err := items.RemoteOf(w).ReserveItem(ctx, w.ID(), demand)
			return testPlace{place, run}, err
		}}}}.Run(w)
	}))
	return j
}

// awaitAttempt returns the first attempt to end whose error has that text, or that succeeded if text is empty.
func (j *itemJob) awaitAttempt(t *testing.T, text string) (found *itemAttempt) {
	t.Helper()
	eventually(t, fmt.Sprintf("an attempt ends with %q", text), func() bool {
		j.attemptsMu.Lock()
		defer j.attemptsMu.Unlock()
		for _, a := range j.attempts {
			if found == nil && (text == "" && a.err == nil || text != "" && says(a.err, text)) {
				found = a
			}
		}
		return found != nil
	})
	return found
}

var oneCore = resource.Demand{Cores: 1}

func TestTheHandoverIsWithinWhatResumedJobsWait(t *testing.T) {
	if handover := handoverTicks * defaultHeartbeatPeriod; handover > items.RemoteHandover {
		t.Errorf("%v is over %v", handover, items.RemoteHandover)
	}
}

func TestAnItemAndItsResultsTravelWholeAtAnySize(t *testing.T) {
	large := strings.Repeat("0123456789\xff", 100_000)
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		broker := keyed(t, build.Start(t, "max_payload: 32K").URL())
		startItemWorker(t, broker, func(w *engine.Worker, description string) error {
			for range 3 {
				if _, err := io.WriteString(w, description); err != nil {
					return err
				}
			}
			w.Log("first", "", description)
			w.Report(engine.Report{Values: engine.Values{engine.Text("echo", description)}, Usage: stats.Usage{PeakMemory: 7}})
			return exitError{"exit status 3", 3}
		})
		a := startItemJob(t, broker, oneCore, large).awaitAttempt(t, "exit status 3")
		hostname, _ := os.Hostname()
		if exit, _ := errors.AsType[exitError](a.err); exit.code != 3 || a.PeakMemory != 7 || a.Host != hostname {
			t.Errorf("status %d, memory %d, host %q", exit.code, a.PeakMemory, a.Host)
		}
		if a.output.String() != strings.Repeat(large, 3) || a.log.String() != "first\n\n"+large+"\n" || a.Values.Get("echo").Text != large {
			t.Errorf("%d bytes of output and %d of log", a.output.Len(), a.log.Len())
		}
	})
}

func TestProgressComesBackAndSignalsArrive(t *testing.T) {
	onEachBroker(t, func(t *testing.T, url string) {
		var seen notices
		broker := keyed(t, url)
		worker := startItemWorker(t, broker, func(w *engine.Worker, _ string) error {
			killed := make(chan struct{})
			w.OnSignal(func(signal engine.Signal) {
				if seen.add([]string{"pause", "resume", "kill"}[signal]); signal == engine.SignalKill {
					close(killed)
				}
			})
			w.Progress(0.25)
			<-w.Context().Done()
			seen.add("stop")
			<-killed
			return engine.ErrStopped
		})
		j := startItemJob(t, broker, oneCore, "item")
		eventually(t, "its progress", func() bool { return j.engine.Jobs()[0].Progress == 0.25 })
		for i, action := range []engine.Action{engine.Pause, engine.Start, engine.Cancel, engine.Cancel} {
			j.engine.Do(action, 1)
			want := []string{"pause", "resume", "stop", "kill"}[i]
			eventually(t, want, seen.have(want))
		}
		if j.awaitAttempt(t, "stopped"); worker.running.Load() != 0 {
			t.Error("the attempt ended before the item")
		}
	})
}

func TestItemsCountAgainstTheWorkersLimits(t *testing.T) {
	t.Parallel()
	broker := keyed(t, natstest.Embedded.Start(t, "").URL())
	worker := startItemWorker(t, broker, untilStopped)
	for _, c := range []struct {
		demand resource.Demand
		fit    int64
	}{{oneCore, 4}, {resource.Demand{Cores: 2}, 2}, {resource.Demand{Cores: 64}, 1}, {resource.Demand{Cores: 1, Memory: 3e8}, 3}, {resource.Demand{Cores: 1, Uses: []string{"gpu"}}, 1}} {
		j := startItemJob(t, broker, c.demand, make([]string, 10)...)
		eventually(t, "the worker is full", atLeast(&worker.running, c.fit))
		if j.awaitPresence(t, 2); worker.running.Load() > c.fit {
			t.Errorf("%d items of %+v run at once", worker.running.Load(), c.demand)
		}
		j.engine.Close()
	}
	j := startItemJob(t, broker, resource.Demand{Memory: 2e9}, "item")
	eventually(t, "too much memory is explained", j.have("declines items: it needs about 2.0 GB of memory"))
}

func TestADeclinedItemIsNotAFailure(t *testing.T) {
	t.Parallel()
	broker := keyed(t, natstest.Embedded.Start(t, "").URL())
	worker, j := startItemWorker(t, broker, untilStopped), startItemJob(t, broker, oneCore, "foreign")
	if a := j.awaitAttempt(t, "there is no such program"); !errors.Is(a.err, items.ErrNotRun) {
		t.Error(a.err)
	}
	eventually(t, "the worker says why", worker.have("there is no such program"))
	eventually(t, "it is shown", j.shows("declines items"))
}

func TestAWorkerWithAnotherKeyOrNoneRunsNothing(t *testing.T) {
	t.Parallel()
	url := natstest.Embedded.Start(t, "").URL()
	other := startItemWorker(t, keyed(t, url), untilStopped)
	serve(t, Broker{URL: url}, WorkerOptions{}, new(notices))
	j := startItemJob(t, keyed(t, url), oneCore, "item")
	eventually(t, "the worker says so", other.have("its key differs"))
	eventually(t, "the coordinator says so", j.have("its key differs"))
	eventually(t, "one is shown with another key", j.shows("another key"))
	eventually(t, "one is shown without programs", j.shows("no --programs"))
	if other.begun.Load() > 0 {
		t.Error("it ran an item")
	}
}

func TestAnItemIsEndedBeforeItIsHandedOn(t *testing.T) {
	onEachBuild(t, func(t *testing.T, build natstest.Build) {
		server := build.Start(t, "")
		broker := keyed(t, server.URL())
		var outage atomic.Bool
		worker := startItemWorker(t, broker, func(w *engine.Worker, _ string) error {
			if outage.Load() {
				return nil
			}
			return untilStopped(w, "")
		})
		j := startItemJob(t, broker, oneCore, "item")
		j.attemptsMu.Lock()
		j.onReturn = func() {
			if worker.running.Load() > 0 {
				t.Error("the item was given up while it ran")
			}
		}
		j.attemptsMu.Unlock()
		eventually(t, "it runs", atLeast(&worker.running, 1))
		server.Stop()
		j.awaitAttempt(t, "was lost")
		outage.Store(true)
		server.Start()
		j.awaitAttempt(t, "")
	})
}

func TestAWorkerThatIsStoppedHandsItsItemsBack(t *testing.T) {
	t.Parallel()
	broker := keyed(t, natstest.Embedded.Start(t, "").URL())
	worker, j := startItemWorker(t, broker, untilStopped), startItemJob(t, broker, oneCore, "item")
	eventually(t, "it runs", atLeast(&worker.running, 1))
	worker.stop()
	if a := j.awaitAttempt(t, "was stopped"); !errors.Is(a.err, items.ErrNotRun) {
		t.Error(a.err)
	}
}

// record returns a function that gives every message that the broker has carried since.
func record(t *testing.T, url string) (conn *nats.Conn, messages func() []*nats.Msg) {
	conn, err := nats.Connect(url, nats.NoEcho())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	subscription, err := conn.SubscribeSync(">")
	if err != nil || conn.Flush() != nil {
		t.Fatal("cannot listen:", err)
	}
	return conn, func() (all []*nats.Msg) {
		_ = conn.Flush()
		for count, _, _ := subscription.Pending(); count > 0; count-- {
			msg, _ := subscription.NextMsg(time.Minute)
			all = append(all, msg)
		}
		return all
	}
}

func TestRecordedMessagesRunNothingAgain(t *testing.T) {
	t.Parallel()
	broker := keyed(t, natstest.Embedded.Start(t, "").URL())
	worker := startItemWorker(t, broker, func(*engine.Worker, string) error { return nil })
	conn, messages := record(t, broker.URL)
	j := startItemJob(t, broker, oneCore, "item")
	j.awaitAttempt(t, "")
	recorded, begun := messages(), worker.begun.Load()

	var offers atomic.Int64
	_, err := conn.Subscribe(itemSubjects+j.run, func(offer *nats.Msg) {
		replies := 0
		for _, msg := range recorded {
			if strings.HasPrefix(msg.Subject, "_INBOX.") && !bytes.HasPrefix(msg.Data, []byte("{")) && len(msg.Data) > 0 {
				if replies++; replies == 1 { // the one with the item
					_ = offer.Respond(msg.Data)
					offers.Add(1)
				}
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	eventually(t, "the worker has been answered with the old item", func() bool {
		for _, msg := range recorded {
			if strings.HasPrefix(msg.Subject, announcementSubjects) {
				_ = conn.Publish(msg.Subject, msg.Data)
			}
		}
		return offers.Load() >= 3 || worker.begun.Load() > begun
	})
	if worker.begun.Load() > begun {
		t.Error("it ran the item again")
	}
}

func TestResultsCountOnlyWithTheirOwnTicket(t *testing.T) {
	t.Parallel()
	broker := keyed(t, natstest.Embedded.Start(t, "").URL())
	j := startItemJob(t, broker, oneCore, "first", "second")
	events := newOutbox()
	events.put(itemEvent{End: &itemEnd{}})
	_, success := events.peek(maxChunk)
	offer := func() (reply itemReply) {
		eventually(t, "the place gets an item", func() bool {
			reply = j.dispatcher.answer(itemRequest{Place: "place", Job: 1})
			return string(reply.Description) != ""
		})
		return reply
	}
	result := itemRequest{Place: "place", Ticket: offer().Ticket, Events: success}
	j.dispatcher.answer(result)
	eventually(t, "the same offer gets the second item", func() bool { return string(offer().Description) == "second" })
	if reply := j.dispatcher.answer(result); reply.Received > 0 {
		t.Error("the first item's result was taken for the second's")
	}
}

func TestANamedKeyMustExist(t *testing.T) {
	t.Parallel()
	broker := Broker{URL: natstest.Embedded.Start(t, "").URL(), ItemKey: ItemKey{Path: filepath.Join(t.TempDir(), "key")}}
	if err := connectError(t, broker); !errors.Is(err, os.ErrNotExist) {
		t.Error(err)
	}
	if err := errors.Join(seal.EnsureKey(broker.ItemKey.Path), connectError(t, broker)); err != nil {
		t.Error(err)
	}
}

func TestTheWatchdogKillsWhatIsOverdueAndWhatIsLeft(t *testing.T) {
	t.Parallel()
	input, worker := io.Pipe()
	killed := make(chan int, 4)
	go func() { RunWatchdog(input, func(session int) { killed <- session }); close(killed) }()
	later := time.Now().Add(time.Hour).UnixNano()
	fmt.Fprintf(worker, "10 %d\n11 %[1]d\n11 0\n12 %[1]d\n12 1\n", later)
	overdue := <-killed
	worker.Close()
	if left := <-killed; overdue != 12 || left != 10 || <-killed != 0 {
		t.Errorf("killed %d, and then %d", overdue, left)
	}
}

func TestChunksGrowWhileRepliesAreQuickAndShrinkWhenTheyAreSlow(t *testing.T) {
	size := minChunk
	for _, c := range []struct {
		roundTrip time.Duration
		want      int
	}{{0, maxChunk}, {heartbeatPeriod, maxChunk}, {2 * heartbeatPeriod, minChunk}} {
		for range 10 {
			size = nextChunkSize(size, c.roundTrip)
		}
		if size != c.want {
			t.Errorf("%d bytes after replies in %v, want %d", size, c.roundTrip, c.want)
		}
	}
}
