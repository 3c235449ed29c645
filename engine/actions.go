package engine

import "time"

// applyAll returns the IDs that the engine does not have.
func (e *Engine) applyAll(command Command) (unknown []ID) {
	var starting []*job
	for _, id := range command.IDs {
		switch j := e.byID[id]; {
		case j == nil:
			unknown = append(unknown, id)
		case j.removed || e.closing && command.Action != Cancel:
		default:
			if action := j.resolve(command.Action); action == Start {
				starting = append(starting, j)
			} else {
				e.apply(action, j, command)
			}
		}
	}
	e.startAll(starting)
	return unknown
}

// resolve replaces a toggle with the action that it means for the job.
func (j *job) resolve(action Action) Action {
	switch {
	case action == TogglePause && j.state != Paused:
		return Pause
	case action == Toggle && j.stopping() && !j.needs.External && !j.attempt.restart:
		return Start // it has as good as stopped, whereas a program may need killing
	case action == Toggle && (j.state == Running || j.state == Waiting):
		return Cancel
	case action == TogglePause || action == Toggle:
		return Start
	}
	return action
}

func (e *Engine) apply(action Action, j *job, command Command) {
	switch action {
	case Pause:
		e.pause(j)
	case Cancel:
		e.cancel(j)
	case Interrupt:
		e.interrupt(j)
	case Remove:
		e.cancel(j)
		j.removed = true
		e.markPending(j)
		e.tellDependants(j)
	case Raise:
		e.setPriority(j, j.priority+1)
	case Lower:
		e.setPriority(j, j.priority-1)
	case SetPriority:
		e.setPriority(j, command.Priority)
	case Send:
		if j.computing() && j.attempt.receive != nil {
			j.attempt.receive(command.Message)
		}
	}
}

// setState is the only way that a job's state changes. Each change is shown,
// even if another follows in the same turn.
func (e *Engine) setState(j *job, state State, reason string) {
	e.changeState(j, state, reason)
	e.saveSoon(j)
}

// changeState is setState for a change that the store need not be told of.
func (e *Engine) changeState(j *job, state State, reason string) {
	if j.computing() {
		j.clock(time.Now())
	}
	e.counts[j.state]--
	e.counts[state]++
	j.state, j.reason = state, reason
	e.noteWriter(j)
	e.markPending(j)
	e.tellDependants(j)
	if j.computing() {
		e.steer(j)
	}
	if state == Waiting && reason == "" {
		e.touch(j) // schedule is about to start it, or say why not
		return
	}
	j.touched = false
	e.show(j)
}

func (e *Engine) startAll(jobs []*job) {
	now := time.Now()
	for _, j := range e.startingWith(jobs) {
		e.start(j, now)
	}
}

func (e *Engine) start(j *job, now time.Time) {
	switch {
	case j.removed || j.taken:
		return
	case j.stopping():
		j.attempt.restart = !j.attempt.stop.timeout
		return
	case j.state == Paused && j.computing() && j.attempt.held.cores == 0:
		e.setState(j, Running, "")
		return
	case j.state == Done || j.state == Running || j.state == Waiting || j.outcome != nil:
		return
	case j.state == Ready:
		j.notBefore = j.firstStartAt(now)
	case j.state == Cancelled || j.state == Failed:
		if j.retried > 0 { // a new start by hand owes no back-off
			j.notBefore = time.Time{}
		}
		j.retried = 0
	}
	if j.firstStart.IsZero() {
		j.firstStart = now
	}
	j.blocked, j.failure = false, nil
	j.whyBlocked(true)
	if j.storedAsWaiting {
		e.changeState(j, Waiting, "")
	} else {
		e.setState(j, Waiting, "")
	}
}

func (e *Engine) pause(j *job) {
	if (j.state == Running || j.state == Waiting) && !j.stopping() && j.outcome == nil {
		if j.computing() {
			j.sample(time.Now())
		}
		e.setState(j, Paused, "")
	}
}

func (e *Engine) cancel(j *job) {
	// The user's first cancel overrides a timeout, which would be retried.
	if a := j.attempt; j.stopping() && !a.stop.timeout && !a.restart {
		a.kill()
		return
	}
	e.stop(j, stop{state: Cancelled})
}

func (e *Engine) interrupt(j *job) {
	if a := j.attempt; !j.stopping() || a.restart || a.stop.timeout && j.retried < j.spec.Retries {
		e.stop(j, stop{state: Interrupted})
	}
}

// stop ends a job that is alive: at once, or when its task has returned.
func (e *Engine) stop(j *job, why stop) {
	switch {
	case j.computing():
		a := j.attempt
		a.stop, a.restart = &why, false
		a.cancel()
		a.changes.Add(1)
		e.markPending(j)
		// Any other task has stopped before the next tick, and a frame that said
		// "stopping" would only delay the one that says so.
		if j.needs.External || !e.active(j) {
			e.touch(j)
		}
	case j.state.Alive() && j.outcome == nil:
		e.setState(j, why.state, why.reason)
	}
}

func (e *Engine) setPriority(j *job, priority int) {
	if j.state == Done || j.outcome != nil {
		return
	}
	j.priority = min(max(priority, MinPriority), MaxPriority)
	if j.computing() {
		e.steer(j)
	}
	e.saveSoon(j)
	e.touch(j)
}

func (e *Engine) setSuspended(suspended bool) {
	e.suspended, e.reschedule = suspended, true
	for _, j := range e.started {
		e.markPending(j)
		if j.computing() {
			j.clock(time.Now())
			e.steer(j)
		}
	}
}

func (e *Engine) beginClosing() {
	e.closing = true
	for j := range e.all {
		if j.storedAsWaiting && e.options.Release && !j.inFlight {
			j.folder = nil // the end of the process lets go of it, and it then reads as interrupted
		}
		e.interrupt(j)
		if j.saveError != "" { // there may be room by now
			e.saveSoon(j)
		}
		e.markPending(j)
	}
}
