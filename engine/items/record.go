package items

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/quern-tui/quern/engine"
)

// A record is an Outcome in the journal. One in state Running marks the start of an attempt.
type record struct {
	Outcome
	logSize int64 // of the items' log when the record was written
}

// recordFormat begins each record.
const recordFormat = 1

var errRecordFormat = errors.New("the record of its items is damaged, or is from a later release")

func (r *record) append(to []byte) []byte {
	to = append(to, recordFormat, byte(r.State))
	exit := uint64(0)
	if r.Exited {
		exit = uint64(uint32(r.ExitCode)) + 1
	}
	for _, n := range []uint64{uint64(r.Index), uint64(r.logSize), uint64(r.Duration / time.Microsecond), exit, r.PeakMemory} {
		to = binary.AppendUvarint(to, n)
	}
	to = appendText(appendText(appendText(to, r.Reason), r.Host), r.Data)
	for _, v := range r.Values {
		to = appendText(appendText(appendText(to, v.Name), v.Kind), v.Text)
		to = binary.AppendUvarint(to, uint64(len(v.List)))
		for _, element := range v.List {
			to = appendText(to, element)
		}
	}
	return to
}

func appendText[T ~string | ~[]byte](to []byte, text T) []byte {
	return append(binary.AppendUvarint(to, uint64(len(text))), text...)
}

// decodeHead returns a record's numbers, and a decoder at its texts. It allocates nothing.
func decodeHead(from []byte) (r record, d decoder, err error) {
	if len(from) < 2 || from[0] != recordFormat || State(from[1]) >= stateCount {
		return r, d, errRecordFormat
	}
	d.rest = from[2:]
	r.State, r.Index, r.logSize = State(from[1]), int(d.number()), int64(d.number())
	r.Duration = time.Duration(d.number()) * time.Microsecond
	if exit := d.number(); exit > 0 {
		r.ExitCode, r.Exited = int(int32(exit-1)), true
	}
	if r.PeakMemory = d.number(); d.failed || r.Index < 0 {
		err = errRecordFormat
	}
	return r, d, err
}

// decodeRecord returns a record that shares no memory with from.
func decodeRecord(from []byte) (record, error) {
	r, d, err := decodeHead(from)
	if err != nil {
		return record{}, err
	}
	texts := string(d.rest) // one allocation for them all
	text := func() string {
		length := len(d.bytes())
		end := len(texts) - len(d.rest)
		return texts[end-length : end]
	}
	r.Reason, r.Host, r.Data = text(), text(), append(r.Data, d.bytes()...)
	if len(d.rest) > 0 {
		r.Values = make(engine.Values, 0, 2)
	}
	for len(d.rest) > 0 {
		v := engine.Value{Name: text(), Kind: engine.ValueKind(text()), Text: text()}
		for n := d.number(); n > 0 && !d.failed; n-- {
			v.List = append(v.List, text())
		}
		r.Values = append(r.Values, v)
	}
	if d.failed {
		return record{}, errRecordFormat
	}
	return r, nil
}

// skim goes through the texts that follow a record's head, and calls visit with the name of each value.
func (d *decoder) skim(visit func(name []byte)) (hasHost bool) {
	_, host, _ := d.bytes(), d.bytes(), d.bytes()
	for len(d.rest) > 0 {
		name, _, _ := d.bytes(), d.bytes(), d.bytes()
		for n := d.number(); n > 0 && !d.failed; n-- {
			d.bytes()
		}
		visit(name)
	}
	return len(host) > 0
}

// A decoder returns zeros once it has failed.
type decoder struct {
	rest   []byte
	failed bool
}

func (d *decoder) number() uint64 {
	n, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.rest, d.failed = nil, true
		return 0
	}
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() (b []byte) {
	size := d.number()
	if size > uint64(len(d.rest)) {
		d.rest, d.failed = nil, true
		return nil
	}
	b, d.rest = d.rest[:size], d.rest[size:]
	return b
}
