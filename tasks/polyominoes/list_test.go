package polyominoes

import (
	"encoding/xml"
	"fmt"
	"image"
	"maps"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/store"
	"github.com/quern-tui/quern/tasks/polyominoes/internal/shapes"
)

// checkShape fails unless text is a connected shape of n cells in its tight box.
func checkShape(t *testing.T, text string, n int) {
	t.Helper()
	rows := strings.Split(text, "/")
	unvisited := map[image.Point]bool{}
	var box image.Rectangle
	for y, row := range rows {
		for x, c := range row {
			if c == '#' {
				unvisited[image.Pt(x, y)] = true
				box = box.Union(image.Rect(x, y, x+1, y+1))
			}
		}
		if len(row) != len(rows[0]) || strings.Trim(row, "#.") != "" {
			t.Fatalf("%q is malformed", text)
		}
	}
	if len(unvisited) != n || box != image.Rect(0, 0, len(rows[0]), len(rows)) {
		t.Fatalf("%q is not %d cells in a tight box", text, n)
	}
	var visit func(p image.Point)
	visit = func(p image.Point) {
		if unvisited[p] {
			delete(unvisited, p)
			for _, step := range []image.Point{{1, 0}, {-1, 0}, {0, 1}, {0, -1}} {
				visit(p.Add(step))
			}
		}
	}
	if visit(image.Pt(strings.Index(text, "#"), 0)); len(unvisited) > 0 {
		t.Fatalf("%q is not connected", text)
	}
}

// class returns the least text among the images of a shape that are the same for a kind.
func class(text string, kind shapes.Kind) string {
	least, rows := text, strings.Split(text, "/")
	for turn := 0; turn < 4 && kind != shapes.Fixed; turn++ {
		transposed := make([]string, len(rows[0]))
		for _, row := range rows {
			for x := range row {
				transposed[x] += row[x : x+1]
			}
		}
		if kind == shapes.Free {
			least = min(least, strings.Join(transposed, "/"))
		}
		slices.Reverse(transposed)
		rows = transposed
		least = min(least, strings.Join(rows, "/"))
	}
	return least
}

func TestListedShapesAreDistinctConnectedAndAsManyAsTheCount(t *testing.T) {
	for n, row := range published(t)[:11] {
		n++
		for i, kind := range []shapes.Kind{shapes.Free, shapes.OneSided, shapes.Fixed} {
			lines := strings.Fields(output(t, 2, fmt.Sprintf("polyominoes %d --list --kind %s", n, kind)))
			classes := map[string]bool{}
			for _, line := range lines {
				checkShape(t, line, n)
				classes[class(line, kind)] = true
			}
			if want := row[1+i]; len(classes) != len(lines) || strconv.Itoa(len(lines)) != want {
				t.Errorf("size %d, %s: %d lines and %d distinct shapes, want %s", n, kind, len(lines), len(classes), want)
			}
		}
	}
}

// From size 17 on, a bough has more than one branch.
func TestTheBranchesAreEveryNodeOfTheirDepthOnce(t *testing.T) {
	l := listTask{18, shapes.Free, formatLine}
	next, seen := l.units(), map[string]int{}
	b, more := next(0, listUnit{})
	for i := 1; more; i++ {
		seen[fmt.Sprint(b.Path)]++
		b, more = next(i, b)
	}
	if want := published(t)[l.top()-1][3]; strconv.Itoa(len(seen)) != want || slices.Max(slices.Collect(maps.Values(seen))) > 1 {
		t.Errorf("%d distinct branches, want %s, each once", len(seen), want)
	}
}

func TestTheLargestListStartsWithRealShapes(t *testing.T) {
	var out strings.Builder
	line := fmt.Sprintf("polyominoes %d --list", shapes.MaxCells)
	j := newJob(t, engine.Options{Cores: 1}, mustParse(t, line, &out))
	status := j.run(func(e engine.Event) bool { return len(e.Job.Report.Pictures) > 0 })
	for _, shape := range append(strings.Fields(out.String())[:100], status.Report.Pictures...) {
		checkShape(t, shape, shapes.MaxCells)
	}
	if !strings.HasPrefix(status.Report.Summary, "the first ") {
		t.Errorf("a partial list is summed up as %q", status.Report.Summary)
	}
}

