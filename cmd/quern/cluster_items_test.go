package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/quern-tui/quern/engine/cluster/natstest"
)

func (b *broker) startProgramWorker(flags ...string) *process {
	return b.user.start(append([]string{"worker", "--programs", "--nats", b.url()}, flags...)...).says("serves")
}

// carried reports whether the broker has carried text, plainly or in base64.
func (b *broker) carried(text string) bool {
	forms := []string{text}
	for shift := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(text[shift:]))[:(len(text)-shift)/3*4])
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(forms, func(form string) bool { return bytes.Contains(b.traffic.Bytes(), []byte(form)) })
}

// attemptsAt lists the processes that have written to an item's trace, with a
// new entry whenever the writer changes. Two that overlapped show up repeatedly.
func (u *user) attemptsAt(item int) []string {
	return slices.Compact(strings.Fields(u.read(fmt.Sprint("trace.", item))))
}

// numbersThrough is what seq prints.
func numbersThrough(last int) string {
	var lines strings.Builder
	for n := range last {
		fmt.Fprintln(&lines, n+1)
	}
	return lines.String()
}

func TestItemsStayExactAndNeverOverlapWhateverBefallsTheCluster(t *testing.T) {
	const held, total = 7, 40 // the first items fill every core, and go on until the file "go" is there
	// On one machine, the note of its session would let an attempt find and end the one before.
	script := fmt.Sprintf(`note=$QUERN_CHECKPOINT_DIR.session
		while echo $$ >> trace.$1; [ $1 -le %d ] && [ ! -e go ]; do sleep 0.2; [ ! -L "$note" ] || rm "$note"; done
		echo "$1 $FLAVOUR"; seq $(($1 * 1000))`, held)
	onEachBroker(t, func(u *user, b *broker) {
		attempts := func() (counts [held]int, sum int) {
			for i := range counts {
				counts[i] = len(u.attemptsAt(i + 1))
				sum += counts[i]
			}
			return counts, sum
		}
		awaitAttempts := func(want int) {
			u.Helper()
			u.until(fmt.Sprint(want, " attempts"), func() bool { _, sum := attempts(); return sum >= want })
		}
		u.write("confidential.sh", script)
		u.write("inputs", numbersThrough(total))
		killed, frozen := b.startProgramWorker("--cores", "2"), b.startProgramWorker("--cores", "2")
		b.startProgramWorker("--cores", "2")
		flags := []string{"--cores", "1", "--nats", b.url()}
		u.env = []string{"FLAVOUR=elderflower"}
		first := u.start(slices.Concat([]string{"each"}, flags, []string{"--output", "out", "sh", "confidential.sh", "::::", "inputs"})...)
		u.env = nil
		awaitAttempts(held)

		killed.signal(syscall.SIGKILL)
		frozen.signal(syscall.SIGSTOP)
		b.restart()
		b.startProgramWorker("--cores", "6")
		awaitAttempts(held + 4)
		frozen.signal(syscall.SIGCONT)
		frozen.says("lost contact")
		u.until("every attempt to have dropped its note", func() bool {
			for item := 1; item <= held; item++ {
				if lines := strings.Fields(u.read(fmt.Sprint("trace.", item))); len(lines) < 3 || lines[len(lines)-3] != lines[len(lines)-1] {
					return false
				}
			}
			return true
		})

		first.signal(syscall.SIGKILL)
		first.wait()
		before, _ := attempts()
		second := u.start(append([]string{"resume"}, flags...)...)
		u.until("every held item to start again", func() bool {
			now, _ := attempts()
			for i := range now {
				if now[i] == before[i] {
					return false
				}
			}
			return true
		})
		u.write("go", "")
		second.exits(0)

		var want strings.Builder
		for item := 1; item <= total; item++ {
			fmt.Fprintln(&want, item, "elderflower")
			want.WriteString(numbersThrough(item * 1000))
			if writers := u.attemptsAt(item); len(slices.Compact(slices.Sorted(slices.Values(writers)))) != len(writers) {
				u.Errorf("two copies of item %d ran at once: %v", item, writers)
			}
		}
		if got := u.read("out"); got != want.String() {
			u.Errorf("%d bytes of output, want %d", len(got), want.Len())
		}
		hostname, _ := os.Hostname()
		u.run(0, "results", "1", "--csv").prints("host", hostname)
		if b.carried("elderflower") || b.carried("confidential") || !b.carried("quern.items.") {
			u.Error("the broker could read a variable or the command, or carried no item")
		}
	})
}

