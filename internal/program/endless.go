package program

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// This file tells the loop that firmware is meant to end in from a wait and from the loop of a failed check.
// All three can be the same instruction, so it goes by what else the function could have done, and by the
// order in which that was written.

// givesUp matches the functions in which libraries, vendors' templates and their users stop after an error.
var givesUp = regexp.MustCompile(`(?i)(^|::)(_*(` +
	`(\w*_)?(error|fatal|fatal_?error|panic|assert|failure|(hard|bus|usage)_?fault|default)_?handler|` +
	`abort|die|fail|fatal(_?error)?|panic(_fmt|_cold_\w+|_bounds_check)?|rust_begin_unwind|` +
	`(aeabi_)?assert(ion)?(_?(func|fail|failed|failure|called|post_action))?|stack_chk_fail|cxa_pure_virtual)|` +
	`vAssertCalled|vApplication(StackOverflow|MallocFailed)Hook|xPortStartScheduler|prvTaskExitError|` +
	`arch_system_halt|z_fatal_error|osRtxErrorNotify|chSysHalt|mbed_die|app_error_\w*handler\w*)$|^core::panicking::`)

// GivesUp reports whether a function of this name is where a program stops after an error.
func GivesUp(name string) bool {
	return givesUp.MatchString(WithoutCloneSuffix(name)) && !strings.HasPrefix(strings.ToLower(name), "test_")
}

// Exits reports whether a function of this name ends the program.
func Exits(name string) bool { return name == "exit" || name == "_exit" || name == "_Exit" }

// A Loop is the largest cycle of a function that holds some instruction.
type Loop struct {
	// Head is its lowest address, and names it.
	Head ir.Address
	// Endless is set if nothing leads out of it but failed checks.
	Endless bool
	// Last is set for an endless loop that the function's source ends with.
	Last bool
	// Check is set for an endless loop that is one with the test which leads to it, as in an assertion's macro.
	Check bool
	// Shown is the instruction whose source stands for the loop: Head, or the test that leads there if the
	// compiler gave the loop no line.
	Shown ir.Address
	// Beyond is set if the instruction is in a loop of an inlined function. It holds the calls and jumps that show, by
	// running, that the function has returned.
	Beyond []ir.Address
}

// LoopAt returns the loop that holds an instruction.
func (g *Graph) LoopAt(addr ir.Address) (Loop, bool) {
	in := g.At(addr)
	if in == nil {
		return Loop{}, false
	}
	p := paths{Graph: g}
	cycle := p.cycleOf(in.Block)
	if cycle == nil {
		return Loop{}, false
	}
	head := g.Blocks[slices.Index(cycle, true)].Start
	loop := Loop{Head: head, Shown: p.shown(g.At(head)), Endless: p.isEndless(cycle)}
	if loop.Endless {
		asserts := p.isAssertion(cycle)
		loop.Last = !asserts && p.isLast(cycle)
		loop.Check = asserts || !loop.Last && p.isOneWithItsTest(cycle)
		loop.Beyond = p.beyondInlined(in, cycle)
	}
	return loop, true
}

// EndsWith reports whether a call that does not return is what the function's source ends with.
func (g *Graph) EndsWith(call ir.Address) bool {
	p := paths{g, g.At(call)}
	end := make(blockSet, len(g.Blocks))
	end[p.cut.Block] = true
	return !p.Function.Object.assertsAt(p.placeOf(p.cut)) && p.isLast(end)
}

// CallsFrom reports whether the function can go on at an address to call another, outside an endless loop.
func (g *Graph) CallsFrom(addr ir.Address) bool {
	p, from := paths{Graph: g}, g.At(addr)
	if from == nil {
		return false
	}
	for in := range p.instructions(p.reach(from.Block)) {
		if isCall := in.Role == RoleCall || in.Role == RoleTailCall; isCall && (in.Block != from.Block || in.Addr >= addr) {
			if cycle := p.cycleOf(in.Block); cycle == nil || !p.isEndless(cycle) {
				return true
			}
		}
	}
	return false
}

// isEndless reports whether every way out of a cycle is a failed check.
func (p paths) isEndless(cycle blockSet) bool {
	works := false
	for in := range p.instructions(cycle) {
		if leaves(in) {
			return false
		}
		works = works || in.Role == RoleCall || in.Stored > 0
	}
	for _, side := range p.sideRoads(cycle) {
		if !works || !p.isFailedCheck(side, cycle) {
			return false
		}
	}
	return true
}

