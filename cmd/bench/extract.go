package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A layout is one way in which sites mark up a long text.
type layout struct {
	name, open, paragraph, close string
	oneWord                      bool // each paragraph is one word, and not 20 to 140
}

var layouts = []layout{
	{"paragraphs", "<article>", "<p>%s</p>\n", "</article>", false},
	{"line breaks", "<div>", "%s<br><br>\n", "</div>", false},
	{"one pre", "<pre>", "%s\n\n", "</pre>", false},
	{"dense markup", "<main>", `<div class="para"><span lang="en">%s</span> <em>&ldquo;Yes,&rdquo; she said.</em></div>` + "\n", "</main>", false},
	{"a thread", "<main>", `<div class="post"><a class="author" href="/u">miller</a><div class="content"><p>%s</p></div><a href="/r">Reply</a></div>` + "\n", "</main>", false},
}

var tinyLayouts = []layout{
	{"tiny cells", "<table>", "<tr><td>12</td><td>%s</td></tr>\n", "</table>", true},
	{"tiny list items", "<ul>", "<li>%s</li>\n", "</ul>", true},
}

// siteLayout has the classes, links and pictures of an ordinary page, which the classifier must judge.
var siteLayout = layout{name: "a site's page", open: "<main>", close: "</main>", paragraph: `<section class="card card--wide shadow-sm" data-component="card">` +
	`<ul class="nav nav-inline"><li class="nav-item"><a class="nav-link" href="/topics/mills" title="More about mills">Mills</a></li></ul>` +
	`<div class="card-body"><img class="lazy" src="/images/mill.jpg" width="640" height="480" alt=""><p>%s</p></div></section>` + "\n"}

// The peer is a program that prints the text of the file that it is given.
func (b *bench) extractTrials() (trials []trial) {
	add := func(l layout, megabytes float64) {
		trials = append(trials, trial{name: fmt.Sprintf("extract %g MB, %s", megabytes, l.name), run: func() (string, error) {
			page, err := b.writeNovel(l, int(megabytes*1e6))
			if err != nil {
				return "", err
			}
			if l.oneWord {
				return b.compare(b.ours(discard, "extract", page), "release", b.peer("release", discard, "extract", page), nil)()
			}
			peer := b.peer("readability", discard, page)
			if megabytes > 50 { // it needs minutes and gigabytes
				peer = nil
			}
			return b.compare(b.ours(discard, "extract", page), "readability", peer, nil)()
		}})
	}
	for _, l := range slices.Concat(layouts, tinyLayouts) {
		add(l, 50)
	}
	for _, megabytes := range []float64{0.2, 5, 500} {
		add(layouts[0], megabytes)
	}
	for _, megabytes := range []float64{0.02, 0.2, 1} {
		add(siteLayout, megabytes)
	}
	return trials
}

// writeNovel writes a page of about size bytes, in place of the last one.
func (b *bench) writeNovel(l layout, size int) (path string, err error) {
	file, err := os.Create(filepath.Join(b.dir, "novel.html"))
	if err != nil {
		return "", err
	}
	words := strings.Fields("the mill stood by a river and nobody could say, when it was first built, whose grain it had ground; she turned its stone slowly toward morning.")
	random, page := b.random(2), bufio.NewWriter(file)
	fmt.Fprint(page, `<!doctype html><title>The Mill</title><nav><a href="/">Home</a> <a href="/books">Books</a></nav>`, l.open)
	for written := 0; written < size && err == nil; {
		length := 1
		if !l.oneWord {
			length = 20 + random.IntN(120)
		}
		paragraph := make([]string, length)
		for i := range paragraph {
			paragraph[i] = words[random.IntN(len(words))]
		}
		var n int
		n, err = fmt.Fprintf(page, l.paragraph, strings.Join(paragraph, " ")+".")
		written += n
	}
	fmt.Fprint(page, l.close, "<footer>All rights reserved</footer>")
	return file.Name(), errors.Join(page.Flush(), file.Sync(), file.Close())
}
