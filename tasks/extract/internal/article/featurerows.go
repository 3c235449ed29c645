package article

import "sync"

// A featureRows hands out memory for rows of features. They are the largest thing
// that a page needs, so one page's are reused for the next, to spare the garbage collector.
type featureRows struct {
	chunks []*rowChunk
	free   []float32 // of the last chunk
}

type rowChunk [16 << 10]float32

var spareRowChunks = sync.Pool{New: func() any { return new(rowChunk) }}

// take returns an empty row with the given capacity.
func (s *featureRows) take(capacity int) []float32 {
	if len(s.free) < capacity {
		chunk, _ := spareRowChunks.Get().(*rowChunk)
		s.chunks, s.free = append(s.chunks, chunk), chunk[:]
	}
	row := s.free[:0:capacity]
	s.free = s.free[capacity:]
	return row
}

// release ends the life of every row that was taken.
func (s *featureRows) release() {
	for _, chunk := range s.chunks {
		spareRowChunks.Put(chunk)
	}
	*s = featureRows{}
}
