package sweep

// A step is a few short loops, each over many nodes. Whether a node is pruned
// or merged is as good as random, so the loops decide that by arithmetic: they
// write an item in any case, and then count it or not.

// batch is how many items are worked on between two yields.
const batch = 1024

// A workspace is the memory in which one bucket is swept.
type workspace struct {
	current, next layer
	edges         []edge
	table         nodeTable // of next

	// The edges of one batch lead to these.
	successors [batch]frontier
	bridges    [batch]bridges
}

// An edge takes counts from the current layer, starting at counts[source], to
// the sizes from from up to to of a node of the next.
type edge struct {
	source   int32
	node     uint32
	from, to int16
}

// A move decides a row's cell in one column.
type move struct {
	row
	column int
	fill   bool
}

func (m move) change() change {
	cell := uint64(1) << m.column
	c := change{before: (cell - 1) >> 1, left: cell >> 1}
	if m.fill {
		c.right, c.adds = cell<<1&allColumns, cell
		if m.onMirror(m.column) {
			c.adds |= touched
		}
	}
	return c
}

// step decides the row's cell in the given column for the current layer.
func (ws *workspace) step(r row, column int, limbBits uint, yield func() error) error {
	ws.next.reset()
	union, err := ws.extend(move{r, column, false}, yield)
	if err == nil && column < r.columns() {
		var filled uint64
		filled, err = ws.extend(move{r, column, true}, yield)
		union |= filled
	}
	if err == nil && union>>limbBits != 0 {
		err = inBatches(0, len(ws.next.windows), yield, func(first, end int) {
			for node := first; node < end; node++ {
				ws.next.carry(node, limbBits)
			}
		})
	}
	ws.current, ws.next = ws.next, ws.current
	return err
}

// extend adds to the next layer what one move makes of the current. It returns
// a word with at least the bits of all the new counts.
func (ws *workspace) extend(m move, yield func() error) (union uint64, err error) {
	sources, firstNew := len(ws.current.windows), len(ws.next.windows)
	change := m.change()
	ws.edges = resize(ws.edges, sources)[:0]
	ws.table.reset(sources, firstNew+sources)
	err = inBatches(0, sources, yield, func(first, end int) {
		successors, found := ws.successors[:end-first], ws.bridges[:end-first]
		findSuccessors(successors, ws.current.frontiers[first:end], &change)
		edges := m.prune(ws.edges[len(ws.edges):cap(ws.edges)], ws.current.windows[first:end], successors, found)
		ws.next.merge(&ws.table, edges, &ws.successors)
		ws.edges = ws.edges[:len(ws.edges)+len(edges)]
	})
	if err != nil {
		return 0, err
	}
	if err := inBatches(firstNew, len(ws.next.windows), yield, ws.next.allocate); err != nil {
		return 0, err
	}
	ws.next.keepSpare()
	ws.current.keepSpare()
	err = inBatches(0, len(ws.edges), yield, func(first, end int) {
		union |= addEdges(ws.next.counts, ws.current.counts, ws.next.windows, ws.edges[first:end])
	})
	return union, err
}

// addEdgesGo adds the counts of each edge to those of its node, and returns the
// union of the bits of the sums.
func addEdgesGo(target, source []uint64, windows []window, edges []edge) (union uint64) {
	for _, e := range edges {
		from := source[e.source : e.source+int32(e.to-e.from)]
		to := target[windows[e.node].zero+int32(e.from):][:len(from)]
		for i, count := range from {
			to[i] += count
			union |= to[i]
		}
	}
	return union
}

// inBatches calls do for each batch of the items from first up to end, and
// yields before it.
func inBatches(first, end int, yield func() error, do func(first, end int)) error {
	for ; first < end; first += batch {
		if err := yield(); err != nil {
			return err
		}
		do(first, min(first+batch, end))
	}
	return nil
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}
