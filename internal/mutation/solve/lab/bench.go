package lab

import (
	"bytes"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/inject"
	"goldrun/internal/mutation/solve/script"
)

// Outcome is how a step ends.
type Outcome uint8

// The outcomes. Only the first two are the same on any machine and after any link.
const (
	Returned Outcome = iota
	// Crashed: by a null pointer, an abort or a loop that never ends.
	Crashed
	// Strayed: it went outside an object, used freed memory, or faulted in some other way.
	Strayed
	// Unbounded: it took more instructions or memory than it may.
	Unbounded
	// Outside: it needs files, the clock or a peripheral.
	Outside
	// Senseless: the step has no meaning in this state.
	Senseless
)

// Work is counted in instructions, and other costs as about so many. It is the same on every host.
const (
	workOfLoad   = 1500
	workOfStep   = 400
	workOfCall   = 150
	workOfAccess = 60
	workOfInject = 60_000
)

// LongestCall is the most instructions that a call may ever take.
const LongestCall = 8 << 20

// Bench is a machine that runs scripts. It is for one goroutine.
type Bench struct {
	*Subject
	// Work adds up what the bench has done.
	Work uint64
	// Patience is the most instructions that a call may take, and Longest the most that one has since a Load.
	Patience, Longest uint64
	// Results has that of each call of the last step.
	Results []uint64
	// Overrun is the object that a step which has strayed ran off the end of, if any.
	Overrun *script.Object
	// Ending says how a step has crashed.
	Ending string

	holdings
	machine  machine.Machine
	engine   *engine.Engine
	injector *inject.Injector
	hook     engine.Hook
	start    *State
	// kernelRan means that more than the engine's state has changed since loaded.
	kernelRan bool
	loaded    machine.Snapshot
	// verdict is set by a handler or a watch that ends the call.
	verdict            Outcome
	arguments, numbers []uint64
	buffer             []byte
	walker             walker
}

// Weather is what a test must not depend on: what lies in memory that nobody has written, and where things lie.
type Weather uint8

// Weathers is how many there are. The first costs nothing.
const Weathers = 4

func (w Weather) filler() byte { return [Weathers]byte{0, 0xff, 0x5a, 0x01}[w] }

// placesBelow reports whether a script's next object goes below the heap and all earlier ones, and not above them.
func (w Weather) placesBelow(earlier int) bool { return w == 1 || w == 3 && earlier%2 == 1 }

// mergesStrings reports whether a constant string is the end of an earlier one where it can be, as a linker may have it.
func (w Weather) mergesStrings() bool { return w == 2 }

// holdings is a script's own part of the state.
type holdings struct {
	weather              Weather
	variables            []variable
	blocks, objectBlocks []block // by address
	nextBlock            ir.Address
	// taken is the heap, and the objects on both sides of it.
	taken span
}

type variable struct {
	id    script.ID
	value uint64
	shape *script.Shape
}

// block is one of the heap, or an object of the test's.
type block struct {
	span
	freed bool
	// counted is set if the test's own allocator has made it.
	counted bool
	// object and variable, an index, are set for an object.
	object   *script.Object
	variable int
}

// State is a bench between two steps. Any bench of the subject can load it.
type State struct {
	machine machine.Snapshot
	holdings
}

// NewBench returns one without a mutant. The caller must call Close.
func (s *Subject) NewBench() (*Bench, error) {
	m, err := s.Boot()
	if err != nil {
		return nil, err
	}
	b := &Bench{Subject: s, machine: m, engine: m.Engine(), injector: inject.New(m), start: s.start, kernelRan: true, Patience: LongestCall}
	b.engine.Memory.Unclaimed = nil // what goldrun has made up of peripherals is no ground for a test
	b.hook = engine.Hook{Order: machine.OrderDebugger, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if index, found := s.intercepts[in.Address]; found {
			t.Break(t.Const(uint32(index)))
		}
	}}
	b.engine.AddHook(&b.hook)
	b.engine.InvalidateAll()
	b.Inject(Original)
	if s.BareMetal() {
		b.guardNull()
	}
	return b, nil
}

// Close frees the machine.
func (b *Bench) Close() { b.machine.Close() }

// Original is the argument of Inject for no mutant.
const Original = -1

