package main

import (
	"fmt"
	"math"
)

// writeGourdon writes the kernels of the package that counts by formula.
func writeGourdon() {
	write("../gourdon/kernel_avx512_amd64.s", func(f *file) {
		f.ranks(avx512)
		f.sift(avx512)
		f.countAbove(avx512)
		f.accumulateAVX512()
	})
	write("../gourdon/kernel_avx2_amd64.s", func(f *file) {
		f.ranks(avx2)
		f.sift(avx2)
		f.countAbove(avx2)
		f.accumulateAVX2()
		f.crossLogging()
	})
}

// ranks has four stages, a vector of divisors at a time. They make the operands, divide them,
// put positions of bits in a ring on the stack, and look those up. Each follows
// some way behind the one before, so that it does not wait for its results.
//
//	SI the divisors   CX their bytes   BX the first stage's offset   R8 the second's
//	DI the bitmap     R9 the counts    R10 the ring                  R11, R12, V13, V14 sums
func (f *file) ranks(set isa) {
	const lag, ring = 6, 8 // vectors
	f.begin("ranks", set, (ring+1)*set.bytes, 48)
	f.code(`MOVQ t+0(FP), R14; MOVQ table_bitmap(R14), DI; MOVQ table_counts(R14), R9
		MOVQ divisors_base+16(FP), SI; MOVQ divisors_len+24(FP), CX; SHLQ $2, CX
		LEAQ %d(SP), R10; ANDQ $%d, R10; MOVL $6, R15; XORL R11, R11; XORL R12, R12; XORL BX, BX; XORL R8, R8
		VPXOR X13, X13, X13; VPXOR X14, X14, X14; TESTQ CX, CX; JZ done`, set.bytes-1, -set.bytes)
	f.beginLocate()
	f.makeOperands(0)
	f.divideOperands()
	f.code("PCALIGN $32; locate:")
	f.locate()
	lanes := set.bytes / 4
	f.code(`MOVL BX, DX; ANDL $%d, DX; ADDQ $%d, BX; CMPQ BX, CX; JAE last; VMOVE V0, (R10)(DX*1)`, ring*set.bytes-1, set.bytes)
	f.divideOperands()
	f.code("CMPQ BX, $%d; JBE locate; lookup:; MOVL R8, R13; ANDL $%d, R13; ADDQ R10, R13", lag*set.bytes, ring*set.bytes-1)
	next := fmt.Sprintf("ADDQ $%d, R8; CMPQ BX, CX; JB locate; CMPQ R8, CX; JB lookup; JMP done", set.bytes)
	if set == avx512 {
		f.lookUpNeighbours()
		f.code("%s; scattered:", next)
	}
	for lane := range lanes {
		f.code(`MOVL %d(R13), AX; SHRXL R15, AX, DX; SHRXQ AX, (DI)(DX*8), AX; POPCNTQ AX, AX
			SUBL (R9)(DX*4), AX; SUBL AX, R%d`, 4*lane, 11+lane%2)
	}
	// Lanes past the end get position zero, whose rank is zero.
	f.code(`%s; last:
		LEAQ %s, AX; ADDQ BX, AX; SUBQ CX, AX; VAND (AX), V0, V0; VMOVE V0, (R10)(DX*1); JMP lookup
		done:`, next, table(f, "leadingLanes", 2*lanes, func(i int) uint32 { return uint32(i/lanes - 1) }))
	if set == avx512 {
		f.code(`VPSUBD V14, V13, V0; VEXTRACTI64X4 $1, V0, Y1; VPADDD Y1, Y0, Y0; VEXTRACTI128 $1, Y0, X1; VPADDD X1, X0, X0
			VPSHUFD $0x4e, X0, X1; VPADDD X1, X0, X0; VMOVQ X0, AX; ADDL AX, R11; SHRQ $32, AX; ADDL AX, R12`)
	}
	f.code("ADDL R12, R11; MOVQ R11, ret+40(FP)")
	f.end()
}