func leaves(in *Instruction) bool {
	return in.Role == RoleReturn || in.Role == RoleTailCall || in.Role == RoleUnknown
}

// isFailedCheck reports whether a way out of a cycle is a dead end that was written within it.
func (p paths) isFailedCheck(side, cycle blockSet) bool {
	if p.givesUpIn(side) {
		return true
	}
	for in := range p.instructions(side) {
		if leaves(in) || Exits(p.calleeOf(in)) && !p.hasPlace(cycle, p.placeOf(in)) {
			return false
		}
	}
	if last := p.lastPlace(cycle); last != nil {
		return comparePlaces(p.lastPlace(side), last) <= 0
	}
	return !p.callsIn(side)
}

// isLast reports whether an end, with the code that leads nowhere else, was written after all the rest.
func (p paths) isLast(end blockSet) bool {
	own := p.leadingOnlyTo(end)
	rivals := p.reach(0).without(own).without(p.reach(slices.Index(end, true)))
	var forgone []blockSet
	for _, side := range p.sideRoads(p.leadingTo(end)) {
		if p.givesUpIn(side) {
			rivals = rivals.without(side)
		} else if side.overlaps(rivals) {
			forgone = append(forgone, side)
		}
	}
	if !slices.Contains(rivals, true) {
		return true
	}
	last := p.lastPlace(own)
	written := p.Function.statementAt(last)
	if written.isConditional() && forgone != nil { // of two endless branches, either can be the good one
		return false
	}
	if slices.ContainsFunc(forgone, p.isPassedByGoto) {
		return false
	}
	for in := range p.instructions(rivals) {
		if leaves(in) { // compilers put every return at the closing brace, so only the source can tell
			return written.isFinalLoop()
		}
	}
	if last != nil {
		return comparePlaces(last, p.lastPlace(rivals)) > 0
	}
	// Without lines, a failed check is taken to be a dead end that calls nothing.
	return !slices.ContainsFunc(forgone, p.callsIn) && (p.callsIn(own) || forgone == nil && !p.loopsIn(rivals))
}

// isPassedByGoto reports whether a side road ends in a loop of its own that only a label follows, as "failed:" does.
func (p paths) isPassedByGoto(side blockSet) bool {
	written := p.Function.statementAt(p.lastPlace(side))
	return (written.first == "for" || written.first == "while") && written.precedesLabel
}

func (p paths) loopsIn(blocks blockSet) bool {
	return slices.ContainsFunc(slices.Collect(blocks.all()), func(block int) bool { return p.cycleOf(block) != nil })
}

// isAssertion reports whether a cycle lies wholly in an assertion's macro. One that must fail leaves no
// other trace, as the compiler drops its test and all that follows.
func (p paths) isAssertion(cycle blockSet) bool {
	for block := range cycle.all() {
		if !p.Function.Object.assertsAt(p.placeOf(p.Blocks[block].Last())) {
			return false
		}
	}
	return true
}

var assertionMacro = regexp.MustCompile(`(?i:assert)|(^|_)(CHECK|VERIFY|EXPECT|REQUIRE|ENSURE|FAIL|PANIC|FATAL)(_|$)`)

func (o *Object) assertsAt(where place) bool {
	return slices.ContainsFunc(where, func(at source.Position) bool {
		return slices.ContainsFunc(o.Words(at.File), func(w source.Word) bool {
			return w.Line == at.Line && w.Column == at.Column && assertionMacro.MatchString(w.Text)
		})
	})
}

func (p paths) isOneWithItsTest(cycle blockSet) bool {
	own := p.leadingOnlyTo(cycle)
	last := p.lastPlace(own)
	for block := range own.all() {
		for _, before := range p.Blocks[block].Predecessors {
			if test := p.Blocks[before].Last(); !own[before] && last != nil && comparePlaces(last, p.placeOf(test)) == 0 {
				return true
			}
		}
	}
	return false
}

func (p paths) beyondInlined(in *Instruction, cycle blockSet) (beyond []ir.Address) {
	here := p.placeOf(in)
	if len(here) < 2 {
		return nil
	}
	inside := slices.Clone(cycle)
	for other := range p.instructions(cycle) {
		if other.Role == RolePlain {
			continue
		}
		if there := p.placeOf(other); there != nil && there[0] != here[0] {
			inside[other.Block], beyond = false, append(beyond, other.Addr)
		}
	}
	if !p.spread(p.successors(in.Block), p.successors, inside)[in.Block] {
		return nil
	}
	return beyond
}

