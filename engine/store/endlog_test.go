package store

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
)

func TestAnEndIsWrittenAtOnceAndReportedOnlyAfterItsSync(t *testing.T) {
	const lines = 50
	l := &endLog{path: filepath.Join(t.TempDir(), "batch")}
	if err := os.WriteFile(l.path, nil, fileMode); err != nil {
		t.Fatal(err)
	}
	returned := make(chan error, lines)
	var writers sync.WaitGroup
	l.syncMu.Lock() // as a slow sync would
	for i := range lines {
		writers.Go(func() { returned <- l.append(fmt.Appendln(nil, i)) })
	}
	for text := []byte{}; strings.Count(string(text), "\n") < lines && len(returned) == 0; runtime.Gosched() {
		text, _ = os.ReadFile(l.path)
	}
	if len(returned) > 0 {
		t.Error("an end was reported before it was synced")
	}
	l.syncMu.Unlock()
	writers.Wait()
	for range lines {
		if err := <-returned; err != nil {
			t.Error(err)
		}
	}
}

func TestNoEndFollowsOneThatCouldNotBeSynced(t *testing.T) {
	l := &endLog{path: filepath.Join(t.TempDir(), "batch")}
	if err := syscall.Mkfifo(l.path, fileMode); err != nil { // it takes writes, and cannot be synced
		t.Fatal(err)
	}
	reader, err := os.OpenFile(l.path, os.O_RDWR, 0)
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	failure := l.append([]byte("1\n"))
	if err := errors.Join(os.Remove(l.path), os.WriteFile(l.path, nil, fileMode)); err != nil {
		t.Fatal(err)
	}
	if later := l.append([]byte("2\n")); failure == nil || later == nil {
		t.Errorf("the errors were %v and %v", failure, later)
	}
}
