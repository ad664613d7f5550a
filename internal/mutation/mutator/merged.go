package mutator

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file has the faults that have no instruction of their own, since an optimiser has merged their code with
// other code. Each adds a few instructions around one.

// choreSteps returns nil if the guest cannot write one of the chores.
func (f *code) choreSteps(verb string, at *program.Instruction, chores ...isa.Chore) (steps []edit.Step) {
	for _, chore := range chores {
		step := f.ChoreStep(verb, at, chore)
		if step.Mutator == verb {
			return nil
		}
		steps = append(steps, step)
	}
	return steps
}

// surround returns the steps that run one chore before an instruction and another after it, or nil.
func (f *code) surround(at *program.Instruction, before, after isa.Chore) []edit.Step {
	if steps := slices.Concat(f.choreSteps("insert", at, before), f.choreSteps("append", at, after)); len(steps) == 2 {
		return steps
	}
	return nil
}

// spareRegister returns one that neither an instruction nor the code after it needs.
func (f *code) spareRegister(in *program.Instruction) (ir.Slot, bool) {
	convention := f.Convention()
	taken := in.LiveIn.Union(in.LiveOut).Union(in.Reads).Union(in.Writes).Union(ir.SlotsOf(convention.Stack))
	for _, register := range convention.Named {
		if convention.General.Has(register.Slot) && !taken.Has(register.Slot) {
			return register.Slot, true
		}
	}
	return program.NoSlot, false
}

// fieldOf returns a chore that stores a spare register where an assignment does.
func (f *origins) fieldOf(store *program.Instruction, a assignment) (isa.Chore, bool) {
	rest, offset := f.Terms.Split(f.lowestStore(store))
	base, isPlain := f.Terms.SlotOf(rest)
	spare, isFree := f.spareRegister(store)
	chore := isa.Chore{Kind: isa.Store, First: spare, Second: base, Value: uint32(offset) + a.offset, Access: ir.Access(a.size)}
	return chore, isPlain && isFree && !store.Conditional && !store.Writes.Has(base) && slices.Contains([]uint32{1, 2, 4, uint32(f.Object.PointerSize())}, a.size)
}

// missingMergedStores leaves out each assignment of a store that has several, by putting back what was there.
func (g *generator) missingMergedStores(store *program.Instruction) {
	for _, a := range g.assignmentsOf(store) {
		restore, ok := g.fieldOf(store, a)
		if a.size == uint32(store.Stored) {
			continue
		}
		if !ok {
			g.addChange(g.withoutAccess(store, a), a.WithoutAssignment)
			continue
		}
		save := restore
		save.Kind = isa.Load
		g.addChange(g.surround(store, save, restore), a.WithoutAssignment)
	}
}

// withoutAccess replaces a store of two registers by that of the one which an assignment does not have, or returns nil.
// It serves where no register is spare.
func (f *origins) withoutAccess(store *program.Instruction, a assignment) []edit.Step {
	stores := f.Meaning(store).Stores
	own, _ := f.storeOf(store, a)
	if len(stores) != 2 || uint32(own.Size()) != a.size || store.Conditional || !store.Writes.Empty() {
		return nil
	}
	other := stores[ir.Truth(stores[0] == own)]
	rest, offset := f.Terms.Split(other.Address)
	base, isPlain := f.Terms.SlotOf(rest)
	value, isRegister := f.Terms.SlotOf(other.Value)
	if !isPlain || !isRegister || !f.Convention().General.Has(value) {
		return nil
	}
	return f.choreSteps("replace", store, isa.Chore{Kind: isa.Store, First: value, Second: base, Value: uint32(offset), Access: ir.Access(other.Size())})
}

// missingFrameStore leaves out an assignment through a pointer, which the optimiser has found to lead into the frame.
func (g *generator) missingFrameStore(store *program.Instruction) {
	assignments := g.assignmentsOf(store)
	if !g.optimised() || assignments == nil || !g.isPlumbing(store) || store.Conditional {
		return
	}
	if !slices.ContainsFunc(assignments, func(a assignment) bool { return !a.Parts[0].IsIndirect() }) {
		g.missingStore(store)
	}
}

