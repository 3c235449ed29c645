package sieve

import "unsafe"

// Without vectors, picking out a cofactor costs more than crossing off several
// multiples blindly. So there a medium prime crosses off whole turns, unless it
// is large enough for its multiples to be far apart, or for the table to spare most.

// A Turn holds, for each bit of a byte, how far into a turn of some prime that bit is a multiple.
type Turn [8]uint16

// TurnOf returns the turn of p, which must be coprime to Span and below 2^16.
func TurnOf(p uint64) (turn Turn) {
	for _, q := range &Residues {
		bit := BitOf(p * q)
		turn[bit%8] = uint16(bit / 8)
	}
	return turn
}

// crossDense carries out a pass without its cofactors, given the turn of each prime.
func crossDense(w *pass, turns []Turn) {
	size := uint64(len(w.section))
	for i := range w.primes {
		m, turn := &w.primes[i], &turns[i]
		p := uint64(m.prime)
		at, end := m.turn(w.from)*p-w.start, (m.turn(w.to)+w.extra)*p-w.start
		for at != end {
			if at < size && at+p <= size {
				at = turn.crossWhole(w.section[:min(end, size)], at, p)
			} else {
				turn.crossPart(w.section, at)
				at += p
			}
		}
	}
}

// crossWhole crosses off the turns of p that fit in bitmap from byte at on, and
// returns where the next begins. Every offset is below p, so one check of bounds serves a turn.
func (t *Turn) crossWhole(bitmap []byte, at, p uint64) uint64 {
	a, b, c, d, e, f, g, h := int(t[0]), int(t[1]), int(t[2]), int(t[3]), int(t[4]), int(t[5]), int(t[6]), int(t[7])
	for base, last := unsafe.Pointer(unsafe.SliceData(bitmap)), int64(len(bitmap))-int64(p); int64(at) <= last; at += p {
		turn := unsafe.Add(base, at)
		*(*byte)(unsafe.Add(turn, a)) |= 1 << 0
		*(*byte)(unsafe.Add(turn, b)) |= 1 << 1
		*(*byte)(unsafe.Add(turn, c)) |= 1 << 2
		*(*byte)(unsafe.Add(turn, d)) |= 1 << 3
		*(*byte)(unsafe.Add(turn, e)) |= 1 << 4
		*(*byte)(unsafe.Add(turn, f)) |= 1 << 5
		*(*byte)(unsafe.Add(turn, g)) |= 1 << 6
		*(*byte)(unsafe.Add(turn, h)) |= 1 << 7
	}
	return at
}

// crossPart crosses off what lies in the section of the turn at a byte, which may have wrapped round.
func (t *Turn) crossPart(section []byte, at uint64) {
	for bit, offset := range t {
		if i := at + uint64(offset); i < uint64(len(section)) {
			section[i] |= 1 << bit
		}
	}
}