// Inject puts a mutant in force, in place of the last. A state that is loaded brings the data of its own mutant.
func (b *Bench) Inject(mutant int) {
	b.injector.Remove()
	b.start, b.kernelRan = b.Subject.start, true
	if b.Load(b.start); mutant != Original {
		edits := b.Mutants[mutant]
		b.injector.Inject(edits)
		for i := range edits {
			if address, loaded := b.addressOf(&edits[i]); loaded && edits[i].Class != isa.Data {
				b.engine.Invalidate(address, 1)
			}
		}
	}
	b.Patience = LongestCall
	for _, name := range b.SetUp {
		b.Step(&script.Step{Call: name}) // the campaign has shown that it returns
	}
	b.start = b.Save()
	b.Work += workOfInject
}

// Reset goes back to the start of main.
func (b *Bench) Reset(weather Weather) {
	b.Load(b.start)
	b.weather = weather
	b.nextBlock += 72 * ir.Address(weather)
}

// Save returns the state.
func (b *Bench) Save() *State {
	saved := &State{b.machine.Snapshot(), b.holdings}
	saved.variables, saved.blocks, saved.objectBlocks = slices.Clone(b.variables), slices.Clone(b.blocks), slices.Clone(b.objectBlocks)
	b.loaded, b.kernelRan = saved.machine, false
	b.Work += 2*workOfLoad + b.workOfCopy()
	return saved
}

// Load returns to a state.
func (b *Bench) Load(state *State) {
	if b.kernelRan || b.loaded != state.machine {
		b.machine.Restore(state.machine)
	} else {
		b.engine.Restore(state.machine.Engine())
	}
	own := b.holdings
	b.holdings, b.loaded, b.kernelRan, b.Longest = state.holdings, state.machine, false, 0
	b.variables = append(own.variables[:0], state.variables...)
	b.blocks = append(own.blocks[:0], state.blocks...)
	b.objectBlocks = append(own.objectBlocks[:0], state.objectBlocks...)
	b.Work += workOfLoad + b.workOfCopy()
}

// Adopt goes to a state of the original, as if the mutant had made no difference so far.
func (b *Bench) Adopt(state *State) {
	b.Load(state)
	b.injector.Renew()
	b.kernelRan = true
}

func (h *holdings) workOfCopy() uint64 {
	return 10 * uint64(len(h.variables)+len(h.blocks)+len(h.objectBlocks))
}

// Count returns the instructions since the program started.
func (s *State) Count() uint64 { return s.machine.Engine().Count }

// Count returns the instructions since the program started.
func (b *Bench) Count() uint64 { return b.engine.Count() }

// Run takes steps for as long as they return, and says how many did.
func (b *Bench) Run(steps script.Script) (done int, outcome Outcome) {
	for done < len(steps) {
		if outcome = b.Step(steps[done]); outcome != Returned {
			break
		}
		done++
	}
	return done, outcome
}

// Step takes one.
func (b *Bench) Step(step *script.Step) Outcome {
	b.Work += workOfStep
	b.Results, b.Overrun, b.verdict = b.Results[:0], nil, Returned
	if step.Set != nil {
		return b.set(step)
	}
	f := b.Function(step.Call)
	if f == nil || !b.realiseArguments(f, step) {
		return Senseless
	}
	before, result := b.Work, uint64(0)
	if f.Result.ByValue {
		var fits bool
		if result, fits = b.place(&script.Object{ID: step.Result, Data: make([]byte, f.Result.Target.Size)}, f.Result); !fits {
			return Senseless
		}
		b.fill(ir.Address(result), ir.Address(f.Result.Target.Size), b.weather.filler())
	}
	for range step.Again + 1 {
		if outcome := b.call(f, ir.Address(result)); outcome != Returned {
			return outcome
		} else if b.Work-before > 4*LongestCall {
			return Unbounded
		}
	}
	b.variables = append(b.variables, variable{step.Result, b.Results[step.Again], f.Result})
	return Returned
}

func (b *Bench) set(step *script.Step) Outcome {
	address, leaf := b.locate(step.Set)
	if leaf == nil || leaf.Fixed || leaf.Const || len(step.Args) != 1 || step.Args[0].Object != nil {
		return Senseless
	}
	value, ok := b.realise(&step.Args[0], leaf.Shape)
	if !ok || b.engine.Memory.Check(address, ir.Address(leaf.Span()), memory.Write) != nil {
		return Senseless
	}
	b.store(address, leaf, value)
	return Returned
}

