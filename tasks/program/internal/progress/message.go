package progress

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/quern-tui/quern/engine"
)

// maxValues bounds the named values of a job.
const maxValues = 64

// A message is a line of the JSON protocol.
type message struct {
	kind        string // "progress", "milestone", "complete" or "state"
	fraction    float64
	hasFraction bool
	values      engine.Values
	// job is the ID in a message of quern's own, and otherwise empty.
	job string
}

// parseMessage reads an abridged object.
func parseMessage(object []byte) (m message, ok bool) {
	if !bytes.Contains(object, []byte(`"type":"progress"`)) && !bytes.Contains(object, []byte(`"type":"complete"`)) &&
		!bytes.Contains(object, []byte(`"type":"milestone"`)) && !bytes.Contains(object, []byte(`"type":"state"`)) {
		return m, false
	}
	fields, ok := parseFields(object, false)
	m.kind = fields.Get("type").Text
	own := fields.Get("id").Kind == engine.KindInt && fields.Get("name").Kind == engine.KindText &&
		(m.kind == "state" || fields.Get("elapsed").Name != "" || fields.Get("values").Name != "")
	if !ok || m.kind != "progress" && m.kind != "complete" && m.kind != "milestone" && (m.kind != "state" || !own) {
		return m, false
	}

	m.fraction, m.hasFraction = fraction(fields)
	if own {
		m.job = fields.Get("id").Text
		m.values, _ = parseFields([]byte(fields.Get("values").Text), true)
	} else {
		m.values = slices.DeleteFunc(fields, func(v engine.Value) bool { return v.Name == "type" || v.Name == "progress" })
	}
	return m, true
}

func fraction(fields engine.Values) (float64, bool) {
	if progress, err := strconv.ParseFloat(fields.Get("progress").Text, 64); err == nil {
		if progress > 1 {
			progress /= 100
		}
		return progress, 0 <= progress && progress <= 1
	}
	current, err := strconv.ParseFloat(fields.Get("current").Text, 64)
	total, _ := strconv.ParseFloat(fields.Get("total").Text, 64)
	return current / total, err == nil && 0 <= current/total && current/total <= 1
}

// parseFields returns an object's fields in order, less the null ones.
// If quoted is set, integers may be written as strings.
func parseFields(object []byte, quoted bool) (fields engine.Values, ok bool) {
	if !json.Valid(object) || object[0] != '{' {
		return nil, false
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.ToValidUTF8(object, []byte("\uFFFD"))))
	_, err := decoder.Token()
	for err == nil && decoder.More() {
		var key json.Token
		var raw json.RawMessage
		if key, err = decoder.Token(); err == nil {
			err = decoder.Decode(&raw)
		}
		if name, _ := key.(string); err == nil && string(raw) != "null" {
			fields = setValue(fields, parseValue(name, string(raw), quoted))
		}
	}
	return fields, err == nil
}

// parseValue reads valid JSON that has no spaces outside its strings.
func parseValue(name, raw string, quoted bool) engine.Value {
	integer := func(text string) (digits string, ok bool) {
		if quoted && len(text) > 1 && text[0] == '"' && text[len(text)-1] == '"' {
			text = text[1 : len(text)-1]
		}
		digits = strings.TrimPrefix(text, "-")
		return text, digits != "" && strings.Trim(digits, "0123456789") == ""
	}
	if digits, ok := integer(raw); ok {
		return engine.Value{Name: name, Kind: engine.KindInt, Text: digits}
	}
	switch raw[0] {
	case '"':
		var text string
		_ = json.Unmarshal([]byte(raw), &text) // it is valid
		return engine.Text(name, text)
	case '[':
		var list []string
		for item := range strings.SplitSeq(raw[1:len(raw)-1], ",") {
			digits, ok := integer(item)
			if !ok {
				return engine.Value{Name: name, Kind: engine.KindJSON, Text: raw}
			}
			list = append(list, digits)
		}
		return engine.Value{Name: name, Kind: engine.KindInts, List: list}
	}
	return engine.Value{Name: name, Kind: engine.KindJSON, Text: raw}
}

// setValue replaces the value of the same name, or adds v if there is room.
func setValue(values engine.Values, v engine.Value) engine.Values {
	if i := slices.IndexFunc(values, func(old engine.Value) bool { return old.Name == v.Name }); i >= 0 {
		values[i] = v
	} else if len(values) < maxValues {
		values = append(values, v)
	}
	return values
}
