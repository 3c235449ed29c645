package article

import (
	"strings"
	"testing"
)

// wantInArticle checks what becomes of each piece of HTML in the middle of an article.
func wantInArticle(t *testing.T, options Options, cases [][2]string) {
	t.Helper()
	text := prose(3, 6)
	head := asText(text[:3])
	if options.Markdown {
		head = "# The Mill by the River\n\n" + head
	}
	for _, c := range cases {
		got, err := extractWith(onSite("<article><h1>The Mill by the River</h1>"+each("<p>%s</p>", text[:3])+c[0]+each("<p>%s</p>", text[3:])+"</article>"), options, proceed)
		middle, hasHead := strings.CutPrefix(got.text, head)
		middle, hasTail := strings.CutSuffix(middle, "\n"+asText(text[3:]))
		if middle = strings.TrimSuffix(strings.TrimPrefix(middle, "\n"), "\n"); err != nil || !hasHead || !hasTail || middle != c[1] {
			t.Errorf("%s\n got %q, %v\nwant %q", c[0], middle, err, c[1])
		}
	}
}

func TestPhrasesKeepTheirMeaning(t *testing.T) {
	wantInArticle(t, Options{}, [][2]string{
		{"<p>10<sup>6</sup>, 10<sup>&minus;3</sup> and H<sub>2</sub>O", "10⁶, 10⁻³ and H₂O"},
		{"<p>e<sup>x</sup>, 10<sup>2.5</sup>, x<sub>max</sub> and 2<sup>2<sup>n</sup></sup>", "e^x, 10^(2.5), x_(max) and 2^(2ⁿ)"},
		{`<p>10<span style="vertical-align: super">6</span> on the 1<sup>st</sup>, by Acme<sup>®</sup>`, "10⁶ on the 1st, by Acme®"},
		{`<p>In 1998<sup><a href="#n3">3</a></sup>, 1999<a href="#n4"><sup>4</sup></a> and 2000<sup>[5]</sup>.`, "In 1998[3], 1999[4] and 2000[5]."},
		{"<p>It costs <del>20</del><ins>10</ins>, and is <s>not</s> ready.", "It costs ~~20~~10, and is ~~not~~ ready."},
		{"<p>She said <q>it is <q>done</q></q>.", "She said “it is ‘done’”."},
		{`<p>Press <button>Save</button> or <img alt="Undo"> to go on <img alt="🙂">`, "Press Save or Undo to go on 🙂"},
		{`<p>Wait <select><option>1<option selected>3<option>5</select> days or <input value="4"> weeks.`, "Wait 3 days or 4 weeks."},
		{`<p>A mill. <img alt="Photo of a mill">It turns.`, "A mill. It turns."},
		{`<ul><li><span class=a>Rye</span><span class=b>$4</span><li><span>T</span><span>wo</span></ul>`, "- Rye $4\n- Two"},
		{"<div style='white-space: pre-wrap'>if x:\n    <b>a</b>()\n\n  b()\nc()</div>", "if x:\n    a()\n\n  b()\nc()"},
		{"<p>It is at <progress value=3 max=10>3</progress> by now, and <textarea>rye</textarea> is in the box.", "It is at 30% by now, and rye is in the box."},
		{"<p style='white-space: pre-line'>Roses are red,\nand rye is brown.", "Roses are red,\nand rye is brown."},
	})
}

func TestMarkdownKeepsNumbersAndIndentation(t *testing.T) {
	wantInArticle(t, Options{Markdown: true}, [][2]string{
		{"<ol><li>a<li>b</ol><ol><li>c<li value=7>d</ol>", "1. a\n2. b\n\n<!-- -->\n1. c\n<!-- -->\n7. d"},
		{"<p style='white-space: pre-wrap'>if x:\n  a", "if x:  \n\u00a0\u00a0a"},
	})
}

func TestProseIsKeptThoughItsClassHasAMisleadingWord(t *testing.T) {
	const sentence = "The price fell by a half in the same year, which nobody at the firm had expected at all."
	wantInArticle(t, Options{}, [][2]string{
		{`<div class="share-price"><p>` + sentence + "</div>", sentence},
		{`<section class="ad-hoc"><h2>Ad hoc queries</h2><p>` + sentence + "</section>", "Ad hoc queries\n\n" + sentence},
	})
}

