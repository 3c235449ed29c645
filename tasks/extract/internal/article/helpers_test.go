package article

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
)

func proceed(float64) error { return nil }

// A result is all that comes of a page.
type result struct {
	title, author, date, text string
	words                     int
}

func extract(page string, step Step) (result, error) { return extractWith(page, Options{}, step) }

func extractWith(page string, options Options, step Step) (result, error) {
	found, err := Read(io.NewSectionReader(strings.NewReader(page), 0, int64(len(page))), options, step)
	if err != nil {
		return result{}, err
	}
	var text strings.Builder
	words, err := found.Write(func(chunk []byte) error {
		text.Write(chunk)
		return nil
	})
	return result{found.Title, found.Author, found.Date, text.String(), words}, err
}

func mustExtract(t *testing.T, page string) result {
	t.Helper()
	r, err := extract(page, proceed)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// prose makes n different paragraphs, from a few words to a few lines long.
func prose(seed uint64, n int) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	words := strings.Fields("the miller and his daughter carried grain down to a cold river before anyone woke")
	paragraphs := make([]string, n)
	for i := range paragraphs {
		text := fmt.Sprintf("Then%d-%d", seed, i)
		for range 2 + random.IntN(70) {
			text += " " + words[random.IntN(len(words))]
		}
		paragraphs[i] = text + "."
	}
	return paragraphs
}

// each formats every paragraph.
func each(format string, paragraphs []string) string {
	var page strings.Builder
	for _, paragraph := range paragraphs {
		page.WriteString(strings.Replace(format, "%s", paragraph, 1))
	}
	return page.String()
}

// onSite puts content among what a site has on every page. All of that says JUNK.
func onSite(content string) string {
	return `<!DOCTYPE html><html><head><title>The Mill by the River | JUNK Daily</title>
<link rel="canonical" href="https://www.daily.example/mill">
<style>p { JUNK: 0 }</style><script>document.write("<p>JUNK</p>")</script></head><body>
<header><h1><a href="/">JUNK Daily</a></h1></header>
<nav><ul><li><a href="/a">JUNK home</a><li><a href="/b">JUNK sport</a></ul></nav>
<div><a href="/c">JUNK one</a> | <a href="/d">JUNK two</a></div>` + content + `
<div class="sidebar"><p>JUNK about this site, which has been written by the same people for many years now.</p></div>
<footer><p>JUNK is under copyright, and all of its rights are reserved.</p></footer></body></html>`
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	i := 0
	for i < min(len(got), len(want)) && got[i] == want[i] {
		i++
	}
	i = max(0, i-20)
	t.Errorf("got %d bytes, want %d; from byte %d:\n got %.120q\nwant %.120q", len(got), len(want), i, got[i:], want[i:])
}

func asText(paragraphs []string) string { return strings.Join(paragraphs, "\n\n") + "\n" }
