package work

import (
	"context"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/items"
)

// maxValues bounds a job's values, whatever names its items make up.
const maxValues = 20

// A Number is any integer or floating-point type.
type Number interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64 | ~float32 | ~float64
}

// A call links a function's context to its job and its current item.
type call struct {
	job  *job
	item *items.Item
}

type callKey struct{}

func callOf(ctx context.Context) *call {
	c, _ := ctx.Value(callKey{}).(*call)
	return c
}

// Progress says how far the function that was given ctx has come. It counts in
// its job's bar and time left. It costs nanoseconds, may be called from any
// goroutine, and does nothing under another context or unless total is positive.
func Progress[D, T Number](ctx context.Context, done D, total T) {
	if c := callOf(ctx); c != nil && total > 0 {
		c.item.Progress(float64(done) / float64(total))
	}
}

// Value shows the latest value of that name under the row of the job that ctx
// belongs to. Like [Progress], it does nothing under another context.
func Value[V Number | ~string | ~bool](ctx context.Context, name string, value V) {
	c := callOf(ctx)
	if c == nil {
		return
	}
	shown := engine.Text(name, valueText(value))
	j := c.job
	j.mu.Lock()
	defer j.mu.Unlock()
	if i := slices.IndexFunc(j.values, func(v engine.Value) bool { return v.Name == name }); i >= 0 {
		j.values[i] = shown
	} else if len(j.values) < maxValues {
		j.values = append(j.values, shown)
	}
}

// valueText gives a fraction six digits, and a large number all of its whole part.
func valueText[V any](value V) string {
	v := reflect.ValueOf(value)
	switch {
	case !v.CanFloat():
		return fmt.Sprint(value)
	case math.Abs(v.Float()) >= 1e5 && math.Abs(v.Float()) < 1e15:
		return strconv.FormatFloat(v.Float(), 'f', 0, 64)
	}
	return strconv.FormatFloat(v.Float(), 'g', 6, 64)
}
