package program

import (
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

type exploreOptions struct {
	returns    func(target ir.Address) bool // whether a call of target can come back
	executed   []ir.Address                 // known instructions, ascending, as pointers to them
	fillMapped bool                         // take all that mapping symbols call code, reached or not
	openEnded  bool                         // the bounds may hold further functions
}

// A walk is one recursive disassembly. It follows what is certain before what is not (plain jumps, then
// tables, then the code after calls), so that literal pools are known before it could run into them.
type walk struct {
	exploreOptions
	Meanings
	object     *Object
	convention *isa.Convention
	bounds     objfile.Range
	code       []byte // the bytes of bounds
	mapped     objfile.Mappings
	pads       objfile.Spans[ir.Address] // landing pads by call site

	steps    []*step   // in the order that they were found
	starts   []bool    // whether each byte of bounds starts a step
	use      []byteUse // of each byte of bounds
	leaders  map[ir.Address]bool
	literals map[ir.Address]*Literal
	switches []Switch

	ahead      []lead
	jumps      []*step // computed, and not yet followed
	calls      []*step // whose continuation is not yet followed
	misread    bool    // something taken for code proved to be data
	unfollowed bool    // there is a jump with RoleUnknown
	flawed     bool    // a path ran into data, undefined bits or the end of the bounds
}

type byteUse uint8

const (
	unused byteUse = iota
	usedAsCode
	usedAsTable
	usedAsLiteral
)

// A step is an instruction with the one from which the walk first came to it. Following from gives
// one real path back to the entry.
type step struct {
	Instruction
	from *step
}

// A lead is a place where an instruction is expected.
type lead struct {
	at   ir.Location
	from *step
}

func (s *step) next() lead { return lead{s.Next(s.Addr), s} }

func (o *Object) explore(bounds objfile.Range, mode ir.Mode, options exploreOptions) *walk {
	code := o.Bytes(bounds.Start)
	code = code[:min(len(code), int(bounds.End-bounds.Start))]
	bounds.End = bounds.Start + ir.Address(len(code))
	use := make([]byteUse, len(code))
	pads := o.LandingPads(bounds)
	const attempts = 8
	for attempt := 1; ; attempt++ {
		w := &walk{
			exploreOptions: options, Meanings: newMeanings(o.Arch), object: o, convention: o.Arch.Convention(),
			bounds: bounds, code: code, mapped: o.mappings(), pads: pads, use: use,
			starts: make([]bool, len(code)), leaders: map[ir.Address]bool{}, literals: map[ir.Address]*Literal{},
		}
		w.run(mode)
		if !w.misread || attempt == attempts {
			return w
		}
		for i := range use { // start again, keeping what was learned
			if use[i] != usedAsLiteral {
				use[i] = unused
			}
		}
	}
}

func (w *walk) run(mode ir.Mode) {
	w.follow(lead{at: ir.At(w.bounds.Start, mode)})
	for _, pad := range w.pads {
		w.leaders[pad.Value] = true
		w.follow(lead{at: ir.At(pad.Value, mode)})
	}
	for _, executed := range w.executed {
		if addr := executed &^ 1; w.useAt(addr) == unused {
			w.leaders[addr] = true
			w.follow(lead{at: ir.Location{Address: executed}})
		}
	}
	if !w.unfollowed && !w.fillMapped {
		return
	}
	for addr := w.bounds.Start; addr < w.bounds.End; addr += 2 {
		mapped := w.mapped.At(addr)
		mode, isCode := mapped.Mode, mapped.Kind == objfile.MapsCode
		if isCode && addr%w.arch.Alignment(mode) == 0 && w.useAt(addr) == unused && w.paddingAt(addr, mode) == 0 {
			w.leaders[addr] = true
			w.follow(lead{at: ir.At(addr, mode)})
		}
	}
}

// follow disassembles everything that can be reached from start.
func (w *walk) follow(start lead) {
	for w.ahead = append(w.ahead, start); ; {
		switch {
		case len(w.ahead) > 0:
			w.visit(pop(&w.ahead))
		case len(w.jumps) > 0:
			w.followComputed(pop(&w.jumps))
		case len(w.calls) > 0:
			w.followReturn(pop(&w.calls))
		default:
			return
		}
	}
}

func pop[T any](stack *[]T) T {
	top := (*stack)[len(*stack)-1]
	*stack = (*stack)[:len(*stack)-1]
	return top
}

// useAt treats what lies outside the bounds, and what mapping symbols call data, as a literal.
func (w *walk) useAt(addr ir.Address) byteUse {
	switch {
	case !w.bounds.Contains(addr):
		return usedAsLiteral
	case w.use[addr-w.bounds.Start] == unused && w.mapped.At(addr).Kind == objfile.MapsData:
		return usedAsLiteral
	}
	return w.use[addr-w.bounds.Start]
}

func (w *walk) hasStep(addr ir.Address) bool {
	return w.bounds.Contains(addr) && w.starts[addr-w.bounds.Start]
}

func (w *walk) mark(r objfile.Range, use byteUse) {
	for addr := r.Start; addr < r.End; addr++ {
		if !w.bounds.Contains(addr) {
			continue
		}
		former := &w.use[addr-w.bounds.Start]
		w.misread = w.misread || use == usedAsLiteral && (*former == usedAsCode || *former == usedAsTable)
		*former = use
	}
}

func (w *walk) decode(at ir.Location) (isa.Inst, bool) {
	addr := at.PC()
	if w.useAt(addr) != unused || addr%w.arch.Alignment(at.Mode()) != 0 {
		return isa.Inst{}, false
	}
	in := w.arch.Decode(w.code[addr-w.bounds.Start:], at.Mode())
	if in.Validity == isa.Undefined && w.mapped.At(addr).Kind == objfile.Unmapped {
		return in, false
	}
	return in, w.useAt(addr+ir.Address(in.Size)-1) == unused
}

func (w *walk) visit(next lead) {
	if w.hasStep(next.at.PC()) {
		return
	}
	decoded, ok := w.decode(next.at)
	if !ok {
		w.flawed = true
		return
	}
	s := &step{w.object.place(decoded, next.at.PC()), next.from}
	w.steps, w.starts[s.Addr-w.bounds.Start] = append(w.steps, s), true
	w.mark(objfile.Range{Start: s.Addr, End: s.End()}, usedAsCode)
	w.noteLiteral(s)
	w.giveRole(s)
	if s.Role == RoleCall {
		s.Handler, _ = w.pads.Find(s.End() - 1)
	}
	switch {
	case s.Role == RoleCall, s.Flow == isa.FlowTrap:
		w.calls = append(w.calls, s)
	case s.continues():
		w.ahead = append(w.ahead, s.next())
	}
}

func (w *walk) giveRole(s *step) {
	w.findFarTarget(s)
	switch {
	case s.Flow == isa.FlowNext || s.Flow == isa.FlowTrap:
	case s.Flow == isa.FlowStop:
		if s.Validity != isa.Undefined { // such bits are here only if mapping symbols call them code
			s.Role = RoleStop
		}
	case s.Direct && s.Flow.Calls():
		w.callDirectly(s)
	case s.Direct:
		w.jumpDirectly(s)
	case s.Flow.Calls() || w.followsLinking(s):
		s.Role = RoleCall
	case s.Flow == isa.FlowReturn:
		s.Role = RoleReturn
	default:
		s.Role = RoleUnknown
		w.jumps = append(w.jumps, s)
	}
}

// findFarTarget makes a jump direct if the instruction before it has the upper part of its distance.
func (w *walk) findFarTarget(s *step) {
	upper := s.from
	if upper == nil || !upper.Upper || upper.Reach.Kind != isa.ReachesAddress || s.Flow == isa.FlowNext || !upper.Writes.Overlaps(s.Reads) {
		return
	}
	target := w.Meaning(&s.Instruction).Target
	if pointer, fixed := w.Terms.Constant(w.newTrail().at(s, target)); fixed && !s.Direct {
		s.To, s.Direct, upper.Linked = ir.Location{Address: ir.Address(pointer)}, true, true
	}
}

// followsLinking reports whether the instruction before a jump has made the link register point after it,
// which is how a CPU without a call through a register makes one.
func (w *walk) followsLinking(jump *step) bool {
	linking := jump.from
	return linking != nil && linking.End() == jump.Addr && linking.Reach.Kind == isa.ReadsPC && linking.Writes.Has(w.convention.Link) && !linking.Accesses()
}

func (w *walk) jumpTo(target ir.Address, from *step) {
	w.leaders[target] = true
	w.ahead = append(w.ahead, lead{ir.At(target, from.Mode.Entered()), from})
}

func (w *walk) jumpDirectly(s *step) {
	target := s.To.PC()
	if !w.bounds.Contains(target) {
		s.Role, s.Linked = RoleTailCall, true
		return
	}
	s.Role = RoleJump
	w.jumpTo(target, s)
}

func (w *walk) callDirectly(s *step) {
	target, mode := s.To.PC(), s.To.Mode()
	internal := w.bounds.Contains(target) && target != w.bounds.Start && mode == s.Mode.Entered()
	if internal && w.openEnded { // it may as well be the next function
		internal = w.arch.CallsAsJumps(mode) && (w.hasStep(target) || w.object.continuesFrame(s.To))
	}
	s.Role, s.Linked = RoleCall, !internal
	if _, dispatches := w.arch.TableHelper(w.object.Bytes(target), mode); dispatches {
		s.Role = RoleSwitch
		w.jumps = append(w.jumps, s)
	} else if internal {
		// Such a call is a long jump, unless it leads to the jump that calls a pointer.
		if flow := w.object.InstructionAt(s.To).Flow; w.arch.CallsAsJumps(mode) && flow != isa.FlowIndirectJump {
			s.Role = RoleJump
		}
		w.jumpTo(target, s)
	}
}

// followReturn goes on after a call or trap, unless the callee or what follows shows that it is final.
func (w *walk) followReturn(s *step) {
	s.NoReturn = s.Direct && !w.returns(s.To.PC()) || !s.Conditional && w.codeEndsAfter(s)
	if s.continues() {
		w.ahead = append(w.ahead, s.next())
	}
}

func (w *walk) codeEndsAfter(s *step) bool {
	addr := s.End()
	for w.useAt(addr) == unused && w.paddingAt(addr, s.Mode) > 0 {
		addr += w.paddingAt(addr, s.Mode)
	}
	if use := w.useAt(addr); use != unused {
		return use != usedAsCode
	}
	// A function that has made a call has saved its link, so another saving of that starts the next function.
	return w.openEnded && s.Role == RoleCall && w.object.opensFrame(ir.At(addr, s.Mode.Entered()))
}

// opensFrame reports whether the code at a location makes room on the stack, and saves the link register there.
func (o *Object) opensFrame(at ir.Location) bool {
	convention := o.Arch.Convention()
	in := o.InstructionAt(at)
	if !in.Writes.Has(convention.Stack) || in.Loaded > 0 || in.Flow != isa.FlowNext {
		return false
	}
	if in.Stored == 0 {
		in = o.InstructionAt(in.Next(in.Addr))
	}
	return in.Stored > 0 && in.Reads.Has(convention.Link) && in.Reads.Has(convention.Stack)
}

// paddingAt returns the size of the filler at addr, or 0.
func (w *walk) paddingAt(addr ir.Address, mode ir.Mode) ir.Address {
	return ir.Address(w.arch.Filler(w.code[addr-w.bounds.Start:], mode))
}

func (w *walk) noteLiteral(s *step) {
	addr, size, ok := s.Literal(s.Addr)
	if !ok {
		addr, size, ok = w.literalThroughRegister(s)
	}
	data := w.object.Bytes(addr)
	if !ok || len(data) < size {
		return
	}
	if w.mapped.At(addr).Kind != objfile.MapsCode { // a program may read its own code
		w.mark(objfile.Range{Start: addr, End: addr + ir.Address(size)}, usedAsLiteral)
	}
	literal := w.literals[addr]
	if literal == nil {
		literal = &Literal{Addr: addr}
		w.literals[addr] = literal
	}
	if size > literal.Size {
		literal.Size = size
		literal.Value, _ = w.object.Number(addr, size)
	}
	literal.Readers = append(literal.Readers, s.Addr)
}

// literalThroughRegister finds a constant of two words that is loaded by way of its address.
func (w *walk) literalThroughRegister(s *step) (addr ir.Address, size int, ok bool) {
	const reach = 16
	if s.Loaded == 0 || s.Loaded != 8 && !s.Writes.Overlaps(w.convention.Float) || s.Loaded > 8 {
		return 0, 0, false
	}
	setter := w.lastWriteOf(s, s.Reads.Intersect(w.convention.General).First(), reach)
	if setter == nil || setter.Reach.Kind != isa.ReachesAddress || setter.Upper {
		return 0, 0, false
	}
	address := w.Meaning(&s.Instruction).Access().Address
	fixed, ok := w.Terms.Constant(w.newTrail().at(s, address))
	return ir.Address(fixed), s.Loaded, ok
}

// neverReturns knows the functions whose code cannot show it: those in another object, and those that
// leave through a pointer.
func neverReturns(name string) bool {
	switch name {
	case "abort", "exit", "_exit", "_Exit", "quick_exit", "pthread_exit", "thrd_exit", "err", "errx", "verr", "verrx",
		"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "__libc_start_main",
		"__assert", "__assert_fail", "__assert_func", "__assert_perror_fail", "__aeabi_assert",
		"__stack_chk_fail", "__chk_fail", "__fortify_fail", "_Unwind_Resume", "_ZSt9terminatev",
		"__cxa_throw", "__cxa_rethrow", "__cxa_end_cleanup", "__cxa_bad_cast", "__cxa_bad_typeid",
		"__cxa_call_unexpected", "__cxa_pure_virtual", "__cxa_throw_bad_array_new_length":
		return true
	}
	return strings.HasPrefix(name, "_ZSt") && strings.Contains(name, "__throw_")
}
