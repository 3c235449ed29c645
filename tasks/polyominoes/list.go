package polyominoes

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/shapes"
)

const (
	// unitLevels is how many cells a unit adds to its first ones: on average
	// that is a fraction of a millisecond, and of a megabyte.
	unitLevels = 8
	// subtreeDepth is the depth of the subtrees, which are listed in a scattered order.
	subtreeDepth = 8
	// batchBytes is how much text a unit gathers before it emits a batch.
	batchBytes = 128 << 10
)

// listTask is the task that writes every shape of one size.
type listTask struct {
	cells  int
	kind   shapes.Kind
	format string
}

// A listUnit is the shapes below one node of the tree that
// package shapes describes. Path leads to that node or, if the unit has begun,
// on to the last node whose shapes are listed.
type listUnit struct {
	Path []int `json:"path"`
	// Subtree is how many subtrees are listed before the one that holds the node.
	Subtree int `json:"bough"`
}

// A shapeBatch is some of a unit's shapes.
type shapeBatch struct {
	lines  *[]byte // one shape a line
	drawn  *[]byte // the same in the job's format, if that is another
	shapes uint64
}

// listed is the checkpoint: how far a list has been written.
type listed struct {
	Shapes uint64 `json:"shapes"`
}

func (l listTask) Needs(limits engine.Limits) engine.Needs {
	n := float64(l.cells)
	perShape := map[string]float64{formatLine: 1.25 * math.Pow(n, 1.3), formatArt: 7.5 * n, formatSVG: 12.5*n + 24}
	return engine.Needs{
		Memory:      64<<20 + uint64(limits.Cores)<<20,
		Output:      engine.OutputStream,
		OutputBytes: uint64(min(roughCount(l.cells, l.kind)*perShape[l.format], math.MaxInt64)),
	}
}

// top is the depth of the nodes at which the units begin.
func (l listTask) top() int { return max(l.cells-unitLevels, 0) }

func (l listTask) Run(w *engine.Worker) error {
	var grid svgGrid
	if l.format == formatSVG {
		// The picture states its size first. Counting takes no time beside listing.
		t, err := solveAll(w, l.cells)
		if err != nil {
			return err
		}
		total, err := t.counts(l.cells)
		if err != nil {
			return err
		}
		grid = newSVGGrid(l.cells, l.kind, total.of(l.kind).Uint64())
	}
	buffers := &sync.Pool{New: func() any { return new([]byte) }}
	var done listed
	var pictures []string
	err := engine.Divide(w, engine.Plan[listed, listUnit, shapeBatch]{
		State: &done,
		Next:  l.units(),
		Kernel: engine.Kernel[listUnit, shapeBatch]{
			Compute: func(w *engine.Worker, b listUnit, emit engine.Emit[listUnit, shapeBatch]) (shapeBatch, error) {
				return l.list(w, b, emit, buffers)
			},
		},
		Fold: func(w *engine.Worker, p shapeBatch) error {
			defer buffers.Put(p.lines)
			defer buffers.Put(p.drawn)
			text := *p.lines
			switch l.format {
			case formatArt:
				text = *p.drawn
			case formatSVG:
				text = grid.place(*p.drawn, done.Shapes)
			}
			if _, err := w.Write(text); err != nil {
				return err
			}
			// Pictures change every few million shapes, slowly enough to be seen.
			if p.shapes > 0 && (len(pictures) == 0 || done.Shapes>>23 != (done.Shapes+p.shapes)>>23) {
				pictures = p.sample()
			}
			done.Shapes += p.shapes
			w.Count(p.shapes)
			w.Report(l.report("the first ", "listed", done, pictures))
			return nil
		},
		Weight: l.weight,
		Total:  1,
		Size:   func(p shapeBatch) int { return cap(*p.lines) + cap(*p.drawn) },
		Bulky:  true,
	})
	if err != nil {
		return err
	}
	if l.format == formatSVG {
		if _, err := w.Write([]byte(svgEnd)); err != nil {
			return err
		}
	}
	w.Report(l.report("", l.valueName(), done, pictures))
	return nil
}

