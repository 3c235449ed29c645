package classifier

const (
	treeDepth = 6
	leafCount = 1 << treeDepth
)

// A tree is complete. Its root is node 1, and node n leads to node 2n, or to
// 2n+1 if a row's feature is above the threshold.
type tree struct {
	features   [leafCount]uint8
	thresholds [leafCount]float32
	leaves     [leafCount]float32
}

// A forest's trees add up to the logarithm of the odds.
type forest []tree

func (t *tree) next(node uint, row *[256]float32) uint {
	node %= leafCount
	var above uint
	if row[t.features[node]] > t.thresholds[node] {
		above = 1
	}
	return 2*node + above
}

func (f forest) chances(rows [][]float32, pace Pace) []float32 {
	chances := make([]float32, len(rows))
	// Four rows descend together, since each step of one must wait for the step before.
	var batch [4][256]float32
	for first := 0; first < len(rows) && pace(); first += len(batch) {
		count := min(len(batch), len(rows)-first)
		for i := range count {
			copy(batch[i][:], rows[first+i])
		}
		var sums [len(batch)]float32
		for i := range f {
			t := &f[i]
			a, b, c, d := uint(1), uint(1), uint(1), uint(1)
			for range treeDepth {
				a, b, c, d = t.next(a, &batch[0]), t.next(b, &batch[1]), t.next(c, &batch[2]), t.next(d, &batch[3])
			}
			sums[0] += t.leaves[a%leafCount]
			sums[1] += t.leaves[b%leafCount]
			sums[2] += t.leaves[c%leafCount]
			sums[3] += t.leaves[d%leafCount]
		}
		for i := range count {
			chances[first+i] = logistic(sums[i])
		}
	}
	return chances
}
