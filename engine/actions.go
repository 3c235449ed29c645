package engine

import "time"

func (e *Engine) apply(action Action, j *job) {
	if j.removed || e.closing && action != Cancel {
		return
	}
	switch action {
	case Start:
		e.start(j)
	case Pause:
		e.pause(j)
	case TogglePause:
		if j.State == Paused {
			e.start(j)
		} else {
			e.pause(j)
		}
	case Cancel:
		e.cancel(j)
	case Toggle:
		if j.State == Running || j.State == Waiting {
			e.cancel(j)
		} else {
			e.start(j)
		}
	case Remove:
		e.cancel(j)
		j.removed = true
		e.attendFamily(j)
	case Raise:
		e.setPriority(j, j.Priority+1)
	case Lower:
		e.setPriority(j, j.Priority-1)
	}
}

// setState is the only way that a job's state changes. Each change is shown,
// even if another follows in the same turn.
func (e *Engine) setState(j *job, state State, reason string) {
	if j.computing() {
		j.clock(time.Now())
	}
	if j.State.Alive() {
		e.alive--
	}
	if state.Alive() {
		e.alive++
	}
	j.State, j.Reason = state, reason
	e.attendFamily(j)
	if j.computing() {
		e.steer(j)
	}
	e.saveSoon(j)
	if state == Waiting && reason == "" {
		e.touch(j) // schedule is about to start it, or say why not
		return
	}
	j.touched = false
	e.show(j)
}

func (e *Engine) attendFamily(j *job) {
	e.attend(j)
	for _, dependant := range j.dependants {
		e.attend(dependant)
	}
}

func (e *Engine) start(j *job) {
	switch {
	case j.State == Paused && j.computing():
		e.setState(j, Running, "")
		return
	case j.State == Done || j.State == Running || j.State == Waiting || j.removed:
		return
	case j.State == Ready && j.spec.Delay > 0:
		j.NotBefore = time.Now().Add(j.spec.Delay)
	case j.State == Cancelled || j.State == Failed:
		if j.Retried > 0 { // a new start by hand owes no back-off
			j.NotBefore = time.Time{}
		}
		j.Retried = 0
	}
	if j.firstStart.IsZero() {
		j.firstStart = time.Now()
	}
	j.Blocked, j.Err, j.Stack, j.ExitCode = false, nil, "", 0
	e.setState(j, Waiting, "")
	for _, prerequisite := range j.prerequisites {
		if prerequisite.State == Ready || prerequisite.State == Interrupted {
			e.start(prerequisite)
		}
	}
	for _, dependant := range j.dependants {
		if dependant.Blocked {
			e.start(dependant)
		}
	}
}

func (e *Engine) pause(j *job) {
	if j.State == Running && !j.Stopping || j.State == Waiting {
		if j.computing() {
			j.sample(time.Now())
		}
		j.Rate, j.Stalled = 0, false
		e.setState(j, Paused, "")
	}
}

func (e *Engine) cancel(j *job) {
	// The user's first cancel overrides a timeout, which would be retried.
	if j.Stopping && !j.attempt.stop.timeout {
		j.attempt.kill()
		return
	}
	e.stop(j, stop{state: Cancelled})
}

// stop ends a job that is alive: at once, or when its task has returned.
func (e *Engine) stop(j *job, why stop) {
	switch {
	case j.computing():
		a := j.attempt
		a.stop, j.Stopping = &why, true
		a.cancel()
		a.changes.Add(1)
		// Any other task has stopped before the next tick, and a frame that said
		// "stopping" would only delay the one that says so.
		if j.needs.External || !e.active(j) {
			e.touch(j)
		}
	case j.State.Alive():
		e.setState(j, why.state, why.reason)
	}
}

func (e *Engine) setPriority(j *job, priority int) {
	if j.State == Done {
		return
	}
	j.Priority = min(max(priority, MinPriority), MaxPriority)
	if j.computing() {
		e.steer(j)
	}
	e.saveSoon(j)
	e.touch(j)
}

func (e *Engine) setSuspended(suspended bool) {
	e.suspended = suspended
	for _, j := range e.jobs {
		e.attend(j)
		if j.computing() {
			j.clock(time.Now())
			e.steer(j)
		}
	}
}

func (e *Engine) beginClosing() {
	e.closing = true
	for _, j := range e.jobs {
		if !j.Stopping {
			e.stop(j, stop{state: Interrupted})
		}
		if j.SaveError != "" { // there may be room by now
			e.saveSoon(j)
		}
		e.attend(j)
	}
}
