package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file finds the fault of an expression that a changed instruction is: the expression has the print of the
// code as it was, and with the fault it has that of the code as it is changed.

// mostLeaves bounds the values that an expression may be made of, to be matched.
const mostLeaves = 6

// An operation is the result of an instruction, before and after a change to it or to one that feeds it.
type operation struct {
	changed, in   *program.Instruction
	edits         []isa.Class
	before, after print
	// operands and constants are what it is made of, and hints the constants of its changed form.
	operands, constants []print
	hints               []uint32
}

// An operationMatch is a fault that an operation may be.
type operationMatch struct {
	fault written.Fault
	whole *written.Expr
	// old is the value of a constant that only the code shows.
	old   int64
	score int
}

// resultSlot returns the register that an instruction computes, or a call of the floating-point library.
func (f *origins) resultSlot(in *program.Instruction) ir.Slot {
	if in.Role == program.RoleCall {
		if _, isSoft := f.softCause(in, f.CalleeOf(in)); isSoft {
			return f.Convention().Results[0]
		}
		return program.NoSlot
	}
	if in.Role != program.RolePlain || in.Accesses() {
		return program.NoSlot
	}
	return f.destination(in)
}

// faultOfOperation looks at the result of an instruction, and then at those of the few that only carry it on.
func (f *origins) faultOfOperation(in *program.Instruction, v *variant) (written.Change, bool) {
	const longestChain = 4
	for at, count := in, 0; count < longestChain && f.resultSlot(at) != program.NoSlot; count++ {
		slot := f.resultSlot(at)
		if !f.isCopy(at) || at == in {
			before, after, isChoice := f.changedChoice(at, v)
			if !isChoice {
				before, after = f.variantOf(nil).result(at, slot), v.result(at, slot)
			}
			op := f.operationOf(in, at, before, after, v)
			if at == in && op.before.isConstant() && len(op.operands) > 1 && !in.Calls() {
				op = f.operationAlone(in, slot, v) // as for x - min(x, y), where the samples have all gone one way
			}
			best, isTied := f.matchOperation(op)
			if isTied || best.whole != nil {
				return f.wordOperation(best, at, isTied)
			}
		}
		users := f.Values().Users(f.Values().Out(at, slot))
		if len(users) != 1 {
			break
		}
		at = users[0]
	}
	return written.Change{}, false
}

func (f *origins) wordOperation(best operationMatch, at *program.Instruction, isTied bool) (written.Change, bool) {
	var change written.Change
	var ok bool
	switch {
	case isTied:
		return written.Change{}, false
	case best.fault.Kind == written.OtherOperator && maskTestOf(best.fault.Expr) != nil:
		return written.Change{}, false // `x | 4` for `x & 4` only forces its test
	case best.fault.Kind == written.OtherNumber && !best.fault.Expr.IsKnown:
		change, ok = best.fault.Expr.OtherNumber(best.old, best.fault.Number)
	default:
		change, ok = best.fault.Change()
	}
	return change, ok && f.servesOnly(at, best.whole)
}

func (f *origins) operationOf(changed, in *program.Instruction, before, after term.Term, v *variant) *operation {
	const mostParts = 12
	op := &operation{changed: changed, in: in, before: f.printOf(before), after: f.printOf(after)}
	for _, change := range v.edits {
		op.edits = append(op.edits, change.Class)
	}
	for _, source := range appendNew([]*program.Instruction{changed}, in) {
		for slot := range source.Reads.Intersect(f.Convention().General.Union(f.Convention().Float)).All() {
			if own := f.printIn(source, slot); !own.isConstant() {
				op.operands = appendNew(op.operands, own)
			}
		}
	}
	for _, part := range f.partsOf(before, mostParts)[1:] {
		if own := f.printOf(part); own.isConstant() {
			op.constants = appendNew(op.constants, own, constantPrint(-own[0]), constantPrint(^own[0]))
		} else if len(op.operands) < mostParts {
			op.operands = appendNew(op.operands, own)
		}
	}
	for _, part := range f.partsOf(after, mostParts) {
		if number, isConstant := f.Terms.Constant(part); isConstant {
			op.hints = append(op.hints, uint32(number))
		}
	}
	return op
}

