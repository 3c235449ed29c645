package store

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/quern-tui/quern/engine"
)

// What a store keeps for each machine, beside its jobs.
const (
	machinesDir  = "machines"
	limitsDir    = "limits" // a file for each, so that two commands can set two at once
	waitedFile   = "waited"
	durationsDir = "durations"
)

func (s *Store) machinePath(names ...string) string {
	return s.path(append([]string{machinesDir, "@" + url.PathEscape(Host())}, names...)...)
}

// Limits returns those that are set for this machine, by name.
func (s *Store) Limits() (map[string]uint64, error) {
	names, err := readNames(s.machinePath(limitsDir))
	limits := map[string]uint64{}
	for _, name := range names {
		if strings.HasPrefix(name, ".") {
			continue
		}
		path := s.machinePath(limitsDir, name)
		text, err := os.ReadFile(path)
		if err == nil {
			limits[name], err = strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("reading the limit in %s: %w", path, err)
		}
	}
	return limits, err
}

// SetLimit sets one for this machine. The name must suit a file.
func (s *Store) SetLimit(name string, n uint64) error {
	if err := s.replaceFile(s.machinePath(limitsDir, name), fmt.Appendln(nil, n), true); err != nil {
		return err
	}
	return s.syncDirs(s.machinePath(limitsDir))
}

func (s *Store) waitedPath(caller engine.ID) string {
	if caller == 0 {
		return s.machinePath(waitedFile)
	}
	return s.jobPath(caller, waitedFile)
}

// Waited is when a wait for all of this machine's queued jobs last ended. Each job that
// waits has a time of its own, and caller zero stands for every wait outside a job.
func (s *Store) Waited(caller engine.ID) time.Time {
	text, _ := os.ReadFile(s.waitedPath(caller))
	until, _ := time.Parse(time.RFC3339Nano, strings.TrimSpace(string(text))) // never, if there is none
	return until
}

// SetWaited sets what Waited returns.
func (s *Store) SetWaited(caller engine.ID, until time.Time) error {
	return s.replaceFile(s.waitedPath(caller), fmt.Appendln(nil, until.Format(time.RFC3339Nano)), false)
}

// Host is this machine's name.
var Host = sync.OnceValue(func() string {
	host, _ := os.Hostname() // a machine without one is told apart by its ID
	return host
})

// Machine is a short tag that differs between machines, even those of one name.
var Machine = sync.OnceValue(func() string {
	sum := sha256.Sum256([]byte(machineIdentity()))
	return hex.EncodeToString(sum[:5])
})

func isLocal(holderName string) bool { return strings.HasPrefix(holderName, Machine()) }

// SharedWithOtherMachines reports whether another machine has used the store.
func (s *Store) SharedWithOtherMachines() bool {
	holders, _ := readNames(s.path(holdersDir))
	machines, _ := readNames(s.path(machinesDir))
	return len(machines) > 1 || slices.ContainsFunc(holders, func(name string) bool { return !isLocal(name) })
}
