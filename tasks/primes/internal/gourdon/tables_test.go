package gourdon

import (
	"slices"
	"testing"
)

func TestTablesListEveryCompositeAcrossWindows(t *testing.T) {
	const z = 2*productWindow + 1001
	tables, err := NewTables(Formula{Y: z / 2, Z: z}, neverStop)
	if err != nil {
		t.Fatal(err)
	}
	factors, least, squareful := make([]uint8, z+1), make([]uint32, z+1), make([]bool, z+1)
	for p := uint64(2); p <= z; p++ {
		if factors[p] > 0 {
			continue
		}
		for m := p; m <= z; m += p {
			if factors[m]++; factors[m] == 1 {
				least[m] = uint32(p)
			}
		}
		for m := p * p; m <= z; m += p * p {
			squareful[m] = true
		}
	}
	var want [classes]list
	for m, n := range factors {
		if p := uint64(least[m]); n >= 2 && p >= firstPrime && !squareful[m] {
			l := &want[even+n%2]
			if p*p*p > z {
				l = &want[balanced]
			}
			l.values, l.least = append(l.values, uint32(m)), append(l.least, uint16(p))
		}
	}
	for class, got := range &tables.composites {
		if !slices.Equal(got.values, want[class].values) || !slices.Equal(got.least, want[class].least) {
			t.Errorf("class %d differs: it has %d composites, of %d", class, len(got.values), len(want[class].values))
		}
	}
}
