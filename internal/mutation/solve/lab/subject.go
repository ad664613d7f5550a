// Package lab runs scripts on a program, with and without a mutant, and says what a test could see of that.
//
// A script starts where main would. Its objects, its stack and every block of the heap lie in an arena that the
// lab maps for them, so the bounds of each are known. Nothing that a run gives depends on the runs before it.
package lab

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/checks"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/call"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/program"
)

// Program is what a Subject is made from.
type Program struct {
	// Objects are the program, and then the libraries that it may load, with their debug files.
	Objects []*program.Object
	Sides   map[*program.Function]scope.Side
	// Boot makes a machine that is about to start it.
	Boot func() (machine.Machine, error)
	// Mutants has the edits of each, in whichever object.
	Mutants [][]mutation.Edit
	// Rows says that a script must be a file of vectors: calls of one function, which share no variable.
	Rows bool
	// Call, if set, is that function. Those of SetUp are called ahead of it.
	Call  *call.Signature
	SetUp []string
}

// Subject is a program, ready for scripts. It does not change, and goroutines share it.
type Subject struct {
	*script.Surface
	*Probes
	Program

	arena
	start *State
	// mapped is the memory apart from the arena.
	mapped     []span
	mappings   []machine.Mapping
	own        []placed
	passing    map[*script.Function]*passing
	intercepts map[ir.Address]int // an index in handlers
	handlers   []handler
	// statics are the variables that the user's code has, and bounds those that an instruction is known to access.
	statics     []span
	bounds      map[ir.Address]span
	publicUsers map[span][]*script.Function
	// vectorsEnd is how much of firmware's first page holds neither code nor a variable.
	vectorsEnd ir.Address
}

// placed is a function in the address space.
type placed struct {
	*program.Function
	bias ir.Address
}

func (p placed) pointer() ir.Address { return p.Entry().Address + p.bias }

type span struct{ start, size ir.Address }

func (s span) end() ir.Address { return s.start + s.size }

func (s span) holds(address, size ir.Address) bool {
	return address >= s.start && address <= s.end() && size <= s.end()-address
}

// ErrNoStart means that the program does not come to main, or has no room there for the arena.
var ErrNoStart = errors.New("no script can start in this program")

// NewSubject starts the program, and reads what its code offers.
func NewSubject(ctx context.Context, p Program) (*Subject, error) {
	m, err := p.Boot()
	if err != nil {
		return nil, err
	}
	defer m.Close()
	s := &Subject{Program: p, intercepts: map[ir.Address]int{}, bounds: map[ir.Address]span{}, passing: map[*script.Function]*passing{}}
	if err := s.runToMain(ctx, m); err != nil {
		return nil, err
	}
	for _, mapping := range m.Mappings() {
		if index := slices.IndexFunc(p.Objects, func(o *program.Object) bool { return o.Origin() == mapping.Object }); index >= 0 {
			mapping.Object = p.Objects[index]
		}
		s.mappings = append(s.mappings, mapping)
	}
	s.mapped = mappedSpans(m.Engine().Memory)
	if err := s.lay(m.Engine(), s.BareMetal()); err != nil {
		return nil, err
	}
	s.vectorsEnd = checks.NullZone(p.Objects[0])
	s.findOwnCode()
	survey := s.surveyCode()
	s.readSurface(survey, m.Engine())
	s.interceptLibrary()
	survey.findPublicUsers()
	s.start = &State{machine: m.Snapshot(), holdings: holdings{taken: s.heap, nextBlock: s.heap.start}}
	return s, nil
}

// BareMetal reports whether the program is firmware.
func (s *Subject) BareMetal() bool { return s.Objects[0].BareMetal }

// KeepsState reports whether the user's code has variables that outlive a call.
func (s *Subject) KeepsState() bool { return len(s.statics) > 0 }

// runToMain leaves a Linux program that has no main at its entry: it has no start-up code either.
func (s *Subject) runToMain(ctx context.Context, m machine.Machine) error {
	const longestStart = 1 << 31
	main, found := s.Objects[0].Symbol("main")
	if !found && !s.BareMetal() && s.Objects[0].Interpreter == "" && !s.Objects[0].Stripped() {
		return nil
	}
	hook := &engine.Hook{Order: machine.OrderDebugger, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if object, address, _ := machine.Locate(m.Mappings(), in.Address); object == s.Objects[0].Origin() && address == main.Addr {
			t.Break(ir.None)
		}
	}}
	m.Engine().AddHook(hook)
	defer m.Engine().RemoveHook(hook)
	for e := m.Engine(); found && e.Count() < longestStart && ctx.Err() == nil; {
		if stop := m.Run(e.Count() + 1<<24); stop.Hook == hook {
			return nil
		} else if stop.Final() {
			break
		}
	}
	return cmp.Or(ctx.Err(), ErrNoStart)
}

