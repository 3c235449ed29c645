// Package freelist keeps large objects for reuse.
package freelist

import "sync"

// A List holds the items that are not in use. Unlike a sync.Pool it never makes
// more than are in use at once, which a memory estimate can rely on. The zero
// List is empty, and safe for concurrent use.
type List[T any] struct {
	mu   sync.Mutex
	free []*T
}

// Get returns an item as it was put, or else a new one.
func (l *List[T]) Get() *T {
	l.mu.Lock()
	defer l.mu.Unlock()
	last := len(l.free) - 1
	if last < 0 {
		return new(T)
	}
	item := l.free[last]
	l.free = l.free[:last]
	return item
}

// Put makes an item available to Get.
func (l *List[T]) Put(item *T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.free = append(l.free, item)
}
