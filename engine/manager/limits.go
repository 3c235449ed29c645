package manager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/socket"
	"github.com/quern-tui/quern/engine/store"
)

// The limits that every machine has. Any other name is the user's own.
const (
	CoresLimit  = "cores"
	MemoryLimit = "memory"
)

// A Limit is how much of something the jobs of this machine may hold at once.
type Limit struct {
	Name       string
	Size, Used uint64
}

// SetLimit sets a limit of this machine, lastingly, and returns once every
// process obeys it. Zero gives cores and memory their default back.
func (j *Jobs) SetLimit(name string, size uint64) error {
	if err := j.needStore(); err != nil {
		return err
	}
	if err := j.store.SetLimit(name, size); err != nil {
		return fmt.Errorf("storing the limit: %w", err)
	}
	var errs []error
	for _, h := range j.store.Holders() {
		ctx, cancel := context.WithTimeout(j.ctx, answerTimeout)
		peer, err := j.connectTo(ctx, h)
		if err == nil {
			err = peer.loadLimits(ctx)
		}
		if cancel(); errors.Is(err, context.DeadlineExceeded) {
			errs = append(errs, fmt.Errorf("the limit is set, but process %d does not answer, and keeps to the old one", h.PID))
		}
	}
	return errors.Join(errs...)
}

// Limits returns the cores, the memory, and each named limit that is set or in use.
func (j *Jobs) Limits() ([]Limit, error) {
	if err := j.needStore(); err != nil {
		return nil, err
	}
	set, err := j.store.Limits()
	if err != nil {
		return nil, err
	}
	e := engine.New(engine.Options{Cores: MachineCores(), SlotDir: j.slotDir})
	defer e.Close()
	e.SetLimits(splitLimits(set))
	in := e.Inspect()
	limits := []Limit{{Name: CoresLimit, Size: uint64(in.Limits.Cores)}, {Name: MemoryLimit, Size: cmp.Or(set[MemoryLimit], in.Limits.Memory)}}
	for _, named := range in.Named {
		limits = append(limits, Limit{Name: named.Name, Size: uint64(named.Size), Used: uint64(named.Used)})
	}
	for _, h := range j.store.Holders() {
		ctx, cancel := context.WithTimeout(j.ctx, answerTimeout)
		if h.Queue {
			if peer, err := j.connectTo(ctx, h); err == nil {
				in, _ := peer.inspect()
				limits[0].Used, limits[1].Used = limits[0].Used+uint64(len(in.Slots)), limits[1].Used+in.Memory
			}
		}
		cancel()
	}
	return limits, nil
}

func splitLimits(set map[string]uint64) (engine.Limits, map[string]int) {
	named := map[string]int{}
	for name, size := range set {
		if name != CoresLimit && name != MemoryLimit {
			named[name] = int(size)
		}
	}
	return engine.Limits{Cores: int(set[CoresLimit]), Memory: set[MemoryLimit]}, named
}

// WorkerLimits is for an engine that runs work for other machines, and so is no
// manager's. It returns this machine's [engine.Options.SlotDir], and a function
// that reads the arguments of [engine.Engine.SetLimits]. Both are nil without a store.
func (j *Jobs) WorkerLimits() (slotDir func() string, read func() (engine.Limits, map[string]int, error)) {
	if j.store == nil {
		return nil, nil
	}
	return j.slotDir, func() (engine.Limits, map[string]int, error) {
		set, err := j.store.Limits()
		limits, named := splitLimits(set)
		return limits, named, err
	}
}

// loadLimits applies the machine's. Cores and memory are the queue's alone.
func (r *runner) loadLimits() error {
	if r.jobs.store == nil {
		return nil
	}
	set, err := r.jobs.store.Limits()
	if err != nil {
		return err
	}
	limits, named := splitLimits(set)
	if !r.queue {
		limits = engine.Limits{}
	}
	raiseProcs(limits.Cores)
	r.engine.SetLimits(limits, named)
	return nil
}

// slotDir is where the processes that share a store on this machine lock their slots.
func (j *Jobs) slotDir() string {
	dir, err := socket.Dir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "slots-"+digest(store.Machine(), resolved(j.store.Root())))
}
