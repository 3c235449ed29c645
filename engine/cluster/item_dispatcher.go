package cluster

import (
	"context"
	"maps"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/cluster/internal/seal"
	"github.com/quern-tui/quern/engine/items"
	"github.com/quern-tui/quern/engine/resource"
)

// An itemDispatcher is the coordinator's side of the item protocol. It matches
// the places that workers offer with the jobs that wait for one.
type itemDispatcher struct {
	conn    *connection
	members *memberList
	run     string
	key     func() (seal.Key, error) // reads it once

	mu       sync.Mutex
	jobs     map[engine.ID]*waitingJob
	places   map[string]*place
	closing  chan struct{}
	handlers sync.WaitGroup
}

// A waitingJob has lately had items to start.
type waitingJob struct {
	demand    resource.Demand
	offers    chan *place
	waiters   int
	wanted    time.Time // when the last waiter left
	announced time.Time
}

// reserve announces a job, and waits for a place that is offered to it.
func (d *itemDispatcher) reserve(ctx context.Context, id engine.ID, demand resource.Demand) (items.RemotePlace, error) {
	key, err := d.key()
	if err != nil {
		return nil, err
	}
	d.mu.Lock()
	job := d.jobs[id]
	if job == nil {
		job = &waitingJob{demand: demand, offers: make(chan *place)}
		d.jobs[id] = job
	}
	if job.waiters++; time.Since(job.announced) > presencePeriod() {
		d.announce(key, id, job)
	}
	d.mu.Unlock()
	defer func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		job.waiters, job.wanted = job.waiters-1, time.Now()
	}()
	d.members.wantItems(key.ID())

	select {
	case p := <-job.offers:
		return p, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// announce needs mu.
func (d *itemDispatcher) announce(key seal.Key, id engine.ID, job *waitingJob) {
	subject := announcementSubjects + d.run
	job.announced = time.Now()
	_ = d.conn.Publish(subject, sealMessage(key, subject, jobAnnouncement{itemProtocolVersion, id, job.demand})) // the next one follows soon
}

// announceAll announces the jobs that still want places, and forgets the others.
func (d *itemDispatcher) announceAll() {
	d.mu.Lock()
	maps.DeleteFunc(d.jobs, func(_ engine.ID, job *waitingJob) bool {
		return job.waiters == 0 && time.Since(job.wanted) > presencePeriod()
	})
	if len(d.jobs) == 0 {
		d.mu.Unlock()
		return
	}
	key, _ := d.key() // reserve has read it
	for id, job := range d.jobs {
		d.announce(key, id, job)
	}
	d.mu.Unlock()
	d.members.wantItems(key.ID())
}

// receive answers a worker's request in the background, since that may wait for a heartbeat.
func (d *itemDispatcher) receive(msg *nats.Msg) {
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case <-d.closing:
		return
	default:
	}
	d.handlers.Go(func() {
		key, err := d.key()
		if err != nil {
			return
		}
		if request, err := openMessage[itemRequest](key, msg.Subject, msg.Data); err == nil {
			_ = msg.Respond(sealMessage(key, seal.ReplyTo(msg.Data), d.answer(request))) // the worker asks again
		}
	})
}

func (d *itemDispatcher) answer(request itemRequest) itemReply {
	if request.Place == "" {
		d.members.noteRefusal(request.WorkerID, request.Refusal)
		return itemReply{}
	}
	var offers chan *place // nil, and so never ready, for a job that wants no place
	d.mu.Lock()
	p, known := d.places[request.Place]
	if !known && request.Ticket == "" {
		p = newPlace(d, request)
		d.places[request.Place] = p
		if job := d.jobs[request.Job]; job != nil {
			offers = job.offers
		}
	}
	d.mu.Unlock()
	if p == nil {
		return itemReply{}
	}
	if !known {
		select {
		case offers <- p:
		case <-time.After(heartbeatPeriod):
			p.Release()
		case <-d.closing:
			p.Release()
		}
	}
	select {
	case <-p.decided:
		return p.answer(request)
	case <-d.closing:
		return itemReply{}
	}
}

func (d *itemDispatcher) forget(p *place) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.places[p.name] == p {
		delete(d.places, p.name)
	}
}

func (d *itemDispatcher) close() {
	d.mu.Lock()
	close(d.closing)
	d.mu.Unlock()
	d.handlers.Wait()
}
