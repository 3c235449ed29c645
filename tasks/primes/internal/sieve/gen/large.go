package main

import (
	"fmt"
	"math"
)

// batchPrimes must match that of package sieve.
const batchPrimes = 256

// returnKept returns how many values lie between the start of a slice and DI.
func (f *file) returnKept(slice string, result int) {
	f.code("SUBQ %s_base+0(FP), DI; SHRQ $2, DI; MOVQ DI, ret+%d(FP)", slice, result)
	f.end()
}

// double fills a register with a floating-point constant.
func (f *file) double(x float64, register int) {
	f.code("MOVQ $%#x, AX; VMOVQ AX, X%d; VBROADCASTSD X%[2]d, V%[2]d", math.Float64bits(x), register)
}

// The multiples routines divide in floating point. Without its low ten bits, oddsBefore
// is exact there, and so is its remainder by a fused multiply. The first hit is
// (p-1)/2 less that remainder and those bits, plus p if that is negative.

// beginMultiples leaves the hits at DI and the primes between SI and R9. V0 is oddsBefore without
// its low bits, V1 those bits and a half, V2 a half, V3 odds, V4 zero and V12 shift.
func (f *file) beginMultiples(set isa, locals int) {
	f.begin("multiples", set, locals, 80)
	f.code(`MOVQ hits_base+0(FP), DI; MOVQ primes_base+24(FP), SI; MOVQ primes_len+32(FP), R9; LEAQ (SI)(R9*4), R9
		MOVQ oddsBefore+48(FP), BX; MOVQ BX, CX; ANDQ $1023, CX; SUBQ CX, BX; LEAQ 1(CX)(CX*1), CX
		VXORPD X4, X4, X4; VCVTSI2SDQ BX, X4, X0; VBROADCASTSD X0, V0
		VCVTSI2SDQ CX, X4, X1; VBROADCASTSD X1, V1`)
	f.double(0.5, 2)
	f.code("VMULPD V2, V1, V1")
	f.broadcast("odds+56(FP)", 3)
	f.broadcast("shift+60(FP)", 12)
}

const (
	// divide leaves in V8 the quotients by the primes in V7.
	divide = "VDIVPD V7, V0, V8; VROUND $9, V8, V8"
	// firstHits turns those quotients into hits, which may be negative.
	firstHits = "VFMSUB213PD V0, V7, V8; VSUBPD V1, V8, V8; VFMADD231PD V2, V7, V8"
	// endRound keeps the hits in V15, whose mask is in AX, and steps those of V10 by V11.
	endRound = "VMOVE V15, (DI); POPCNTL AX, AX; LEAQ (DI)(AX*4), DI; VPADDD V11, V10, V10; DECQ CX; JNZ round"
)

// A number is a multiple of an odd p just if its product with the inverse of p,
// modulo 2^32, is at most 2^32/p.

const signBit = 1 << 31

var filterPrimes = []uint32{3, 5, 7, 11, 13}

func (f *file) splat(name string, p, value uint32) string {
	return table(f, fmt.Sprint(name, p), f.isa.bytes/4, func(int) uint32 { return value })
}

// multiplesAVX512 has the registers to keep each product, and add to it.
func (f *file) multiplesAVX512() {
	f.beginMultiples(avx512, 0)
	f.code("PCALIGN $32; primes:")
	for half := range 2 {
		f.code("VCVTUDQ2PD %d(SI), V7; %s; %s", 32*half, divide, firstHits)
		f.code("VCMPPD $1, V4, V8, K1; VADDPD V7, V8, K1, V8; VCVTTPD2UDQ V8, H%d", 10+half)
	}
	// Neither a hit nor its step is let past odds at first, so no sum overflows.
	f.code("VINSERTI64X4 $1, H11, V10, V10; VPMINUD V3, V10, V10; VPMINUD (SI), V3, V11; MOVQ rounds+64(FP), CX")
	f.code("VPADDD V12, V10, V13")
	for i, p := range filterPrimes {
		f.code("VMOVE %s, V14; VPMULLD V14, V13, V%d; VPMULLD V14, V11, V%d", f.splat("inverse", p, inverse(p)), 16+i, 24+i)
	}
	// The sign of V13 gathers the verdicts: a chain of comparisons would be slower.
	f.code("round:; VPSUBD V3, V10, V13")
	for i, p := range filterPrimes {
		f.code("VPSUBD %s, V%d, V14", f.splat("least", p, math.MaxUint32/p+1), 16+i)
		f.code("VPTERNLOGD $0xd0, V14, V%d, V13", 16+i) // V13 &^= V14 &^ product
		f.code("VPADDD V%d, V%d, V%[2]d", 24+i, 16+i)
	}
	f.code("VPMOVD2M V13, K1; VPCOMPRESSD.Z V10, K1, V15; KMOVW K1, AX; %s", endRound)
	f.code("ADDQ $64, SI; CMPQ SI, R9; JB primes")
	f.returnKept("hits", 72)
}

