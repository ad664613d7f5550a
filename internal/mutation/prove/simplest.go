package prove

import (
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/formula"
)

// simplest returns the values of a solution, after making them as easy to read as the goal allows.
func (c *comparison) simplest(goal term.Term, model *formula.Model) []uint64 {
	if c.polish(goal, model) {
		return c.valuesOf(model)
	}
	c.solver.Budget = max(c.solver.Budget, neededConflicts*c.effort/2)
	// Values that depend on each other can shrink only together.
	for _, bound := range []uint64{1 << 7, 1 << 15} {
		modest := goal
		for _, input := range c.scene.inputs {
			modest = c.Both(modest, c.isModest(input, bound))
		}
		if _, smaller := c.solver.Satisfy(modest, neededConflicts*c.effort/4); smaller != nil {
			model = smaller
			c.polish(goal, model)
			break
		}
	}
	return c.valuesOf(model)
}

// isModest returns whether an input is as it was laid out, or a whole number below a bound, or a short fraction.
func (c *comparison) isModest(in input, bound uint64) term.Term {
	value, modest := in.value, c.True
	switch {
	case len(in.Choices) > 0, in.Size == 1:
	case in.Kind == Float:
		fraction, bias := uint32(23), uint64(127)
		if in.Size == 8 {
			fraction, bias = 52, 1023
		}
		digits := uint32(bits.TrailingZeros64(bound))
		exponent := c.Binary(ir.Shr, c.Binary(ir.Shl, value, c.Word(1)), c.Word(fraction+1))
		isShort := c.equals(c.Binary(ir.And, value, c.like(value, 1<<(fraction-digits)-1)), 0)
		modest = c.Either(c.equals(value, 0), c.Both(isShort, c.within(exponent, bias-uint64(digits), 2*uint64(digits))))
	case in.Kind == Signed:
		modest = c.within(c.bytes(c.plus(value, int64(bound)), 0, in.Size), 0, 2*bound)
	default:
		modest = c.within(value, 0, 2*bound)
	}
	return c.Either(modest, c.equals(in.unknown, in.seed))
}

// polish gives one input after another the simplest value that keeps the goal. It reports whether all are modest.
func (c *comparison) polish(goal term.Term, model *formula.Model) (allModest bool) {
	const rounds = 2
	for range rounds {
		for _, input := range c.scene.inputs {
			now := model.Value(input.unknown)
			for _, candidate := range input.simplerThan(now & maskOf(input.Size)) {
				if candidate == now {
					break
				}
				if model.Set(input.unknown, candidate); model.Value(goal) != 0 {
					break
				}
				model.Set(input.unknown, now)
			}
		}
	}
	for _, input := range c.scene.inputs {
		if model.Value(c.isModest(input, 1<<7)) == 0 {
			return false
		}
	}
	return true
}

// simplerThan returns values to try in the place of one, the simplest first.
func (in input) simplerThan(bits uint64) []uint64 {
	values := []uint64{in.seed, 0}
	if len(in.Choices) > 0 {
		return values
	}
	numbers := []float64{1, 2, -1, 10, 100, -100, 1000}
	number := in.number(bits)
	for digits := range 7 {
		numbers = append(numbers, roundings(number, digits)...)
	}
	if in.Size == 1 && in.Kind != Signed {
		numbers = append(numbers[:2], 'a', '0', 'A', ' ', 100, 200)
	}
	for _, x := range numbers {
		if candidate := in.bits(x); in.number(candidate) == x || in.Kind == Float && !math.IsNaN(x) {
			values = append(values, candidate)
		}
	}
	return values
}

// roundings returns the three numbers of one more than so many digits that are nearest to x.
func roundings(x float64, digits int) (numbers []float64) {
	mantissa, exponent, isFinite := strings.Cut(strconv.FormatFloat(x, 'e', digits, 64), "e")
	whole, _ := strconv.Atoi(strings.Replace(mantissa, ".", "", 1))
	power, _ := strconv.Atoi(exponent)
	for _, near := range []int{whole, whole - 1, whole + 1} {
		if number, err := strconv.ParseFloat(fmt.Sprintf("%de%d", near, power-digits), 64); isFinite && err == nil {
			numbers = append(numbers, number)
		}
	}
	return numbers
}

func (f Field) number(bits uint64) float64 {
	switch shift := 64 - 8*f.Size; {
	case f.Kind == Float && f.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	case f.Kind == Float:
		return math.Float64frombits(bits)
	case f.Kind == Signed:
		return float64(int64(bits<<shift) >> shift)
	}
	return float64(bits)
}

func (f Field) bits(number float64) uint64 {
	switch {
	case f.Kind == Float && f.Size == 4:
		return uint64(math.Float32bits(float32(number)))
	case f.Kind == Float:
		return math.Float64bits(number)
	case math.Abs(number) < 1<<63: // hosts differ in how they convert any other
		return uint64(int64(number)) & maskOf(f.Size)
	}
	return 0
}
