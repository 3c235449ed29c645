package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/quern-tui/quern/cmd/internal/queuetest"
)

func (b *bench) queueTrials() []trial {
	return []trial{
		{name: "queue, add", run: b.timeAdd},
		{name: "queue, from add to the program's start", run: b.timeStart},
		{name: "queue, 100 short jobs added and awaited", run: b.timeShortJobs},
		{name: "queue, a job file of 5,000 programs", run: b.timeJobFile},
		{name: "queue, 10,000 and 100,000 lines", long: true, run: b.timeLongFiles},
		{name: "queue, idle", run: b.idleQueue},
	}
}

// A jobQueue is ours or a peer's, with as many slots as there are cores.
type jobQueue struct {
	command func(args ...string) *exec.Cmd
	// add goes before a program's words.
	add, wait []string
	stop      func()
}

func (q *jobQueue) close() {
	if q != nil {
		q.stop()
	}
}

// startPueue returns nil if pueue is absent. Its daemon is the pueued beside it.
func (b *bench) startPueue() (*jobQueue, error) {
	client, present := b.peers["pueue"]
	if !present {
		return nil, nil
	}
	home, err := os.MkdirTemp(b.dir, "pueue-")
	if err != nil {
		return nil, err
	}
	command := func(path string, args ...string) *exec.Cmd {
		cmd := exec.Command(path, args...)
		cmd.Env = append(os.Environ(), "HOME="+home, "XDG_CONFIG_HOME="+home, "XDG_DATA_HOME="+home, "XDG_RUNTIME_DIR="+home)
		return cmd
	}
	daemon := command(client + "d")
	if err := daemon.Start(); err != nil {
		return nil, err
	}
	q := &jobQueue{
		command: func(args ...string) *exec.Cmd { return command(client, args...) },
		add:     []string{"add", "--"}, wait: []string{"wait", "--quiet"},
		stop: func() { _, _ = daemon.Process.Signal(syscall.SIGTERM), daemon.Wait() },
	}
	for deadline := time.Now().Add(10 * time.Second); q.command("parallel", strconv.Itoa(b.cores)).Run() != nil; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			q.stop()
			return nil, errors.New("pueued does not answer")
		}
	}
	return q, nil
}

// startSpooler returns nil if task-spooler is absent.
func (b *bench) startSpooler() (*jobQueue, error) {
	path, present := b.peers["tsp"]
	if !present {
		return nil, nil
	}
	dir, err := os.MkdirTemp(b.dir, "tsp-")
	if err != nil {
		return nil, err
	}
	q := &jobQueue{wait: []string{"-w"}, command: func(args ...string) *exec.Cmd {
		cmd := exec.Command(path, args...)
		cmd.Env = append(os.Environ(), "TS_SOCKET="+filepath.Join(dir, "socket"), "TMPDIR="+dir)
		return cmd
	}}
	q.stop = func() { _ = q.command("-K").Run() }
	if err := q.command("-S", strconv.Itoa(b.cores)).Run(); err != nil {
		return nil, err
	}
	return q, nil
}

// besideRivals times a contender that is made for each queue, and says how the peers' compare.
func (b *bench) besideRivals(contend func(*jobQueue) contender) (string, error) {
	pueue, err := b.startPueue()
	if err != nil {
		return "", err
	}
	defer pueue.close()
	spooler, err := b.startSpooler()
	if err != nil {
		return "", err
	}
	defer spooler.close()
	home, err := os.MkdirTemp(b.dir, "home-")
	if err != nil {
		return "", err
	}
	ours := &jobQueue{command: func(args ...string) *exec.Cmd { return b.commandIn(home, args...) }, add: []string{"add"}, wait: []string{"wait"}}

	contenders := make([]contender, 3)
	for i, q := range []*jobQueue{ours, pueue, spooler} {
		if q != nil {
			contenders[i] = contend(q)
		}
	}
	medians, err := b.alternate(contenders...)
	if err != nil {
		return "", err
	}
	result := fmt.Sprintf("%9s", brief(medians[0].wall))
	for i, name := range []string{"pueue", "tsp"} {
		if theirs := medians[i+1].wall; theirs > 0 {
			result += fmt.Sprintf("   ratio %.3f   %s %s", medians[0].wall.Seconds()/theirs.Seconds(), name, brief(theirs))
		}
	}
	return result, nil
}

// timeCommand gives cmd no pipes, which a peer's background process would hold open.
func timeCommand(cmd *exec.Cmd) (measurement, error) {
	start := time.Now()
	err := cmd.Run()
	return measurement{wall: time.Since(start)}, err
}

