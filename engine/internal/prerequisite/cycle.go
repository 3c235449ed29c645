package prerequisite

import "slices"

// FindCycle returns a cycle among jobs 0 to len(after)-1, of which i comes after
// those in after[i], with its first job at both ends. It is nil if there is none.
func FindCycle(after [][]int) []int {
	const unseen, onPath, cleared = 0, 1, 2
	marks, next := make([]byte, len(after)), make([]int, len(after))
	for root := range after {
		for path := []int{root}; len(path) > 0 && marks[root] != cleared; {
			i := path[len(path)-1]
			if marks[i] = onPath; next[i] == len(after[i]) {
				marks[i], path = cleared, path[:len(path)-1]
				continue
			}
			k := after[i][next[i]]
			switch next[i]++; marks[k] {
			case onPath:
				return append(path[slices.Index(path, k):], k)
			case unseen:
				path = append(path, k)
			}
		}
	}
	return nil
}
