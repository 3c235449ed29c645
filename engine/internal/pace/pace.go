// Package pace turns samples of a job's progress into a rate and an ETA.
//
// Progress is measured against effort (core time) over a long window, which
// smooths uneven work. Effort is measured against active time over a short
// one, so the ETA follows at once when other jobs come and go.
package pace

import (
	"slices"
	"time"
)

const (
	shortWindow   = 2 * time.Second
	minLongWindow = 5 * time.Second
	maxLongWindow = 10 * time.Minute
	maxMarks      = 256

	speedPeriod = 500 * time.Millisecond
	maxSpeeds   = 120

	minStall = time.Minute

	// idleEffort is the effort of a second in which no core was held. It lets
	// the same sums serve work that is done by another process.
	idleEffort = 0.01
)

// A Sample is a run's totals at one moment.
type Sample struct {
	Active      time.Duration
	CoreTime    time.Duration
	Count       uint64
	Progress    float64
	HasProgress bool
	// Busy says that the run is known to be at work, even if nothing else shows it.
	Busy bool
}

func (s Sample) effort() float64 { return s.CoreTime.Seconds() + idleEffort*s.Active.Seconds() }

// A Meter follows one run. The zero Meter is ready to use.
type Meter struct {
	recent []Sample      // all those of the short window
	marks  []Sample      // those of the long window at which progress moved
	gap    time.Duration // the longest recent time between two moves of the progress
	busyAt time.Duration // the active time of the last sample that was Busy

	speeds    []float64
	speedFrom Sample
}

// Add takes the next sample.
func (m *Meter) Add(s Sample) {
	m.recent = dropBefore(append(m.recent, s), s.Active-shortWindow)
	m.addSpeed(s)
	if s.Busy {
		m.busyAt = s.Active
	}
	if !s.HasProgress {
		m.marks, m.gap = nil, 0
		return
	}
	if len(m.marks) > 0 {
		last := m.marks[len(m.marks)-1]
		switch {
		case s.Progress < last.Progress-0.02 || s.Progress < last.Progress/2:
			m.marks, m.gap = nil, 0 // a new bar
		case s.Progress <= last.Progress:
			return
		default:
			m.gap = max(s.Active-last.Active, m.gap-m.gap/8)
		}
	}
	window := min(max(s.Active/2, minLongWindow), maxLongWindow)
	if n := len(m.marks); n > 2 && s.Active-m.marks[n-2].Active < window/maxMarks {
		m.marks = m.marks[:n-1]
	}
	m.marks = dropBefore(append(m.marks, s), s.Active-window)
}

// dropBefore keeps one sample from before start, so the rest span the window.
func dropBefore(samples []Sample, start time.Duration) []Sample {
	for len(samples) > 2 && samples[1].Active <= start {
		samples = samples[1:]
	}
	return samples
}

func (m *Meter) addSpeed(s Sample) {
	from := m.speedFrom
	if s.Active-from.Active < speedPeriod {
		return
	}
	m.speedFrom = s
	done := float64(s.Count - from.Count)
	if s.Count == 0 {
		if !from.HasProgress {
			return
		}
		done = max(s.Progress-from.Progress, 0)
	}
	// A new slice each time, as the old one has been published.
	kept := m.speeds[max(len(m.speeds)-maxSpeeds+1, 0):]
	m.speeds = append(slices.Clip(kept), done/(s.Active-from.Active).Seconds())
}

// Speeds is the history of the speed, oldest first. It is never changed.
func (m *Meter) Speeds() []float64 { return m.speeds }

// Rate is the recent Count a second.
func (m *Meter) Rate() float64 {
	from, to, ok := ends(m.recent)
	if !ok {
		return 0
	}
	return float64(to.Count-from.Count) / (to.Active - from.Active).Seconds()
}

// ETA is the active time left, or zero until progress has been seen to move.
func (m *Meter) ETA() time.Duration {
	first, last, moved := ends(m.marks)
	from, now, ok := ends(m.recent)
	if !moved || !ok {
		return 0
	}
	effortLeft := (1 - last.Progress) * (last.effort() - first.effort()) / (last.Progress - first.Progress)
	left := effortLeft * (now.Active - from.Active).Seconds() / (now.effort() - from.effort())
	// Between rare reports the ETA counts down, but no further than the next is due.
	left -= min(now.Active-last.Active, m.gap).Seconds()
	const century = 100 * 365 * 24 * time.Hour // beyond it a Duration soon overflows
	return max(time.Duration(min(left, century.Seconds())*float64(time.Second)), time.Millisecond)
}

// Stalled reports whether progress has stood still for far longer than it usually does,
// with no other sign of work.
func (m *Meter) Stalled() bool {
	if len(m.marks) == 0 {
		return false
	}
	still := m.recent[len(m.recent)-1].Active - max(m.marks[len(m.marks)-1].Active, m.busyAt)
	if len(m.marks) == 1 { // nothing is known yet of how often it moves
		return still > 5*minStall
	}
	return still > max(minStall, 5*m.gap)
}

func ends(samples []Sample) (first, last Sample, apart bool) {
	if len(samples) == 0 {
		return first, last, false
	}
	first, last = samples[0], samples[len(samples)-1]
	return first, last, last.Active > first.Active
}
