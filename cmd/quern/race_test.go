package main

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"testing"
)

// underRaceDetector reports whether the tests were built with -race. Then so is quern.
func underRaceDetector() bool {
	info, _ := debug.ReadBuildInfo()
	return slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"})
}

func skipUnderRaceDetector(t *testing.T, why string) {
	if underRaceDetector() {
		t.Skip("not under the race detector: " + why)
	}
}

func raceFlag() string { return fmt.Sprint("-race=", underRaceDetector()) }

// raceLog begins the names of the files where processes report their races. An
// exit status would not do: many are killed, or run in the background.
func raceLog() string { return filepath.Join(filepath.Dir(quernPath), "race") }

func raceOptions() string { return "GORACE=atexit_sleep_ms=0 log_path=" + raceLog() }

// reportRaces prints the races that any process has found, and returns an exit status.
func reportRaces() int {
	reports, _ := filepath.Glob(raceLog() + ".*")
	for _, path := range reports {
		text, _ := os.ReadFile(path)
		os.Stderr.Write(text)
	}
	return min(len(reports), 1)
}
