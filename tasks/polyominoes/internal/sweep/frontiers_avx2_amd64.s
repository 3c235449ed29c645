#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

TABLE(bitCounts<>, 0x0302020102010100, 0x0403030203020201)
CONSTANT(nibbles<>, 0x0F0F0F0F0F0F0F0F)
CONSTANT(one<>, 1)
CONSTANT(two<>, 2)
CONSTANT(three<>, 3)

// COUNT_BITS replaces each byte of x by the number of its bits that are set.
#define COUNT_BITS(x, scratch) \
	VPSRLW  $4, x, scratch;                  \
	VPAND   nibbles<>(SB), x, x;             \
	VPAND   nibbles<>(SB), scratch, scratch; \
	VPSHUFB x, BIT_COUNTS, x;                \
	VPSHUFB scratch, BIT_COUNTS, scratch;    \
	VPADDB  scratch, x, x

// NEXT_GROUP moves the offset AX on by size and jumps to loop, or to done after the
// group at offset CX. That last group may overlap the one before.
#define NEXT_GROUP(size, loop) \
	CMPQ    AX, CX;      \
	JEQ     done;        \
	ADDQ    $(size), AX; \
	CMPQ    AX, CX;      \
	CMOVQGT CX, AX;      \
	JMP     loop

#define BIT_COUNTS Y15
#define ZERO       Y14

// These have 32 bits for each pair of brackets: "))", "()", ")(" and "((".
// A slope is half of what the pair adds to the depth. A partner is the bracket
// to turn round, in the pair where the search from this one ends.
TABLE(slopes<>, 0x00000000FFFFFFFF, 0x0000000100000000)
TABLE(partners<>, 0x0000000000000001, 0x0000000200000000)

#define CELLS     Y0
#define BRACKETS  Y1
#define AT        Y2
#define SPLICES   Y3
#define NO_INSERT Y4
#define PAIR      Y5
#define DEPTH     Y6
#define PLACE     Y7
#define STRIDE    Y8
#define FOUND     Y9
#define SLOPES    Y12
#define TWO       Y13

// SEEK takes the search for a partner one pair further, in the lanes where
// DEPTH is not 0 yet. The sign of DEPTH is the direction.
#define SEEK \
	VPSIGND   DEPTH, TWO, T;        \
	VPADDD    T, FOUND, FOUND;      \
	VPADDD    STRIDE, PLACE, PLACE; \
	VPSRLVQ   PLACE, BRACKETS, T;   \
	VPERMILPS T, SLOPES, T;         \
	VPCMPEQD  ZERO, DEPTH, U;       \
	VPANDN    T, U, T;              \
	VPADDD    T, DEPTH, DEPTH

#define BEFORE 0(SP)
#define LEFT   32(SP)
#define RIGHT  64(SP)
#define ADDS   96(SP)
#define SPILL(from, to) VPBROADCASTQ from, T; VMOVDQU T, to

// func findSuccessorsAVX2(successors, frontiers []frontier, c *change)
TEXT ·findSuccessorsAVX2(SB), NOSPLIT, $128-56
	MOVQ           successors_base+0(FP), DI
	MOVQ           frontiers_base+24(FP), SI
	MOVQ           frontiers_len+32(FP), CX
	MOVQ           c+48(FP), BX
	SPILL(change_before(BX), BEFORE)
	SPILL(change_left(BX), LEFT)
	SPILL(change_right(BX), RIGHT)
	SPILL(change_adds(BX), ADDS)
	MOVQ           change_adds(BX), BX
	VBROADCASTI128 bitCounts<>(SB), BIT_COUNTS
	VBROADCASTI128 slopes<>(SB), SLOPES
	VMOVDQU        two<>(SB), TWO
	VPXOR          ZERO, ZERO, ZERO
	SHLQ           $4, CX
	SUBQ           $(4*frontier__size), CX // the offset of the last four
	XORL           AX, AX

four:
	VMOVDQU     (SI)(AX*1), T
	VMOVDQU     32(SI)(AX*1), U
	VPUNPCKLQDQ U, T, CELLS
	VPUNPCKHQDQ U, T, BRACKETS
	VPAND       BEFORE, CELLS, AT
	COUNT_BITS(AT, T)
	VPSADBW     ZERO, AT, AT
	VPADDQ      AT, AT, AT
	VPAND       LEFT, CELLS, SPLICES
	VPXOR       SPLICES, CELLS, CELLS
	VPCMPGTQ    ZERO, SPLICES, SPLICES // hasLeft
	TESTQ       BX, BX
	JEQ         seek
	VPAND       RIGHT, CELLS, T
	VPOR        ADDS, CELLS, CELLS
	VPCMPGTQ    ZERO, T, T             // hasRight
	VPSUBQ      T, AT, AT
	VPANDN      SPLICES, T, NO_INSERT
	VPAND       T, SPLICES, SPLICES