func (b *Bench) realiseArguments(f *script.Function, step *script.Step) bool {
	if f.Stub != script.NoStub || len(f.Parameters) != len(step.Args) {
		return false
	}
	b.arguments = b.arguments[:0]
	for i := range f.Parameters {
		value, ok := b.realise(&step.Args[i], f.Parameters[i].Shape)
		if !ok || f.Parameters[i].ByValue && !b.isUsable(ir.Address(value), ir.Address(f.Parameters[i].Target.Size)) {
			return false
		}
		b.arguments = append(b.arguments, value)
	}
	for i := range f.Parameters {
		if step.Args[i].Ref != nil && !b.isAsLongAsSaid(f, i) {
			return false
		}
	}
	return f.Family == nil || b.Fitting(f, f.FormatOf(step)) == f && f.FormatOf(step) != nil
}

// isAsLongAsSaid reports whether a parameter that has a length points to that many numbers or bytes. A call that
// says more may well return, but only by luck.
func (b *Bench) isAsLongAsSaid(f *script.Function, index int) bool {
	parameter, address := &f.Parameters[index], ir.Address(b.arguments[index])
	if parameter.Length < 0 || parameter.Target.IsRecord() || address == 0 {
		return true
	}
	length, found := b.arguments[parameter.Length], b.blockAt(address)
	if found == nil || f.Parameters[parameter.Length].Signed && int64(length) < 0 {
		return true
	}
	if found.object != nil && parameter.Target.IsByte() && !b.variables[found.variable].shape.Target.IsByte() {
		return false
	}
	return length <= uint64(found.end()-address)/uint64(max(parameter.Target.Size, 1))
}

// enter puts the CPU at a function's first instruction, with the arguments that were realised last.
func (b *Bench) enter(f *script.Function, result ir.Address) {
	top := b.stack.end() - 64*ir.Address(b.weather)
	if b.weather != 0 {
		b.soil(top)
	}
	for i := range f.Parameters {
		if parameter := &f.Parameters[i]; parameter.Global != nil {
			b.setGlobal(parameter, b.arguments[i])
		}
	}
	b.pass(f, top, result)
	b.engine.CPU.SetRegister(b.engine.CPU.Link, uint64(b.gates.start|b.modeBit()))
	b.engine.CPU.Jump(f.Address)
}

func (b *Bench) call(f *script.Function, result ir.Address) Outcome {
	e := b.engine
	b.enter(f, result)
	stack, start := e.CPU.StackPointer(), e.Count()
	outcome := b.runToReturn(start + b.Patience)
	b.Work, b.Longest = b.Work+e.Count()-start+workOfCall, max(b.Longest, e.Count()-start)
	if outcome == Returned && e.CPU.StackPointer() != stack {
		return Strayed
	}
	b.Results = append(b.Results, b.takeResult(f, result))
	return outcome
}

func (b *Bench) setGlobal(parameter *script.Parameter, value uint64) {
	if !parameter.IsPointer() {
		b.store(parameter.Global.Address, &parameter.Leaves[0], value)
		return
	}
	data := make([]byte, parameter.Items*parameter.Target.Size)
	b.engine.Memory.Inspect(ir.Address(value), data)
	b.engine.Memory.Poke(parameter.Global.Address, data)
}

// soil leaves in the stack and in the scratch registers what a test's own code might.
func (b *Bench) soil(top ir.Address) {
	const depth = 2048
	cpu, filler := b.engine.CPU, b.weather.filler()
	b.fill(top-depth, depth, filler)
	for slot := range cpu.Passed().Union(cpu.Hidden).Intersect(cpu.Clobbered()).All() {
		cpu.State[slot] = 0x01010101 * uint32(filler)
	}
	b.Work += depth / 8
}

func (b *Bench) fill(address, size ir.Address, filler byte) {
	if len(b.buffer) < max(int(size), 1) || b.buffer[0] != filler {
		b.buffer = bytes.Repeat([]byte{filler}, max(int(size), 256))
	}
	b.engine.Memory.Poke(address, b.buffer[:size])
}

// runToReturn runs the engine without the machine, so no interrupt comes and no fault is handled.
func (b *Bench) runToReturn(limit uint64) Outcome {
	const mostPauses = 1 << 16
	for range mostPauses {
		switch exit := b.engine.Run(limit); {
		case b.verdict != Returned:
		case exit.Kind == engine.Limit:
			return b.judgeDelay()
		case exit.Kind == engine.Faulted:
			return b.judgeFault(exit.Fault)
		case exit.Kind == engine.Trapped:
			b.verdict = b.trap()
		case exit.Hook != &b.hook:
		case exit.Value == 0:
			return Returned
		default:
			b.Work += workOfCall
			b.verdict = b.handle(&b.handlers[exit.Value])
		}
		if b.verdict != Returned {
			return b.verdict
		}
	}
	return Unbounded
}

