// Package irtest makes random IR blocks, to check back ends and optimisations against the interpreter.
package irtest

import (
	"math/rand/v2"

	"goldrun/internal/ir"
)

// Slots are those that random blocks use: a run of the CPU's, its last two, and two scratch slots.
var Slots = []ir.Slot{4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, ir.CPUSlots - 2, ir.CPUSlots - 1, ir.CPUSlots, ir.CPUSlots + 1}

// UsedSlots bounds the part of the State that a random block can change.
const UsedSlots = ir.CPUSlots + 3

var edges = []uint64{
	0, 0, 1, 1, 2, 3, 4, 8, 31, 32, 33, 63, 64, 0x7f, 0x80, 0xff, 0xffff, 0x7fffffff, 0x80000000, 0xffffffff,
	0xfffffffc, 1 << 32, 1 << 63, 1<<63 - 1, 0xffffffff80000000, 1<<64 - 1,
}

// Number returns a number that is often at some edge, or an address near the generator's data.
func (g *Generator) Number() uint64 {
	switch g.IntN(4) {
	case 0:
		return g.Uint64()
	case 1:
		return g.address()
	}
	return pick(g, edges)
}

// InData returns any address of the generator's data.
func (g *Generator) InData() ir.Address { return g.Data + ir.Address(g.Uint64N(uint64(g.DataSize))) }

func (g *Generator) address() uint64 {
	address := uint64(g.InData())
	if g.IntN(8) == 0 {
		address = address&^0xfff + g.Uint64N(32) - 16
	}
	if g.IntN(8) > 0 {
		address &^= 3
	}
	if g.IntN(64) == 0 {
		address ^= 1 << (32 + g.IntN(32))
	}
	return g.Word.Wrap(address)
}

func (g *Generator) word(x uint64) ir.Value { return g.b.Number(g.Word, x) }

// Generator makes blocks.
type Generator struct {
	*rand.Rand
	// Most accesses are within the range at Data.
	Data, DataSize ir.Address
	// Word is the type of addresses.
	Word ir.Type
	// Most jumps go to one of the Targets.
	Targets []ir.Address

	b      ir.Builder
	values [ir.I64 + 1][]ir.Value
	bases  []ir.Value
}

func pick[T any](g *Generator, choices []T) T { return choices[g.IntN(len(choices))] }

// Block returns a new block.
func (g *Generator) Block(address ir.Address) *ir.Block {
	g.b, g.values, g.bases = ir.Builder{}, [ir.I64 + 1][]ir.Value{}, nil
	b := &g.b
	b.Reset(ir.Entry{Location: ir.Location{Address: address}})
	for length := 1 + g.IntN(pick(g, []int{12, 12, 12, 60})); b.Block.Length < length; b.Block.Length++ {
		at := ir.Location{Address: address + 4*ir.Address(b.Block.Length)}
		for part := range 1 + g.Uint32N(2) {
			b.Begin(ir.Point{Entry: ir.Entry{Location: at, Part: part}, Finished: b.Block.Length})
			g.statements(0)
		}
	}
	g.exit()
	b.Block.Trace = g.IntN(2) == 0
	return new(b.Block)
}

func (g *Generator) statements(depth int) {
	b := &g.b
	for range g.IntN(8) {
		switch choice := g.IntN(100); {
		case choice < 40:
			g.keep(g.expression())
		case choice < 46: // as a 64-bit guest sets a register from 32 bits
			b.Set(pick(g, Slots), g.keep(b.Convert(ir.I64, g.keep(g.expression()))))
		case choice < 60:
			b.Set(g.slot(), g.value(g.anyType()))
		case choice < 72:
			g.flags()
		case choice < 88:
			g.access()
		case choice < 90:
			g.call()
		case choice < 93:
			g.floats()
		case depth < 3:
			g.conditional(depth)
		}
	}
}

func (g *Generator) conditional(depth int) {
	test := g.test()
	values, bases := g.values, g.bases
	g.b.If(test, func() {
		if g.IntN(4) > 0 {
			g.statements(depth + 1)
		}
		if g.IntN(5) == 0 {
			g.exit()
		}
	})
	g.values, g.bases = values, bases
}

func (g *Generator) exit() {
	switch target := pick(g, g.Targets); g.IntN(8) {
	case 0:
		g.b.Trap(g.IntN(100), pick(g, []ir.Value{ir.None, g.value(g.anyType())}))
	case 1, 2:
		g.b.JumpIndirect(g.b.Select(g.test(), g.word(uint64(target)), g.word(uint64(pick(g, g.Targets)))), ir.JumpHint(g.IntN(2)))
	case 3:
		g.b.JumpIndirect(g.value(g.Word), ir.HintNone)
	default:
		g.b.Jump(ir.Location{Address: target, Context: g.Uint32N(16) / 15})
	}
}

func (g *Generator) anyType() ir.Type {
	return pick(g, []ir.Type{ir.I32, g.Word, g.Word, g.Word, ir.I64})
}

// slot mostly returns one at which a register starts.
func (g *Generator) slot() ir.Slot {
	slot := pick(g, Slots)
	if g.IntN(4) > 0 {
		slot -= slot % g.Word.Slots()
	}
	return slot
}

func (g *Generator) keep(v ir.Value) ir.Value {
	g.values[g.b.TypeOf(v)] = append(g.values[g.b.TypeOf(v)], v)
	return v
}

func (g *Generator) value(t ir.Type) ir.Value {
	known := g.values[t]
	switch choice := g.IntN(10); {
	case choice < 2:
		return g.b.Number(t, g.Number())
	case choice < 4 || len(known) == 0:
		return g.keep(g.b.GetAs(t, g.slot()))
	case choice < 8:
		return known[len(known)-1-g.IntN(min(len(known), 2))]
	}
	return pick(g, known)
}

