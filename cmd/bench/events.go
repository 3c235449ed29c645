package main

import (
	"encoding/json"
	"strings"
)

// A progressEvent is what the trials need of one of quern's JSON events.
type progressEvent struct {
	Type         string
	Elapsed, ETA float64
	Progress     *float64
}

// progressEvents returns the progress events in one job's JSON output, and the seconds that the job took.
func progressEvents(output string) (events []progressEvent, total float64, err error) {
	for line := range strings.Lines(output) {
		var e progressEvent
		if err := json.Unmarshal([]byte(line), &e); err != nil {
			return nil, 0, err
		}
		switch e.Type {
		case "progress":
			events = append(events, e)
		case "complete":
			total = e.Elapsed
		}
	}
	return events, total, nil
}
