package arm64

import (
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// reader gives an operand from the fields of an encoding, or an absent one if they hold none.
type reader func(f *fields) Operand

// registerReader is a reader that is given the number in a register's field.
type registerReader func(f *fields, r Reg) Operand

// RegisterLetters are those of the fields that hold the numbers of registers.
const RegisterLetters = "dnmat"

// readerOf returns the reader that an operand of a row names.
func readerOf(token string) reader {
	for _, named := range []map[string]reader{baseReaders, vectorReaders} {
		if read := named[token]; read != nil {
			return read
		}
	}
	for i := 1; i < len(token); i++ {
		if letter := token[i]; strings.IndexByte(RegisterLetters, letter) >= 0 {
			if read := registerReaderOf(token[:i] + "_" + token[i+1:]); read != nil {
				return func(f *fields) Operand { return read(f, Reg(f.get(letter))) }
			}
		}
	}
	if letters, isField := strings.CutPrefix(token, "#hex:"); isField {
		return func(f *fields) Operand { return hex(int64(f.join(letters))) }
	}
	if letters, isField := strings.CutPrefix(token, "#dec:"); isField {
		return func(f *fields) Operand { return decimal(int64(f.join(letters))) }
	}
	fixed := word(token)
	if number, err := strconv.Atoi(strings.TrimPrefix(token, "#")); err == nil {
		fixed = decimal(int64(number))
	}
	if fixed.Kind == Absent {
		panic("arm64: no reader is named " + token)
	}
	return func(*fields) Operand { return fixed }
}

// sizeLetters name registers and lanes of 1 to 16 bytes.
const sizeLetters = "bhsdq"

// parseArrangement reads "4s", or a lone "s".
func parseArrangement(text string) (size, lanes uint8, ok bool) {
	digits := strings.TrimRight(text, sizeLetters)
	count, err := strconv.ParseUint(digits, 10, 8)
	if len(text) != len(digits)+1 || digits != "" && err != nil {
		return 0, 0, false
	}
	return 1 << strings.IndexByte(sizeLetters, text[len(digits)]), uint8(count), true
}

func registerReaderOf(name string) registerReader {
	for _, named := range []map[string]registerReader{baseRegisterReaders, vectorRegisterReaders} {
		if read := named[name]; read != nil {
			return read
		}
	}
	if size, lanes, ok := parseArrangement(strings.TrimPrefix(name, "V_.")); ok && lanes > 0 {
		return func(_ *fields, r Reg) Operand { return arranged(r, size, lanes) }
	}
	if index := strings.IndexByte("BHSDQ", name[0]); index >= 0 && name[1:] == "_" {
		return func(_ *fields, r Reg) Operand { return scalar(r, 1<<index) }
	}
	return nil
}

// In the base tables, x is 1 for 64-bit registers, and z is the logarithm of an access's size.
var baseRegisterReaders = map[string]registerReader{
	"W_":    func(_ *fields, r Reg) Operand { return general(r, 4) },
	"X_":    func(_ *fields, r Reg) Operand { return general(r, 8) },
	"R_":    func(f *fields, r Reg) Operand { return general(r, f.registerSize()) },
	"X_|sp": func(_ *fields, r Reg) Operand { return general(orSP(r), 8) },
	"R_|sp": func(f *fields, r Reg) Operand { return general(orSP(r), f.registerSize()) },
	"R_+1":  func(f *fields, r Reg) Operand { return onlyIf(r%2 == 0, general(r+1, f.registerSize())) },
	// What an access of a size moves.
	"T_": func(f *fields, r Reg) Operand { return general(r, max(4, uint8(1)<<f.get('z'))) },
	"F_": func(f *fields, r Reg) Operand { return onlyIf(f.scale() <= 4, scalar(r, 1<<f.scale())) },

	"R_.shift": func(f *fields, r Reg) Operand {
		o := general(r, f.registerSize())
		o.Shift, o.Amount = Shift(f.get('h')), uint8(f.get('i'))
		return onlyIf(o.Amount < o.bits(), o)
	},
	"R_.extend": readExtended,

	"Z_.b":    func(_ *fields, r Reg) Operand { return Operand{Kind: Scalable, Reg: r} },
	"Z_.list": func(_ *fields, r Reg) Operand { return Operand{Kind: Scalable, Reg: r, Count: 1} },
}

var baseReaders = map[string]reader{
	"#addend": func(f *fields) Operand {
		return Operand{Kind: Immediate, Imm: int64(f.get('i')), Amount: 12 * uint8(f.get('h'))}
	},
	"#part": func(f *fields) Operand {
		o := Operand{Kind: Immediate, Imm: int64(f.get('i')), Amount: 16 * uint8(f.get('h'))}
		return onlyIf(o.Amount < f.registerBits(), o)
	},
	"#wide": readWide,
	"#mask": readMask,

	// A bit field has r for immr and s for imms.
	"#right": func(f *fields) Operand { return f.position(f.get('r')) },
	"#left":  func(f *fields) Operand { return f.position(uint32(f.registerBits()) - f.get('r')) },
	"#low":   func(f *fields) Operand { return f.position(f.get('s')) },
	"#taken": func(f *fields) Operand {
		return onlyIf(f.get('s') >= f.get('r') && f.get('s') < uint32(f.registerBits()), decimal(int64(f.get('s')-f.get('r')+1)))
	},
	"#placed": func(f *fields) Operand {
		return onlyIf(f.get('s') < f.get('r') && f.get('r') < uint32(f.registerBits()), decimal(int64(f.get('s')+1)))
	},

	"cond": func(f *fields) Operand { return Operand{Kind: Condition, Imm: int64(f.get('c'))} },
	"!cond": func(f *fields) Operand {
		return onlyIf(f.get('c') < 14, Operand{Kind: Condition, Imm: int64(f.get('c') ^ 1)})
	},
	"label": func(f *fields) Operand { return Operand{Kind: Label, Imm: f.signed('i') * instSize} },
	"byte":  func(f *fields) Operand { return Operand{Kind: Label, Imm: f.signed('i')<<2 | int64(f.get('l'))} },
	"page": func(f *fields) Operand {
		return Operand{Kind: Page, Imm: (f.signed('i')<<2 | int64(f.get('l'))) << pageBits}
	},

	"[Xn]":          func(f *fields) Operand { return f.memory(Offset, 0) },
	"[Xn+unsigned]": func(f *fields) Operand { return f.memory(Offset, int64(f.get('i'))<<f.scale()) },
	"[Xn+signed]":   func(f *fields) Operand { return f.memory(Offset, f.signed('i')) },
	"[Xn+moving]":   func(f *fields) Operand { return f.memory(PostIndex-Addressing(f.get('p')), f.signed('i')) },
	"[Xn+pair]":     func(f *fields) Operand { return f.indexedBy(f.signed('i') << f.pairScale()) },
	"[Xn+granules]": func(f *fields) Operand { return f.indexedBy(f.signed('i') * 16) },
	"[Xn+index]":    readIndexed,

	"Pp":   func(f *fields) Operand { return Operand{Kind: Predicate, Imm: int64(f.get('p'))} },
	"Pp.b": func(f *fields) Operand { return Operand{Kind: Predicate, Imm: int64(f.get('p')), Size: 1} },
	"Pp/z": func(f *fields) Operand { return Operand{Kind: Predicate, Imm: int64(f.get('p')), Style: Zeroing} },
	"[Xn+vectors]": func(f *fields) Operand {
		return Operand{Kind: Memory, Reg: orSP(Reg(f.get('n'))), Imm: f.signed('i'), Style: InVectors}
	},
	"[Xn+Xm]": func(f *fields) Operand {
		return Operand{Kind: Memory, Reg: orSP(Reg(f.get('n'))), Addressing: Indexed, Index: Reg(f.get('m')), Size: 8}
	},

	"sysreg":   func(f *fields) Operand { return Operand{Kind: SystemRegister, Imm: 1<<15 | int64(f.get('i'))} },
	"barrier":  func(f *fields) Operand { return wordOrNumber(barrierNames[f.get('i')], f.get('i')) },
	"prefetch": func(f *fields) Operand { return wordOrNumber(prefetchName(f.get('k')), f.get('k')) },
}

var namedConditions = map[string]func(f *fields) bool{
	// A mask is written as a move only if movz and movn cannot give it.
	"no-wide-move": func(f *fields) bool {
		value := uint64(readMask(f).Imm)
		return f.get('d') == 31 || !isOnePart(value) && !isOnePart(^value&ones(f.registerBits()))
	},
	"to-top":     func(f *fields) bool { return f.get('s') == uint32(f.registerBits())-1 },
	"shift-left": func(f *fields) bool { return f.get('s')+1 == f.get('r') && f.get('r') < uint32(f.registerBits()) },
}

const pageBits = 12

// onlyIf returns an absent operand unless a condition holds.
func onlyIf(holds bool, o Operand) Operand {
	if !holds {
		return Operand{}
	}
	return o
}

func orSP(r Reg) Reg {
	if r == ZR {
		return SP
	}
	return r
}

// ones returns a mask of the lowest bits.
func ones(count uint8) uint64 { return 1<<count - 1 }

func (f *fields) registerSize() uint8 { return 4 << f.get('x') }
func (f *fields) registerBits() uint8 { return 32 << f.get('x') }

// scale returns the logarithm of an access's size. q is set for 16 bytes.
func (f *fields) scale() uint32 { return f.join("qz") }

// pairScale is scale for a pair, whose field z counts from 4 bytes, as x does.
func (f *fields) pairScale() uint32 { return 2 + f.get('z') + f.get('x') }

func (f *fields) position(bit uint32) Operand {
	return onlyIf(bit < uint32(f.registerBits()), decimal(int64(bit)))
}

func (f *fields) memory(addressing Addressing, offset int64) Operand {
	return Operand{Kind: Memory, Reg: orSP(Reg(f.get('n'))), Addressing: addressing, Imm: offset}
}

func (f *fields) indexedBy(offset int64) Operand {
	return f.memory([...]Addressing{Offset, PostIndex, Offset, PreIndex}[f.get('p')], offset)
}

func readIndexed(f *fields) Operand {
	o := f.memory(Indexed, 0)
	option := f.get('e')
	o.Index, o.Size, o.Shift = Reg(f.get('m')), 4<<(option&1), UXTB+Shift(option)
	if o.Shift == UXTX {
		o.Shift = LSL
	}
	if f.get('S') == 1 {
		o.Amount, o.Style = uint8(f.scale()), ZeroShown
	}
	return onlyIf(option&2 != 0, o)
}

func readExtended(f *fields, r Reg) Operand {
	o := general(r, 4)
	option := f.get('e')
	if o.Shift, o.Amount = UXTB+Shift(option), uint8(f.get('i')); option&3 == 3 {
		o.Size = f.registerSize()
	}
	namesSP := f.get('n') == 31 || f.get('d') == 31
	if namesSP && o.Shift == UXTW+Shift(f.get('x')) {
		o.Shift = LSL
	}
	return onlyIf(o.Amount <= 4, o)
}

// isOnePart reports whether movz can give a value.
func isOnePart(value uint64) bool { return value>>(bits.TrailingZeros64(value)&48) <= 0xffff }

// readWide gives the whole value of movz, or of movn if o is 0, where that is the usual way to write it.
func readWide(f *fields) Operand {
	part, amount := uint64(f.get('i')), 16*uint8(f.get('h'))
	value, usual := part<<amount, amount < f.registerBits() && (part != 0 || amount == 0)
	if f.get('o') == 0 {
		value = ^value & ones(f.registerBits())
		usual = usual && !isOnePart(value)
	}
	return onlyIf(usual, hex(int64(value)))
}

// readMask is the manual's DecodeBitMasks: a run of ones, rotated in an element that is repeated.
func readMask(f *fields) Operand {
	lengths := f.get('N')<<6 | ^f.get('s')&63
	element := uint32(1) << bits.Len32(lengths) >> 1
	run := f.get('s')&(element-1) + 1
	if element < 2 || element > uint32(f.registerBits()) || run == element {
		return Operand{}
	}
	pattern := ones(uint8(run))
	for width := element; width < 64; width *= 2 {
		pattern |= pattern << width
	}
	return hex(int64(bits.RotateLeft64(pattern, -int(f.get('r'))) & ones(f.registerBits())))
}

var barrierNames = [16]string{1: "oshld", "oshst", "osh", 5: "nshld", "nshst", "nsh", 9: "ishld", "ishst", "ish", 13: "ld", "st", "sy"}

func prefetchName(operation uint32) string {
	kind, level := operation>>3, operation>>1&3
	if kind == 3 || level == 3 {
		return ""
	}
	return [...]string{"pld", "pli", "pst"}[kind] + [...]string{"l1", "l2", "l3"}[level] + [...]string{"keep", "strm"}[operation&1]
}

// words are the names that can be operands.
var words = func() []string {
	names := append(strings.Fields("zva gva gzva cvac cvau cvap cvadp civac ivau c j jc csync"), barrierNames[:]...)
	for operation := range uint32(32) {
		names = append(names, prefetchName(operation))
	}
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}()

// word returns the operand of a name, or an absent one.
func word(name string) Operand {
	index := slices.Index(words, name)
	return onlyIf(index >= 0, Operand{Kind: Word, Imm: int64(index)})
}

func wordOrNumber(name string, number uint32) Operand {
	if name == "" {
		return hex(int64(number))
	}
	return word(name)
}
