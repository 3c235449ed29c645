package printer

import (
	"fmt"
	"strconv"

	"github.com/quern-tui/quern/engine/manager"
	"github.com/quern-tui/quern/engine/printable"
	"github.com/quern-tui/quern/tui/internal/format"
)

// Limits is a table of a machine's limits.
func Limits(limits []manager.Limit) string {
	rows := [][]string{{"NAME", "LIMIT", "IN USE"}}
	for _, limit := range limits {
		amount := func(n uint64) string { return strconv.FormatUint(n, 10) }
		if limit.Name == manager.MemoryLimit {
			amount = format.Bytes[uint64]
		}
		rows = append(rows, []string{printable.Text(limit.Name), amount(limit.Size), amount(limit.Used)})
	}
	return aligned(rows, 0, 1, 2)
}

// LimitsJSON is one object for each limit.
func LimitsJSON(limits []manager.Limit) string {
	var text []byte
	for _, limit := range limits {
		text = fmt.Appendf(appendString(append(text, `{"name":`...), limit.Name), `,"limit":%d,"used":%d}`+"\n", limit.Size, limit.Used)
	}
	return string(text)
}