// addressOf returns where an edit lies, if its object is loaded.
func (s *Subject) addressOf(edit *mutation.Edit) (ir.Address, bool) {
	for _, mapping := range s.mappings {
		if mapping.Object.Origin() == edit.Object.Origin() {
			return edit.Address + mapping.Bias, true
		}
	}
	return 0, false
}

// Holds reports whether the program has a mutant's code.
func (s *Subject) Holds(mutant int) bool {
	return slices.ContainsFunc(s.Mutants[mutant], func(edit mutation.Edit) bool {
		_, loaded := s.addressOf(&edit)
		return loaded
	})
}

// findOwnCode lists the user's functions, and the others that have mutants and are no tests.
func (s *Subject) findOwnCode() {
	mutated := map[*program.Function]bool{}
	for _, edits := range s.Mutants {
		for i := range edits {
			if address, loaded := s.addressOf(&edits[i]); loaded {
				mutated[s.functionAt(address)] = true
			}
		}
	}
	mutatedUnits := map[string]bool{}
	for f := range mutated {
		if f != nil && s.Sides[f] == scope.Neither && f.Unit() != "" {
			mutatedUnits[f.Unit()] = true
		}
	}
	for _, mapping := range s.mappings {
		if !slices.Contains(s.Objects, mapping.Object) {
			continue
		}
		for _, f := range mapping.Object.Functions() {
			isChosen := s.Sides[f] == scope.Neither && (mutated[f] || len(mutatedUnits) > 0 && mutatedUnits[f.Unit()])
			if (s.Sides[f] == scope.Product || isChosen) && f.Symbol != "main" {
				s.own = append(s.own, placed{f, mapping.Bias})
			}
		}
	}
	slices.SortFunc(s.own, func(a, b placed) int { return cmp.Compare(a.pointer(), b.pointer()) })
}

func (s *Subject) functionAt(address ir.Address) *program.Function {
	if object, linked, ok := machine.Locate(s.mappings, address); ok {
		return object.FunctionAt(linked)
	}
	return nil
}

// isOwnCode reports whether an address is in one of the user's functions.
func (s *Subject) isOwnCode(address ir.Address) bool {
	_, found := slices.BinarySearchFunc(s.own, address, func(f placed, address ir.Address) int {
		if f.Contains(address - f.bias) {
			return 0
		}
		return cmp.Compare(f.Start+f.bias, address)
	})
	return found
}

// arena is the memory that scripts have for themselves. A page that is not mapped lies after each part.
type arena struct {
	// gates is code that never runs: a call returns to its start, and stubs lie after that.
	// The heap lies in the middle of objects.
	gates, stubState, stack, heap, objects span
}

const (
	gateSize  = 16
	arenaSize = 64 << 20
)

// lay maps all but the objects. Firmware gets no more than a small chip has to spare.
func (a *arena) lay(e *engine.Engine, bareMetal bool) error {
	stackSize, heapSize := ir.Address(256<<10), ir.Address(2<<20)
	if bareMetal {
		stackSize, heapSize = 4<<10, 16<<10
	}
	for next := ir.Address(0x6000_0000); next < 0xa000_0000; next += arenaSize {
		if !isVacant(e.Memory, span{next, arenaSize}) {
			continue
		}
		last := next + arenaSize
		take := func(size ir.Address, perm memory.Perm) span {
			part := span{next + memory.PageSize, size}
			e.Memory.Map(part.start, size, perm)
			next = part.end()
			return part
		}
		a.gates = take(4*memory.PageSize, memory.Read|memory.Execute)
		a.stubState = take(16*memory.PageSize, memory.Read|memory.Write)
		a.stack = take(stackSize, memory.Read|memory.Write)
		a.objects = span{next + memory.PageSize, last - next - 2*memory.PageSize}
		next = last - arenaSize/2
		a.heap = take(heapSize, memory.Read|memory.Write)
		return nil
	}
	return ErrNoStart
}

func isVacant(mem *memory.Memory, room span) bool {
	for page := room.start; page < room.end(); page += memory.PageSize {
		if _, mapped := mem.PermAt(page); mapped {
			return false
		}
	}
	return true
}