// multiplesAVX2 makes three short loops, whose steps overlap better than those of a long one.
// They divide, keep the primes that hit at all, and filter those primes' multiples.
func (f *file) multiplesAVX2() {
	// Where the loops leave a quadword, or a doubleword, for each prime.
	const divisors, quotients, firsts, steps = 0, 8 * batchPrimes, 16 * batchPrimes, 20*batchPrimes + 32
	f.beginMultiples(avx2, 24*batchPrimes+64)
	f.code("LEAQ %s, R8; VCVTDQ2PD H3, V5; MOVQ primes_len+32(FP), R9", f.setBits())
	f.double(1<<52, 6)
	// A whole number below 2^52 is the low bits of its sum with 2^52.
	f.code(`XORL CX, CX; PCALIGN $32; divide:
		VPMOVZXDQ (SI)(CX*4), V7; VPOR V6, V7, V7; VSUBPD V6, V7, V7; %s
		VMOVUPD V7, %d(SP)(CX*8); VMOVUPD V8, %d(SP)(CX*8); ADDQ $4, CX; CMPQ CX, R9; JB divide`, divide, divisors, quotients)

	f.code("XORL CX, CX; XORL DX, DX; PCALIGN $32; primes:")
	for half := range 2 {
		f.code("VMOVUPD %d(SP)(CX*8), V7; VMOVUPD %d(SP)(CX*8), V8; %s", divisors+32*half, quotients+32*half, firstHits)
		f.code("VCMPPD $1, V4, V8, V9; VAND V7, V9, V9; VADDPD V9, V8, V8; VMINPD V5, V8, V8; VCVTTPD2DQY V8, H%d", 10+half)
	}
	// Neither a hit nor its step is let past odds, so no sum overflows.
	f.code(`VINSERTI128 $1, H11, V10, V10; VPMINUD (SI)(CX*4), V3, V11
		VPCMPGTD V10, V3, V15; VMOVMSKPS V15, AX; VPMOVZXBD (R8)(AX*8), V15; POPCNTL AX, AX
		VPERMD V10, V15, V10; VMOVE V10, %d(SP)(DX*4); VPERMD V11, V15, V11; VMOVE V11, %d(SP)(DX*4)
		ADDQ AX, DX; ADDQ $8, CX; CMPQ CX, R9; JB primes
		VMOVE V3, %[1]d(SP)(DX*4); VMOVE V3, %[2]d(SP)(DX*4)`, firsts, steps)

	// AVX2 compares only with a sign, so the shift flips that of each product.
	f.code(`VPXOR %s, V12, V12; XORL BX, BX; PCALIGN $32; hitting:
		VMOVE %d(SP)(BX*4), V10; VMOVE %d(SP)(BX*4), V11; MOVQ rounds+64(FP), CX
		round:; VPMINUD V3, V10, V10; VPCMPGTD V10, V3, V15; VPADDD V12, V10, V13`, f.splat("sign", 0, signBit), firsts, steps)
	for _, p := range filterPrimes {
		f.code("VPMULLD %s, V13, V14; VPCMPGTD %s, V14, V14; VAND V14, V15, V15",
			f.splat("inverse", p, inverse(p)), f.splat("most", p, math.MaxUint32/p+signBit))
	}
	f.code("VMOVMSKPS V15, AX; VPMOVZXBD (R8)(AX*8), V15; VPERMD V10, V15, V15; %s", endRound)
	f.code("ADDQ $8, BX; CMPQ BX, DX; JB hitting")
	f.returnKept("hits", 72)
}

