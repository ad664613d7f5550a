package mutator

import (
	"cmp"
	"fmt"
	"math"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/program"
)

// proposeDefault makes the faults that a programmer could have made: a wrong condition, operator or
// constant, or a missing statement.
func (g *generator) proposeDefault() {
	cleanup := g.cleanupBlocks()
	for _, p := range g.settled {
		if !cleanup[g.At(p.steps[0].Address).Block] {
			g.add(p)
		}
	}
	g.missingCases()
	g.wrongDecisions(cleanup)
	g.inSequence = g.wrongSequences(cleanup)
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if in.Validity != isa.Defined || cleanup[in.Block] || g.isPlumbing(in) || g.dispatches(in) {
			continue
		}
		switch result := g.destination(in); {
		case in.Calls():
			g.wrongCall(in)
		case in.Stored > 0:
			g.missingStore(in)
		case in.Loaded > 0:
			g.wrongPooledFloat(in)
		case g.Convention().Float.Has(result):
			g.wrongVectorOperation(in)
		case g.startsEquality(in), g.Values().InvertsTruth(in):
		case in.LiveOut.Has(result) && !g.inSequence[in] && !g.buildsConstant(in):
			g.wrongOperation(in)
			g.wrongConstant(in)
			fallthrough
		default:
			g.wrongComparison(in)
		}
	}
	for i := range g.Literals {
		g.wrongLiteral(&g.Literals[i])
	}
	if g.hasSource {
		g.proposeMerged(cleanup)
	}
}

// proposeMerged adds the faults of the source that changing one instruction has not given.
func (g *generator) proposeMerged(cleanup []bool) {
	for i := range g.Instructions {
		in := &g.Instructions[i]
		if g.siteOf(in).body == nil || in.Validity != isa.Defined || cleanup[in.Block] || in.Writes.Has(g.Convention().Stack) {
			continue
		}
		g.sharedSums(in)
		g.wrongStoredZero(in)
		g.missingFrameStore(in)
		if g.sharedConstants(in); g.isCopy(in) {
			g.copiedConstant(in)
		} else if in.Accesses() {
			g.wrongStep(in)
		}
	}
	for _, t := range g.tests {
		g.sharedBoundaries(t)
		g.countedBoundaries(t)
	}
	g.missingInlinedCalls()
	g.unifyCopies()
}

// slipOf proposes the operator that a programmer is most likely to write in place of an instruction's.
func (f *code) slipOf(in *program.Instruction) proposal {
	if form := f.Form(in); form.Slip != "" {
		return one(in, form.Operator+"->"+form.Slip)
	}
	return proposal{}
}

// withConstant proposes another value for an instruction's constant.
func (f *code) withConstant(in *program.Instruction, value any) proposal {
	return one(in, fmt.Sprint(f.Form(in).Constant.Mutator, value))
}

func (g *generator) wrongOperation(in *program.Instruction) {
	meaning, constant := g.Meaning(in), g.Form(in).Constant
	scales := g.isShift(in) || meaning.Is(ir.Select) || meaning.Is(ir.Shl) || meaning.Is(ir.Shr) || meaning.Is(ir.Sar) || g.multiplies(in)
	switch {
	case g.Form(in).Slip == "", g.startsConstant(in), g.usesCarry(in), g.isByteCast(in), meaning.TestsItself():
		return
	case constant.Role == isa.Addend && g.isCopy(in): // it only sets the flags
		return
	case g.isShift(in) && g.isCast(in), constant.Role == isa.Amount && (constant.Value == 31 || constant.Value == 63):
		return
	case (scales || g.adds(in) && constant.Role != isa.Addend) && g.formsAddress(in):
		return
	}
	p := g.slipOf(in)
	if before := g.definition(in, g.operands(in).First()); before != nil && g.restOfAddend(before) == in {
		return
	} else if rest := g.restOfAddend(in); rest != nil {
		p.steps, p.sentence = append(p.steps, g.slipOf(rest).steps...), "`+` behaves as `-`"
		if constant.Negated {
			p.sentence = "`-` behaves as `+`"
		}
	}
	operators := map[string]string{"add": "`+` behaves as `-`", "sub": "`-` behaves as `+`"}[g.Form(in).Operator]
	if g.carries[in] && operators != "" {
		p.sentence = "in its lower word, the 64-bit " + operators
	}
	if upperHalf := g.carryUser(in); upperHalf != nil {
		// One 64-bit operation in the source.
		if operators == "" || g.Form(upperHalf).Slip == "" {
			return
		}
		p.steps, p.sentence = append(p.steps, g.slipOf(upperHalf).steps...), "the 64-bit "+operators
		if upperHalf.Reads.Has(meaning.Destination) { // "subs r3, r0, #1; sbcs r0, r3" is r0 != 0
			p.sentence = "a truth value is computed wrongly"
		}
	}
	g.addIfLive(p)
}

