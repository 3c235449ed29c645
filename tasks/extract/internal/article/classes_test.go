package article

import (
	"strings"
	"testing"
)

func TestFragmentsAreFoundAnywhereInAName(t *testing.T) {
	s := classFragments()
	for i, text := range s.texts[:s.count] {
		for _, name := range []string{text, "x" + text, text + "x", text[:2] + text} {
			if s.find([]byte(name))&s.meanings[i] == 0 {
				t.Errorf("%q is not found in %q", text, name)
			}
		}
		if cut := text[:len(text)-1]; s.find([]byte(cut)) != 0 {
			t.Errorf("something is found in %q", cut)
		}
	}
}

func TestLaterStyleSheetAppliesToAClassThatWasSeen(t *testing.T) {
	const page = `<p class=a>One</p><style>.a{display:none}</style><p class=a>Two</p><style>.a{display:block}</style><p class=a>Three</p>`
	r, err := extractWith(page, Options{All: true}, proceed)
	if err != nil {
		t.Fatal(err)
	}
	wantText(t, strings.Join(strings.Fields(r.text), " "), "One Three")
}
