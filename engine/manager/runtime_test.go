package manager

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"testing"
)

func TestOnlyTheFirstCollectionIsPostponed(t *testing.T) {
	t.Setenv("GOGC", "")
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	PostponeFirstCollection()
	percent := []metrics.Sample{{Name: "/gc/gogc:percent"}}
	for range 1000 {
		runtime.GC()
		if metrics.Read(percent); percent[0].Value.Uint64() == 100 {
			return
		}
	}
	t.Errorf("the collector's setting stays at %d%%", percent[0].Value.Uint64())
}
