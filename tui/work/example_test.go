package work_test

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/quern-tui/quern/tui/work"
)

func ExampleEach() {
	check := func(_ context.Context, word string) error {
		_, err := strconv.Atoi(word)
		return err
	}
	err := work.Each(context.Background(), "check", []string{"1", "two", "3"}, check, work.Limit(2))
	fmt.Println(err)
	fmt.Println(errors.Is(err, strconv.ErrSyntax))
	// Output:
	// check two: strconv.Atoi: parsing "two": invalid syntax
	// true
}

func ExampleMap() {
	square := func(_ context.Context, n int) (int, error) { return n * n, nil }
	fmt.Println(work.Map(context.Background(), "square", []int{1, 2, 3}, square))
	// Output: [1 4 9] <nil>
}

func ExampleGroup() {
	g := work.NewGroup(context.Background())
	g.Go("train", func(ctx context.Context) error {
		for epoch := range 10 {
			work.Progress(ctx, epoch, 10)
			work.Value(ctx, "loss", 1/float64(epoch+1))
		}
		return nil
	})
	g.Go("backup", func(context.Context) error { return errors.New("no tape") })
	fmt.Println(g.Wait())
	// Output: backup: no tape
}
