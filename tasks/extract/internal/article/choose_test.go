package article

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestNovelComesOutWhole(t *testing.T) {
	const p = "<p>%s</p>\n"
	parts := func(first, second string, share float64) func([]string) string {
		return func(novel []string) string {
			cut := max(6, min(len(novel)-6, int(share*float64(len(novel)))))
			return fmt.Sprintf(first, each(p, novel[:cut])) + fmt.Sprintf(second, each(p, novel[cut:]))
		}
	}
	chapters := func(format string, novel []string) (page string) {
		for chapter := range slices.Chunk(novel, max(5, len(novel)/40)) {
			page += fmt.Sprintf(format, each(p, chapter))
		}
		return page
	}
	all := func(before, format, after string) func([]string) string {
		return func(novel []string) string { return before + each(format, novel) + after }
	}
	forms := map[string]func([]string) string{
		"flat":                all("", p, ""),
		"unclosed paragraphs": all("<div>", "<p>%s\n", "</div>"),
		"br runs":             all("<div>", "%s<br><br>\n", "</div>"),
		"br runs in the body": all("", "%s<br>\n<br>\n", ""),
		"one pre":             all("<pre>\n", "%s\n\n", "</pre>"),
		"a div a paragraph":   all("<div>", "<div>%s</div>", "</div>"),
		"wrapped paragraphs":  all("<div>", "<div><div><p><span>%s</span></p></div></div>", "</div>"),
		"unclosed fonts":      all("<div>", "<font size=2><p>%s</p>", "</div>"),
		"unclosed spans":      all("<div>", `<span class="text">%s<br><br>`, "</div>"),
		"unclosed link":       all(`<div><a href="/x">`, p, "</div>"),
		"nested divs":         all(strings.Repeat("<div>", 10_000), p, strings.Repeat("</div>", 10_000)),
		"too deep":            all(strings.Repeat("<div>", 3*maxDepth), p, strings.Repeat("</div>", 3*maxDepth)),
		"layout table":        all(`<table><tr><td><a href="/">JUNK</a><td>`, p, "</table>"),
		"shareable":           all("<div>", `<p class="selectionShareable">%s</p>`, "</div>"),
		"ever deeper": func(novel []string) string {
			return each("<div><p>%s</p>", novel) + strings.Repeat("</div>", len(novel))
		},
		"chapters":          func(novel []string) string { return chapters(`<div class="chapter">%s</div>`, novel) },
		"chapter articles":  func(novel []string) string { return chapters(`<article><div>%s</div></article>`, novel) },
		"suggestive ids":    func(novel []string) string { return chapters(`<section id="the-social-contract">%s</section>`, novel) },
		"two parts":         parts(`<div id="part1">%s</div>`, `<div id="part2">%s</div>`, 0.67),
		"a short last part": parts(`<section>%s</section>`, `<section>%s</section>`, 0.99),
		"unlike parts":      parts(`<div class="one">%s</div>`, `<section><div class="text">%s</div></section>`, 0.3),
		"a bare prologue":   parts(`%s`, `<div>%s</div>`, 0.02),
		"parts of chapters": func(novel []string) string {
			cut := len(novel) * 3 / 4
			return `<div class="first">` + chapters("<div>%s</div>", novel[:cut]) + `</div><div class="ad">JUNK</div>` +
				`<div class="second">` + chapters("<div>%s</div>", novel[cut:]) + "</div>"
		},
	}
	for _, length := range []int{40, 600, 10_000} {
		novel := prose(uint64(length), length)
		for name, form := range forms {
			t.Run(fmt.Sprint(name, "/", length), func(t *testing.T) {
				got := mustExtract(t, onSite(form(novel))).text
				wantText(t, strings.TrimRight(got, "\n")+"\n", asText(novel))
			})
		}
	}
}

func TestBookKeepsItsHeadings(t *testing.T) {
	var page string
	var want []string
	for i := range uint64(20) {
		heading, chapter := fmt.Sprint("Chapter ", i+1), prose(i, 30)
		page += `<section><header><h2><a href="#contents">` + heading + "</a></h2></header>" + each("<p>%s</p>", chapter) + "</section>"
		want = append(append(want, heading), chapter...)
	}
	wantText(t, mustExtract(t, onSite("<main>"+page+"<h3>The End</h3></main>")).text, asText(append(want, "The End")))
}

