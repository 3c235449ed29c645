package session

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"
)

const mark = "MARK=/jobs/1"

func start(t *testing.T, script string, environment ...string) (s *Session, record string) {
	t.Helper()
	record = filepath.Join(t.TempDir(), "record")
	s, err := Start(Program{
		Path: "/bin/sh", Args: []string{"sh", "-c", script}, Env: append(os.Environ(), environment...),
		Stdout: 1, Stderr: 2, Record: record,
	})
	if err != nil {
		t.Fatal(err)
	}
	s.Reap()
	s.WriteRecord()
	t.Cleanup(func() {
		if err := s.End(0, nil); err != nil {
			t.Error(err)
		}
		s.Close()
	})
	return s, record
}

func TestASurvivorIsKnownByItsLeaderOrItsMark(t *testing.T) {
	_, led := start(t, "exec sleep 1000")
	orphans, orphaned := start(t, "sleep 1000 &", mark)
	<-orphans.Exited()
	for _, record := range []string{led, orphaned} {
		s, found := Survivor(record, mark)
		for deadline := time.Now().Add(time.Minute); !found; s, found = Survivor(record, mark) { // it has no environment in mid-exec
			if time.Now().After(deadline) {
				t.Fatal("it was not found")
			}
		}
		if err := s.End(0, nil); err != nil {
			t.Fatal(err)
		}
		if _, found := Survivor(record, mark); found {
			t.Error("it is still there")
		}
	}
}

func TestAReusedIDIsLeftAlone(t *testing.T) {
	stranger, _ := start(t, "exec sleep 1000", mark+"0")
	record := filepath.Join(t.TempDir(), "record")
	if err := os.Symlink(fmt.Sprint(stranger.leader, " another-start"), record); err != nil {
		t.Fatal(err)
	}
	if _, found := Survivor(record, mark); found {
		t.Error("a stranger was taken for the program")
	}
}

func TestAnOrphanIsFoundWithoutARecord(t *testing.T) {
	const ledMark, orphanMark = "MARK=/jobs/2", "MARK=/jobs/3"
	start(t, "exec sleep 1000", ledMark)
	orphans, _ := start(t, "sleep 1000 &", orphanMark)
	<-orphans.Exited()
	s, found := Orphan(orphanMark)
	for deadline := time.Now().Add(time.Minute); !found && time.Now().Before(deadline); { // it has no environment in mid-exec
		s, found = Orphan(orphanMark)
	}
	if _, led := Orphan(ledMark); !found || s.ID() != orphans.ID() || led {
		t.Errorf("it found the orphan: %v; a session that has its leader: %v", found, led)
	}
}
