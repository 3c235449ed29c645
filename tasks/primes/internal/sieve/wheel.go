package sieve

import "math"

// Span is how many numbers one byte of a bitmap covers: bit j of byte i stands
// for Span*i + Residues[j]. Every other number is a multiple of 2, 3 or 5.
const Span = 30

// Residues are the numbers below Span that are coprime to it.
var Residues = [8]uint64{1, 7, 11, 13, 17, 19, 23, 29}

// BitOf is the position in a bitmap of n, which must be coprime to Span.
// Scaling works because Residues[j]*8/Span happens to round down to j.
func BitOf(n uint64) uint64 { return n * 8 / Span }

// The plain kernels find BitOf a number below 2^30 in fixed point, with one multiplication.
const (
	bitPoint      = 35
	bitsPerNumber = 8<<bitPoint/Span + 1
)

func setBit(bitmap []byte, bit uint64) {
	bitmap[bit/8] = byte(uint32(bitmap[bit/8]) | 1<<(bit%8))
}

// wordNumbers holds numberAt each bit of a word.
var wordNumbers = [64]uint8{
	1, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 49, 53, 59,
	61, 67, 71, 73, 77, 79, 83, 89, 91, 97, 101, 103, 107, 109, 113, 119,
	121, 127, 131, 133, 137, 139, 143, 149, 151, 157, 161, 163, 167, 169, 173, 179,
	181, 187, 191, 193, 197, 199, 203, 209, 211, 217, 221, 223, 227, 229, 233, 239,
}

// numberAt is the inverse of BitOf.
func numberAt(bit uint64) uint64 { return bit/8*Span + Residues[bit%8] }

// Sqrt is the square root of n, rounded down.
func Sqrt(n uint64) uint64 {
	root := min(uint64(math.Sqrt(float64(n))), math.MaxUint32)
	for root*root > n {
		root--
	}
	for root < math.MaxUint32 && (root+1)*(root+1) <= n {
		root++
	}
	return root
}

func ceilDiv(a, b uint64) uint64 { return (a + b - 1) / b }

// equalPart is the size, in whole lines, of the fewest equal parts of a bitmap
// that have at most so many bytes, which are whole lines too.
func equalPart(size, most uint64) uint64 { return wholeLines(ceilDiv(size, ceilDiv(size, most))) }

// resize returns n elements with any content, reusing old if it can.
func resize[T byte | uint32](old []T, n uint64) []T {
	if uint64(cap(old)) < n {
		return make([]T, n, 2*n)
	}
	return old[:n]
}
