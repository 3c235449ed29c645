package article

import (
	"cmp"
	"strings"
	"time"
	"unicode"
)

type attribution struct{ author, date string }

// mention notes an author or a date that the text of a closing element states.
func (p *parser) mention(e *element) {
	if size := p.page.text.len - e.start; size > 0 && size <= longestName && len(p.page.mentions) < mostMentions {
		p.page.mentions = append(p.page.mentions, mention{e.field, e.first, cleanLine(p.page.text.appendTo(nil, e.start, e.start+size)), e.inComments})
	}
}

// attribution returns the author and date that the page states for the text that follows a headline.
func (m *metadata) attribution(headline uint32) attribution {
	c := attribution{cmp.Or(m.linked.author, m.meta.author), cmp.Or(m.linked.date, m.meta.date)}
	const before, after = 4, 12 // blocks
	for _, seen := range m.mentions {
		switch {
		case seen.inComments || headline == none || seen.block+before < headline || seen.block > headline+after:
		case seen.field == dateField:
			c.date = cmp.Or(c.date, calendarDate(seen.text))
		case !strings.ContainsAny(seen.text, "0123456789:|"):
			c.author = cmp.Or(c.author, authorName(seen.text))
		}
	}
	return c
}

func joinNames(names, name string) string {
	if names == "" || name == "" || len(names) > 10*longestName {
		return cmp.Or(names, name)
	}
	if strings.Contains(name, ",") { // as in "Byron, Ada"
		return names + "; " + name
	}
	return names + ", " + name
}

// authorName is the name in such text as "By Ada Byron", or "" if there is none.
func authorName(text string) string {
	for _, lead := range [...]string{"written by", "posted by", "by", "author"} {
		if len(text) >= len(lead) && strings.EqualFold(text[:len(lead)], lead) && (len(text) == len(lead) || !isLetter(text[len(lead)]) && text[len(lead)] < 0x80) {
			text = text[len(lead):]
		}
	}
	if len(text) > 2*longestName || strings.Contains(text, "://") || !strings.ContainsFunc(text, unicode.IsLetter) {
		return ""
	}
	return strings.Trim(text, " :,")
}

// calendarDate returns the day in text as 2006-01-02, or "" if it is in doubt, as 03/04/2020 is.
func calendarDate(text string) string {
	if text = strings.TrimSpace(text); !strings.ContainsAny(text, "12") {
		return ""
	}
	for _, layout := range [...]string{
		time.DateOnly, "2006/01/02", "2006-1-2", "2006/1/2", "20060102", "2006年1月2日",
		"January 2, 2006", "Jan 2, 2006", "Jan. 2, 2006", "2 January 2006", "2 Jan 2006", "Mon, 2 Jan 2006",
	} {
		// A time may follow the day, after a character that is no digit.
		for end := min(len(text), len(layout)+4); end >= 8; end-- {
			if end < len(text) && text[end]-'0' < 10 {
				continue
			}
			if day, err := time.Parse(layout, text[:end]); err == nil && day.Year() > 1000 {
				return day.Format(time.DateOnly)
			}
		}
	}
	return ""
}