// beginLocate sets up the stages' constants. It parts n in two, each exact as a double.
func (f *file) beginLocate() {
	f.broadcast(constant(15), 10)
	f.broadcast(constant(math.Float32bits(1.0/15)), 9)
	f.code(`VPXOR X0, X0, X0; MOVQ n+8(FP), AX; MOVL AX, DX; SHRQ $32, AX; VCVTSI2SDQ AX, X0, X5; VCVTSI2SDQ DX, X0, X6
		MOVQ table_start(R14), AX; DECQ AX; VCVTSI2SDQ AX, X0, X7`)
	for i, scale := range []float64{1 << 31, 0.5, 0.5} {
		f.code("MOVQ $%#x, AX; VMOVQ AX, X0; VMULSD X0, X%d, X%[2]d; VBROADCASTSD X%[2]d, V%[2]d", math.Float64bits(scale), 5+i)
	}
	f.code("VMOVE %s, V8", table(f, "residuesInOdds", f.isa.bytes, func(i int) (n uint8) {
		for _, residue := range residues {
			if residue < uint32(i%16*2) {
				n++
			}
		}
		return n
	}))
	if f.isa == avx2 {
		f.code("MOVQ $%#x, AX; VMOVQ AX, X11; VPBROADCASTQ X11, V11", math.Float64bits(1<<52))
	} else {
		f.code("VPXOR X11, X11, X11")
	}
}

// A division is the registers that take half a vector of divisors from stage to stage.
type division struct{ divisor, dividend, quotient int }

func (f *file) divisions() [2]division {
	if f.isa == avx512 {
		return [2]division{{16, 17, 18}, {19, 20, 21}}
	}
	return [2]division{{2, 3, 4}, {12, 13, 14}} // which only lookUpNeighbours would need
}

// makeOperands takes the divisors m that lie so many bytes ahead, and may be past the end.
//
// The odd numbers of the table up to n/m are (n − (start−1)·m)/2m, rounded down. The
// dividend is small enough to be exact, and then so is the whole part of the quotient.
func (f *file) makeOperands(ahead int) {
	for half, d := range f.divisions() {
		source := fmt.Sprintf("%d(SI)(BX*1)", ahead+half*f.isa.bytes/2)
		if f.isa == avx512 {
			f.code("VCVTUDQ2PD %s, V%d", source, d.divisor)
		} else {
			f.code("VPMOVZXDQ %s, V%d; VPOR V11, V%[2]d, V%[2]d; VSUBPD V11, V%[2]d, V%[2]d", source, d.divisor)
		}
		f.code("VMOVAPD V5, V%d; VFNMADD231PD V7, V%d, V%[1]d; VADDPD V6, V%[1]d, V%[1]d", d.dividend, d.divisor)
	}
}

// divideOperands also makes the next ones.
func (f *file) divideOperands() {
	for _, d := range f.divisions() {
		f.code("VDIVPD V%d, V%d, V%d", d.divisor, d.dividend, d.quotient)
	}
	f.makeOperands(f.isa.bytes)
}

// locate leaves in V0 how many bits lie up to each quotient. Fifteen odd numbers make a byte.
func (f *file) locate() {
	for half, d := range f.divisions() {
		if f.isa == avx512 {
			f.code("VCVTTPD2DQ V%d, H%d", d.quotient, half)
		} else {
			f.code("VCVTTPD2DQY V%d, H%d", d.quotient, half)
		}
	}
	if f.isa == avx512 {
		f.code("VINSERTI64X4 $1, H1, V0, V0")
	} else {
		f.code("VINSERTI128 $1, H1, V0, V0")
	}
	f.code(`VCVTDQ2PS V0, V1; VMULPS V9, V1, V1; VCVTTPS2DQ V1, V1
		VPADDD V1, V0, V0; VAND V10, V0, V0; VPSHUFB V0, V8, V0; VPSLLD $3, V1, V1; VPADDD V1, V0, V0`)
}

