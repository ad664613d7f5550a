package simd

import (
	"fmt"
	"sync"

	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
)

// primitive is an operation that is defined in Go, in one of three ways.
type primitive struct {
	name string
	// lane computes an integer lane from extended ones. Excess bits of its result are dropped.
	lane func(e env, a, b, c int64) int64
	// float computes a floating-point lane.
	float func(e env, a, b, c uint64) uint64
	// whole computes all 64 bits.
	whole func(e env, a, b, c uint64) uint64

	// host names the operation to a back end, or is 0.
	host ir.LaneOp
	// saturates says that an integer operation uses the status. takesAmount and rounds say which other
	// parameters count.
	saturates, takesAmount, rounds bool
}

// parameters are what a helper is made of, beside its primitive.
type parameters struct {
	width, amount int
	// other is the width of the other side of a conversion.
	other                    int
	rounding                 softfloat.Rounding
	signed, scalar, standard bool
	slot                     ir.Slot
}

// env is what a definition works with.
type env struct {
	*parameters
	*softfloat.Status
}

func (p *parameters) format() softfloat.Format { return softfloat.Format(p.width) }

func (e env) mode() softfloat.Rounding {
	if e.rounding == Current {
		return e.Rounding()
	}
	return e.rounding
}

func (l lanes) call(p *primitive, args ...ir.Value) ir.Value {
	return l.callBetween(p, l.Width, args...)
}

// callBetween is call for a conversion between two widths.
func (l lanes) callBetween(p *primitive, other int, args ...ir.Value) ir.Value {
	key := helperKey{p, parameters{width: l.Width, other: other, signed: l.Signed, scalar: l.scalar}}
	if p.takesAmount {
		key.amount = l.Amount
	}
	if p.rounds {
		key.rounding = l.Rounding
	}
	if p.float != nil || p.saturates {
		key.slot, key.standard = l.unit.Status, l.unit.Standard && p.float != nil
	}
	return l.unit.Call(helperFor(key), args...)
}

type helperKey struct {
	*primitive
	parameters
}

// helpers holds those that have been made, so that translating again allocates nothing.
var helpers = struct {
	sync.RWMutex
	made map[helperKey]*ir.Helper
}{made: map[helperKey]*ir.Helper{}}

func helperFor(key helperKey) *ir.Helper {
	helpers.RLock()
	helper := helpers.made[key]
	helpers.RUnlock()
	if helper == nil {
		helper = newHelper(key.primitive, key.parameters)
		helpers.Lock()
		helpers.made[key] = helper
		helpers.Unlock()
	}
	return helper
}

func newHelper(p *primitive, given parameters) *ir.Helper {
	helper := &ir.Helper{Name: fmt.Sprint(p.name, given), Result: ir.I64, Effect: ir.OnNothing}
	compute := p.definition(&given)
	helper.Func = func(_ ir.State, a, b, c uint64) uint64 { return compute(env{parameters: &given}, a, b, c) }
	if p.float != nil || p.saturates {
		helper.Effect, helper.Status, helper.Func = ir.OnStatus, given.slot, onStatus(compute, &given)
	}
	if given.scalar && given.other < 64 {
		helper.Result = ir.I32
	}
	addShortcut(helper, p, &given)
	return helper
}

type wordFunc = func(e env, a, b, c uint64) uint64

func (p *primitive) definition(given *parameters) wordFunc {
	switch {
	case p.whole != nil:
		return p.whole
	case p.float != nil && given.scalar:
		return p.float
	}
	width, mask := given.width, ones(given.width)
	return func(e env, a, b, c uint64) (result uint64) {
		for at := 0; at < 64; at += width {
			if p.float != nil {
				result |= p.float(e, a>>at&mask, b>>at&mask, c>>at&mask) & mask << at
			} else {
				result |= uint64(p.lane(e, e.extend(a>>at), e.extend(b>>at), e.extend(c>>at))) & mask << at
			}
		}
		return result
	}
}

func onStatus(compute wordFunc, given *parameters) func(ir.State, uint64, uint64, uint64) uint64 {
	if !given.standard {
		return func(state ir.State, a, b, c uint64) uint64 {
			return compute(env{given, (*softfloat.Status)(&state[given.slot])}, a, b, c)
		}
	}
	return func(state ir.State, a, b, c uint64) uint64 {
		status := (*softfloat.Status)(&state[given.slot])
		before := *status
		*status = before&^softfloat.RoundingMode | softfloat.FlushToZero | softfloat.DefaultNaN
		result := compute(env{given, status}, a, b, c)
		*status = before | *status&softfloat.Exceptions
		return result
	}
}
