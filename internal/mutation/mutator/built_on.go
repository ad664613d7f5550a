package mutator

import (
	"slices"

	"goldrun/internal/isa"
	"goldrun/internal/mutation/mutator/written"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// This file finds where the optimiser has built on an assignment, or has copied it, beyond the code that a mutant changes.

// isForwarded reports whether later code has what an assignment stores without loading it.
func (g *generator) isForwarded(e *written.Expr, store *program.Instruction) bool {
	target, s := e.Parts[0], e.Statement
	start := g.printOf(g.Values().At(store, g.lowestStore(store)))
	touches := func(in *program.Instruction) bool {
		if in.Loaded == 0 && in.Stored == 0 || in == store || in.Writes.Has(g.Convention().Stack) {
			return false
		}
		for _, access := range slices.Concat(g.Meaning(in).Loads, g.Meaning(in).Stores) {
			offset, isParallel := start.distanceTo(g.printOf(g.Values().At(in, access.Address)))
			if isParallel && -int32(access.Size()) < offset && offset < int32(store.Stored) {
				return true
			}
		}
		return false
	}
	gates, behind := s.Body.Behind(s.Ways(true), func(other *written.Statement) bool { return other.Reads(target) || other.Writes(target) })
	readers := slices.DeleteFunc(slices.Clone(gates), func(gate *written.Statement) bool { return !gate.Reads(target) })
	if len(readers) == 0 {
		return false
	}
	isElsewhere := func(load *program.Instruction) bool {
		_, isParallel := start.distanceTo(g.printOf(g.Values().At(load, g.Meaning(load).Access().Address)))
		_, isInFrame := g.Values().FrameOffset(g.Values().At(store, g.lowestStore(store)))
		return isParallel || isInFrame
	}
	serves := func(in *program.Instruction) bool {
		isAtGate := in.Loaded > 0 && !g.usesFrame(in) && !isElsewhere(in) && slices.ContainsFunc(gates, func(gate *written.Statement) bool { return g.isIn(in, gate) })
		isOverwritten := slices.ContainsFunc(g.assignmentsOf(in), func(a assignment) bool { return a.Parts[0].Shape == target.Shape })
		return (in.Block != store.Block || in.Addr > store.Addr) && (touches(in) || isAtGate || isOverwritten)
	}
	return g.passesBy([]int{store.Block}, nil, append(behind, readers...), serves)
}

// isTakenFromRegister reports whether a statement that reads what an assignment stores has it from the store's register.
func (g *generator) isTakenFromRegister(a assignment, store *program.Instruction) bool {
	access, _ := g.storeOf(store, a)
	slot, isPlain := g.Terms.SlotOf(access.Value)
	if _, isConstant := g.constantIn(store, slot); !isPlain || isConstant {
		return false
	}
	return slices.ContainsFunc(g.Values().In(store, slot).Readers(), func(reader *program.Instruction) bool {
		return reader != store && slices.ContainsFunc(g.siteOf(reader).statements, func(s *written.Statement) bool {
			isLater := s.Body != a.Body() || s.Index > a.Statement.Index
			return isLater && s.Reads(a.Parts[0]) && !s.Reads(a.Parts[len(a.Parts)-1])
		})
	})
}

// startsFoldedLoop reports whether a variable's constant is the first value of a loop whose first test takes it for granted.
func (g *generator) startsFoldedLoop(e *written.Expr) bool {
	s := e.Statement
	if s.Index+1 == len(s.Body.Statements) {
		return false
	}
	loop := s.Body.Statements[s.Index+1]
	if loop.Role != source.Repeats || loop.Root == nil || loop.Root.Clause == nil || !loop.Reads(e.Parts[0]) {
		return false
	}
	return slices.ContainsFunc(g.testsIn[loop.Root.Clause], func(t *test) bool {
		return t.binding == nil || slices.ContainsFunc(t.binding.sides, func(side pairing) bool { return side.part == 0 && !side.leaf.IsFixed })
	})
}

// isFoldedOnward reports whether a later statement works from the old value where the source has a sum with a constant.
// It takes the sum, or that constant.
func (g *generator) isFoldedOnward(sum *written.Expr, in *program.Instruction) bool {
	if sum.IsFixed && sum.Outer != nil {
		sum = sum.Outer
	}
	target, _ := sum.Consumer()
	if sum.Operator() == "" || target == nil || !target.Assigns() || !target.Parts[0].IsLocal() || g.Form(in).Constant.Role != isa.Addend || g.operands(in).Len() != 1 {
		return false
	}
	const near = 4
	s, variable := sum.Statement, target.Parts[0]
	next, _ := s.Body.Onward(s.Ways(true), near, func(other *written.Statement) bool { return other.Writes(variable) })
	next = slices.DeleteFunc(next, func(other *written.Statement) bool {
		return other.Index <= s.Index || !other.Reads(variable) || other.Reads(sum.Parts[0])
	})
	return slices.ContainsFunc(g.Values().In(in, g.operands(in).First()).Readers(), func(reader *program.Instruction) bool {
		statements := g.siteOf(reader).statements
		return reader != in && !g.isCopy(reader) && len(statements) == 1 && slices.Contains(next, statements[0])
	})
}

// isInRewrittenLoop reports whether a statement is of a loop that the optimiser has made a call, or wider stores.
func (g *generator) isInRewrittenLoop(s *written.Statement) bool {
	if g.rewritten == nil {
		g.rewritten = map[*written.Statement]bool{}
		for i := range g.Instructions {
			in := &g.Instructions[i]
			isCall := in.Calls() && hasAnyPrefix(g.CalleeOf(in), "mem") && g.callOf(in) == nil
			if !isCall && (in.Stored == 0 || g.usesFrame(in)) || len(g.siteOf(in).statements) != 1 {
				continue
			}
			own := g.siteOf(in).statements[0]
			if own.Root == nil || !own.Root.Assigns() || own.Root.Parts[0].Field != nil || !own.Root.Type.Is(objfile.TypeSigned, objfile.TypeUnsigned, objfile.TypeFloat) {
				continue
			}
			if loop := loopOf(own); loop != nil && (isCall || uint64(in.Stored) > own.Root.Type.Size && len(g.assignmentsOf(in)) < 2) {
				g.rewritten[loop] = true
			}
		}
	}
	return g.rewritten[loopOf(s)]
}

// isOnlyPeeled reports whether no copy of a fault in the plain body of a loop runs on each of its turns.
func (g *generator) isOnlyPeeled(change *written.Change) bool {
	loop := change.Expr.Statement.Parent
	if loop == nil || loop.Role != source.Repeats || loop.Root == nil || len(g.testsIn[loop.Root.Clause]) == 0 {
		return false
	}
	staysWithin := func(_, to int) bool {
		return !slices.ContainsFunc(g.landmarksIn(to), func(l landmark) bool {
			return g.testOf[l.Instruction] != nil && l.statement.Body == loop.Body && l.statement.Index < loop.Index
		})
	}
	return !slices.ContainsFunc(g.copies[faultOf(change)], func(index int) bool {
		block := g.At(g.Owner(g.mutants[index].Edits[0].Address)).Block
		reached := g.blocksFrom([]int{block}, staysWithin)
		return slices.ContainsFunc(g.Blocks[block].Predecessors, func(from int) bool { return reached[from] })
	})
}

// loopOf returns the condition of the innermost loop that a statement is in, or nil.
func loopOf(s *written.Statement) *written.Statement {
	for s != nil && s.Role != source.Repeats {
		s = s.Parent
	}
	return s
}

// hasDerivedConstant reports whether an assignment's code also makes a constant that its words lack, for later code.
func (g *generator) hasDerivedConstant(s *written.Statement, in *program.Instruction) bool {
	code := g.Blocks[in.Block].Instructions
	for i := range code {
		other := &code[i]
		if _, isConstant := g.constantFrom(other); isConstant && other != in && g.siteOf(other).Position == g.siteOf(in).Position && len(g.siteOf(in).statements) == 1 {
			if value := g.Values().Result(other); value.IsJoined() && len(value.Readers()) == 0 {
				return s.Root != nil && s.Root.Is(source.Assign, "|=", "&=")
			}
		}
	}
	return false
}

// isCopiedToOthers reports whether a constant's register also gives other statements theirs.
func (g *generator) isCopiedToOthers(constant *written.Expr, in *program.Instruction) bool {
	number, isConstant := g.constantFrom(in)
	if !isConstant {
		return false
	}
	return slices.ContainsFunc(g.followConstant(madeConstant{first: in, last: in}).copies[1:], func(copied *program.Value) bool {
		return !g.isIn(copied.From, constant.Statement) && slices.ContainsFunc(g.exprsAt(copied.From), func(e *written.Expr) bool {
			return e.IsKnown && uint32(e.Number) == number && isHandedOn(e)
		})
	})
}

// hasFewerCopies reports whether the optimiser has made more copies of a neighbouring store than a fault has.
func (g *generator) hasFewerCopies(change *written.Change) bool {
	s := change.Expr.Statement
	return slices.ContainsFunc(neighboursOf(s, 1), func(other *written.Statement) bool {
		isAlongside := other == s || other.Role == source.Effect && s.Role == source.Effect && s.IsInRunWith(other, 1)
		return isAlongside && g.copiesOfStore(other) > len(g.copies[faultOf(change)]) && g.missesStore(change, g.storesFor(other.Root))
	})
}

// missesStore reports whether one of some stores can run without a copy of a fault for itself. If the ways
// only part or meet there, one copy serves several.
func (g *generator) missesStore(change *written.Change, stores []*program.Instruction) bool {
	copies, needed := make([]int, len(g.Blocks)), make([]int, len(g.Blocks))
	for _, index := range g.copies[faultOf(change)] {
		if in := g.At(g.Owner(g.mutants[index].Edits[0].Address)); in != nil {
			copies[in.Block]++
		}
	}
	avoids := func(from, to int) bool { return copies[from] == 0 && copies[to] == 0 }
	isEntered := g.blocksFrom([]int{0}, avoids)
	return slices.ContainsFunc(stores, func(store *program.Instruction) bool {
		if needed[store.Block]++; needed[store.Block] <= copies[store.Block] {
			return false
		}
		if needed[store.Block] > 1 {
			return true
		}
		onward := g.blocksFrom([]int{store.Block}, avoids)
		repeats := slices.ContainsFunc(stores, func(other *program.Instruction) bool { return other.Block != store.Block && onward[other.Block] })
		returns := slices.ContainsFunc(g.Blocks, func(b program.Block) bool { return b.Successors == nil && onward[b.Last().Block] })
		return repeats || isEntered[store.Block] && returns
	})
}

// copiesOfStore counts those of a statement that is an assignment of one register.
func (g *generator) copiesOfStore(s *written.Statement) int {
	if s.Root == nil || s.Root.Type == nil || g.isWide(s.Root.Type) || s.Root.Type.Is(objfile.TypeRecord, objfile.TypeFloat) {
		return 0
	}
	return len(g.storesFor(s.Root))
}
