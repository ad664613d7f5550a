// Package engine runs guest code. It translates blocks of instructions to IR on first use, has a
// back end run them, and lets hooks change what is translated. It knows nothing of mutants, files
// or devices.
//
// Time is the count of finished instructions. A run stops at exactly the count asked for, and
// what the guest computes never depends on where blocks begin or on the back end.
package engine

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Engine is one CPU and its live address space. It is for one goroutine at a time.
type Engine struct {
	CPU    isa.CPU
	Memory *memory.Memory

	options    Options
	arena      *native.Arena
	backend    backend.Backend
	stepper    *interp.Interpreter
	cache      cache
	translator translator
	effects    map[uint64]*ir.Effects
	hooks      []*Hook
	follower   Follower

	count      uint64
	executed   uint64 // like count, but no Restore changes it
	dataFaults uint64
	resume     resumption
	breaking   *Hook
	yielding   bool
	pause      pause
}

// pause is a request of BreakNear.
type pause struct {
	count uint64
	hook  *Hook
}

var noPause = pause{count: math.MaxUint64}

// resumption is an instruction left in the midst of its parts. It lapses if the CPU moves on.
type resumption struct {
	entry ir.Entry
	count uint64
}

// New returns an engine with an empty address space.
func New(options Options) (*Engine, error) {
	options.samplePeriod = cmp.Or(options.samplePeriod, defaultSamplePeriod)
	convention := options.Model.Arch().Convention()
	if options.Backend != Interpreter {
		_ = selfTest() // first, so that its address space is free again; newJIT asks for the result
	}
	arena, err := native.NewArena(convention.Word)
	if err != nil {
		return nil, err
	}
	e := &Engine{CPU: isa.CPU{State: arena.State, Convention: convention}, Memory: memory.New(arena), options: options, arena: arena, cache: newCache(), pause: noPause}
	e.Memory.OnCodeChange = e.Invalidate
	e.translator.init(e)
	e.stepper = interp.New(arena.State, e.Memory)
	if e.backend, err = newBackend(options, arena, e.Memory); err != nil {
		return nil, errors.Join(err, arena.Close())
	}
	return e, nil
}

// Close frees the engine's memory.
func (e *Engine) Close() error { return errors.Join(e.backend.Close(), e.arena.Close()) }

// Model returns the CPU model.
func (e *Engine) Model() isa.Model { return e.options.Model }

// Count returns the number of instructions finished. Within Run it is exact for devices and watches.
func (e *Engine) Count() uint64 { return e.count }

// Repeat counts as done as many laps of a loop as fit before a BreakNear, up to most, and returns how many.
// The caller has seen that a lap changes nothing.
func (e *Engine) Repeat(length, most uint64) (laps uint64) {
	if e.pause.count > e.count && (e.follower == nil || e.follower.MayRepeat(length)) {
		laps = min(most, (e.pause.count-e.count)/length)
		e.count, e.resume.count = e.count+laps*length, e.resume.count+laps*length
	}
	return laps
}

// Delay adds to the count, or takes from it. Only a machine that has no timer running is none the wiser.
func (e *Engine) Delay(instructions int64) {
	e.count, e.resume.count = e.count+uint64(instructions), e.resume.count+uint64(instructions)
}

// DataFaults counts the loads and stores that have faulted. No Restore changes it.
func (e *Engine) DataFaults() uint64 { return e.dataFaults }

// CountFault adds to DataFaults one that the machine has found itself.
func (e *Engine) CountFault() { e.dataFaults++ }

// Yield makes Run return once the current instruction is finished. Devices and watches call it.
func (e *Engine) Yield() { e.yielding = true }

// BreakSoon is Yield, after which the next Run gives a Break of the hook at once. It is how a device
// or a watch that is not the machine's own gets past the machine to whoever runs it.
func (e *Engine) BreakSoon(hook *Hook) { e.breaking, e.yielding = hook, true }

