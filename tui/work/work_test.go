package work_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/quern-tui/quern/tui/work"
)

func TestMain(m *testing.M) {
	os.Setenv("TERM", "dumb") // in case the tests run on a terminal
	goleak.VerifyTestMain(m)
}

func count(n int) (items []int) {
	for i := range n {
		items = append(items, i)
	}
	return items
}

func untilStopped(ctx context.Context) error {
	<-ctx.Done()
	return ctx.Err()
}

func TestAFailureOfAnyKindFailsItsItemAlone(t *testing.T) {
	results, err := work.Map(t.Context(), "job", []string{"a", "missing", "panic", "exit", "b"}, func(_ context.Context, item string) (string, error) {
		switch item {
		case "missing":
			return "junk", fmt.Errorf("opening: %w", fs.ErrNotExist)
		case "panic":
			panic("boom")
		case "exit":
			runtime.Goexit()
		}
		return item + item, nil
	}, work.Limit(1))
	const want = "job missing: opening: file does not exist\njob panic: panic: boom\njob exit: it ended its goroutine without returning"
	if !slices.Equal(results, []string{"aa", "", "", "", "bb"}) || fmt.Sprint(err) != want {
		t.Fatalf("got %q, %v", results, err)
	}
	item, _ := errors.AsType[*work.ItemError](err)
	panicked, _ := errors.AsType[*work.PanicError](err)
	if !errors.Is(err, fs.ErrNotExist) || errors.Is(err, context.Canceled) || item.Index != 1 || !strings.Contains(panicked.Stack, "work_test.go") {
		t.Errorf("got %+v and %+v", item, panicked)
	}
}

func TestManyFailuresMakeAShortMessage(t *testing.T) {
	last := errors.New("the last")
	err := work.Each(t.Context(), "job", count(5000), func(_ context.Context, i int) error {
		if i == 4999 {
			return last
		}
		return fs.ErrInvalid
	})
	if !errors.Is(err, last) || !strings.HasSuffix(err.Error(), "job 9: invalid argument\nand 4,990 more") {
		t.Errorf("got %.500v", err)
	}
}

func TestLimitIsReachedAndNeverPassed(t *testing.T) {
	const limit = 200
	var running atomic.Int32
	full := make(chan struct{})
	fill := sync.OnceFunc(func() { close(full) })
	err := work.Each(t.Context(), "job", count(3*limit), func(context.Context, int) error {
		defer running.Add(-1)
		switch n := running.Add(1); {
		case n == limit:
			fill()
		case n > limit:
			return errors.New("too many")
		}
		<-full
		return nil
	}, work.Limit(limit))
	if err != nil {
		t.Error(err)
	}
}

func TestFailFastStopsTheOthersAndReturnsOnlyTheFailure(t *testing.T) {
	var started atomic.Int32
	err := work.Each(t.Context(), "job", count(100), func(ctx context.Context, i int) error {
		if started.Add(1); i == 1 {
			return fs.ErrInvalid
		}
		return untilStopped(ctx)
	}, work.Limit(2), work.FailFast())
	if fmt.Sprint(err) != "job 1: invalid argument" || started.Load() != 2 {
		t.Errorf("%d started: %v", started.Load(), err)
	}

	g := work.NewGroup(t.Context(), work.FailFast(), work.Limit(2))
	g.Go("slow", untilStopped)
	g.Go("bad", func(context.Context) error { return fs.ErrInvalid })
	g.Go("late", func(context.Context) error { return errors.New("it ran") })
	if err := g.Wait(); fmt.Sprint(err) != "bad: invalid argument" {
		t.Errorf("got %v", err)
	}
}

func TestTheCallersContextReachesTheItemsAndStopsThem(t *testing.T) {
	type key struct{}
	why := errors.New("enough")
	ctx, cancel := context.WithCancelCause(context.WithValue(t.Context(), key{}, "mine"))
	var started atomic.Int32
	err := work.Each(ctx, "job", count(100), func(ctx context.Context, _ int) error {
		if started.Add(1); ctx.Value(key{}) == "mine" {
			cancel(why)
		}
		return ctx.Err()
	}, work.Limit(1))
	if !errors.Is(err, context.Canceled) || !errors.Is(err, why) || started.Load() != 1 {
		t.Errorf("%d started: %v", started.Load(), err)
	}

	ctx, stop := context.WithTimeout(t.Context(), time.Millisecond)
	defer stop()
	g := work.NewGroup(ctx)
	g.Go("outer", func(ctx context.Context) error {
		return work.Each(ctx, "inner", count(9), func(ctx context.Context, _ int) error { return untilStopped(ctx) })
	})
	if err := g.Wait(); fmt.Sprint(err) != "outer: context deadline exceeded" {
		t.Errorf("got %v", err)
	}
}

// resumed runs a resumable Map in which one item fails, and returns the items that it called.
func resumed[T any](t *testing.T, name string, items []T, bad int) (called []T, results []string) {
	t.Helper()
	results, err := work.Map(t.Context(), name, items, func(_ context.Context, item T) (string, error) {
		if called = append(called, item); len(called) == bad {
			return "", fs.ErrInvalid
		}
		return fmt.Sprint(item, "\xff"), nil
	}, work.Resumable(), work.Limit(1))
	if (err != nil) != (bad > 0) {
		t.Fatalf("got %v", err)
	}
	return called, results
}

