// Command loops is the programs that bench times for package work, and the same
// written with errgroup and an mpb bar.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/sync/errgroup"

	"github.com/quern-tui/quern/tui/work"
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: loops each|resumable|map|errgroup[-sleep]")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, name string) error {
	name, sleeps := strings.CutSuffix(name, "-sleep")
	count, limit, do := 1_000_000, runtime.GOMAXPROCS(0), func(context.Context, int) error { return nil }
	if sleeps {
		count, limit, do = 10_000, 1000, func(ctx context.Context, _ int) error { time.Sleep(100 * time.Millisecond); return ctx.Err() }
	}
	items := make([]int, count)
	for i := range items {
		items[i] = i
	}

	switch name {
	case "each":
		return work.Each(ctx, name, items, do, work.Limit(limit))
	case "resumable":
		return work.Each(ctx, name, items, do, work.Limit(limit), work.Resumable())
	case "map":
		_, err := work.Map(ctx, name, items, func(ctx context.Context, i int) (int, error) { return i, do(ctx, i) }, work.Limit(limit), work.Resumable())
		return err
	case "errgroup":
		return withErrgroup(ctx, items, limit, do)
	}
	return fmt.Errorf("no loop is called %s", name)
}

func withErrgroup(ctx context.Context, items []int, limit int, do func(context.Context, int) error) error {
	progress := mpb.New(mpb.WithOutput(os.Stderr))
	defer progress.Wait()
	bar := progress.AddBar(int64(len(items)), mpb.AppendDecorators(decor.Percentage(), decor.AverageETA(decor.ET_STYLE_GO)))
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(limit)
	for _, item := range items {
		g.Go(func() error {
			defer bar.Increment()
			return do(ctx, item)
		})
	}
	return g.Wait()
}
