package manager

import (
	"os"
	"runtime"
	"runtime/debug"
	"sync"
)

// SpareProcs is how many goroutines can run while every core computes. With
// none, a key waits for the Go scheduler to preempt a worker.
const SpareProcs = 2

// MachineCores is how many cores the process may use. It is read before GOMAXPROCS is raised.
var MachineCores = sync.OnceValue(func() int { return runtime.GOMAXPROCS(0) })

func raiseProcs(cores int) {
	if runtime.GOMAXPROCS(0) < cores+SpareProcs {
		runtime.GOMAXPROCS(cores + SpareProcs)
	}
}

// PostponeFirstCollection lets the heap reach 16 MB, not 4, before garbage is first
// collected. While every core computes, a collection adds some 5 ms to a short job.
func PostponeFirstCollection() {
	if os.Getenv("GOGC") == "" {
		garbage := new([64]byte)
		runtime.AddCleanup(garbage, func(percent int) { debug.SetGCPercent(percent) }, debug.SetGCPercent(400))
	}
}

// conserveMemory has the garbage collector run more often in a process that has
// very many jobs, whose heap it would otherwise let grow to twice their size.
func conserveMemory(jobs int) {
	if jobs > 20_000 {
		collectOften()
	}
}

var collectOften = sync.OnceFunc(func() {
	const growthPercent = 20
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(growthPercent)
	}
})
