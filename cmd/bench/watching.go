package main

import (
	"fmt"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

func (b *bench) watchingTrials() []trial {
	if runtime.GOOS != "linux" {
		return nil
	}
	return []trial{{name: "watching 50 programs beside 2,000 processes", run: b.watching}}
}

// watching measures all that a foreground quern spends while its programs each hold a file open.
func (b *bench) watching() (string, error) {
	const programs, others, settle, span = 50, 2000, 6 * time.Second, 20 * time.Second
	sleepers := exec.Command("sh", "-c", fmt.Sprintf("for i in $(seq %d); do sleep 600 & done", others))
	sleepers.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if err := sleepers.Run(); err != nil {
		return "", err
	}
	defer func() { _ = syscall.Kill(-sleepers.Process.Pid, syscall.SIGKILL) }() // the shell's group still has them all

	jobs, err := b.writeJobFile(programs, "exec --weight 0 sleep 600.%d < many.jobs")
	if err != nil {
		return "", err
	}
	cmd := b.command("run", "--json", "--interval=1h", "-f", jobs)
	if cmd.Dir = b.dir; cmd.Start() != nil {
		return "", fmt.Errorf("starting %s", b.quern)
	}
	defer func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait() // it was interrupted
	}()

	var spent [2]float64
	for i, wait := range []time.Duration{settle, span} {
		time.Sleep(wait)
		process, err := procfs.NewProc(cmd.Process.Pid)
		if err != nil {
			return "", err
		}
		stat, err := process.Stat()
		if err != nil {
			return "", err
		}
		spent[i] = stat.CPUTime()
	}
	return fmt.Sprintf("%.2f%% of a core, for the whole process", 100*(spent[1]-spent[0])/span.Seconds()), nil
}