// restOfAddend returns the instruction that adds the low bits of a constant whose upper ones another has added, or nil.
func (f *code) restOfAddend(in *program.Instruction) *program.Instruction {
	const lowBits = 1 << 12
	upper := f.Form(in).Constant
	if f.Convention().Word != ir.I64 || upper.Role != isa.Addend || upper.Value == 0 || upper.Value%lowBits != 0 || len(f.users(in)) != 1 {
		return nil
	}
	user := f.users(in)[0]
	if rest := f.Form(user).Constant; rest.Role != isa.Addend || rest.Value >= lowBits || rest.Negated != upper.Negated {
		return nil
	}
	return user
}

func (f *code) isByteCast(in *program.Instruction) bool {
	constant := f.Form(in).Constant
	return constant.Role == isa.Mask && constant.Value == 0xff && !constant.Negated && f.Meaning(in).Is(ir.And)
}

func (f *code) usesCarry(in *program.Instruction) bool {
	meaning := f.Meaning(in)
	return meaning.Has(meaning.Result, ir.Condition) && (meaning.Is(ir.Add) || meaning.Is(ir.Sub))
}

// carryUser returns the instruction that continues an addition or subtraction in the next word, or nil.
func (f *code) carryUser(in *program.Instruction) *program.Instruction {
	if !in.Writes.Has(ir.SlotV) {
		return nil
	}
	for _, user := range f.Values().Users(f.Values().Out(in, ir.SlotC)) {
		if f.usesCarry(user) && f.definition(user, ir.SlotC) == in {
			return user
		}
	}
	return nil
}

func (g *generator) wrongConstant(in *program.Instruction) {
	change := func(value uint32) { g.addIfLive(g.withConstant(in, value)) }
	switch constant := g.Form(in).Constant; constant.Role {
	case isa.Whole, isa.Part:
		if g.startsConstant(in) && !g.wrongWideConstant(in) && !g.wrongFloat(in) && g.isProgrammersConstant(in) {
			g.wrongNumber(in)
		}
	case isa.Addend:
		if p := g.withConstant(in, constant.Value+1); constant.Value > 1 && !g.isBase(in) && (constant.Value%4 != 0 || !g.formsAddress(in)) {
			p.ifWritten = constant.Value%4 == 0 // it may be an offset
			g.addIfLive(p)
		}
	case isa.Mask:
		if fewer := constant.Value & (constant.Value - 1); fewer != 0 && !g.isByteCast(in) {
			change(fewer)
		}
	case isa.Amount:
		if g.isShift(in) && !g.isCast(in) && !g.formsAddress(in) {
			change(constant.Value + 1)
		}
	case isa.Width:
		change(constant.Value - 1)
	case isa.Position:
		change(constant.Value ^ 1)
	}
}

// wrongNumber changes the lower part of the constant that an instruction starts.
func (g *generator) wrongNumber(in *program.Instruction) {
	isTruth := g.isTruthValue(in, g.Form(in).Constant.Value)
	if users := g.users(in); in.Upper && len(users) == 1 && g.completes(users[0], in) {
		in = users[0]
	}
	constant := g.Form(in).Constant
	step := nearby(constant.Value) - constant.Value
	if whole, known := g.constantFrom(in); known && constant.Role == isa.Addend {
		step = nearby(whole) - whole
	}
	if above, limits := g.limitsItsUser(in); limits { // the other way is a mutant of the comparison
		step = 1 - 2*uint32(ir.Truth(above))
	}
	if constant.Role == isa.Addend && constant.Negated {
		step = -step
	}
	p := g.wordConstant(g.withConstant(in, constant.Value+step), in)
	p.ifWritten = isTruth
	g.addIfLive(p)
}

