package gourdon

import (
	"github.com/quern-tui/quern/tasks/primes/internal/sieve"
)

const (
	// segmentBytes fit the fastest cache, and their offsets fit in 15 bits.
	segmentBytes = 32 << 10
	// marginBytes hold a turn of any crosser, and vanish from an offset of 16 bits.
	marginBytes = 1 << 16

	// maxLog entries make a segment count itself afresh.
	maxLog = 4096
	// logGroup entries are read at once.
	logGroup = 64
	// lookUpCost is that of a leaf that uses the log, apart from reading it, in entries read.
	lookUpCost = 800
)

// A segment is a table whose bits are being crossed off. Most primes have only
// a few leaves in it, which do not repay counting it afresh. So it logs what
// has been cleared since it was counted, and those leaves correct for that.
type segment struct {
	table
	kernel *kernel
	size   int
	// room is the bitmap between two margins. They stay clear, so whole turns can be crossed.
	room []byte
	// log holds the offset of the byte of each cleared bit.
	log []uint16
	// spent is what the log has cost so far, in entries read.
	spent int
}

// fill starts a segment as the numbers of a span with no factor below firstPrime.
func (g *segment) fill(span Span, k *kernel) {
	g.kernel, g.size = k, int((span.To-span.From)/sieve.Span)
	g.log = resize(g.log, maxLog+crossings(segmentBytes, firstPrime)+logGroup)
	g.room = resize(g.room, 2*marginBytes+segmentBytes)
	g.bitmap = g.room[marginBytes:]
	clear(g.bitmap[g.size:segmentBytes])
	g.reset(span.From, g.size)
	for done, at := 0, span.From/sieve.Span%roughBytes; done < g.size; at = 0 {
		done += copy(g.bitmap[done:g.size], rough().bitmap[at:roughBytes])
	}
	g.recount()
}

func (g *segment) recount() {
	g.kernel.accumulate(g.counts, g.bitmap)
	g.log, g.spent = g.log[:0], 0
}

// bits is how many are set.
func (g *segment) bits() uint64 { return g.total() - uint64(len(g.log)) }

// cross clears the multiples of a prime.
func (g *segment) cross(c *crosser) {
	if len(g.log) > maxLog {
		g.recount()
	}
	firstTurn := marginBytes - int(g.start/sieve.Span%uint64(c.prime))
	n := len(g.log)
	n += g.kernel.cross(g.log[n:cap(g.log)], g.room, firstTurn, marginBytes+g.size, c)
	g.log = g.log[:n]
}

// ranks is the kernel's, for the bits that are set now.
func (g *segment) ranks(n uint64, divisors []uint32) (sum uint64) {
	// The log is used until it would have cost as much as counting afresh.
	if len(g.log) > 0 {
		if g.spent += len(divisors) * (len(g.log) + lookUpCost); g.spent > g.kernel.recountCost*g.size/segmentBytes {
			g.recount()
		}
	}
	logged := len(g.log)
	if logged == 0 {
		return g.kernel.ranks(&g.table, n, divisors)
	}
	groups := wholeGroups(g.log)
	for _, m := range divisors {
		bit := g.position(n / uint64(m))
		wordEnd := uint16(min(bit/8|7, segmentBytes-1))
		sum += g.before(bit) - uint64(logged) + g.kernel.countAbove(groups, wordEnd)
	}
	return sum
}

// wholeGroups pads a log, in its spare room, with entries that are above no offset.
func wholeGroups(log []uint16) []uint16 {
	clear(log[len(log):][:logGroup])
	return log[:(len(log)+logGroup-1)/logGroup*logGroup]
}

// countAbovePlain counts the entries above offset in whole groups of a log.
func countAbovePlain(log []uint16, offset uint16) (n uint64) {
	const ones = 0x0001_0001_0001_0001
	bias := uint64(1<<15-1-offset) * ones
	for ; len(log) >= 4; log = log[4:] {
		four := uint64(log[0]) | uint64(log[1])<<16 | uint64(log[2])<<32 | uint64(log[3])<<48
		n += (four + bias) >> 15 & ones
	}
	return n * ones >> 48
}

// A crosser is a prime p whose multiples repeat in turns of p bytes.
type crosser struct {
	prime   uint16
	offsets sieve.Turn
}

func newCrosser(p uint64) crosser { return crosser{uint16(p), sieve.TurnOf(p)} }

// crossings bounds the multiples of p in the turns that meet size bytes.
func crossings(size, p int) int { return 8 * (size/p + 2) }

// crossPlain clears the multiples in the turns that begin at bytes from, from+p
// and so on, below to. It logs those that were set, in any order, and returns
// how many there are. The log needs room for every multiple, and one more.
func crossPlain(log []uint16, bitmap []byte, from, to int, c *crosser) (cleared int) {
	for bit, offset := range c.offsets {
		keep, column := ^(byte(1) << bit), bitmap[:to+int(offset)]
		for i := uint(from) + uint(offset); i < uint(len(column)); i += uint(c.prime) {
			log[cleared] = uint16(i)
			cleared += int(column[i] >> (bit & 7) & 1)
			column[i] &= keep
		}
	}
	return cleared
}
