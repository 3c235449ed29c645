package classifier

import (
	"encoding/binary"
	"unsafe"
)

// A coder writes a model or reads one, so that its form is stated once.
type coder struct {
	data    []byte
	reading bool
}

// Encode returns the model as little-endian lists, each after its 32-bit length.
func (m *Model) Encode() []byte {
	var c coder
	c.model(m)
	return c.data
}

// Decode is the reverse of Encode. It panics on anything else.
// The model may share memory with data, which must not change afterwards.
func Decode(data []byte) *Model {
	var m Model
	(&coder{data: data, reading: true}).model(&m)
	return &m
}

func (c *coder) model(m *Model) {
	c.vocabulary(&m.words.vocabulary)
	codeList(c, &m.words.weights)
	c.vocabulary(&m.genres.vocabulary)
	codeList(c, &m.genres.weights)
	codeList(c, (*[]tree)(&m.first))
	codeList(c, (*[]tree)(&m.second))
}

func (c *coder) vocabulary(v *vocabulary) {
	codeList(c, &v.words)
	codeList(c, &v.starts)
}

// codeList writes a list or reads one. It reads in place where the machine
// allows, since copying the weights would take longer than judging most pages.
func codeList[T uint32 | float32 | Genres | tree](c *coder, list *[]T) {
	if !c.reading {
		c.data = must(binary.Append(binary.LittleEndian.AppendUint32(c.data, uint32(len(*list))), binary.LittleEndian, *list))
		return
	}
	var item T
	length := int(binary.LittleEndian.Uint32(c.data))
	end := 4 + length*int(unsafe.Sizeof(item))
	items := c.data[4:end]
	c.data = c.data[end:]
	start, littleEndian := unsafe.Pointer(unsafe.SliceData(items)), binary.NativeEndian.Uint16([]byte{1, 0}) == 1
	if length > 0 && littleEndian && uintptr(start)%unsafe.Alignof(item) == 0 {
		*list = unsafe.Slice((*T)(start), length)
		return
	}
	*list = make([]T, length)
	must(binary.Decode(items, binary.LittleEndian, *list))
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}
