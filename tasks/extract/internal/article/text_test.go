package article

import (
	"errors"
	"testing"
)

func TestTextIsLaidOutAsItReads(t *testing.T) {
	for page, want := range map[string]string{
		"<p>  One\n\t<b>two</b> thr<i>ee</i>&nbsp; four. </p><p>Five.":         "One two three four.\n\nFive.\n",
		"One, <br> two,<br> <br><br>three.":                                    "One,\ntwo,\n\nthree.\n",
		"<p>Fish &amp; chips &lt;3 &#x1F41F; &copy &bogus; a < b.":             "Fish & chips <3 🐟 © &bogus; a < b.\n",
		"<p>So:<pre>\r\n  a\t b\r\n\r\n<b>c</b> &lt;  \n</pre><p>Done.":        "So:\n\n  a\t b\n\nc <  \n\nDone.\n",
		`<pre>x = 1 <span class="comment">// the first of many</span></pre>`:   "x = 1 // the first of many\n",
		"<xmp><b>&amp;</b></xmp>":                                              "<b>&amp;</b>\n",
		"<p>Take:<ul><li>flour<li>water</ul><p>Mix.":                           "Take:\n\n- flour\n- water\n\nMix.\n",
		"<table><tr><th>a<th>b<tr><td>1<td>2</table>":                          "a\tb\n1\t2\n",
		"<p><ruby>猫<rt>ねこ</ruby>である。":                                          "猫である。\n",
		"<h2>Open<p>The heading was never closed.":                             "Open\n\nThe heading was never closed.\n",
		`<script src="a.js"/><p>XHTML lives.`:                                  "XHTML lives.\n",
		"<p>a\x1b[31mb\x00c\x07&#27;d\u009be\u202ef\x7f.<pre>g\x1b]0;h\x08\bi": "a[31mbcdef.\n\ng]0;hi\n",
		`<ul><li><a href="/a">Only</a><li><a href="/b">links</a></ul>`:         "- Only\n- links\n",
		"<h1>Only a heading</h1>":                                              "Only a heading\n",
	} {
		if got, err := extract(page, proceed); got.text != want {
			t.Errorf("%q gave %q, %v; want %q", page, got.text, err, want)
		}
	}
}

func TestTitleIsTheBestThatThePageHas(t *testing.T) {
	for head, want := range map[string]string{
		"<title>Salt &amp; stone - Daily</title><h1>Daily</h1><h1>Salt & Stone</h1>": "Salt & Stone",
		`<title>Daily</title><meta content="Salt &amp; stone" property="og:title">`:  "Salt & stone",
		"<title> Salt\n <and> \x1bstone </title><svg><title>Icon</title></svg>":      "Salt <and> stone",
		"<h1>Salt</h1>": "Salt",
		"":              "",
	} {
		if got := mustExtract(t, head+"<p>Some text.").title; got != want {
			t.Errorf("%q has the title %q, want %q", head, got, want)
		}
	}
}

func TestWhatIsNoArticleIsRefused(t *testing.T) {
	for page, want := range map[string]error{
		"": ErrNoText,
		"<title>App</title><script>run()</script><div id=app>&nbsp;</div>":    ErrNoText,
		"<noscript>You need to enable JavaScript to run this app.</noscript>": ErrNoText,
		"<pre> \n </pre><dialog>Loading.</dialog>":                            ErrNoText,
	} {
		if got, err := extract(page, proceed); !errors.Is(err, want) {
			t.Errorf("%.40q gave %q, %v; want %v", page, got.text, err, want)
		}
	}
}