// listMultiples makes two loops over the primes. The first finds, four at a time,
// the multiple m of filterProduct nearest to oddsBefore/p. As in multiples,
// y = oddsBefore − m·p is exact. Cofactor m+k then gives the hit k·p + (p−1)/2 − y,
// so k runs from y/p up to (y+odds)/p, both rounded to the nearest.
// The second loop multiplies each prime by its cofactors, eight at a time.
func (f *file) listMultiples() {
	const (
		// The low bits of a sum with this are the other term, rounded to a whole number.
		rounder = 3 << 51
		// Where the first loop leaves a quadword for each prime.
		firsts, ends, bases = 0, 8 * batchPrimes, 16 * batchPrimes
	)
	product := 1.0
	for _, p := range filterPrimes {
		product *= float64(p)
	}
	f.begin("listMultiples", avx2, 24*batchPrimes, 80)
	f.code(`MOVQ primes_base+24(FP), SI; MOVQ primes_len+32(FP), R9
		MOVQ oddsBefore+48(FP), BX; MOVQ BX, CX; ANDQ $1023, CX; SUBQ CX, BX; MOVL odds+56(FP), DX; VXORPD X4, X4, X4`)
	for v, whole := range []string{"BX", "CX", "DX"} {
		f.code("VCVTSI2SDQ %s, X4, X%d; VBROADCASTSD X%[2]d, V%[2]d", whole, v)
	}
	for i, x := range []float64{1, 0.5, rounder, product, rounder * product} {
		f.double(x, 3+i)
	}
	f.code(`VDIVPD V6, V0, V8; XORL CX, CX; PCALIGN $32; divide:
		VCVTDQ2PD (SI)(CX*4), V9; VDIVPD V9, V3, V10
		VMOVAPD V8, V11; VFMADD213PD V5, V10, V11; VFMSUB213PD V7, V6, V11
		VFNMADD213PD V0, V9, V11; VADDPD V1, V11, V11
		VFMSUB213PD V4, V4, V9; VSUBPD V11, V9, V9; VADDPD V5, V9, V9; VMOVUPD V9, %d(SP)(CX*8)
		VADDPD V2, V11, V12; VFMADD213PD V5, V10, V12; VMOVUPD V12, %d(SP)(CX*8)
		VFMADD213PD V5, V10, V11; VMOVUPD V11, %d(SP)(CX*8)
		ADDQ $4, CX; CMPQ CX, R9; JB divide`, bases, ends, firsts)

	f.code(`MOVQ hits_base+0(FP), DI; MOVQ l+64(FP), R8; LEAQ cofactorList_values(R8), R10
		ADDQ $(cofactorList_ranks+2*const_cofactorReach), R8; XORL CX, CX
		PCALIGN $32; prime:
		MOVLQSX %d(SP)(CX*8), AX; MOVWLZX (R8)(AX*2), AX; MOVLQSX %d(SP)(CX*8), BX; MOVWLZX (R8)(BX*2), BX
		VPBROADCASTD (SI)(CX*4), V0; VPBROADCASTD %d(SP)(CX*8), V1
		VPMULLD (R10)(AX*4), V0, V2; VPADDD V1, V2, V2; VMOVE V2, (DI)
		SUBL AX, BX; CMPL BX, $8; JA overflow
		listed:
		LEAQ (DI)(BX*4), DI; INCQ CX; CMPQ CX, R9; JB prime`, firsts, ends, bases)
	f.returnKept("hits", 72)
	f.code("overflow:; LEAQ (R10)(AX*4), AX; MOVL $8, DX; more:")
	for at := 0; at < 64; at += 32 {
		f.code("VPMULLD %d(AX)(DX*4), V0, V2; VPADDD V1, V2, V2; VMOVE V2, %[1]d(DI)(DX*4)", at)
	}
	f.code("ADDL $16, DX; CMPL DX, BX; JB more; JMP listed")
}

