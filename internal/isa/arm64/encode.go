package arm64

import (
	"math/bits"
	"strings"
	"sync"
)

var rowsByOp = sync.OnceValue(func() map[string][]*Row {
	byOp := map[string][]*Row{}
	for _, row := range Rows() {
		byOp[row.Op] = append(byOp[row.Op], row)
	}
	return byOp
})

// encodeExactly finds bits that a row of the same mnemonic reads as the same operands, and returns what they
// decode to, which may be an alias. It tries values for each field as a reader asks for it.
func encodeExactly(in *Inst, features Features) (Inst, bool) {
	wanted := in.Operands()
	for _, row := range rowsByOp()[in.Op] {
		if len(row.operands) != len(wanted) || !features.Has(row.Needs) {
			continue
		}
		s := search{row: row, wanted: wanted, features: features}
		if s.from(0, row.Value, row.Mask) {
			return s.found, true
		}
	}
	return *in, false
}

// search looks for an instance of a row.
type search struct {
	row      *Row
	wanted   []Operand
	features Features
	fields   fields
	found    Inst
}

// from chooses the fields that the operands from an index on need, and then those of the row's conditions.
func (s *search) from(index int, raw, known uint32) bool {
	s.fields = fields{masks: s.row.fields, raw: raw, known: known}
	if index == len(s.wanted) {
		return s.finish(raw, known)
	}
	got, wanted := s.row.operands[index](&s.fields), &s.wanted[index]
	if s.fields.wanted != 0 {
		return s.choose(index, raw, known)
	}
	return got.sameAs(*wanted) && s.from(index+1, raw, known)
}

func (s *search) finish(raw, known uint32) bool {
	holds := s.row.holds(&s.fields)
	if s.fields.wanted != 0 {
		return s.choose(len(s.wanted), raw, known)
	}
	if !holds {
		return false
	}
	s.found = Decode(raw|s.row.fields.of('a')&^known, s.features) // an unused register is 31
	return s.found.Defined()
}

// choose tries the likely values of the field that was asked for.
func (s *search) choose(index int, raw, known uint32) bool {
	letter := s.fields.wanted
	mask := s.row.fields.of(letter)
	try := func(value uint32) bool { return s.from(index, raw&known|deposit(value, mask)&^known, known|mask) }
	const narrow = 8
	switch width := bits.OnesCount32(mask); {
	case index < len(s.wanted) && strings.IndexByte(RegisterLetters, letter) >= 0 && s.names(index, letter):
		o := &s.wanted[index]
		return try(uint32(min(o.Reg, ZR))) || o.Kind == Memory && o.Index != o.Reg && try(uint32(o.Index))
	case width > narrow && index < len(s.wanted):
		for _, shift := range [...]int{0, 1, 2, 3, 4, 14, 16, 32, 48} {
			if value := uint32(s.wanted[index].Imm >> shift); try(value) || try(^value) {
				return true
			}
		}
	default:
		for value := range uint32(1) << width {
			if try(value) {
				return true
			}
		}
	}
	return false
}

// names reports whether a field that an operand's reader asks for can be the number of that operand's register.
func (s *search) names(index int, letter byte) bool {
	o := &s.wanted[index]
	return o.Kind != Immediate && (letter != 'm' || o.Addressing != PostIndex)
}

// sameAs compares what two operands mean.
func (o Operand) sameAs(other Operand) bool {
	o.Style, other.Style = 0, 0
	if o.Addressing == PostRegister {
		o.Size = other.Size
	}
	return o == other
}