// operationAlone takes an instruction's registers for values that have nothing to do with each other.
func (f *origins) operationAlone(in *program.Instruction, slot ir.Slot, v *variant) *operation {
	op := &operation{changed: in, in: in, edits: []isa.Class{v.edits[0].Class}, before: f.printOf(f.Meaning(in).Get(slot)), after: f.printOf(v.meaning(in).Get(slot))}
	for operand := range f.operands(in).All() {
		op.operands = append(op.operands, f.printOf(f.Register(operand)))
	}
	return op
}

func (f *origins) matchOperation(op *operation) (best operationMatch, isTied bool) {
	if op.before == op.after || op.before.isConstant() || op.after.isConstant() {
		return best, false
	}
	isFloating := f.IsFloating(op.in) || op.in.Calls()
	try := func(statements []*written.Statement, isOwn bool, guesses int) {
		for _, s := range statements {
			for _, e := range s.Exprs {
				if e.Operator() == "" || e.Type != nil && e.IsFloating() != isFloating {
					continue
				}
				if consumer, _ := e.Consumer(); guesses > 0 && consumer != nil && consumer.Compares() && !e.Assigns() && f.countsTurns(op.in) {
					continue
				}
				for _, match := range f.matchesOf(op, e, isOwn, guesses) {
					if match.score > best.score {
						best, isTied = match, false
					} else if match.score == best.score && match.fault != best.fault {
						takesSecond, isSettled := f.breakTie(best.fault.Expr, match.fault.Expr, op.changed)
						if isTied = isTied || !isSettled; takesSecond {
							best = match
						}
					}
				}
			}
		}
	}
	own := f.statementsOf(op.changed, op.in)
	if try(own, true, 0); f.optimised() && best.whole == nil {
		near := appendNew(f.statementsNear(op.in, 1), f.statementsOf(f.users(op.in)...)...)
		try(slices.DeleteFunc(near, func(s *written.Statement) bool { return slices.Contains(own, s) }), false, 0)
	}
	for guesses := 1; guesses <= 2 && best.whole == nil; guesses++ {
		try(own, true, guesses)
	}
	if best.whole != nil {
		f.claimed[best.fault.Expr] = op.changed
	}
	return best, isTied
}

// countsTurns reports whether an instruction adds a constant to what it gave on a loop's last turn.
func (f *code) countsTurns(in *program.Instruction) bool {
	slot := f.destination(in)
	return slot != program.NoSlot && f.Form(in).Constant.Role == isa.Addend && in.Reads.Has(slot) && slices.Contains(f.Values().In(in, slot).Sources(), f.Values().Result(in))
}

// goesWhereWritten reports whether a result is compared, passed or stored, and its expression is too.
func (f *origins) goesWhereWritten(in *program.Instruction, e *written.Expr) bool {
	consumer, _ := e.Consumer()
	return consumer != nil && in.Role == program.RolePlain && slices.ContainsFunc(f.Values().UsersPastCopies(in), func(user *program.Instruction) bool {
		compares := f.OnlyCompares(user) || f.Meaning(user).TestsItself()
		return compares && consumer.Compares() || user.Calls() && consumer.Kind == source.Call || user.Stored > 0 && consumer.Assigns()
	})
}

// leavesOf returns the different values that an expression is worked out from, down to a depth.
func leavesOf(e *written.Expr, depth int, leaves []*written.Expr) []*written.Expr {
	for _, part := range e.Parts {
		switch {
		case part.IsKnown:
		case part.Kind == source.Cast && !part.IsFixed:
			leaves = leavesOf(part, depth, leaves)
		case depth > 1 && part.Operator() != "" && !part.Assigns():
			leaves = leavesOf(part, depth-1, leaves)
		case !slices.ContainsFunc(leaves, func(leaf *written.Expr) bool { return leaf.Shape == part.Shape }):
			leaves = append(leaves, part)
		}
	}
	return leaves
}

// matchesOf tries an expression with its leaves as their variables' places show them, except for some that may be
// any of the operation's operands.
func (f *origins) matchesOf(op *operation, e *written.Expr, isOwn bool, guesses int) []operationMatch {
	const fullDepth = 8
	deep, shallow := leavesOf(e, fullDepth, nil), leavesOf(e, 1, nil)
	for i, leaves := range [][]*written.Expr{deep, shallow} {
		isTooMany := len(leaves) > mostLeaves || guesses > 0 && len(leaves) > 4-guesses
		if isTooMany || len(leaves) < guesses || i > 0 && slices.Equal(deep, shallow) {
			continue
		}
		search := operationSearch{origins: f, op: op, whole: e, leaves: leaves, prints: make([]print, len(leaves)), mask: significantBits(e)}
		search.isAllGuessed = guesses == 2
		search.score = scoreNamed - 4*guesses + 2*int(ir.Truth(isOwn))
		if search.choose(0, guesses); search.matches != nil {
			return search.matches
		}
	}
	return nil
}

