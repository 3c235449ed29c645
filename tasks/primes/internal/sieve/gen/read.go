package main

const upperTwins = "$const_upperTwins"

// beginExtract leaves the bitmap between SI and R9, the base in V0 and a step's width in V1.
func (f *file) beginExtract(set isa, stepBytes int) {
	f.begin("extract", set, 0, 64)
	f.code("MOVQ dst_base+0(FP), DI; MOVQ bitmap_base+24(FP), SI; MOVQ bitmap_len+32(FP), R9; ADDQ SI, R9")
	f.broadcast("base+48(FP)", 0)
	f.broadcast(constant(30*stepBytes), 1)
}

func (f *file) extractAVX512() {
	f.beginExtract(avx512, 8)
	numbers := table(f, "numbers", 64, func(i int) uint8 { return uint8(i/8*30) + uint8(residues[i%8]) })
	f.code("VMOVE %s, V2; MOVQ %s, AX; KMOVQ AX, K2", numbers, everyFourth)
	for quarter := range 4 {
		f.code("VMOVE %s, V%d", f.widener(quarter), 8+quarter)
	}
	f.code(`JMP test; PCALIGN $32; word:
		KMOVQ (SI), K1; POPCNTQ (SI), AX; VPCOMPRESSB.Z V2, K1, V3`)
	for quarter := range 4 {
		if quarter == 2 {
			f.code("CMPL AX, $32; JBE listed")
		}
		f.code("VPERMB.Z V3, V%d, K2, V4; VPADDD V0, V4, V4; VMOVE V4, %d(DI)", 8+quarter, 64*quarter)
	}
	f.code(`listed:
		LEAQ (DI)(AX*4), DI; VPADDD V1, V0, V0; ADDQ $8, SI
		test:; CMPQ SI, R9; JB word`)
	f.returnKept("dst", 56)
}

func (f *file) extractAVX2() {
	f.beginExtract(avx2, 1)
	f.code("VPADDD %s, V0, V0", table(f, "residues", 8, func(j int) uint32 { return residues[j] }))
	f.code("LEAQ %s, R8; JMP test; PCALIGN $32; word:", f.setBits())
	for i := range 8 {
		f.code(`MOVBLZX %d(SI), AX; VPMOVZXBD (R8)(AX*8), V2; VPERMD V0, V2, V2; VMOVE V2, (DI)
			POPCNTL AX, AX; LEAQ (DI)(AX*4), DI; VPADDD V1, V0, V0`, i)
	}
	f.code("ADDQ $8, SI; test:; CMPQ SI, R9; JB word")
	f.returnKept("dst", 56)
}

// beginCount leaves the bitmap between SI and R9, the twins' mask in V3, and
// zero in the sums, V0 and V1, and in the previous vector, V2.
func (f *file) beginCount(set isa) {
	f.begin("count", set, 0, 40)
	f.code(`MOVQ bitmap_base+0(FP), SI; MOVQ bitmap_len+8(FP), R9; ADDQ SI, R9
		VPXOR X0, X0, X0; VPXOR X1, X1, X1; VPXOR X2, X2, X2
		MOVQ %s, AX; VMOVQ AX, X3; VPBROADCASTQ X3, V3`, upperTwins)
}

func (f *file) returnCounts() {
	f.returnSum(0, "primes+24(FP)")
	f.returnSum(1, "twins+32(FP)")
	f.end()
}

// returnSum stores the sum of a register's quadwords. It uses V4.
func (f *file) returnSum(register int, result string) {
	if f.isa == avx512 {
		f.code("VEXTRACTI64X4 $1, V%d, Y4; VPADDQ Y4, Y%[1]d, Y%[1]d", register)
	}
	f.code(`VEXTRACTI128 $1, Y%d, X4; VPADDQ X4, X%[1]d, X4
		VMOVQ X4, AX; VPEXTRQ $1, X4, BX; ADDQ BX, AX; MOVQ AX, %s`, register, result)
}

func (f *file) countAVX512() {
	f.beginCount(avx512)
	f.code(`JMP test; PCALIGN $32; vector:
		VMOVE (SI), V4; VALIGNQ $7, V2, V4, V5; VPSHLDQ $1, V5, V4, V5; VPTERNLOGQ $0x80, V3, V4, V5
		VPOPCNTQ V4, V6; VPADDQ V6, V0, V0; VPOPCNTQ V5, V5; VPADDQ V5, V1, V1
		VMOVE V4, V2; ADDQ $64, SI; test:; CMPQ SI, R9; JB vector`)
	f.returnCounts()
}

