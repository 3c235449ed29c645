package store

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/quern-tui/quern/engine/internal/bytejson"
	"github.com/quern-tui/quern/engine/internal/flock"
)

const (
	// heartbeatPeriod is how often a process that holds jobs touches its file.
	heartbeatPeriod = 30 * time.Second
	// SilenceLimit is how long another machine may miss its heartbeats before its jobs can be taken.
	SilenceLimit = 5 * time.Minute
)

// A Contact says how to reach a process from its own machine.
type Contact struct {
	Socket string `json:"socket,omitempty"`
	Queue  bool   `json:"queue,omitempty"` // it is the background queue
}

// A Holder is a process, on some machine, that holds jobs.
type Holder struct {
	Contact
	Host  string `json:"host"`
	PID   int    `json:"pid"`
	Birth string `json:"birth,omitempty"` // its start time, which tells it from a later process with the same PID

	// Name is that of its file: its machine's tag, then a random part.
	// It is empty for a process of format 1.
	Name string `json:"-"`
	// LastHeard is set for another machine's process only.
	LastHeard time.Time `json:"-"`
}

// Remote reports whether the process is on another machine.
func (h *Holder) Remote() bool { return !h.LastHeard.IsZero() }

// Silent reports whether the process is on a machine that has passed the [SilenceLimit].
func (h *Holder) Silent() bool { return h.Remote() && time.Since(h.LastHeard) > SilenceLimit }

// A registration is this process's file in holdersDir.
type registration struct {
	Holder
	file      *os.File // open for its flock
	heartbeat *time.Timer
}

// register returns this process's holder. It makes a new one if the store has
// been deleted since the last.
func (s *Store) register() (*Holder, error) {
	s.selfMu.Lock()
	defer s.selfMu.Unlock()
	if s.self != nil && exists(s.path(holdersDir, s.self.Name)) {
		return &s.self.Holder, nil
	}
	r := &registration{Holder: Holder{Host: Host(), PID: os.Getpid(), Birth: startTimeOf(os.Getpid()), Name: Machine() + "-" + rand.Text()[:10]}}
	path := s.path(holdersDir, r.Name)
	if s.Announce != nil {
		r.Contact = s.Announce()
	}
	content, err := bytejson.Marshal(r.Holder)
	if err != nil {
		return nil, err
	}
	if err := s.inDir(s.path(holdersDir), func() (err error) {
		r.file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, fileMode)
		return err
	}); err != nil {
		return nil, err
	}
	_ = flock.Lock(r.file) // where there are no locks, Birth alone tells whether the process lives
	if _, err := r.file.Write(append(content, '\n')); err != nil {
		r.file.Close()
		os.Remove(path)
		return nil, err
	}
	r.heartbeat = time.AfterFunc(heartbeatPeriod, func() {
		s.selfMu.Lock()
		defer s.selfMu.Unlock()
		if s.self == r {
			_ = os.Chtimes(path, time.Time{}, time.Now()) // the next heartbeat tries again
			r.heartbeat.Reset(heartbeatPeriod)
		}
	})
	s.self.close()
	s.self = r
	return &r.Holder, nil
}

func (r *registration) close() {
	if r != nil {
		r.heartbeat.Stop()
		r.file.Close() // first, since NFS cannot remove a file that is open
		os.Remove(r.file.Name())
	}
}

func (s *Store) unregister() {
	s.selfMu.Lock()
	defer s.selfMu.Unlock()
	s.self.close()
	s.self = nil
}

// IsSelf reports whether h is this process.
func (s *Store) IsSelf(h *Holder) bool {
	s.selfMu.Lock()
	defer s.selfMu.Unlock()
	return h != nil && s.self != nil && h.Name == s.self.Name
}

// Holders returns the other processes of this machine that hold jobs or have held some.
func (s *Store) Holders() (holders []*Holder) {
	names, _ := readNames(s.path(holdersDir)) // listing the jobs reports a store that cannot be read
	for _, name := range names {
		if !isLocal(name) {
			continue
		}
		if h := s.findHolder(name); h != nil && h.PID > 0 && !s.IsSelf(h) {
			holders = append(holders, h)
		}
	}
	return holders
}

// findHolder returns nil only if the process is known to have ended, and then
// removes its file.
func (s *Store) findHolder(name string) *Holder {
	path := s.path(holdersDir, name)
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) && !isLocal(name) {
		_, _ = readNames(s.path(holdersDir)) // makes NFS drop its cached answer that the name is missing
		file, err = os.Open(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	h := &Holder{Name: name, PID: -1}
	written := time.Now()
	if err == nil {
		defer file.Close()
		content, _ := io.ReadAll(file)
		_ = bytejson.Unmarshal(content, h) // it may not be written yet
		if info, err := file.Stat(); err == nil {
			written = info.ModTime()
		}
	}
	switch {
	case !isLocal(name):
		h.LastHeard = written
	case err != nil || flock.IsHeld(file):
	case h.PID < 0 && time.Since(written).Abs() < time.Second: // it is about to lock and write it
	case h.PID < 0 || h.Birth == "" || startTimeOf(h.PID) != h.Birth:
		file.Close()
		os.Remove(path)
		return nil
	}
	return h
}
