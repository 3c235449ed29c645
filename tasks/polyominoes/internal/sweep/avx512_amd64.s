#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

#define BROADCAST(value, to) MOVQ value, AX; VPBROADCASTQ AX, to

#define COLUMNS  Z0
#define BRACKETS Z1
#define BELOW    Z2
#define ONE      Z16
#define TWO      Z17
#define EVENS    Z18
#define ODDS     Z19

// INDEXES spreads the eight bytes of a constant over the lanes of a register.
#define INDEXES(bytes, to) MOVQ bytes, AX; VMOVQ AX, X0; VPMOVZXBQ X0, to

// SET_UP prepares for LOAD.
#define SET_UP \
	BROADCAST($1, ONE);                      \
	BROADCAST($2, TWO);                      \
	INDEXES($0x0E0C0A0806040200, EVENS); \
	VPADDQ ONE, EVENS, ODDS;             \
	MOVQ   $-1, R8;                      \
	MOVQ   $8, R9

// LOAD reads up to eight of the CX frontiers at SI, one into each lane. It sets
// K1 to the lanes in use, and K6 and K7 to their words in memory.
#define LOAD \
	MOVQ        CX, DX;                \
	CMPQ        DX, R9;                \
	CMOVQGT     R9, DX;                \
	BZHIQ       DX, R8, AX;            \
	KMOVW       AX, K1;                \
	ADDQ        DX, DX;                \
	BZHIQ       DX, R8, AX;            \
	KMOVW       AX, K6;                \
	KSHIFTRW    $8, K6, K7;            \
	VMOVDQU64.Z (SI), K6, COLUMNS;     \
	VMOVDQU64.Z 64(SI), K7, BELOW;     \
	VMOVDQA64   COLUMNS, BRACKETS;     \
	VPERMT2Q    BELOW, EVENS, COLUMNS; \
	VPERMT2Q    BELOW, ODDS, BRACKETS

#define AT        Z3
#define BIT       Z4
#define PAIR      Z5
#define FACING    Z6
#define TURN      Z7
#define DEPTH     Z8
#define SCRATCH   Z9
#define BEFORE    Z20
#define LEFT      Z21
#define RIGHT     Z22
#define ADDS      Z23
#define THREE     Z24
#define LOW_HALF  Z25
#define HIGH_HALF Z26
#define MINUS_ONE Z27

// func findSuccessorsAVX512(successors, frontiers []frontier, c *change)
TEXT ·findSuccessorsAVX512(SB), NOSPLIT, $0-56
	MOVQ successors_base+0(FP), DI
	MOVQ frontiers_base+24(FP), SI
	MOVQ frontiers_len+32(FP), CX
	MOVQ c+48(FP), BX
	SET_UP
	BROADCAST(change_before(BX), BEFORE)
	BROADCAST(change_left(BX), LEFT)
	BROADCAST(change_right(BX), RIGHT)
	BROADCAST(change_adds(BX), ADDS)
	BROADCAST($3, THREE)
	BROADCAST($-1, MINUS_ONE)
	INDEXES($0x0B030A0209010800, LOW_HALF)
	INDEXES($0x0F070E060D050C04, HIGH_HALF)
	JMP  more

eight:
	LOAD
	VPTESTMQ   LEFT, COLUMNS, K1          // hasLeft
	VPTESTMQ   RIGHT, COLUMNS, K2         // hasRight
	VPANDQ     BEFORE, COLUMNS, AT
	VPOPCNTQ   AT, AT
	VPADDQ     AT, AT, AT
	VPADDQ     ONE, AT, K2, AT
	VPTERNLOGQ $0xBA, ADDS, LEFT, COLUMNS // columns &^ left | adds
	VPSLLVQ    AT, ONE, BIT
	VPSUBQ     ONE, BIT, BELOW
	VPSRLVQ    AT, BRACKETS, PAIR
	VPANDQ     THREE, PAIR, PAIR

	// K1 becomes the lanes that splice, K2 those that insert, and K3 the disconnected.
	CMPQ     change_adds(BX), $0
	JNE      filled
	VPCMPEQQ ONE, PAIR, K1, K3
	JMP      splice

