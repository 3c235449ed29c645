package manager

import "github.com/quern-tui/quern/engine"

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
