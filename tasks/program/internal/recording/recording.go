// Package recording is the format in which tests keep the runs of real programs.
//
// To make them anew, from the root of the repository:
//
//	go run ./cmd/bench --long --only '^bar of' --record tasks/program/testdata
package recording

import (
	"compress/gzip"
	"encoding/json"
	"errors"
	"os"
	"time"

	"github.com/quern-tui/quern/tasks/program/internal/monitor"
)

// A Recording is one run of a script.
type Recording struct {
	Script   string
	Duration time.Duration
	Events   []Event
}

// An Event is a piece of output, or else a look at the program's input.
type Event struct {
	At     time.Duration
	Output []byte            `json:",omitempty"`
	Input  *monitor.Snapshot `json:",omitempty"`
}

// Load reads a file of compressed JSON.
func Load(path string) (r Recording, err error) {
	file, err := os.Open(path)
	if err != nil {
		return r, err
	}
	defer file.Close()
	text, err := gzip.NewReader(file)
	if err != nil {
		return r, err
	}
	err = json.NewDecoder(text).Decode(&r)
	return r, err
}

// Save writes what Load reads.
func (r Recording) Save(path string) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	text := gzip.NewWriter(file)
	return errors.Join(json.NewEncoder(text).Encode(r), text.Close(), file.Close())
}
