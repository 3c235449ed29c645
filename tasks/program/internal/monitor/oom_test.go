package monitor

import (
	"testing"
	"time"
)

func TestOnlyARecentKillIsOutOfMemory(t *testing.T) {
	var counts oomKills
	began := time.Now()
	for _, c := range []struct {
		second, kills int
		want          bool
	}{{0, 7, false}, {1, 7, false}, {2, 8, true}, {4, 8, true}, {10, 8, false}, {1000, 9, false}} {
		if got := counts.note(uint64(c.kills), began.Add(time.Duration(c.second)*time.Second)); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
