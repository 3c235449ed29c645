#include "go_asm.h"
#include "textflag.h"

// Each routine does what its Go version does, under the same names.
// A level starts with its extent.

// The steps to a cell's neighbours, in the last four lanes.
DATA steps<>+48(SB)/4, $1
DATA steps<>+52(SB)/4, $-1
DATA steps<>+56(SB)/4, $64
DATA steps<>+60(SB)/4, $-64
GLOBL steps<>(SB), RODATA|NOPTR, $64

#define SPLAT(value, to) MOVL value, AX; VPBROADCASTD AX, to

#define FIRST     Z0
#define SECOND    Z1
#define FIRST_X   Z2
#define SECOND_X  Z3
#define FIRST_Y   Z4
#define SECOND_Y  Z5
#define LEFT      Z6
#define RIGHT     Z7
#define BOTTOM    Z8
#define WIDER     Z9
#define LEAD      Z10
#define AT_LEFT   Z16
#define AT_RIGHT  Z17
#define AT_BOTTOM Z18
#define AT_X      Z19
#define AT_Y      Z20
#define CELLS     Z21
#define STEPS     Z22
#define X_BITS    Z23
#define ONE       Z24
#define TIED      Z25
#define ZERO      Z26

// func selectPairsAVX512(w *Walker, at *level, pairs []pair) (count int)
// For each first cell it tests all second cells at once, one in each lane: the
// untried cells, and then the first cell's neighbours.
TEXT ·selectPairsAVX512(SB), NOSPLIT, $0-48
	MOVQ w+0(FP), R8
	MOVQ at+8(FP), R9
	MOVQ pairs_base+16(FP), DI
	MOVQ level_chosen(R9), AX
	LEAQ (Walker_queue+2)(R8)(AX*2), SI // the next first cell
	MOVQ level_end(R9), CX
	SUBQ AX, CX
	MOVQ $-1, R10
	DECQ CX
	BZHIQ CX, R10, R10                  // the lanes of the untried cells

	VPMOVZXWD    (SI), SECOND
	VPBROADCASTD extent_left(R9), AT_LEFT
	VPBROADCASTD extent_right(R9), AT_RIGHT
	VPBROADCASTD extent_bottom(R9), AT_BOTTOM
	VPBROADCASTD Walker_cells(R8), CELLS
	MOVWLZX      extent_sums(R9), AX
	VPBROADCASTD AX, AT_X
	MOVWLZX      (extent_sums+2)(R9), AX
	VPBROADCASTD AX, AT_Y
	VMOVDQU32    steps<>(SB), STEPS
	SPLAT($63, X_BITS)
	SPLAT($1, ONE)
	SPLAT($(const_tied<<16), TIED)
	VPXORD       ZERO, ZERO, ZERO
	MOVL         $0xF000, AX
	KMOVW        AX, K1

	// K2 is all lanes for OneSided, and K3 for Fixed.
	VPBROADCASTD Walker_kind(R8), LEAD
	SPLAT($const_OneSided, WIDER)
	VPCMPEQD     WIDER, LEAD, K2
	SPLAT($const_Fixed, WIDER)
	VPCMPEQD     WIDER, LEAD, K3
	JMP          more

