package engine_test

import (
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
)

const manyMilestones = 5 * engine.Backlog

func chatty(w *engine.Worker) error {
	for i := range manyMilestones {
		if err := w.Milestone(engine.Int("i", i)); err != nil {
			return err
		}
	}
	return nil
}

// readAll takes events until the job has ended.
func readAll(r rig, s *engine.Subscription) (states []engine.State, milestones []int) {
	for !slices.Contains(states, engine.Done) {
		events, err := s.Next(r.t.Context())
		if err != nil {
			r.t.Fatal(err)
		}
		for _, event := range events {
			if event.Type == engine.StateChanged {
				states = append(states, event.Job.State)
			}
			if event.Type == engine.MilestoneReached {
				i, _ := strconv.Atoi(event.Values.Get("i").Text)
				milestones = append(milestones, i)
			}
		}
	}
	return states, milestones
}

func TestAScreenNeverSlowsAJob(t *testing.T) {
	simulate(t, 1, func(r rig) {
		unread := r.Subscribe(engine.Latest)
		r.run(chatty)
		r.settle()
		states, milestones := readAll(r, unread)
		if want := []engine.State{engine.Running, engine.Done}; !slices.Equal(states[len(states)-2:], want) {
			r.t.Errorf("states %v", states)
		}
		if n := len(milestones); n < engine.Backlog || n > 2*engine.Backlog || milestones[0] != manyMilestones-n {
			r.t.Errorf("kept %d milestones, from %d", n, milestones[0])
		}
	})
}

func TestALosslessReaderHoldsAJobBackAndMissesNothing(t *testing.T) {
	simulate(t, 1, func(r rig) {
		slow := r.Subscribe(engine.Lossless)
		held, other := r.run(chatty), r.run(steady(time.Second))
		pass(time.Minute)
		r.want(held, engine.Running)
		r.want(other, engine.Done)
		r.Do(engine.Remove, other)

		var milestones []int
		for len(milestones) < manyMilestones {
			_, more := readAll(r, slow)
			milestones = append(milestones, more...)
		}
		for i, got := range milestones {
			if got != i {
				r.t.Fatalf("milestone %d is %d", i, got)
			}
		}
	})
}

func TestWaitingJobsAreToldOfInParts(t *testing.T) {
	simulate(t, 1, func(r rig) {
		ids := r.start(slices.Repeat([]engine.Spec{{Name: "job", Task: program(1, time.Hour)}}, 7)...)
		pass(time.Second)
		s, more := r.SubscribeInParts(engine.Latest, 3)
		defer s.Close()
		var told []engine.ID
		var sizes []int
		for left := true; left; left = more() {
			events, _ := s.Poll()
			for _, event := range events {
				told = append(told, event.Job.ID)
			}
			sizes = append(sizes, len(events))
		}
		if !slices.Equal(told, ids) || !slices.Equal(sizes, []int{3, 3, 1}) {
			r.t.Errorf("it told of %v, in parts of %v", told, sizes)
		}
	})
}