func (g *Generator) cond() ir.Cond { return ir.Cond(g.IntN(int(ir.LessOrEqual) + 1)) }

func (g *Generator) truth() ir.Value {
	switch t := g.anyType(); g.IntN(5) {
	case 0:
		return g.b.And(g.b.Shr(g.value(ir.I32), g.b.Const(g.Uint32N(32))), g.b.Const(1))
	case 1, 2:
		return g.keep(g.b.Condition(g.cond()))
	default:
		return g.keep(g.b.Compare(g.cond(), g.value(t), g.value(t)))
	}
}

func (g *Generator) test() ir.Value {
	if g.IntN(4) == 0 {
		return g.value(ir.I32)
	}
	return g.truth()
}

func (g *Generator) expression() ir.Value {
	b, t := &g.b, g.anyType()
	type binary = func(x, y ir.Value) ir.Value
	switch g.IntN(15) {
	case 0, 1:
		return pick(g, []binary{b.Shl, b.Shr, b.Sar, b.Ror})(g.value(t), g.value(ir.I32))
	case 2:
		return pick(g, []func(ir.Value) ir.Value{b.Clz, b.ByteSwap, b.Not})(g.value(t))
	case 3:
		return b.SignExtend(g.anyType(), g.value(t), 8<<g.IntN(3))
	case 4:
		return b.Convert(ir.I32+ir.Type(g.IntN(2)), g.value(t))
	case 5:
		return g.truth()
	case 6, 7:
		ifTrue, ifFalse := g.value(t), g.value(t)
		return b.Select(g.test(), ifTrue, ifFalse)
	case 8:
		return b.Add(g.value(t), b.Shl(g.value(t), b.Const(g.Uint32N(5))))
	case 9:
		return b.Add(g.value(ir.I32), g.truth())
	case 10:
		return pick(g, []binary{b.MulHighU, b.MulHighS})(g.value(ir.I64), g.value(ir.I64))
	}
	return pick(g, []binary{b.Add, b.Add, b.Sub, b.Sub, b.Mul, b.DivU, b.DivS, b.And, b.Or, b.Xor})(g.value(t), g.value(t))
}

func (g *Generator) flags() {
	t := min(g.anyType(), g.Word)
	switch b, x, y := &g.b, g.value(t), g.value(t); g.IntN(7) {
	case 0:
		b.FlagsAdd(x, y)
	case 1:
		b.FlagsAddCarry(x, y, g.truth())
	case 2:
		b.FlagsResult(x)
	case 3:
		b.SetFlag(ir.FlagN<<(8*g.IntN(4)), g.truth())
	case 4:
		b.SetFlag(ir.FlagN<<(8*g.IntN(4)), b.Const(g.Uint32N(2)))
	default:
		b.FlagsSub(x, y)
	}
}

// base returns a value that is most likely a good address, and often one that was used before.
func (g *Generator) base() ir.Value {
	b := &g.b
	var base ir.Value
	switch choice := g.IntN(40); {
	case choice == 0:
		base = g.value(g.Word)
	case choice < 28 && len(g.bases) > 0:
		return pick(g, g.bases)
	case choice < 32:
		base = g.word(g.address())
	default:
		base = b.Add(b.And(g.value(g.Word), g.word(pick(g, []uint64{0xc, 0xc, 0xfc, 0x1ffc, 7}))), g.word(g.address()))
	}
	g.bases = append(g.bases, g.keep(base))
	return base
}

func (g *Generator) access() {
	b, address := &g.b, g.base()
	if g.IntN(4) > 0 {
		address = b.Add(address, g.word(pick(g, []uint64{1, 4, 4, 4, 4, 64})*(g.Uint64N(12)-6)))
	}
	access := pick(g, []ir.Access{ir.Byte1, ir.Byte2, ir.Byte4, ir.Byte4, ir.Byte4, ir.Byte8})
	access |= pick(g, []ir.Access{0, 0, 0, 0, ir.Signed, ir.Signed, ir.Aligned})
	switch choice := g.IntN(10); {
	case choice == 0:
		// Readable may differ between back ends at the two ends of the address space.
		inner := b.Or(b.And(address, g.word(^uint64(1<<24))), g.word(4))
		readable, peeked := g.keep(b.Readable(access, inner)), b.Peek(access, inner)
		g.keep(b.Select(readable, peeked, b.Number(b.TypeOf(peeked), 0)))
	case choice < 6:
		g.keep(b.Load(access, address))
	default:
		b.Store(access, address, g.value(ir.I32+ir.Type(access.Size()/8)))
	}
	if g.IntN(4) == 0 {
		b.Set(g.slot(), address)
		g.bases = append(g.bases, address)
	}
}

func (g *Generator) call() {
	helper := &ir.Helper{Name: "mix", Result: ir.Type(g.IntN(3)), Effect: ir.Effect(g.IntN(3)), Status: pick(g, Slots)}
	other := pick(g, Slots)
	helper.Func = func(state ir.State, a, b, c uint64) uint64 {
		mixed := a + 3*b + 5*c
		switch helper.Effect {
		case ir.OnAnything:
			mixed += uint64(state[other] + uint32(state.Flags()))
			state[other]++
			state.SetFlags(ir.FlagZ|ir.FlagV, ir.Flags(mixed*0x1010101))
			fallthrough
		case ir.OnStatus:
			mixed += uint64(state[helper.Status])
			state[helper.Status] ^= uint32(mixed >> 3)
		}
		return helper.Result.Wrap(mixed)
	}
	var args []ir.Value
	for range g.IntN(4) {
		args = append(args, g.value(g.anyType()))
	}
	if result := g.b.Call(helper, args...); helper.Result != ir.Void {
		g.keep(result)
	}
}
