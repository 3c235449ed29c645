package classifier

import (
	"encoding/binary"
	"math"
)

// A coder writes a model or reads one, so that its form is stated once.
type coder struct {
	data    []byte
	reading bool
}

// Encode returns the model as 32-bit little-endian words.
func (m *Model) Encode() []byte {
	var c coder
	c.model(m)
	return c.data
}

// Decode is the reverse of Encode. It panics on anything else.
func Decode(data []byte) *Model {
	var m Model
	(&coder{data: data, reading: true}).model(&m)
	return &m
}

func (c *coder) model(m *Model) {
	c.vocabulary(&m.lexicon.vocabulary)
	c.floats(sized(c, &m.lexicon.weights))
	c.vocabulary(&m.genres.vocabulary)
	for i := range sized(c, &m.genres.weights) {
		c.floats(m.genres.weights[i][:])
	}
	for _, f := range []*[]tree{(*[]tree)(&m.first), (*[]tree)(&m.second)} {
		for i := range sized(c, f) {
			t := &(*f)[i]
			c.bytes(t.features[:])
			c.floats(t.thresholds[:])
			c.floats(t.leaves[:])
		}
	}
}

// sized codes the length of a list, and returns the list.
func sized[T any](c *coder, list *[]T) []T {
	length := uint32(len(*list))
	if c.word(&length); c.reading {
		*list = make([]T, length)
	}
	return *list
}

func (c *coder) vocabulary(v *vocabulary) {
	for i := range sized(c, &v.words) {
		c.word(&v.words[i])
	}
	*v = newVocabulary(v.words)
}

func (c *coder) word(word *uint32) {
	if c.reading {
		*word, c.data = binary.LittleEndian.Uint32(c.data), c.data[4:]
	} else {
		c.data = binary.LittleEndian.AppendUint32(c.data, *word)
	}
}

func (c *coder) floats(values []float32) {
	for i, value := range values {
		bits := math.Float32bits(value)
		c.word(&bits)
		values[i] = math.Float32frombits(bits)
	}
}

func (c *coder) bytes(values []byte) {
	if c.reading {
		c.data = c.data[copy(values, c.data):]
	} else {
		c.data = append(c.data, values...)
	}
}
