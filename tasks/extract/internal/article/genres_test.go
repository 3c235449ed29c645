package article

import (
	"fmt"
	"strings"
	"testing"
)

// remarks are what people write, short and long.
var remarks = []string{
	"My stones have started to glaze after about forty hours of rye. I have tried a wire brush, but the flour is still coarse and comes out warm. What else can I do before I have them dressed?",
	"Run a few handfuls of dry rice through them. It takes the glaze off in a minute or two, and you can feed it to the hens afterwards.",
	"Thanks, that worked.",
	"It comes back if the grain is damp. I dry mine overnight near the stove and have had no trouble since. Check the gap as well, because stones that touch will heat the meal, and the oil in the germ then bakes on to them.",
	"Same here",
	"I would have them dressed anyway. Forty hours is not much, but second-hand stones are often worn flat before you get them, and no amount of rice will put the furrows back.",
}

// numbered formats n entries, with # for the number and %s for a remark.
func numbered(n int, format string) string {
	var page strings.Builder
	for i := range n {
		page.WriteString(strings.NewReplacer("#", fmt.Sprint(i+1), "%s", remarks[i%len(remarks)]).Replace(format))
	}
	return page.String()
}

// wantEntries checks that a page gives n entries, in order, and nothing of its site.
func wantEntries(t *testing.T, content string, n int, marks ...string) {
	t.Helper()
	text := mustExtract(t, onSite(content)).text
	if i := strings.Index(text, "JUNK"); i >= 0 {
		t.Errorf("kept %.60q", text[i:])
	}
	for _, mark := range marks {
		rest := text
		for i := range n {
			want, found := strings.ReplaceAll(mark, "#", fmt.Sprint(i+1)), false
			if _, rest, found = strings.Cut(rest, want); !found {
				t.Errorf("lost %q", want)
				break
			}
		}
	}
}

const headline = "<h1>The Mill by the River</h1>"

func TestThreadKeepsEveryPost(t *testing.T) {
	for name, form := range map[string]struct{ around, post string }{
		"posts":    {"<main>%s</main>", `<div class="post"><div class="author"><a href="/u/#">user#</a></div><div class="date">3 May</div><div class="content"><p>(#) %s</div><a href="/r">Reply</a></div>`},
		"articles": {"<main>%s</main>", `<article class="message"><header><a href="/u/#">user#</a> <time>3 May</time></header><div class="message-body">(#) %s</div></article>`},
		"comments": {`<div id="comments">%s</div>`, `<div class="comment"><a class="user" href="/u/#">user#</a><div class="comment-body"><p>(#) %s</div></div>`},
		"replies":  {`<div class="thread"><p>` + remarks[0] + `<div class="replies">%s</div></div>`, `<div class="reply"><span class="author">user#</span><p>(#) %s</div>`},
		"a table":  {"<table>%s</table>", `<tr><td class="profile"><a href="/u/#">user#</a><br>Posts: 12<td class="postbody">(#) %s`},
		"nested":   {"<div>%s</div>", `<div class="comment"><div class="meta"><a href="/u/#">user#</a></div><div class="text"><p>(#) %s</div>`},
		"unnamed":  {"<div>%s</div>", `<div><div><a href="/u/#">user#</a> wrote on 3 May:</div><div>(#) %s</div></div>`},
		"answers":  {`<div id="answers">%s</div>`, `<div class="answer"><div class="votes">3</div><div class="post-body"><p>(#) %s</div><a href="/u/#">user#</a></div>`},
	} {
		for _, n := range []int{4, 30, 300, mostClassified} {
			t.Run(fmt.Sprint(name, "/", n), func(t *testing.T) {
				wantEntries(t, headline+each(form.around, []string{numbered(n, form.post)}), n, "(#)")
			})
		}
	}
}

func TestThreadSaysWhoWroteEachPost(t *testing.T) {
	post := `<article class="message"><div class="message-user"><a class="username" href="/u/#">user#;</a></div><div class="message-body"><p>%s</div><a href="/r">Reply</a></article>`
	wantEntries(t, `<script type="application/ld+json">{"@type":"DiscussionForumPosting"}</script><main class="forum thread">`+headline+numbered(12, post)+"</main>", 12, "user#;")
}