// significantBits returns those of an expression's value that are kept.
func significantBits(e *written.Expr) uint32 {
	size := uint64(4)
	for ; e != nil && (e.Operator() != "" || e.Kind == source.Cast || e.Assigns()); e = e.Outer {
		if e.Type.Is(objfile.TypeSigned, objfile.TypeUnsigned) {
			size = min(size, e.Type.Size)
		}
	}
	return uint32(1<<(8*max(size, 1)) - 1)
}

type operationSearch struct {
	*origins
	op      *operation
	whole   *written.Expr
	leaves  []*written.Expr
	prints  []print
	mask    uint32
	score   int
	matches []operationMatch
	// isAllGuessed says that there are two leaves, and nothing but the result tells which is which.
	isAllGuessed bool
}

// choose gives a print to each leaf from one on, and guesses that of just so many.
func (s *operationSearch) choose(next, guesses int) {
	if next == len(s.leaves) {
		if guesses == 0 && s.gives(written.Fault{}, s.op.before) {
			s.findFault()
		}
		return
	}
	leaf := s.leaves[next]
	named := s.printsOf(leaf, s.op.in)
	if leaf.IsFixed {
		named = s.op.constants
	}
	for _, s.prints[next] = range named {
		s.choose(next+1, guesses)
	}
	if guesses == 0 || leaf.IsFixed {
		return
	}
	for _, guess := range s.op.operands {
		if s.prints[next] = guess; !slices.Contains(named, guess) {
			s.choose(next+1, guesses-1)
		}
	}
}

func (s *operationSearch) gives(fault written.Fault, wanted print) bool {
	var numbers [mostLeaves]uint32
	trial := written.Trial{Leaves: s.leaves, Numbers: numbers[:], Fault: fault}
	for lane := range wanted {
		for i := range s.leaves {
			numbers[i] = s.prints[i][lane]
		}
		if (uint32(trial.Assigned(s.whole))^wanted[lane])&s.mask != 0 || trial.Failed {
			return false
		}
	}
	return true
}

// findFault takes the first that fits. Any other that does is the same fault in other words.
func (s *operationSearch) findFault() {
	var operators, numbers []operationMatch
	var visit func(e *written.Expr)
	visit = func(e *written.Expr) {
		leaf := slices.IndexFunc(s.leaves, func(leaf *written.Expr) bool { return leaf.Shape == e.Shape })
		switch old := e.Number; {
		case e.IsFixed && !e.Outer.IsFloating():
			if leaf >= 0 {
				old = int64(int32(s.prints[leaf][0]))
			}
			for _, fault := range numberFaults(e, old, append(s.solved(e), s.op.hints...)) {
				numbers = append(numbers, operationMatch{fault: fault, old: old})
			}
		case leaf < 0 && !e.IsFixed:
			for _, fault := range e.OperatorFaults() {
				operators = append(operators, operationMatch{fault: fault})
			}
			for _, part := range e.Parts {
				visit(part)
			}
		}
	}
	visit(s.whole)
	// An operator that turns round a folded constant is no slip in one of its parts.
	if s.op.edits[0] == isa.Operator && s.Form(s.op.changed).Constant.Role == isa.Addend {
		numbers = nil
	}
	// One instruction has only half of an operation on two words.
	keepsOperator := !slices.Contains([]isa.Class{isa.Operator, isa.Condition, isa.AddWord}, s.op.edits[0]) && !s.op.changed.Calls()
	if keepsOperator || s.isWide(s.whole.Type) && len(s.op.edits) == 1 {
		operators = nil
	}
	for _, match := range append(operators, numbers...) {
		if !s.gives(match.fault, s.op.after) || s.dependsOnOrder(match.fault) {
			continue
		}
		at := s.siteOf(s.op.changed).Position
		match.whole, match.score = s.whole, s.score+int(ir.Truth(match.fault.Expr.IsAt(at) || match.fault.Expr.IsFixed && match.fault.Expr.Outer.IsAt(at)))
		match.score += int(ir.Truth(s.goesWhereWritten(s.op.in, s.whole)))
		s.matches = append(s.matches, match)
		return
	}
}