// BreakNear makes Run give one Break of the hook, between two instructions and a little before a count.
// That is far cheaper than a limit, which must be stepped up to. A nil hook takes the request back.
func (e *Engine) BreakNear(count uint64, hook *Hook) {
	if e.pause = noPause; hook != nil {
		e.pause = pause{count, hook}
	}
}

// Exit is why Run returned.
type Exit struct {
	Kind  ExitKind
	Trap  isa.Trap      // of Trapped
	Fault *memory.Fault // of Faulted
	Hook  *Hook         // of Break
	Value uint64        // that came with the trap or break
}

// ExitKind says why Run returned. In every case the CPU is at the instruction to run next, which
// after a trap or a fault is the one that caused it.
type ExitKind uint8

// The kinds of exit.
const (
	// Limit: Count has reached the limit.
	Limit ExitKind = iota
	// Yielded: Yield was called.
	Yielded
	// Trapped: an instruction needs the machine, which calls Finish, or leaves it to run again.
	Trapped
	// Faulted: an access or a fetch was refused.
	Faulted
	// Break: a hook asked for it. Running on continues after that hook's code.
	Break
)

// Run executes until Count reaches limit or something needs attention.
func (e *Engine) Run(limit uint64) (exit Exit) {
	if e.follower != nil {
		e.follower.Entered()
	}
	if e.run(limit, &exit); e.follower != nil {
		e.follower.Left(exit)
	}
	return exit
}

func (e *Engine) run(limit uint64, exit *Exit) {
	if e.breaking != nil {
		exit.Kind, exit.Hook, e.breaking = Break, e.breaking, nil
		return
	}
	e.yielding = false
	e.adapt(nil)
	for e.count < limit && !e.yielding {
		var stop *backend.Exit
		switch {
		case e.follower != nil:
			stop = e.step()
		case e.count+maxTraceLength <= e.pause.count:
			stop = e.runSome(limit)
		case e.entry().Part != 0:
			stop = e.step()
		default:
			exit.Kind, exit.Hook, e.pause = Break, e.pause.hook, noPause
			return
		}
		switch hook, isBreak := stop.Trap.(*Hook); {
		case stop.Kind == backend.Faulted:
			exit.Kind, exit.Fault = Faulted, stop.Fault
			return
		case stop.Kind != backend.Trapped:
		case isBreak:
			e.resume.entry.Part++
			exit.Kind, exit.Hook, exit.Value = Break, hook, stop.Value
			return
		default:
			if trap := stop.Trap.(isa.Trap); !e.adapt(trap) {
				exit.Kind, exit.Trap, exit.Value = Trapped, trap, stop.Value
				return
			}
		}
	}
	if e.yielding {
		exit.Kind = Yielded
	}
}

// adapt reports whether the model had to change for the state or a trap.
func (e *Engine) adapt(trap isa.Trap) bool {
	changed := e.options.Model.Adapt(e.CPU.State, trap)
	if changed {
		e.InvalidateAll()
	}
	return changed
}

// runSome runs the back end once, and then does whatever that could not, short of a trap or a fault.
func (e *Engine) runSome(limit uint64) *backend.Exit {
	stop := e.backend.Run(e.entry().Part, int(min(limit-e.count, e.pause.count-e.count, backend.MaxBudget)))
	e.advance(stop)
	if stop.Sampled {
		e.addTrace(e.backend.Path())
	}
	switch {
	case stop.Kind == backend.Trapped || e.count == limit:
	case stop.Kind == backend.Indirect:
		return e.step()
	case stop.Sampled: // the new trace may be the block that was missing
	case stop.Kind == backend.Missing:
		if fault := e.addBlock(e.entry(), nil); fault != nil {
			return &backend.Exit{Kind: backend.Faulted, Fault: fault}
		}
	case limit-e.count < maxTraceLength:
		for stop = e.step(); stop.Kind == backend.Missing && e.count < limit && !e.yielding; {
			stop = e.step()
		}
	}
	return stop
}