// lookUpNeighbours serves positions that lie within 16 words by permuting those
// words. It goes to the label scattered with any others.
func (f *file) lookUpNeighbours() {
	f.code(`MOVL 60(R13), DX; ANDL $-64, DX; MOVL (R13), AX; SUBL DX, AX; CMPL AX, $1024; JAE scattered
		VPBROADCASTD DX, V1; SHRL $6, DX; VMOVE (R13), V0; VPSUBD V1, V0, V1; VPSRLD $6, V1, V2
		VPERMD (R9)(DX*4), V2, V3; VPADDD V3, V13, V13
		VPSRLQ $38, V1, V3; VPSRLQ $32, V1, V1; VMOVE (DI)(DX*8), V4; VMOVE 64(DI)(DX*8), V12
		VPERMI2Q V12, V4, V2; VPERMI2Q V12, V4, V3; VPSHRDVQ V0, V11, V2; VPSHRDVQ V1, V11, V3
		VPOPCNTD V2, V2; VPOPCNTD V3, V3; VPADDD V3, V2, V2; VPADDD V2, V14, V14`)
}

func (f *file) sift(set isa) {
	f.begin("sift", set, 0, 88)
	f.code(`MOVQ dst_base+0(FP), DI; MOVQ values_base+24(FP), SI; MOVQ values_len+32(FP), CX; MOVQ least_base+48(FP), R8
		XORL BX, BX; XORL DX, DX`)
	f.broadcast("p+72(FP)", 0)
	if set == avx2 {
		f.code("LEAQ %s, R9", f.setBits())
	}
	f.code("TESTQ CX, CX; JZ done; PCALIGN $32; step:; VPMOVZXWD (R8)(BX*2), V1")
	if set == avx512 {
		f.code("VPCMPGTD V0, V1, K1; KMOVW K1, AX; VMOVE (SI)(BX*4), V1; VPCOMPRESSD V1, K1, V1")
	} else {
		f.code("VPCMPGTD V0, V1, V1; VMOVMSKPS V1, AX; VPMOVZXBD (R9)(AX*8), V1; VPERMD (SI)(BX*4), V1, V1")
	}
	// The last step takes back what it found past the end.
	f.code(`VMOVE V1, (DI)(DX*4); POPCNTL AX, R10; ADDQ R10, DX; ADDQ $%d, BX; CMPQ BX, CX; JB step
		SUBQ BX, CX; ADDQ $%[1]d, CX; SHRXL CX, AX, AX; POPCNTL AX, AX; SUBQ AX, DX
		done:; MOVQ DX, ret+80(FP)`, set.bytes/4)
	f.end()
}

// accumulateAVX512 forms the running sums of two halves of a block at once, in the halves of doublewords.
func (f *file) accumulateAVX512() {
	f.begin("accumulate", avx512, 0, 48)
	f.code(`MOVQ counts_base+0(FP), DI; MOVQ bitmap_base+24(FP), SI; MOVQ bitmap_len+32(FP), CX; ADDQ SI, CX
		VPXOR X8, X8, X8; VPXOR X9, X9, X9; VMOVE %s, V10`, table(f, "evenLanes", 16, func(i int) uint32 { return uint32(2 * i) }))
	f.broadcast(constant(15), 11)
	f.broadcast(constant(0xffff), 12)
	f.code(`JMP test; PCALIGN $32; block:
		VPOPCNTQ (SI), V0; VPOPCNTQ 64(SI), V1; VPOPCNTQ 128(SI), V2; VPOPCNTQ 192(SI), V3
		VPERMT2D V1, V10, V0; VPERMT2D V3, V10, V2; VPSLLD $16, V2, V2; VPADDD V2, V0, V0`)
	for shift := 1; shift < 16; shift *= 2 {
		f.code("VALIGND $%d, V8, V0, V1; VPADDD V1, V0, V0", 16-shift)
	}
	f.code(`VPSRLD $16, V0, V1; VAND V12, V0, V0; VPERMD V0, V11, V2; VPADDD V2, V1, V1; VPERMD V1, V11, V2
		VPADDD V9, V0, V0; VPADDD V9, V1, V1; VPADDD V2, V9, V9; VMOVE V0, (DI); VMOVE V1, 64(DI)
		ADDQ $256, SI; SUBQ $-128, DI; test:; CMPQ SI, CX; JB block`)
	f.end()
}