filled:
	KANDNW K1, K2, K3
	KANDW  K1, K2, K1
	KNOTW  K3, K2
	KXORW  K3, K3, K3

splice:
	VPSRLQ     $2, BRACKETS, SCRATCH
	VPTERNLOGQ $0xE2, SCRATCH, BELOW, K1, BRACKETS // below ? brackets : scratch

	// K4 is the lanes that seek a partner: upward after "((" and downward after
	// "))". FACING marks the brackets that face the same way as those two.
	VPCMPEQQ  THREE, PAIR, K1, K4
	VPTESTNMQ PAIR, PAIR, K1, K5
	VMOVDQA64 BRACKETS, FACING
	VPXORQ    MINUS_ONE, FACING, K5, FACING
	VPBLENDMQ MINUS_ONE, ONE, K5, TURN
	VMOVDQA64 BIT, SCRATCH
	VPSRLQ    $1, BIT, K5, SCRATCH
	KORW      K4, K5, K4
	VMOVDQA64 ONE, DEPTH

seek:
	VPTESTMQ  SCRATCH, FACING, K5
	VPBLENDMQ ONE, MINUS_ONE, K5, PAIR
	VPADDQ    PAIR, DEPTH, DEPTH
	VPTESTNMQ DEPTH, DEPTH, K4, K5
	VPXORQ    SCRATCH, BRACKETS, K5, BRACKETS
	VPROLVQ   TURN, SCRATCH, SCRATCH
	KANDNW    K4, K5, K4
	KORTESTW  K4, K4
	JNZ       seek

	VPANDNQ    BRACKETS, BELOW, SCRATCH
	VPSLLQ     $2, SCRATCH, SCRATCH
	VPORQ      BIT, SCRATCH, SCRATCH
	VPTERNLOGQ $0xEA, SCRATCH, BELOW, K2, BRACKETS // brackets & below | scratch
	VPXORQ     COLUMNS, COLUMNS, K3, COLUMNS
	VMOVDQA64  MINUS_ONE, K3, BRACKETS

	VMOVDQA64 COLUMNS, SCRATCH
	VPERMT2Q  BRACKETS, LOW_HALF, COLUMNS
	VPERMT2Q  BRACKETS, HIGH_HALF, SCRATCH
	VMOVDQU64 COLUMNS, K6, (DI)
	VMOVDQU64 SCRATCH, K7, 64(DI)
	ADDQ      $(8*frontier__size), SI
	ADDQ      $(8*frontier__size), DI
	SUBQ      R9, CX

more:
	TESTQ CX, CX
	JG    eight
	VZEROUPPER
	RET

#define SPARES   Z3
#define PREVIOUS Z4
#define TOTAL    Z5
#define WIDEST   Z6
#define COUNT    Z7
#define COLUMN   Z8
#define GAP      Z9
#define NEEDED   Z10
#define CEILING  Z20
#define MASK     Z21
#define LEFTS    Z22
#define OUTSIDE  Z23

// func findBridgesAVX512(found []bridges, frontiers []frontier, ceiling uint64)
TEXT ·findBridgesAVX512(SB), NOSPLIT, $0-56
	MOVQ found_base+0(FP), DI
	MOVQ frontiers_base+24(FP), SI
	MOVQ frontiers_len+32(FP), CX
	SET_UP
	BROADCAST(ceiling+48(FP), CEILING)
	BROADCAST($0xFF, OUTSIDE)
	BROADCAST($const_allColumns, MASK)
	BROADCAST($const_evenBits, LEFTS)
	JMP  more

