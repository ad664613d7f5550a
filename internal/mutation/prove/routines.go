package prove

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
)

// A routine is arithmetic that a compiler calls for where the CPU has no instruction. Its meaning is fixed by
// the ABI, and is far simpler than its code.
type routine struct {
	arguments, results []operand
	compute            func(c *comparison, x, y term.Term) []term.Term
	divides            bool
	// inGeneral says that its floating-point numbers travel in general registers, whatever the convention.
	inGeneral bool
}

type operand struct {
	ir.Type
	float bool
}

var routines = sync.OnceValue(func() map[string]routine {
	all := map[string]routine{}
	addIntegerRoutines(all)
	addFloatRoutines(all, ir.I32, "f", "sf")
	addFloatRoutines(all, ir.I64, "d", "df")
	return all
})

func addIntegerRoutines(all map[string]routine) {
	add := func(typ ir.Type, kind ir.Kind, quotient, remainder bool, names ...string) {
		made := routine{arguments: []operand{{Type: typ}, {Type: typ}}, divides: kind != ir.Mul}
		made.results = made.arguments[:ir.Truth(quotient)+ir.Truth(remainder)]
		made.compute = func(c *comparison, x, y term.Term) []term.Term {
			result := c.Binary(kind, x, y)
			return []term.Term{result, c.Binary(ir.Sub, x, c.Binary(ir.Mul, result, y))}[1-ir.Truth(quotient):]
		}
		for _, name := range names {
			all[name] = made
		}
	}
	for sign, kind := range map[string]ir.Kind{"": ir.DivS, "u": ir.DivU} {
		add(ir.I32, kind, true, false, "__aeabi_"+sign+"idiv", "__"+sign+"divsi3")
		add(ir.I32, kind, true, true, "__aeabi_"+sign+"idivmod")
		add(ir.I32, kind, false, true, "__"+sign+"modsi3")
		add(ir.I64, kind, true, false, "__"+sign+"divdi3")
		add(ir.I64, kind, true, true, "__aeabi_"+sign+"ldivmod")
		add(ir.I64, kind, false, true, "__"+sign+"moddi3")
	}
	add(ir.I32, ir.Mul, true, false, "__mulsi3")
	add(ir.I64, ir.Mul, true, false, "__muldi3", "__aeabi_lmul")
}

// helperOf returns the helper that some code calls.
func helperOf(typ ir.Type, emit func(unit simd.Unit, x ir.Value)) *ir.Helper {
	var b ir.Builder
	emit(simd.Unit{Builder: &b, Status: ir.FirstGuestSlot}, b.Number(typ, 0))
	return b.Block.Helpers[0]
}

// addFloatRoutines takes the letters by which ARM's names and libgcc's call a precision.
func addFloatRoutines(all map[string]routine, typ ir.Type, arm, gcc string) {
	number, other, integer, width := operand{typ, true}, operand{ir.I32 + ir.I64 - typ, true}, operand{Type: ir.I32}, int(typ.Bits())
	add := func(armName, gccName string, helper *ir.Helper, result operand, arguments ...operand) {
		made := routine{arguments: arguments, results: []operand{result}}
		made.compute = func(c *comparison, x, y term.Term) []term.Term { return []term.Term{c.applied(helper, x, y, 0)} }
		all["__"+gccName] = made
		made.inGeneral = true
		all["__aeabi_"+armName] = made
	}
	converter := func(from, to operand, o simd.Operation) *ir.Helper {
		o.Width = int(from.Bits())
		return helperOf(from.Type, func(unit simd.Unit, x ir.Value) { unit.ConvertTo(int(to.Bits()), o, x) })
	}
	for name, op := range map[string]simd.Op{"add": simd.Add, "sub": simd.Sub, "mul": simd.Mul, "div": simd.Div} {
		helper := helperOf(typ, func(unit simd.Unit, x ir.Value) { unit.Scalar(simd.Operation{Op: op, Width: width}, x, x, x) })
		add(arm+name, name+gcc+"3", helper, number, number, number)
	}
	for _, sign := range []struct{ arm, from, to string }{{"", "", ""}, {"u", "un", "uns"}} {
		from := simd.Operation{Op: simd.FromFixed, Signed: sign.arm == "", Rounding: simd.Current}
		to := simd.Operation{Op: simd.ToFixed, Signed: sign.arm == "", Rounding: softfloat.TowardZero}
		add(sign.arm+"i2"+arm, "float"+sign.from+"si"+gcc, converter(integer, number, from), number, integer)
		add(fmt.Sprintf("%s2%siz", arm, sign.arm), "fix"+sign.to+gcc+"si", converter(number, integer, to), integer, number)
	}
	resize := converter(number, other, simd.Operation{Op: simd.Resize, Rounding: simd.Current})
	if typ == ir.I32 {
		add("f2d", "extendsfdf2", resize, other, number)
	} else {
		add("d2f", "truncdfsf2", resize, other, number)
	}
	addComparisons(all, number, arm, gcc)
}

