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

// Waited is the time up to which this machine's queued jobs have been waited
// for: by the job caller, or with zero by anybody outside a job.
func (s *Store) Waited(caller engine.ID) time.Time {
	text, _ := os.ReadFile(s.waitedPath(caller))
	until, _ := time.Parse(time.RFC3339Nano, strings.TrimSpace(string(text))) // never, if there is none
	return until
}

// SetWaited sets what Waited returns.
func (s *Store) SetWaited(caller engine.ID, until time.Time) error {
	return s.replaceFile(s.waitedPath(caller), fmt.Appendln(nil, until.Format(time.RFC3339Nano)), false)
}

// A line's durations are in one of 4,096 files, so that all of them take bounded
// room. The file is named by the start of the line's key, and begins with all of it.
func durationKey(line, dir string) (name, key string) {
	sum := sha256.Sum256([]byte(line + "\x00" + dir))
	key = hex.EncodeToString(sum[:16])
	return key[:3], key
}

func parseDurations(file []byte, key string) (latest []time.Duration) {
	if words := strings.Fields(string(file)); len(words) > 0 && words[0] == key {
		for _, word := range words[1:] {
			if d, err := time.ParseDuration(word); err == nil {
				latest = append(latest, d)
			}
		}
	}
	return latest
}

// TypicalDurations returns a function that gives the median of the last
// successful runs of a line in a directory, on this machine; zero if there were none.
func (s *Store) TypicalDurations() func(line, dir string) time.Duration {
	files := map[string][]byte{}
	return func(line, dir string) time.Duration {
		name, key := durationKey(line, dir)
		if _, read := files[name]; !read {
			files[name], _ = os.ReadFile(s.machinePath(durationsDir, name))
		}
		latest := parseDurations(files[name], key)
		if len(latest) == 0 {
			return 0
		}
		slices.Sort(latest)
		return (latest[(len(latest)-1)/2] + latest[len(latest)/2]) / 2
	}
}

// AddDuration notes a successful run. It is only a hint, so it may be lost.
func (s *Store) AddDuration(line, dir string, d time.Duration) {
	const kept = 3
	name, text := durationKey(line, dir)
	path := s.machinePath(durationsDir, name)
	file, _ := os.ReadFile(path)
	latest := parseDurations(file, text)
	for _, d := range append(latest[max(len(latest)-kept+1, 0):], d) {
		text += " " + d.Round(time.Millisecond).String()
	}
	if exists(s.root) {
		_ = s.replaceFile(path, []byte(text+"\n"), false)
	}
}
