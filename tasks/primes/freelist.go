package primes

import "sync"

// A freeList keeps things for reuse. Unlike a sync.Pool it never makes more than
// are in use at once, which a memory estimate can rely on.
type freeList[T any] struct {
	mu   sync.Mutex
	free []*T
}

func (s *freeList[T]) take() *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.free) == 0 {
		return new(T)
	}
	item := s.free[len(s.free)-1]
	s.free = s.free[:len(s.free)-1]
	return item
}

func (s *freeList[T]) put(item *T) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free = append(s.free, item)
}