func addComparisons(all map[string]routine, number operand, arm, gcc string) {
	order := helperOf(number.Type, func(unit simd.Unit, x ir.Value) { unit.Order(int(number.Bits()), x, x, false) })
	add := func(name string, inGeneral bool, outcomes func(c *comparison) (less, equal, greater, unordered term.Term)) {
		made := routine{arguments: []operand{number, number}, results: []operand{{Type: ir.I32}}, inGeneral: inGeneral}
		made.compute = func(c *comparison, x, y term.Term) []term.Term {
			flags := c.applied(order, x, y, 0)
			has := func(flag ir.Flags) term.Term { return c.Binary(ir.And, flags, c.Word(uint32(flag))) }
			less, equal, greater, unordered := outcomes(c)
			return []term.Term{c.Choose(has(ir.FlagV), unordered, c.Choose(has(ir.FlagN), less, c.Choose(has(ir.FlagZ), equal, greater)))}
		}
		all[name] = made
	}
	for name, holds := range map[string][4]uint32{"lt": {1, 0, 0}, "le": {1, 1, 0}, "eq": {0, 1, 0}, "ge": {0, 1, 1}, "gt": {0, 0, 1}, "un": {3: 1}} {
		add("__aeabi_"+arm+"cmp"+name, true, func(c *comparison) (less, equal, greater, unordered term.Term) {
			return c.Word(holds[0]), c.Word(holds[1]), c.Word(holds[2]), c.Word(holds[3])
		})
	}
	// Libraries agree only on the sign of these results, and for eq and ne only on whether they are 0.
	for name, ifUnordered := range map[string]int32{"lt": 1, "le": 1, "gt": -1, "ge": -1, "eq": 1, "ne": 1} {
		add("__"+name+gcc+"2", false, func(c *comparison) (less, equal, greater, unordered term.Term) {
			if less = c.Word(^uint32(0)); name == "eq" || name == "ne" {
				less = c.Choose(c.library, c.True, less)
			}
			return less, c.False, c.True, c.Choose(c.library, c.Word(uint32(2*ifUnordered)), c.Word(uint32(ifUnordered)))
		})
	}
}

// callRoutine returns the states after a routine, as if it had returned.
func (c *comparison) callRoutine(r routine, p pair) pair {
	var leftOver [ir.CPUSlots]term.Term
	for s := range p.states() {
		var arguments [2]term.Term
		for i, slots := range c.slotsOf(r, r.arguments) {
			if arguments[i] = c.get(s, slots[0], ir.I32); len(slots) == 2 {
				arguments[i] = c.Join(arguments[i], c.get(s, slots[1], ir.I32))
			}
		}
		if r.divides && c.scene != nil {
			if _, p[s.side] = c.split(s, c.paths.when(c.equals(arguments[1], 0))); p[s.side] == nil {
				continue
			}
		} else if r.divides {
			s.dividedByZero = c.Either(s.dividedByZero, c.equals(arguments[1], 0))
		}
		s.target = c.register(s, c.convention.Link)
		for slot := range c.registers(c.convention.Clobbered()) {
			if c.scene == nil && leftOver[slot] == 0 {
				leftOver[slot] = c.anyValue(slot)
			}
			s.slots[slot] = cmp.Or(leftOver[slot], s.slots[slot])
		}
		results := r.compute(c, arguments[0], arguments[1])
		for i, slots := range c.slotsOf(r, r.results) {
			if s.slots[slots[0]] = c.Low(results[i]); len(slots) == 2 {
				s.slots[slots[1]] = c.High(results[i])
			}
		}
	}
	return p
}

// slotsOf places the arguments or the results of a routine of a 32-bit guest. They all have one type.
func (c *comparison) slotsOf(r routine, operands []operand) (slots [][]ir.Slot) {
	registers, first := c.convention.Arguments, operands[0]
	if first.float && c.convention.HardFloat && !r.inGeneral && first.Type <= c.convention.FloatType {
		registers = c.convention.FloatArguments
	}
	return slices.Collect(slices.Chunk(registers, int(first.Slots())))[:len(operands)]
}
