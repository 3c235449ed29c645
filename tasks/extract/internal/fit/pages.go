package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/quern-tui/quern/tasks/extract/internal/article"
)

// A page is one whose main text is known.
type page struct {
	path, kind, site, expected string
	exact                      bool // its text was cut from the page word for word
	training                   *article.TrainingPage
}

func loadAll(dirs []string) (pages []page, err error) {
	for _, dir := range dirs {
		listed, err := list(dir)
		if err != nil {
			return nil, err
		}
		for _, p := range listed {
			html, err := os.ReadFile(p.path)
			if err != nil {
				return nil, err
			}
			if p.training, err = article.NewTrainingPage(io.NewSectionReader(bytes.NewReader(html), 0, int64(len(html)))); err != nil {
				fmt.Fprintf(os.Stderr, "leaving out %s: %v\n", p.path, err)
				continue
			}
			p.site = cmp.Or(p.site, host(p.training.Address), p.path)
			pages = append(pages, p)
		}
	}
	if len(pages) == 0 {
		return nil, errors.New("no pages; name the folders that hold them")
	}
	return pages, nil
}

func list(dir string) (pages []page, err error) {
	texts, _ := filepath.Glob(filepath.Join(dir, "*", "expected.txt"))
	for _, path := range texts {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		pages = append(pages, page{path: filepath.Join(filepath.Dir(path), "source.html"), kind: filepath.Base(dir), expected: string(text), exact: true})
	}
	records, _ := filepath.Glob(filepath.Join(dir, "ground-truth", "*.json"))
	for _, path := range records {
		id := strings.TrimSuffix(filepath.Base(path), ".json")
		if sha256.Sum256([]byte(id))[0]%4 == 0 {
			continue
		}
		var record struct {
			URL   string `json:"url"`
			Truth struct {
				Text string `json:"main_content"`
			} `json:"ground_truth"`
			Notes struct {
				Type struct{ Primary string } `json:"page_type"`
			} `json:"_internal"`
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(data, &record)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", path, err)
		}
		pages = append(pages, page{path: filepath.Join(dir, "html", id+".html"), kind: record.Notes.Type.Primary, site: host(record.URL), expected: record.Truth.Text})
	}
	return pages, nil
}

func host(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(parsed.Host, "www.")
}
