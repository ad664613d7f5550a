package endless

import (
	"math/bits"

	"goldrun/internal/ir"
)

// drift is how a value changes from one period to the next: by a stride, modulo its width, or wildly.
// The zero drift is that of a constant.
type drift struct {
	stride uint64
	wild   bool
}

var constant, wild = drift{}, drift{wild: true}

// value is what an operand is in the period that is followed, and how it drifts.
type value struct {
	now uint64
	drift
}

func allConstant(values ...value) bool {
	for _, v := range values {
		if v.drift != constant {
			return false
		}
	}
	return true
}

func constantIf(holds bool) drift {
	if holds {
		return constant
	}
	return wild
}

// horizon is the number of further periods for which a conclusion must hold.
type horizon uint64

// keepsTopBit reports whether the low bits of a value stay in one half of their range. They then move
// in a straight line, whether they are read with a sign or without.
func (h horizon) keepsTopBit(v value, width uint64) bool {
	at, stride := v.now<<(64-width), int64(v.stride<<(64-width))
	room, pace := ^at<<1>>1, uint64(stride)
	if stride < 0 {
		room, pace = at<<1>>1, -pace
	}
	overflow, distance := bits.Mul64(pace, uint64(h))
	return !v.wild && overflow == 0 && distance <= room
}

// keepsZero reports whether a value is zero in every period, or in none.
func (h horizon) keepsZero(v value, t ir.Type) bool {
	twos := bits.TrailingZeros64(v.stride)
	switch {
	case v.wild || v.stride == 0:
		return !v.wild
	case bits.TrailingZeros64(v.now) < twos: // it steps over zero
		return true
	}
	odd := v.stride >> twos
	inverse := odd
	for range 5 { // Newton's method doubles the bits that are right
		inverse *= 2 - odd*inverse
	}
	return t.Wrap(-v.now*inverse)>>twos > uint64(h)
}

// widened is the drift of a value's low bits once they are extended to a type, with their sign or without.
func (h horizon) widened(v value, width uint64, t ir.Type) drift {
	if !h.keepsTopBit(v, width) {
		return wild
	}
	return drift{stride: t.Wrap(uint64(int64(v.stride<<(64-width)) >> (64 - width)))}
}

// flags returns the drifts of the flags of a sum or a difference, by their slots.
func (h horizon) flags(a, b, result value, t ir.Type) [4]drift {
	sign := h.keepsTopBit(result, t.Bits())
	// The carry and the overflow follow from the three top bits.
	rest := constantIf(sign && h.keepsTopBit(a, t.Bits()) && h.keepsTopBit(b, t.Bits()))
	return [...]drift{ir.SlotN: constantIf(sign), ir.SlotZ: constantIf(h.keepsZero(result, t)), ir.SlotC: rest, ir.SlotV: rest}
}

func sum(a, b value, t ir.Type) value {
	return value{t.Wrap(a.now + b.now), a.plus(b.drift, t)}
}

func difference(a, b value, t ir.Type) value {
	return value{t.Wrap(a.now - b.now), a.plus(b.times(^uint64(0), t), t)}
}

func (d drift) plus(other drift, t ir.Type) drift {
	if d.wild || other.wild {
		return wild
	}
	return drift{stride: t.Wrap(d.stride + other.stride)}
}

func (d drift) times(factor uint64, t ir.Type) drift {
	return drift{t.Wrap(d.stride * factor), d.wild}
}

// of returns the drift of a pure operation's result. argType is the type of a.
func (h horizon) of(op *ir.Op, argType ir.Type, a, b, c value) drift {
	if allConstant(a, b, c) {
		return constant
	}
	t := op.Type
	if commutes := op.Kind == ir.Mul || op.Kind == ir.And || op.Kind == ir.Or || op.Kind == ir.Xor; commutes && a.drift == constant {
		a, b = b, a
	}
	switch op.Kind {
	case ir.Add:
		return sum(a, b, t).drift
	case ir.Sub:
		return difference(a, b, t).drift
	case ir.Compare:
		flags := h.flags(a, b, difference(a, b, argType), argType)
		for slot := range ir.Cond(op.Imm).Reads().Slots().All() {
			if flags[slot] != constant {
				return wild
			}
		}
		return constant
	case ir.Select:
		if !h.keepsZero(a, ir.I32) {
			return wild
		} else if a.now != 0 {
			return b.drift
		}
		return c.drift
	case ir.SignExtend:
		return h.widened(a, op.Imm, t)
	case ir.Convert:
		if t > argType {
			return h.widened(a, argType.Bits(), t)
		}
		return a.times(1, t)
	}
	if b.drift != constant || a.wild {
		return wild
	}
	return h.withConstant(op, a, b.now)
}

// withConstant is for the other operations, where the first operand has a stride and the second none.
func (h horizon) withConstant(op *ir.Op, a value, b uint64) drift {
	t := op.Type
	switch op.Kind {
	case ir.Mul:
		return a.times(b, t)
	case ir.Shl:
		return a.times(1<<(b%t.Bits()), t)
	case ir.Or, ir.Xor:
		if b == 0 {
			return a.drift
		} else if op.Kind == ir.Xor && b == t.Wrap(^uint64(0)) {
			return a.times(b, t)
		}
	case ir.And:
		if width := bits.Len64(b); width <= bits.TrailingZeros64(a.stride) {
			return constant
		} else if b&(b+1) == 0 {
			return h.widened(a, uint64(width), t)
		}
	case ir.Shr, ir.Sar, ir.DivU, ir.DivS: // monotonic, so the two ends tell
		last := t.Wrap(a.now + uint64(h)*a.stride)
		return constantIf(h.keepsTopBit(a, t.Bits()) && ir.Eval(op, t, a.now, b, 0) == ir.Eval(op, t, last, b, 0))
	}
	return wild
}

// cell is a word of memory, a slot, or a flag by the slot that stands for it.
type cell uint64

const wordSize = 4

func word(address ir.Address) cell { return cell(address &^ (wordSize - 1)) }
func register(slot ir.Slot) cell   { return cell(slot)*wordSize + 1 }

func (c cell) address() (address ir.Address, inMemory bool) { return ir.Address(c), c%wordSize == 0 }

// drifts has the cells that are not constant.
type drifts map[cell]drift

func (ds drifts) set(c cell, d drift) {
	if d == constant {
		delete(ds, c)
	} else {
		ds[c] = d
	}
}

// reconcile reports whether a guess held for a period: each cell was seen to change by its stride, and was
// found to end with it. Those that did not become wild.
func (ds drifts) reconcile(seen, found drifts) (held bool) {
	held = true
	for _, cells := range []drifts{ds, seen, found} {
		for c := range cells {
			if guess := ds[c]; !guess.wild && (seen[c] != guess || found[c] != guess) {
				ds[c], held = wild, false
			}
		}
	}
	return held
}

// neverRepeats reports whether some cell is different in each period.
func (ds drifts) neverRepeats(h horizon) bool {
	for _, d := range ds {
		if !d.wild && uint64(h) < 1<<32>>bits.TrailingZeros64(d.stride) {
			return true
		}
	}
	return false
}
