package formula

import (
	"math"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/circuit"
)

func (e *encoding) call(t term.Term, args [3]circuit.Word) circuit.Word {
	helper := e.terms.Helper(t)
	hasGates := helper.Float != nil && (e.exact || helper.Float.Op == ir.FloatCompare) && isIEEE(helper)
	switch {
	case !hasGates:
		return e.apply(t, args)
	case helper.Float.Op == ir.FloatCompare:
		return floatGates(e.Circuit, helper, args, nil)
	}
	return floatGates(e.Circuit, helper, args, e.apply(t, args))
}

// floatGates computes an IEEE 754 operation. Guests differ in which NaN they give, and in the integer for a
// NaN, so those come from open.
func floatGates(c *circuit.Circuit, helper *ir.Helper, args [3]circuit.Word, open circuit.Word) circuit.Word {
	shortcut, format, other := helper.Float, circuit.Single, circuit.Double
	if shortcut.Double {
		format, other = other, format
	}
	operand := func(i int) circuit.Float { return c.Unpack(format, args[i]) }
	var result circuit.Float
	switch op := shortcut.Op; op {
	case ir.FloatAdd:
		result = c.Sum(operand(0), operand(1))
	case ir.FloatSub:
		result = c.Sum(operand(0), operand(1).Negated())
	case ir.FloatMul:
		result = c.Product(operand(0), operand(1))
	case ir.FloatDiv:
		result = c.Quotient(operand(0), operand(1))
	case ir.FloatSqrt:
		result = c.Root(operand(0))
	case ir.FloatMulAdd:
		result = c.Sum(c.Product(operand(0), operand(1)), operand(2))
	case ir.FloatResize:
		result, format = operand(0), other
	case ir.FloatFromSigned, ir.FloatFromUnsigned:
		result = c.FromInteger(args[0][:integerWidth(shortcut)], op == ir.FloatFromSigned)
	case ir.FloatToSigned, ir.FloatToUnsigned:
		x := operand(0)
		return c.Choose(x.NaN, open, c.Truncate(x, integerWidth(shortcut), op == ir.FloatToSigned).Resized(len(open)))
	case ir.FloatCompare:
		less, equal, greater := c.Order(format, args[0], args[1])
		flags := make(circuit.Word, helper.Result.Bits())
		flags[8*ir.SlotN], flags[8*ir.SlotZ], flags[8*ir.SlotC] = less, equal, less.Not()
		flags[8*ir.SlotV] = c.Any(circuit.Word{less, equal, greater}).Not()
		return flags
	default:
		return open
	}
	return c.Choose(result.NaN, format.QuietNaN(open), c.Pack(format, result).Resized(len(open)))
}

func integerWidth(shortcut *ir.FloatShortcut) int {
	if shortcut.Long {
		return 64
	}
	return 32
}

// conforming has what isIEEE found, by the helper's name.
var conforming sync.Map

// isIEEE checks a helper against the gates where its shortcut promises nothing: for zeros, subnormal numbers,
// infinities and NaNs. One that flushes to zero, say, stays without gates.
func isIEEE(helper *ir.Helper) bool {
	check, _ := conforming.LoadOrStore(helper.Name, sync.OnceValue(func() bool {
		shortcut := helper.Float
		toInteger := shortcut.Op == ir.FloatToSigned || shortcut.Op == ir.FloatToUnsigned
		if toInteger && shortcut.Rounding != ir.TowardZero {
			return false
		}
		corners := cornersOf(shortcut)
		for i, a := range corners {
			for _, b := range corners {
				if !agrees(helper, a, b, corners[(i+1)%len(corners)]) {
					return false
				}
			}
		}
		return true
	}))
	return check.(func() bool)()
}

func cornersOf(shortcut *ir.FloatShortcut) (corners []uint64) {
	if shortcut.Op == ir.FloatFromSigned || shortcut.Op == ir.FloatFromUnsigned {
		return []uint64{0, 1, 1<<24 + 1, 1<<24 + 3, 1<<32 - 1, 1 << 31}
	}
	for _, x := range []float64{0, math.Copysign(0, -1), 0.1, -2.5, 3.5, -1e20, math.Inf(1), math.NaN()} {
		if shortcut.Double {
			corners = append(corners, math.Float64bits(x))
		} else {
			corners = append(corners, uint64(math.Float32bits(float32(x))))
		}
	}
	return append(corners, 3)
}

func agrees(helper *ir.Helper, a, b, c uint64) bool {
	gates, right := circuit.New(), Compute(helper, a, b, c)
	args := [3]circuit.Word{circuit.Constant(64, a), circuit.Constant(64, b), circuit.Constant(64, c)}
	return gates.Likely().Number(floatGates(gates, helper, args, circuit.Constant(int(helper.Result.Bits()), right))) == right
}