// countAVX2 looks up the count of each four bits. Like countPlain, it puts the twins of two vectors in one.
func (f *file) countAVX2() {
	f.beginCount(avx2)
	f.broadcast("$0x0f0f0f0f", 8)
	f.code("VPXOR X9, X9, X9; VMOVE %s, V10", f.nibbleCounts())
	countBytes := func(v int) {
		f.code(`VPSRLW $4, V%d, V6; VAND V8, V6, V6; VAND V8, V%[1]d, V7
			VPSHUFB V6, V10, V6; VPSHUFB V7, V10, V7; VPADDB V6, V7, V%[1]d`, v)
	}
	// Each byte is doubled, and takes the sign of the byte before it as its lowest bit.
	twins := func(v, before, result int) {
		f.code(`VPCMPGTB V%d, V9, V6; VPADDB V%d, V%[2]d, V7; VPSUBB V6, V7, V7; VAND V%[2]d, V7, V7; VAND V3, V7, V%d`, before, v, result)
	}
	f.code(`JMP test; PCALIGN $32; line:
		VMOVE (SI), V4; VPERM2I128 $0x21, V4, V2, V5; VPALIGNR $15, V5, V4, V5; VMOVE 32(SI), V2; VMOVE 31(SI), V11`)
	twins(4, 5, 5)
	twins(2, 11, 11)
	f.code("VPADDB V11, V11, V11; VPOR V11, V5, V5; VMOVE V2, V11")
	for _, v := range []int{4, 11, 5} {
		countBytes(v)
	}
	f.code(`VPADDB V11, V4, V4; VPSADBW V9, V4, V4; VPADDQ V4, V0, V0; VPSADBW V9, V5, V5; VPADDQ V5, V1, V1
		ADDQ $64, SI; test:; CMPQ SI, R9; JB line`)
	f.returnCounts()
}

// countTuplets serves both sets. No tuplet ends below bit 3, so one lookup counts those of a byte.
func (f *file) countTuplets() {
	f.begin("countTuplets", avx2, 0, 48)
	f.code(`MOVQ bitmap_base+0(FP), SI; MOVQ bitmap_len+8(FP), R9; ADDQ SI, R9
		MOVQ k+24(FP), AX; SUBQ $2, AX; VMOVQ AX, X2; SHRQ $1, AX; VMOVQ AX, X1
		VPBROADCASTQ X1, V1; VPBROADCASTQ X2, V2; VPXOR X0, X0, X0; VPXOR X9, X9, X9; VMOVE %s, V10`, f.nibbleCounts())
	f.code("MOVQ mask+32(FP), AX; VMOVQ AX, X3; VPBROADCASTQ X3, V3")
	f.code(`JMP test; PCALIGN $32; vector:
		VAND (SI), V3, V4; VPADDQ V4, V4, V5; VAND V5, V4, V4
		VPSLLVQ V1, V4, V5; VPSLLVQ V2, V4, V6; VAND V5, V4, V4; VAND V6, V4, V4
		VPSRLQ $3, V4, V4; VPSHUFB V4, V10, V4; VPSADBW V9, V4, V4; VPADDQ V4, V0, V0
		ADDQ $32, SI; test:; CMPQ SI, R9; JB vector`)
	f.returnSum(0, "ret+40(FP)")
	f.end()
}

// nibbleCounts is a table of the set bits in each four.
func (f *file) nibbleCounts() string {
	return table(f, "nibbleCounts", 32, func(i int) uint8 { return uint8(i&1 + i>>1&1 + i>>2&1 + i>>3&1) })
}

// printAVX512 does eightDigits on eight numbers, and permutes the digits into the format's text.
func (f *file) printAVX512() {
	f.begin("print", avx512, 0, 56)
	f.code(`MOVQ dst_base+0(FP), DI; MOVQ lows_base+24(FP), SI; MOVQ lows_len+32(FP), R9; LEAQ (SI)(R9*4), R9
		MOVQ l+48(FP), BX; MOVQ lineFormat_width(BX), CX`)
	for i := range 3 {
		f.code(`VMOVE (lineFormat_text+%d)(BX), V%d; VMOVE (lineFormat_source+%[1]d)(BX), V%[3]d
			VPMOVB2M V%[3]d, K%[4]d; KNOTQ K%[4]d, K%[4]d`, 64*i, 16+i, 20+i, 1+i)
	}
	const words = 0x10001
	for i, value := range []uint32{1<<45/10000 + 1, 10000, (1<<19/100 + 1) * words, 100<<16 - 1, (1<<16/10 + 1) * words, (10<<8 - 1) * words, 0x30303030} {
		f.broadcast(constant(value), 4+i)
	}
	// A part x with the quotient q becomes q beside x-d*q, which is x<<shift - q*(d<<shift - 1).
	f.code(`JMP test; PCALIGN $32; group:
		VPMOVZXDQ (SI), V0
		VPMULUDQ V4, V0, V1; VPSRLQ $45, V1, V1; VPMULUDQ V5, V1, V2; VPSUBQ V2, V0, V0; VPSLLQ $32, V0, V0; VPORQ V1, V0, V0
		VPMULHUW V6, V0, V1; VPSRLW $3, V1, V1; VPMULLD V7, V1, V1; VPSLLD $16, V0, V0; VPSUBD V1, V0, V0
		VPMULHUW V8, V0, V1; VPMULLW V9, V1, V1; VPSLLW $8, V0, V0; VPSUBW V1, V0, V0; VPORQ V10, V0, V0`)
	for i := range 3 {
		if i == 2 {
			f.code("CMPQ CX, $16; JBE printed")
		}
		f.code("VPERMB.Z V0, V%d, K%d, V1; VPORQ V%d, V1, V1; VMOVE V1, %d(DI)", 20+i, 1+i, 16+i, 64*i)
	}
	f.code("printed:; LEAQ (DI)(CX*8), DI; ADDQ $32, SI; test:; CMPQ SI, R9; JB group")
	f.end()
}