eight:
	LOAD
	VPANDQ      MASK, COLUMNS, COLUMNS
	VPANDQ      LEFTS, BRACKETS, COUNT
	VPOPCNTQ    COUNT, COUNT
	VPSUBB      ONE, COUNT, COUNT
	VMOVDQA64   OUTSIDE, SPARES
	VPSRAQ      $63, BRACKETS, TOTAL
	VPANDQ      OUTSIDE, TOTAL, TOTAL
	VPXORQ      WIDEST, WIDEST, WIDEST
	VPSUBQ      ONE, COLUMNS, BELOW
	VPANDNQ     BELOW, COLUMNS, PREVIOUS
	VPOPCNTQ    PREVIOUS, PREVIOUS
	VPTESTMQ    COLUMNS, COLUMNS, K2

cell:
	// K2 is the lanes that have a cell left. The others see a gap of 0.
	VPSUBQ    ONE, COLUMNS, BELOW
	VPANDNQ   BELOW, COLUMNS, COLUMN
	VPANDQ    BELOW, COLUMNS, COLUMNS
	VPOPCNTQ  COLUMN, COLUMN
	VPSUBQ.Z  PREVIOUS, COLUMN, K2, GAP
	VMOVDQA64 COLUMN, PREVIOUS
	VPMINUB   CEILING, GAP, GAP
	VPMINUB   SPARES, GAP, NEEDED
	VPMAXUB   SPARES, GAP, SPARES
	VPADDQ    NEEDED, TOTAL, TOTAL
	VPMAXUB   NEEDED, WIDEST, WIDEST
	VPTESTNMQ ONE, BRACKETS, K3         // closes
	VPTESTMQ  TWO, BRACKETS, K4         // opens
	VPSRLQ    $8, SPARES, K3, SPARES
	VPSLLQ    $8, SPARES, K4, SPARES
	VPSRLQ    $2, BRACKETS, BRACKETS
	VPTESTMQ  COLUMNS, COLUMNS, K2
	KORTESTW  K2, K2
	JNZ       cell

	VPSLLQ     $(8*bridges_total), TOTAL, TOTAL
	VPSLLQ     $(8*bridges_widest), WIDEST, WIDEST
	VPTERNLOGQ $0xFE, TOTAL, WIDEST, COUNT // or
	VPMOVQD    COUNT, K1, (DI)
	ADDQ       $(8*frontier__size), SI
	ADDQ       $(8*bridges__size), DI
	SUBQ       R9, CX

more:
	TESTQ CX, CX
	JG    eight
	VZEROUPPER
	RET

// func addEdgesAVX512(target, source []uint64, windows []window, edges []edge) (union uint64)
TEXT ·addEdgesAVX512(SB), NOSPLIT, $0-104
	MOVQ   target_base+0(FP), R8
	MOVQ   source_base+24(FP), R9
	MOVQ   windows_base+48(FP), R10
	MOVQ   edges_base+72(FP), R11
	MOVQ   edges_len+80(FP), CX
	MOVQ   $-1, R12
	VPXORQ Z0, Z0, Z0                 // union
	JMP    more

edge:
	MOVLQSX edge_source(R11), SI
	MOVL    edge_node(R11), AX
	MOVWQSX edge_from(R11), BX
	MOVWQSX edge_to(R11), DX
	MOVLQSX window_zero(R10)(AX*window__size), DI
	ADDQ    BX, DI
	SUBQ    BX, DX                                // the sizes left to add
	ADDQ    $edge__size, R11

eight:
	BZHIQ       DX, R12, AX
	KMOVW       AX, K1
	VMOVDQU64.Z (R9)(SI*8), K1, Z1
	VPADDQ.Z    (R8)(DI*8), Z1, K1, Z1
	VMOVDQU64   Z1, K1, (R8)(DI*8)
	VPORQ       Z1, Z0, Z0
	ADDQ        $8, SI
	ADDQ        $8, DI
	SUBQ        $8, DX
	JG          eight

more:
	DECQ CX
	JGE  edge

	VEXTRACTI64X4 $1, Z0, Y1
	VPOR          Y1, Y0, Y0
	UNION_TO_AX
	MOVQ          AX, union+96(FP)
	VZEROUPPER
	RET
