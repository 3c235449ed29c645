package article

const listChunk = 1 << 8

// A list is a slice that grows without being copied. Copying a huge one would
// double its memory, and could not be interrupted.
type list[T any] struct {
	chunks []*[listChunk]T
	len    uint32
}

func (l *list[T]) at(i uint32) *T { return &l.chunks[i/listChunk][i%listChunk] }

func (l *list[T]) add(item T) { *l.extend() = item }

// extend adds an item for the caller to set, which spares copying a large one.
func (l *list[T]) extend() *T {
	if int(l.len/listChunk) == len(l.chunks) {
		l.chunks = append(l.chunks, new([listChunk]T))
	}
	l.len++
	return l.at(l.len - 1)
}

const ropeChunk = 32 << 10

// A rope is the same for bytes.
type rope struct {
	chunks []*[ropeChunk]byte
	len    uint32
}

func (r *rope) add(text []byte) {
	for len(text) > 0 {
		if r.len%ropeChunk == 0 {
			r.chunks = append(r.chunks, new([ropeChunk]byte))
		}
		n := copy(r.chunks[r.len/ropeChunk][r.len%ropeChunk:], text)
		r.len += uint32(n)
		text = text[n:]
	}
}

func (r *rope) at(offset uint32) byte { return r.chunks[offset/ropeChunk][offset%ropeChunk] }

// piece returns as many of the bytes from start up to end as lie together.
func (r *rope) piece(start, end uint32) []byte {
	piece := r.chunks[start/ropeChunk][start%ropeChunk:]
	return piece[:min(uint32(len(piece)), end-start)]
}

// appendTo appends the bytes from start up to end.
func (r *rope) appendTo(text []byte, start, end uint32) []byte {
	for start < end {
		piece := r.piece(start, end)
		text = append(text, piece...)
		start += uint32(len(piece))
	}
	return text
}
