// Package extract is the job that finds the readable text of a saved web page.
package extract

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/spf13/pflag"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/engine/jobline"
	"github.com/quern-tui/quern/tasks/extract/internal/article"
	"github.com/quern-tui/quern/tasks/extract/internal/saved"
)

// Kind describes the job line.
func Kind() jobline.Kind {
	return jobline.Kind{
		Name:    "extract",
		Usage:   "FILE",
		Summary: "Extract the readable text of a saved web page",
		Help: "Writes the main text of FILE (- is standard input), without navigation, adverts or scripts:\n" +
			"an article, the posts of a thread, or the entries of a list. FILE is HTML or MHTML, perhaps\n" +
			"gzipped, of up to 1 GiB. Nothing is fetched.",
		Examples: []string{
			"extract page.html",
			"extract novel.html --output novel.txt",
			"extract manual.mhtml --format markdown",
		},
		Files:  true,
		Define: define,
	}
}

func define(flags *pflag.FlagSet) jobline.Builder {
	format := jobline.Choice(flags, "format", "text", "how to write the text", "text", "markdown")
	all := flags.Bool("all", false, "keep all the visible text, and not just the main text")
	label := flags.String("encoding", "", "read a page that is not UTF-8 in the encoding `NAME`, such as gbk")
	return func(input jobline.Input) (engine.Task, error) {
		options := article.Options{All: *all, Markdown: *format == "markdown"}
		if *label != "" {
			if options.Encoding = saved.Encoding(*label); options.Encoding == nil {
				return nil, fmt.Errorf("--encoding %s is not known; use a name that browsers do, such as windows-1252, gbk or shift_jis", jobline.Quote(*label))
			}
		}
		return build(input, options)
	}
}

// build does not look for the file, which an earlier job may have yet to write.
func build(input jobline.Input, options article.Options) (engine.Task, error) {
	if len(input.Args) > 1 {
		return nil, fmt.Errorf("extract takes one file, but got %d; quote a name that has spaces", len(input.Args))
	}
	if len(input.Args) == 0 || input.Args[0] == "" {
		return nil, errors.New("extract needs a file, as in: extract page.html")
	}
	name := input.Args[0]
	if name == "-" {
		if input.Stdin == nil {
			return nil, errors.New("standard input is read only by `quern extract -` itself; save the page and name the file")
		}
		return &extraction{name: "standard input", source: &standardInput{file: input.Stdin}, options: options}, nil
	}
	if scheme, _, isURL := strings.Cut(name, "://"); isURL && !strings.Contains(scheme, "/") {
		address, err := url.Parse(name)
		if err != nil || address.Scheme != "file" || address.Host != "" && address.Host != "localhost" {
			return nil, fmt.Errorf("%s is a URL, and extract fetches nothing; save the page first, or pipe it in: curl -L URL | quern extract -", jobline.Quote(name))
		}
		name = address.Path
	}
	return &extraction{name: jobline.Quote(name), source: namedFile(input.Path(name)), options: options}, nil
}