func (g *generator) addChange(steps []edit.Step, word func() (written.Change, bool)) {
	if steps == nil {
		return
	}
	if change, ok := word(); ok {
		g.add(proposal{steps: steps, change: &change})
	}
}

// isPlainInteger reports whether a constant is one that the default set changes.
func isPlainInteger(e *written.Expr) bool {
	t := e.TakenAs()
	return e.IsKnown && !t.Is(objfile.TypeFloat, objfile.TypeRecord) && (t == nil || t.Size <= 4 || t.Is(objfile.TypePointer) || e.Number>>31 == 0)
}

// otherNumber returns the fault that a constant has where it is alone in a register.
func otherNumber(e *written.Expr) written.Fault {
	return written.Fault{Expr: e, Kind: written.OtherNumber, Number: e.Number + int64(int32(nearby(uint32(e.Number))-uint32(e.Number)))}
}

// sharedConstants changes each constant that is stored or passed from a register which serves others too, or
// from one that is always 0.
func (g *generator) sharedConstants(in *program.Instruction) {
	for _, a := range g.assignmentsOf(in) {
		value := a.Parts[len(a.Parts)-1]
		stored, isConstant := g.storedConstant(in, a)
		isWhole := a.Type == nil || a.Type.Size == uint64(a.size)
		if a.Operator() != "" || !isPlainInteger(value) || !isConstant || !isWhole || g.changedAt[changedAt{value, in}] || !g.hasValue(value, uint64(stored)) {
			continue
		}
		fault := otherNumber(value)
		if store, ok := g.fieldOf(in, a); ok {
			g.addChange(g.choreSteps("append", in, isa.Chore{Kind: isa.Set, First: store.First, Value: uint32(fault.Number)}, store), fault.Change)
		} else if access, _ := g.storeOf(in, a); len(g.assignmentsOf(in)) == 1 && a.size == uint32(in.Stored) {
			slot, isPlain := g.Terms.SlotOf(access.Value)
			if isPlain && g.Convention().General.Has(slot) && !g.Meaning(in).Addresses(slot) {
				g.addChange(g.withAdded(in, slot, uint32(fault.Number-value.Number)), fault.Change)
			}
		}
	}
	if !in.Calls() || in.Conditional || g.callOf(in) == nil || takesNoTestableArgument(g.CalleeOf(in)) {
		return
	}
	for _, argument := range g.callOf(in).Parts[1:] {
		slot, isKnown := g.argumentIn(g.callOf(in), argument)
		passed, isConstant := g.constantIn(in, slot)
		if isKnown && isConstant && isPlainInteger(argument) && passed == uint32(argument.Number) && !g.changedAt[changedAt{argument, in}] {
			fault := otherNumber(argument)
			g.addChange(g.choreSteps("insert", in, isa.Chore{Kind: isa.Add, First: slot, Value: uint32(fault.Number - argument.Number)}), fault.Change)
		}
	}
}

// copiedConstant changes a variable's constant that is copied from another's register.
func (g *generator) copiedConstant(in *program.Instruction) {
	number, isConstant := g.constantFrom(in)
	if !isConstant || in.Conditional || !g.optimised() {
		return
	}
	c := g.followConstant(madeConstant{first: in, last: in, old: uint64(number)})
	if e := g.constantHandedOn(c); e != nil && isPlainInteger(e) && c.isJoined && !g.changedAt[changedAt{e, in}] {
		fault := otherNumber(e)
		g.addChange(g.choreSteps("append", in, isa.Chore{Kind: isa.Add, First: g.destination(in), Value: uint32(fault.Number - e.Number)}), fault.Change)
	}
}

