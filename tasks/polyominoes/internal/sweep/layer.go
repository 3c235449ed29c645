package sweep

import "slices"

// A layer is a set of nodes at one step of the sweep. Node i counts the partial
// shapes that have frontiers[i], for the sizes in windows[i].
type layer struct {
	frontiers []frontier
	windows   []window
	counts    []uint64
}

// A window is the sizes from from up to but not including to. The layer's
// counts[zero+size] is the number of shapes of each.
type window struct {
	zero     int32
	from, to int16
}

func (l *layer) reset() {
	l.frontiers, l.windows, l.counts = l.frontiers[:0], l.windows[:0], l.counts[:0]
}

func (l *layer) add(f frontier, w window) {
	l.frontiers, l.windows = append(l.frontiers, f), append(l.windows, w)
}

func (l *layer) countsIn(w window) []uint64 {
	return l.counts[w.zero+int32(w.from) : w.zero+int32(w.to)]
}

// allocate gives the nodes from first up to end their counts, as zeros. Each has
// whole cache lines, so that adding to one never waits for its neighbour.
func (l *layer) allocate(first, end int) {
	start := len(l.counts)
	next, windows := int32(start), l.windows[first:end]
	for i := range windows {
		w := &windows[i]
		w.zero = next - int32(w.from)
		next += (int32(w.to-w.from) + 7) &^ 7
	}
	l.counts = resize(l.counts, int(next))
	clear(l.counts[start:])
}

// spareCounts is how far beyond a window addEdges may read, and write back what it read.
const spareCounts = 7

func (l *layer) keepSpare() { l.counts = slices.Grow(l.counts, spareCounts) }

// limbBits is the width of a count between steps. A step adds up fewer than
// 2^12 counts into one: a frontier has at most 64 predecessors, and each may be
// there several times, as a mirror image, a carry or with touched set. So no
// sum can wrap.
const limbBits = 52

// carry keeps counts of any size exact in single words. A node with limb
// number k counts its shapes in units of 2^(k*limbBits). The sweep only ever
// adds, so the excess of a count can move to a second node with the next limb
// number, which is then swept like any other.
func (l *layer) carry(node int, limbBits uint) {
	f, w := l.frontiers[node], l.windows[node]
	counts := l.countsIn(w)
	first := slices.IndexFunc(counts, func(count uint64) bool { return count>>limbBits != 0 })
	if first < 0 {
		return
	}
	f.cells += 1 << limbShift
	from := w.from + int16(first)
	l.add(f, window{int32(len(l.counts)) - int32(from), from, w.to})
	for i := w.zero + int32(from); i < w.zero+int32(w.to); i++ {
		l.counts = append(l.counts, l.counts[i]>>limbBits)
		l.counts[i] &= 1<<limbBits - 1
	}
}

// resize returns s with length n. It keeps what s holds, and clears nothing.
func resize[T any](s []T, n int) []T { return slices.Grow(s, max(n-len(s), 0))[:n] }
