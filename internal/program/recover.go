package program

import (
	"bytes"
	"cmp"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// A recovery finds the functions of stripped code. It starts from what the file and the run vouch for,
// adds what those call, and then tries the gaps.
type recovery struct {
	object *Object
	found  map[ir.Address]*candidate
	final  map[ir.Address]bool // functions that do not return, from the previous pass
}

type candidate struct {
	*Function
	limit    ir.Address // the bound within which it was last explored
	leaves   bool
	jumpsOut []ir.Address // pointers to the targets of tail calls
}

func (o *Object) recoverFunctions(named []*Function) []*Function {
	r := &recovery{object: o}
	for range 2 { // the second pass knows more calls to be final, and so takes less data for code
		r.found = map[ir.Address]*candidate{}
		r.seed(named)
		for r.followCalls(); r.followJumps() || r.sweepGaps(); {
			r.followCalls()
		}
		r.final = map[ir.Address]bool{}
		for addr, c := range r.found {
			r.final[addr] = !c.leaves || neverReturns(c.Symbol)
		}
	}
	var functions []*Function
	for _, c := range r.sorted() {
		if c.End > c.Start {
			functions = append(functions, c.Function)
		}
	}
	return functions
}

func (r *recovery) sorted() []*candidate {
	return slices.SortedFunc(maps.Values(r.found), func(a, b *candidate) int { return cmp.Compare(a.Start, b.Start) })
}

func (r *recovery) seed(named []*Function) {
	o := r.object
	for _, f := range named {
		own := *f
		r.found[f.Start] = &candidate{Function: &own}
	}
	if o.Entry != 0 {
		r.add(o.Entry)
	}
	for _, section := range o.Sections {
		if section.Type == elf.SHT_INIT_ARRAY || section.Type == elf.SHT_FINI_ARRAY || section.Type == elf.SHT_PREINIT_ARRAY {
			pointers := o.Bytes(section.Addr)
			for pointers = pointers[:min(uint64(len(pointers)), uint64(section.Size))]; len(pointers) >= 4; pointers = pointers[4:] {
				r.add(ir.Address(binary.LittleEndian.Uint32(pointers)))
			}
		}
	}
	for _, start := range o.UnwoundFunctions() {
		r.add(r.withLikelyMode(start))
	}
}

// add records a function's start, given as a pointer, and reports whether it is new.
func (r *recovery) add(entry ir.Address) bool {
	addr := entry &^ 1
	if r.found[addr] != nil || !r.object.IsCode(addr) || r.isStub(addr) {
		return false
	}
	if symbol, ok := r.object.SymbolAt(addr); ok && symbol.Size > 0 {
		return false
	}
	r.found[addr] = &candidate{Function: &Function{
		Object: r.object, Range: objfile.Range{Start: addr, End: addr}, Mode: ir.Mode(entry & 1), Name: fmt.Sprintf("fn_%#x", addr),
	}}
	return true
}

func (r *recovery) isStub(addr ir.Address) bool {
	return r.object.importAt(addr) != "" || slices.ContainsFunc(r.object.Sections, func(s objfile.Section) bool {
		return strings.HasSuffix(s.Name, "plt") && s.Range().Contains(addr)
	})
}

// withLikelyMode returns a pointer to the code at addr: in the mode that it ran in, or else the first
// that it reads well in.
func (r *recovery) withLikelyMode(addr ir.Address) ir.Address {
	o := r.object
	if executed := o.trace.executedIn(objfile.Range{Start: addr, End: addr + 2}); len(executed) > 0 {
		return executed[0]
	}
	modes := o.Arch.Modes()
	for len(modes) > 1 && !o.readsWell(ir.At(addr, modes[0])) {
		modes = modes[1:]
	}
	return ir.At(addr, modes[0]).Address
}

// readsWell reports whether code starts as a function would: with usual instructions, of which many are
// unconditional. Code of another mode seldom does for long.
func (o *Object) readsWell(at ir.Location) bool {
	const sample = 12
	unconditional := 0
	for i := 0; i < sample && at.PC()%o.Arch.Alignment(at.Mode()) == 0; i++ {
		in := o.Arch.Decode(o.Bytes(at.PC()), at.Mode())
		target, direct := in.Target(at.PC())
		if !o.Arch.Usual(&in, i == 0) || direct && !o.IsCode(target.PC()) {
			return false
		}
		if at = in.Next(at.PC()); in.Conditional {
			continue
		}
		if in.Flow != isa.FlowNext && in.Flow != isa.FlowTrap {
			return true
		}
		unconditional++
	}
	return unconditional >= sample/4
}

// explore disassembles c up to limit, and sets its end after the last byte that it uses.
func (r *recovery) explore(c *candidate, limit ir.Address) *walk {
	o := r.object
	symbol, _ := o.SymbolAt(c.Start)
	sized := c.Symbol != "" && symbol.Size > 0
	c.limit = limit
	if sized {
		limit = min(limit, c.End)
	}
	const longest = 1 << 18 // bounds the cost of each attempt
	w := o.explore(objfile.Range{Start: c.Start, End: c.Start + min(limit-c.Start, longest)}, c.Mode, exploreOptions{
		returns:   func(target ir.Address) bool { return !r.final[target] && !neverReturns(o.importAt(target)) },
		openEnded: !sized,
	})
	c.leaves, c.jumpsOut = w.flawed, nil
	end := c.Start
	for _, s := range w.steps {
		end = max(end, s.End())
		c.leaves = c.leaves || s.Role == RoleReturn || s.Role == RoleTailCall || s.Role == RoleUnknown
		if s.Direct && s.Role == RoleTailCall {
			c.jumpsOut = append(c.jumpsOut, s.To.Address)
		}
	}
	for _, literal := range w.literals {
		if w.bounds.Contains(literal.Addr) {
			end = max(end, min(literal.Addr+ir.Address(literal.Size), limit))
		}
	}
	for _, table := range w.switches {
		if w.bounds.Contains(table.Table.Start) {
			end = max(end, min(table.Table.End, limit))
		}
	}
	if !sized {
		c.End = end
	}
	return w
}

// limitOf returns where the room of the i-th of the sorted candidates ends.
func (r *recovery) limitOf(sorted []*candidate, i int) ir.Address {
	code, _ := r.object.CodeRange(sorted[i].Start)
	if i+1 < len(sorted) {
		return min(code.End, sorted[i+1].Start)
	}
	return code.End
}

// followCalls explores every function that is new, or that a new one has cut short, until none is.
func (r *recovery) followCalls() {
	for grown := true; grown; {
		grown = false
		sorted := r.sorted()
		for i, c := range sorted {
			limit := r.limitOf(sorted, i)
			if c.limit != 0 && c.End <= limit {
				continue
			}
			c.End = min(c.End, limit)
			for _, s := range r.explore(c, limit).steps {
				if s.Direct && s.Linked && s.Role != RoleTailCall && !r.object.continuesFrame(s.To) {
					grown = r.add(s.To.Address) || grown
				}
			}
		}
	}
}

// followJumps adds the targets of tail calls that lie in no function yet.
func (r *recovery) followJumps() (grown bool) {
	sorted := r.sorted()
	for _, c := range sorted {
		for _, entry := range c.jumpsOut {
			after, _ := slices.BinarySearchFunc(sorted, entry|1, func(c *candidate, addr ir.Address) int { return cmp.Compare(c.Start, addr) })
			if after == 0 || !sorted[after-1].Contains(entry&^1) {
				grown = r.add(entry) || grown
			}
		}
	}
	return grown
}

// sweepGaps looks between the functions for those that only pointers lead to.
func (r *recovery) sweepGaps() (grown bool) {
	sorted := r.sorted()
	for _, section := range r.object.Sections {
		gap, isCode := r.object.CodeRange(section.Addr)
		if !isCode {
			continue
		}
		if first := slices.IndexFunc(sorted, func(c *candidate) bool { return gap.Contains(c.Start) }); first >= 0 {
			gap.End = sorted[first].Start
		}
		grown = r.sweep(gap, true) || grown
	}
	for i, c := range sorted {
		// Without sections, constant data follows the last function unmarked.
		guess := len(r.object.Sections) > 0 || i+1 < len(sorted)
		grown = r.sweep(objfile.Range{Start: max(c.End, c.Start+2), End: r.limitOf(sorted, i)}, guess) || grown
	}
	return grown
}

// sweep takes code at the start of a gap for a function if it ran or, when guessing, if it is flawless.
// Further into the gap it also wants the code to start as functions do.
func (r *recovery) sweep(gap objfile.Range, guess bool) (grown bool) {
	o := r.object
	atStart := true
	for addr := (gap.Start + 1) &^ 1; addr < gap.End && addr >= gap.Start; {
		ran := len(o.trace.executedIn(objfile.Range{Start: addr, End: addr + 2})) > 0
		if size := o.fillerAt(addr); size > 0 && !ran {
			addr += size
			continue
		}
		entry := r.withLikelyMode(addr)
		trial := &candidate{Function: &Function{Range: objfile.Range{Start: addr, End: addr}, Mode: ir.Mode(entry & 1)}}
		if (ran || guess && (atStart || o.opensFrame(ir.Location{Address: entry}))) && !r.isStub(addr) {
			if w := r.explore(trial, gap.End); (ran || w.plausible()) && trial.End > addr && r.add(entry) {
				addr, atStart, grown = (trial.End+1)&^1, true, true
				continue
			}
		}
		addr, atStart = addr+2, false
	}
	return grown
}

// fillerAt returns the size of the padding at addr, in any mode, or 0.
func (o *Object) fillerAt(addr ir.Address) ir.Address {
	code := o.Bytes(addr)
	for _, mode := range o.Arch.Modes() {
		if addr%o.Arch.Alignment(mode) != 0 {
			continue
		}
		if size := o.Arch.Filler(code, mode); size > 0 {
			return ir.Address(size)
		}
		if in := o.Arch.Decode(code, mode); bytes.HasPrefix(code, []byte{0, 0}) && o.Arch.Usual(&in, true) {
			return 0 // the low half of a wide instruction
		}
	}
	return 0
}

// plausible reports whether the walk met only what a compiler would write.
func (w *walk) plausible() bool {
	ends := false
	for _, s := range w.steps {
		leavesByShortBranch := s.Direct && s.Conditional && s.Role == RoleTailCall && s.Size == 2
		if !w.arch.Usual(&s.Inst, s.Addr == w.bounds.Start) || s.Direct && !w.object.IsCode(s.To.PC()) || leavesByShortBranch {
			return false
		}
		ends = ends || s.Role == RoleReturn || s.Role == RoleTailCall || s.Role == RoleCall || s.Role == RoleJump
	}
	return ends && !w.flawed
}

// continuesFrame tells the target of a long jump, which looks like a call, from a function: it unwinds the
// stack, makes a call or uses its caller's registers without having saved anything.
func (o *Object) continuesFrame(at ir.Location) bool {
	const reach = 200
	if !o.Arch.CallsAsJumps(at.Mode()) {
		return false
	}
	convention := o.Arch.Convention()
	for range reach {
		switch in := o.InstructionAt(at); {
		case in.Writes.Has(convention.Stack):
			meaning := new(newMeanings(o.Arch)).Meaning(&in)
			_, growth := meaning.Split(meaning.Get(convention.Stack))
			return int32(growth) >= 0
		case in.Flow.Calls(), in.Writes.Intersect(convention.General).Overlaps(convention.Saved):
			return true
		case in.Direct && !in.Conditional:
			at = in.To
		case in.Flow == isa.FlowNext, in.Conditional:
			at = in.Next(in.Addr)
		default:
			return false
		}
	}
	return false
}
