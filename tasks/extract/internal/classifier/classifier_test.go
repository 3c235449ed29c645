package classifier

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
)

// example is a page whose main text is the long blocks that are not named "aside".
func example(seed uint64) Example {
	random := rand.New(rand.NewPCG(seed, 0))
	e := Example{Page: &Page{}, Site: fmt.Sprint(seed), Genre: Genre(seed % 2)}
	e.Words = []uint32{Word([]byte{byte(e.Genre)})}
	for i := range uint32(30) {
		size, name := 1+100*random.Float32(), []string{"aside", "text"}[random.IntN(2)]
		e.Sizes, e.Features, e.Prior = append(e.Sizes, size), append(e.Features, []float32{size}), append(e.Prior, false)
		e.Scopes, e.Groups = append(e.Scopes, [ScopeCount]Span{}), append(e.Groups, [GroupCount]uint32{})
		e.Bags = append(e.Bags, Bag{Span: Span{i, i + 1}, Words: []uint32{Word([]byte(name))}})
		e.Labels, e.Weights = append(e.Labels, 0), append(e.Weights, 1)
		if size > 50 && name == "text" {
			e.Labels[i] = 1
		}
	}
	return e
}

func TestFittedModelJudgesNewPagesAndSurvivesEncoding(t *testing.T) {
	var examples []Example
	for seed := range uint64(24) {
		examples = append(examples, example(seed))
	}
	fitted, _ := Fit(examples)
	fresh := example(101)
	verdict := Decode(fitted.Encode()).Predict(fresh.Page, always)
	if !slices.Equal(verdict.Blocks, fitted.Predict(fresh.Page, always).Blocks) {
		t.Error("the decoded model judges differently")
	}
	if misaligned := append([]byte{0}, fitted.Encode()...)[1:]; !reflect.DeepEqual(Decode(misaligned), fitted) {
		t.Error("the model differs where it cannot be read in place")
	}
	for i, chance := range verdict.Blocks {
		if clear := fresh.Sizes[i] < 45 || fresh.Sizes[i] > 55; clear && (chance > 0.5) != (fresh.Labels[i] == 1) {
			t.Errorf("block %d has the chance %v and the label %v", i, chance, fresh.Labels[i])
		}
	}
	if verdict.Genres[fresh.Genre] != slices.Max(verdict.Genres[:]) {
		t.Errorf("genre %d has the chances %v", fresh.Genre, verdict.Genres)
	}
}

func TestRanksCompareAsFloatsDo(t *testing.T) {
	thresholds := []float32{0, math.SmallestNonzeroFloat32, 0.5, 1, math.MaxFloat32, float32(math.Inf(1))}
	for _, x := range thresholds {
		thresholds = append(thresholds, -x)
	}
	nan := float32(math.NaN())
	for _, feature := range append([]float32{nan, -nan}, thresholds...) {
		for _, threshold := range thresholds {
			if got := rankOf(feature) > rankOf(threshold); got != (feature > threshold) {
				t.Errorf("by rank, %v > %v is %v", feature, threshold, got)
			}
		}
	}
}
