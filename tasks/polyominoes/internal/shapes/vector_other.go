//go:build !amd64

package shapes

func selectPairs(w *Walker, at *level, pairs []pair) int { return selectPairsGo(w, at, pairs) }

func writeLines(w *Walker, at *level, pairs []pair, text []byte) int {
	return writeLinesGo(w, at, pairs, text)
}
