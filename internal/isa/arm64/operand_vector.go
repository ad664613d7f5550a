package arm64

import (
	"math"
	"math/bits"
)

// The readers of the operands of floating point and Advanced SIMD. The field q is 1 for 128 bits, and
// laneSize says which fields give the size of a lane.

var vectorRegisterReaders = map[string]registerReader{
	"FP_": func(f *fields, r Reg) Operand { return scalar(r, [...]uint8{4, 8, 0, 2}[f.get('p')]) },
	// One lane by itself, one of twice that size, and the general register that holds one.
	"Z_":   func(f *fields, r Reg) Operand { return onlyIf(f.laneSize() != 0, scalar(r, f.laneSize())) },
	"Z_.W": func(f *fields, r Reg) Operand { return onlyIf(f.wideSize() != 0, scalar(r, f.wideSize())) },
	"G_":   func(f *fields, r Reg) Operand { return general(r, max(f.laneSize(), 4)) },

	"V_.B": func(f *fields, r Reg) Operand { return filled(r, 1, f.vectorSize()) },
	"V_.T": func(f *fields, r Reg) Operand {
		o := filled(r, f.laneSize(), f.vectorSize())
		return onlyIf(o.Lanes > 1, o)
	},
	// Lanes of twice the size: 128 bits of them, or one for each pair.
	"V_.W": func(f *fields, r Reg) Operand { return filled(r, f.wideSize(), 16) },
	"V_.P": func(f *fields, r Reg) Operand { return filled(r, f.wideSize(), f.vectorSize()) },

	"V_.d[1]":   func(_ *fields, r Reg) Operand { return element(r, 8, 1) },
	"V_.T[e]":   func(f *fields, r Reg) Operand { return elementAt(r, f.laneSize(), f.get('e')>>1) },
	"V_.T[i]":   func(f *fields, r Reg) Operand { return elementAt(r, f.laneSize(), f.get('i')) },
	"V_.T[HLM]": readMultiplier,
	"V_.4b[HL]": func(f *fields, r Reg) Operand {
		return Operand{Kind: Element, Reg: r, Size: 1, Lanes: 4, Lane: uint8(f.join("HL"))}
	},

	"V_.table": func(f *fields, r Reg) Operand { return list(filled(r, 1, 16), uint8(f.get('l'))+1) },
	"V_.list":  readRegisterList,
	"V_.all":   func(f *fields, r Reg) Operand { return list(filled(r, f.laneSize(), f.vectorSize()), f.members()) },
	"V_.lane":  readElementList,
}

var vectorReaders = map[string]reader{
	"#0.0":   func(*fields) Operand { return floatImmediate(0) },
	"#float": readFloat,
	"#fraction": func(f *fields) Operand {
		fraction := 64 - uint8(f.get('i'))
		return onlyIf(fraction <= f.registerBits(), decimal(int64(fraction)))
	},
	"#shl": func(f *fields) Operand { return decimal(int64(f.join("hb")) - 8*int64(f.laneSize())) },
	"#shr": func(f *fields) Operand { return decimal(16*int64(f.laneSize()) - int64(f.join("hb"))) },

	"#byte.lsl": func(f *fields) Operand {
		return Operand{Kind: Immediate, Imm: int64(f.get('i')), Amount: 8 * uint8(f.get('k'))}
	},
	"#byte.msl": func(f *fields) Operand {
		return Operand{Kind: Immediate, Imm: int64(f.get('i')), Shift: MSL, Amount: 8 << f.get('k')}
	},
	"#bytes": func(f *fields) Operand {
		var value int64
		for i := range 8 {
			value |= int64(f.get('i')) >> i & 1 * 0xff << (8 * i)
		}
		return hex(value)
	},

	// The base moves on by the bytes that are transferred, or by a register.
	"[Xn]+list": func(f *fields) Operand { return f.memory(PostIndex, int64(f.listLength()*f.vectorSize())) },
	"[Xn]+all":  func(f *fields) Operand { return f.memory(PostIndex, int64(f.members()*f.laneSize())) },
	"[Xn]+lane": func(f *fields) Operand { return f.memory(PostIndex, int64(f.members()*readElementList(f, 0).Size)) },
	"[Xn]+Xm": func(f *fields) Operand {
		o := f.memory(PostRegister, 0)
		o.Index, o.Size = Reg(f.get('m')), 8
		return onlyIf(o.Index != ZR, o)
	},
}

