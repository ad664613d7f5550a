package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file tells what a compiler does with a value from what a programmer would.

// testsRemainder reports whether a comparison is "x % n == 0", done as a product and a large limit.
func (f *code) testsRemainder(compare comparison) bool {
	product := f.definition(compare.Instruction, compare.left)
	return product != nil && f.multiplies(product) && compare.limit >= 1<<24 && compare.limit < 1<<31
}

// startsEquality reports whether an instruction takes the difference of two values, which the next turns
// into the truth of "a == b".
func (f *code) startsEquality(in *program.Instruction) bool {
	return (f.Values().Sums(in) || f.Meaning(in).Is(ir.Xor)) && f.onlyUsedBy(in, func(user *program.Instruction) bool {
		return !user.Conditional && f.Meaning(user).TestsItself() && f.Form(user).Cond.Is(ir.Equal, ir.NotEqual) && f.operands(user).Len() == 1
	})
}

// multiplies reports whether an instruction gives the lower word of a product, with or without a sum.
func (f *code) multiplies(in *program.Instruction) bool {
	meaning := f.Meaning(in)
	return meaning.Has(meaning.Result, ir.Mul) && f.madeOf(in, ir.Mul, ir.Add)
}

// adds reports whether an instruction's result is a sum of registers, scaled or not, or adds a constant.
func (f *code) adds(in *program.Instruction) bool {
	isSum := f.Meaning(in).Is(ir.Add) || f.Form(in).Constant.Role == isa.Addend && f.isCopy(in)
	return isSum && f.madeOf(in, ir.Add, ir.Shl, ir.Shr, ir.Sar) && !f.Form(in).Constant.Negated
}

// formsAddress reports whether an instruction's result only goes into addresses.
func (f *code) formsAddress(in *program.Instruction) bool {
	const longestSum = 4
	var only func(in *program.Instruction, depth int) bool
	only = func(in *program.Instruction, depth int) bool {
		return f.onlyUsedBy(in, func(user *program.Instruction) bool {
			if user.Role == program.RoleSwitch || f.Meaning(user).Addresses(f.destination(in)) {
				return true
			}
			return f.adds(user) && depth < longestSum && only(user, depth+1)
		})
	}
	return only(in, 0)
}

// isBase reports whether an instruction's result is used as a pointer.
func (f *code) isBase(in *program.Instruction) bool {
	return slices.ContainsFunc(f.users(in), func(user *program.Instruction) bool { return f.Meaning(user).Base == f.destination(in) })
}

// isOffset reports whether a constant is that of a member, which a short instruction must have in a register.
func (f *code) isOffset(in *program.Instruction) bool {
	users := f.users(in)
	indexes := len(users) > 0 && users[0].Block == in.Block && f.Meaning(users[0]).Addresses(f.destination(in))
	return indexes || !f.optimised() && f.formsAddress(in)
}

// wholeUsers returns those of a constant that an instruction starts, past the instruction that completes it.
func (f *code) wholeUsers(in *program.Instruction) (users []*program.Instruction) {
	for _, user := range f.users(in) {
		if f.completes(user, in) {
			users = append(users, f.wholeUsers(user)...)
		} else {
			users = append(users, user)
		}
	}
	return users
}

// isReciprocal reports whether a constant goes into a long multiply, as in a division by a constant.
// Its neighbours mostly divide just as well.
func (f *code) isReciprocal(in *program.Instruction) bool {
	return slices.ContainsFunc(f.wholeUsers(in), f.multipliesLong)
}

// softFloatSize returns the size of the numbers that a value is passed to the floating-point library as, or 0.
func (f *code) softFloatSize(in *program.Instruction) int {
	for _, user := range f.wholeUsers(in) {
		if parts := softFloat.FindStringSubmatch(f.CalleeOf(user)); parts != nil {
			return map[string]int{"f": 4, "s": 4, "d": 8}[parts[1]+parts[2]]
		}
	}
	return 0
}

// isTruthValue reports whether a constant is the 1 or 0 of a decision, which forcing that changes already.
func (f *code) isTruthValue(in *program.Instruction, value uint32) bool {
	return value <= 1 && (in.Conditional || slices.ContainsFunc(f.allDecisions(), func(d program.Decision) bool {
		return d.Kind == source.Other && (d.True == in.Addr || d.False == in.Addr) && f.givesTruthValue(&d)
	}))
}

func (f *code) givesTruthValue(decision *program.Decision) bool {
	return !f.optimised() && f.sets(decision.True, 1) && f.sets(decision.False, 0)
}

func (f *code) sets(address ir.Address, value uint32) bool {
	in := f.At(address)
	return in != nil && f.Meaning(in).Result == f.Terms.Word(value)
}

// isCast reports whether a shift is half of a left-right pair, which extends a narrow value, or one
// that spreads a sign, builds a constant or turns a count of leading zeros into `x == 0`.
func (f *code) isCast(in *program.Instruction) bool {
	pairs := func(left, right *program.Instruction) bool {
		first, there, _ := f.Meaning(left).Shift()
		second, back, _ := f.Meaning(right).Shift()
		return f.isShift(left) && f.isShift(right) && first == ir.Shl && second != ir.Shl && there == back && there >= 16
	}
	kind, amount, _ := f.Meaning(in).Shift()
	if source := f.definition(in, f.operands(in).First()); source != nil {
		if f.Meaning(source).Is(ir.Clz) && kind == ir.Shr && amount == 5 || pairs(source, in) || f.startsConstant(source) {
			return true
		}
	}
	return amount == 31 || amount == 63 || slices.ContainsFunc(f.users(in), func(user *program.Instruction) bool { return pairs(in, user) })
}
