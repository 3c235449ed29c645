package commandline

import (
	"slices"
	"testing"
)

func TestEachWordHasItsProgramAndLoop(t *testing.T) {
	words := Split("A=1 /bin/pv -s $(stat 'a b') c | gzip\nfor i in d; do time xz \\\n e; done <f")
	places := Places(words)
	for word, want := range map[string]Place{
		"a b": {"stat", false}, "c": {"pv", false}, "d": {"for", false}, "e": {"xz", true}, "f": {"done", false},
	} {
		if i := slices.Index(words, word); i < 0 || places[i] != want {
			t.Errorf("%q: got %q with %v, want %v", word, words, places, want)
		}
	}
}