func TestOnlyAWorkerWithProgramsAndTheKeyRunsItems(t *testing.T) {
	onEachBroker(t, func(u *user, b *broker) {
		u.write("other.key", "another key, of enough bytes")
		u.run(1, "worker", "--programs", "--key", "missing.key", "--nats", b.url()).says("missing.key")
		b.startWorker()
		other := b.startProgramWorker("--key", "other.key")
		// $PPID is the process that runs the item.
		job := u.start("each", "--cores", "1", "--nats", b.url(), "until [ -e go ]; do sleep 0.1; done; echo $PPID; : {}", ":::", "1", "2", "3")
		other.says("its key differs")
		job.says("its key differs", "without --programs")
		u.write("go", "")
		if got, want := job.exits(0).stdout.String(), strings.Repeat(fmt.Sprintln(job.cmd.Process.Pid), 3); got != want {
			u.Errorf("run by %q, want %q", got, want)
		}
		if info, err := os.Stat(filepath.Join(u.home, "worker.key")); err != nil || info.Mode().Perm() != 0o600 {
			u.Errorf("the key: %v, %v", info, err)
		}
	})
}

func TestAnItemHasTheJobsSurroundingsAndTheWorkersAllocation(t *testing.T) {
	u := newUser(t, quernPath)
	b := u.startBroker(natstest.Embedded)
	u.env = []string{"SLURM_JOB_ID=worker", "CUDA_VISIBLE_DEVICES=5", "ONLY_WORKER=yes"}
	worker := b.startProgramWorker("--cores", "1")
	u.env = []string{"SLURM_JOB_ID=job", "CUDA_VISIBLE_DEVICES=2", "SEED=7"}
	u.check(os.Mkdir(u.path("sweep"), 0o700))
	u.write("sweep/item.sh", `echo > started.$1; until [ -e started.1 ] && [ -e started.2 ]; do sleep 0.1; done
		echo "$SLURM_JOB_ID $CUDA_VISIBLE_DEVICES $SEED$ONLY_WORKER $(umask) $QUERN_ID $(ls -d "$QUERN_CHECKPOINT_DIR" | grep -c .)"`)
	job := u.launch(u.shell("cd sweep && umask 027 && exec quern each --cores 1 --nats " + b.url() + " sh item.sh ::: 1 2"))
	job.exits(0).prints("job 2 7 0027 1 1\n", "worker 5 7 0027 1 1\n")
	if strings.Contains(job.stderr.String(), "this machine only") {
		t.Error(job)
	}
	worker.signal(syscall.SIGTERM)
	worker.exits(128 + int(syscall.SIGTERM))
}

func TestAWorkerKeepsToItsMachinesNamedLimits(t *testing.T) {
	u := newUser(t, quernPath)
	b := u.startBroker(natstest.Embedded)
	u.write("shared.key", "a key of enough bytes for both")
	jobsHome := u.home
	u.home = filepath.Join(t.TempDir(), "worker")
	u.run(0, "limit", "gpu", "2")
	worker := b.startProgramWorker("--cores", "8", "--key", "shared.key")
	u.home = jobsHome
	job := u.start("each", "--nats", b.url(), "--key", "shared.key", "--uses", "gpu",
		"echo $PPID $CUDA_VISIBLE_DEVICES >> started; until [ -e go ]; do sleep 0.1; done; : {}", ":::", "1", "2", "3", "4", "5", "6")
	u.until("three items to start", func() bool { return strings.Count(u.read("started"), "\n") >= 3 })
	u.write("go", "")
	job.exits(0)
	want := []string{fmt.Sprintln(job.cmd.Process.Pid, 0), fmt.Sprintln(worker.cmd.Process.Pid, 0), fmt.Sprintln(worker.cmd.Process.Pid, 1)}
	slices.Sort(want)
	if got := slices.Compact(slices.Sorted(strings.Lines(u.read("started")))); !slices.Equal(got, want) {
		t.Errorf("processes and devices %q, want %q", got, want)
	}
}