// wrongStep turns round the step of a pointer that a load or a store moves as well.
func (g *generator) wrongStep(in *program.Instruction) {
	distance, base := g.movesPointer(in), g.Meaning(in).Base
	if distance == 0 || in.Conditional {
		return
	}
	moved, back := g.Values().At(in, g.Meaning(in).Get(base)), -(2 * distance)
	op := &operation{changed: in, in: in, edits: []isa.Class{isa.Operator}, before: g.printOf(moved), after: g.printOf(moved).plus(back)}
	best, isTied := g.matchOperation(op)
	if isTied || best.whole == nil || !best.whole.Assigns() || best.fault.Kind != written.OtherOperator {
		return
	}
	verb := "append"
	if e := best.whole; e.Kind == source.Step && e.IsPrefix() && !e.IsDiscarded() {
		verb = "insert"
	}
	g.addChange(g.choreSteps(verb, in, isa.Chore{Kind: isa.Add, First: base, Value: back}), best.fault.Change)
}

// sharedBoundaries moves those of a test that no change to its condition or its constant does: the lower end
// of a range, and a limit in a register that serves others too.
func (g *generator) sharedBoundaries(t *test) {
	compare, compares := g.comparisonAt(t.comparer)
	if t.binding == nil || t.isValue || !compares || compare.floating || !g.optimised() && t.clause.Parts == nil {
		return
	}
	var candidates [][]edit.Step
	if t.clause.Parts != nil {
		candidates = g.rangeEdits(t)
	}
	for _, slot := range []ir.Slot{compare.left, compare.right} {
		if _, isConstant := g.constantIn(t.comparer, slot); isConstant && len(g.comparedFor[t.comparer]) == 1 && t.comparer != t.last() {
			candidates = append(candidates, g.withAdded(t.comparer, slot, 1), g.withAdded(t.comparer, slot, ^uint32(0)))
		}
	}
	for _, atom := range t.clause.Atoms() {
		for _, fault := range atom.Tested.BoundaryFaults() {
			if change, ok := fault.Change(); ok && candidates != nil && !g.movedIn[movedIn{t, change.Sentence}] {
				g.addChange(g.firstWith(t, fault, candidates), fault.Change)
			}
		}
	}
}

// withAdded adds to a register for one instruction.
func (f *code) withAdded(in *program.Instruction, slot ir.Slot, number uint32) []edit.Step {
	if slot == program.NoSlot || in.Writes.Has(slot) || in.Role != program.RolePlain {
		return nil
	}
	return f.surround(in, isa.Chore{Kind: isa.Add, First: slot, Value: number}, isa.Chore{Kind: isa.Add, First: slot, Value: -number})
}

// flippedSum returns the fault that turns round the sign of a constant in a sum, and what that adds to it.
func flippedSum(e *written.Expr) (fault written.Fault, added uint32, ok bool) {
	if !e.Is(source.Binary, "+", "-") || e.IsFixed || !e.Parts[1].IsKnown || e.Type == nil || e.IsFloating() {
		return fault, 0, false
	}
	step := source.Operate(e.Op, 0, e.Parts[1].Number*written.Stride(e.Type), true)
	return e.OperatorFaults()[0], uint32(-2 * step), step != 0
}

// sharedSums turns round each sum with a constant that is passed or compared, where it has no instruction to itself.
func (g *generator) sharedSums(in *program.Instruction) {
	if in.Calls() && !in.Conditional && g.callOf(in) != nil {
		for _, argument := range g.callOf(in).Parts[1:] {
			slot, isKnown := g.argumentIn(g.callOf(in), argument)
			fault, added, isSum := flippedSum(argument)
			if isKnown && isSum && !g.isChanged[argument] && slices.Contains(g.printsOf(argument, in), g.printIn(in, slot)) {
				g.addChange(g.choreSteps("insert", in, isa.Chore{Kind: isa.Add, First: slot, Value: added}), fault.Change)
			}
		}
	}
	if tests := g.comparedFor[in]; len(tests) == 1 && tests[0].binding != nil && tests[0].clause.Tested != nil && tests[0].clause.Tested.Compares() {
		for _, side := range tests[0].clause.Tested.Parts {
			fault, added, isSum := flippedSum(side)
			if compare, compares := g.comparisonAt(in); compares && isSum && !g.isChanged[side] {
				candidates := [][]edit.Step{g.withAdded(in, compare.left, added), g.withAdded(in, compare.right, added)}
				if steps := g.firstWith(tests[0], fault, candidates); steps != nil {
					g.addChange(steps, fault.Change)
					delete(g.isChanged, side) // its other tests need it too
				}
			}
		}
	}
}