// accumulateAVX2 needs no vectors. It only spares the test for POPCNT that Go makes at each use.
func (f *file) accumulateAVX2() {
	f.begin("accumulate", avx2, 0, 48)
	f.code(`MOVQ counts_base+0(FP), DI; MOVQ bitmap_base+24(FP), SI; MOVQ bitmap_len+32(FP), CX; ADDQ SI, CX
		XORL R15, R15; JMP test; PCALIGN $32; line:`)
	for i := range 8 {
		f.code("POPCNTQ %d(SI), AX; LEAL (AX)(R%d*1), R%d; MOVL R%[3]d, %d(DI)", 8*i, 8+(i+7)%8, 8+i, 4*i)
	}
	f.code("ADDQ $64, SI; ADDQ $32, DI; test:; CMPQ SI, CX; JB line; RET")
}

// crossLogging keeps the eight offsets in R8 to R15, and crosses a turn at a
// time. It logs every multiple, but keeps only the entries of those that were set.
// It writes an entry as a doubleword, which some processors store much sooner than a word.
func (f *file) crossLogging() {
	f.begin("cross", avx2, 16, 80)
	f.code("MOVQ c+64(FP), AX; MOVWLZX crosser_prime(AX), CX; MOVQ CX, prime-8(SP)")
	for bit := range 8 {
		f.code("MOVWLZX (crosser_offsets+%d)(AX), R%d", 2*bit, 8+bit)
	}
	f.code(`MOVQ log_base+0(FP), CX; MOVQ bitmap_base+24(FP), SI; MOVQ from+48(FP), DI
		XORL BX, BX; JMP test; PCALIGN $32; turn:`)
	for bit := range 8 {
		f.code(`LEAL (DI)(R%d*1), DX; MOVL DX, (CX)(BX*2)
			MOVBLZX (SI)(DX*1), AX; BTRL $%d, AX; MOVB AL, (SI)(DX*1); ADCL $0, BX`, 8+bit, bit)
	}
	f.code("ADDQ prime-8(SP), DI; test:; CMPQ DI, to+56(FP); JB turn; MOVQ BX, ret+72(FP); RET")
}

func (f *file) countAbove(set isa) {
	f.begin("countAbove", set, 0, 40)
	f.code(`MOVQ log_base+0(FP), SI; MOVQ log_len+8(FP), CX; LEAQ (SI)(CX*2), CX; VPBROADCASTW offset+24(FP), V0
		XORL BX, BX; JMP test; PCALIGN $32; group:`)
	for i := range 2 {
		if set == avx512 {
			f.code("VPCMPW $1, %d(SI), V0, K%d", 64*i, 1+i)
		} else {
			f.code(`VMOVE %d(SI), V1; VMOVE %d(SI), V2; VPCMPGTW V0, V1, V1; VPCMPGTW V0, V2, V2; VPACKSSWB V2, V1, V1
				VPMOVMSKB V1, AX; POPCNTL AX, AX; ADDL AX, BX`, 64*i, 64*i+32)
		}
	}
	if set == avx512 {
		f.code("KUNPCKDQ K1, K2, K1; KMOVQ K1, AX; POPCNTQ AX, AX; ADDL AX, BX")
	}
	f.code("SUBQ $-128, SI; test:; CMPQ SI, CX; JB group; MOVQ BX, ret+32(FP)")
	f.end()
}
