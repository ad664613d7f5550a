package mutator

import (
	"math"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file finds where a constant is written that the code puts in a register. An optimiser makes it anywhere
// before its use, often on no line, and once for several statements.

// A madeConstant is a number in a register, before and after a change.
type madeConstant struct {
	first, last *program.Instruction
	old, number uint64
	// users read it, or a copy of it, as it is. isJoined says that it also becomes one of several values that a register may have.
	users    []*program.Instruction
	copies   []*program.Value
	isJoined bool
}

// constantMadeBy follows a constant to the instruction that completes it.
func (f *conditions) constantMadeBy(in *program.Instruction, v *variant) (c madeConstant, ok bool) {
	number := func(v *variant, in *program.Instruction) (uint64, bool) {
		if slot := f.destination(in); slot != program.NoSlot && in.Role == program.RolePlain {
			low, isConstant := f.Terms.Constant(v.result(in, slot))
			if isConstant && in.Writes.Has(slot+1) {
				high, _ := f.Terms.Constant(v.result(in, slot+1))
				low |= high << 32
			}
			return low, isConstant
		}
		return 0, false
	}
	c.first, c.last = in, in
	if _, isConstant := number(f.variantOf(nil), in); !isConstant {
		return c, false
	}
	for users := f.users(in); len(users) == 1 && users[0].Addr > c.last.Addr && !users[0].Accesses(); users = f.users(c.last) {
		_, copies := f.Meaning(users[0]).Copies()
		if _, goesOn := number(f.variantOf(nil), users[0]); copies || !goesOn {
			break
		}
		c.last = users[0]
	}
	c.old, ok = number(f.variantOf(nil), c.last)
	if c.number, _ = number(v, c.last); !ok || c.number == c.old {
		return c, false
	}
	return f.followConstant(c), true
}

// followConstant finds the uses of one.
func (f *origins) followConstant(c madeConstant) madeConstant {
	c.copies = []*program.Value{f.Values().Result(c.last)}
	for i := 0; i < len(c.copies); i++ {
		c.isJoined = c.isJoined || c.copies[i].IsJoined() || c.last.Conditional
		for _, reader := range c.copies[i].Readers() {
			if f.isCopy(reader) && !reader.Writes.Overlaps(ir.FlagSlots.Intersect(reader.LiveOut)) {
				c.copies = appendNew(c.copies, f.Values().Result(reader))
			} else if f.mayChoose(reader, c.copies[i].Slot) {
				c.copies, c.isJoined = appendNew(c.copies, f.Values().Result(reader)), true
			} else if !reader.Calls() || f.mayTake(reader, c.copies[i].Slot) {
				c.users = append(c.users, reader)
			}
		}
	}
	return c
}

// mayTake is false for a register that only happens to hold something at a call.
func (f *origins) mayTake(call *program.Instruction, slot ir.Slot) bool {
	e, index := f.callOf(call), slices.Index(f.Convention().Arguments, slot)
	return e == nil || index >= 0 && index < 2*len(e.Parts)-1 || f.Convention().Float.Has(slot)
}

func (f *conditions) faultOfConstant(c madeConstant, v *variant) (written.Change, bool) {
	if change, ok := f.faultOfFloat(c); ok {
		return change, true
	}
	if e := f.constantHandedOn(c); e != nil {
		number := e.Number + int64(int32(c.number-c.old))
		if !e.IsKnown && f.isPartOf(e, c) {
			return written.Change{}, false
		}
		if !e.IsKnown {
			return e.OtherNumber(int64(int32(c.old)), int64(int32(c.number)))
		}
		return written.Fault{Expr: e, Kind: written.OtherNumber, Number: number}.Change()
	}
	var agreed written.Change
	for _, user := range c.users {
		change, ok := f.faultOfResult(user, v)
		if !ok && change.Expr == nil {
			change, ok = f.faultOfFactor(user, c)
		}
		if !ok || c.isJoined || agreed.Expr != nil && (change.Place != agreed.Place || change.Sentence != agreed.Sentence) {
			return written.Change{}, false
		}
		agreed = change
	}
	return agreed, agreed.Expr != nil
}

// isPartOf reports whether the low word of a register may not be all of an expression's value.
func (f *origins) isPartOf(e *written.Expr, c madeConstant) bool {
	taken := e.TakenAs()
	if taken == nil {
		return !isa.FitsWord(c.old)
	}
	return taken.Is(objfile.TypeFloat) || taken.Size > uint64(f.Convention().Word.Bytes()) || !isa.FitsWord(c.old)
}

// faultOfFactor finds the only constant of a statement by which an instruction or the run-time multiplies or divides.
func (f *conditions) faultOfFactor(user *program.Instruction, c madeConstant) (written.Change, bool) {
	operators := []string{"*"}
	if name := f.CalleeOf(user); isRuntimeSupport(name) && (strings.Contains(name, "div") || strings.Contains(name, "mod")) {
		operators = []string{"/", "%"}
	} else if !f.multiplies(user) {
		return written.Change{}, false
	}
	found := slices.DeleteFunc(f.exprsAt(user), func(e *written.Expr) bool {
		return !e.IsKnown || !e.IsConstant() || uint64(e.Number) != c.old || e.Outer == nil || e.Outer.Operator() == "" || e.Outer.IsFloating()
	})
	if len(found) != 1 || !slices.Contains(operators, found[0].Outer.Operator()) || user.Calls() && found[0] != found[0].Outer.Parts[1] {
		return written.Change{}, false
	}
	if user.Calls() && f.givesQuotientAndRemainder(found[0]) {
		return written.Change{}, false
	}
	return written.Fault{Expr: found[0], Kind: written.OtherNumber, Number: int64(c.number)}.Change()
}

// givesQuotientAndRemainder reports whether a division has a neighbour with the same operands, which one call may serve too.
func (f *origins) givesQuotientAndRemainder(divisor *written.Expr) bool {
	const reach = 2
	return slices.ContainsFunc(neighboursOf(divisor.Statement, reach), func(s *written.Statement) bool {
		return s.Has(func(e *written.Expr) bool {
			divides := e.Operator() == "/" || e.Operator() == "%"
			return divides && e != divisor.Outer && e.Parts[1].Shape == divisor.Shape && e.Parts[0].Shape == divisor.Outer.Parts[0].Shape
		})
	})
}

// faultOfResult finds the fault of a test or an operation that some edits have changed, or whose operand they have.
func (f *conditions) faultOfResult(in *program.Instruction, v *variant) (written.Change, bool) {
	const longestChain = 4
	for at, count := in, 0; count < longestChain; count++ {
		tests := f.comparedFor[at]
		if len(tests) == 1 && (f.resultSlot(at) == program.NoSlot || tests[0].comparer == tests[0].last() || len(f.users(at)) == 0) {
			if change, ok := f.faultOfTest(tests[0], v); ok {
				return change, true
			}
		}
		next := f.nextStep(at)
		if next == nil {
			break
		}
		at = next
	}
	return f.faultOfOperation(in, v)
}

// nextStep returns the only instruction that uses what one gives, or nil.
func (f *origins) nextStep(in *program.Instruction) *program.Instruction {
	slot := f.resultSlot(in)
	if slot == program.NoSlot {
		slot = in.Writes.Intersect(f.Convention().FloatFlags).First()
	}
	if slot == program.NoSlot {
		return nil
	}
	if users := f.Values().Users(f.Values().Out(in, slot)); len(users) == 1 {
		return users[0]
	}
	return nil
}

// isHandedOn reports whether a constant is assigned, passed or returned as it is.
func isHandedOn(e *written.Expr) bool {
	if !e.IsConstant() {
		return false
	}
	consumer, given := e.Consumer()
	if consumer == nil {
		return e.Statement.Role == source.Returns
	}
	if consumer.Kind == source.Opaque || consumer.Kind == source.List {
		return true
	}
	return given != consumer.Parts[0] && (consumer.Assigns() && consumer.Operator() == "" || consumer.Kind == source.Call) || given != e && given.Kind == source.Choice
}

// constantHandedOn returns the constant that is assigned, passed or returned by way of a register, or nil.
func (f *conditions) constantHandedOn(c madeConstant) (best *written.Expr) {
	const leastScore = 3
	statements := f.statementsOf(append([]*program.Instruction{c.first, c.last}, c.users...)...)
	for _, user := range c.users {
		for _, a := range f.assignmentsOf(user) {
			statements = appendNew(statements, a.Statement)
		}
	}
	var candidates []*written.Expr
	for _, s := range statements {
		for _, e := range s.Exprs {
			if isHandedOn(e) && (!e.IsKnown || f.hasValue(e, c.old)) {
				candidates = append(candidates, e)
			}
		}
	}
	for _, frame := range f.Object.Frames(c.last.Addr) { // it may be an argument of an inlined call
		if alike := f.constantsOf(f.bodies[frame.Declared])[uint32(c.old)]; f.optimised() && len(alike) <= 64 {
			candidates = appendNew(candidates, alike...)
		}
	}
	bestScore := leastScore - 1
	for _, e := range candidates {
		switch score := f.evidenceFor(e, c); {
		case score > bestScore:
			best, bestScore = e, score
		case score == bestScore:
			best = nil
		}
	}
	return best
}

// hasValue reports whether a constant is a number, as far as the place that it goes to has bits.
func (f *origins) hasValue(e *written.Expr, number uint64) bool {
	consumer, _ := e.Consumer()
	if consumer != nil && consumer.Assigns() && consumer.Type.Is(objfile.TypeFloat) || e.Type.Is(objfile.TypeFloat) {
		return false
	}
	return uint32(e.Number) == uint32(number) || consumer != nil && consumer.Assigns() && written.Convert(e.Number, consumer.Type) == written.Convert(int64(number), consumer.Type)
}

// constantsOf returns a function's known constants that are handed on, by their lower words.
func (f *origins) constantsOf(body *written.Body) map[uint32][]*written.Expr {
	if f.constants[body] == nil && body != nil {
		f.constants[body] = map[uint32][]*written.Expr{}
		for _, e := range body.Exprs {
			if e.IsKnown && isHandedOn(e) && f.hasValue(e, uint64(e.Number)) {
				f.constants[body][uint32(e.Number)] = append(f.constants[body][uint32(e.Number)], e)
			}
		}
	}
	return f.constants[body]
}

// evidenceFor is 0 if some use of the register has it from elsewhere.
func (f *conditions) evidenceFor(e *written.Expr, c madeConstant) (score int) {
	consumer, given := e.Consumer()
	isVariable := consumer != nil && consumer.Assigns() && consumer.Parts[0].IsLocal()
	if f.isIn(c.first, e.Statement) || f.isIn(c.last, e.Statement) {
		score = 1 + int(ir.Truth(len(f.siteOf(c.last).statements) == 1 || !f.optimised()))
	}
	if t := f.testOf[c.last]; t != nil && t.clause != nil && e.Statement.Parent == t.clause.Statement() {
		score += 2
	}
	isHeld := isVariable && f.holds(consumer.Parts[0], c)
	var isTaken bool
	for _, user := range c.users {
		switch taker := f.takerOf(user, c); {
		case taker == given:
			isTaken = true
		case c.isJoined && isTwinStore(taker, e): // statements that differ only in their constants share a store
			isTaken = true
		case taker != nil && taker.IsFixed:
			return 0
		case isVariable && f.continues(user, e), f.isIn(user, e.Statement) && (consumer != nil && !consumer.Assigns() && (user.Stored > 0 || !consumer.IsCall()) || hasAnyPrefix(f.CalleeOf(user), "mem")):
			score = max(score, 1) + int(ir.Truth(score == 2 || !isVariable))
		case user.Stored > 0 && f.usesFrame(user) && f.assignmentsOf(user) == nil: // it is kept for later
		case f.siteOf(user).body != e.Body() && f.isInlinedCall(consumer):
			score = max(score, 1) + 2*int(ir.Truth(f.isInlinedAt(user, consumer)))
		default:
			return 0
		}
	}
	isWorkedOn := func(user *program.Instruction) bool {
		return len(f.comparedFor[user]) > 0 || f.Meaning(user).Is(ir.Xor)
	}
	if consumer == nil && e.Body().Subprogram == f.scope.Bodies[0] && f.optimised() && slices.ContainsFunc(f.users(c.last), isWorkedOn) {
		return 0 // what a function goes on to test or to invert is not its result
	}
	isReturned := consumer == nil && (c.users == nil || !f.optimised())
	if isReturned && e.Body().Subprogram == f.scope.Bodies[0] && c.isIn(f.Convention().Results[0]) && c.users == nil {
		score++
	}
	switch {
	case isTaken:
		score += 4
	case isHeld:
		score += 2 + 2*int(ir.Truth(c.isJoined && f.isBeside(c.last, e.Statement)))
	case !f.optimised() && (isReturned || given != e), c.isJoined && (isVariable || score == 2 || isReturned || given != e || f.isInlinedCall(consumer)):
		score++
	}
	if e.IsKnown && len(f.constantsOf(e.Body())[uint32(e.Number)]) == 1 && (c.isJoined || score > 0) {
		score += 1 + int(ir.Truth(e.Number < -1 || e.Number > 1))
	}
	if !e.IsKnown {
		score--
	}
	return score
}

// isBeside reports whether a statement is near the line table's place for an instruction. Those of a run of
// plain statements share their constants, and so their places.
func (f *origins) isBeside(in *program.Instruction, s *written.Statement) bool {
	const longestRun = 5
	if slices.Contains(f.statementsNear(in, 1), s) {
		return true
	}
	before, after := f.around(in)
	return slices.ContainsFunc(slices.Concat(before, after), func(other program.Instruction) bool {
		return slices.ContainsFunc(f.siteOf(f.At(other.Addr)).statements, func(near *written.Statement) bool { return near.IsInRunWith(s, longestRun) })
	})
}

// isTwinStore reports whether two different constants are assigned to places of the same words.
func isTwinStore(taker, e *written.Expr) bool {
	if taker == nil || !taker.IsKnown || !e.IsKnown || taker.Number == e.Number || taker.Statement == nil || taker.Body() != e.Body() {
		return false
	}
	first, _ := taker.Consumer()
	second, _ := e.Consumer()
	return first != nil && second != nil && first.Assigns() && second.Assigns() && first.Parts[0].Shape == second.Parts[0].Shape
}

func (c madeConstant) isIn(slot ir.Slot) bool {
	return slices.ContainsFunc(c.copies, func(value *program.Value) bool { return value.Slot == slot })
}

func (f *origins) isInlinedCall(e *written.Expr) bool {
	return e != nil && e.Kind == source.Call && slices.ContainsFunc(f.scope.Bodies[1:], func(body *objfile.Subprogram) bool { return isCallTo(e, body.Name()) })
}

// isInlinedAt reports whether an instruction is of the copy that was made for one call.
func (f *origins) isInlinedAt(in *program.Instruction, call *written.Expr) bool {
	return slices.ContainsFunc(f.Object.Frames(in.Addr), func(frame objfile.Frame) bool { return call.IsAt(frame.CalledAt) || call.Parts[0].IsAt(frame.CalledAt) })
}

// takerOf returns the value of the source that a store or a call takes from a constant's register, or nil.
func (f *origins) takerOf(user *program.Instruction, c madeConstant) (taker *written.Expr) {
	isOurs := func(slot ir.Slot) bool {
		return slot != program.NoSlot && slices.Contains(c.copies, f.Values().In(user, slot))
	}
	var takers []*written.Expr
	for _, a := range f.assignmentsOf(user) {
		access, skipped := f.storeOf(user, a)
		if slices.ContainsFunc(c.copies, func(value *program.Value) bool {
			return isOurs(value.Slot) && f.Meaning(user).Uses(access.Value, value.Slot)
		}) {
			if takers = append(takers, a.Parts[len(a.Parts)-1]); skipped != 0 || f.isUpperWord(user, a, c) {
				takers = append(takers, nil)
			}
		}
	}
	if user.Calls() && f.callOf(user) != nil {
		call := f.callOf(user)
		for _, argument := range call.Parts[1:] {
			if slot, isKnown := f.argumentIn(call, argument); isKnown && isOurs(slot) {
				takers = append(takers, argument)
			}
		}
		// What else is passed first, as the place of a result is, moves the others.
		if fitting := slices.DeleteFunc(slices.Clone(call.Parts[1:]), func(e *written.Expr) bool { return !e.IsKnown || uint32(e.Number) != uint32(c.old) }); len(fitting) == 1 && len(takers) <= 1 {
			takers = fitting
		}
	}
	switch {
	case len(takers) == 0:
		return nil
	case len(takers) > 1:
		return &written.Expr{IsFixed: true}
	}
	for taker = takers[0]; taker.Is(source.Assign, "="); {
		taker = taker.Parts[1]
	}
	return taker
}

// isUpperWord reports whether a store has a constant's register for the upper half of a 64-bit assignment.
func (f *origins) isUpperWord(store *program.Instruction, a assignment, c madeConstant) bool {
	if !f.isWide(a.Type) {
		return false
	}
	start := f.printOf(f.Values().At(store, f.lowestStore(store)))
	isUpper := !slices.Contains(f.addressesOf(a.Parts[0], store), start.plus(a.offset))
	return isUpper || len(f.Meaning(store).Stores) > 1 && slices.ContainsFunc(c.copies, func(value *program.Value) bool {
		return f.Meaning(store).Uses(f.Meaning(store).Stores[len(f.Meaning(store).Stores)-1].Value, value.Slot)
	})
}

// holds reports whether a variable is in a constant's register where its block ends, just after that, or where it is used.
func (f *origins) holds(variable *written.Expr, c madeConstant) bool {
	for _, value := range c.copies {
		block := &f.Blocks[value.From.Block]
		places := []*program.Instruction{f.At(value.From.End()), block.Last()}
		for _, edge := range block.Successors {
			places = append(places, &f.Blocks[edge.To].Instructions[0])
		}
		if value.IsJoined() {
			places = append(places, f.Values().Users(value)...)
		}
		for _, in := range places {
			if in != nil && f.isInRegister(variable, value.Slot, in) && (in.Block != value.From.Block || f.Values().In(in, value.Slot) == value) {
				return true
			}
		}
	}
	return false
}

func (f *origins) isInRegister(variable *written.Expr, slot ir.Slot, at *program.Instruction) bool {
	return slices.ContainsFunc(variable.Names, func(name *objfile.Name) bool {
		return slices.ContainsFunc(f.locationsOf(name), func(l objfile.Location) bool {
			isThere := l.Base == objfile.FromRegister && !l.InMemory && l.Offset == 0 && f.Convention().Debug[l.Register] == slot
			return isThere && l.Start <= at.Addr && at.Addr <= l.End
		})
	})
}

// faultOfFloat finds a floating-point constant by its bits, or by those of its upper word.
func (f *origins) faultOfFloat(c madeConstant) (written.Change, bool) {
	var found *written.Expr
	var value float64
	var size int
	statements := f.statementsOf(append([]*program.Instruction{c.first, c.last}, c.users...)...)
	if f.optimised() {
		statements = appendNew(statements, f.statementsNear(c.last, 1)...)
	}
	for _, s := range statements {
		for _, e := range s.Exprs {
			other, ownSize, fits := otherFloat(e, c)
			isApart := func(user *program.Instruction) bool {
				return len(f.siteOf(user).statements) > 0 && !f.isIn(user, s) && !f.continues(user, e)
			}
			switch {
			case !fits || f.optimised() && slices.ContainsFunc(c.users, isApart):
			case found != nil && f.isIn(c.last, found.Statement) == f.isIn(c.last, s):
				return written.Change{}, false
			case found == nil:
				found, value, size = e, other, ownSize
			}
		}
	}
	if found == nil {
		return written.Change{}, false
	}
	return found.OtherFloat(value, size)
}

func otherFloat(e *written.Expr, c madeConstant) (value float64, size int, fits bool) {
	if !e.IsKnown || !e.IsConstant() {
		return 0, 0, false
	}
	t := e.TakenAs()
	if !t.Is(objfile.TypeFloat) {
		return 0, 0, false
	}
	switch bits := math.Float64bits(e.AsFloat()); {
	case t.Size == 4 && c.old == uint64(math.Float32bits(float32(e.AsFloat()))):
		return float64(math.Float32frombits(uint32(c.number))), 4, true
	case t.Size == 8 && c.old == bits && (bits != 0 || c.number>>32 != 0):
		return math.Float64frombits(c.number), 8, true
	case t.Size == 8 && c.old == bits>>32:
		return math.Float64frombits(c.number<<32 | bits&math.MaxUint32), 8, true
	}
	return 0, 0, false
}
