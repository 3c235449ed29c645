package sweep

import (
	"math/rand/v2"
	"slices"
	"testing"

	"golang.org/x/sys/cpu"
)

// turnOff hides a feature of the processor until restore is called.
func turnOff(feature *bool) (restore func()) {
	had := *feature
	*feature = false
	return func() { *feature = had }
}

// checkRoutines runs check many times with the processor's best routines, and again without AVX-512.
func checkRoutines(check func(*rand.Rand)) {
	random := rand.New(rand.NewPCG(3, 3))
	for range 2000 {
		check(random)
		restore := turnOff(&cpu.X86.HasAVX512F)
		check(random)
		restore()
	}
}

// randomFrontiers returns frontiers that real shapes have before the cell in
// the given column is decided, some of them with deeply nested components.
func randomFrontiers(random *rand.Rand, count, width, column int) []frontier {
	frontiers := make([]frontier, count)
	for i := range frontiers {
		f := frontier{cells: random.Uint64N(8) << MaxCells}
		var cells []int
		for c, density := column%2, random.Float64(); c < width; c += 2 {
			if at := c + oneIf(c >= column-1); at < width && random.Float64() < density {
				cells = append(cells, at)
			}
		}
		depth := 0
		for j, c := range cells {
			left := len(cells) - j
			closes := depth > 0 && (depth == left || random.IntN(3) == 0)
			depth -= oneIf(closes)
			opens := depth < left-1 && random.IntN(3) > 0
			depth += oneIf(opens)
			f.cells |= 1 << c
			f.brackets |= uint64(oneIf(!closes)|oneIf(opens)<<1) << (2 * j)
		}
		frontiers[i] = f
	}
	return frontiers
}

// nesting returns the most links that are open at once.
func (f frontier) nesting() (deepest int) {
	depth := 0
	for columns, brackets := f.columns(), f.brackets; columns != 0; columns, brackets = columns&(columns-1), brackets>>2 {
		depth += int(brackets&1+brackets>>1&1) - 1
		deepest = max(deepest, depth)
	}
	return deepest
}

// randomMove returns a move, and frontiers that it can apply to.
func randomMove(random *rand.Rand) (move, []frontier) {
	width := 1 + random.IntN(MaxCells)
	m := move{row{Strip{Diagonal, MaxCells, width, 0}, 1}, random.IntN(width), random.IntN(2) == 0}
	frontiers := randomFrontiers(random, random.IntN(40), width, max(m.column-2, 0))
	return m, slices.DeleteFunc(frontiers, func(f frontier) bool { return f.cells>>m.column&1 != 0 })
}

func TestSuccessorsAndBridgesAgreeWithTheirTwins(t *testing.T) {
	checkRoutines(func(random *rand.Rand) {
		m, frontiers := randomMove(random)
		change, ceiling := m.change(), 2+random.Uint64N(MaxCells)

		// One more item than is asked for shows a write past the end.
		got, want := make([]frontier, len(frontiers)+1), make([]frontier, len(frontiers)+1)
		findSuccessors(got, frontiers, &change)
		if findSuccessorsGo(want, frontiers, &change); !slices.Equal(got, want) {
			t.Fatalf("%+v of %x:\n got %x\nwant %x", change, frontiers, got, want)
		}
		found, expected := make([]bridges, len(got)+1), make([]bridges, len(got)+1)
		findBridges(found, got, ceiling)
		findBridgesGo(expected, got, ceiling)
		for i, f := range append(got, frontier{}) {
			b, twin := found[i], expected[i]
			weaker := b.count == twin.count && b.total <= twin.total && b.cellsNeeded(MaxCells) <= twin.cellsNeeded(MaxCells)
			if b != twin && (f.nesting() <= 3 || !weaker) {
				t.Fatalf("bridges of %x: got %v, want %v", f, b, twin)
			}
		}
	})
}

func TestPruningAndMergingAgreeWithTheirTwins(t *testing.T) {
	var table nodeTable
	checkRoutines(func(random *rand.Rand) {
		m, frontiers := randomMove(random)
		m.Symmetry, m.number = Identity, 1+random.IntN(m.Width)
		frontiers = append(frontiers, frontiers...) // so that some are merged
		windows := make([]window, len(frontiers))
		for i := range windows {
			from := int16(random.IntN(40))
			windows[i] = window{random.Int32N(1<<20) - 40, from, from + 1 + int16(random.IntN(20))}
		}
		var successors [batch]frontier
		change := m.change()
		findSuccessors(successors[:], frontiers, &change)
		for i, f := range successors[:len(frontiers)] {
			if f.nesting() > 3 {
				successors[i] = disconnected
			}
		}
		if random.IntN(50) == 0 {
			table.end = ^uint32(0) - 10 // the slots are about to wrap
		}
		run := func() (l layer, edges []edge) {
			edges = make([]edge, len(frontiers)+1)
			kept := m.prune(edges, windows, successors[:len(frontiers)], make([]bridges, len(frontiers)))
			table.reset(len(kept)/8, len(kept)) // crowded, for collisions
			l.merge(&table, kept, &successors)
			return l, append(kept, edges[len(frontiers)])
		}
		got, gotEdges := run()
		defer turnOff(&cpu.X86.HasAVX2)()
		want, wantEdges := run()
		if !slices.Equal(gotEdges, wantEdges) || !slices.Equal(got.frontiers, want.frontiers) || !slices.Equal(got.windows, want.windows) {
			t.Fatalf("%+v of %x:\n got %v %v\nwant %v %v", m, frontiers, gotEdges, got, wantEdges, want)
		}
	})
}

func TestAddingAgreesWithItsTwin(t *testing.T) {
	checkRoutines(func(random *rand.Rand) {
		source, windows, edges := make([]uint64, 100+spareCounts), []window{{zero: -3}, {zero: 35}}, make([]edge, random.IntN(5))
		for i := range source {
			source[i] = 1 << random.IntN(60)
		}
		for i := range edges {
			from := int16(3 + random.IntN(20))
			edges[i] = edge{random.Int32N(70), random.Uint32N(2), from, from + 1 + int16(random.IntN(30))}
		}
		sums, wanted := slices.Clone(source), slices.Clone(source)
		union, least := addEdges(sums[:100], source[:100], windows, edges), addEdgesGo(wanted, source, windows, edges)
		if union&least != least || !slices.Equal(sums, wanted) {
			t.Fatalf("adding %v:\n got %x\nwant %x", edges, sums, wanted)
		}
	})
}