first:
	// K4 is the second cells: later untried ones, and neighbours not yet queued.
	MOVWLZX (SI), BX
	ADDQ    $2, SI
	BLSRQ   R10, R10
	MOVBLZX (Walker_queued-64)(R8)(BX*1), AX
	MOVBLZX (Walker_queued+64)(R8)(BX*1), DX
	LEAL    (DX)(AX*2), AX
	MOVBLZX (Walker_queued-1)(R8)(BX*1), DX
	LEAL    (DX)(AX*2), AX
	MOVBLZX (Walker_queued+1)(R8)(BX*1), DX
	LEAL    (DX)(AX*2), AX
	XORL    $15, AX
	SHLL    $const_untriedLanes, AX
	ORL     R10, AX
	KMOVW   AX, K4

	VPBROADCASTD BX, FIRST
	VPADDD       STEPS, FIRST, K1, SECOND
	VPANDD       X_BITS, FIRST, FIRST_X
	VPANDD       X_BITS, SECOND, SECOND_X
	VPSRLD       $6, FIRST, FIRST_Y
	VPSRLD       $6, SECOND, SECOND_Y
	VPMINSD      FIRST_X, AT_LEFT, LEFT
	VPMINSD      SECOND_X, LEFT, LEFT
	VPMAXSD      FIRST_X, AT_RIGHT, RIGHT
	VPMAXSD      SECOND_X, RIGHT, RIGHT
	VPMAXSD      FIRST_Y, AT_BOTTOM, BOTTOM
	VPMAXSD      SECOND_Y, BOTTOM, BOTTOM

	// The orientation. RIGHT and BOTTOM become its right and down, negated.
	VPSUBD  LEFT, RIGHT, WIDER
	VPADDD  ONE, WIDER, WIDER
	VPSUBD  BOTTOM, WIDER, WIDER
	VPSLLD  $16, WIDER, WIDER
	VPADDD  LEFT, RIGHT, RIGHT
	VPMULLD CELLS, RIGHT, RIGHT
	VPADDD  FIRST_X, SECOND_X, FIRST_X
	VPADDD  AT_X, FIRST_X, FIRST_X
	VPADDD  FIRST_X, FIRST_X, FIRST_X
	VPSUBD  FIRST_X, RIGHT, RIGHT
	VPADDD  ONE, BOTTOM, BOTTOM
	VPMULLD CELLS, BOTTOM, BOTTOM
	VPADDD  FIRST_Y, SECOND_Y, FIRST_Y
	VPADDD  AT_Y, FIRST_Y, FIRST_Y
	VPADDD  FIRST_Y, FIRST_Y, FIRST_Y
	VPSUBD  FIRST_Y, BOTTOM, BOTTOM

	VPADDD    BOTTOM, WIDER, WIDER
	VPSUBD    RIGHT, WIDER, LEAD
	VPADDD    WIDER, RIGHT, K2, RIGHT
	VPMINSD   RIGHT, LEAD, LEAD
	VPMINSD   BOTTOM, LEAD, LEAD
	VMOVDQA32 ONE, K3, LEAD

	VPCMPD        $5, ZERO, LEAD, K4, K4 // not less
	VPCMPEQD      ZERO, LEAD, K5
	VPSLLD        $16, SECOND, LEAD
	VPORD         LEAD, FIRST, FIRST
	VPORD         TIED, FIRST, K5, FIRST
	VPCOMPRESSD.Z FIRST, K4, FIRST
	VMOVDQU32     FIRST, (DI)
	KMOVW         K4, AX
	POPCNTL       AX, AX
	LEAQ          (DI)(AX*pair__size), DI

more:
	TESTQ R10, R10
	JNZ   first
	SUBQ  pairs_base+16(FP), DI
	SHRQ  $2, DI
	MOVQ  DI, count+40(FP)
	VZEROUPPER
	RET

// WITH splits the cell at place into x and y, and adds it to the extent in R12
// (left), BX (right) and CX (bottom).
#define WITH(place, x, y) \
	MOVWLZX place, x; \
	MOVL    x, y;     \
	ANDL    $63, x;   \
	SHRL    $6, y;    \
	ANDL    $31, y;   \
	CMPQ    x, R12;   \
	CMOVQLT x, R12;   \
	CMPQ    x, BX;    \
	CMOVQGT x, BX;    \
	CMPQ    y, CX;    \
	CMOVQGT y, CX

// FILL leaves in x the place of a cell in a line of stride BX.
#define FILL(x, y) \
	DECQ  y;      \
	IMULQ BX, y;  \
	SUBQ  R12, x; \
	ADDQ  y, x;   \
	ADDQ  DI, x

// func writeLinesAVX2(w *Walker, at *level, pairs []pair, text []byte) (written int)
TEXT ·writeLinesAVX2(SB), NOSPLIT, $0-72
	MOVQ w+0(FP), R8
	MOVQ at+8(FP), R9
	MOVQ pairs_base+16(FP), SI
	MOVQ pairs_len+24(FP), R13
	MOVQ text_base+40(FP), DI
	JMP  more

line:
	MOVQ extent_left(R9), R12
	MOVQ extent_right(R9), BX
	MOVQ extent_bottom(R9), CX
	WITH(pair_first(SI), R10, AX)
	WITH(pair_second(SI), R11, DX)
	ADDQ $pair__size, SI
	SUBQ R12, BX
	ADDQ $2, BX                              // stride
	FILL(R10, AX)
	FILL(R11, DX)
	LEAQ (Walker_canvas+64)(R8)(R12*1), AX

row:
	VMOVDQU (AX), Y0
	VMOVDQU Y0, (DI)
	ADDQ    $64, AX
	ADDQ    BX, DI
	MOVB    $'/', -1(DI)
	DECQ    CX
	JNZ     row
	MOVB    $'#', (R10)
	MOVB    $'#', (R11)
	MOVB    $'\n', -1(DI)

more:
	DECQ R13
	JGE  line
	SUBQ text_base+40(FP), DI
	MOVQ DI, written+64(FP)
	VZEROUPPER
	RET
