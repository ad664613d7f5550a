package mutator

import (
	"slices"
	"strings"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// explain finds the fault of the source that a mutant of the code is, if it is sure of one. If only other uses of the code
// are against it, it returns that fault all the same.
func (f *conditions) explain(m *mutation.Mutant) (written.Change, bool) {
	first := &m.Edits[0]
	in := f.At(f.Owner(first.Address))
	if in == nil || f.siteOf(in).body == nil {
		return written.Change{}, false
	}
	v := f.variantOf(m.Edits)
	switch t := f.testOf[in]; {
	case leavesOut(m) && in.Calls():
		return f.withoutCall(in)
	case leavesOut(m) && in.Stored > 0:
		if assignments := f.assignmentsOf(in); len(assignments) == 1 && assignments[0].size == uint32(in.Stored) {
			if f.movesPointer(in) != 0 && !f.alwaysSteps(assignments[0].Expr) {
				break
			}
			if f.movesPointer(in) != 0 {
				return assignments[0].WithoutStatement()
			}
			return assignments[0].WithoutAssignment()
		}
	case leavesOut(m) && t == nil:
		return f.faultOfOperation(in, v)
	case first.Class == isa.Condition && (leavesOut(m) || f.Editor.Form(&first.Replacement[0]).Cond == isa.Always):
	case first.Class == isa.Condition && in.Governs > 0 && f.testOf[f.At(in.End())] != nil:
		return f.faultOfTest(f.testOf[f.At(in.End())], v)
	case first.Class == isa.Condition && t != nil:
		return f.faultOfTest(t, v)
	case in.Calls() && strings.Contains(first.Mutator, "cmp"):
		// The library compares just what is written, and its result need not be tested at once.
		if change, ok := f.faultOfResult(in, v); ok {
			return change, true
		}
		if orders := slices.DeleteFunc(f.exprsAt(in), func(e *written.Expr) bool { return !e.Orders() || !e.IsFloating() }); len(orders) == 1 {
			return orders[0].BoundaryFaults()[0].Change()
		}
	case first.Class == isa.AddWord && len(first.Replacement) == 1 && first.Replacement[0].Flow == isa.FlowNext:
		return f.faultOfOperation(in, v)
	case first.Class == isa.AddWord:
		return f.faultOfAddedFloat(in, first)
	default:
		if c, isConstant := f.constantMadeBy(in, v); isConstant {
			return f.faultOfConstant(c, v)
		}
		return f.faultOfResult(in, v)
	}
	return written.Change{}, false
}

// leavesOut reports whether a mutant does no more than skip an instruction, or return in place of a call.
func leavesOut(m *mutation.Mutant) bool {
	replacement := m.Edits[0].Replacement
	return len(replacement) == 1 && (replacement[0].Skipped || m.Edits[0].Class == isa.AddWord && replacement[0].Flow == isa.FlowReturn)
}

func (f *conditions) withoutCall(call *program.Instruction) (written.Change, bool) {
	if e := f.callOf(call); e != nil {
		name := f.calleeName(call)
		if !isCallTo(e, name) {
			name = e.Callee()
		}
		return e.WithoutCall(name)
	}
	// A compiler copies and fills structures and arrays by calls.
	assignments := slices.DeleteFunc(f.exprsAt(call), func(e *written.Expr) bool { return !e.Is(source.Assign, "=") || e.Parts[0].IsLocal() })
	if len(assignments) == 1 && hasAnyPrefix(f.CalleeOf(call), "mem") {
		return assignments[0].WithoutAssignment()
	}
	return written.Change{}, false
}

func (f *origins) exprsAt(code ...*program.Instruction) (all []*written.Expr) {
	for _, s := range f.statementsOf(code...) {
		all = append(all, s.Exprs...)
	}
	return all
}

// faultOfAddedFloat words the doubling of a constant that is loaded from where the linker shares it.
func (f *conditions) faultOfAddedFloat(in *program.Instruction, change *mutation.Edit) (written.Change, bool) {
	_, word, isPooled := f.pooledWord(in)
	if !isPooled || len(change.Replacement) < 2 {
		return written.Change{}, false
	}
	for _, twice := range []uint32{word + 1<<23, word + 1<<20} { // as a float, and as the top of a double
		c := madeConstant{first: in, last: in, old: uint64(word), number: uint64(twice), users: f.users(in)}
		if found, ok := f.faultOfFloat(c); ok && (found.Expr.TakenAs().Size == 4) == (twice == word+1<<23) {
			return found, true
		}
	}
	return written.Change{}, false
}

// placeOf keeps the line table's position if that is on one of a change's lines.
func placeOf(change *written.Change, at mutation.Source) mutation.Source {
	e := change.Expr
	if b := e.Body(); at.File == b.File && b.Site(e.First).Line <= at.Line && at.Line <= b.Site(e.Last).Line {
		return at
	}
	return mutation.Source(e.Site())
}
