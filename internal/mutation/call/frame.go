package call

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// home is where a value lives during a call: in CPU slots, or else in memory.
type home struct {
	slot ir.Slot
	// offset is from the stack pointer, or for a global from address 0.
	offset ir.Address
	global bool
	// passed means that it is an argument or the result, and so fills at least a word.
	passed bool
	// split means that its low word is in the last register, and its high word on the stack.
	split bool
}

// frame lays out a call by a guest's convention: arguments
// in registers and on the stack, with the buffers above them.
type frame struct {
	*isa.Convention
	nextCore  int
	usedFloat uint32
	size      ir.Address
}

func alignUp(x, to ir.Address) ir.Address { return (x + to - 1) &^ (to - 1) }

// argument places the next argument.
func (f *frame) argument(t Type) home {
	word := f.Word.Bytes()
	size := alignUp(ir.Address(t.Size), word)
	if f.inFloatRegister(t) {
		words := t.Size / 4
		if f.Word == ir.I64 { // each takes a whole vector register
			words = 4
		}
		need := uint32(1)<<words - 1
		for register := 0; register+words <= len(f.FloatArguments); register += words {
			if f.usedFloat&(need<<register) == 0 {
				f.usedFloat |= need << register
				return home{slot: f.FloatArguments[register], passed: true}
			}
		}
		f.usedFloat = ^uint32(0) // once one is on the stack, no gap is filled
	}
	if !f.inFloatRegister(t) || f.FloatsSpill {
		first, words := f.nextCore, int(size/word)
		if f.EvenPairs {
			first += first % words
		}
		if f.nextCore = first + words; f.nextCore <= len(f.Arguments) {
			return home{slot: f.Arguments[first], passed: true}
		}
		if first < len(f.Arguments) {
			return home{slot: f.Arguments[first], offset: f.reserve(4, 4).offset, passed: true, split: true}
		}
	}
	place := f.reserve(size, min(size, f.StackAlignment))
	place.passed = true
	return place
}

func (f *frame) pointer() Type { return Type{Unsigned, int(f.Word.Bytes())} }

func (f *frame) inFloatRegister(t Type) bool {
	return t.Kind == Float && f.HardFloat && 8*uint64(t.Size) <= f.FloatType.Bits()
}

func (f *frame) reserve(size, alignment ir.Address) home {
	offset := alignUp(f.size, alignment)
	f.size = offset + size
	return home{offset: offset}
}

func (f *frame) result(t Type) home {
	if f.inFloatRegister(t) {
		return home{slot: f.FloatArguments[0], passed: true}
	}
	return home{slot: f.Results[0], passed: true}
}
