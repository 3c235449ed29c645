package article

import (
	"errors"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/quern-tui/quern/tasks/extract/internal/saved"
)

// soup is what random pages are made of.
var soup = strings.Split(`<p>|</p>|<div>|</div>|<div class=ad>|<div hidden>|<span class=date>|<span hidden>|</span>|<b>|</b>|<br>|<hr>|<img>|`+
	`<a href=/x>|</a>|<h1>|</h1>|<h2>|<ul>|<li>|</ul>|<table>|<tr>|<td>|</table>|<pre>|</pre>|<article>|</article>|<figure>|<header>|`+
	`<sup>|</sup>|<del>|<q>|<code>|<math>|<mfrac>|</math>|<ol reversed>|<dd>|<blockquote>|<th colspan=2 rowspan=2>|<tbody>|<tfoot>|<caption>|<noscript>|<select>|<option>|<img alt=x>|`+
	`<span class=katex-html>|<textarea>|</textarea>|<i style=display:block>|<div style=white-space:pre>|<input type=radio>|<time>|<svg>|</svg>|<button>|</button>|<x-y class=text>|</x-y>|<script>|</script>|<!--|-->|<title>|</title>|<p class=share>|<|&|&amp;|&#27;|&#x9b;|"|`+
	" |\n|\r|\t|\x1b|\u0085|\u2028|\u202e|\u00a0|é|猫|\xff|word|More:|A sentence that ends.|"+strings.Repeat("Prose goes on. ", 20), "|")

// checkAnyPage holds whatever the page is.
func checkAnyPage(t *testing.T, page string) {
	t.Helper()
	reached := 0.0
	got, err := extractWith(page, Options{Markdown: len(page)%2 == 0, All: len(page)%3 == 0}, func(fraction float64) error {
		if fraction < reached || !(fraction <= 1) {
			t.Fatalf("progress went from %v to %v in %q", reached, fraction, page)
		}
		reached = fraction
		return nil
	})
	if _, undeclared := errors.AsType[*saved.UndeclaredError](err); undeclared || errors.Is(err, ErrNoText) || errors.Is(err, saved.ErrBinary) || err != nil && (page[0] == 0x1f || strings.Contains(err.Error(), "MHTML")) {
		return
	}
	unfit := func(r rune) bool {
		return r != '\n' && r != '\t' && unicode.In(r, unicode.Cc, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
	}
	words := len(strings.FieldsFunc(got.text, func(r rune) bool { return r <= ' ' }))
	if all := got.title + " " + got.text; err != nil || !utf8.ValidString(all) || strings.ContainsFunc(all, unfit) ||
		words == 0 || words != got.words || !strings.HasSuffix(got.text, "\n") {
		t.Fatalf("%q gave %#v, %v", page, got, err)
	}
}

func TestAnyPageGivesPrintableTextOrAReason(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1500 {
		var page strings.Builder
		for range random.IntN(120) {
			page.WriteString(soup[random.IntN(len(soup))])
		}
		checkAnyPage(t, page.String())
		checkAnyPage(t, strings.ToValidUTF8(page.String(), ""))
	}
}

func FuzzAnyPage(f *testing.F) {
	f.Add(strings.Join(soup, ""))
	f.Add(onSite("<article><h1>The Mill by the River</h1>" + each("<p>%s</p>", prose(1, 3)) + "</article>"))
	f.Add("\xff\xfe<\x00p\x00>\x00a\x00")
	f.Add("<meta charset=sjis><pre>\x94\x4c\r\n")
	f.Fuzz(checkAnyPage)
}

func TestEveryPhaseStopsAtItsNextStep(t *testing.T) {
	page := strings.Repeat("<div><p>One thing.<p>And another.</div>", 6000)
	stop := errors.New("stop")
	for limit, done := 1, false; !done; limit++ {
		steps := 0
		_, err := extract(page, func(float64) error {
			if steps++; steps >= limit {
				return stop
			}
			return nil
		})
		if done = steps < limit; !done && (!errors.Is(err, stop) || steps > limit) {
			t.Fatalf("stopped at step %d, it took %d and returned %v", limit, steps, err)
		}
	}
}

func TestProgressMovesInsideOneHugeToken(t *testing.T) {
	filler := strings.Repeat("words and more ", 200_000)
	for _, around := range []string{"<pre>%s</pre>", "<script>%s</script>", "<!--%s-->", `<img src="%s">`, "<p %s>", "<title>%s</title>"} {
		var reached, widest float64
		_, err := extract(each(around, []string{filler})+"<p>Text.", func(fraction float64) error {
			if fraction < choosing {
				widest = max(widest, fraction-reached)
			}
			reached = fraction
			return nil
		})
		if err != nil || widest > 0.02 || reached != 1 {
			t.Errorf("%s: progress jumped by %.2f and reached %v: %v", around, widest, reached, err)
		}
	}
}