func TestAListIsTheSameBytesOnAnyCoresAndAcrossCancels(t *testing.T) {
	for _, line := range []string{
		"polyominoes 13 --list --kind fixed", "polyominoes 13 --list --format art", "polyominoes 13 --list --format svg",
	} {
		want := output(t, 1, line)
		disk := store.Open(t.TempDir(), func(notice string) { t.Error(notice) })
		t.Cleanup(disk.Close)
		spec := mustParse(t, line, nil)
		spec.Output = filepath.Join(t.TempDir(), "list")
		j := newJob(t, engine.Options{Cores: 3, Store: disk}, spec)
		// Each run is cancelled as soon as it has added a fifth of the file.
		for due := len(want) / 5; due < len(want)*3/4; due += len(want) / 5 {
			j.run(func(engine.Event) bool {
				for j.Jobs()[0].State.Alive() && fileSize(spec.Output+".partial") < due {
					runtime.Gosched()
				}
				return true
			})
			if fileSize(spec.Output) > 0 {
				break
			}
		}
		if fileSize(spec.Output) == 0 {
			j.run(nil)
		}
		if got, err := os.ReadFile(spec.Output); err != nil || string(got) != want {
			t.Errorf("%s: %d bytes, want %d (%v)", line, len(got), len(want), err)
		}
	}
}

func fileSize(path string) int {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return int(info.Size())
}

func TestArt(t *testing.T) {
	got := strings.SplitAfter(output(t, 1, "polyominoes 3 --list --format art"), "\n\n")
	slices.Sort(got)
	if want := []string{"", "████\n██\n\n", "██████\n\n"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func scanPoint(t *testing.T, text, prefix string) (p image.Point) {
	t.Helper()
	if _, err := fmt.Sscanf(text, prefix+"%d %d", &p.X, &p.Y); err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return p
}

func TestTheSVGDrawsEachShapeApartAndInView(t *testing.T) {
	for _, kind := range []string{"free", "fixed"} {
		var svg struct {
			ViewBox string `xml:"viewBox,attr"`
			Paths   []struct {
				Data string `xml:"d,attr"`
			} `xml:"g>path"`
		}
		line := "polyominoes 7 --list --kind " + kind
		if err := xml.Unmarshal([]byte(output(t, 2, line+" --format svg")), &svg); err != nil {
			t.Fatal(err)
		}
		view := image.Rectangle{Max: scanPoint(t, svg.ViewBox, "-1 -1 ")}
		lines, drawn := strings.Fields(output(t, 2, line)), map[image.Point]bool{}
		if len(svg.Paths) != len(lines) {
			t.Fatalf("%d paths for %d shapes", len(svg.Paths), len(lines))
		}
		for i, path := range svg.Paths {
			moves, rows := strings.Split(path.Data, "m"), strings.Split(lines[i], "/")
			corner, pen := scanPoint(t, moves[0], "M"), image.Point{}
			for _, text := range moves[1:] {
				pen = pen.Add(scanPoint(t, text, ""))
				cell := corner.Add(pen)
				if rows[pen.Y][pen.X] != '#' || !cell.Add(image.Pt(2, 2)).In(view) || drawn[cell] {
					t.Fatalf("%s is drawn as %s", lines[i], path.Data)
				}
				drawn[cell] = true
			}
		}
		if len(drawn) != 7*len(lines) {
			t.Errorf("%d cells are drawn for %d shapes", len(drawn), len(lines))
		}
	}
}

func TestTheWeightsOfAListAddUpToOne(t *testing.T) {
	for _, n := range []int{1, 8, 9, 13, 17} {
		l, total := listTask{n, shapes.Free, formatLine}, 0.0
		next := l.units()
		b, more := next(0, listUnit{})
		for i := 1; more; i++ {
			total += l.weight(b)
			b, more = next(i, b)
		}
		if math.Abs(total-1) > 1e-9 {
			t.Errorf("size %d: %v", n, total)
		}
	}
}

func TestTheSizeOfAListIsEstimatedWell(t *testing.T) {
	for _, format := range []string{formatLine, formatArt, formatSVG} {
		estimate := listTask{12, shapes.Free, format}.Needs(engine.Limits{}).OutputBytes
		if real := len(output(t, 2, "polyominoes 12 --list --format "+format)); math.Abs(float64(estimate)/float64(real)-1) > 0.15 {
			t.Errorf("%s: estimated %d bytes, wrote %d", format, estimate, real)
		}
	}
}

func TestPicturedShapesAreReal(t *testing.T) {
	for _, n := range []int{1, 2, 5, 33, 60} {
		sample := shapes.Sample(n, picturedShapes)
		for _, shape := range sample {
			checkShape(t, shape, n)
		}
		if len(sample) == 0 {
			t.Errorf("no shapes of size %d", n)
		}
	}
}
