package article

import (
	"bytes"
	"fmt"
	"net/url"
	"strings"
)

// baseURL is what the page's relative addresses are relative to, or nil if it does not say.
func (m *metadata) baseURL() *url.URL {
	base, err := url.Parse(m.address)
	if err != nil {
		base = &url.URL{}
	}
	if declared, err := base.Parse(m.base); err == nil {
		base = declared
	}
	if base.Scheme != "http" && base.Scheme != "https" {
		return nil
	}
	return base
}

// destination is an address in the form for a link, or "" if it leads nowhere or would run a program.
func destination(address string, base *url.URL) string {
	address = strings.TrimSpace(strings.Join(strings.FieldsFunc(address, func(c rune) bool { return c == '\n' || c == '\r' || c == '\t' }), ""))
	if end := strings.IndexAny(address, ":/?#"); end >= 0 && address[end] == ':' {
		switch strings.ToLower(address[:end]) {
		case "http", "https", "ftp", "mailto", "tel":
		default:
			return ""
		}
	} else if address == "" || address == "#" {
		return ""
	} else if base != nil {
		if absolute, err := base.Parse(address); err == nil {
			address = absolute.String()
		}
	}
	var safe strings.Builder
	for i, c := range []byte(address) {
		switch {
		case c <= ' ' || c >= 0x7F || strings.IndexByte("()<>\\|`\"", c) >= 0:
			fmt.Fprintf(&safe, "%%%02X", c)
		case c == '&' && strings.Contains(address[i:min(len(address), i+40)], ";"):
			safe.WriteString("&amp;")
		default:
			safe.WriteByte(c)
		}
	}
	return safe.String()
}

// site is the host in an absolute address, without "www.".
func site(address []byte) []byte {
	scheme, rest, found := bytes.Cut(address, []byte("//"))
	if !found || len(scheme) > len("https:") {
		return nil
	}
	host, _, _ := bytes.Cut(rest, []byte("/"))
	return bytes.TrimPrefix(host, []byte("www."))
}

// isInternal reports whether an address is that of another page of this site, as far as is known.
func (r *attributeReader) isInternal(address []byte) bool {
	if len(address) > 1 && address[0] == '#' {
		return false
	}
	host := site(address)
	return host == nil || bytes.HasSuffix(host, r.site) || bytes.HasSuffix(r.site, host)
}
