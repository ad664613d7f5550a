package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/program"
)

// A comparison is an instruction that compares two values: to set flags, or for a test of its own.
type comparison struct {
	*program.Instruction
	// left and right are the registers that it compares as they are, or program.NoSlot.
	left, right ir.Slot
	floating    bool
	// limit is the constant on the right, if immediate.
	limit     uint32
	immediate bool
}

func (f *code) comparisonAt(in *program.Instruction) (c comparison, ok bool) {
	meaning := f.Meaning(in)
	c = comparison{Instruction: in, left: program.NoSlot, right: program.NoSlot, floating: f.IsFloating(in)}
	compared := f.Terms.Node(meaning.Chosen(meaning.Get(ir.SlotC)))
	switch sum := f.Terms.Node(meaning.Chosen(meaning.Get(ir.SlotZ))).Args[0]; {
	case meaning.TestsItself():
		compared = f.Terms.Node(meaning.Test())
	case !in.Writes.Has(ir.SlotV), meaning.Get(ir.SlotV) == f.Terms.False && meaning.Get(ir.SlotC) == f.Terms.False:
		return c, false
	case c.floating:
		return c, true
	case compared.Kind == ir.Compare:
	case f.OnlyCompares(in) && sum != 0: // with a negative
		rest, constant := f.Terms.Split(sum)
		compared.Args[0], compared.Args[1] = rest, 0
		if f.Form(in).Constant.Role == isa.Limit {
			compared.Args[1] = f.Terms.Word(-uint32(constant))
		}
	default:
		return c, false
	}
	if slot, plain := f.Terms.SlotOf(compared.Args[0]); plain {
		c.left = slot
	}
	if slot, plain := f.Terms.SlotOf(compared.Args[1]); plain {
		c.right = slot
	}
	if value := f.Values().In(in, c.left); value != nil && f.isFloatOrder(value) {
		c.left, c.floating = program.NoSlot, true
	}
	limit, fixed := f.Terms.Constant(compared.Args[1])
	c.limit, c.immediate = uint32(limit), fixed && !c.floating && isa.FitsWord(limit)
	negates := f.Terms.Kind(compared.Args[0]) == ir.Const && !meaning.TestsItself()
	return c, !negates
}

// isFloatOrder reports whether a value is the sign by which the floating-point library orders two numbers.
func (f *code) isFloatOrder(value *program.Value) bool {
	if value.From == nil {
		return false
	}
	if source, copies := f.Meaning(value.From).Copies(); copies && !value.From.Calls() {
		return f.definition(value.From, source) != nil && f.isFloatOrder(f.Values().In(value.From, source))
	}
	return softOrder.MatchString(f.CalleeOf(value.From))
}

// comparer returns the instruction that compares for a conditional one: itself, if no other of its block does.
func (f *code) comparer(test *program.Instruction) *program.Instruction {
	if setter := f.flagSetter(test); setter != nil {
		return setter
	}
	if operands := f.operands(test); f.Meaning(test).TestsItself() && operands.Len() == 1 {
		if truth := f.definition(test, operands.First()); truth != nil && !truth.Conditional && f.Meaning(truth).TestsItself() {
			return truth
		}
	}
	return test
}

// comparers returns those of a decision, by address.
func (f *code) comparers(decision *program.Decision) (comparers []*program.Instruction) {
	for _, address := range decision.Tests {
		comparers = append(comparers, f.comparer(f.At(address)))
	}
	return slices.Compact(comparers)
}

// flagSetter returns the instruction of its block that last set flags before a test which needs them, or nil.
func (f *code) flagSetter(test *program.Instruction) (setter *program.Instruction) {
	if f.Meaning(test).TestsItself() {
		return nil
	}
	for flag := range ir.FlagSlots.All() {
		if from := f.definition(test, flag); from != nil && (setter == nil || from.Addr > setter.Addr) {
			setter = from
		}
	}
	return setter
}

// testsOf returns the instructions of its block that depend on a comparison, grouped by the condition that
// they test, either way round.
func (f *code) testsOf(compare *program.Instruction) (groups [][]*program.Instruction) {
	if f.Meaning(compare).TestsItself() {
		return [][]*program.Instruction{{compare}}
	}
	_, after := f.around(compare)
	for i := range after {
		in := &after[i]
		if tested := f.Form(in).Cond; tested != isa.Always && in.Reads.Overlaps(ir.FlagSlots) {
			group := slices.IndexFunc(groups, func(tests []*program.Instruction) bool { return f.Form(tests[0]).Cond|1 == tested|1 })
			if group < 0 {
				group, groups = len(groups), append(groups, nil)
			}
			groups[group] = append(groups[group], in)
		}
		if f.Changes(in).Overlaps(ir.FlagSlots) {
			break
		}
	}
	return groups
}

// isAbove reports whether a comparison's second operand is itself above the boundary, as with < and >=.
func isAbove(tested isa.Cond) bool { return tested.TestsSign() || tested.Is(ir.Below, ir.AboveOrEqual) }

func isUnsigned(tested isa.Cond) bool {
	return tested.Is(ir.Below, ir.AboveOrEqual, ir.Above, ir.BelowOrEqual)
}
