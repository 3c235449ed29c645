package sweep

import (
	"math"
	"math/bits"
)

// A nodeTable finds a layer's node by its frontier, with open addressing.
type nodeTable struct {
	// A slot holds base plus a node. It is empty if it holds less than base,
	// so raising base empties them all.
	slots     []uint32
	base, end uint32
}

// reset empties the table, for that many entries with node numbers below limit.
func (t *nodeTable) reset(entries, limit int) {
	size := 8 << bits.Len(uint(entries))
	if size > cap(t.slots) || uint64(t.end)+uint64(limit) >= math.MaxUint32 {
		*t = nodeTable{slots: make([]uint32, size)}
	}
	t.slots, t.base = t.slots[:size], t.end+1
	t.end = t.base + uint32(limit)
}

// merge finds or makes the node of each edge's successor, and widens its window
// to the edge's sizes. An edge's node is the index of its successor before, and
// the node of the layer after.
func (l *layer) merge(t *nodeTable, edges []edge, successors *[batch]frontier) {
	count := len(l.windows)
	frontiers, windows := resize(l.frontiers, count+len(edges)), resize(l.windows, count+len(edges))
	count = int(mergeEdges(t, frontiers, windows, edges, successors, uint32(count)))
	l.frontiers, l.windows = frontiers[:count], windows[:count]
}

// mergeEdgesGo merges into the first count nodes, and returns their new count.
func mergeEdgesGo(t *nodeTable, frontiers []frontier, windows []window, edges []edge, successors *[batch]frontier, count uint32) uint32 {
	slots, base := t.slots, t.base
	shift := uint(bits.LeadingZeros64(uint64(len(slots)-1))) % 64
	for i := range edges {
		e := &edges[i]
		f := successors[e.node%batch]
		frontiers[count], windows[count] = f, window{from: e.from, to: e.to}
		for slot := f.hash() >> shift; ; slot = (slot + 1) & uint64(len(slots)-1) {
			isNew := uint32(oneIf(slots[slot] < base))
			node := (slots[slot]-base)&(isNew-1) | count&-isNew
			if frontiers[node] == f {
				w := &windows[node]
				w.from, w.to = min(w.from, e.from), max(w.to, e.to)
				slots[slot], e.node = base+node, node
				count += isNew
				break
			}
		}
	}
	return count
}
