package items

import "sync"

// SlotNumbers numbers the items that run on one machine. Its methods may be called concurrently.
type SlotNumbers struct {
	mu    sync.Mutex
	taken []bool
}

// Take returns the lowest number, from 1, that is not taken.
func (s *SlotNumbers) Take() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, taken := range s.taken {
		if !taken {
			s.taken[i] = true
			return i + 1
		}
	}
	s.taken = append(s.taken, true)
	return len(s.taken)
}

// Free undoes Take.
func (s *SlotNumbers) Free(slot int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken[slot-1] = false
}
