package pace

import (
	"testing"
	"time"
)

// follow samples progress(t) ten times a second, from just after from up to to.
func follow(m *Meter, from, to time.Duration, progress func(time.Duration) float64) {
	for t := from + 100*time.Millisecond; t <= to; t += 100 * time.Millisecond {
		m.Add(Sample{Active: t, Progress: progress(t), HasProgress: true})
	}
}

func TestTwoRareReportsGiveAnETA(t *testing.T) {
	var m Meter
	tenthEachMinute := func(t time.Duration) float64 { return 0.5 + float64(t/time.Minute)/10 }
	if follow(&m, 0, 59*time.Second, tenthEachMinute); m.ETA() != 0 {
		t.Errorf("ETA %v after one report", m.ETA())
	}
	if follow(&m, 59*time.Second, 90*time.Second, tenthEachMinute); m.ETA().Round(time.Second) != 210*time.Second {
		t.Errorf("ETA %v, want 3m30s", m.ETA())
	}
	if follow(&m, 90*time.Second, 299*time.Second, tenthEachMinute); m.Stalled() {
		t.Error("stalled, though it is as slow as ever")
	}
}

func TestANewBarStartsTheETAAfresh(t *testing.T) {
	var m Meter
	follow(&m, 0, 9*time.Second, func(t time.Duration) float64 { return t.Seconds() / 10 })
	follow(&m, 9*time.Second, 10*time.Second, func(t time.Duration) float64 { return (t.Seconds() - 9) / 100 })
	if got := m.ETA().Round(time.Second); got != 99*time.Second {
		t.Errorf("ETA %v, want 1m39s", got)
	}
}

func TestStandingStillIsStalledUntilItMoves(t *testing.T) {
	var m Meter
	stuck := func(t time.Duration) float64 { return min(t.Seconds(), 10) / 100 }
	if follow(&m, 0, 69*time.Second, stuck); m.Stalled() {
		t.Error("stalled within a minute")
	}
	if follow(&m, 69*time.Second, 71*time.Second, stuck); !m.Stalled() {
		t.Error("not stalled after a minute")
	}
	if follow(&m, 71*time.Second, 72*time.Second, func(time.Duration) float64 { return 0.2 }); m.Stalled() {
		t.Error("still stalled")
	}
}

func TestALongRunKeepsLittle(t *testing.T) {
	var m Meter
	follow(&m, 0, 2*time.Hour, func(t time.Duration) float64 { return t.Hours() / 10 })
	if got := m.ETA().Round(time.Minute); got != 8*time.Hour || len(m.marks) > 2*maxMarks || len(m.speeds) > maxSpeeds {
		t.Errorf("ETA %v from %d marks and %d speeds", got, len(m.marks), len(m.speeds))
	}
}

func TestABusyRunIsNotStalledAndLostProgressLeavesNoETA(t *testing.T) {
	for _, busy := range []bool{false, true} {
		var m Meter
		for second := range 200 {
			m.Add(Sample{Active: time.Duration(second) * time.Second, Progress: float64(min(second, 5)) / 10, HasProgress: true, Busy: busy})
		}
		if m.Stalled() == busy {
			t.Errorf("busy is %v, and so is stalled", busy)
		}
		if m.Add(Sample{Active: 200 * time.Second}); m.ETA() != 0 || m.Stalled() {
			t.Errorf("without progress the ETA is %v, and stalled %v", m.ETA(), m.Stalled())
		}
	}
}
