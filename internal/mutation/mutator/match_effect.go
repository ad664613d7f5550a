package mutator

import (
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file finds the assignments that stores are, and the calls of the source that calls are.

// An assignment is one of the source's, with the bytes of a store that it has.
type assignment struct {
	*written.Expr
	// offset counts from the store's first byte.
	offset, size uint32
}

// lowestStore returns the lowest address that an instruction stores to, as a term of its meaning.
func (f *origins) lowestStore(in *program.Instruction) (lowest term.Term) {
	for _, store := range f.Meaning(in).Stores {
		_, offset := f.Terms.Split(store.Address)
		if _, least := f.Terms.Split(lowest); lowest == 0 || int32(offset) < int32(least) {
			lowest = store.Address
		}
	}
	return lowest
}

// assignmentsOf returns those that a store carries out. An optimiser merges the stores to neighbours.
func (f *origins) assignmentsOf(store *program.Instruction) []assignment {
	if store.Stored == 0 {
		return nil
	}
	found, known := f.assignments[store]
	if !known && f.siteOf(store).body != nil && !store.Writes.Has(f.Convention().Stack) {
		if found = f.assignmentsByAddress(store); found == nil {
			found = f.assignmentByPlace(store)
		}
		if found == nil && f.siteOf(store).Line == 0 {
			found = f.assignmentByMember(store)
		}
		f.assignments[store] = found
	}
	return found
}

// storesFor returns those that carry out an assignment.
func (f *origins) storesFor(e *written.Expr) []*program.Instruction {
	if f.stores == nil {
		f.stores = map[*written.Expr][]*program.Instruction{}
		for i := range f.Instructions {
			for _, a := range f.assignmentsOf(&f.Instructions[i]) {
				f.stores[a.Expr] = append(f.stores[a.Expr], &f.Instructions[i])
			}
		}
	}
	return f.stores[e]
}

func (f *origins) assignmentsByAddress(store *program.Instruction) (found []assignment) {
	const reach = 8
	start, size := f.printOf(f.Values().At(store, f.lowestStore(store))), uint32(store.Stored)
	own := f.siteOf(store).statements
	scores := map[*written.Expr]int{}
	try := func(statements []*written.Statement) {
		for _, s := range statements {
			for _, e := range s.Exprs {
				if a, fits := f.placeIn(e, store, start, size); fits && scores[e] == 0 {
					found, scores[e] = append(found, a), f.likelihood(a, store)
				}
			}
		}
	}
	if try(own); f.optimised() && (found == nil || found[0].size < size) {
		try(f.statementsNear(store, reach))
	}
	// Of those to one place, only the likeliest can be meant.
	return slices.DeleteFunc(slices.Clone(found), func(a assignment) bool {
		return scores[a.Expr] < 0 || slices.ContainsFunc(found, func(b assignment) bool {
			return b.Expr != a.Expr && b.offset < a.offset+a.size && a.offset < b.offset+b.size && scores[b.Expr] >= scores[a.Expr]
		})
	})
}

func (f *origins) placeIn(e *written.Expr, store *program.Instruction, start print, size uint32) (assignment, bool) {
	if !e.Assigns() || e.Type == nil || e.Parts[0].IsLocal() && !f.usesFrame(store) && f.optimised() {
		return assignment{}, false
	}
	own := uint32(e.Type.Size)
	for _, address := range f.addressesOf(e.Parts[0], store) {
		switch offset, isParallel := start.distanceTo(address); {
		case !isParallel:
		case offset >= 0 && uint32(offset)+own <= size:
			return assignment{e, uint32(offset), own}, true
		case offset <= 0 && size+uint32(-offset) <= own:
			return assignment{e, 0, size}, true
		}
	}
	return assignment{}, false
}

// likelihood is negative for an assignment of another constant than is stored.
func (f *origins) likelihood(a assignment, store *program.Instruction) int {
	const farthest = 32
	score, site := farthest, f.siteOf(store)
	if f.isIn(store, a.Statement) {
		score += 2*farthest + int(ir.Truth(a.IsAt(site.Position)))
	} else if len(site.statements) > 0 && site.body == a.Body() {
		apart := a.Statement.Index - site.statements[0].Index
		score += farthest/2*int(ir.Truth(a.Statement.Parent == site.statements[0].Parent)) - min(max(apart, -apart), farthest-1)
	}
	value := a.Parts[len(a.Parts)-1]
	if stored, isConstant := f.storedConstant(store, a); isConstant && value.IsKnown && a.Operator() == "" && a.Type.Size <= 4 && !a.Type.Is(objfile.TypeFloat) {
		if (stored^uint32(value.Number))<<(32-8*a.size) != 0 {
			return -1
		}
		score += farthest
	}
	return score
}

// storeOf returns the access of an instruction that has an assignment's first byte, and the bytes before that in it.
func (f *origins) storeOf(store *program.Instruction, a assignment) (access term.Access, skipped uint32) {
	_, start := f.Terms.Split(f.lowestStore(store))
	for _, access := range f.Meaning(store).Stores {
		_, offset := f.Terms.Split(access.Address)
		if skipped := a.offset - uint32(offset-start); skipped < uint32(access.Size()) {
			return access, skipped
		}
	}
	return f.Meaning(store).Stores[0], 0
}

func (f *origins) storedConstant(store *program.Instruction, a assignment) (uint32, bool) {
	access, skipped := f.storeOf(store, a)
	number, isConstant := f.Terms.Constant(f.Values().At(store, access.Value))
	return uint32(number >> (8 * skipped)), isConstant
}

// assignmentByPlace takes the only one that a store's statement has for it.
func (f *origins) assignmentByPlace(store *program.Instruction) (found []assignment) {
	site, size := f.siteOf(store), uint32(store.Stored)
	_, inFrame := f.Values().FrameOffset(f.Values().At(store, f.lowestStore(store)))
	if inFrame && (!f.optimised() || size >= 4) { // it may be a spill
		return nil
	}
	for _, s := range site.statements {
		for _, e := range s.Exprs {
			isNarrower := e.Type != nil && e.Type.Size != 0 && e.Type.Size < uint64(size) && (f.optimised() || e.Parts == nil)
			if e.Assigns() && !e.Parts[0].IsLocal() && !isNarrower && (!inFrame || e.Parts[0].IsIndirect() && e.IsAt(site.Position)) {
				found = append(found, assignment{e, 0, size})
			}
		}
	}
	if len(found) > 1 {
		found = slices.DeleteFunc(found, func(a assignment) bool { return !a.IsAt(site.Position) })
	}
	if len(found) != 1 || found[0].Statement.MayHide && !found[0].IsAt(site.Position) {
		return nil
	}
	return found
}

// assignmentByMember is for a store that the optimiser has merged from several inlined copies, and so put on no
// line. It takes the only assignment in the function's source to a member at its offset.
func (f *origins) assignmentByMember(store *program.Instruction) (found []assignment) {
	if f.byMember == nil {
		f.byMember = map[[2]uint64][]*written.Expr{}
		for _, function := range f.scope.Bodies {
			body := f.bodies[function.Declared()]
			if body == nil || body.Subprogram != function {
				continue
			}
			for _, e := range body.Exprs {
				if e.Assigns() && e.Parts[0].Field != nil && e.Type != nil {
					key := [2]uint64{e.Parts[0].Field.Offset, e.Type.Size}
					f.byMember[key] = append(f.byMember[key], e)
				}
			}
		}
	}
	rest, offset := f.Terms.Split(f.lowestStore(store))
	alike := f.byMember[[2]uint64{offset, uint64(store.Stored)}]
	if _, isPlain := f.Terms.SlotOf(rest); !isPlain || offset == 0 || len(alike) != 1 || f.usesFrame(store) {
		return nil
	}
	return []assignment{{alike[0], 0, uint32(store.Stored)}}
}

// calleeName returns what the source calls the function of a direct call, or "".
func (f *code) calleeName(call *program.Instruction) string {
	return objfile.ShortName(program.WithoutCloneSuffix(f.CalleeOf(call)))
}

// callOf returns the call of the source that an instruction is, or nil.
func (f *origins) callOf(call *program.Instruction) *written.Expr {
	found, known := f.calls[call]
	if !known && f.siteOf(call).body != nil {
		name := f.calleeName(call)
		names := []string{name}
		if callee := f.Object.FunctionAt(call.To.PC()); call.Direct && callee != nil {
			names = append(names, callee.Aliases...)
		}
		if found = f.callAmong(f.siteOf(call).statements, names, f.siteOf(call).Position); found == nil && name != "" && f.optimised() {
			found = f.callAmong(f.statementsNear(call, 0), names, source.Position{})
		}
		f.calls[call], f.claimed[found] = found, call
	}
	return found
}

func (f *origins) callAmong(statements []*written.Statement, names []string, at source.Position) *written.Expr {
	var calls, named []*written.Expr
	for _, s := range statements {
		for _, e := range s.Exprs {
			if e.Kind != source.Call {
				continue
			}
			isNamed := slices.ContainsFunc(names, func(name string) bool { return isCallTo(e, name) })
			if calls = append(calls, e); isNamed {
				named = append(named, e)
			}
		}
	}
	// A compiler calls puts for printf, and a library's header may have its own names.
	if named == nil && len(calls) == 1 && at.Line != 0 && calls[0].IsLibraryCall() && !isRuntimeSupport(names[0]) {
		return calls[0]
	}
	if len(named) > 1 {
		named = slices.DeleteFunc(named, func(e *written.Expr) bool { return !e.IsAt(at) && !e.Parts[0].IsAt(at) })
	}
	if len(named) > 1 && !f.optimised() {
		named = slices.DeleteFunc(named, func(e *written.Expr) bool { return f.claimed[e] != nil })
		named = named[:min(len(named), 1)]
	}
	if len(named) != 1 {
		return nil
	}
	return named[0]
}

// isCallTo takes "" for any call that may go through a pointer.
func isCallTo(e *written.Expr, name string) bool {
	if name == "" {
		return e.Parts[0].Kind != source.Name || len(e.Parts[0].Names) > 0 || !e.Body().Subprogram.Home().IsC()
	}
	name, _, _ = strings.Cut(name, "<")
	return e.Callee() != "" && (name == e.Callee() || strings.HasSuffix(name, "::"+e.Callee()))
}

// argumentIn returns the register that a call passes one of its arguments in, if all before it are single words.
func (f *origins) argumentIn(call, argument *written.Expr) (ir.Slot, bool) {
	convention, index := f.Convention(), 0
	if callee := call.Parts[0]; callee.Kind == source.Member && !call.Body().Subprogram.Home().IsC() {
		index++
	}
	for _, part := range call.Parts[1:] {
		switch {
		case part == argument && index < len(convention.Arguments):
			return convention.Arguments[index], true
		case part.Type.Is(objfile.TypeFloat) && convention.HardFloat:
		case part.Type.Is(objfile.TypeRecord) || part.Type != nil && !part.Type.Is(objfile.TypeArray) && part.Type.Size > uint64(f.Object.PointerSize()):
			return program.NoSlot, false
		default:
			index++
		}
	}
	return program.NoSlot, false
}
