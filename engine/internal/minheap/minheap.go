// Package minheap is container/heap for items that can be removed from the middle.
package minheap

import (
	"container/heap"
	"slices"
)

// An Item can be ordered, and has room to remember its place in one [Heap].
type Item[T any] interface {
	Before(other T) bool
	// Place is for the heap's use. It must point to zero at first.
	Place() *int
}

// A Heap has its least item first, and the others in no useful order.
type Heap[T Item[T]] []T

// Push adds an item that is in no heap.
func (h *Heap[T]) Push(item T) { heap.Push((*ordering[T])(h), item) }

// Remove takes an item out. It does nothing to one that is in no heap.
func (h *Heap[T]) Remove(item T) {
	if place := *item.Place(); place > 0 {
		heap.Remove((*ordering[T])(h), place-1)
	}
}

// ordering implements [heap.Interface]. An item's place is its index plus one.
type ordering[T Item[T]] []T

func (o ordering[T]) Len() int           { return len(o) }
func (o ordering[T]) Less(a, b int) bool { return o[a].Before(o[b]) }

func (o ordering[T]) Swap(a, b int) {
	o[a], o[b] = o[b], o[a]
	*o[a].Place(), *o[b].Place() = a+1, b+1
}

func (o *ordering[T]) Push(pushed any) {
	item := pushed.(T)
	*o = append(*o, item)
	*item.Place() = len(*o)
}

func (o *ordering[T]) Pop() any {
	last := len(*o) - 1
	item := (*o)[last]
	*item.Place(), *o = 0, slices.Delete(*o, last, last+1)
	return item
}
