package main

import (
	"fmt"
)

// overlay keeps a run of the result in 16 registers while it visits every
// pattern, and finishes with shorter runs.
func (f *file) overlay(set isa) {
	f.begin("overlay", set, 0, 57)
	f.code("MOVQ dst_base+0(FP), DI; MOVQ dst_len+8(FP), R8; MOVQ position+24(FP), DX")
	for run := set.bytes * 16; run >= 64; run /= 2 {
		vectors := run / set.bytes
		f.code(`run%d:
			CMPQ R8, $%[1]d; JB shorter%[1]d
			MOVQ patterns_base+32(FP), SI; MOVQ patterns_len+40(FP), CX`, run)
		phase := `MULXQ pattern_reciprocal(SI), AX, AX; IMULQ pattern_period(SI), AX
			MOVQ pattern_bitmap(SI), BX; ADDQ DX, BX; SUBQ AX, BX`
		// Reading a page that has never been written would cost a second fault.
		f.code("%s; CMPB crossed+56(FP), $0; JNE crossed%d", phase, run)
		for v := range vectors {
			f.code("VMOVE %d(BX), V%d", v*set.bytes, v)
		}
		f.code("JMP begun%d; crossed%[1]d:", run)
		for v := range vectors {
			f.code("VMOVE %d(DI), V%d; VCLEAR %[1]d(BX), V%[2]d, V%[2]d", v*set.bytes, v)
		}
		f.code("begun%d:; DECQ CX; PCALIGN $32; pattern%[1]d:; ADDQ $pattern__size, SI; %s", run, phase)
		for v := range vectors {
			f.code("VAND %d(BX), V%d, V%[2]d", v*set.bytes, v)
		}
		f.code("DECQ CX; JNZ pattern%d", run)
		for v := range vectors {
			f.code("VMOVE V%d, %d(DI)", v, v*set.bytes)
		}
		f.code("ADDQ $%d, DI; ADDQ $%[1]d, DX; SUBQ $%[1]d, R8; JMP run%[1]d; shorter%[1]d:", run)
	}
	f.end()
}

// A mark names a bit to set. The vector forms of cross turn cofactors into marks, queue
// them on the stack, and apply a fixed number at a time. They keep these in registers:
//
//	R14 the pass    SI the prime          R8  its strip    R11 its next cofactors
//	DI  the section R9 the queue's tail   R10 its limit    R12 counts them
//	V0  the marks of the next turn        V1  what moves them on
//	V2  idle marks, just past the section; any beyond are lowered to these

const (
	// queueBytes are aligned to their size, since a store that spans two pages is very slow.
	queueBytes = 2048
	// queueMarks are applied at once.
	queueMarks = queueBytes/4 - spareMarks
	// spareMarks is the most that a step may add.
	spareMarks = 64
	// marksAhead is how far ahead marks are fetched, if at all.
	marksAhead = 48
)

// A markForm is a way to write down a bit of the section.
type markForm struct {
	// shift is how many bits lie below the offset of its byte.
	shift int
	// of is the mark of a number's bit in a section that starts at zero.
	of func(n uint32) uint32
	// idle is a lane's idle mark, less the section's length.
	idle func(lane int) uint32
	// V0 holds each bit's mark less its index times slope times the prime.
	slope uint32
}

// tables gives the mark of p times residue j, less j*slope*p, as p*scales[j] + offsets[class][j],
// modulo 2^32. Raising p by 30 raises the byte by residues[j], and 15 has an inverse.
func (m markForm) tables(f *file) (scales, offsets string) {
	lanes := f.isa.bytes / 4
	scale := func(j int) uint32 { return residues[j%8]*inverse(15)<<(m.shift-1) - uint32(j%8)*m.slope }
	return table(f, "scales", lanes, scale), table(f, "offsets", 8*lanes, func(i int) uint32 {
		p, j := residues[i/lanes], i%8
		return m.of(p*residues[j]) - uint32(j)*m.slope*p - p*scale(j)
	})
}