func TestFormulasAreWrittenOnce(t *testing.T) {
	const square = "<math><semantics><msup><mi>x</mi><mn>2</mn></msup><annotation>x^2</annotation></semantics></math>"
	for _, form := range []string{
		square,
		`<span><span style="display:none">` + square + `</span><img aria-hidden="true" alt="{\displaystyle x^2}"></span>`,
		`<span class="katex"><span class="katex-mathml">` + square + `</span><span class="katex-html" aria-hidden="true"><span>x</span><span>2</span></span></span>`,
		`<mjx-container class="MathJax"><mjx-math aria-hidden="true"></mjx-math><mjx-assistive-mml>` + square + `</mjx-assistive-mml></mjx-container>`,
		`<span class="MathJax_Preview">x2</span><span class="MathJax"><nobr>x2</nobr></span><script type="math/tex">x²</script>`,
		`<span class="MathJax"><nobr>x2</nobr><span>` + square + `</span></span><script type="math/tex">x^2</script>`,
		`<img class="latex" alt="x²">`,
	} {
		wantInArticle(t, Options{}, [][2]string{{"<p>The area is " + form + " at most.", "The area is x² at most."}})
	}
	wantInArticle(t, Options{}, [][2]string{
		{"<p>So <math><mfrac><mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow><mn>2</mn></mfrac><mo>≠</mo><msqrt><mn>2</mn><mi>c</mi></msqrt></math>.", "So (a+b)/2 ≠ √(2c)."},
		{"<p>So <math><mfrac><mn>1</mn><mn>2</mn></mfrac><mi>m</mi><msub><mi>v</mi><mi>k</mi></msub><mi>t</mi></math>.", "So (1/2)mv_k t."},
		{"<p>So <math><munderover><mo>∑</mo><mrow><mi>i</mi><mo>=</mo><mn>1</mn></mrow><mi>N</mi></munderover><mover><mi>x</mi><mo>¯</mo></mover></math>.", "So ∑_(i=1)^N x̄."},
		{"<div><div><math><mover><mrow><mi>a</mi><mi>b</mi></mrow><mo>¯</mo></mover></math></div></div>", "bar(ab)"},
		{"<p>So <math><mi>x</mi><p>It was never closed.", "So x\n\nIt was never closed."},
		{`<p>So <script type="math/tex">a</script> <script type="math/tex">b</script> <span class=katex-html>c</span> <span class=katex-html>d</span>.`, "So a b c d."},
		{`<p>So <img alt="\frac{a}{b}"> is small.`, `So \frac{a}{b} is small.`},
	})
}

func TestListsKeepTheirNumbersAndNesting(t *testing.T) {
	wantInArticle(t, Options{}, [][2]string{
		{"<ol><li>Mix<ul><li>flour<li>water<br>and salt</ul><li>Bake</ol>", "1. Mix\n   - flour\n   - water\n     and salt\n2. Bake"},
		{"<ol start=9><li>a<li hidden>b<li>c<li value=20>d<li>e</ol>", "9. a\n10. c\n20. d\n21. e"},
		{"<ol><li>a</li><ol><li>b</ol><li>c</ol>", "1. a\n   1. b\n2. c"},
		{"<ol><li><pre>if a:\n  b</pre></ol>", "1.\nif a:\n  b"},
		{"<ol reversed><li>a<li>b<li>c</ol>", "3. a\n2. b\n1. c"},
		{`<ol type=A start=26><li>a<li>b<ol style="list-style-type: lower-roman" start=4><li>c</ol></ol>`, "Z. a\nAA. b\n    iv. c"},
		{"<ol><li><p>Run:<pre>go\n  test</pre><p>Wait.<li><p>Stop.</ol>", "1. Run:\n\ngo\n  test\n\n   Wait.\n\n2. Stop."},
		{"<ul><li><input type=checkbox checked> milled<li><input type=checkbox> sold</ul>", "- ☑ milled\n- ☐ sold"},
		{"<dl><dt>Quern<dd>A hand mill.<dt>Grist<dd>Grain.</dl>", "Quern\n  A hand mill.\nGrist\n  Grain."},
		{"<blockquote><p>Grind on.<p>And on.<footer>A miller</footer></blockquote>", "> Grind on.\n>\n> And on.\n>\n> A miller"},
	})
}

func TestCellsStayInTheirColumns(t *testing.T) {
	wantInArticle(t, Options{}, [][2]string{
		{"<table><tr><th><th>A<th>B<tr><td>x<td>&nbsp;<td>2<tr><td>y<td>1<td></table>", "\tA\tB\nx\t\t2\ny\t1\t"},
		{"<table><tr><td rowspan=2>a<td colspan=2>b<td>c<tr><td>d<td>e<td>f</table>", "a\tb\t\tc\n\td\te\tf"},
		{"<table><thead><tr><th rowspan=0>a<th>b<tbody><tr><td>c<td>d</table>", "a\tb\nc\td"},
		{"<table><caption>Yield</caption><tr><td><p>a<p>b<td>c<br>d<td><ul><li>e<li>f</ul></table>", "Yield\n\na b\tc d\te; f"},
		{`<table><tr><td hidden>a<td class=date>May<td class=author><a href="/x">Ada</a><td id=rating>5</table>`, "May\tAda\t5"},
		{`<table><tr><th>a<td><img alt=Yes><td><svg><title>No</title></svg><td><span class=sr-only>Some</span></table>`, "a\tYes\tNo\tSome"},
		{"<table><tfoot><tr><td><s>Sum</s><td>3<tbody><tr><td>a<td><s>1</s><tr><td>b<td>2</table>", "a\t~~1~~\nb\t2\n~~Sum~~\t3"},
		{"<table><td>a<td>b</table>", "a\tb"},
		{"<table><tr><td class=linenos><pre>1\n2</pre><td><pre>a\n\tb</pre></table>", "a\n\tb"},
		{"<pre><div>a</div><div>  b</div></pre>", "a\n  b"},
	})
}

