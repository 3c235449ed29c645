package article

import (
	"io"
	"strings"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// A Study is a page as the program that fits the classifier needs it.
type Study struct {
	Evidence *classifier.Page
	Blocks   []string // their text
	Address  string   // the page's own, if it says

	chooser      *chooser
	measurements *measurements
}

// NewStudy reads a saved page.
func NewStudy(content *io.SectionReader) (*Study, error) {
	unhurried := func(float64) error { return nil }
	page, err := readPage(content, Options{}, unhurried)
	if err != nil {
		return nil, err
	}
	c := newChooser(page, unhurried)
	c.followRules()
	s := &Study{Address: page.address, chooser: c, measurements: c.measure()}
	s.Evidence = &s.measurements.evidence
	for i := range page.blocks.len {
		s.Blocks = append(s.Blocks, page.line(i))
	}
	return s, nil
}

// Text returns what is extracted if the classifier gives this verdict. It can be called once.
func (s *Study) Text(verdict classifier.Verdict) string {
	c := s.chooser
	c.decide(s.measurements, verdict)
	var text strings.Builder
	found := Article{page: c.page, span: c.keptSpan(), step: c.step}
	_, _ = found.Write(func(chunk []byte) error { // neither the step nor this can fail
		text.Write(chunk)
		return nil
	})
	return text.String()
}
