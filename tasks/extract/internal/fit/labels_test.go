package main

import (
	"slices"
	"testing"
)

func TestEachExpectedWordLabelsOneBlock(t *testing.T) {
	const first, second = "The wheel turns the stone all day.", "Flour falls into the sack below."
	labels, _ := label([]string{first, "Home and about us and more links", "Flour", first, "Sacks", second}, first+"\nSacks\n"+second)
	if want := []float32{0, 0, 0, 1, 1, 1}; !slices.Equal(labels, want) {
		t.Errorf("got %v, want %v", labels, want)
	}
}
