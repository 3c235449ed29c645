package shapes

import "golang.org/x/sys/cpu"

// untriedLanes is how many untried cells fit in a vector beside four neighbours.
const untriedLanes = 12

func selectPairs(w *Walker, at *level, pairs []pair) int {
	if cpu.X86.HasAVX512F && cpu.X86.HasBMI2 && at.end-at.chosen-1 <= untriedLanes {
		return selectPairsAVX512(w, at, pairs)
	}
	return selectPairsGo(w, at, pairs)
}

func writeLines(w *Walker, at *level, pairs []pair, text []byte) int {
	if cpu.X86.HasAVX2 {
		return writeLinesAVX2(w, at, pairs, text)
	}
	return writeLinesGo(w, at, pairs, text)
}

//go:noescape
func selectPairsAVX512(w *Walker, at *level, pairs []pair) (count int)

//go:noescape
func writeLinesAVX2(w *Walker, at *level, pairs []pair, text []byte) (written int)