// dependsOnOrder reports whether a fault fits only for one of two guesses that are as good, as `-` in place of `+` does.
func (s *operationSearch) dependsOnOrder(fault written.Fault) bool {
	if !s.isAllGuessed {
		return false
	}
	slices.Reverse(s.prints)
	defer slices.Reverse(s.prints)
	return s.gives(written.Fault{}, s.op.before) && !s.gives(fault, s.op.after)
}

// solved returns the value that a constant must have to give the changed result, if the expression is linear in it.
func (s *operationSearch) solved(constant *written.Expr) []uint32 {
	atZero, _ := tried(s.whole, s.leaves, s.prints, written.Fault{Expr: constant, Kind: written.OtherNumber})
	atOne, _ := tried(s.whole, s.leaves, s.prints, written.Fault{Expr: constant, Kind: written.OtherNumber, Number: 1})
	for lane := range atZero {
		if slope := atOne[lane] - atZero[lane]; slope&1 != 0 {
			return []uint32{(s.op.after[lane] - atZero[lane]) * inverseOf(slope)}
		}
	}
	return nil
}

// numberFaults returns other values for a constant: those that mutants give one, and what the code's constants suggest.
func numberFaults(constant *written.Expr, old int64, hints []uint32) (faults []written.Fault) {
	numbers := []int64{old + 1, old - 1, old & (old - 1), old * 2, old / 2, ^old, old &^ 1, old &^ (^old & (old + 1) << 1)}
	for _, hint := range hints {
		numbers = append(numbers, old+int64(int32(hint-uint32(old))))
	}
	for _, number := range numbers {
		fault := written.Fault{Expr: constant, Kind: written.OtherNumber, Number: number}
		if constant.Type != nil && constant.Type.Size >= 4 {
			fault.Number = written.Convert(number, constant.Type)
		}
		if fault.Number != old {
			faults = appendNew(faults, fault)
		}
	}
	return faults
}

// servesOnly reports whether all that use an instruction's result have it from an expression. An optimiser
// works out once what several statements have in common.
func (f *origins) servesOnly(in *program.Instruction, e *written.Expr) bool {
	consumer, _ := e.Consumer()
	if !e.Assigns() && f.isTakenOtherwise(in, e) {
		return false
	}
	if !f.optimised() || e.Assigns() || consumer != nil && consumer.Assigns() && consumer.Operator() == "" {
		return true
	}
	isHandedOn := consumer == nil || consumer.Kind == source.Call
	return !slices.ContainsFunc(f.Values().UsersPastCopies(in), func(user *program.Instruction) bool {
		site := f.siteOf(user)
		isUnplaced := len(site.statements) == 0 || isHandedOn && site.body != e.Body()
		return !isUnplaced && !f.isIn(user, e.Statement) && !f.continues(user, e)
	})
}

// isTakenOtherwise reports whether a result that is only to be compared or passed is used in another way. The line
// table cannot show that within one use of a macro.
func (f *origins) isTakenOtherwise(in *program.Instruction, e *written.Expr) bool {
	consumer, _ := e.Consumer()
	if consumer == nil || !consumer.Compares() && !consumer.IsCall() || in.Role != program.RolePlain || f.IsFloating(in) {
		return false
	}
	return slices.ContainsFunc(f.Values().UsersPastCopies(in), func(user *program.Instruction) bool {
		isSpill := user.Stored > 0 && f.usesFrame(user) && f.assignmentsOf(user) == nil
		if consumer.IsCall() {
			return f.siteOf(user).body == e.Body() && f.siteOf(user).Line != 0 && (user.Loaded > 0 || f.OnlyCompares(user) && len(f.siteOf(user).statements) > 1)
		}
		return user.Accesses() && !isSpill
	})
}

// continues reports whether an instruction is in a statement that uses the variable which an expression goes into.
func (f *origins) continues(user *program.Instruction, e *written.Expr) bool {
	for ; e != nil && !e.Assigns(); e = e.Outer {
	}
	usesTarget := func(s *written.Statement) bool {
		return s.Has(func(other *written.Expr) bool { return other.Shape == e.Parts[0].Shape })
	}
	return e != nil && slices.ContainsFunc(f.siteOf(user).statements, usesTarget)
}