func (f *file) beginCross(name string, set isa, m markForm) {
	f.begin(name, set, 2*queueBytes+4*marksAhead+16, 8)
	scales, offsets := m.tables(f)
	f.code(`MOVQ w+0(FP), R14; MOVQ pass_primes+8(R14), AX; TESTQ AX, AX; JZ done
		MOVQ pass_primes(R14), SI; IMULQ $medium__size, AX; ADDQ SI, AX; MOVQ AX, end-8(SP)
		MOVQ pass_section(R14), DI; MOVQ pass_cofactors(R14), R8
		LEAQ %d(SP), R9; ANDQ $-%[1]d, R9; MOVQ R9, queue-16(SP); LEAQ %d(R9), R10; LEAQ %s, R13; VMOVE %s, V3
		MOVQ pass_section+8(R14), AX; SHLL $%d, AX`, queueBytes, 4*queueMarks, offsets, scales, m.shift)
	f.broadcast("AX", 2)
	f.code("VPADDD %s, V2, V2", table(f, "idleMarks", set.bytes/4, m.idle))
}

// beginPrime leaves the number of its turns in R12, and also the prime in V6.
func (f *file) beginPrime(m markForm) {
	// Strips come in order, but a later prime's place in the table is worth fetching.
	f.code(`PCALIGN $32; prime:
		CMPQ pass_lineStep(R14), $0; JNE fetched
		LEAQ (16*medium__size)(SI), BX; CMPQ BX, end-8(SP); CMOVQCC SI, BX
		MOVQ medium_reciprocal(BX), DX; MULXQ pass_from(R14), AX, AX; PREFETCHT0 (R8)(AX*1); PREFETCHT0 48(R8)(AX*1)
		fetched:
		MOVQ medium_reciprocal(SI), DX
		MULXQ pass_from(R14), AX, AX; MULXQ pass_to(R14), R12, R12; MULXQ pass_origin(R14), BX, BX
		ADDQ pass_extra(R14), R12; SUBQ AX, R12
		LEAQ (R8)(AX*1), R11; SUBQ BX, R11
		MOVWLZX medium_lines(SI), BX; IMULQ pass_lineStep(R14), BX; ADDQ BX, R8
		IMULL medium_prime(SI), AX; SUBL pass_start(R14), AX; SHLL $%d, AX`, m.shift)
	f.broadcast("AX", 5)
	f.code(`MOVWLZX medium_class(SI), BX; IMULL $%d, BX; VPADDD (R13)(BX*1), V5, V5
		VPBROADCASTD medium_prime(SI), V6; VPMULLD V6, V3, V0; VPADDD V5, V0, V0`, f.isa.bytes)
}

// endCross follows a prime's steps, which jump to flush when the queue is full.
// The code of apply takes the queue up to R10, and a step adds at most so many marks.
func (f *file) endCross(stepMarks int, apply func(label string)) {
	f.code(`ADDQ $medium__size, SI; CMPQ SI, end-8(SP); JB prime
		VMOVE V2, (R9); MOVQ R9, R10`)
	apply("rest")
	f.code("done:")
	f.end()

	f.code("flush:")
	apply("full")
	for at := 0; at < 4*stepMarks; at += f.isa.bytes {
		f.code("VMOVE %d(R10), V7; VMOVE V7, %d(R10)", at, at-4*queueMarks)
	}
	f.code("SUBQ $%d, R9; JMP flushed", 4*queueMarks)
}

