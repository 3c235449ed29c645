// Command fit fits the weights with which extract tells main text from the rest.
//
//	go run ./tasks/extract/internal/fit -o tasks/extract/internal/article/weights.bin DIR...
//
// A DIR holds html/ID.html and ground-truth/ID.json, as the WCXB benchmark
// does, or NAME/source.html and NAME/expected.txt. Of the first sort, the pages
// for which the first byte of the SHA-256 of ID is a multiple of 4 are kept
// aside and never read. It prints the F1 by type of page, with each page judged
// by weights that were fitted without its site. docs/extract.md names the pages.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"os"
	"slices"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

func main() {
	log.SetFlags(0)
	output := flag.String("o", "weights.bin", "write the weights to `FILE`")
	flag.Parse()
	pages, err := loadAll(flag.Args())
	if err != nil {
		log.Fatal(err)
	}
	model, predictions := classifier.Fit(examples(pages))
	if err := os.WriteFile(*output, model.Encode(), 0o644); err != nil {
		log.Fatal(err)
	}
	scores := map[string][]float64{}
	for i, p := range pages {
		scores[p.kind] = append(scores[p.kind], f1(words(p.expected), words(p.training.Text(predictions[i]))))
	}
	for _, kind := range slices.Sorted(maps.Keys(scores)) {
		var sum float64
		for _, score := range scores[kind] {
			sum += score
		}
		fmt.Printf("%-14s %4d pages  F1 %.3f\n", kind, len(scores[kind]), sum/float64(len(scores[kind])))
	}
}

func examples(pages []page) []classifier.Example {
	all := make([]classifier.Example, len(pages))
	for i, p := range pages {
		all[i] = classifier.Example{Page: p.training.Input, Site: p.site, Genre: genre(p.kind)}
		all[i].Labels, all[i].Weights = label(p.training.Blocks, p.expected)
		ignoreOmissions(&all[i])
		for block := range all[i].Weights {
			all[i].Weights[block] *= p.weight()
		}
	}
	return all
}

// weight favours the texts that were cut from their pages, not drafted by a model, and the rarer genres.
func (p *page) weight() float32 {
	switch {
	case p.exact:
		return 2
	case genre(p.kind) != classifier.Article:
		return 1.5
	}
	return 1
}

func genre(kind string) classifier.Genre {
	return map[string]classifier.Genre{
		"documentation": classifier.Documentation, "forum": classifier.Thread, "product": classifier.Product,
		"listing": classifier.Listing, "collection": classifier.Listing, "category": classifier.Listing, "service": classifier.Service,
	}[kind]
}
