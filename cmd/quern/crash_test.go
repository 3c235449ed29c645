package main

import (
	"crypto/sha256"
	"flag"
	"io"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"
)

var (
	crashRounds = flag.Int("crash.rounds", 12, "how many times the crash test kills quern, over its four jobs")
	crashSeed   = flag.Uint64("crash.seed", 1, "the seed of the crash test's moments")
	crashLong   = flag.Bool("crash.long", false, "crash jobs that last through several periodic checkpoints")
)

// mostRedone is the most work, in seconds, that a crash may cost.
const mostRedone = 5

// A workload is a job line and one of its values: from OEIS A006880 for primes,
// and A000105 or A001168 for polyominoes.
type workload struct{ line, name, value string }

func TestKilledJobsResumeToExactResults(t *testing.T) {
	t.Parallel()
	workloads := []workload{
		{"primes 1e10", "count", "455052511"},
		{"primes 1e8 --list --output list", "count", "5761455"},
		{"polyominoes 28", "free", "153511100594603"},
		{"polyominoes 13 --list --kind fixed --output list", "fixed", "1903890"},
	}
	if *crashLong {
		workloads = []workload{
			{"primes 4e11", "count", "15581005657"},
			{"primes 4e9 --list --output list", "count", "189961812"},
			{"polyominoes 36", "free", "8905339105809603405"},
			{"polyominoes 17 --list --output list", "free", "50107909"},
		}
	}
	for i, work := range workloads {
		t.Run(work.line, func(t *testing.T) {
			c := crasher{user: newUser(t, quernPath), random: rand.New(rand.NewPCG(*crashSeed, uint64(i)))}
			c.run(0, "run", work.line)
			want, wantList := c.takeResult()
			if want.value(work.name) != work.value {
				t.Fatalf("an unbroken run gives %s", want.Values)
			}
			c.window = time.Duration(want.Elapsed / 2 * float64(time.Second))

			for c.rounds = (*crashRounds + i) / len(workloads); c.rounds > 0; {
				c.finish(work.line)
				if got, list := c.takeResult(); !reflect.DeepEqual(got.Values, want.Values) || list != wantList {
					t.Fatalf("got %s and list %x, want %s and %x", got.Values, list, want.Values, wantList)
				}
			}
		})
	}
}

type crasher struct {
	*user
	random *rand.Rand
	window time.Duration // in which a run is killed
	rounds int           // left
}

// finish takes a job to its end, through crashes for as long as rounds are left.
func (c *crasher) finish(line string) {
	for {
		args, jobs := []string{"resume"}, c.jobs()
		if len(jobs) == 0 { // it is new, or died before its first save
			args = []string{"run", line + " --force"}
		} else if jobs[0].State == "done" {
			return
		}
		p := c.start(append(args, "--json", "--interval", "0", "--cores", strconv.Itoa(1+c.random.IntN(3)))...)
		switch {
		case c.rounds == 0:
			p.exits(0)
		case len(jobs) == 0 && !*crashLong: // too short to be saved unasked, it would crash with nothing to lose
			c.pause(p.prints("running"), c.window)
			p.signal(syscall.SIGTERM)
			p.wait()
		default:
			c.rounds--
			c.crash(p.prints("running"))
		}
	}
}

// pause lets a process run for a random time.
func (c *crasher) pause(p *process, most time.Duration) {
	select {
	case <-p.exited:
	case <-time.After(time.Duration(c.random.Float64() * float64(most))):
	}
}

// crash kills a process at a random moment. Half the time that is while it
// saves, or just after.
func (c *crasher) crash(p *process) {
	c.pause(p, c.window)
	if c.random.IntN(2) == 0 {
		p.signal(syscall.SIGTERM)
		c.pause(p, 40*time.Millisecond)
	}
	p.signal(syscall.SIGKILL)
	if status := p.wait(); status == 1 || status == 2 {
		c.Fatalf("status %d: %v", status, p)
	}

	if *crashLong {
		c.checkRedone(p)
	}
}

// checkRedone compares the store with what a killed process had reported mostRedone seconds before its end.
func (u *user) checkRedone(p *process) {
	reports := slices.DeleteFunc(p.objects(), func(o object) bool { return o.Type != "progress" })
	var owed, kept object
	for _, report := range reports {
		if report.Elapsed <= reports[len(reports)-1].Elapsed-mostRedone {
			owed = report
		}
	}
	if jobs := u.jobs(); len(jobs) > 0 {
		kept = jobs[0]
	}
	if kept.Progress < owed.Progress {
		u.Errorf("it had reached %g after %.1f s, and only %g was kept", owed.Progress, owed.Elapsed, kept.Progress)
	}
}

func TestACrashCostsOnlySecondsOfALongJob(t *testing.T) {
	t.Parallel()
	for line, program := range map[string]string{"primes 1e14": quernPath, "polyominoes 40": quernPath, "gate shut": rigPath} {
		t.Run(line, func(t *testing.T) {
			u := newUser(t, program)
			p := u.start("run", line, "--json", "--interval", "100ms", "--cores", "1")
			u.until("it to outlast its first checkpoint by more than may be redone", func() bool {
				return slices.ContainsFunc(p.objects(), func(o object) bool { return o.Elapsed > mostRedone+2.5 && o.Progress > 0 })
			})
			p.signal(syscall.SIGKILL)
			p.wait()
			u.checkRedone(p)
		})
	}
}

// takeResult removes the store's one job and its list, and returns the job and the list's digest.
func (c *crasher) takeResult() (job object, list [sha256.Size]byte) {
	job = c.jobs()[0]
	c.run(0, "rm", strconv.Itoa(job.ID))
	if file, err := os.Open(c.path("list")); err == nil {
		defer file.Close()
		digest := sha256.New()
		_, err = io.Copy(digest, file)
		c.check(err)
		digest.Sum(list[:0])
		c.check(os.Remove(file.Name()))
	}
	if _, err := os.Stat(c.path("list.partial")); err == nil {
		c.Error("list.partial is left")
	}
	return job, list
}
