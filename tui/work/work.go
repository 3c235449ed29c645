// Package work runs ordinary Go functions under a live progress display.
//
//	err := work.Each(ctx, "resize", files, resize)
//
// It is used like errgroup. Each call of [Each], [Map] or [Group.Go] is a job,
// with a row on standard error below whatever the program prints, or plain
// lines if that is no terminal. Calls may overlap and nest.
//
// A function is told to stop through its context: by its caller's, by the job's
// key, or by Ctrl-C, which stops every job. No call returns before the functions
// that it started have. A second Ctrl-C ends the program at once.
package work

import (
	"context"
	"errors"
	"fmt"
	"runtime"
)

// An Option changes how a job is run.
type Option func(*options)

type options struct {
	limit               int // zero for the default
	failFast, resumable bool
	err                 error
}

// Limit runs at most n functions at once; a negative n means no limit. The default
// is GOMAXPROCS for [Each] and [Map], and none for a [Group].
func Limit(n int) Option {
	return func(o *options) {
		if o.limit = n; n == 0 {
			o.err = errors.New("work.Limit(0) would let nothing run")
		}
	}
}

// FailFast has the first failure stop the other functions.
func FailFast() Option { return func(o *options) { o.failFast = true } }

// Resumable has [Each] or [Map] skip the items that an unfinished run completed,
// even one that was killed. Once all are done, the next run starts afresh.
//
// A run is known by the program's name, the job's name and the working
// directory. An item is known by its value, with all that it points to, which
// must hold no function or channel. Map's results are kept as JSON, and a type
// that JSON would change, such as one with an unexported field, is refused.
func Resumable() Option { return func(o *options) { o.resumable = true } }

func applyOptions(list []Option) (o options) {
	for _, apply := range list {
		apply(&o)
	}
	return o
}

// Each calls do with every item, several at once and in their order, as a job
// called name. A failure or a panic fails its item alone.
//
// It returns nil if every call did. Otherwise the error joins an [*ItemError]
// for each that failed and, if the job was stopped first, the cause of that.
// The cause of a key or Ctrl-C matches [context.Canceled].
func Each[T any](ctx context.Context, name string, items []T, do func(context.Context, T) error, options ...Option) error {
	return runItems[T, struct{}](ctx, name, items, nil, applyOptions(options), func(ctx context.Context, i int) error {
		return do(ctx, items[i])
	})
}

// Map is [Each] for a function with a result. It returns the results in the
// items' order, also with an error; an item that is not done has the zero value.
func Map[T, R any](ctx context.Context, name string, items []T, do func(context.Context, T) (R, error), options ...Option) ([]R, error) {
	results := make([]R, len(items))
	return results, runItems(ctx, name, items, results, applyOptions(options), func(ctx context.Context, i int) error {
		result, err := do(ctx, items[i])
		if err == nil {
			results[i] = result
		}
		return err
	})
}

func runItems[T, R any](ctx context.Context, name string, items []T, results []R, o options, do func(context.Context, int) error) error {
	if o.err != nil {
		return o.err
	}
	j := &job{
		name: name, total: len(items), width: o.limit, failFast: o.failFast, do: do,
		describe: func(i int) string { return describe(items[i]) },
	}
	if o.limit == 0 {
		j.width = runtime.GOMAXPROCS(0)
	} else if o.limit < 0 {
		j.width = len(items)
	}
	if !o.resumable {
		return j.run(ctx)
	}
	finish, err := resume(j, items, results)
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return finish(j.run(ctx))
}
