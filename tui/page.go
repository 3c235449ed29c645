package tui

import (
	"github.com/quern-tui/quern/tui/internal/pager"
	"github.com/quern-tui/quern/tui/internal/paint"
)

type pageKind int

const (
	helpPage pageKind = iota
	enginePage
	textPage // an item's log
)

// A page fills the screen with something other than a job's detail.
type page struct {
	*pager.Model
	kind  pageKind
	title string
}

func (d *Dashboard) openPage(kind pageKind, title string) *page {
	d.closePage()
	d.page = &page{pager.New(d.c.keys, d.c.theme), kind, title}
	return d.page
}

func (d *Dashboard) closePage() {
	if d.page != nil {
		d.page.Close()
		d.page = nil
	}
}

func (d *Dashboard) pageHead(width int) paint.Block {
	switch d.page.kind {
	case helpPage:
		help := helpView(d.c.theme, d.c.keys, width)
		if _, height := d.layout().inside(); height > help.Height() {
			help = help.Centre(width).Middle(height)
		}
		return help
	case enginePage:
		return d.inspector.view(width)
	}
	return paint.Block{}
}