seek:
	// The search is upward after "((" and downward after "))". It reads pairs,
	// starting with the one that holds the inner of those two brackets.
	VPSRLVQ   AT, BRACKETS, PAIR
	VPERMILPS PAIR, SLOPES, STRIDE
	VPSRLQ    $32, SPLICES, U
	VPAND     U, STRIDE, STRIDE
	VPADDD    STRIDE, AT, PLACE
	VMOVDQA   PLACE, FOUND
	VPSRLVQ   PLACE, BRACKETS, T
	VPERMILPS T, SLOPES, T
	VPABSD    STRIDE, U
	VPSIGND   U, T, DEPTH
	VPADDD    STRIDE, STRIDE, STRIDE

further:
	SEEK
	SEEK
	SEEK
	VPTEST DEPTH, DEPTH
	JNE    further

	VBROADCASTI128 partners<>(SB), T
	VPERMILPS      PAIR, T, T
	VPABSD         STRIDE, U
	VPSIGND        U, T, T
	VPSLLVQ        FOUND, T, T
	VPXOR          T, BRACKETS, BRACKETS

#define BIT   Y6
#define BELOW Y7
#define ABOVE Y8
	VMOVDQU one<>(SB), T
	VPSLLVQ AT, T, BIT
	VPSUBQ  T, BIT, BELOW
	VPAND   TWO, SPLICES, T
	VPSRLVQ T, BRACKETS, ABOVE
	VPANDN  ABOVE, BELOW, ABOVE
	VPAND   BRACKETS, BELOW, BRACKETS
	TESTQ   BX, BX
	JEQ     empty
	VPANDN  TWO, NO_INSERT, T
	VPSLLVQ T, ABOVE, ABOVE
	VPANDN  BIT, NO_INSERT, T
	VPOR    T, BRACKETS, BRACKETS
	JMP     store

empty:
	VPAND    three<>(SB), PAIR, PAIR
	VPCMPEQQ one<>(SB), PAIR, T
	VPAND    SPLICES, T, T // disconnected
	VPANDN   CELLS, T, CELLS
	VPOR     T, BRACKETS, BRACKETS

store:
	VPOR        ABOVE, BRACKETS, BRACKETS
	VPUNPCKLQDQ BRACKETS, CELLS, T
	VPUNPCKHQDQ BRACKETS, CELLS, U
	VMOVDQU     T, (DI)(AX*1)
	VMOVDQU     U, 32(DI)(AX*1)
	NEXT_GROUP(4*frontier__size, four)

done:
	VZEROUPPER
	RET

// findBridgesAVX2 has a frontier in each 32-bit lane, with its high words in
// registers of their own. Gaps and their sums are in the top byte of a lane,
// where doubling a float puts its exponent. The stack of spares grows downward
// from there, so it holds four entries where the Go version's holds eight.

// stackMoves has, for each pair of brackets, the shuffle that pops and pushes.
TABLE(stackMoves<>, 0x0302010002010080, 0x8003020180020100)
TABLE(laneOffsets<>, 0x0404040400000000, 0x0C0C0C0C08080808)
CONSTANT(topByte<>, 0xFF000000FF000000)
CONSTANT(highColumns<>, 0x0FFFFFFF0FFFFFFF)
CONSTANT(highBias<>, 0x2000000020000000)
CONSTANT(lefts<>, const_evenBits)
CONSTANT(byteOnes<>, 0x0101010101010101)
CONSTANT(wordOnes<>, 0x0001000100010001)
CONSTANT(laneOnes<>, 0x0000000100000001)
DATA  laneOrder<>+0(SB)/8, $0x0703060205010400
GLOBL laneOrder<>(SB), RODATA|NOPTR, $8

#define COLUMNS       Y0
#define HIGH_COLUMNS  Y2
#define HIGH_BRACKETS Y3
#define SPARES        Y4
#define PREVIOUS      Y5
#define TOTAL         Y6
#define WIDEST        Y7
#define COUNT         Y8
#define CEILING       Y9
#define STACK_MOVES   Y12
#define LANE_OFFSETS  Y13

// TAKE_LOWEST moves the lowest bit of x to T.
#define TAKE_LOWEST(x) \
	VPSUBD x, ZERO, T; \
	VPAND  x, T, T;    \
	VPXOR  T, x, x