// refilter tests as multiplesAVX2 does, and serves both sets. It keeps each prime's two constants in registers.
func (f *file) refilter() {
	primes := []uint32{17, 19, 23, 29, 31, 37}
	f.begin("refilter", avx2, 0, 40)
	f.code("MOVQ hits_base+0(FP), DI; MOVQ hits_len+8(FP), R9; MOVQ DI, SI; LEAQ (SI)(R9*4), R9; LEAQ %s, R8", f.setBits())
	f.broadcast("shift+24(FP)", 3)
	// The last vector is filled with a hit that the shift takes to zero.
	f.code("VPXOR V0, V0, V0; VPSUBD V3, V0, V0; VMOVE V0, (R9); VPXOR %s, V3, V3", f.splat("sign", 0, signBit))
	for i, p := range primes {
		f.code("VMOVE %s, V%d", f.splat("inverse", p, inverse(p)), 4+2*i)
		f.code("VMOVE %s, V%d", f.splat("most", p, math.MaxUint32/p+signBit), 5+2*i)
	}
	f.code("PCALIGN $32; hits:; VPADDD (SI), V3, V0; VPMULLD V4, V0, V1; VPCMPGTD V5, V1, V1")
	for i := 1; i < len(primes); i++ {
		f.code("VPMULLD V%d, V0, V2; VPCMPGTD V%d, V2, V2; VAND V2, V1, V1", 4+2*i, 5+2*i)
	}
	f.code(`VMOVMSKPS V1, AX; VPMOVZXBD (R8)(AX*8), V1; VPERMD (SI), V1, V0; VMOVE V0, (DI); POPCNTL AX, AX; LEAQ (DI)(AX*4), DI
		ADDQ $32, SI; CMPQ SI, R9; JB hits`)
	f.returnKept("hits", 32)
}

// eachHit runs the code of one on every hit, which it finds at an offset from SI. It uses CX.
func (f *file) eachHit(one func(offset int)) {
	const unrolled = 8
	f.code("PCALIGN $32; many:; CMPQ CX, $%d; JB few", unrolled)
	for i := range unrolled {
		one(4 * i)
	}
	f.code("ADDQ $%d, SI; SUBQ $%d, CX; JMP many; few:; DECQ CX; JL done", 4*unrolled, unrolled)
	one(0)
	f.code("ADDQ $4, SI; JMP few; done:; RET")
}

// setHits is scalar, and serves both sets.
func (f *file) setHits(name string, fetchAhead bool) {
	f.begin(name, avx2, 0, 48)
	f.code(`MOVQ bitmap_base+0(FP), DI; MOVQ hits_base+24(FP), SI; MOVQ hits_len+32(FP), CX
		MOVQ $const_hitScale, R8; MOVQ $(const_hitScale/2), R9; MOVL $1, R10; MOVL $5, R11`)
	f.eachHit(func(offset int) {
		if fetchAhead {
			f.code("MOVL (4*const_hitsAhead+%d)(SI), DX; IMULQ R8, DX; SHRQ $(const_hitPoint+3), DX; PREFETCHT0 (DI)(DX*1)", offset)
		}
		f.code(`MOVL %d(SI), AX; IMULQ R8, AX; ADDQ R9, AX; SHRQ $const_hitPoint, AX
			SHRXL R11, AX, DX; SHLXL AX, R10, AX; ORL AX, (DI)(DX*4)`, offset)
	})
}

// scatter is scalar, and serves both sets. It fetches each bucket's next line.
func (f *file) scatter() {
	f.begin("scatter", avx2, 0, 32)
	f.code(`MOVQ b+0(FP), AX; MOVQ buckets_hits(AX), DI; MOVQ buckets_ends(AX), R8
		MOVQ hits_base+8(FP), SI; MOVQ hits_len+16(FP), CX; MOVL $const_regionBits, R9`)
	f.eachHit(func(offset int) {
		f.code(`MOVL %d(SI), AX; SHRXL R9, AX, BX; MOVL (R8)(BX*4), DX; MOVL AX, (DI)(DX*4)
			PREFETCHT0 64(DI)(DX*4); INCL DX; MOVL DX, (R8)(BX*4)`, offset)
	})
}

