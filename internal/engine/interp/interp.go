// Package interp runs IR without generating code. It is the back end for any host, the stepper
// for what no back end handles, and the definition that the other back end is checked against.
package interp

import (
	"slices"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// Program is a block made ready to interpret.
type Program struct {
	block      ir.Block // without its Ops
	operations []Operation
	// values has a cell for each operation's result, after one for the absent argument.
	// Constants are filled in once.
	values  []uint64
	removed bool
}

// Operation is an ir.Op that has work to do. Its arguments are cells of Program.values, and the Imm
// of an If is the last operation of its body.
type Operation struct {
	ir.Op
	Result  int32
	ArgType ir.Type
	// next remembers where a jump last went.
	next *Program
}

// Block returns the block that the program was made from, without its Ops.
func (p *Program) Block() *ir.Block { return &p.block }

// Operations returns what stands for those.
func (p *Program) Operations() []Operation { return p.operations }

// Values returns the cells as the latest run has left them.
func (p *Program) Values() []uint64 { return p.values }

// Prepare copies a block.
func Prepare(block *ir.Block) *Program {
	p := &Program{block: *block, values: make([]uint64, len(block.Ops)+1)}
	p.block.Ops, p.block.Points = nil, slices.Clone(block.Points)
	p.block.Helpers, p.block.Traps = slices.Clone(block.Helpers), slices.Clone(block.Traps)
	p.operations = make([]Operation, 0, len(block.Ops))
	var open []int
	for index, op := range block.Ops {
		switch op.Kind {
		case ir.Nop:
		case ir.Const:
			p.values[index+1] = op.Imm
		case ir.EndIf:
			p.operations[open[len(open)-1]].Imm, open = uint64(len(p.operations)-1), open[:len(open)-1]
		case ir.If:
			open = append(open, len(p.operations))
			fallthrough
		default:
			prepared := Operation{Op: op, Result: int32(index + 1)}
			if op.Args[0] != ir.None {
				prepared.ArgType = block.Ops[op.Args[0]].Type
			}
			for i := range prepared.Args {
				prepared.Args[i]++
			}
			p.operations = append(p.operations, prepared)
		}
	}
	return p
}

// Interpreter is a backend.Backend.
type Interpreter struct {
	state    ir.State
	memory   *memory.Memory
	programs map[uint64]*Program
	exit     backend.Exit
	jump     *Operation // the last one taken
}

// New returns an interpreter with no blocks.
func New(state ir.State, mem *memory.Memory) *Interpreter {
	return &Interpreter{state: state, memory: mem, programs: map[uint64]*Program{}}
}

func (in *Interpreter) Add(block *ir.Block) bool {
	in.programs[block.Entry.Key()] = Prepare(block)
	return true
}

func (in *Interpreter) Remove(entry ir.Entry) {
	if p := in.programs[entry.Key()]; p != nil {
		p.removed, p.operations = true, nil
		delete(in.programs, entry.Key())
	}
}

func (in *Interpreter) Clear() { clear(in.programs) }

// Path is empty: traces would gain an interpreter little.
func (in *Interpreter) Path() []backend.Step { return nil }

func (in *Interpreter) Close() error { return nil }

func (in *Interpreter) Run(part uint32, budget int) *backend.Exit {
	finished := 0
	p := in.programs[ir.Entry{Location: in.state.Location(), Part: part}.Key()]
	for p != nil {
		if finished+p.block.Length > budget {
			return in.stop(backend.OverBudget, finished, part)
		}
		exit := in.execute(p, false)
		finished += exit.Finished
		if exit.Kind != backend.Missing {
			exit.Finished = finished
			return exit
		}
		part = 0
		entry := ir.Entry{Location: in.state.Location()}
		if p = in.jump.next; p == nil || p.removed || p.block.Entry.Key() != entry.Key() {
			p = in.programs[entry.Key()]
			in.jump.next = p
		}
	}
	return in.stop(backend.Missing, finished, part)
}

// Step runs one program with every kind of memory access. After a jump, the exit's kind is Missing.
// The exit is good until the next call.
func (in *Interpreter) Step(p *Program) *backend.Exit { return in.execute(p, true) }

func (in *Interpreter) execute(p *Program, stepping bool) *backend.Exit {
	ops, values, state, mem := p.operations, p.values, in.state, in.memory
	var point *ir.Point
	for index := 0; ; index++ {
		op := &ops[index]
		a, b, result := values[op.Args[0]], values[op.Args[1]], &values[op.Result]
		switch op.Kind {
		case ir.Add:
			*result = op.Type.Wrap(a + b)
		case ir.Get:
			*result = state.Get(ir.Slot(op.Imm), op.Type)
		case ir.Set:
			state.Set(ir.Slot(op.Imm), op.ArgType, a)
		case ir.FlagsAdd, ir.FlagsSub, ir.FlagsAddCarry, ir.FlagsResult, ir.SetFlag:
			state.SetFlags(ir.Flags(op.Imm), ir.EvalFlags(op.Kind, op.ArgType, a, b, values[op.Args[2]]))
		case ir.Condition:
			*result = ir.Truth(ir.Cond(op.Imm).Holds(state.Flags()))
		case ir.Load, ir.Store:
			if !in.accessDirectly(&op.Op, ir.Address(a), b, result) {
				if !stepping {
					return in.leave(point, backend.Indirect)
				}
				if fault := in.accessFully(&op.Op, ir.Address(a<<8>>8), b, result); fault != nil {
					exit := in.leave(point, backend.Faulted)
					exit.Fault = fault
					return exit
				}
			}
		case ir.Peek:
			*result = ir.Access(op.Imm).Extend(mem.Peek(ir.Address(a), ir.Access(op.Imm).Size()))
		case ir.Readable:
			access := ir.Access(op.Imm)
			*result = ir.Truth(!access.Misaligned(ir.Address(a)) && mem.Direct(ir.Address(a), access.Size(), memory.DirectRead))
		case ir.If:
			if a == 0 {
				index = int(op.Imm)
			}
		case ir.Call:
			*result = p.block.Helpers[op.Imm].Func(state, a, b, values[op.Args[2]])
		case ir.Begin:
			point = &p.block.Points[op.Imm]
		case ir.Jump:
			state.SetLocation(op.Target())
			in.jump = op
			return in.stop(backend.Missing, point.Finished+1, 0)
		case ir.JumpIndirect:
			state.SetLocation(ir.Location{Address: ir.Address(a)})
			in.jump = op
			return in.stop(backend.Missing, point.Finished+1, 0)
		case ir.Trap:
			exit := in.leave(point, backend.Trapped)
			exit.Trap, exit.Value = p.block.Traps[op.Imm], a
			return exit
		default:
			*result = ir.Eval(&op.Op, op.ArgType, a, b, values[op.Args[2]])
		}
	}
}

// leave stops with the instruction at point unfinished.
func (in *Interpreter) leave(point *ir.Point, kind backend.ExitKind) *backend.Exit {
	in.state.SetLocation(point.Location)
	return in.stop(kind, point.Finished, point.Part)
}

func (in *Interpreter) stop(kind backend.ExitKind, finished int, part uint32) *backend.Exit {
	in.exit = backend.Exit{}
	in.exit.Kind, in.exit.Finished, in.exit.Part = kind, finished, part
	return &in.exit
}

func (in *Interpreter) accessDirectly(op *ir.Op, address ir.Address, value uint64, result *uint64) bool {
	access, mem := ir.Access(op.Imm), in.memory
	size := access.Size()
	switch {
	case access.Misaligned(address):
		return false
	case op.Kind == ir.Load:
		if mem.Direct(address, size, memory.DirectRead) {
			*result = access.Extend(mem.LoadDirect(address, size))
			return true
		}
	case mem.Direct(address, size, memory.DirectWrite) || mem.PrepareWrite(address, size):
		mem.StoreDirect(address, size, value)
		return true
	}
	return false
}

func (in *Interpreter) accessFully(op *ir.Op, address ir.Address, value uint64, result *uint64) *memory.Fault {
	access, direction := ir.Access(op.Imm), memory.Write
	if op.Kind == ir.Load {
		direction = memory.Read
	}
	if access.Misaligned(address) {
		return &memory.Fault{Address: address, Access: direction, Cause: memory.Misaligned}
	}
	if op.Kind == ir.Store {
		return in.memory.Store(address, access.Size(), value)
	}
	raw, fault := in.memory.Load(address, access.Size())
	*result = access.Extend(raw)
	return fault
}