// step runs what is left of one instruction, with full memory accesses.
func (e *Engine) step() *backend.Exit {
	program, fault := e.stepProgram(e.entry())
	if fault != nil {
		return &backend.Exit{Kind: backend.Faulted, Fault: fault}
	}
	exit := e.stepper.Step(program)
	if exit.Kind == backend.Faulted {
		e.dataFaults++
	}
	if e.advance(exit); e.follower != nil {
		e.follower.Stepped(program, exit)
	}
	return exit
}

func (e *Engine) advance(exit *backend.Exit) {
	e.count += uint64(exit.Finished)
	e.executed += uint64(exit.Finished)
	e.resume.entry.Location, e.resume.entry.Part, e.resume.count = e.CPU.Location(), exit.Part, e.count
}

func (e *Engine) entry() ir.Entry {
	if e.resume.count == e.count && e.resume.entry.Location == e.CPU.Location() {
		return e.resume.entry
	}
	return ir.Entry{Location: e.CPU.Location()}
}

// Finish counts the instruction that has just trapped as done, and moves on to what follows it.
// A machine that sends the CPU elsewhere does so afterwards.
func (e *Engine) Finish(trap isa.Trap) { e.FinishAt(trap.Where().Next) }

// FinishAt is Finish for the instruction that is about to run or has trapped, and goes to next.
func (e *Engine) FinishAt(next ir.Location) {
	if e.resume.entry.Part < lastPart && e.resume.entry.Part > MaxOrder {
		e.resume.entry.Part++
		return
	}
	e.count++
	e.CPU.SetLocation(next)
}

// Registers is a copy of the CPU's slots.
type Registers [ir.CPUSlots]uint32

// Registers returns the live CPU's slots, for a machine to switch threads with.
func (e *Engine) Registers() *Registers { return (*Registers)(e.CPU.State) }

// Snapshot is an engine at one moment. It never changes, and fits any engine with the same model.
type Snapshot struct {
	Registers Registers
	Memory    *memory.Snapshot
	Count     uint64
	resume    resumption
}

// Snapshot records the CPU, the count and the live address space.
func (e *Engine) Snapshot() *Snapshot {
	return &Snapshot{*e.Registers(), e.Memory.Snapshot(), e.count, e.resume}
}

// Restore goes back, or forward, to a snapshot. Hooks, watches, devices and scratch slots stay.
func (e *Engine) Restore(snapshot *Snapshot) {
	*e.Registers(), e.count, e.resume = snapshot.Registers, snapshot.Count, snapshot.resume
	e.Memory.Restore(snapshot.Memory)
}

// Matches reports whether the CPU and the live address space equal the snapshot's. Counts may differ.
func (e *Engine) Matches(snapshot *Snapshot) bool {
	return e.HasRegisters(&snapshot.Registers) && e.Memory.Matches(snapshot.Memory)
}

// HasRegisters is Matches for the CPU alone.
func (e *Engine) HasRegisters(registers *Registers) bool {
	return *e.Registers() == *registers && e.entry().Part <= MaxOrder+1
}

// AddHook starts calling a hook. Existing translations stay: Invalidate those that it would change.
func (e *Engine) AddHook(hook *Hook) {
	if hook.Order < 1 || hook.Order > MaxOrder {
		panic("engine: a hook's order is out of range")
	}
	e.hooks = append(e.hooks, hook)
	slices.SortStableFunc(e.hooks, func(a, b *Hook) int { return int(a.Order) - int(b.Order) })
}

// RemoveHook stops calling a hook, and drops the translations that it changed.
func (e *Engine) RemoveHook(hook *Hook) {
	for _, t := range e.cache.changedBy[hook] {
		e.drop(t)
	}
	e.RetireHook(hook)
}

// RetireHook stops calling a hook. Its code stays in the blocks that have it, and must do no harm there.
func (e *Engine) RetireHook(hook *Hook) {
	e.hooks = slices.DeleteFunc(e.hooks, func(other *Hook) bool { return other == hook })
	for _, t := range e.cache.changedBy[hook] {
		if t.step { // a follower could not tell that code from the instruction's
			e.drop(t)
		}
	}
	delete(e.cache.changedBy, hook)
}