// limitsItsUser reports whether a constant is only the limit of one ordered comparison that needs no
// flags, and if so whether it is itself above the boundary.
func (f *code) limitsItsUser(in *program.Instruction) (above, limits bool) {
	users := f.users(in)
	if len(users) != 1 || !f.Meaning(users[0]).TestsItself() {
		return false, false
	}
	compare, _ := f.comparisonAt(users[0])
	tested := f.Form(users[0]).Cond
	_, ordered := tested.Boundary(false)
	return isAbove(tested) == (compare.right == f.destination(in)), ordered
}

// nearby returns a constant's neighbour. A truth value stays one, and a byte a byte.
func nearby(value uint32) uint32 {
	if value == 1 || value&0xff == 0xff {
		return value - 1
	}
	return value + 1
}

// isProgrammersConstant reports whether a constant that is put in a register is likely to be in the source.
func (g *generator) isProgrammersConstant(in *program.Instruction) bool {
	if users := g.users(in); len(users) == 1 && takesNoTestableArgument(g.CalleeOf(users[0])) {
		return false
	}
	if whole, ok := g.wordFrom(in); ok && g.isBase(whole.last) {
		return false
	}
	placesData := g.adjustsFrame(in) || g.isBase(in) || g.isOffset(in)
	servesArithmetic := g.isReciprocal(in) || g.softFloatSize(in) != 0 || g.mayBeNonFinite(in)
	return !placesData && !servesArithmetic
}

func (g *generator) wrongVectorOperation(in *program.Instruction) {
	switch constant := g.Form(in).Constant; {
	case !in.Writes.Intersect(g.Convention().Float).Overlaps(in.LiveOut):
	case constant.Role == isa.Float:
		value := 2 * constant.Float
		if math.Abs(value) > float64(constant.Value) {
			value /= 4
		}
		g.add(g.withConstant(in, value))
	case constant.Role == isa.Amount:
		g.add(g.withConstant(in, cmp.Or(constant.Value-1, 2)))
	case g.Form(in).Slip == "":
		g.wrongFilledFloat(in)
	default:
		g.add(g.slipOf(in))
	}
}

func (g *generator) wrongLiteral(literal *program.Literal) {
	if literal.Address || len(literal.Readers) == 0 || !g.function().Contains(literal.Addr) {
		return
	}
	reader := g.At(literal.Readers[0])
	value := literal.Value + 1
	switch {
	case reader == nil || g.reachesFrame[reader]:
		return
	case g.IsFloat(literal):
		value = doubled(literal.Value, literal.Size)
	case g.wrongDouble(literal), g.wrongFloat(reader), !g.isProgrammersConstant(reader):
		return
	case reader.Loaded == 4:
		g.add(g.wordConstant(proposal{steps: []edit.Step{edit.DataStep(literal.Addr, literal.Size, value)}}, reader))
		return
	}
	g.add(proposal{steps: []edit.Step{edit.DataStep(literal.Addr, literal.Size, value)}})
}

func (g *generator) missingStore(in *program.Instruction) {
	if g.destination(in) == program.NoSlot && g.At(in.End()) != nil { // an exclusive store also gives a status
		g.add(proposal{steps: []edit.Step{g.ConditionStep(in, isa.Never)}})
		g.missingMergedStores(in)
		g.missingSteppingStore(in)
	}
}

func (g *generator) wrongCall(call *program.Instruction) {
	var callee *program.Function
	if call.Direct {
		callee = g.Object.FunctionAt(call.To.PC())
	}
	switch name := g.CalleeOf(call); {
	case !isRuntimeSupport(name):
		g.missingCall(call, callee)
	case callee == nil:
	case isOutlined(name):
		g.missingOutlined(call, callee)
	default:
		g.wrongSoftFloat(call, append([]string{name}, callee.Aliases...))
	}
}

// wrongSoftFloat calls another function of the floating-point library. names are those of the callee.
func (g *generator) wrongSoftFloat(call *program.Instruction, names []string) {
	for _, slip := range softFloatSlips {
		for _, name := range names {
			if !slip.from.MatchString(name) {
				continue
			}
			p := one(call, "Target->"+slip.from.ReplaceAllString(name, slip.to))
			p.sentence = cmp.Or(slip.sentence, whenEqual)
			g.add(p)
		}
	}
}
