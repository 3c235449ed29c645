package store

import (
	"crypto/sha256"
	"encoding/hex"
	"os"
	"slices"
	"strings"
	"time"
)

// durationKey returns the key of a line in a directory, and the name of the file for it. There are
// at most 4,096 files, so the room that they take is bounded. A file begins with the key that it now holds.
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