// crossAVX512 steps through eight turns at a time. They seldom hold more than 32 cofactors.
// Its mark is a byte's offset, over the mask to OR it with.
func (f *file) crossAVX512() {
	marks := markForm{
		shift: 8,
		of:    func(n uint32) uint32 { return n/30<<8 | 1<<(n%30*8/30) },
		idle:  func(lane int) uint32 { return uint32(lane) << 8 },
		slope: 32, // a turn adds 256p, so 32p a bit lets V0 serve all eight turns of a word
	}
	f.beginCross("cross", avx512, marks)
	f.code("VMOVE %s, V4; MOVQ %s, AX; KMOVQ AX, K2", table(f, "indexes", 64, func(i int) uint8 { return uint8(i) }), everyFourth)
	f.code("VMOVE %s, V11", f.widener(1))
	f.beginPrime(marks)
	f.code(`VPSLLD $11, V6, V1; VPSLLD $5, V6, V6; SHLQ $3, R12
		step:
		MOVL $64, CX; CMPQ R12, CX; CMOVQLT R12, CX; BZHIQ CX, (R11), AX
		KMOVQ AX, K1; POPCNTQ AX, AX; VPCOMPRESSB.Z V4, K1, V7
		VPMOVZXBD X7, V8`)
	f.queueQuarter(0)
	f.code("VPERMB.Z V7, V11, K2, V8")
	f.queueQuarter(1)
	f.code(`CMPL AX, $32; JA overflow
		queued:
		LEAQ (R9)(AX*4), R9; CMPQ R9, R10; JAE flush
		flushed:
		VPADDD V1, V0, V0; ADDQ $8, R11; SUBQ $64, R12; JG step`)
	f.endCross(spareMarks, func(label string) {
		f.code("MOVQ queue-16(SP), BX; MOVL $8, CX; PCALIGN $32; %s:", label)
		for at := 0; at < f.isa.bytes; at += 4 {
			f.code("MOVL %d(BX), AX; SHRXL CX, AX, DX; ORB AL, (DI)(DX*1)", at)
		}
		f.code("ADDQ $%d, BX; CMPQ BX, R10; JB %s", f.isa.bytes, label)
	})
	f.code("overflow:")
	for quarter := 2; quarter < 4; quarter++ {
		f.code("VMOVE %s, V8; VPERMB.Z V7, V8, K2, V8", f.widener(quarter))
		f.queueQuarter(quarter)
	}
	f.code("JMP queued")
}

// queueQuarter queues the marks of the 16 bits whose indexes are in V8.
func (f *file) queueQuarter(quarter int) {
	f.code("VPERMD V0, V8, V9; VPMULLD V6, V8, V8; VPADDD V9, V8, V8; VPMINUD V2, V8, V8; VMOVE V8, %d(R9)", 64*quarter)
}

// crossAVX2 steps through four turns at a time. Its mark is a bit's index, as
// some processors change a doubleword in memory much sooner than a byte. Without
// clamp, every turn must lie within the section.
func (f *file) crossAVX2(name string, clamp, fetchAhead bool) {
	marks := markForm{
		shift: 3,
		of:    func(n uint32) uint32 { return n * 8 / 30 },
		idle:  func(lane int) uint32 { return uint32(32 * lane) },
	}
	f.beginCross(name, avx2, marks)
	f.code("LEAQ %s, R15", f.setBits())
	f.beginPrime(marks)
	turn := func(cofactors string) {
		f.code("MOVBLZX %s, AX; VPMOVZXBD (R15)(AX*8), V8; VPERMD V0, V8, V8", cofactors)
		if clamp {
			f.code("VPMINUD V2, V8, V8")
		}
		f.code("VMOVE V8, (R9); POPCNTL AX, AX; LEAQ (R9)(AX*4), R9; VPADDD V1, V0, V0")
	}
	// The last step begins at R12 or later. It alone needs a mask.
	f.code("VPSLLD $3, V6, V1; LEAQ -4(R11)(R12*1), R12; JMP flushed; PCALIGN $32; step:")
	for i := range 4 {
		turn(fmt.Sprintf("%d(R11)", i))
	}
	f.code("ADDQ $4, R11; flushed:; CMPQ R9, R10; JAE flush; CMPQ R11, R12; JB step")
	f.code("SUBQ R11, R12; LEAL 32(R12*8), R12; BZHIL R12, (R11), DX")
	for range 2 {
		turn("DL")
		turn("DH")
		f.code("SHRL $16, DX")
	}
	f.endCross(32, func(label string) {
		f.code("MOVQ queue-16(SP), BX; MOVL $5, CX; MOVL $1, R15")
		if fetchAhead {
			for at := 0; at < 4*marksAhead; at += 4 {
				f.code("MOVL %d(BX), AX; SHRXL CX, AX, AX; PREFETCHT0 (DI)(AX*4)", at)
			}
		}
		f.code("PCALIGN $32; %s:", label)
		for at := 0; at < f.isa.bytes; at += 4 {
			if fetchAhead {
				f.code("MOVL %d(BX), AX; SHRXL CX, AX, AX; PREFETCHT0 (DI)(AX*4)", at+4*marksAhead)
			}
			f.code("MOVL %d(BX), AX; SHRXL CX, AX, DX; SHLXL AX, R15, AX; ORL AX, (DI)(DX*4)", at)
		}
		f.code("ADDQ $%d, BX; CMPQ BX, R10; JB %s; LEAQ %s, R15", f.isa.bytes, label, f.setBits())
	})
}