// trap lets the machine deal with one instruction. The C library may print; nothing else of the world is allowed.
func (b *Bench) trap() Outcome {
	const workOfTrap, abort, arithmeticError = 2000, 6, 8
	if in, _ := b.engine.Fetch(b.engine.CPU.Location()); in.Flow == isa.FlowTrap && b.isOwnCode(b.engine.CPU.PC()) {
		return Outside
	}
	clockReads := b.machine.ClockReads()
	b.kernelRan, b.Work = true, b.Work+workOfTrap
	switch stop := b.machine.Run(b.engine.Count() + 1); {
	case stop.Kind == machine.Crashed && !b.BareMetal() && (stop.Signal == abort || stop.Signal == arithmeticError):
		b.Ending = "aborts"
		return Crashed
	case stop.Final():
		return Strayed
	case b.machine.ClockReads() != clockReads:
		return Outside
	}
	return Returned
}

func (b *Bench) judgeFault(fault *memory.Fault) Outcome {
	if fault.Address < memory.PageSize && fault.Cause == memory.Unmapped && !b.BareMetal() {
		b.Ending = "follows a null pointer"
		return Crashed
	}
	for _, object := range b.objectBlocks {
		if fault.Address-object.end() < memory.PageSize {
			b.Overrun = object.object
		}
	}
	if peripherals := (span{0x4000_0000, 0x2000_0000}); b.BareMetal() && peripherals.holds(fault.Address, 1) {
		return Outside
	}
	return Strayed
}

// judgeDelay looks for a state that comes round again. Any other long run may yet end.
func (b *Bench) judgeDelay() Outcome {
	const longestLap = 200
	if b.Patience < LongestCall/16 {
		return Unbounded
	}
	e := b.engine
	then := e.Snapshot()
	b.Work += 100 * longestLap
	for range longestLap {
		if exit := e.Run(e.Count() + 1); exit.Kind != engine.Limit {
			break
		}
		if *e.Registers() == then.Registers && e.Memory.Matches(then.Memory) && !b.BareMetal() {
			b.Ending = "never returns"
			return Crashed
		}
	}
	return Unbounded
}

// Allocations returns how many blocks the heap has ever had.
func (b *Bench) Allocations() int { return len(b.blocks) }

// LiveBlocks returns how many of the heap are allocated.
func (b *Bench) LiveBlocks() (live int) {
	for i := range b.blocks {
		if !b.blocks[i].freed {
			live++
		}
	}
	return live
}

// StaticsChanged counts the bytes of the user's variables that are not as at the start.
func (b *Bench) StaticsChanged() (count int) {
	for _, variable := range b.statics {
		count += countDifferences(b.start.bytesAt(variable), b.bytesAt(variable))
	}
	return count
}

// StaticsDiffer reports whether one is not as on another bench, and which public functions refer to that. It looks
// only at the start of large ones.
func (b *Bench) StaticsDiffer(other *Bench) (differ bool, users []*script.Function) {
	var ours, theirs [1024]byte
	for _, variable := range b.statics {
		size := min(int(variable.size), len(ours))
		b.engine.Memory.Inspect(variable.start, ours[:size])
		other.engine.Memory.Inspect(variable.start, theirs[:size])
		if b.Work += 40; !bytes.Equal(ours[:size], theirs[:size]) {
			return true, b.publicUsers[variable]
		}
	}
	return false, nil
}

// HeapDiffers reports whether one of the latest blocks starts otherwise than on another bench.
func (b *Bench) HeapDiffers(other *Bench) bool {
	const mostBlocks = 8
	var ours, theirs [256]byte
	for i := max(len(b.blocks)-mostBlocks, 0); i < len(b.blocks) && b.nextBlock == other.nextBlock; i++ {
		if size := min(int(b.blocks[i].size), len(ours)); !b.blocks[i].freed {
			b.engine.Memory.Inspect(b.blocks[i].start, ours[:size])
			other.engine.Memory.Inspect(b.blocks[i].start, theirs[:size])
			if b.Work += 40; !bytes.Equal(ours[:size], theirs[:size]) {
				return true
			}
		}
	}
	return false
}

func (b *Bench) bytesAt(at span) []byte {
	data := make([]byte, at.size)
	b.engine.Memory.Inspect(at.start, data)
	b.Work += 4 * uint64(at.size)
	return data
}

func countDifferences(a, b []byte) (count int) {
	for i := range a {
		if a[i] != b[i] {
			count++
		}
	}
	return count
}
