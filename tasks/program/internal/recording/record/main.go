// Command record runs a script on a terminal like a job's, and saves a recording of it.
//
//	record FILE SCRIPT
package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/term"

	"github.com/quern-tui/quern/tasks/program/internal/commandline"
	"github.com/quern-tui/quern/tasks/program/internal/monitor"
	"github.com/quern-tui/quern/tasks/program/internal/progress"
	"github.com/quern-tui/quern/tasks/program/internal/recording"
	"github.com/quern-tui/quern/tasks/program/internal/screen"
)

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: record FILE SCRIPT")
	}
	r, err := record(os.Args[2])
	if err == nil {
		err = r.Save(os.Args[1])
	}
	if err != nil {
		log.Fatal(err)
	}
}

func record(script string) (recording.Recording, error) {
	r := recording.Recording{Script: script}
	master, slave, err := pty.Open()
	if err != nil {
		return r, err
	}
	defer master.Close()
	if err := pty.Setsize(master, &pty.Winsize{Rows: screen.Rows, Cols: screen.Columns}); err != nil {
		return r, err
	}
	cmd := exec.Command("bash", "-o", "pipefail", "-c", script)
	cmd.Env = append(os.Environ(), "TERM=xterm-256color", "COLORTERM=truecolor")
	if _, err := term.MakeRaw(int(slave.Fd())); err != nil { // or the answers to its questions would be echoed
		return r, err
	}
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = slave, slave, &syscall.SysProcAttr{Setsid: true}
	began := time.Now()
	err = cmd.Start()
	if slave.Close(); err != nil {
		return r, err
	}

	var mu sync.Mutex
	add := func(e recording.Event) {
		mu.Lock()
		defer mu.Unlock()
		e.At = time.Since(began)
		r.Events = append(r.Events, e)
	}
	stop := monitor.Watch(monitor.Program{
		Session: cmd.Process.Pid, Words: commandline.Split(script), Clock: func() time.Duration { return time.Since(began) },
		NeedsReading: func() bool { return true },
		Sampled: func(s monitor.Sample) {
			s.Input.Open = slices.Clone(s.Input.Open)
			for i := range s.Input.Open {
				s.Input.Open[i].Path = filepath.Base(s.Input.Open[i].Path)
			}
			add(recording.Event{Input: &s.Input})
		},
	})
	// A recording holds none of this machine's paths.
	here, _ := os.Getwd()
	localPaths := regexp.MustCompile(regexp.QuoteMeta(here) + `|/\S*/site-packages|/\S*/pip-unpack-\w+`)
	terminal := screen.New(progress.NewTracker(nil, func() time.Duration { return 0 }, nil))
	for piece := make([]byte, 64<<10); ; {
		n, err := master.Read(piece)
		if err != nil { // every process has closed it
			break
		}
		terminal.Write(piece[:n])
		_, _ = master.Write(terminal.Answers()) // a program that misses one has gone
		add(recording.Event{Output: localPaths.ReplaceAllLiteral(piece[:n], []byte("."))})
	}
	err = cmd.Wait()
	r.Duration = time.Since(began)
	stop()
	return r, err
}
