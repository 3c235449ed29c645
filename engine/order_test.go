package engine_test

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/quern-tui/quern/engine"
)

func TestDelayHoldsTheStart(t *testing.T) {
	simulate(t, 1, func(r rig) {
		id := r.start(engine.Spec{Task: steady(time.Second), Delay: time.Hour})[0]
		pass(time.Hour - time.Millisecond)
		r.want(id, engine.Waiting)
		pass(2 * time.Millisecond)
		r.want(id, engine.Running)
	})
}

func TestTimeoutCountsActiveTimeAfreshForEachAttempt(t *testing.T) {
	simulate(t, 1, func(r rig) {
		id := r.start(engine.Spec{Task: steady(time.Minute), Timeout: 2 * time.Second, Retries: 1})[0]
		pass(time.Second)
		r.Do(engine.Pause, id)
		pass(time.Hour)
		r.Do(engine.Start, id)
		r.settle()
		if job := r.want(id, engine.Cancelled); job.Reason != "timed out after 2s" || !near(job.Elapsed, 4*time.Second, 0.01) {
			r.t.Errorf("reason %q, elapsed %v", job.Reason, job.Elapsed)
		}
	})
}

func TestRetriesBackOff(t *testing.T) {
	simulate(t, 1, func(r rig) {
		began := time.Now()
		var attempts []time.Duration
		id := r.start(engine.Spec{Retries: 3, Task: engine.TaskFunc(func(*engine.Worker) error {
			attempts = append(attempts, time.Since(began))
			return errors.New("no luck")
		})})[0]
		r.settle()
		r.want(id, engine.Failed)
		if want := []time.Duration{0, time.Second, 3 * time.Second, 7 * time.Second}; !slices.Equal(attempts, want) {
			r.t.Errorf("attempts at %v, want %v", attempts, want)
		}
	})
}

func TestACancelIsNeverRetried(t *testing.T) {
	simulate(t, 1, func(r rig) {
		id := r.start(engine.Spec{Task: program(1, time.Hour), Retries: 3})[0]
		pass(time.Second)
		r.Do(engine.Cancel, id)
		pass(time.Minute)
		r.want(id, engine.Cancelled)
	})
}

func TestAPrerequisiteFailsAndRequeuesItsDependants(t *testing.T) {
	simulate(t, 3, func(r rig) {
		ids := r.start(
			engine.Spec{Name: "c", Task: steady(time.Second), After: []string{"b"}},
			engine.Spec{Name: "b", Task: steady(time.Second), After: []string{"a"}},
			engine.Spec{Name: "a", Task: steady(time.Second)},
		)
		c, b, a := ids[0], ids[1], ids[2]
		pass(time.Second / 2)
		r.Do(engine.Cancel, a)
		r.settle()
		if job := r.want(b, engine.Failed); job.Reason != "needs a, which was cancelled" {
			r.t.Errorf("reason %q", job.Reason)
		}
		r.want(c, engine.Failed)

		r.Do(engine.Start, a)
		pass(time.Second)
		r.want(a, engine.Done)
		r.want(b, engine.Running)
		r.want(c, engine.Waiting)
		r.settle()
		r.want(c, engine.Done)
	})
}

func TestABadBatchIsRefusedWhole(t *testing.T) {
	job := func(name string, after ...string) engine.Spec {
		return engine.Spec{Name: name, Task: steady(1), After: after}
	}
	for want, batch := range map[string][]engine.Spec{
		"a → b → a":             {job("a", "b"), job("b", "a")},
		"a → a":                 {job("a", "a")},
		"no job has that name":  {job("a"), job("b", "typo")},
		"2 jobs have that name": {job("a"), job("a"), job("b", "a")},
		"attempts' output; add -o": {{
			Task:   demanding{steady(1), engine.Needs{Output: engine.OutputUnrepeatable, OutputOptional: true}},
			Append: true, SettingNames: map[string]string{"Output": "-o"},
		}},
		"add Spec.Output": {job("a"), {Task: demanding{steady(1), engine.Needs{Output: engine.OutputWhole}}}},
	} {
		r := newRig(t, engine.Options{})
		if _, err := r.Add(batch...); err == nil || !strings.Contains(err.Error(), want) || len(r.Jobs()) > 0 {
			t.Errorf("got %v and %d jobs, want %q and none", err, len(r.Jobs()), want)
		}
	}
}

func TestAQueueEndsWhateverIsDoneToIt(t *testing.T) {
	actions := []engine.Action{engine.Start, engine.Pause, engine.Start, engine.Cancel, engine.Raise, engine.Lower}
	for seed := range uint64(30) {
		random := rand.New(rand.NewPCG(seed, 0))
		some := func(n int) time.Duration { return time.Duration(random.IntN(n)) * 20 * time.Millisecond }
		simulate(t, 2, func(r rig) {
			specs := make([]engine.Spec, 12)
			for i := range specs {
				specs[i] = engine.Spec{Name: strconv.Itoa(i), Delay: some(3), Task: program(random.IntN(3), some(9))}
				if i%3 == 0 {
					specs[i].Task = demanding{steady(some(4)), engine.Needs{Memory: 600}}
					specs[i].Timeout, specs[i].Retries = 50*time.Millisecond, 5
				}
				if i%2 == 1 {
					specs[i].After = []string{strconv.Itoa(random.IntN(i))}
				}
			}
			ids := r.start(specs...)
			for range 60 {
				r.Do(actions[random.IntN(len(actions))], ids[random.IntN(len(ids))])
				if random.IntN(10) == 0 {
					resume := r.Suspend()
					pass(some(3))
					resume()
				}
				time.Sleep(some(2))
				if in := r.Inspect(); in.Memory > in.Limits.Memory {
					r.t.Fatalf("seed %d: %+v", seed, in)
				}
			}
			pass(time.Second)
			r.Do(engine.Remove, ids[len(ids)-1])
			r.Do(engine.Start, ids...)
			r.settle()
			for _, id := range ids[:len(ids)-1] {
				r.want(id, engine.Done)
			}
			if timers := r.Inspect().Timers; len(timers) > 0 {
				r.t.Errorf("seed %d: timers %v are left", seed, timers)
			}
		})
	}
}
