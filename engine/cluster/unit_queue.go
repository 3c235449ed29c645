package cluster

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	streamName = "QUERN"
	// abandonedAge clears the units of a coordinator that was killed.
	abandonedAge = 10 * time.Minute
)

// The server's codes for a stream that may be usable later.
const (
	codeClusterNotAvailable jetstream.ErrorCode = 10008
	codeStreamOffline       jetstream.ErrorCode = 10118
)

// A queue is the broker's work-queue stream. The broker may forget the stream
// or lose it for a while, so each use opens it if the last one failed.
type queue struct {
	js        jetstream.JetStream
	clustered bool

	mu     sync.Mutex
	stream jetstream.Stream // nil until it is open
}

// isTemporary reports whether JetStream is there but cannot answer yet, as
// while the servers of a cluster elect a leader.
func isTemporary(err error) bool {
	var refusal *jetstream.APIError
	if errors.As(err, &refusal) {
		return refusal.ErrorCode == codeClusterNotAvailable || refusal.ErrorCode == codeStreamOffline
	}
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, nats.ErrTimeout)
}

// use calls do with the stream, and makes the stream first if the broker has none.
func (q *queue) use(ctx context.Context, do func(jetstream.Stream) error) (err error) {
	q.mu.Lock()
	stream := q.stream
	q.mu.Unlock()
	if stream != nil {
		if err = do(stream); !errors.Is(err, jetstream.ErrStreamNotFound) {
			return err
		}
	}
	// A stream that is there already is taken as it is, since an operator may have tuned it.
	if stream, err = q.js.Stream(ctx, streamName); errors.Is(err, jetstream.ErrStreamNotFound) {
		stream, err = q.create(ctx)
	}
	if err != nil {
		return err
	}
	q.mu.Lock()
	q.stream = stream
	q.mu.Unlock()
	return do(stream)
}

func (q *queue) open(ctx context.Context) error {
	return q.use(ctx, func(jetstream.Stream) error { return nil })
}

// create makes the best stream that the account and the servers allow. They
// publish only some of their limits, so it asks for each in turn.
func (q *queue) create(ctx context.Context) (stream jetstream.Stream, err error) {
	for _, config := range streamConfigs(q.clustered) {
		stream, err = q.js.CreateStream(ctx, config)
		var refusal *jetstream.APIError
		switch {
		case errors.Is(err, jetstream.ErrStreamNameAlreadyInUse):
			return q.js.Stream(ctx, streamName)
		case isTemporary(err), !errors.As(err, &refusal):
			return stream, err
		}
	}
	return nil, fmt.Errorf("making the stream %s, of 1 MiB in memory or on disk: %w", streamName, err)
}

// streamConfigs lists the streams that will do, best first. Three replicas
// outlive a server, and memory is enough since coordinators can send again.
func streamConfigs(clustered bool) (configs []jetstream.StreamConfig) {
	replicaCounts := []int{1}
	if clustered {
		replicaCounts = []int{3, 1}
	}
	for _, replicas := range replicaCounts {
		for _, size := range []int64{32 << 20, 1 << 20} {
			for _, storage := range []jetstream.StorageType{jetstream.MemoryStorage, jetstream.FileStorage} {
				configs = append(configs, jetstream.StreamConfig{
					Name: streamName, Subjects: []string{unitSubjects + ">"},
					Retention: jetstream.WorkQueuePolicy, Discard: jetstream.DiscardNew, MaxAge: abandonedAge,
					Replicas: replicas, MaxBytes: size, Storage: storage,
				})
			}
		}
	}
	return configs
}

// holds reports whether a message with that subject is in the queue.
func (q *queue) holds(ctx context.Context, subject string) (bool, error) {
	err := q.use(ctx, func(stream jetstream.Stream) error {
		_, err := stream.GetLastMsgForSubject(ctx, subject)
		return err
	})
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return false, nil
	}
	return err == nil, err
}

// remove deletes the message with that subject, if there is one. It must not
// purge: before nats-server 2.9.14, a purge of one subject moves the workers'
// consumer past every other message too.
func (q *queue) remove(ctx context.Context, subject string) error {
	return q.use(ctx, func(stream jetstream.Stream) error {
		msg, err := stream.GetLastMsgForSubject(ctx, subject)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil
		} else if err != nil {
			return err
		}
		return stream.DeleteMsg(ctx, msg.Sequence)
	})
}

// consumer returns the consumer that all workers with these unit versions share.
func (q *queue) consumer(ctx context.Context, versions string) (consumer jetstream.Consumer, err error) {
	token := versionsToken(versions)
	config := jetstream.ConsumerConfig{
		Durable:           "workers-" + token,
		FilterSubject:     unitSubjects + token + ".>",
		AckPolicy:         jetstream.AckExplicitPolicy,
		AckWait:           silenceTimeout(),
		MaxAckPending:     -1, // each coordinator bounds its own
		MaxWaiting:        1 << 16,
		InactiveThreshold: time.Minute,
	}
	err = q.use(ctx, func(stream jetstream.Stream) (err error) {
		if consumer, err = stream.Consumer(ctx, config.Durable); errors.Is(err, jetstream.ErrConsumerNotFound) {
			consumer, err = stream.CreateOrUpdateConsumer(ctx, config)
		}
		return err
	})
	return consumer, err
}