var vectorConditions = map[string]func(f *fields) bool{
	"half":                   func(f *fields) bool { return f.laneSize() == 2 },
	"wider-than-half":        func(f *fields) bool { return f.laneSize() > 2 },
	"doubleword":             func(f *fields) bool { return f.laneSize() == 8 },
	"unshifted":              func(f *fields) bool { return f.get('h') == uint32(f.laneSize()) },
	"fills-register":         func(f *fields) bool { return f.laneSize() == f.registerSize() },
	"narrower-than-register": func(f *fields) bool { return f.laneSize() < f.registerSize() },
}

// laneSize returns the bytes in a lane, or 0 for a reserved size. They come from whichever of four fields
// the row has. A row with none is for half precision.
func (f *fields) laneSize() uint8 {
	switch {
	case f.width('s') > 0:
		return 1 << f.get('s')
	case f.width('z') > 0:
		return 4 << f.get('z')
	case f.width('h') > 0: // its highest bit
		return 1 << bits.Len32(f.get('h')) >> 1
	case f.width('e') > 0: // its lowest bit
		return uint8(f.get('e') & -f.get('e') & 15)
	}
	return 2
}

func (f *fields) wideSize() uint8   { return 2 * f.laneSize() % 16 }
func (f *fields) vectorSize() uint8 { return 8 << f.get('q') }

// members returns the number of them in a single structure.
func (f *fields) members() uint8 { return [...]uint8{1, 3, 2, 4}[f.get('l')] }

// listLength returns the number of whole registers that are loaded or stored.
func (f *fields) listLength() uint8 {
	return [16]uint8{0: 4, 2: 4, 4: 3, 6: 3, 7: 1, 8: 2, 10: 2}[f.get('o')]
}

// filled returns a vector of so many bytes, or an absent operand if size is 0.
func filled(r Reg, size, bytes uint8) Operand {
	if size == 0 {
		return Operand{}
	}
	return arranged(r, size, bytes/size)
}

func element(r Reg, size, lane uint8) Operand {
	return Operand{Kind: Element, Reg: r, Size: size, Lane: lane}
}

// elementAt returns the element that holds a byte, or an absent operand if size is 0.
func elementAt(r Reg, size uint8, offset uint32) Operand {
	if size == 0 {
		return Operand{}
	}
	return element(r, size, uint8(offset)/size)
}

func list(first Operand, count uint8) Operand {
	first.Kind, first.Count = List, count
	return first
}

func floatImmediate(x float64) Operand {
	return Operand{Kind: FloatImmediate, Imm: int64(math.Float64bits(x))}
}

// readMultiplier gives the element of an operation by element. Halfwords take M from the register's number.
func readMultiplier(f *fields, r Reg) Operand {
	size := f.laneSize()
	if size == 2 {
		return element(r, size, uint8(f.join("HLM")))
	}
	offset := 4 * f.join("HL")
	return onlyIf(size > 2 && offset%uint32(size) == 0, elementAt(r|Reg(f.get('M'))<<4, size, offset))
}

func readRegisterList(f *fields, r Reg) Operand {
	o := list(filled(r, f.laneSize(), f.vectorSize()), f.listLength())
	interleaves := f.get('o')&2 == 0
	return onlyIf(o.Lanes > 1 || !interleaves, o)
}

func readElementList(f *fields, r Reg) Operand {
	size, offset := uint8(1)<<f.get('k'), uint8(f.get('i'))
	valid := size < 8
	if size == 4 && offset%2 == 1 {
		size, offset = 8, offset-1
	}
	return onlyIf(valid && offset%size == 0, Operand{Kind: ElementList, Reg: r, Size: size, Lane: offset / size, Count: f.members()})
}

// readFloat is the manual's VFPExpandImm: a sign, an exponent from -3 to 4, and four bits of fraction.
func readFloat(f *fields) Operand {
	encoded := f.get('i')
	magnitude := math.Ldexp(1+float64(encoded&15)/16, int(encoded>>4&7^4)-3)
	if encoded>>7 == 1 {
		return floatImmediate(-magnitude)
	}
	return floatImmediate(magnitude)
}
