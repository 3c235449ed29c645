// Package polyominoes counts and lists polyominoes: shapes of squares joined
// edge to edge. docs/polyominoes.md describes the job and its mathematics.
package polyominoes

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/shapes"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/sweep"
)

// The formats of counts, and of lists. The first of each is the default.
const (
	formatTable = "table"
	formatCSV   = "csv"
	formatBFile = "bfile"

	formatLine = "line"
	formatArt  = "art"
	formatSVG  = "svg"
)

// picturedShapes is how many shapes a report offers to be drawn.
const picturedShapes = 24

// Kind returns the job line "polyominoes N".
func Kind() jobline.Kind {
	return jobline.Kind{
		Name:    "polyominoes",
		Usage:   "N",
		Summary: "Count or list the shapes made of N squares",
		Help: "Counts the free, one-sided and fixed polyominoes of every size up to N, exactly. Free shapes are\n" +
			"the same if turned or flipped, one-sided ones if turned, and fixed ones only if moved.\n" +
			"Each further cell takes about half as long again.",
		Examples: []string{
			"polyominoes 32",
			"polyominoes 5 --list --format art",
			"polyominoes 30 --format bfile --kind fixed --output b001168.txt",
			"polyominoes 8 --list --format svg --output octominoes.svg",
		},
		Samples: []string{"polyominoes 32"},
		Kernels: []engine.Portable{termKernel(newPool)},
		Define: func(flags *pflag.FlagSet) jobline.Builder {
			list := flags.Bool("list", false, "write every shape of N cells")
			kinds := []string{shapes.Free.String(), shapes.OneSided.String(), shapes.Fixed.String()}
			kind := jobline.Choice(flags, "kind", kinds[0], "which shapes a list or a bfile holds", kinds...)
			format := jobline.Choice(flags, "format", "", "how to write the counts (default table) or the list (default line)",
				formatTable, formatCSV, formatBFile, formatLine, formatArt, formatSVG)
			return func(input jobline.Input) (engine.Task, error) {
				return build(input.Args, *list, shapes.Kind(slices.Index(kinds, *kind)), *format)
			}
		},
	}
}

func build(args []string, list bool, kind shapes.Kind, format string) (engine.Task, error) {
	if len(args) != 1 {
		return nil, errors.New("polyominoes takes one number, the cells in a shape, as in: polyominoes 20")
	}
	n, err := jobline.ParseNumber(args[0])
	if err != nil {
		return nil, err
	}
	drawn := slices.Contains([]string{formatLine, formatArt, formatSVG}, format)
	switch {
	case n == 0:
		return nil, errors.New("a polyomino has at least 1 cell")
	case list && n > shapes.MaxCells:
		return nil, fmt.Errorf("%d cells is too many to list: the most is %d", n, shapes.MaxCells)
	case n > sweep.MaxCells:
		return nil, fmt.Errorf("%d cells is too many to count: the most is %d, which needs more memory than most machines have", n, sweep.MaxCells)
	case list && format != "" && !drawn:
		return nil, fmt.Errorf("--format %s is for counts; with --list use line, art or svg", format)
	case list:
		return listTask{int(n), kind, cmp.Or(format, formatLine)}, nil
	case drawn:
		return nil, fmt.Errorf("--format %s is for shapes; add --list, or use table, csv or bfile", format)
	}
	return countTask{int(n), kind, cmp.Or(format, formatTable)}, nil
}