// tableMultiples finds each prime's first bit, fetches its word of cofactors, and
// then makes passes over the primes. A pass takes the lowest cofactor of each
// word, and keeps for the next pass only the words that have more.
func (f *file) tableMultiples() {
	// Where there is a doubleword for each prime, and room for a vector of padding.
	const room = 4*batchPrimes + 32
	const words, places, primes = 0, room, 2 * room
	f.begin("tableMultiples", avx2, 3*room, 64)
	f.code(`MOVQ hits_base+0(FP), DI; MOVQ primes_base+24(FP), SI; MOVQ primes_len+32(FP), R9; MOVQ w+48(FP), R10
		VPXOR X4, X4, X4; MOVQ tableWindow_start(R10), AX; SHLQ $3, AX; VCVTSI2SDQ AX, X4, X0; VBROADCASTSD X0, V0
		VPBROADCASTD tableWindow_skip(R10), V1`)
	f.code(`XORL CX, CX; PCALIGN $32; divide:
		VMOVDQU (SI)(CX*4), X7; VMOVDQU X7, %d(SP)(CX*4)
		VCVTDQ2PD X7, V7; VDIVPD V7, V0, V8; VCVTTPD2DQY V8, X8; VPADDD X1, X8, X8; VMOVDQU X8, %d(SP)(CX*4)
		ADDQ $4, CX; CMPQ CX, R9; JB divide`, primes, places)

	f.code("MOVQ tableWindow_table(R10), SI; MOVL tableWindow_bits(R10), R11; MOVL $3, R12; XORL CX, CX; PCALIGN $32; fetch:")
	for at := 0; at < 16; at += 4 {
		f.code(`MOVL %d(SP)(CX*4), AX; SHRXL R12, AX, BX; ANDL $7, AX
			SHRXL AX, (SI)(BX*1), AX; BZHIL R11, AX, AX; MOVL AX, %d(SP)(CX*4)`, places+at, words+at)
	}
	f.code("ADDQ $4, CX; CMPQ CX, R9; JB fetch")

	f.code("IMUL3Q $const_oddsPerByte, tableWindow_start(R10), AX")
	f.broadcast("AX", 0)
	f.broadcast("$127", 2) // the bias of an exponent
	f.broadcast("$const_oddsPerByte", 5)
	f.code("VPBROADCASTD tableWindow_odds(R10), V3; VPCMPEQD V1, V1, V1; LEAQ %s, R8", f.setBits())
	f.code("VMOVE %s, V6", table(f, "halfResidues", 8, func(j int) uint32 { return residues[j] / 2 }))
	f.code(`pass:; XORL CX, CX; XORL DX, DX; PCALIGN $32; lowest:
		VMOVE %d(SP)(CX*4), V7; VMOVE %d(SP)(CX*4), V8; VMOVE %d(SP)(CX*4), V9`, words, places, primes)
	// V10 is the rest of each word. The exponent of its lowest bit, as a float, is that bit's index.
	f.code(`VPADDD V1, V7, V10; VAND V7, V10, V10; VPXOR V7, V10, V11; VCVTDQ2PS V11, V11; VPSRLD $23, V11, V11
		VPADDD V8, V11, V11; VPSUBD V2, V11, V11`)
	// With the cofactor 2k+1, the hit is k·p + p/2, less the odd numbers before the target.
	f.code(`VPERMD V6, V11, V12; VPSRLD $3, V11, V11; VPMULLD V5, V11, V11; VPADDD V12, V11, V11
		VPMULLD V9, V11, V11; VPSRLD $1, V9, V12; VPSUBD V0, V12, V12; VPADDD V12, V11, V11`)
	f.code(`VPMINUD V3, V11, V12; VPCMPGTD V12, V3, V12; VPCMPGTD V4, V7, V7; VAND V7, V12, V12
		VMOVMSKPS V12, AX; VPMOVZXBD (R8)(AX*8), V12; VPERMD V11, V12, V11; VMOVE V11, (DI); POPCNTL AX, AX; LEAQ (DI)(AX*4), DI`)
	f.code("VPCMPGTD V4, V10, V12; VMOVMSKPS V12, AX; VPMOVZXBD (R8)(AX*8), V12; POPCNTL AX, AX")
	for _, kept := range []struct{ register, at int }{{10, words}, {8, places}, {9, primes}} {
		f.code("VPERMD V%d, V12, V13; VMOVE V13, %d(SP)(DX*4)", kept.register, kept.at)
	}
	f.code(`ADDQ AX, DX; ADDQ $8, CX; CMPQ CX, R9; JB lowest
		VMOVE V4, %d(SP)(DX*4); MOVQ DX, R9; TESTQ DX, DX; JNZ pass`, words)
	f.returnKept("hits", 56)
}
