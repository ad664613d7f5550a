package mutator

import (
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// missingCall leaves out a call whose result nothing uses.
func (g *generator) missingCall(call *program.Instruction, callee *program.Function) {
	unasked := constructsOrDestroys(g.CalleeOf(call)) || g.deletesItself(call)
	if unasked || call.Role == program.RoleCall && (call.NoReturn || g.At(call.End()) == nil) {
		return
	}
	isUnused := false
	if callee != nil {
		size, known := callee.ResultSize()
		isUnused = known && size == 0
	}
	if g.siteOf(call).body != nil && g.callOf(call) != nil {
		// A result that goes through memory is in no register.
		if isUnused = isUnused || g.callOf(call).IsDiscarded(); !isUnused {
			return
		}
	} else if !isUnused && g.returnsUsedObject(call, callee) {
		return
	}
	if call.Role == program.RoleTailCall {
		g.missingTailCall(call, callee, isUnused)
		return
	}
	_, after := g.around(call)
	convention := g.Convention()
	usesFloat := len(convention.FloatArguments) > 0 && g.readBeforeWritten(after).Has(convention.FloatArguments[0])
	if isUnused || !call.LiveOut.Has(convention.Results[0]) && !usesFloat {
		g.add(proposal{steps: []edit.Step{g.ConditionStep(call, isa.Never)}})
	}
}

// returnsUsedObject reports whether an operator of C++ gives, through memory, a value that its statement stores or returns.
func (f *origins) returnsUsedObject(call *program.Instruction, callee *program.Function) bool {
	name := f.calleeName(call)
	if callee != nil {
		if _, isScalar := callee.ResultSize(); isScalar {
			return false
		}
	}
	usesValue := func(s *written.Statement) bool { return s.Role == source.Returns || s.Root != nil && s.Root.Assigns() }
	return hasAnyPrefix(f.CalleeOf(call), "_Z") && name[len(name)-1] != '=' && slices.ContainsFunc(f.siteOf(call).statements, usesValue)
}

// missingTailCall returns where the function would leave for another, unless it hands on that one's result.
func (g *generator) missingTailCall(call *program.Instruction, callee *program.Function, isUnused bool) {
	size, known := g.function().ResultSize()
	isOwnPart := callee != nil && callee.SourceName() == g.function().SourceName() && callee != g.function()
	if !call.Conditional && !isOwnPart && (isUnused || known && size == 0) {
		g.add(proposal{steps: []edit.Step{g.returnStep(call)}, sentence: g.PhraseOf(call) + " is left out"})
	}
}

func (f *code) returnStep(call *program.Instruction) edit.Step {
	return f.ChoreStep("replace", call, isa.Chore{Kind: isa.Return, First: f.Convention().Link})
}

// missingOutlined leaves out a statement whose code the compiler has moved to a function that others share.
func (g *generator) missingOutlined(call *program.Instruction, callee *program.Function) {
	graph := callee.Flow()
	var effects []*program.Instruction
	var changed = call.Writes
	for i := range graph.Instructions {
		in := &graph.Instructions[i]
		if changed = changed.Union(in.Writes); in.Calls() || in.Stored > 0 && !in.Writes.Has(g.Convention().Stack) {
			effects = append(effects, in)
		}
	}
	if len(effects) != 1 || call.Role != program.RoleCall || g.siteOf(call).body == nil {
		return
	}
	steps, kept := []edit.Step{g.ConditionStep(call, isa.Never)}, changed.Intersect(g.Convention().Computed()).Intersect(call.LiveOut)
	if effects[0].Calls() {
		name := objfile.ShortName(graph.CalleeOf(effects[0]))
		e := g.callAmong(g.statementsNear(call, 1), []string{name}, g.siteOf(call).Position)
		if e != nil && e.IsDiscarded() && !kept.Overlaps(g.Convention().Saved) {
			g.addChange(steps, func() (written.Change, bool) { return e.WithoutCall(name) })
		}
		return
	}
	assignments := slices.DeleteFunc(g.exprsAt(call), func(e *written.Expr) bool { return !e.Assigns() || e.Parts[0].IsLocal() })
	if len(assignments) == 1 && kept.Empty() {
		g.addChange(steps, assignments[0].WithoutAssignment)
	}
}

// missingInlinedCalls leaves out each call that is a statement and has been inlined, by leaving out all that it does.
func (g *generator) missingInlinedCalls() {
	for _, inlined := range g.scope.Bodies[1:] {
		at := inlined.CalledAt()
		for _, caller := range g.bodies {
			if caller == nil || !caller.Covers(at) {
				continue
			}
			name := objfile.ShortName(inlined.Name())
			call := g.callAmong(caller.StatementsAt(at), []string{name}, at)
			if call == nil || !call.IsDiscarded() || !isCallTo(call, name) || g.handsOnRegister(call) || !g.hasAllEffects(inlined) {
				continue
			}
			if change, ok := call.WithoutCall(name); ok {
				g.add(proposal{steps: g.withoutEffects(inlined), change: &change, source: mutation.Source(at), isIncluded: true})
			}
		}
	}
}

// handsOnRegister reports whether a call gets the address of a variable that the optimiser has kept out of memory.
// What the call does to that is no store.
func (f *origins) handsOnRegister(call *written.Expr) bool {
	return slices.ContainsFunc(call.Parts[1:], func(argument *written.Expr) bool {
		if argument.Is(source.Unary, "&") {
			argument = argument.Parts[0]
		} else if !argument.Type.Is(objfile.TypeArray) {
			return false
		}
		return argument.IsLocal() && !slices.ContainsFunc(f.locationsOf(argument.Names[0]), func(l objfile.Location) bool { return l.InMemory })
	})
}

// hasAllEffects reports whether each store that an inlined function's source has is in this copy. An optimiser
// moves some out to code that others share.
func (f *origins) hasAllEffects(inlined *objfile.Subprogram) bool {
	code, body := f.instructionsOf(inlined), f.bodies[inlined.Declared()]
	if body == nil {
		return !slices.ContainsFunc(code, func(in *program.Instruction) bool { return in.Conditional })
	}
	var found []*written.Expr
	for _, in := range code {
		for _, a := range f.assignmentsOf(in) {
			found = append(found, a.Expr)
		}
	}
	return !slices.ContainsFunc(body.Exprs, func(e *written.Expr) bool { return e.Assigns() && !e.Parts[0].IsLocal() && !slices.Contains(found, e) })
}

// withoutEffects skips the stores and calls of an inlined function. It returns nil if other code depends on them.
func (g *generator) withoutEffects(inlined *objfile.Subprogram) (steps []edit.Step) {
	const mostSteps = 48
	for _, in := range g.instructionsOf(inlined) {
		isSpill := in.Stored > 0 && g.isPlumbing(in) && g.assignmentsOf(in) == nil
		if in.Stored == 0 && !in.Calls() || isSpill || in.Calls() && isRuntimeSupport(g.CalleeOf(in)) || g.Instrumentation()[in.Addr] {
			continue
		}
		switch {
		case len(steps) == mostSteps, in.NoReturn, g.isUsedBeyond(in, inlined), in.Role == program.RoleTailCall && in.Conditional:
			return nil
		case in.Role == program.RoleTailCall:
			steps = append(steps, g.returnStep(in))
		default:
			steps = append(steps, g.ConditionStep(in, isa.Never))
		}
	}
	return steps
}

func (f *code) instructionsOf(inlined *objfile.Subprogram) (code []*program.Instruction) {
	for _, part := range inlined.Ranges() {
		for in := f.At(part.Start); in != nil && in.Addr < part.End; in = f.At(in.End()) {
			code = append(code, in)
		}
	}
	return code
}

// isUsedBeyond reports whether a store or a call gives something that is used, or stores what later code has from the register.
func (f *origins) isUsedBeyond(in *program.Instruction, inlined *objfile.Subprogram) bool {
	if in.Role == program.RoleCall {
		call := f.siteOf(in).body != nil && f.callOf(in) != nil && f.callOf(in).IsDiscarded()
		return !call && len(f.Values().Users(f.Values().Out(in, f.Convention().Results[0]))) > 0
	}
	if in.Calls() {
		return false
	}
	for slot := range f.operands(in).All() {
		value := f.Values().In(in, slot)
		_, isConstant := f.Values().Constant(value)
		isMadeThere := value.From != nil && inlined.Holds(value.From.Addr) && !isConstant && !f.Meaning(in).Addresses(slot)
		if isMadeThere && slices.ContainsFunc(value.Readers(), func(reader *program.Instruction) bool { return !inlined.Holds(reader.Addr) && !reader.Calls() }) {
			return true
		}
	}
	return in.Writes.Overlaps(in.LiveOut)
}
