package classifier

import (
	"math"
	"math/rand/v2"
	"slices"
)

const (
	firstTrees   = 220
	secondTrees  = 130
	learningRate = 0.06
	featureShare = 0.2    // of the features that a tree may use
	sampleSize   = 20_000 // about how many rows a tree is fitted to
	// These are in the units of Example.Weights, in which a page's main text weighs about 1.
	shrinkage    = 6.0
	lightestLeaf = 1.5
	binCount     = 64
)

// A table has the rows of all the examples, with each feature as the number of its bin.
type table struct {
	edges [][]float32 // by feature, the greatest value of each bin but the last
	rows  []row
}

type row struct {
	bins          []uint8
	label, weight float32
	fold          int
}

func newTable(examples []Example, features [][][]float32) *table {
	all := slices.Concat(features...)
	t := &table{edges: make([][]float32, len(all[0]))}
	for feature := range t.edges {
		var values []float32
		for i := 0; i < len(all); i += 1 + len(all)/20_000 {
			values = append(values, all[i][feature])
		}
		slices.Sort(values)
		for bin := range binCount - 1 {
			t.edges[feature] = append(t.edges[feature], values[bin*len(values)/(binCount-1)])
		}
		t.edges[feature] = slices.Compact(t.edges[feature])
	}
	for i, e := range examples {
		for block, values := range features[i] {
			if e.Weights[block] == 0 {
				continue
			}
			bins := make([]uint8, len(values))
			for feature, value := range values {
				bin, _ := slices.BinarySearch(t.edges[feature], value)
				bins[feature] = uint8(bin)
			}
			t.rows = append(t.rows, row{bins, e.Labels[block], e.Weights[block], e.fold()})
		}
	}
	return t
}

// derivatives are the first and second derivatives of the log-likelihood.
type derivatives struct{ first, second float32 }

func (s *derivatives) add(other derivatives) {
	s.first, s.second = s.first+other.first, s.second+other.second
}

func (s derivatives) gain() float32 { return s.first * s.first / (s.second + shrinkage) }

type sample struct {
	bins []uint8
	derivatives
}

// fitForest boosts trees on the rows that are not in one fold.
func (t *table) fitForest(without, trees int) forest {
	rows := slices.DeleteFunc(slices.Clone(t.rows), func(r row) bool { return r.fold == without })
	random := rand.New(rand.NewPCG(2, 2))
	odds, all := make([]float32, len(rows)), make([]derivatives, len(rows))
	f := make(forest, trees)
	var samples []sample
	for i := range f {
		// Rows are drawn in proportion to their derivatives, and weighted to make up for it.
		importance := func(s derivatives) float32 { return max(s.first, -s.first) + s.second }
		var total float32
		for j, r := range rows {
			chance := logistic(odds[j])
			all[j] = derivatives{r.weight * (r.label - chance), r.weight * chance * (1 - chance)}
			total += importance(all[j])
		}
		samples = samples[:0]
		for j, s := range all {
			if chance := min(1, importance(s)*sampleSize/total); random.Float32() < chance {
				samples = append(samples, sample{rows[j].bins, derivatives{s.first / chance, s.second / chance}})
			}
		}
		features := random.Perm(len(t.edges))[:int(math.Ceil(featureShare*float64(len(t.edges))))]
		var lastBins [leafCount]uint8
		t.grow(&f[i], &lastBins, 1, samples, features)
		for j, r := range rows {
			node := 1
			for range treeDepth {
				node = 2*node + int(uint(int(lastBins[node])-int(r.bins[f[i].Features[node]]))>>63)
			}
			odds[j] += f[i].Leaves[node-leafCount]
		}
	}
	return f
}

// grow fits the part of a tree from a node down. It sets the last bin that goes left at each node.
func (t *table) grow(fitted *tree, lastBins *[leafCount]uint8, node int, samples []sample, features []int) {
	var whole derivatives
	for _, s := range samples {
		whole.add(s.derivatives)
	}
	if node >= leafCount {
		fitted.Leaves[node-leafCount] = learningRate * whole.first / (whole.second + shrinkage)
		return
	}
	histograms := make([][binCount]derivatives, len(features))
	for _, s := range samples {
		for i, feature := range features {
			histograms[i][s.bins[feature]%binCount].add(s.derivatives)
		}
	}
	best := whole.gain()
	lastBins[node], fitted.Thresholds[node] = binCount, rankOf(math.MaxFloat32)
	for i, feature := range features {
		var left derivatives
		for bin, edge := range t.edges[feature] {
			left.add(histograms[i][bin])
			right := derivatives{whole.first - left.first, whole.second - left.second}
			if gain := left.gain() + right.gain(); gain > best && min(left.second, right.second) >= lightestLeaf {
				best, lastBins[node], fitted.Features[node], fitted.Thresholds[node] = gain, uint8(bin), uint8(feature), rankOf(edge)
			}
		}
	}
	left := 0
	for i, s := range samples {
		if s.bins[fitted.Features[node]] <= lastBins[node] {
			samples[i], samples[left] = samples[left], s
			left++
		}
	}
	t.grow(fitted, lastBins, 2*node, samples[:left], features)
	t.grow(fitted, lastBins, 2*node+1, samples[left:], features)
}