func (p paths) calleeOf(in *Instruction) string {
	return objfile.Demangle(p.CalleeOf(in))
}

func (p paths) callsIn(blocks blockSet) bool {
	for in := range p.instructions(blocks) {
		if in.Role == RoleCall {
			return true
		}
	}
	return false
}

// givesUpIn reports whether a side road ends in an error handler, inlined or not, and nowhere else.
func (p paths) givesUpIn(side blockSet) (found bool) {
	for block := range side.all() {
		last := p.Blocks[block].Last()
		inlined := slices.ContainsFunc(p.Function.Object.Frames(last.Addr), func(f objfile.Frame) bool { return GivesUp(f.Name) })
		switch isEnd := !slices.ContainsFunc(p.successors(block), func(next int) bool { return next != block }); {
		case inlined || GivesUp(p.calleeOf(last)):
			found = true
		case isEnd:
			return false
		}
	}
	return found
}

// A place is where an instruction was written: in the function itself, and then in each inlined call.
// It is nil if that is unknown.
type place []source.Position

// comparePlaces orders places as they are read. A call is equal to all that was inlined for it.
func comparePlaces(a, b place) int {
	if a == nil || b == nil {
		return cmp.Compare(len(a), len(b))
	}
	for i := range min(len(a), len(b)) {
		if order := cmp.Or(cmp.Compare(a[i].Line, b[i].Line), cmp.Compare(a[i].Column, b[i].Column)); order != 0 {
			return order
		}
	}
	return 0
}

// shown returns the instruction whose source stands for another. gcc gives an inlined empty loop no line, so
// that it has the one of whatever lies before it.
func (p paths) shown(in *Instruction) ir.Address {
	object, block := p.Function.Object, &p.Blocks[in.Block]
	own, _ := object.Position(in.Addr)
	before, _ := object.Position(in.Addr - 1)
	if isEmptyLoop := len(block.Instructions) == 1 && slices.Equal(p.successors(in.Block), []int{in.Block}); isEmptyLoop && own == before {
		for _, from := range block.Predecessors {
			if from != in.Block {
				return p.Blocks[from].Last().Addr
			}
		}
	}
	return in.Addr
}

func (p paths) placeOf(in *Instruction) place {
	addr := p.shown(in)
	position, known := p.Function.Object.Position(addr)
	frames := p.Function.Object.Frames(addr)
	if !known || len(frames) == 0 {
		return nil
	}
	found := place{position}
	for _, frame := range frames[:len(frames)-1] {
		found = append(found, frame.CalledAt)
	}
	if slices.Reverse(found); found[0].File != frames[len(frames)-1].Declared.File {
		return nil
	}
	return found
}

// lastPlace goes by calls and jumps, which an optimiser moves least.
func (p paths) lastPlace(blocks blockSet) (last place) {
	for in := range p.instructions(blocks) {
		if in.Role != RolePlain {
			if here := p.placeOf(in); comparePlaces(here, last) > 0 {
				last = here
			}
		}
	}
	return last
}

func (p paths) hasPlace(blocks blockSet, wanted place) bool {
	for in := range p.instructions(blocks) {
		if wanted != nil && comparePlaces(p.placeOf(in), wanted) == 0 {
			return true
		}
	}
	return false
}

// A statement is one at the top level of a function's source.
type statement struct {
	first, following string // words
	precedesLabel    bool
}

func (s statement) isConditional() bool {
	return s.first == "if" || s.first == "else" || s.first == "switch"
}

func (s statement) isFinalLoop() bool {
	isFinal := s.following == "}" || s.following == "return" || s.following == ";"
	return s.first == "do" || (s.first == "for" || s.first == "while") && isFinal
}

// statementAt returns the statement that holds a place, or the zero one if the source is not at hand.
func (f *Function) statementAt(where place) statement {
	if where == nil {
		return statement{}
	}
	at, words := where[0], f.Object.Words(where[0].File)
	declared, _ := f.Source()
	open := slices.IndexFunc(words, func(w source.Word) bool { return w.Line >= declared.Line && w.Text == "{" })
	for i, first := open+1, open+1; open >= 0 && i < words[open].Partner; i++ {
		i = max(i, words[i].Partner)
		if end := words[i]; end.Text != ";" && end.Text != "}" {
			continue
		} else if i+1 < len(words) && (end.Line > at.Line || end.Line == at.Line && end.Column >= at.Column) {
			return statement{words[first].Text, words[i+1].Text, i+2 < len(words) && words[i+2].Text == ":"}
		}
		first = i + 1
	}
	return statement{}
}