// movesPointer returns the constant that a load or a store adds to its pointer, where later code uses that.
func (f *code) movesPointer(in *program.Instruction) uint32 {
	meaning := f.Meaning(in)
	base := meaning.Base
	if base == program.NoSlot || !meaning.Written.Has(base) || base == meaning.Destination || !in.LiveOut.Has(base) {
		return 0
	}
	rest, distance := f.Terms.Split(meaning.Get(base))
	if slot, isPlain := f.Terms.SlotOf(rest); !isPlain || slot != base {
		return 0
	}
	return uint32(distance)
}

// missingSteppingStore leaves out a store that moves its pointer, and still moves that.
func (g *generator) missingSteppingStore(store *program.Instruction) {
	distance, assignments := g.movesPointer(store), g.assignmentsOf(store)
	if distance == 0 || store.Conditional || len(assignments) != 1 || assignments[0].size != uint32(store.Stored) {
		return
	}
	if _, isWritten := assignments[0].WithoutStatement(); isWritten && g.alwaysSteps(assignments[0].Expr) {
		return // leaving the instruction out is a fault too
	}
	g.addChange(g.choreSteps("replace", store, isa.Chore{Kind: isa.Add, First: g.Meaning(store).Base, Value: distance}), assignments[0].WithoutAssignment)
}

// alwaysSteps reports whether each store of an assignment moves its pointer too.
func (f *origins) alwaysSteps(e *written.Expr) bool {
	return !slices.ContainsFunc(f.storesFor(e), func(store *program.Instruction) bool { return f.movesPointer(store) == 0 })
}

// countedBoundaries moves that of a loop whose test the optimiser has made one for the end of its count.
func (g *generator) countedBoundaries(t *test) {
	if !g.endsCount(t) {
		return
	}
	compare, _ := g.comparisonAt(t.comparer)
	for _, slot := range []ir.Slot{compare.left, compare.right} {
		step := g.stepOf(t.comparer, slot)
		if step == 0 || t.comparer.Role != program.RolePlain {
			continue
		}
		for i, fault := range t.clause.Tested.BoundaryFaults() {
			isLonger := (len(t.clause.Tested.Op) == 1) == (i == 0)
			change, ok := fault.Change()
			isInGuard := ok && g.copies[faultOf(&change)] != nil
			if ok && (i == 0 || t.clause.Tested.HasFixedLimit() || isInGuard) {
				shift := map[bool]uint32{false: step, true: -step}[isLonger]
				steps := g.surround(t.comparer, isa.Chore{Kind: isa.Add, First: slot, Value: shift}, isa.Chore{Kind: isa.Add, First: slot, Value: -shift})
				g.add(proposal{steps: steps, change: &change})
			}
		}
		return
	}
}

// stepOf returns the constant by which a register moves on each turn of a loop, or 0.
func (f *origins) stepOf(in *program.Instruction, slot ir.Slot) uint32 {
	value := f.Values().In(in, slot)
	if slot != program.NoSlot && f.destination(in) == slot { // it counts down to 0 itself
		value = f.Values().Result(in)
	} else if !f.OnlyCompares(in) {
		return 0
	}
	if value == nil || value.From == nil {
		return 0
	}
	rest, step := f.Terms.Split(f.Meaning(value.From).Get(slot))
	before := f.Values().In(value.From, slot)
	isWritten := f.optimised() && slices.ContainsFunc(f.exprsAt(value.From), func(e *written.Expr) bool { return e.Kind == source.Step && e.IsAt(f.siteOf(value.From).Position) })
	goesRound := before.From == nil && slices.Contains(before.Sources(), value)
	if from, isPlain := f.Terms.SlotOf(rest); !isPlain || from != slot || !goesRound && !isWritten {
		return 0
	}
	return uint32(step)
}