// timeAdd times the command alone: each queue is kept busy, so that no added job starts.
func (b *bench) timeAdd() (string, error) {
	version, err := b.alternate(b.ours(discard, "--version"))
	if err != nil {
		return "", err
	}
	flag := filepath.Join(b.dir, "busy")
	if err := os.WriteFile(flag, []byte(`while [ -e "$0" ]; do sleep 0.2; done`), 0o600); err != nil {
		return "", err
	}
	defer os.Remove(flag)
	result, err := b.besideRivals(func(q *jobQueue) contender {
		for range b.cores {
			_ = q.command(append(q.add, "sh", flag)...).Run() // if it fails, so will the timed ones
		}
		if stop := q.stop; stop != nil { // a peer leaves its jobs running
			q.stop = func() { os.Remove(flag); stop() }
		}
		return func() (measurement, error) { return timeCommand(q.command(append(q.add, "/bin/true")...)) }
	})
	return result + "   --version " + brief(version[0].wall), err
}

// timeStart times add, from the start of the command to that of a program that opens a named pipe.
func (b *bench) timeStart() (string, error) {
	pipe := filepath.Join(b.dir, "started")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		return "", err
	}
	return b.besideRivals(func(q *jobQueue) contender {
		return func() (m measurement, err error) {
			start, add := time.Now(), q.command(append(q.add, "/bin/cp", os.DevNull, pipe)...)
			if err := add.Start(); err != nil {
				return m, err
			}
			_, err = os.ReadFile(pipe)
			m.wall = time.Since(start)
			return m, errors.Join(err, add.Wait())
		}
	})
}

func (b *bench) timeShortJobs() (string, error) {
	return b.besideRivals(func(q *jobQueue) contender {
		return func() (m measurement, err error) {
			start := time.Now()
			for i := 0; i < 100 && err == nil; i++ {
				err = q.command(append(q.add, "/bin/true")...).Run()
			}
			err = errors.Join(err, q.command(q.wait...).Run())
			return measurement{wall: time.Since(start)}, err
		}
	})
}

func (b *bench) timeJobFile() (string, error) {
	const programs = 5000
	file, err := b.writeJobFile(programs, "/bin/true %d")
	if err != nil {
		return "", err
	}
	xargs := func() (measurement, error) {
		cmd := exec.Command("xargs", "-P", strconv.Itoa(b.cores), "-n", "1", "/bin/true")
		cmd.Stdin = strings.NewReader(strings.Repeat("1\n", programs))
		return measure(cmd, discard)
	}
	queued := func() (m measurement, err error) {
		run := b.command("run", "--detach", "-f", file)
		wait := exec.Command(b.quern, "wait")
		wait.Env = run.Env
		start := time.Now()
		err = errors.Join(run.Run(), wait.Run())
		return measurement{wall: time.Since(start)}, err
	}
	m, err := b.alternate(b.ours(discard, "run -f", file), queued, xargs)
	if err != nil {
		return "", err
	}
	ratio := func(ours measurement) float64 { return ours.wall.Seconds() / m[2].wall.Seconds() }
	return fmt.Sprintf("%s   ratio %.3f   xargs %s   through the queue %s, ratio %.3f", m[0], ratio(m[0]), brief(m[2].wall), brief(m[1].wall), ratio(m[1])), nil
}

func (b *bench) timeLongFiles() (result string, err error) {
	for _, programs := range []int{10_000, 100_000} {
		file, err := b.writeJobFile(programs, "/bin/true %d")
		if err != nil {
			return "", err
		}
		m, err := measure(b.command("run", "-f", file), discard)
		if err != nil {
			return "", err
		}
		result += fmt.Sprintf("%s, %d µs a line   ", m, m.wall.Microseconds()/int64(programs))
	}
	return result, nil
}

// idleQueue counts how often a queue runs while its one job waits for its time.
func (b *bench) idleQueue() (string, error) {
	const period = 5 * time.Second
	if runtime.GOOS != "linux" {
		return "it needs /proc", nil
	}
	if err := b.command("add", "--delay", "1h", "true").Run(); err != nil {
		return "", err
	}
	pid := queuetest.PIDs(b.runtimeDir)[0]
	spent := func() (total time.Duration) {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
		for _, path := range threads {
			var nanoseconds time.Duration
			text, _ := os.ReadFile(path)
			_, _ = fmt.Sscan(string(text), &nanoseconds) // a thread may have ended
			total += nanoseconds
		}
		return total
	}
	time.Sleep(time.Second)
	before := spent()
	time.Sleep(period)
	return fmt.Sprintf("%s of processor time in %v", brief(spent()-before), period), nil
}
