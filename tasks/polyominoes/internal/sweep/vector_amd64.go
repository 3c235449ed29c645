package sweep

import "golang.org/x/sys/cpu"

func hasAVX512() bool {
	return cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VPOPCNTDQ && cpu.X86.HasBMI2
}

func hasAVX2() bool { return cpu.X86.HasAVX2 && cpu.X86.HasBMI2 }

func findSuccessors(successors, frontiers []frontier, c *change) {
	switch {
	case hasAVX512():
		findSuccessorsAVX512(successors[:len(frontiers)], frontiers, c)
	case hasAVX2() && len(frontiers) >= 4:
		findSuccessorsAVX2(successors[:len(frontiers)], frontiers, c)
	default:
		findSuccessorsGo(successors, frontiers, c)
	}
}

func findBridges(found []bridges, frontiers []frontier, ceiling uint64) {
	switch {
	case hasAVX512():
		findBridgesAVX512(found[:len(frontiers)], frontiers, ceiling)
	case hasAVX2() && len(frontiers) >= 8:
		findBridgesAVX2(found[:len(frontiers)], frontiers, ceiling)
	default:
		findBridgesGo(found, frontiers, ceiling)
	}
}

// pruneFixedPrefix does the work of prune for the first few successors of an
// Identity move. It returns how many it has done, and how many edges they make.
func pruneFixedPrefix(edges []edge, windows []window, found []bridges, weight, cells, depth int) (done, kept int) {
	if !hasAVX2() || len(found) == 0 {
		return 0, 0
	}
	done = (len(found) - 1) &^ 3 // never the last, since the routine writes into the next edge
	return done, pruneFixedAVX2(edges[:done+1], windows[:done], found[:done], weight, cells, depth)
}

func mergeEdges(t *nodeTable, frontiers []frontier, windows []window, edges []edge, successors *[batch]frontier, count uint32) uint32 {
	if hasAVX2() {
		return mergeEdgesAVX2(t, frontiers, windows, edges, successors, count)
	}
	return mergeEdgesGo(t, frontiers, windows, edges, successors, count)
}

func addEdges(target, source []uint64, windows []window, edges []edge) uint64 {
	switch {
	case hasAVX512():
		return addEdgesAVX512(target, source, windows, edges)
	case hasAVX2():
		return addEdgesAVX2(target[:len(target)+spareCounts], source[:len(source)+spareCounts], windows, edges)
	}
	return addEdgesGo(target, source, windows, edges)
}

//go:noescape
func findSuccessorsAVX512(successors, frontiers []frontier, c *change)

//go:noescape
func findBridgesAVX512(found []bridges, frontiers []frontier, ceiling uint64)

//go:noescape
func addEdgesAVX512(target, source []uint64, windows []window, edges []edge) (union uint64)

// findSuccessorsAVX2 needs at least four frontiers.
//
//go:noescape
func findSuccessorsAVX2(successors, frontiers []frontier, c *change)

// findBridgesAVX2 needs at least eight frontiers. Its stack of spares forgets
// where more than three links nest, so it may then spare more gaps than the Go version.
//
//go:noescape
func findBridgesAVX2(found []bridges, frontiers []frontier, ceiling uint64)

// pruneFixedAVX2 needs a multiple of four bridges, and at most a batch.
//
//go:noescape
func pruneFixedAVX2(edges []edge, windows []window, found []bridges, weight, cells, depth int) (kept int)

// mergeEdgesAVX2 does not set the zero of a new window, which allocate will.
//
//go:noescape
func mergeEdgesAVX2(t *nodeTable, frontiers []frontier, windows []window, edges []edge, successors *[batch]frontier, count uint32) uint32

// addEdgesAVX2 adds eight counts at a time, with zeros beyond an edge's end. So
// its union may also have the bits of the counts that follow.
//
//go:noescape
func addEdgesAVX2(target, source []uint64, windows []window, edges []edge) (union uint64)
