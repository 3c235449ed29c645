package tui

import (
	"fmt"
	"time"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/stats"
)

// epoch is when a synctest bubble begins.
func epoch() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func inState(job engine.Status, state engine.State, reason string) engine.Status {
	job.State, job.Reason, job.Rate, job.ETA = state, reason, 0, 0
	if state == engine.Done {
		job.Progress, job.HasProgress = 1, true
	}
	return job
}

func plainJob(id engine.ID, name string, state engine.State) engine.Status {
	return engine.Status{ID: id, Name: name, Line: name + " 10", State: state, Priority: 1, Created: epoch()}
}

func primesJob() engine.Status {
	job := plainJob(1, "primes", engine.Running)
	job.Line, job.Progress, job.HasProgress = "primes 1e12", 0.472, true
	job.Elapsed, job.ETA, job.Rate, job.Saved = 21*time.Second, 24*time.Second, 22e9, epoch().Add(-3*time.Second)
	job.Speeds = []float64{2, 5, 7, 7, 6, 7, 7, 5, 5, 5, 5, 5}
	job.Report = engine.Report{Summary: "455,052,511 primes through 1e10", Values: engine.Values{
		engine.Int("current", 10_000_000_000), engine.Int("count", 455_052_511), engine.Int("highest", 9_999_999_967),
		engine.Ints("last", []uint64{
			9999999707, 9999999769, 9999999781, 9999999787, 9999999817, 9999999833, 9999999851, 9999999881, 9999999929, 9999999967,
		}),
	}}
	return job
}

func shapesJob() engine.Status {
	job := plainJob(2, "polyominoes", engine.Running)
	job.Line, job.Progress, job.HasProgress = "polyominoes 30", 0.229, true
	job.Elapsed, job.ETA, job.Speeds = 18100*time.Millisecond, 62*time.Second, []float64{4, 4, 5, 3}
	job.Report = engine.Report{
		Summary: "4,655 free of size 10", Step: "n = 11",
		Values: engine.Values{engine.Int("n", 10), engine.Int("free", 4655), engine.Int("fixed", 36446)},
		Table: stats.Table{Header: []string{"n", "free", "one-sided", "fixed"}, Rows: [][]string{
			{"1", "1", "1", "1"}, {"2", "1", "1", "2"}, {"3", "2", "2", "6"}, {"4", "5", "7", "19"}, {"5", "12", "18", "63"},
			{"6", "35", "60", "216"}, {"7", "108", "196", "760"}, {"8", "369", "704", "2725"},
			{"9", "1285", "2500", "9910"}, {"10", "4655", "9189", "36446"},
		}},
		Pictures: []string{".##/##./.#.", "#.#/###", "###/.#./.#.", "#../##./.##", ".#./###/.#.", "####/#..."},
	}
	return job
}

func programJob(id engine.ID) engine.Status {
	job := plainJob(id, "train", engine.Running)
	job.Line, job.External, job.Elapsed = "train: exec python train.py", true, 5*time.Second
	return job
}

// everyState has a job for each way that a row can look.
func everyState() []engine.Status {
	variant := func(id engine.ID, name string, change func(*engine.Status)) engine.Status {
		job := primesJob()
		job.ID, job.Name = id, name
		change(&job)
		return job
	}
	state := func(state engine.State, reason string) func(*engine.Status) {
		return func(job *engine.Status) { *job = inState(*job, state, reason) }
	}
	unnamed, asking := programJob(14), programJob(15)
	unnamed.Name, unnamed.Line = "exec", "exec --every 'a b' --no-shell python3 sweep.py --rate 0.01 --seed 7"
	unnamed.EstimatedETA, unnamed.Report.Usage = 90*time.Second, stats.Usage{CPU: 1.9, Memory: 600e6, CPUTime: 9 * time.Second, PeakMemory: 650e6}
	asking.Report.AwaitsInput, asking.Report.Tail = true, "Overwrite? "
	pausing := variant(16, "slow to pause", state(engine.Paused, ""))
	pausing.Pausing = true
	stopping := programJob(10)
	stopping.Stopping = true
	return []engine.Status{
		variant(1, "urgent", func(job *engine.Status) { job.Priority = 3 }),
		shapesJob(),
		variant(3, "paused", state(engine.Paused, "")),
		variant(4, "finished", state(engine.Done, "")),
		variant(5, "broken", state(engine.Failed, "exit status 3")),
		variant(6, "slow", state(engine.Cancelled, "timed out after 5s")),
		variant(7, "yesterday", state(engine.Interrupted, "")),
		variant(8, "queued", state(engine.Waiting, "for urgent")),
		plainJob(9, "fresh", engine.Ready),
		stopping,
		variant(11, "stuck", func(job *engine.Status) { job.Stalled = true }),
		variant(12, "unsaved", func(job *engine.Status) { job.SaveError = "no space left on device" }),
		variant(13, "remote", func(job *engine.Status) { job.Owner = engine.Owner{Host: "attic.example", PID: 4242, Remote: true} }),
		unnamed, asking, pausing,
	}
}

func manyJobs(n int) []engine.Status {
	jobs := make([]engine.Status, n)
	for i := range jobs {
		jobs[i] = primesJob()
		jobs[i].ID, jobs[i].Name, jobs[i].Progress = engine.ID(i+1), fmt.Sprint("job-", i+1), float64(i%100)/100
	}
	return jobs
}

func numberedLines(from, to int) (lines []string) {
	for i := from; i <= to; i++ {
		lines = append(lines, fmt.Sprintf("line %d.", i))
	}
	return lines
}

// sweep is programs without names: the first third done, two running, and the rest waiting.
func sweep(n int) []engine.Status {
	jobs := make([]engine.Status, n)
	for i := range jobs {
		job := programJob(engine.ID(i + 1))
		job.Name, job.Line = "exec", fmt.Sprint("exec python3 train.py --model resnet --seed ", i+1)
		switch {
		case i < n/3:
			job = inState(job, engine.Done, "")
		case i >= n/3+2:
			job = inState(job, engine.Waiting, "for a core")
			job.Elapsed, job.EstimatedETA = 0, time.Minute
		default:
			job.EstimatedETA = 30 * time.Second
		}
		jobs[i] = job
	}
	return jobs
}
