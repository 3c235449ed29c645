// Package engine runs long computations side by side. It knows no particular
// task and no user interface.
//
// # Writing a task
//
// A [Task] is one method, which is given a [Worker]. It calls [Worker.Yield] every
// millisecond or so, and gains pause, cancel and a fair share of the cores. It tells
// what it has found in a [Report] of [Values]. [Keep] adds checkpoints, and [Divide]
// spreads a [Plan] over every core and every machine.
//
// A task whose work is done by other processes says so in its [Needs]. It takes
// pauses through [Worker.OnSignal], and can run many parts with [Worker.Reserve]
// and a [Subtask] for each.
//
// # Running tasks
//
// An [Engine] runs tasks as jobs. [Engine.Add] takes a [Spec] for each, [Engine.Do]
// applies an [Action], and a [Subscription] brings each job's [Status] as it changes.
// With a [Store], jobs outlive the process.
//
// One goroutine, the loop, owns all job state. It never computes, and never waits
// for a disk, a child or a subscriber:
//
//	callers   ── commands ────▶ the loop     Add, Do, Close
//	the loop  ── pause, stop ─▶ workers      read by Yield
//	workers   ── reports ─────▶ the loop     the latest, sampled ten times a second
//	workers   ── events ──────▶ subscribers  milestones and log lines
//	the loop  ── statuses ────▶ subscribers  every state change; the latest progress
//	the loop  ── saves ───────▶ the store    on a goroutine for each write
package engine
