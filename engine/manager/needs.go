package manager

import "github.com/quern-tui/quern/engine"

// Needs asks a job's task what it needs of this machine.
func Needs(spec engine.Spec) engine.Needs {
	if task, ok := spec.Task.(engine.Demanding); ok {
		return task.Needs(engine.Limits{Cores: MachineCores(), Memory: 1 << 62})
	}
	return engine.Needs{}
}

// IsOneShot reports whether a job's output makes it impossible to continue.
func IsOneShot(spec engine.Spec) bool {
	return spec.Output == "" && Needs(spec).Output == engine.OutputStream
}

// WantsStdout reports whether a job writes data that only standard output can take.
func WantsStdout(spec engine.Spec) bool {
	needs := Needs(spec)
	return spec.Output == "" && needs.Output != engine.OutputValues && !needs.OutputOptional
}
