package learn

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/device"
)

const (
	// horizon is how many instructions a value is followed for. It covers a few calls at -O0.
	horizon = 120
	// maxTerms bounds what is kept of one value's fate.
	maxTerms = 160
)

// lookahead finds what the code is about to do with a register that it is reading. It runs the
// instructions that follow on a copy of the CPU, and changes nothing.
type lookahead struct {
	bank   *device.Bank
	memory *memory.Memory
	blocks map[ir.Location]instruction

	fate   *fate
	state  [ir.CPUSlots]uint32
	slots  [ir.CPUSlots]termIndex
	flags  [4]termIndex
	stores []store
	values []operand
}

type instruction struct {
	block *ir.Block
	next  ir.Location
}

// operand is a number, and the term that gives it if it depends on the register.
type operand struct {
	value uint64
	term  termIndex
}

type store struct {
	address, size ir.Address
	operand
}

// follow starts at the instruction that reads value from a register. It returns nil if no decision
// within the horizon depends on that value.
func (l *lookahead) follow(cpu ir.State, register ir.Address, value uint32) *fate {
	l.fate = &fate{register: register, value: value, terms: []term{{}, {}}}
	copy(l.state[:], cpu)
	l.slots, l.flags, l.stores = [ir.CPUSlots]termIndex{}, [4]termIndex{}, l.stores[:0]
	state := ir.State(l.state[:])
	start := state.Location()
	for step := range horizon {
		at := state.Location()
		in, lifted := l.blocks[at]
		if !lifted {
			in.block, in.next = l.bank.Board.Lift(at)
			l.blocks[at] = in
		}
		if in.block == nil || len(l.fate.terms) > maxTerms {
			break
		}
		state.SetLocation(l.step(in, step == 0))
		if state.Location() == start && len(l.fate.decisions) > 0 {
			break
		}
	}
	if len(l.fate.decisions) == 0 {
		return nil
	}
	return l.fate
}

// step runs one instruction, and returns where it leads.
func (l *lookahead) step(in instruction, first bool) ir.Location {
	block := in.block
	state, pc := ir.State(l.state[:]), block.Entry.Address&^1
	l.values = append(l.values[:0], make([]operand, len(block.Ops))...)
	for i := 0; i < len(block.Ops); i++ {
		op := &block.Ops[i]
		var args [3]operand
		argType := ir.Void
		for n, arg := range op.Args {
			if arg != ir.None {
				args[n] = l.values[arg]
			}
		}
		if op.Args[0] != ir.None {
			argType = block.Ops[op.Args[0]].Type
		}
		switch kind := op.Kind; {
		case kind.IsPure():
			l.values[i] = l.fate.compute(op, argType, args)
		case kind.WritesFlags():
			l.setFlags(op, args)
		case kind == ir.Condition:
			l.values[i] = l.condition(op)
		case kind == ir.Get && op.Type == ir.I64:
			l.values[i] = operand{value: state.Get64(ir.Slot(op.Imm))}
		case kind == ir.Get:
			l.values[i] = operand{uint64(state[op.Imm]), l.slots[op.Imm]}
		case kind == ir.Set && argType == ir.I64:
			state.Set64(ir.Slot(op.Imm), args[0].value)
			l.slots[op.Imm], l.slots[op.Imm+1] = independent, independent
		case kind == ir.Set:
			state[op.Imm], l.slots[op.Imm] = uint32(args[0].value), args[0].term
		case kind == ir.Load || kind == ir.Peek:
			l.values[i] = l.load(pc, ir.Address(args[0].value), ir.Access(op.Imm), first)
		case kind == ir.Store:
			l.stores = append(l.stores, store{ir.Address(args[0].value), ir.Access(op.Imm).Size(), args[1]})
		case kind == ir.Call:
			l.values[i].value = block.Helpers[op.Imm].Func(state, args[0].value, args[1].value, args[2].value)
		case kind == ir.If:
			if l.fate.decide(pc, args[0]); args[0].value == 0 {
				i = int(op.Imm)
			}
		case kind == ir.Jump:
			return op.Target()
		case kind == ir.JumpIndirect:
			return ir.Location{Address: ir.Address(args[0].value)}
		case kind == ir.Trap: // such as masking interrupts, which is passed over
			return in.next
		}
	}
	return in.next
}

var eachFlag = [4]ir.Flags{ir.FlagN, ir.FlagZ, ir.FlagC, ir.FlagV}

func (l *lookahead) setFlags(op *ir.Op, args [3]operand) {
	result := l.fate.compute(op, ir.I32, args)
	ir.State(l.state[:]).SetFlags(ir.Flags(op.Imm), ir.Flags(result.value))
	for i, flag := range eachFlag {
		if ir.Flags(op.Imm)&flag != 0 {
			l.flags[i] = result.term
		}
	}
}

// condition gathers the flags that a test reads, which several operations may have set.
func (l *lookahead) condition(op *ir.Op) operand {
	var gathered operand
	for i, flag := range eachFlag {
		if ir.Cond(op.Imm).Reads()&flag != 0 {
			all := operand{uint64(ir.State(l.state[:]).Flags()), l.flags[i]}
			gathered = l.fate.binary(ir.Or, gathered, l.fate.binary(ir.And, all, operand{value: uint64(flag)}))
		}
	}
	return l.fate.compute(op, ir.I32, [3]operand{gathered})
}

func (l *lookahead) load(pc, address ir.Address, access ir.Access, first bool) operand {
	size := access.Size()
	register, shift, width := address&^(device.RegisterSize-1), 8*(address%device.RegisterSize), 8*size
	if perm, _ := l.memory.PermAt(address); perm&memory.Read != 0 {
		return l.extend(l.loadMemory(address, size), access)
	}
	if word, bit, ok := l.bank.Board.BitAlias(address); ok {
		register, shift, width = word, bit, 1
	}
	whole := operand{uint64(l.fate.value), theRegister}
	if !first || register != l.fate.register {
		whole = operand{value: uint64(l.bank.Peek(register, pc))}
	}
	shifted := l.fate.binary(ir.Shr, whole, operand{value: uint64(shift)})
	return l.extend(l.fate.binary(ir.And, shifted, operand{value: 1<<min(width, 32) - 1}), access)
}

func (l *lookahead) loadMemory(address, size ir.Address) operand {
	value := l.memory.Peek(address, size)
	var term termIndex
	for _, s := range l.stores {
		if s.address == address && s.size >= size && s.size < 8 {
			narrowed := l.fate.binary(ir.And, s.operand, operand{value: 1<<(8*size) - 1})
			value, term = narrowed.value, narrowed.term
			continue
		}
		for n := range s.size {
			if at := s.address + n - address; at < size {
				value, term = value&^(0xff<<(8*at))|s.value>>(8*n)&0xff<<(8*at), independent
			}
		}
	}
	return operand{value, term}
}

func (l *lookahead) extend(raw operand, access ir.Access) operand {
	if access&ir.Signed == 0 || access.Size() >= 4 {
		return raw
	}
	return l.fate.compute(&ir.Op{Kind: ir.SignExtend, Type: ir.I32, Imm: 8 * uint64(access.Size())}, ir.I32, [3]operand{raw})
}