func TestAFailureInsideAStoppedJobIsReturned(t *testing.T) {
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	err := work.Each(ctx, "outer", count(1), func(ctx context.Context, _ int) error {
		return work.Each(ctx, "inner", count(3), func(ctx context.Context, i int) error {
			if i == 0 {
				return fs.ErrPermission
			}
			stop()
			return untilStopped(ctx)
		}, work.Limit(1))
	})
	if !errors.Is(err, fs.ErrPermission) || !errors.Is(err, context.Canceled) {
		t.Error(err)
	}
}

func TestCtrlCIsReturnedThoughEveryItemIsDone(t *testing.T) {
	if signal.Ignored(os.Interrupt) {
		t.Skip("the tests run in the background of a script")
	}
	err := work.Each(t.Context(), "job", count(1), func(ctx context.Context, _ int) error {
		_ = syscall.Kill(os.Getpid(), syscall.SIGINT)
		<-ctx.Done()
		return nil
	})
	if !errors.Is(err, work.ErrInterrupted) {
		t.Error(err)
	}
}

func TestANilPointerAsAnErrorFailsItsItemAlone(t *testing.T) {
	err := work.Each(t.Context(), "job", count(1), func(context.Context, int) error { return (*fs.PathError)(nil) })
	if _, panicked := errors.AsType[*work.PanicError](err); !panicked {
		t.Error(err)
	}
}

func TestResumableKnowsItemsByTheirValue(t *testing.T) {
	t.Setenv("QUERN_HOME", t.TempDir())
	resumed(t, "job", []string{"a", "twice", "\xfe", "twice"}, 4)
	if called, _ := resumed(t, "another", []string{"a"}, 0); len(called) != 1 {
		t.Error("another job's items were skipped")
	}
	t.Run("elsewhere", func(t *testing.T) {
		t.Chdir(t.TempDir())
		if called, _ := resumed(t, "job", []string{"a"}, 0); len(called) != 1 {
			t.Error("another directory's items were skipped")
		}
	})

	items := []string{"twice", "\xfd", "\xfe", "twice", "a"}
	called, results := resumed(t, "job", items, 0)
	if !slices.Equal(called, []string{"\xfd", "twice"}) || strings.Join(results, "") != "twice\xff\xfd\xff\xfe\xfftwice\xffa\xff" {
		t.Errorf("called %q for %q", called, results)
	}
	if called, _ := resumed(t, "job", items, 0); len(called) != len(items) {
		t.Errorf("after a finished run, only %q were called", called)
	}
}

func TestResumableReadsEveryPartOfAnItem(t *testing.T) {
	t.Setenv("QUERN_HOME", t.TempDir())
	type trial struct {
		name string
		rate *float64
		tags map[string]any
		at   time.Time
	}
	now := time.Now()
	first := func() trial { return trial{"a", new(0.1), map[string]any{"x": 1, "y": "z"}, now} }
	others := []trial{first(), first(), first(), first()}
	others[0].name, *others[1].rate, others[2].tags["x"], others[3].at = "b", 0.2, uint(1), now.Add(1)
	resumed(t, "job", []trial{first(), {}}, 2)
	same := first()
	same.at = now.Round(0) // as another process has it
	if called, _ := resumed(t, "job", append(others, same), 0); !reflect.DeepEqual(called, others) {
		t.Errorf("called %v", called)
	}
}

func TestWhatCannotBeResumedRightlyIsRefused(t *testing.T) {
	t.Setenv("QUERN_HOME", t.TempDir())
	ctx := t.Context()
	type private struct{ n int }
	type ring struct{ next *ring }
	loop := &ring{}
	loop.next = loop
	_, hidden := work.Map(ctx, "job", count(1), func(context.Context, int) (private, error) { return private{1}, nil }, work.Resumable())
	for want, err := range map[string]error{
		"unexported field": hidden,
		"holds a func()":   work.Each(ctx, "job", []func(){func() {}}, func(context.Context, func()) error { return nil }, work.Resumable()),
		"refers to itself": work.Each(ctx, "job", []*ring{loop}, func(context.Context, *ring) error { return nil }, work.Resumable()),
		"already running": work.Each(ctx, "job", count(1), func(ctx context.Context, _ int) error {
			return work.Each(ctx, "job", count(1), func(context.Context, int) error { return nil }, work.Resumable())
		}, work.Resumable()),
		"not for a Group": work.NewGroup(ctx, work.Resumable()).Wait(),
		"nothing run":     work.Each(ctx, "job", count(1), nil, work.Limit(0)),
	} {
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestItLinksNeitherCobraNorNATS(t *testing.T) {
	packages, err := exec.Command("go", "list", "-deps", ".").Output()
	if list := string(packages); err != nil || strings.Contains(list, "cobra") || strings.Contains(list, "nats-io") {
		t.Errorf("%v\n%s", err, list)
	}
}
