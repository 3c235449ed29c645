package sweep

import (
	"math/bits"
	"sync"

	"github.com/quern-tui/quern/tasks/internal/freelist"
)

const (
	headerWords = 3
	blockWords  = 509 // with its other fields and the allocator's, a block is 4 KiB
	bucketNodes = 256 // the aim: a bucket's workspace then stays in the nearest caches
)

// A block holds whole nodes, each as a header followed by its counts.
type block struct {
	next  *block
	used  int
	words [blockWords]uint64
}

// load adds the nodes in a block's words to the layer.
func (l *layer) load(words []uint64) {
	start := len(l.counts)
	l.counts = append(l.counts, words...)
	for i := 0; i < len(words); {
		from, to := int(uint8(words[i+2])), int(uint8(words[i+2]>>8))
		l.add(frontier{words[i], words[i+1]}, window{int32(start + i + headerWords - from), int16(from), int16(to)})
		i += headerWords + to - from
	}
}

// A Pool recycles memory within and between sweeps. Garbage would let the heap
// grow to twice what is in use. The zero Pool is ready to use, and safe for
// concurrent use.
type Pool struct {
	blocks      freelist.List[block]
	workspaces  freelist.List[workspace]
	generations freelist.List[generation]
}

// A generation is all nodes at the start of a phase, in buckets that the phase
// can sweep independently: it changes only a few columns, so nodes that differ
// in any other never meet.
type generation struct {
	pool             *Pool
	unchangedColumns uint64 // the columns that the phase leaves as they are
	buckets          []bucket
}

type bucket struct {
	mu     sync.Mutex
	blocks *block
	nodes  int
}

// newGeneration returns an empty generation, made for about that many nodes.
func (pool *Pool) newGeneration(p phase, nodes int) *generation {
	g := pool.generations.Get()
	*g = generation{pool, p.unchangedColumns(), resize(g.buckets, 1<<bits.Len(uint(nodes/bucketNodes)))}
	return g
}

func (g *generation) nodes() (count int) {
	for i := range g.buckets {
		count += g.buckets[i].nodes
	}
	return count
}

func (g *generation) bucketOf(f frontier) *bucket {
	index, _ := bits.Mul64(frontier{cells: f.cells & g.unchangedColumns}.hash(), uint64(len(g.buckets)))
	return &g.buckets[index]
}

// store adds a layer's nodes from first up to end, unless their windows are empty.
// It is safe for concurrent use.
func (g *generation) store(l *layer, first, end int) {
	var held *bucket // neighbouring nodes mostly go to the same one
	for i := first; i < end; i++ {
		f, w := l.frontiers[i], l.windows[i]
		if w.from == w.to {
			continue
		}
		if b := g.bucketOf(f); b != held {
			if held != nil {
				held.mu.Unlock()
			}
			held = b
			held.mu.Lock()
		}
		held.add(f, w, l.countsIn(w), g.pool)
	}
	if held != nil {
		held.mu.Unlock()
	}
}

func (b *bucket) add(f frontier, w window, counts []uint64, pool *Pool) {
	head, length := b.blocks, headerWords+len(counts)
	if head == nil || head.used+length > blockWords {
		head = pool.blocks.Get()
		head.next, head.used, b.blocks = b.blocks, 0, head
	}
	words := head.words[head.used:][:length]
	words[0], words[1], words[2] = f.cells, f.brackets, uint64(w.from)|uint64(w.to)<<8
	copy(words[headerWords:], counts)
	head.used += length
	b.nodes++
}

// release empties the bucket.
func (b *bucket) release(pool *Pool) {
	for b.blocks != nil {
		head := b.blocks
		b.blocks = head.next
		pool.blocks.Put(head)
	}
	b.nodes = 0
}