func TestWhatIsForeignToAnArticleIsLeftOut(t *testing.T) {
	text := prose(1, 12)
	long := strings.Repeat("JUNK goes on at length, as people do. ", 8)
	links := strings.Repeat(`<li><a href="/more">JUNK that you may like to read next</a>`, 4)
	type places struct{ before, within, after, beside string }
	for name, junk := range map[string]places{
		"byline":      {before: `<p class="byline">By JUNK, our correspondent.</p><div>JUNK 3 May</div>`},
		"advert":      {within: `<div id="ad-slot">JUNK for sale, while stocks last.</div><p>Advertisement</p>`},
		"share bar":   {within: `<div class="shareBar"><p>JUNK on a network.</p><p>JUNK by mail.</p></div>`},
		"captions":    {within: `<figure><img src=a><p>JUNK, pictured.</p></figure><div><img src=b><span>JUNK, also.</span></div>`},
		"hidden":      {within: `<p hidden>JUNK.</p><div style="DISPLAY: none"><p>` + long + `</p></div>`},
		"not text":    {within: `<!-- JUNK --><svg><title>JUNK</title><text>JUNK</text></svg><button>JUNK</button><noscript>JUNK</noscript><template><p>JUNK</p></template>`},
		"link list":   {within: `<h3>More JUNK</h3><ul>` + links + `</ul>`},
		"pointer":     {within: `<p>Read more: <a href="https://daily.example/x">Is JUNK the future of milling?</a></p>`},
		"teaser":      {within: `<div><h3><a href="/x">JUNK elsewhere</a></h3><p>JUNK happened in another town too.</p></div>`},
		"appeal":      {after: `<p>For more JUNK, <a href="/n">subscribe</a> to our letter.</p><h3>JUNK</h3>`},
		"comments":    {beside: `<div id="comments">` + strings.Repeat("<p>"+long+"</p>", 3000) + `</div>`},
		"long aside":  {beside: `<aside>` + strings.Repeat("<p>"+long+"</p>", 20) + `</aside>`},
		"next story":  {beside: strings.Repeat(`<article><h1>JUNK</h1><div>`+strings.Repeat("<p>"+long+"</p>", 10)+`</div></article>`, 3)},
		"bare thread": {beside: `<div>` + strings.Repeat(`<div><div><a href="/u">JUNK</a></div><div>1 May</div><p>`+long[:150]+`</p></div>`, 30) + `</div>`},
	} {
		t.Run(name, func(t *testing.T) {
			got := mustExtract(t, onSite(`<div class="layout sidebar-right"><article><h1>The Mill by the River</h1><div>`+
				junk.before+each("<p>%s</p>", text[:6])+junk.within+each("<p>%s</p>", text[6:])+junk.after+
				`</div></article>`+junk.beside+`</div>`))
			wantText(t, got.text, asText(text))
			if got.title != "The Mill by the River" {
				t.Errorf("title %q", got.title)
			}
		})
	}
}

func TestLongerCommentDoesNotWin(t *testing.T) {
	text := prose(1, 8)
	comment := `<div><a href="/u">JUNK</a><div>` + each("<p>JUNK %s</p>", prose(2, 14)) + `</div></div>`
	got := mustExtract(t, onSite(`<div class="a"><h1>The Mill by the River</h1><div class="b">`+each("<p>%s</p>", text)+`</div></div><div>`+
		strings.Repeat(`<div><a href="/u">JUNK</a><div>JUNK 1 May</div><p>JUNK indeed.</p></div>`, 30)+comment+`</div>`))
	// Replies that nothing names as comments may follow, as they do in a thread.
	wantText(t, got.text[:min(len(got.text), len(asText(text)))], asText(text))
}

func TestArticleUnderADialogIsFound(t *testing.T) {
	text := prose(1, 8)
	got := mustExtract(t, onSite(`<div aria-hidden="true"><h1>The Mill by the River</h1>`+each("<p>%s</p>", text)+
		`</div><div role="dialog"><p>`+strings.Repeat("JUNK cookies need your consent. ", 20)+`</p></div>`))
	wantText(t, got.text, asText(text))
}

func TestGeneratedNamesAreNoHints(t *testing.T) {
	for name, want := range map[string]hints{
		"8ad1": 0, "xAdQz": 0, "header-shadow": 0, "tag-social": 0, "has-sidebar": 0, "commentary": 0,
		"topAd": boilerplate | advert, "AD_SLOT": boilerplate | advert, "post-comments": discussion, "entry-content": content,
	} {
		if got := nameHints([]byte(name)); got != want {
			t.Errorf("%s has hints %b, want %b", name, got, want)
		}
	}
}
