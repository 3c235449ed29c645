package sieve

import (
	"encoding/binary"
	"slices"
	"strconv"
)

// Neighbouring primes differ only in their last digits, so a Printer works out
// the rest of a line once for each run of a hundred million numbers.
const (
	lowDigits = 8
	lowLimit  = 1e8
	// maxLine is room for twenty digits and a newline, in whole words.
	maxLine = 24
	// printGroup lines are printed at once by a vector kernel, which may overrun by as much.
	printGroup = 8
)

// A Printer writes primes in decimal. The zero value is ready for use.
type Printer struct {
	format lineFormat
	lows   [8*batchBytes + 4*vectorLanes]uint32
}

// A lineFormat is what the lines of the numbers from first to last have in common.
type lineFormat struct {
	first, last uint64
	width       uint64 // of a line, with its newline
	digits      uint64 // how many of them vary

	// text is a group of lines. Where a digit varies it holds zero, and source
	// holds that digit's index among the group's lowDigits*printGroup; elsewhere source is 0xff.
	text, source [maxLine * printGroup]byte
}

// Append adds the segment's primes to dst, one a line.
func (p *Printer) Append(dst []byte, g Segment) []byte {
	for part := range g.Chunks(batchBytes) {
		for {
			l := &p.format
			if l.width == 0 || part.First < l.first || part.First > l.last {
				*l = lineFormatOf(part.First)
			}
			run := part.Slice(part.First, min(part.Last, l.last))
			lows := run.Offsets(p.lows[:], l.first-l.first%lowLimit)
			size := len(lows) * int(l.width)
			dst = slices.Grow(dst, size+len(l.text))
			g.kernel.print(dst[len(dst):cap(dst)], lows, l)
			dst = dst[:len(dst)+size]
			if run.Last == part.Last {
				break
			}
			part = part.Slice(run.Last+1, part.Last)
		}
	}
	return dst
}

func lineFormatOf(n uint64) lineFormat {
	var l lineFormat
	line := append(strconv.AppendUint(make([]byte, 0, maxLine), n, 10), '\n')
	l.width = uint64(len(line))
	l.digits = min(l.width-1, lowDigits)
	l.first, l.last = n, 1
	for range l.digits {
		l.last *= 10
	}
	l.last = n + min(l.last-1-n%l.last, ^n)

	for i := range uint64(len(l.text)) {
		row, column := i/l.width, i%l.width
		l.text[i], l.source[i] = line[column], 0xff
		if fromEnd := l.width - 1 - column; row < printGroup && 0 < fromEnd && fromEnd <= l.digits {
			l.text[i], l.source[i] = 0, byte((row+1)*lowDigits-fromEnd)
		}
	}
	return l
}

// printPlain writes a line for each of lows, which are the numbers' last lowDigits digits.
func printPlain(dst []byte, lows []uint32, l *lineFormat) {
	prefix, width := [16]byte(l.text[:]), l.width
	at, unused := width-1-l.digits, 8*(lowDigits-l.digits)%64
	for _, low := range lows {
		line := (*[maxLine]byte)(dst)
		*(*[16]byte)(line[:]) = prefix
		binary.LittleEndian.PutUint64(line[at%16:], eightDigits(low)>>unused)
		line[width-1] = '\n'
		dst = dst[width:]
	}
}

// eightDigits spells n in a little-endian word. It halves the digits three
// times, dividing all the parts at once by multiplying.
func eightDigits(n uint32) uint64 {
	x := uint64(n/10000) | uint64(n%10000)<<32
	hundreds := x * 10486 >> 20 & 0x0000007f_0000007f
	x = hundreds | (x-100*hundreds)<<16
	tens := x * 103 >> 10 & 0x000f_000f_000f_000f
	return tens | (x-10*tens)<<8 | 0x30303030_30303030
}