func TestListingKeepsEveryEntry(t *testing.T) {
	for name, form := range map[string]struct {
		around, entry string
		marks         []string
	}{
		"products": {`<main><ul class="products">%s</ul></main>`, `<li class="product"><a href="/p/#"><img src=a><h3>Granite quern no. #,</h3></a><span class="price">$#.50</span><button>Add to cart</button>`, []string{"no. #,", "$#.50"}},
		"cards":    {`<div class="grid">%s</div>`, `<div class="card"><a href="/p/#">Granite quern no. #, with handle</a><div class="price">$#.50</div></div>`, []string{"no. #,", "$#.50"}},
		"teasers":  {"<main>%s</main>", `<article><h2><a href="/p/#">News from the mill, part #.</a></h2><p>(#) %s</article>`, []string{"part #.", "(#)"}},
		"links":    {"<main><p>These are all the mills.<ul>%s</ul></main>", `<li><a href="/p/#">The mill at weir # on the river</a>`, []string{"weir # on"}},
		"a table":  {"<table><tr><th>Mill<th>Sacks%s</table>", `<tr><td><a href="/p/#">The mill at weir #</a><td>#0`, []string{"weir #\t#0"}},
	} {
		for _, n := range []int{6, 40, mostClassified} {
			t.Run(fmt.Sprint(name, "/", n), func(t *testing.T) {
				wantEntries(t, headline+each(form.around, []string{numbered(n, form.entry)}), n, form.marks...)
			})
		}
	}
}

func TestDocumentationKeepsItsCodeTablesAndNotes(t *testing.T) {
	section := `<section><h2>Step #.</h2><p>(#) ` + remarks[3] + `<div class="highlight"><button>JUNK</button><pre>grind --pass=#;</pre></div>` +
		`<table><tr><th>Flag<th>Default<tr><td><a href="/f">--gap#</a><td>#mm</table>` +
		`<div class="admonition note"><p class="admonition-title">Note #:<p>Mind stone #.</div><dl><dt id="print">sift#()<dd>Sifts.</dl></section>`
	wantEntries(t, "<main>"+headline+numbered(5, section)+"</main>", 5, "Step #.", "(#)", "--pass=#;", "--gap#\t#mm", "Note #:", "stone #.", "sift#()")
}

func TestProductKeepsItsPriceAndParticulars(t *testing.T) {
	wantEntries(t, `<main><div class="product"><div class="gallery"><img src=a></div><div>`+headline+`<p class="price">$149.00</p><button>Add to cart</button>`+
		`<div class="description"><p>`+remarks[3]+`<ul><li>Cut from granite<li>Beech handle</ul></div>`+
		`<table class="specs"><tr><th>Weight<td>12 kg<tr><th>Width<td>30 cm</table></div></div></main>`,
		1, "$149.00", remarks[3], "Beech handle", "Weight\t12 kg")
}

func TestShortSecondPartBehindAnAdvertIsKept(t *testing.T) {
	first := each("<p>%s</p>", prose(1, 14))
	for _, layout := range []string{
		`<article>` + headline + `<div class="text">` + first + `</div><div class="ad">JUNK</div><div class="text"><p>%s</div></article>`,
		`<article>` + headline + `<div class="one">` + first + `</div><aside class="advert">JUNK</aside><div class="rest"><p>%s</div></article>`,
		`<div>` + headline + `<div><div>` + first + `</div></div><div class="ad">JUNK</div><section><div><p>%s</div></section></div>`,
		`<main>` + headline + `<div class="part-one">` + first + `</div><div>Advertisement</div><div class="continued"><p>%s</div></main>`,
	} {
		for _, part := range []string{remarks[5], "And so the mill was sold."} {
			wantEntries(t, each(layout, []string{part}), 1, "Then1-13", part)
		}
	}
}
