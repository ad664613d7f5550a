package amd64

// This file encodes the 128-bit AVX instructions that lane operations are made of.

// vexOpcode is an instruction's opcode byte, then its map, then the W and pp bits of its VEX prefix.
type vexOpcode uint32

const (
	map0F vexOpcode = (1 + iota) << 8
	map0F38
	map0F3A

	vex66, vexF3, vexF2, vexWide vexOpcode = 1 << 16, 2 << 16, 3 << 16, 0x80 << 16

	packed, packed38, packed3A = map0F | vex66, map0F38 | vex66, map0F3A | vex66
)

// bySize has an instruction for lanes of 8, 16, 32 and 64 bits, or 0.
type bySize [4]vexOpcode

// bySign has those for unsigned lanes, then those for signed ones.
type bySign [2]bySize

var (
	vpadd   = bySize{packed | 0xfc, packed | 0xfd, packed | 0xfe, packed | 0xd4}
	vpsub   = bySize{packed | 0xf8, packed | 0xf9, packed | 0xfa, packed | 0xfb}
	vpmull  = bySize{1: packed | 0xd5, packed38 | 0x40}
	vpcmpeq = bySize{packed | 0x74, packed | 0x75, packed | 0x76, packed38 | 0x29}
	vpcmpgt = bySize{packed | 0x64, packed | 0x65, packed | 0x66, packed38 | 0x37}
	// vpshift takes a number, and one of the extensions below.
	vpshift = bySize{1: packed | 0x71, packed | 0x72, packed | 0x73}
	vpsllv  = bySize{2: packed38 | 0x47, packed38 | vexWide | 0x47}
	vpsrlv  = bySize{2: packed38 | 0x45, packed38 | vexWide | 0x45}
	vpunpck = bySize{packed | 0x60, packed | 0x61, packed | 0x62, packed | 0x6c} // the low halves
	vblendv = bySize{2: packed3A | 0x4a, packed3A | 0x4b}
	vround  = bySize{2: packed3A | 0x08, packed3A | 0x09}

	vpmin  = bySign{{packed | 0xda, packed38 | 0x3a, packed38 | 0x3b}, {packed38 | 0x38, packed | 0xea, packed38 | 0x39}}
	vpmax  = bySign{{packed | 0xde, packed38 | 0x3e, packed38 | 0x3f}, {packed38 | 0x3c, packed | 0xee, packed38 | 0x3d}}
	vpadds = bySign{{packed | 0xdc, packed | 0xdd}, {packed | 0xec, packed | 0xed}}
	vpsubs = bySign{{packed | 0xd8, packed | 0xd9}, {packed | 0xe8, packed | 0xe9}}
	// These go by the size of the narrower lanes.
	vpmovx = bySign{{packed38 | 0x30, packed38 | 0x33, packed38 | 0x35}, {packed38 | 0x20, packed38 | 0x23, packed38 | 0x25}}
	vpack  = bySign{{packed | 0x67, packed38 | 0x2b}, {packed | 0x63, packed | 0x6b}} // from signed lanes
	vpmuld = bySign{{2: packed | 0xf4}, {2: packed38 | 0x28}}
)

const (
	vectorRight, vectorRightSigned, vectorLeft register = 2, 4, 6

	vmovdqu     = map0F | vexF3 | 0x6f
	vpand       = packed | 0xdb
	vpandn      = packed | 0xdf // inverts its first source
	vpor        = packed | 0xeb
	vpxor       = packed | 0xef
	vptest      = packed38 | 0x17
	vpshufb     = packed38
	vpunpckhqdq = packed | 0x6d
	vpmaddwd    = packed | 0xf5
	vphaddd     = packed38 | 0x02
	vpclmulqdq  = packed3A | 0x44
	vaesimc     = packed38 | 0xdb
	vaesenc     = packed38 | 0xdc
	vaesenclast = packed38 | 0xdd
	vaesdeclast = packed38 | 0xdf

	// These are for singles, and with vex66 for doubles.
	vsqrt = map0F | 0x51
	vadd  = map0F | 0x58
	vmul  = map0F | 0x59
	vsub  = map0F | 0x5c
	vmin  = map0F | 0x5d
	vdiv  = map0F | 0x5e
	vmax  = map0F | 0x5f
	vcmp  = map0F | 0xc2

	vfmadd231ps = packed38 | 0xb8
	vcvtdq2ps   = map0F | 0x5b
	vcvttps2dq  = map0F | vexF3 | 0x5b
)

// The predicates of vcmp.
const predicateEqual, predicateUnordered, predicateGreaterOrEqual, predicateGreater = 0, 3, 13, 14

// noSource stands in the place of the first source, for an instruction that has only one.
const noSource = xmm0

// avx emits r = first op second. An immediate, if any, follows it.
func (a *assembler) avx(code vexOpcode, r, first, second register) {
	a.vexPrefix(code, r, first, second)
	a.bytes(0xc0 | byte(r&7<<3|second&7))
}

// avxAt is avx with a second source that lies in the code cache. It can take no immediate.
func (a *assembler) avxAt(code vexOpcode, r, first register, position int32) {
	const relative = 5
	a.vexPrefix(code, r, first, xmm0)
	a.bytes(byte(r&7<<3) | relative)
	a.word(position - a.Here() - 4)
}

func (a *assembler) vexPrefix(code vexOpcode, r, first, second register) {
	extensions, last := ^extensionBits(r, direct(second))<<5, byte(code>>16)|^byte(first)&15<<3
	if opcodeMap := code & map0F3A; opcodeMap == map0F && second&8 == 0 && code&vexWide == 0 {
		a.bytes(0xc5, extensions&0x80|last, byte(code))
	} else {
		a.bytes(0xc4, extensions|byte(opcodeMap>>8), last, byte(code))
	}
}
