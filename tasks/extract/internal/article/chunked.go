package article

const listChunk = 1 << 8

// A chunkedList is a slice that grows without being copied. Copying a huge one would
// double its memory, and could not be interrupted.
type chunkedList[T any] struct {
	chunks []*[listChunk]T
	len    uint32
}

func (l *chunkedList[T]) at(i uint32) *T { return &l.chunks[i/listChunk][i%listChunk] }

func (l *chunkedList[T]) add(item T) { *l.extend() = item }

// extend adds an item for the caller to set, which spares copying a large one.
func (l *chunkedList[T]) extend() *T {
	if int(l.len/listChunk) == len(l.chunks) {
		l.chunks = append(l.chunks, new([listChunk]T))
	}
	l.len++
	return l.at(l.len - 1)
}

const bytesChunk = 32 << 10

// A chunkedBytes is a byte slice that grows without being copied.
type chunkedBytes struct {
	chunks []*[bytesChunk]byte
	len    uint32
}

func (r *chunkedBytes) add(text []byte) {
	for len(text) > 0 {
		if r.len%bytesChunk == 0 {
			r.chunks = append(r.chunks, new([bytesChunk]byte))
		}
		n := copy(r.chunks[r.len/bytesChunk][r.len%bytesChunk:], text)
		r.len += uint32(n)
		text = text[n:]
	}
}

func (r *chunkedBytes) at(offset uint32) byte { return r.chunks[offset/bytesChunk][offset%bytesChunk] }

// piece returns as many of the bytes from start up to end as lie together.
func (r *chunkedBytes) piece(start, end uint32) []byte {
	piece := r.chunks[start/bytesChunk][start%bytesChunk:]
	return piece[:min(uint32(len(piece)), end-start)]
}

// appendTo appends the bytes from start up to end.
func (r *chunkedBytes) appendTo(text []byte, start, end uint32) []byte {
	for start < end {
		piece := r.piece(start, end)
		text = append(text, piece...)
		start += uint32(len(piece))
	}
	return text
}
