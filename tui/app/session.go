package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/tui/internal/settings"
)

// A session is one command that starts or continues jobs.
type session struct {
	*program
	jobs     *manager.Jobs
	local    *manager.Local // nil unless they run in this process
	command  manager.Command
	settings settings.Settings
	procs    int // GOMAXPROCS as it was

	signals   *signals
	quitting  context.Context // ends when the command is to end
	quit      context.CancelFunc
	stopped   chan struct{} // closed once its jobs are stopped and saved, or left to the queue
	abandoned bool          // a third signal ended the wait for them

	terminalLost atomic.Bool
	readsInputs  bool // its job may take long to read them, before it is stored
	incomplete   bool // a job that the command named could not be started

	mu         sync.Mutex
	leaving    bool // its jobs go on in the queue
	unfinished map[engine.ID]*unfinishedJob
	warned     map[engine.ID]bool // of not being saved
	notices    []string
	showNotice func(text string)
}

// managerConfig describes the program to its job manager.
func (p *program) managerConfig(notice func(string)) manager.Config {
	config := manager.Config{Catalogue: p.Catalogue, Notice: notice, Connect: p.connectCluster}
	if !p.noStore {
		config.Name = p.Name
	}
	return config
}

// open returns a session, which must be closed. It has yet to choose where its jobs run.
func (p *program) open() *session {
	s := &session{
		program: p, procs: runtime.GOMAXPROCS(0), stopped: make(chan struct{}),
		unfinished: map[engine.ID]*unfinishedJob{}, warned: map[engine.ID]bool{},
	}
	s.command = manager.Command{Env: os.Environ(), Umask: umask()}
	s.command.Dir, _ = os.Getwd() // without one, paths stay relative, and no job goes to the queue
	s.quitting, s.quit = context.WithCancel(context.Background())
	s.showNotice = s.noticesTo(os.Stderr)
	s.jobs = manager.Open(p.managerConfig(s.notice))
	return s
}

func umask() fs.FileMode {
	mask := syscall.Umask(0o077) // reading it takes setting it, so for a moment it is the safest
	syscall.Umask(mask)
	return fs.FileMode(mask)
}

// finishCommand adds the settings and the global flags to s.command. It comes late, since add reads
// global flags from among the job's words.
func (s *session) finishCommand() (err error) {
	if s.settings, err = settings.Load(s.Name); err != nil {
		return refused(err)
	}
	if !s.noStore {
		s.command.OnEnd = s.settings.OnEnd
	}
	if s.coresFlag != nil && s.coresFlag.Changed {
		s.command.Cores = int(s.cores)
	}
	s.command.Cluster, err = s.clusterOptions()
	return failed(err)
}

// runHere has the command's jobs run in this process.
func (s *session) runHere() (err error) {
	if err := s.finishCommand(); err != nil {
		return err
	}
	s.local, err = manager.RunHere(s.jobs, s.command)
	return failed(err)
}

// runInQueue has the command's jobs run in the queue.
func (s *session) runInQueue() error {
	if err := s.finishCommand(); err != nil {
		return err
	}
	_, err := manager.Connect(s.jobs, s.command, manager.Queue{Shared: s.SharedQueue})
	return failed(err)
}

// runInQueueOrHere prefers the queue, and says so if there is none.
func (s *session) runInQueueOrHere() error {
	if s.noStore {
		return s.runHere()
	}
	err := s.runInQueue()
	if _, none := errors.AsType[*manager.NoQueueError](err); none {
		s.notice("jobs run in this process, as " + err.Error())
		return s.runHere()
	}
	return err
}

// stopJobs stops and saves the command's jobs, unless it is leaving them in the queue.
func (s *session) stopJobs() {
	defer close(s.stopped)
	switch {
	case s.local != nil:
		s.local.Close()
	case s.isLeaving():
		s.jobs.Finish()
	default:
		if err := s.jobs.Interrupt(); err != nil {
			s.notice("stopping the jobs: " + err.Error())
		}
	}
}

// killJobs kills the programs that stopJobs is waiting for.
func (s *session) killJobs() {
	if s.local != nil {
		s.local.Kill()
	} else if !s.isLeaving() {
		var owned []engine.ID
		for _, id := range s.jobs.OwnIDs() {
			if s.jobs.Owns(id) {
				owned = append(owned, id)
			}
		}
		s.jobs.Do(manager.Request{Action: engine.Cancel, IDs: owned})
	}
}

// leave ends the command, and has its jobs go on if they are in the queue.
func (s *session) leave() {
	s.mu.Lock()
	s.leaving = s.quitting.Err() == nil || s.leaving
	s.mu.Unlock()
	s.quit()
}

func (s *session) isLeaving() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.leaving && s.local == nil
}

func (s *session) close() {
	s.quit()
	if s.abandoned {
		return
	}
	if s.local != nil {
		s.local.Close()
	}
	s.jobs.Close()
	if !s.exiting {
		s.signals.release()
		runtime.GOMAXPROCS(s.procs)
	}
}

// withJobs adapts a function that starts no job to be a command's RunE.
func (p *program) withJobs(action func(*manager.Jobs, []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) error {
		if p.detach {
			return fmt.Errorf("%s starts no job, so it has nothing to detach", command.Name())
		}
		jobs := manager.Open(p.managerConfig(p.printNotice))
		defer jobs.Close()
		return action(jobs, args)
	}
}

// withSession adapts a function that starts jobs to be a command's RunE.
func (p *program) withSession(start func(*session, []string) error) func(*cobra.Command, []string) error {
	return func(_ *cobra.Command, args []string) error {
		s := p.open()
		defer s.close()
		return start(s, args)
	}
}
