package article

import (
	"io"
	"strings"

	"github.com/quern-tui/quern/tasks/extract/internal/classifier"
)

// A TrainingPage is a page as the program that fits the classifier needs it.
type TrainingPage struct {
	Input   *classifier.Page
	Blocks  []string // their text
	Address string   // the page's own, if it says

	chooser      *chooser
	measurements *measurements
}

// NewTrainingPage reads a saved page.
func NewTrainingPage(content *io.SectionReader) (*TrainingPage, error) {
	noStep := func(float64) error { return nil }
	page, err := readPage(content, Options{}, noStep)
	if err != nil {
		return nil, err
	}
	c := newChooser(page, noStep)
	c.followRules()
	s := &TrainingPage{Address: page.address, chooser: c, measurements: c.measure()}
	s.Input = &s.measurements.input
	for i := range page.blocks.len {
		s.Blocks = append(s.Blocks, page.line(i))
	}
	return s, nil
}

// Text returns what is extracted if the classifier gives this prediction. It can be called once.
func (s *TrainingPage) Text(prediction classifier.Prediction) string {
	c := s.chooser
	c.decide(s.measurements, prediction)
	var text strings.Builder
	found := Article{page: c.page, span: c.keptSpan(), step: c.step}
	_, _ = found.Write(func(chunk []byte) error { // neither the step nor this can fail
		text.Write(chunk)
		return nil
	})
	return text.String()
}