// VISIT takes in the cell whose column is in T. A lane with no cell left sees a gap of 0.
#define VISIT \
	VPSUBUSB  PREVIOUS, T, U;           \
	VMOVDQA   T, PREVIOUS;              \
	VPMINUB   CEILING, U, U;            \
	VPMINUB   SPARES, U, T;             \
	VPMAXUB   U, SPARES, SPARES;        \
	VPADDB    T, TOTAL, TOTAL;          \
	VPMAXUB   T, WIDEST, WIDEST;        \
	VPERMILPS BRACKETS, STACK_MOVES, T; \
	VPADDB    LANE_OFFSETS, T, T;       \
	VPSHUFB   T, SPARES, SPARES;        \
	VPSRLD    $2, BRACKETS, BRACKETS

// func findBridgesAVX2(found []bridges, frontiers []frontier, ceiling uint64)
TEXT ·findBridgesAVX2(SB), NOSPLIT, $0-56
	MOVQ           found_base+0(FP), DI
	MOVQ           frontiers_base+24(FP), SI
	MOVQ           frontiers_len+32(FP), CX
	MOVQ           ceiling+48(FP), AX
	SPLAT(VPBROADCASTB, CEILING)
	VBROADCASTI128 bitCounts<>(SB), BIT_COUNTS
	VBROADCASTI128 stackMoves<>(SB), STACK_MOVES
	VBROADCASTI128 laneOffsets<>(SB), LANE_OFFSETS
	VPXOR          ZERO, ZERO, ZERO
	SHLQ           $2, CX
	SUBQ           $(8*bridges__size), CX // the offset of the last eight
	XORL           AX, AX

eight:
	VMOVDQU     (SI)(AX*4), Y0
	VMOVDQU     64(SI)(AX*4), Y1
	VPUNPCKLDQ  32(SI)(AX*4), Y0, Y4
	VPUNPCKHDQ  32(SI)(AX*4), Y0, Y5
	VPUNPCKLDQ  96(SI)(AX*4), Y1, Y6
	VPUNPCKHDQ  96(SI)(AX*4), Y1, Y7
	VPUNPCKLQDQ Y6, Y4, COLUMNS
	VPUNPCKHQDQ Y6, Y4, HIGH_COLUMNS
	VPUNPCKLQDQ Y7, Y5, BRACKETS
	VPUNPCKHQDQ Y7, Y5, HIGH_BRACKETS

	VPAND      lefts<>(SB), HIGH_BRACKETS, T
	VPAND      lefts<>(SB), BRACKETS, COUNT
	VPADDD     T, T, T
	VPOR       T, COUNT, COUNT
	COUNT_BITS(COUNT, T)
	VPMADDUBSW byteOnes<>(SB), COUNT, COUNT
	VPMADDWD   wordOnes<>(SB), COUNT, COUNT
	VPSUBB     laneOnes<>(SB), COUNT, COUNT
	VMOVDQU    topByte<>(SB), SPARES
	VMOVDQA    SPARES, PREVIOUS
	VPSRAD     $31, HIGH_BRACKETS, TOTAL
	VPAND      SPARES, TOTAL, TOTAL
	VPXOR      WIDEST, WIDEST, WIDEST
	VPAND      highColumns<>(SB), HIGH_COLUMNS, HIGH_COLUMNS
	VPTEST     HIGH_COLUMNS, HIGH_COLUMNS
	JNE        wide

narrow:
	TAKE_LOWEST(COLUMNS)
	VCVTDQ2PS T, T
	VPADDD    T, T, T
	VISIT
	VPTEST    COLUMNS, COLUMNS
	JNE       narrow

store:
	VPSRLD    $(24-8*bridges_total), TOTAL, TOTAL
	VPSRLD    $(24-8*bridges_widest), WIDEST, WIDEST
	VPOR      TOTAL, COUNT, COUNT
	VPOR      WIDEST, COUNT, COUNT
	VPMOVZXBD laneOrder<>(SB), T
	VPERMD    COUNT, T, COUNT
	VMOVDQU   COUNT, (DI)(AX*1)
	NEXT_GROUP(8*bridges__size, eight)

wide:
	VPCMPEQD  ZERO, COLUMNS, U // the lanes that have gone on to their high words
	VPSUBD    HIGH_COLUMNS, ZERO, T
	VPAND     HIGH_COLUMNS, T, T
	VPAND     U, T, T
	VPXOR     T, HIGH_COLUMNS, HIGH_COLUMNS
	VPOR      T, COLUMNS, COLUMNS
	TAKE_LOWEST(COLUMNS)
	VCVTDQ2PS T, T
	VPADDD    T, T, T
	VPAND     highBias<>(SB), U, U
	VPADDD    U, T, T
	VISIT
	VPSLLD    $30, HIGH_BRACKETS, T
	VPOR      T, BRACKETS, BRACKETS
	VPSRLD    $2, HIGH_BRACKETS, HIGH_BRACKETS
	VPOR      COLUMNS, HIGH_COLUMNS, T
	VPTEST    T, T
	JNE       wide
	JMP       store

done:
	VZEROUPPER
	RET
