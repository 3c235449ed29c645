package main

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// A layout is one way in which sites mark up a long text.
type layout struct{ name, open, paragraph, close string }

var layouts = []layout{
	{"paragraphs", "<article>", "<p>%s</p>\n", "</article>"},
	{"line breaks", "<div>", "%s<br><br>\n", "</div>"},
	{"one pre", "<pre>", "%s\n\n", "</pre>"},
	{"dense markup", "<main>", `<div class="para"><span lang="en">%s</span> <em>&ldquo;Yes,&rdquo; she said.</em></div>` + "\n", "</main>"},
	{"a thread", "<main>", `<div class="post"><a class="author" href="/u">miller</a><div class="content"><p>%s</p></div><a href="/r">Reply</a></div>` + "\n", "</main>"},
}

// The peer is a program that prints the text of the file that it is given.
func (b *bench) extractTrials() (trials []trial) {
	add := func(l layout, megabytes float64) {
		trials = append(trials, trial{name: fmt.Sprintf("extract %g MB, %s", megabytes, l.name), run: func() (string, error) {
			page, err := b.writeNovel(l, int(megabytes*1e6))
			if err != nil {
				return "", err
			}
			peer := b.peer("readability", discard, page)
			if megabytes > 50 { // it needs minutes and gigabytes
				peer = nil
			}
			return b.compare(b.ours(discard, "extract", page), "readability", peer, nil)()
		}})
	}
	for _, l := range layouts {
		add(l, 50)
	}
	for _, megabytes := range []float64{0.2, 5, 500} {
		add(layouts[0], megabytes)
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
		paragraph := make([]string, 20+random.IntN(120))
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