func TestOnlyWhatAReaderCanSeeIsKept(t *testing.T) {
	const long = "This sentence is long enough to pass for prose, and it ends as a sentence does."
	var cases [][2]string
	for _, hiding := range []string{
		"hidden", `style="DISPLAY: none !important"`, `style="visibility:collapse"`, `style="position:absolute;left:-9999px"`,
		`style="height:0;overflow:hidden"`, `class="sr-only"`, `class="d-none"`, "popover",
	} {
		cases = append(cases, [2]string{"<div " + hiding + "><p>" + long + "</div><p>One <span " + hiding + ">JUNK</span>word.", "One word."})
	}
	wantInArticle(t, Options{}, append(cases, [][2]string{
		{"<style>.a, #b { display: none } .c { display: none } .on .c { display: block } @media print { .d { display: none } }</style>" +
			"<p class=a>JUNK<p id=b>JUNK<p class=c>Shown.<p class=d>Also.", "Shown.\n\nAlso."},
		{`<p>One <span style="font-size:0">JUNK</span><i class="material-icons">JUNK</i><span aria-hidden="true">word</span>.`, "One word."},
		{`<p style="visibility:hidden">JUNK <b style="visibility:visible">Shown.</b>`, "Shown."},
		{`<p class="hidden md:block">Shown.<p hidden="until-found">Also.`, "Shown.\n\nAlso."},
		{"<dialog><p>JUNK</dialog><noscript><p>JUNK</noscript><template><p>JUNK</template><x-y><template shadowrootmode=open><p>Shown.</template></x-y>", "Shown."},
		{"<details><summary>Why?</summary><p>" + long + "</details>", "Why?\n\n" + long},
		{`<div role="tabpanel" hidden><p>` + long + "</div>", long},
		{`<div class="faq"><button>Why?</button><div style="display:none"><p>` + long + "</div></div>", "Why?\n\n" + long},
	}...))
}

func TestProseThatIsAllHiddenIsStillTheArticle(t *testing.T) {
	text := prose(1, 8)
	for _, around := range []string{`<div style="visibility:hidden">%s</div>`, "<app-root hidden>%s</app-root>", "<noscript>%s</noscript>"} {
		wantText(t, mustExtract(t, onSite("<h1>The Mill by the River</h1>"+each(around, []string{each("<p>%s</p>", text)}))).text, asText(text))
	}
	wantText(t, mustExtract(t, onSite(each("<p hidden>%s</p>", text))).text, asText(text))
}

func TestPartsOfTheTextAreNotTakenForFurniture(t *testing.T) {
	const said = "The miller said so himself, on a long and quiet evening when nobody else in the village had anything to say."
	long := strings.Repeat("A heading that goes on ", 15) + "and on"
	wantInArticle(t, Options{}, [][2]string{
		{"<section id=cookies><h2>Cookies</h2><p>" + said + "</section>", "Cookies\n\n" + said},
		{"<div id=menu><h2>The autumn menu</h2><p>" + said + "<p>" + said + "<p>" + said + "</div>", "The autumn menu\n\n" + said + "\n\n" + said + "\n\n" + said},
		{"<section id=comments><h2>Comments</h2><p>" + said + "</section>", "Comments\n\n" + said},
		{"<h2 id=sharing><span id=related>Sharing</span></h2><p>" + said, "Sharing\n\n" + said},
		{"<section class=menu><h2>Menu</h2><p>" + said + "</section>", "Menu\n\n" + said},
		{"<p class=date>" + said, said},
		{"<section><header><h2>Part two</h2><p>The sale</header><p>" + said + "</section>", "Part two\n\nThe sale\n\n" + said},
		{"<aside class=warning><p>Mind the stone.</aside>", "Mind the stone."},
		{"<aside><p>" + said + "</aside>", said},
		{"<div role=alert><b>Warning:</b> mind the stone.</div>", "Warning: mind the stone."},
		{"<h2>" + long + "</h2>", long},
		{"<figure><pre>grind()</pre><figcaption>Listing 1</figcaption></figure>", "grind()\n\nListing 1"},
	})
}

