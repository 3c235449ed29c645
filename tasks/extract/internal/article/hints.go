package article

import (
	"bytes"
	"strings"
)

// hints are what an element's tag and attributes say it is for.
type hints uint16

const (
	discussion hints = 1 << iota // readers' comments
	landmark                     // declared to be navigation, an aside or a footer
	header
	boilerplate // navigation, adverts, sharing, other stories
	byline      // author, date and the like
	caption
	content     // it is named as articles are
	articleBody // it is declared to be the article's text
	story       // an <article>, which is complete in itself
	flowing     // a list or a quotation: part of the text around it
	tabular
	note    // a warning, a tip or a footnote
	advert  // one sort of boilerplate
	sidebar // another

	hintCount = iota

	// nonContent hints mark what is not part of an article's text.
	nonContent = discussion | landmark | header | boilerplate | byline | caption
)

// wordHints reads one lower-case word of a class or an id.
func wordHints(word []byte) hints {
	switch string(word) {
	case "article", "content", "entry", "post", "story", "body", "text", "main", "prose", "chapter":
		return content
	case "note", "notes", "warning", "warn", "tip", "hint", "caution", "danger", "important", "admonition", "callout", "footnote", "footnotes", "sidenote":
		return note
	case "comment", "comments", "commentlist", "disqus", "replies", "respond", "discussion":
		return discussion
	case "ad", "ads", "adv", "advert", "adsense", "dfp":
		return boilerplate | advert
	case "banner", "promo", "promos", "promoted", "promotion", "cta",
		"nav", "navbar", "navigation", "menu", "pager", "pagination", "toolbar", "tools", "skip", "masthead",
		"aside", "rail", "widget", "popup", "modal", "overlay", "tooltip", "cookie", "cookies", "consent", "gdpr",
		"tags", "popular", "trending", "teaser", "teasers", "recirc", "readmore", "signup", "subscribe", "login", "donate",
		"follow", "rating", "btn", "button", "buttons", "print", "noprint", "nocontent", "copyright", "disclaimer",
		"signature", "postprofile":
		return boilerplate
	case "byline", "author", "authors", "bio", "date", "timestamp", "meta", "metadata", "published", "updated", "posted":
		return byline
	case "caption", "captions", "credit", "credits", "cutline", "gallery", "slideshow", "carousel":
		return caption
	}
	for _, stem := range [...]string{
		"share", "sharing", "social", "related", "recommend", "sidebar", "footer", "breadcrumb",
		"newsletter", "subscription", "advertise", "advertising", "sponsor",
	} {
		if len(word) >= len(stem) && word[0] == stem[0] && string(word[:len(stem)]) == stem {
			return boilerplate | when(strings.HasPrefix(stem, "advert"), advert) | when(stem == "sidebar", sidebar)
		}
	}
	return 0
}

// nameHints reads one class or id, such as "post-footer" or "shareBar".
func nameHints(name []byte) (found hints) {
	var buffer [24]byte
	for start, end := nextWord(name, 0); start < end; start, end = nextWord(name, end) {
		word := buffer[:copy(buffer[:], name[start:end])]
		for i := range word {
			word[i] |= 0x20
		}
		switch string(word) {
		case "has", "with", "without", "no", "not", "is": // the rest describes a state
			return resolveHints(found)
		case "tag", "category", "format": // the rest is the subject of a post
			if start == 0 {
				return 0
			}
		case "embed":
			if bytes.Contains(name, []byte("social")) { // a post that the article quotes
				return 0
			}
		}
		if len(word) > 3 || !isAccidental(name, start, end) {
			found |= wordHints(word)
		}
	}
	return resolveHints(found)
}

// isAccidental reports whether a short word may be part of a generated name, like "ad" in "8ad1".
func isAccidental(name []byte, start, end int) bool {
	before, after := byte('-'), byte('-')
	if start > 0 {
		before = name[start-1]
	}
	if end < len(name) {
		after = name[end]
	}
	return before-'0' < 10 || after-'0' < 10 || isLetter(before) && isLetter(after)
}

// resolveHints makes "article-comments" comments, and no article.
func resolveHints(found hints) hints {
	if found&nonContent != 0 {
		return found &^ content
	}
	return found
}

// roleHints reads an ARIA role or a schema.org property.
func roleHints(role []byte) hints {
	switch string(role) {
	case "main", "article":
		return content
	case "articlebody":
		return content | articleBody
	case "navigation", "complementary", "banner", "contentinfo", "search", "menu", "menubar", "toolbar", "dialog", "alertdialog":
		return landmark
	case "note", "doc-notice", "doc-tip", "doc-example", "doc-footnote", "doc-endnotes":
		return note
	case "button":
		return boilerplate
	case "author", "datepublished", "datemodified", "publisher":
		return byline
	case "caption":
		return caption
	case "comment":
		return discussion
	}
	return 0
}
