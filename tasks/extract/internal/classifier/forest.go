package classifier

import "math"

const (
	treeDepth = 6
	leafCount = 1 << treeDepth
)

// A tree is complete. Its root is node 1, and node n leads to node 2n, or to
// 2n+1 if a row's feature is above the threshold. Its fields are exported for encoding/binary.
type tree struct {
	Features   [leafCount]uint8
	Thresholds [leafCount]rank
	Leaves     [leafCount]float32
}

// A forest's trees add up to the logarithm of the odds.
type forest []tree

// A rank is an integer that is ordered as a float is, and is quicker to compare.
type rank uint32

// rankOf gives NaN the lowest rank, so that it is above no threshold.
func rankOf(x float32) rank {
	const signBit, infinity = 1 << 31, 0xFF << 23
	bits := math.Float32bits(x)
	size, negative := bits&^signBit, -(bits >> 31)
	if size > infinity {
		return 0
	}
	return rank(signBit + (size ^ negative) - negative)
}

// A batch is rows that descend a tree together, since each step of one must wait for the step before.
type batch [8][256]rank

func (t *tree) next(node uint64, row *[256]rank) uint64 {
	node %= leafCount
	return 2*node + (uint64(t.Thresholds[node])-uint64(row[t.Features[node]]))>>63
}

// addLeaves adds to each sum the leaf that its row reaches.
func (t *tree) addLeaves(sums *[len(batch{})]float32, rows *batch) {
	a, b, c, d := t.next(1, &rows[0]), t.next(1, &rows[1]), t.next(1, &rows[2]), t.next(1, &rows[3])
	e, f, g, h := t.next(1, &rows[4]), t.next(1, &rows[5]), t.next(1, &rows[6]), t.next(1, &rows[7])
	for range treeDepth - 1 {
		a, b, c, d = t.next(a, &rows[0]), t.next(b, &rows[1]), t.next(c, &rows[2]), t.next(d, &rows[3])
		e, f, g, h = t.next(e, &rows[4]), t.next(f, &rows[5]), t.next(g, &rows[6]), t.next(h, &rows[7])
	}
	sums[0] += t.Leaves[a%leafCount]
	sums[1] += t.Leaves[b%leafCount]
	sums[2] += t.Leaves[c%leafCount]
	sums[3] += t.Leaves[d%leafCount]
	sums[4] += t.Leaves[e%leafCount]
	sums[5] += t.Leaves[f%leafCount]
	sums[6] += t.Leaves[g%leafCount]
	sums[7] += t.Leaves[h%leafCount]
}

func (f forest) chances(rows [][]float32, proceed Proceed) []float32 {
	chances := make([]float32, len(rows))
	var ranks batch
	for first := 0; first < len(rows) && proceed(); first += len(ranks) {
		count := min(len(ranks), len(rows)-first)
		for i, row := range rows[first : first+count] {
			ranked := ranks[i][:len(row)]
			for j, feature := range row {
				ranked[j] = rankOf(feature)
			}
		}
		var sums [len(ranks)]float32
		for i := range f {
			f[i].addLeaves(&sums, &ranks)
		}
		for i := range count {
			chances[first+i] = logistic(sums[i])
		}
	}
	return chances
}
