package main

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

var kills = flag.Int("kills", 12, "how many times the queue's kill test kills a process")

// A graph is jobs named by number, of which job i comes after those in graph[i].
type graph [][]int

// randomGraph is a chain of diamonds and single jobs.
func randomGraph(random *rand.Rand) graph {
	g := graph{nil}
	for len(g) < 20 {
		if last := len(g) - 1; random.IntN(2) == 0 {
			g = append(g, []int{last}, []int{last}, []int{last + 1, last + 2})
		} else {
			g = append(g, []int{last})
		}
	}
	return g
}

// Whatever is killed, and whenever, a submission is stored whole or not at all,
// and a job never runs again once anything has counted on its end.
func TestRandomKillsLoseNoJobAndRepeatNoFinishedOne(t *testing.T) {
	skipUnderRaceDetector(t, "a slower binary is mostly killed before it does anything")
	u := newUser(t, quernPath)
	random := rand.New(rand.NewPCG(2027, 0))
	for round, killed := 0, 0; killed < *kills; round++ {
		g, trace := randomGraph(random), fmt.Sprint("trace", round)
		var file strings.Builder
		for i, after := range g {
			fmt.Fprintf(&file, "r%dj%d:", round, i)
			for _, k := range after {
				fmt.Fprintf(&file, " --after r%dj%d", round, k)
			}
			fmt.Fprintf(&file, " echo %d >> %s; sleep 0.0%d\n", i, trace, random.IntN(2))
		}
		u.write("jobs", file.String())

		doneAt := map[int]int{} // how long the trace was when each job was seen done
		for done := 0; done < len(g); {
			args := []string{"run", "-f", "jobs"}
			if len(u.jobsOf(round)) > 0 {
				args = []string{"resume", "--all"}
			}
			if random.IntN(2) == 0 {
				args = append(args, "--detach")
			}
			killed += u.runAndKill(args, random)

			jobs := u.jobsOf(round)
			ran := strings.Fields(u.read(trace))
			if len(jobs) != len(g) && (len(jobs) > 0 || len(ran) > 0) {
				t.Fatalf("round %d: %d of %d jobs are stored, and %d ran", round, len(jobs), len(g), len(ran))
			}
			done = 0
			for i, job := range jobs {
				if _, seen := doneAt[i]; job.State == "done" && !seen {
					doneAt[i] = len(ran)
				} else if job.State != "done" && (seen || job.State != "interrupted") {
					t.Fatalf("round %d: job %d is %s (%s); it was done before: %t", round, i, job.State, job.Reason, seen)
				}
				if job.State == "done" {
					done++
				}
			}
		}

		ran := strings.Fields(u.read(trace))
		for i, after := range g {
			first := slices.Index(ran, fmt.Sprint(i))
			if first < 0 || slices.Contains(ran[doneAt[i]:], fmt.Sprint(i)) {
				t.Fatalf("round %d: job %d never ran, or ran again once it was done: %v", round, i, ran)
			}
			for _, k := range after {
				if slices.Contains(ran[first:], fmt.Sprint(k)) {
					t.Fatalf("round %d: job %d ran after its dependant %d: %v", round, k, i, ran)
				}
			}
		}
		u.run(0, "rm", "--state", "done")
	}
}

func (u *user) jobsOf(round int) []object {
	return slices.DeleteFunc(u.jobs(), func(job object) bool { return !strings.HasPrefix(job.Name, fmt.Sprintf("r%dj", round)) })
}

// runAndKill kills a command, or the queue that it uses, at a random moment, and
// then whichever is left. It returns how many of them were still running.
func (u *user) runAndKill(args []string, random *rand.Rand) (killed int) {
	p := u.start(args...)
	killCommand := func() {
		if !p.hasExited() {
			killed++
		}
		p.signal(syscall.SIGKILL)
		p.wait()
	}
	killQueue := func() {
		for _, pid := range queuetest.PIDs(u.runtime) {
			killed++
			_ = syscall.Kill(pid, syscall.SIGKILL)
			u.until("the queue to die", func() bool { return queuetest.HasEnded(pid) })
		}
	}
	steps := []func(){killCommand, killQueue}
	random.Shuffle(2, func(a, b int) { steps[a], steps[b] = steps[b], steps[a] })
	for _, kill := range steps {
		time.Sleep(time.Duration(random.ExpFloat64() * float64(30*time.Millisecond))) // when to strike, not a wait
		kill()
	}
	killQueue() // the command may have started another
	return killed
}
