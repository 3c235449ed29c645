// What the vector routines share. Each does what its Go version does, under the same names.

// TABLE defines 16 bytes, which the routines load into both halves of a register.
#define TABLE(name, low, high) \
	DATA  name+0(SB)/8, $low;  \
	DATA  name+8(SB)/8, $high; \
	GLOBL name(SB), RODATA|NOPTR, $16

// CONSTANT defines 32 bytes, as an operand.
#define CONSTANT(name, word) \
	DATA  name+0(SB)/8, $word;  \
	DATA  name+8(SB)/8, $word;  \
	DATA  name+16(SB)/8, $word; \
	DATA  name+24(SB)/8, $word; \
	GLOBL name(SB), RODATA|NOPTR, $32

// SPLAT copies AX to every lane, of the size that the instruction names.
#define SPLAT(broadcast, to) VMOVQ AX, X10; broadcast X10, to

// Scratch registers.
#define T Y10
#define U Y11

// UNION_TO_AX sets AX to the union of the four words of Y0.
#define UNION_TO_AX \
	VEXTRACTI128 $1, Y0, X1; \
	VPOR         X1, X0, X0; \
	VMOVQ        X0, AX;     \
	VPEXTRQ      $1, X0, BX; \
	ORQ          BX, AX
