#include "go_asm.h"
#include "textflag.h"
#include "vector_amd64.h"

// Eight words from index 8-n of ramp are n ones and then zeros.
DATA  ramp<>+0(SB)/8, $-1
DATA  ramp<>+8(SB)/8, $-1
DATA  ramp<>+16(SB)/8, $-1
DATA  ramp<>+24(SB)/8, $-1
DATA  ramp<>+32(SB)/8, $-1
DATA  ramp<>+40(SB)/8, $-1
DATA  ramp<>+48(SB)/8, $-1
DATA  ramp<>+56(SB)/8, $-1
GLOBL ramp<>(SB), RODATA|NOPTR, $128

// ADD_EIGHT adds Y1 and Y2 to eight counts of the target, and the sums to the union.
#define ADD_EIGHT \
	VPADDQ  (R8)(DI*8), Y1, Y1; \
	VPADDQ  32(R8)(DI*8), Y2, Y2; \
	VMOVDQU Y1, (R8)(DI*8); \
	VMOVDQU Y2, 32(R8)(DI*8); \
	VPOR    Y1, Y2, Y2; \
	VPOR    Y2, Y0, Y0

// func addEdgesAVX2(target, source []uint64, windows []window, edges []edge) (union uint64)
TEXT ·addEdgesAVX2(SB), NOSPLIT, $0-104
	MOVQ  target_base+0(FP), R8
	MOVQ  source_base+24(FP), R9
	MOVQ  windows_base+48(FP), R10
	MOVQ  edges_base+72(FP), R11
	MOVQ  edges_len+80(FP), CX
	LEAQ  ramp<>+64(SB), R12
	VPXOR Y0, Y0, Y0 // union
	JMP   more

edge:
	MOVLQSX edge_source(R11), SI
	MOVL    edge_node(R11), AX
	MOVWQSX edge_from(R11), DX
	MOVWQSX edge_to(R11), BX
	MOVLQSX window_zero(R10)(AX*window__size), DI
	ADDQ    $edge__size, R11
	ADDQ    DX, DI
	SUBQ    BX, DX // minus the sizes left to add
	CMPQ    DX, $-8
	JLT     long

last:
	VMOVDQU (R12)(DX*8), Y1
	VMOVDQU 32(R12)(DX*8), Y2
	VPAND   (R9)(SI*8), Y1, Y1
	VPAND   32(R9)(SI*8), Y2, Y2
	ADD_EIGHT

more:
	DECQ CX
	JGE  edge

	UNION_TO_AX
	MOVQ AX, union+96(FP)
	VZEROUPPER
	RET

long:
	VMOVDQU (R9)(SI*8), Y1
	VMOVDQU 32(R9)(SI*8), Y2
	ADD_EIGHT
	ADDQ    $8, SI
	ADDQ    $8, DI
	ADDQ    $8, DX
	CMPQ    DX, $-8
	JLT     long
	JMP     last

// The Go version of pruneFixedAVX2 is the loop for Identity in prune. Each 64-bit lane
// holds a window, which becomes an edge's source and sizes.

// For each set of four edges, as bits, edgeOffsets has the bytes that the kept
// ones take among the first one, two, three and four.
DATA  edgeOffsets<>+0(SB)/8, $0x0C0C0C0C00000000
DATA  edgeOffsets<>+8(SB)/8, $0x1818180C0C0C0C00
DATA  edgeOffsets<>+16(SB)/8, $0x18180C0C0C0C0000
DATA  edgeOffsets<>+24(SB)/8, $0x2424180C18180C00
DATA  edgeOffsets<>+32(SB)/8, $0x180C0C0C0C000000
DATA  edgeOffsets<>+40(SB)/8, $0x2418180C180C0C00
DATA  edgeOffsets<>+48(SB)/8, $0x24180C0C180C0000
DATA  edgeOffsets<>+56(SB)/8, $0x3024180C24180C00
GLOBL edgeOffsets<>(SB), RODATA|NOPTR, $64

// spreadBridges puts the count, total and widest of each of four bridges into
// 16 bits of its lane, the count into the high byte for its sign.
DATA  spreadBridges<>+0(SB)/8, $0x0080800280018080
DATA  spreadBridges<>+8(SB)/8, $0x0480800680058080
DATA  spreadBridges<>+16(SB)/8, $0x0880800A80098080
DATA  spreadBridges<>+24(SB)/8, $0x0C80800E800D8080
GLOBL spreadBridges<>(SB), RODATA|NOPTR, $32
TABLE(firstIndexes<>, 0x0000000100000000, 0x0000000300000002)
CONSTANT(four<>, 4)
CONSTANT(noLimit<>, 0x00007FFF7FFF7FFF)

#define SIZES   Y0
#define LIMIT   Y1
#define INDEX   Y2
#define WEIGHT  Y3
#define BEYOND  Y4
#define ROWS    Y5

