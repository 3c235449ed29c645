package extract

import (
	"errors"
	"fmt"
	"io/fs"

	"github.com/dustin/go-humanize"

	"github.com/quern-tui/quern/engine"
	"github.com/quern-tui/quern/tasks/extract/internal/article"
)

// An extraction keeps no checkpoint: it starts again each time that it is run.
type extraction struct {
	name    string // for messages
	source  source
	options article.Options
}

func (e *extraction) Needs(engine.Limits) engine.Needs {
	// The text is held in memory, with up to as much again for its structure.
	const buffers, classifier = 8 << 20, 40 << 20
	size := e.source.expectedSize()
	return engine.Needs{Output: engine.OutputWhole, OutputOptional: true, Memory: buffers + 2*size + min(16*size, classifier)}
}

func (e *extraction) Run(w *engine.Worker) error {
	w.Report(engine.Report{Unit: "B"})
	page, err := e.source.open(w)
	if err != nil {
		return e.explain(err)
	}
	defer page.Close()

	options := e.options
	if !w.HasOutput() {
		options.CellSeparator = " | " // a log holds no tabs
	}
	var counted uint64
	found, err := article.Read(page.SectionReader, options, func(fraction float64) error {
		done := uint64(fraction * float64(page.Size()))
		w.Count(max(done, counted) - counted)
		counted = max(done, counted)
		w.Progress(fraction)
		return w.Yield()
	})
	if err != nil {
		return e.explain(err)
	}

	var start preview
	out := outputWriter{w: w}
	words, err := found.Write(func(chunk []byte) error {
		start.add(chunk)
		return out.write(chunk)
	})
	if err != nil {
		return err
	}
	e.source.release()
	w.Report(report(found, words, &start))
	return nil
}

func (e *extraction) explain(err error) error {
	if errors.Is(err, engine.ErrStopped) {
		return engine.ErrStopped
	}
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err // the message has the name already
	}
	return fmt.Errorf("cannot extract %s: %w", e.name, err)
}

func report(found *article.Article, words int, start *preview) engine.Report {
	r := engine.Report{Summary: humanize.Comma(int64(words)) + " words", Preview: start.String(), Unit: "B"}
	if words == 1 {
		r.Summary = "1 word"
	}
	for _, stated := range [][2]string{{"title", found.Title}, {"author", found.Author}, {"date", found.Date}} {
		if stated[1] != "" {
			r.Values = append(r.Values, engine.Text(stated[0], stated[1]))
		}
	}
	r.Values = append(r.Values, engine.Int("words", words))
	return r
}
