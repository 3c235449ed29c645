//go:build !amd64

package sweep

func findSuccessors(successors, frontiers []frontier, c *change) {
	findSuccessorsGo(successors, frontiers, c)
}

func findBridges(found []bridges, frontiers []frontier, ceiling uint64) {
	findBridgesGo(found, frontiers, ceiling)
}

func addEdges(target, source []uint64, windows []window, edges []edge) uint64 {
	return addEdgesGo(target, source, windows, edges)
}

func pruneFixedPrefix([]edge, []window, []bridges, int, int, int) (done, kept int) { return 0, 0 }

func mergeEdges(t *nodeTable, frontiers []frontier, windows []window, edges []edge, successors *[batch]frontier, count uint32) uint32 {
	return mergeEdgesGo(t, frontiers, windows, edges, successors, count)
}