func TestMarkdownKeepsTheStructure(t *testing.T) {
	wantInArticle(t, Options{Markdown: true}, [][2]string{
		{"<h3>Stones</h3><p>One<br>two.<hr><p>Three.", "### Stones\n\nOne  \ntwo.\n\n---\n\nThree."},
		{"<p>It is <b>very </b><em>old</em>, un<b>(</b>til <code>a`b*</code> <del>now</del>.", "It is **very** *old*, un(til `` a`b* `` ~~now~~."},
		{`<p>Look at this!<a href="/a (b)?c=1&amp;d=2&copy=3"> the <b>map</b> </a>or <a href="javascript:x()">this</a>, as you please.`,
			"Look at this! [the **map**](https://www.daily.example/a%20%28b%29?c=1&d=2&copy=3) or this, as you please."},
		{`<p>It is a fine thing to see!<a href="https://a.example/">Go</a>`, `It is a fine thing to see\![Go](https://a.example/)`},
		{"<ol><li>Mix<ol start=3><li>flour</ol><li><p>Run:<pre><code class=language-go>a := `b`\n```\n</code></pre></ol>",
			"1. Mix\n\n   3. flour\n\n2. Run:\n\n   ````go\n   a := `b`\n   ```\n   ````"},
		{"<ol type=a><li>one<li><h3>two</h3></ol>", "- a\\. one\n\n- b\\. \n\n  ### two"},
		{"<table><tr><th><th>A<tr><td>x|y<td><code>a|b</code><br>c<td>d</table>", "|  | A |  |\n| --- | --- | --- |\n| x\\|y | `a\\|b`<br>c | d |"},
		{"<table><tr><td>a<td>b</table>", "| | |\n| --- | --- |\n| a | b |"},
	})
}

func TestMarkdownLeavesThePagesCharactersAsText(t *testing.T) {
	wantInArticle(t, Options{Markdown: true}, [][2]string{
		{"<p># a<br>- b<br>12. c<br>===<br>&gt; d.", "\\# a  \n\\- b  \n12\\. c  \n\\===  \n\\> d."},
		{"<p>*a* _b_ c_d `e` [f](g) &lt;h&gt; &amp;amp; \\ ~i~ $j$ - 1. #k.", "\\*a\\* \\_b\\_ c_d \\`e\\` \\[f\\](g) \\<h\\> \\&amp; \\\\ \\~i\\~ \\$j\\$ - 1. #k."},
		{"<h2>C #</h2>", `## C \#`},
	})
}

func TestAllKeepsEveryVisibleWord(t *testing.T) {
	got, err := extractWith("<title>Mill</title><nav><a href=/>Home</a></nav><h1>Mill</h1><p><ruby>猫<rt>ねこ</ruby><p hidden>JUNK<footer>Ours</footer>", Options{All: true}, proceed)
	if want := "Home\n\nMill\n\n猫(ねこ)\n\nOurs\n"; got.text != want {
		t.Errorf("got %q, %v; want %q", got.text, err, want)
	}
}

func TestAuthorAndDateAreThoseThatThePageStates(t *testing.T) {
	const linked = `<script type="application/ld+json">%s</script>`
	for statement, want := range map[string]string{
		`<meta name="Author" content="By Ann &amp; Bo"><meta property="article:published_time" content="2020-03-04T23:00:00-08:00">`: "Ann & Bo|2020-03-04",
		each(linked, []string{`{"@type":"Article","author":[{"name":"Ann"},"Bo"],"datePublished":"2020-03-04"}`}):                    "Ann, Bo|2020-03-04",
		each(linked, []string{`{"@graph":[{"author":{"@id":"#a"}},{"@id":"#a","name":"Ann\u001b"}]}`}):                               "Ann|",
		each(linked, []string{`{"author":`}): "|",
		`<p class=byline>By <a rel=author href=/ann>Ann</a>, <time datetime="2020-03-04 10:00">today</time>`: "Ann|2020-03-04",
		`<p><span itemprop=datePublished>March 4, 2020</span>`:                                               "|2020-03-04",
		`<meta name=date content="03/04/2020"><meta property="article:author" content="https://a.example/">`: "|",
		`<div id=comments><span class=author>Cy</span><time datetime=2021-01-01>then</time></div>`:           "|",
	} {
		got := mustExtract(t, "<title>Mill</title><h1>Mill</h1>"+statement+"<p>Some text.")
		if got.author+"|"+got.date != want {
			t.Errorf("%s gave %q and %q, want %q", statement, got.author, got.date, want)
		}
	}
}