// func pruneFixedAVX2(edges []edge, windows []window, found []bridges, weight, cells, depth int) (kept int)
TEXT ·pruneFixedAVX2(SB), NOSPLIT, $0-104
	MOVQ         edges_base+0(FP), DI
	MOVQ         windows_base+24(FP), SI
	MOVQ         found_base+48(FP), R8
	MOVQ         found_len+56(FP), CX
	MOVQ         weight+72(FP), AX
	SPLAT(VPBROADCASTW, WEIGHT)
	VPSLLQ       $32, WEIGHT, WEIGHT
	MOVQ         cells+80(FP), AX
	INCQ         AX
	SPLAT(VPBROADCASTW, BEYOND)
	MOVQ         depth+88(FP), AX
	SPLAT(VPBROADCASTW, ROWS)
	VPMOVZXDQ    firstIndexes<>(SB), INDEX
	LEAQ         edgeOffsets<>(SB), R9
	XORL         AX, AX
	JMP          more

four:
	// The top 16 bits of a lane become the limit on the edge's to.
	VBROADCASTI128 (R8)(AX*bridges__size), T
	VPSHUFB        spreadBridges<>(SB), T, T
	VPSRAW         $8, T, LIMIT
	VPADDW         BEYOND, LIMIT, LIMIT
	VPSLLQ         $32, T, U
	VPSUBW         U, LIMIT, LIMIT
	VPSLLQ         $16, T, T
	VPSRLW         $1, T, T
	VPSUBUSW       T, ROWS, T
	VPSUBW         T, LIMIT, LIMIT
	VPBLENDW       $0x77, noLimit<>(SB), LIMIT, LIMIT

	VMOVDQU   (SI)(AX*window__size), SIZES
	VPSLLQ    $16, SIZES, T
	VPSRLQ    $48, T, T
	VPADDD    T, SIZES, SIZES // the source
	VPADDW    WEIGHT, SIZES, SIZES
	VPMINSW   LIMIT, SIZES, SIZES
	VPSLLQ    $16, SIZES, T
	VPCMPGTW  T, SIZES, T
	VMOVMSKPD T, BX

	VPUNPCKLDQ   INDEX, SIZES, T
	VPUNPCKHDQ   INDEX, SIZES, U
	VPADDQ       four<>(SB), INDEX, INDEX
	MOVBLZX      0(R9)(BX*4), R10
	MOVBLZX      1(R9)(BX*4), R11
	MOVBLZX      2(R9)(BX*4), R12
	MOVBLZX      3(R9)(BX*4), R13
	VMOVDQU      X10, (DI)
	VMOVDQU      X11, (DI)(R10*1)
	VEXTRACTI128 $1, T, (DI)(R11*1)
	VEXTRACTI128 $1, U, (DI)(R12*1)
	ADDQ         R13, DI
	ADDQ         $4, AX

more:
	CMPQ   AX, CX
	JLT    four
	SUBQ   edges_base+0(FP), DI
	IMUL3Q $0x5556, DI, DI // divide by 12, which is exact for a batch
	SHRQ   $18, DI
	MOVQ   DI, kept+96(FP)
	VZEROUPPER
	RET

// func mergeEdgesAVX2(t *nodeTable, frontiers []frontier, windows []window, edges []edge, successors *[batch]frontier, count uint32) uint32
TEXT ·mergeEdgesAVX2(SB), NOSPLIT, $8-100
	MOVQ t+0(FP), AX
	MOVQ nodeTable_slots(AX), R8
	MOVQ nodeTable_slots+8(AX), BX
	DECQ BX
	MOVQ BX, 0(SP)
	BSRQ BX, CX
	XORQ $63, CX // the shift
	MOVL nodeTable_base(AX), R14
	MOVQ frontiers_base+8(FP), R9
	MOVQ windows_base+32(FP), R10
	MOVQ edges_base+56(FP), SI
	MOVQ edges_len+64(FP), DI
	MOVQ successors+80(FP), R11
	MOVL count+88(FP), R12
	LEAQ (DI)(DI*2), DI
	LEAQ (SI)(DI*4), DI
	JMP  more

edge:
	MOVL    edge_node(SI), AX
	ADDQ    AX, AX
	VMOVDQU (R11)(AX*8), X0
	MOVQ    $const_cellsFactor, BX
	MOVQ    $const_bracketsFactor, DX
	IMULQ   frontier_cells(R11)(AX*8), BX
	IMULQ   frontier_brackets(R11)(AX*8), DX
	ADDQ    DX, BX
	SHRXQ   CX, BX, BX // the slot
	VMOVD   edge_from(SI), X1
	LEAQ    (R12)(R12*1), AX
	VMOVDQU X0, (R9)(AX*8)
	VMOVD   X1, window_from(R10)(R12*window__size)

probe:
	MOVL    (R8)(BX*4), DX
	SUBL    R14, DX
	CMOVLCS R12, DX // the node
	MOVL    R12, R13
	ADCL    $0, R13
	LEAQ    (DX)(DX*1), AX
	VPXOR   (R9)(AX*8), X0, X2
	VPTEST  X2, X2
	JNE     collided

	LEAL     (DX)(R14*1), AX
	MOVL     AX, (R8)(BX*4)
	MOVL     DX, edge_node(SI)
	MOVL     R13, R12
	VMOVD    window_from(R10)(DX*window__size), X2
	VPMINSW  X1, X2, X3
	VPMAXSW  X1, X2, X2
	VPBLENDW $1, X3, X2, X2
	VMOVD    X2, window_from(R10)(DX*window__size)
	ADDQ     $edge__size, SI

more:
	CMPQ SI, DI
	JNE  edge
	MOVL R12, ret+96(FP)
	RET

collided:
	INCQ BX
	ANDQ 0(SP), BX
	JMP  probe
