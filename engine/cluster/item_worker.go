package cluster

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/internal/seal"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/engine/resource"
)

// maxDeclineWait is the longest that a worker leaves a job alone after declining one of its items.
const maxDeclineWait = 10 * time.Minute

// An itemHost is the worker's side of the item protocol.
type itemHost struct {
	*worker
	receiver *items.Receiver
	key      seal.Key
	watchdog *watchdog
	slots    items.SlotNumbers

	mu      sync.Mutex
	jobs    map[hostedJobID]*hostedJob
	refused map[string]bool // the runs whose refusal has been explained
}

type hostedJobID struct {
	run string
	job engine.ID
}

// A hostedJob is a job of the worker's engine, so that the items it runs for a
// coordinator's job count against the worker's limits.
type hostedJob struct {
	*itemHost
	hostedJobID
	demand resource.Demand
	// wanted ends, by expiry, soon after the job's last announcement.
	wanted context.Context
	expiry *time.Timer
}

func newItemHost(w *worker, key ItemKey, options WorkerOptions) (h *itemHost, err error) {
	h = &itemHost{worker: w, receiver: options.Programs, jobs: map[hostedJobID]*hostedJob{}, refused: map[string]bool{}}
	if h.key, err = key.read(); err == nil {
		h.watchdog, err = startWatchdog(options.Watchdog)
	}
	return h, err
}

func (h *itemHost) receiveAnnouncement(msg *nats.Msg) {
	run := strings.TrimPrefix(msg.Subject, announcementSubjects)
	switch a, err := openMessage[jobAnnouncement](h.key, msg.Subject, msg.Data); {
	case err != nil:
		h.refuseRun(run, "its key differs from "+h.conn.broker.ItemKey.Path+"; copy its key there, or name it with --key")
	case a.Version != itemProtocolVersion:
		h.refuseRun(run, "it is another release of quern; install the same version on both")
	default:
		h.host(hostedJobID{run, a.Job}, a.Demand)
	}
}

func (h *itemHost) refuseRun(run, reason string) {
	h.mu.Lock()
	if len(h.refused) > 1000 {
		clear(h.refused)
	}
	explained := h.refused[run]
	h.refused[run] = true
	h.mu.Unlock()
	if !explained {
		h.notice(printable.Text("refusing a coordinator's items, as " + reason))
	}
}

// host starts to offer places to a job, or goes on doing so.
func (h *itemHost) host(id hostedJobID, demand resource.Demand) {
	lifetime := 3 * presencePeriod()
	h.mu.Lock()
	defer h.mu.Unlock()
	if j := h.jobs[id]; j != nil && j.expiry.Stop() {
		j.expiry.Reset(lifetime)
		return
	}
	wanted, expire := context.WithCancel(context.Background())
	j := &hostedJob{itemHost: h, hostedJobID: id, demand: demand, wanted: wanted}
	j.expiry = time.AfterFunc(lifetime, func() {
		expire()
		h.mu.Lock()
		defer h.mu.Unlock()
		if h.jobs[id] == j {
			delete(h.jobs, id)
		}
	})
	h.jobs[id] = j
	if ids, err := h.engine.Add(engine.Spec{Name: "items", Task: j}); err == nil { // else the worker is stopping
		h.engine.Do(engine.Start, ids...)
	}
}

func (*hostedJob) Needs(engine.Limits) engine.Needs { return engine.Needs{External: true} }

// Run offers one place after another while the job is wanted, and waits for the items.
func (j *hostedJob) Run(w *engine.Worker) error {
	defer j.engine.Do(engine.Remove, w.ID())
	var running sync.WaitGroup
	defer running.Wait()
	offering, stopOffering := context.WithCancel(j.wanted)
	defer stopOffering()
	defer context.AfterFunc(w.Context(), stopOffering)()

	j.demand.Cores = min(j.demand.Cores, float64(w.Limits().Cores))
	for declineWait := time.Duration(0); offering.Err() == nil; {
		reservation, err := w.Reserve(offering, j.demand)
		if err != nil {
			if offering.Err() == nil && w.Context().Err() == nil {
				j.refuse(offering, err.Error())
			}
			<-offering.Done()
			break
		}
		item := newHostedItem(j, w, reservation)
		if !item.fetch(offering) {
			reservation.Release()
			continue
		}
		declined := item.prepare()
		running.Go(item.run)
		if declined == nil {
			declineWait = 0
			continue
		}
		if declineWait == 0 {
			j.refuse(offering, declined.Error())
		}
		declineWait = min(max(4*declineWait, presencePeriod()), maxDeclineWait)
		sleep(offering, declineWait)
	}
	return nil
}

// refuse says, here and to the coordinator, why the worker does not run the job's items.
func (j *hostedJob) refuse(ctx context.Context, reason string) {
	j.notice(printable.Text(fmt.Sprintf("declining the items of job %d: %s", j.job, reason)))
	_, _ = j.request(ctx, itemRequest{WorkerID: j.identity.ID, Refusal: reason}) // it only informs
}

// offer is the first request for a new place.
func (j *hostedJob) offer() itemRequest {
	return itemRequest{Place: rand.Text(), Job: j.job, Host: j.hostname, WorkerID: j.identity.ID}
}

func (j *hostedJob) request(ctx context.Context, request itemRequest) (itemReply, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*presencePeriod())
	defer cancel()
	subject := itemSubjects + j.run
	sealed := sealMessage(j.key, subject, request)
	reply, err := j.conn.RequestWithContext(ctx, subject, sealed)
	if err != nil {
		return itemReply{}, err
	}
	return openMessage[itemReply](j.key, seal.ReplyTo(sealed), reply.Data)
}
