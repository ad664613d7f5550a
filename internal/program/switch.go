package program

import (
	"math"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// Compilers have a dozen ways to jump through a table. Rather than match each, this file works out the
// jump's destination as a term, looking back along the path that led to it.

// A dispatch is a jump to base plus an index that is scaled, or plus an element of a table.
type dispatch struct {
	base  ir.Address
	index term.Term
	table *jumpTable
}

type jumpTable struct {
	isa.Table
	addr  ir.Address
	index term.Term
}

// unscaled takes the shifts and doublings off an index.
func (p *trail) unscaled(t term.Term) (index term.Term, shift uint8) {
	for {
		n := p.Terms.Node(t)
		if amount, fixed := p.Terms.Constant(n.Args[1]); n.Kind == ir.Shl && fixed {
			t, shift = n.Args[0], shift+uint8(amount)
		} else if n.Kind == ir.Add && n.Args[0] == n.Args[1] {
			t, shift = n.Args[0], shift+1
		} else {
			return t, shift
		}
	}
}

// unmarked takes off a destination what only sets or clears the bits of a mode.
func (m *Meanings) unmarked(t term.Term) term.Term {
	n := m.Terms.Node(t)
	if mask, fixed := m.Terms.Constant(n.Args[1]); fixed && (n.Kind == ir.Or && mask == 1 || n.Kind == ir.And && uint32(mask)|3 == math.MaxUint32) {
		return n.Args[0]
	}
	return t
}

func (p *trail) dispatchOf(jump *step) dispatch {
	target := p.Meaning(&jump.Instruction).Target
	if jump.Role == RoleSwitch {
		helper, _ := p.arch.TableHelper(p.object.Bytes(jump.To.PC()), jump.To.Mode())
		size := helper.Size
		table := &jumpTable{helper, (jump.End() + size - 1) &^ (size - 1), p.before(jump, p.convention.Arguments[0])}
		return dispatch{base: table.addr, table: table}
	}
	rest, base := p.Terms.Split(p.at(jump, p.unmarked(target)))
	index, shift := p.unscaled(rest)
	found := dispatch{base: ir.Address(base), index: index}
	load, extends := p.Terms.Node(index), p.Terms.Kind(index) == ir.SignExtend
	if extends {
		load = p.Terms.Node(load.Args[0])
	}
	if load.Kind == ir.Peek {
		if position, start := p.Terms.Split(load.Args[0]); position != 0 && p.object.Bytes(ir.Address(start)) != nil {
			access := ir.Access(load.Imm)
			found.table = &jumpTable{Table: isa.Table{Size: access.Size(), Signed: extends || access&ir.Signed != 0 || access.Size() == 4, Shift: shift}, addr: ir.Address(start)}
			found.table.index, _ = p.unscaled(position)
		}
	}
	return found
}

// guard finds the comparison that limits index before the jump, and returns the number of cases.
func (p *trail) guard(jump *step, index term.Term) (cases uint32, at *step) {
	const reach = 24
	later := jump
	for s, left := jump, reach; s != nil && left > 0; later, s, left = s, s.from, left-1 {
		if !s.Conditional || s != jump && !s.endsBlock() {
			continue
		}
		guard := p.Meaning(&s.Instruction).Guard
		test := p.Terms.Node(p.at(s, guard))
		holds := ir.Cond(test.Imm) // on the way to the jump
		if s != jump && later.Addr == s.End() {
			holds = holds.Not()
		}
		compared, limit := test.Args[0], test.Args[1]
		if holds == ir.AboveOrEqual || holds == ir.Above {
			compared, limit, holds = limit, compared, ir.Cond(isa.Cond(holds).Swapped())
		}
		last, fixed := p.number(limit)
		if compared, _ = p.unscaled(compared); test.Kind == ir.Compare && fixed && compared == index && (holds == ir.Below || holds == ir.BelowOrEqual) {
			return last + uint32(ir.Truth(holds == ir.BelowOrEqual)), s
		}
	}
	return 0, nil
}

// followComputed gives a jump through a register or table its role, and follows its targets.
func (w *walk) followComputed(jump *step) {
	p := w.newTrail()
	to := p.dispatchOf(jump)
	// An offset that is loaded from a table of the user's, and scaled by a row of branches, is an index.
	if to.table != nil && p.readSwitch(jump, to, to.table.index) || to.index != 0 && p.readSwitch(jump, dispatch{base: to.base}, to.index) {
		jump.Role = RoleSwitch
		return
	}
	target := w.Meaning(&jump.Instruction).Target
	pointer, inRegister := w.Terms.SlotOf(target)
	switch {
	case inRegister && w.justPopped(jump, pointer):
		jump.Role = RoleReturn
	case to.index == 0 && jump.Reach.Kind == isa.ReadsPC && !jump.Accesses(): // a veneer, which goes on in another mode
		next := ir.Location{Address: to.base}
		jump.Role, w.leaders[next.PC()] = RoleUnknown, true
		w.ahead = append(w.ahead, lead{next, jump})
	case inRegister, w.Terms.Kind(target) == ir.Peek && w.convention.Firsts(jump.Reads.Intersect(w.convention.General)).Len() <= 1 && jump.Reach.Kind != isa.ReadsPC:
		jump.Role = RoleTailCall
	default:
		jump.Role, w.unfollowed = RoleUnknown, true
	}
}

func (w *walk) justPopped(s *step, slot ir.Slot) bool {
	const reach = 4
	setter := w.lastWriteOf(s, slot, reach)
	return setter != nil && setter.Loaded > 0 && setter.Writes.Has(w.convention.Stack)
}

// readSwitch reads a table to the end that its guard gives, or else for as long as it makes sense.
// A destination without a table is a row of branches.
func (p *trail) readSwitch(jump *step, destination dispatch, index term.Term) bool {
	const longest, branchSize = 1 << 14, 4
	w, mode := p.walk, jump.Mode.Entered()
	found := Switch{Jump: jump.Addr}
	cases, guard := p.guard(jump, index)
	if guard != nil {
		found.Guard = guard.Addr
	} else {
		cases = longest
	}
	table := destination.table
	if table == nil {
		table = &jumpTable{Table: isa.Table{Size: branchSize}, addr: destination.base &^ 1}
	}
	inline := w.bounds.Contains(table.addr)
	unbounded := w.openEnded && !inline && guard == nil
	_, throughPointer := w.Terms.SlotOf(w.Meaning(&jump.Instruction).Target)
	holdsPointers := table.Size == w.object.PointerSize()
	if first, _ := w.object.Word(table.addr); unbounded && throughPointer && holdsPointers && ir.Mode(first&1) == mode {
		return false // more likely pointers to the functions that follow
	}

	found.Table = objfile.Range{Start: table.addr, End: table.addr}
	limit := w.bounds.End // an inline table ends where its first case begins
	for range min(cases, longest) {
		at := found.Table.End
		var target ir.Address
		var ok bool
		if destination.table == nil {
			// The last case needs no branch, and may follow at once.
			last := guard != nil && len(found.Targets) == int(cases)-1 && len(found.Targets) > 0
			target, ok = at, last || w.object.InstructionAt(ir.At(at, mode)).Flow == isa.FlowJump
		} else {
			target, ok = table.read(w.object, at, destination.base)
			overruns := inline && (at+table.Size > limit || w.use[at-w.bounds.Start] != unused)
			ok = ok && !overruns && !(objfile.Range{Start: table.addr, End: at + table.Size}).Contains(target)
		}
		// Compilers point a case that cannot happen at the function's end.
		impossible := guard != nil && destination.table != nil && target == w.bounds.End
		if !ok || !impossible && !w.mayBeCase(target, mode) || unbounded && w.hasPrologueBetween(jump, target) {
			break
		}
		if target > at && destination.table != nil {
			limit = min(limit, target)
		}
		found.Targets, found.Table.End = append(found.Targets, target), at+table.Size
	}
	if len(found.Targets) == 0 {
		return false
	}
	if destination.table != nil {
		w.mark(found.Table, usedAsTable)
	}
	for _, target := range found.Targets {
		if w.bounds.Contains(target) {
			w.jumpTo(target, jump)
		}
	}
	w.switches = append(w.switches, found)
	return true
}

func (w *walk) mayBeCase(target ir.Address, mode ir.Mode) bool {
	use := w.useAt(target)
	return target != w.bounds.Start && target%w.arch.Alignment(mode) == 0 && (use == unused || w.hasStep(target))
}

// hasPrologueBetween reports whether another function seems to start between jump and target.
func (w *walk) hasPrologueBetween(jump *step, target ir.Address) bool {
	for at := ir.At(jump.End(), jump.Mode.Entered()); at.PC() < target; at.Address += ir.Address(w.object.InstructionAt(at).Size) {
		if w.useAt(at.PC()) == unused && w.object.opensFrame(at) {
			return true
		}
	}
	return false
}

func (t *jumpTable) read(o *Object, at, base ir.Address) (target ir.Address, ok bool) {
	number, ok := o.Number(at, int(t.Size))
	if ok && number == 0 && t.Size == o.PointerSize() { // its relocation has the addend
		number = uint64(o.PointerAt(at))
	}
	if unusedBits := 64 - 8*t.Size; t.Signed {
		number = uint64(int64(number<<unusedBits) >> unusedBits)
	}
	return ir.Address(o.Arch.Convention().Word.Wrap(uint64(base)+number<<t.Shift)) &^ 1, ok
}