func (l listTask) valueName() string { return strings.ReplaceAll(l.kind.String(), "-", "_") }

func (l listTask) report(prefix, name string, done listed, pictures []string) engine.Report {
	return engine.Report{
		Summary:  fmt.Sprintf("%s%s %s of size %d", prefix, humanize.Comma(int64(done.Shapes)), l.kind, l.cells),
		Values:   engine.Values{engine.Int("n", l.cells), engine.Int(name, done.Shapes)},
		Unit:     "shapes",
		Pictures: pictures,
	}
}

// units returns a Plan's Next. The subtrees are taken by strides of the golden
// section, so that every stretch of the list is a fair sample of the tree, and
// the errors of the weights cancel.
func (l listTask) units() func(int, listUnit) (listUnit, bool) {
	depth := min(l.top(), subtreeDepth)
	subtrees := shapes.Paths(l.cells, depth)
	stride := int(float64(len(subtrees)) / math.Phi)
	for new(big.Int).GCD(nil, nil, big.NewInt(int64(stride)), big.NewInt(int64(len(subtrees)))).Int64() != 1 {
		stride++
	}
	return func(i int, previous listUnit) (listUnit, bool) {
		subtree := 0
		if i > 0 {
			if path, ok := shapes.NextPath(l.cells, previous.Path, depth, l.top()); ok {
				return listUnit{path, previous.Subtree}, true
			}
			subtree = previous.Subtree + 1
		}
		for ; subtree < len(subtrees); subtree++ {
			path, ok := subtrees[subtree*stride%len(subtrees)], true
			if depth < l.top() {
				path, ok = shapes.NextPath(l.cells, path, depth, l.top())
			}
			if ok {
				return listUnit{path, subtree}, true
			}
		}
		return listUnit{}, false
	}
}

func (l listTask) weight(b listUnit) float64 {
	start, end := shapes.Span(l.cells, b.Path[:l.top()])
	if len(b.Path) > l.top() {
		_, start = shapes.Span(l.cells, b.Path)
	}
	return end - start
}

func (l listTask) list(w *engine.Worker, b listUnit, emit engine.Emit[listUnit, shapeBatch], buffers *sync.Pool) (shapeBatch, error) {
	walker, ok := shapes.NewWalker(l.kind, l.cells, b.Path)
	if !ok {
		return shapeBatch{}, errors.New("the checkpoint names a place that is not in this list")
	}
	for {
		p := shapeBatch{lines: buffers.Get().(*[]byte), drawn: buffers.Get().(*[]byte)}
		lines, more := (*p.lines)[:0], true
		for more && len(lines) < batchBytes {
			if err := w.Yield(); err != nil {
				return shapeBatch{}, err
			}
			lines, more = walker.AppendLines(lines, l.top())
		}
		*p.lines, *p.drawn, p.shapes = lines, l.draw((*p.drawn)[:0], lines), uint64(bytes.Count(lines, []byte("\n")))
		if !more {
			return p, nil
		}
		if err := emit(p, listUnit{walker.Path(), b.Subtree}); err != nil {
			return shapeBatch{}, err
		}
	}
}

// draw appends the shapes in a format other than lines. For SVG that is a line
// of path data each, as only the fold knows where on the grid they go.
func (l listTask) draw(text, lines []byte) []byte {
	if l.format == formatLine {
		return text
	}
	for line := range bytes.Lines(lines) {
		if shape := line[:len(line)-1]; l.format == formatArt {
			text = shapes.AppendArt(text, shape)
		} else {
			text = append(shapes.AppendPath(text, shape), '\n')
		}
	}
	return text
}

// sample returns a few of the batch's shapes, evenly spread.
func (p shapeBatch) sample() []string {
	all := strings.Fields(string(*p.lines))
	sample := make([]string, min(len(all), picturedShapes))
	for i := range sample {
		sample[i] = strings.Clone(all[i*len(all)/len(sample)])
	}
	return sample
}
