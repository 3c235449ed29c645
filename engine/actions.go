package engine

import (
	"slices"
	"time"
)

// An Action is something to do to a job. One that does not suit the job's
// state does nothing.
type Action string

// The actions.
const (
	// Start starts a job or continues it, and with it any prerequisite that is
	// ready or interrupted and any dependant that failed because it did.
	Start Action = "start"
	// Pause holds a running or waiting job. Start undoes it.
	Pause Action = "pause"
	// Cancel stops a job, which can be continued. A second Cancel kills an External one.
	Cancel Action = "cancel"
	// Interrupt stops a job as the end of its process would, so that its dependants do not fail.
	Interrupt Action = "interrupt"
	// Remove cancels a job, forgets it and deletes it from the store.
	Remove Action = "remove"
	// Raise and Lower change the priority by one.
	Raise Action = "raise"
	Lower Action = "lower"
	// SetPriority sets it; see [Command].
	SetPriority Action = "set-priority"
	// Send passes a message to a running task; see [Worker.OnMessage].
	Send Action = "send"
)

// Do has the loop apply an action to jobs, in the order of the calls.
// It does not wait for the outcome, and ignores unknown IDs.
func (e *Engine) Do(action Action, ids ...ID) {
	command := Command{Action: action, IDs: slices.Clone(ids)}
	e.post(func() { e.applyAll(command) })
}

// A Command is an action on some jobs, with what that action needs.
type Command struct {
	Action   Action
	IDs      []ID
	Priority int    // for SetPriority
	Message  string // for Send
	// Choose, if set, takes the place of Action. It picks an action for each job from
	// its status, which cannot change meanwhile. The loop calls it, so it must be quick.
	Choose func(*Status) Action
}

// Apply is Do that waits for the loop, and returns the IDs that the engine does not have.
func (e *Engine) Apply(command Command) (unknown []ID) {
	if !e.call(func() { unknown = e.applyAll(command) }) {
		return command.IDs
	}
	return unknown
}

// applyAll returns the IDs that the engine does not have.
func (e *Engine) applyAll(command Command) (unknown []ID) {
	var starting []*job
	for _, id := range command.IDs {
		j, action := e.byID[id], command.Action
		if j == nil {
			unknown = append(unknown, id)
			continue
		}
		if command.Choose != nil {
			action = command.Choose(e.status(j))
		}
		switch {
		case j.removed || e.closing && action != Cancel:
		case action == Start:
			starting = append(starting, j)
		default:
			e.apply(action, j, command)
		}
	}
	e.startAll(starting)
	return unknown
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
	case j.state == Paused && j.computing() && j.attempt.held.Cores == 0:
		e.setState(j, Running, "")
		return
	case j.state == Done || j.state == Running || j.state == Waiting || j.outcome != nil:
		return
	case j.state == Ready:
		j.notBefore = j.firstStartAt(now)
	case j.state == Cancelled || j.state == Failed:
		if j.retried > 0 { // a start by hand does not wait for a back-off
			j.notBefore = time.Time{}
		}
		j.retried = 0
	}
	if j.firstStart.IsZero() {
		j.firstStart = now
	}
	j.blocked, j.failure = false, nil
	j.findBlocker()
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
	// A second cancel kills. A job that is stopping for a timeout, or is to restart, has not had its first.
	if a := j.attempt; j.stopping() && !a.stop.timeout && !a.restart {
		a.kill()
		return
	}
	e.stop(j, ending{state: Cancelled})
}

// interrupt leaves alone a job that is stopping already, unless that would then run again.
func (e *Engine) interrupt(j *job) {
	if a := j.attempt; !j.stopping() || a.restart || a.stop.timeout && j.retried < j.spec.Retries {
		e.stop(j, ending{state: Interrupted})
	}
}

// stop ends a job that is alive: at once, or when its task has returned.
func (e *Engine) stop(j *job, why ending) {
	switch {
	case j.computing():
		a := j.attempt
		a.stop, a.restart = &why, false
		a.cancel()
		a.notifyWorkers()
		e.markPending(j)
		// A running built-in task stops within milliseconds. Showing it as stopping
		// would only delay the frame that shows it as stopped.
		if j.needs.External || !e.active(j) {
			e.markChanged(j)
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
		e.updateWorkers(j)
	}
	e.saveSoon(j)
	e.markChanged(j)
}
