// Package monitor watches a program and its descendants from outside: their
// processor time, their memory, and how far they have read their input.
package monitor

import (
	"runtime"
	"time"
)

const (
	// The period of samples grows with the processes that are watched, to keep their cost below 1% of a core.
	minPeriod     = 200 * time.Millisecond
	periodPerItem = 50 * time.Millisecond
	maxPeriod     = 10 * time.Second

	// cpuWindow is the time over which the use of cores is averaged.
	cpuWindow = time.Second
	// minShared is the least memory that processes could share for it to be worth finding out.
	minShared = 32 << 20
)

// A Program is what to watch.
type Program struct {
	// Session is the ID of its session.
	Session int
	// Words are those of its command, which may name files in Dir.
	Dir   string
	Words []string
	// Clock gives the time for which it has run, and stands still while it is paused.
	Clock func() time.Duration
	// NeedsReading says whether to look at its files this time.
	NeedsReading func() bool
	// Sampled is called with each sample.
	Sampled func(Sample)
}

// A Sample is a program with its descendants at one moment.
type Sample struct {
	At      time.Duration // on its clock
	Paused  bool          // no time has passed since the last
	CPU     float64       // cores in use
	CPUTime time.Duration
	Memory  uint64 // resident bytes
	// Reading is what a Follower makes of Input.
	Reading Reading
	Input   Snapshot
}

// A process is one member of a program, as it was measured.
type process struct {
	id      int
	name    string
	cpuTime time.Duration // with that of the children that it has waited for, if countsChildren
	memory  uint64
}

// Watch samples a program at once and from then on, until stop is called. That waits for any call of Sampled.
func Watch(p Program) (stop func()) {
	w := &watch{Program: p, files: newOpenFiles(p.Dir, p.Words), cpuTimes: []cpuSample{{}}}
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		defer shared.forget(p.Session)
		for {
			if sample, alive := w.sample(); alive {
				p.Sampled(sample)
			}
			// All watches wake together, which costs less than each by itself.
			period := shared.period()
			select {
			case <-stopping:
				return
			case <-time.After(time.Until(time.Now().Add(period * 3 / 2).Truncate(period))):
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}

type cpuSample struct{ at, cpuTime time.Duration }

type watch struct {
	Program
	files    *openFiles
	follower Follower

	cpuTimes  []cpuSample   // over the last cpuWindow; never empty
	exitedCPU time.Duration // of the members that ended with no other member waiting for them
	sumFell   bool

	ownShare   float64 // of the members' summed memory, counting shared pages once; zero if unknown
	shareDueAt time.Time
}

func (w *watch) sample() (s Sample, alive bool) {
	var members []process
	for _, id := range shared.members(w.Session) {
		if p, ok := measure(id); ok {
			members = append(members, p)
		}
	}
	last := w.cpuTimes[len(w.cpuTimes)-1]
	s = Sample{At: w.Clock(), CPUTime: last.cpuTime, Memory: w.memory(members)}
	if s.Paused = s.At == last.at; s.Memory == 0 || s.Paused {
		return s, s.Memory > 0
	}

	s.CPUTime = w.cpuTime(members, last.cpuTime)
	for len(w.cpuTimes) > 1 && s.At-w.cpuTimes[1].at >= cpuWindow {
		w.cpuTimes = w.cpuTimes[1:]
	}
	from := w.cpuTimes[0]
	s.CPU = min(float64(s.CPUTime-from.cpuTime)/float64(s.At-from.at), float64(runtime.NumCPU()))
	w.cpuTimes = append(w.cpuTimes, cpuSample{s.At, s.CPUTime})

	if w.NeedsReading() {
		s.Input = w.files.snapshot(members, s.At)
		s.Reading = w.follower.See(s.Input)
	}
	return s, true
}

// cpuTime returns the members' total, which is never less than before.
//
// The sum falls for one sample if a child is waited for between the two being
// measured, and for good if one ends that no member waits for.
func (w *watch) cpuTime(members []process, before time.Duration) time.Duration {
	sum := w.exitedCPU
	for _, p := range members {
		sum += p.cpuTime
	}
	fell := sum < before
	if fell && (w.sumFell || !countsChildren) {
		w.exitedCPU += before - sum
	}
	w.sumFell = fell
	return max(sum, before)
}

// memory returns the members' total. Forked workers share most of their pages,
// but counting those once is slow, so the proportion is found only now and then.
func (w *watch) memory(members []process) uint64 {
	var sum, largest uint64
	for _, p := range members {
		sum, largest = sum+p.memory, max(largest, p.memory)
	}
	if sum-largest < minShared {
		return sum
	}
	if began := time.Now(); began.After(w.shareDueAt) {
		w.ownShare = float64(proportionalMemory(members)) / float64(sum)
		// The cost is spread so that all the watches together spend a thousandth of the time on this.
		w.shareDueAt = began.Add(min(time.Since(began)*1000*time.Duration(shared.watches()), 10*time.Minute))
	}
	if w.ownShare == 0 {
		return sum
	}
	return max(uint64(float64(sum)*min(w.ownShare, 1)), largest)
}
