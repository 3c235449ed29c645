package engine_test

import (
	"math"
	"testing"

	"github.com/quern-tui/quern/engine"
)

func TestJSONKeepsIntegersExact(t *testing.T) {
	got := engine.Values{
		engine.Int("max", uint64(math.MaxUint64)), engine.Int("debt", -3), engine.Ints("last", []uint64{2, 3}),
		engine.Float("loss", 0.25), engine.Float("nan", math.NaN()), engine.Text("title", "a\"\x1b"),
	}.JSON()
	const want = `{"max":"18446744073709551615","debt":"-3","last":["2","3"],"loss":0.25,"nan":"NaN","title":"a\"\u001b"}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}
