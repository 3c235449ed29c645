package saved

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"io"
	"mime"
	"mime/multipart"
	"mime/quotedprintable"
	"net/textproto"
	"strings"
)

var errNoHTML = errors.New("it has no HTML part")

// isMHTML reports whether a file begins with the header of a MIME message.
func isMHTML(head []byte) bool {
	for line := range bytes.Lines(head) {
		name, _, isField := bytes.Cut(line, []byte(":"))
		switch {
		case line[0] == ' ' || line[0] == '\t': // the field goes on
		case !isField || bytes.ContainsAny(name, "< "):
			return false
		case bytes.EqualFold(name, []byte("MIME-Version")), bytes.EqualFold(name, []byte("Content-Type")):
			return true
		}
	}
	return false
}

// A part is the HTML in a MIME message.
type part struct {
	body             io.Reader
	charset, address string
}

func openMHTML(message *bufio.Reader) (part, error) {
	header, err := textproto.NewReader(message).ReadMIMEHeader()
	if err != nil {
		return part{}, err
	}
	const deepest = 4
	return findHTML(header, message, deepest)
}

// findHTML returns the part that a message names as its start, or else its first HTML.
func findHTML(header textproto.MIMEHeader, body io.Reader, depth int) (part, error) {
	mediaType, parameters, _ := mime.ParseMediaType(header.Get("Content-Type"))
	if mediaType == "text/html" || mediaType == "application/xhtml+xml" {
		switch strings.ToLower(header.Get("Content-Transfer-Encoding")) {
		case "quoted-printable":
			body = quotedprintable.NewReader(body)
		case "base64":
			body = base64.NewDecoder(base64.StdEncoding, body)
		}
		return part{body, parameters["charset"], header.Get("Content-Location")}, nil
	}
	if !strings.HasPrefix(mediaType, "multipart/") || depth == 0 {
		return part{}, errNoHTML
	}
	start := strings.Trim(parameters["start"], "<>")
	for parts := multipart.NewReader(body, parameters["boundary"]); ; {
		next, err := parts.NextRawPart()
		if err == io.EOF { // a wrapped EOF is a message that was cut short
			return part{}, errNoHTML
		}
		if err != nil {
			return part{}, err
		}
		if start != "" && start != strings.Trim(next.Header.Get("Content-Id"), "<>") {
			continue
		}
		if found, err := findHTML(next.Header, next, depth-1); !errors.Is(err, errNoHTML) {
			return found, err
		}
	}
}
