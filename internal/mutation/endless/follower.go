package endless

import (
	"goldrun/internal/engine"
	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
)

// follower carries drifts through the instructions of one period.
type follower struct {
	engine *engine.Engine
	drifts drifts
	laps   horizon
	// steps is how many more it may take.
	steps int
	// lost means that a later period may go another way.
	lost bool
	// decides says that the period has a conditional instruction.
	decides bool

	operands []drift // of the step in hand
	// digest stands for the drifts, and digests has what it was at each of the latest counts.
	digest  uint64
	digests [digestsKept]uint64
	turn    turn
}

const digestsKept = 2048

func newFollower(e *engine.Engine, start drifts, laps horizon, steps int) *follower {
	return &follower{engine: e, drifts: start, laps: laps, steps: steps}
}

func (f *follower) start() {
	f.engine.Follow(f)
	f.engine.Memory.Witness = f.witness
	f.Left(engine.Exit{})
}

func (f *follower) finish() {
	if !f.lost {
		f.Entered()
	}
	f.leave()
}

// leave lets the run go on at full speed.
func (f *follower) leave() {
	f.engine.Follow(nil)
	f.engine.Memory.Witness = nil
}

// require gives up the proof unless something holds.
func (f *follower) require(holds bool) {
	if !holds {
		f.lost = true
		f.leave()
	}
}

func (f *follower) set(c cell, d drift) {
	hash := func(d drift) uint64 {
		const golden = 0x9e3779b97f4a7c15
		mixed := (uint64(c) + 1) * golden
		return (mixed ^ mixed>>29) * (2*d.stride + ir.Truth(d.wild))
	}
	if old := f.drifts[c]; d != old {
		f.digest += hash(d) - hash(old)
		f.drifts.set(c, d)
	}
}

// MayRepeat allows it if the last lap has left the drifts as they were, as it has the values.
func (f *follower) MayRepeat(length uint64) bool {
	return length < digestsKept && f.digests[(f.engine.Count()-length)%digestsKept] == f.digest
}

func (f *follower) Stepped(p *interp.Program, exit *backend.Exit) {
	f.steps--
	if f.require(f.steps > 0 && exit.Kind != backend.Faulted); f.lost {
		return
	}
	f.operands = append(f.operands[:0], make([]drift, len(p.Values()))...)
	f.replay(p, exit)
	f.digests[f.engine.Count()%digestsKept] = f.digest
	if !f.decides && !f.lost {
		in, _ := f.engine.Fetch(p.Block().Entry.Location)
		f.decides = in.Conditional
	}
}

// replay goes through the operations that a step has carried out.
func (f *follower) replay(p *interp.Program, exit *backend.Exit) {
	ops, incidental := p.Operations(), false
	for index := 0; !f.lost; index++ {
		op := &ops[index]
		if op.Kind == ir.Begin {
			part := p.Block().Points[op.Imm].Part
			if incidental = f.engine.IsIncidental(part); incidental && exit.Kind == backend.Trapped && exit.Part == part {
				return
			}
		}
		if op.Kind == ir.Begin || incidental && op.Kind != ir.Jump {
			continue
		}
		var args [3]value
		for i, cell := range op.Args {
			args[i] = value{p.Values()[cell], f.operands[cell]}
		}
		switch {
		case op.Kind.IsExit():
			f.require(args[0].drift == constant)
			return
		case op.Kind != ir.If:
			f.operands[op.Result] = f.apply(p, op, args[0], args[1], args[2])
		case !f.laps.keepsZero(args[0], ir.I32):
			f.passOver(ops[index+1 : op.Imm+1])
			index = int(op.Imm)
		case args[0].now == 0:
			index = int(op.Imm)
		}
	}
}

// passOver takes the body of an If that may run or not. It must only compute.
func (f *follower) passOver(body []interp.Operation) {
	for i := range body {
		switch op := &body[i]; {
		case op.Kind == ir.Set:
			f.setSlots(ir.Slot(op.Imm), op.ArgType, value{drift: wild})
		case op.Kind.WritesFlags():
			f.setFlags(op, [4]drift{wild, wild, wild, wild})
		default:
			f.require(op.Kind.IsPure() || op.Kind == ir.Get || op.Kind == ir.Condition)
		}
	}
}

// apply takes an operation that goes on to the next, and returns the drift of its result.
func (f *follower) apply(p *interp.Program, op *interp.Operation, a, b, c value) drift {
	now := p.Values()[op.Result]
	switch op.Kind {
	case ir.Get:
		return f.get(register(ir.Slot(op.Imm)), op.Type, now)
	case ir.Set:
		f.setSlots(ir.Slot(op.Imm), op.ArgType, a)
	case ir.FlagsAdd, ir.FlagsAddCarry:
		f.setFlags(op, f.laps.flags(a, b, sum(sum(a, b, op.ArgType), c, op.ArgType), op.ArgType))
	case ir.FlagsSub, ir.FlagsResult:
		f.setFlags(op, f.laps.flags(a, b, difference(a, b, op.ArgType), op.ArgType))
	case ir.SetFlag:
		truth := constantIf(a.drift == constant)
		f.setFlags(op, [4]drift{truth, truth, truth, truth})
	case ir.Condition:
		return constantIf(f.areConstant(ir.Cond(op.Imm).Reads().Slots()))
	case ir.Load, ir.Peek, ir.Readable:
		f.require(a.drift == constant)
		return f.load(ir.Address(a.now), ir.Access(op.Imm).Size(), op.Type, now)
	case ir.Store:
		f.require(a.drift == constant)
		f.store(ir.Address(a.now), ir.Access(op.Imm).Size(), b)
	case ir.Call:
		reads, writes := p.Block().Helpers[op.Imm].Touches()
		outcome := constantIf(allConstant(a, b, c) && f.areConstant(reads))
		for slot := range writes.All() {
			f.set(register(slot), outcome)
		}
		return outcome
	default:
		f.require(op.Kind.IsPure())
		return f.laps.of(&op.Op, op.ArgType, a, b, c)
	}
	return constant
}

func (f *follower) areConstant(slots ir.SlotSet) bool {
	for slot := range slots.All() {
		if f.drifts[register(slot)] != constant {
			return false
		}
	}
	return true
}

func (f *follower) setFlags(op *interp.Operation, flags [4]drift) {
	for slot := range ir.Flags(op.Imm).Slots().All() {
		f.set(register(slot), flags[slot])
	}
}

// get returns the drift of a cell, or of it and the next together.
func (f *follower) get(low cell, t ir.Type, now uint64) drift {
	switch {
	case t == ir.I32:
		return f.drifts[low]
	case f.drifts[low+wordSize] != constant:
		return wild
	}
	return f.laps.widened(value{now, f.drifts[low]}, 32, t)
}

func (f *follower) put(low cell, t ir.Type, v value) {
	half := v.times(1, ir.I32)
	if f.set(low, half); t == ir.I64 {
		f.set(low+wordSize, constantIf(!v.wild && f.laps.widened(value{v.now, half}, 32, t) == v.drift))
	}
}

func (f *follower) setSlots(slot ir.Slot, t ir.Type, v value) {
	f.require(slot < ir.CPUSlots || v.drift == constant)
	f.put(register(slot), t, v)
}

func (f *follower) load(address, size ir.Address, t ir.Type, now uint64) drift {
	address = address << 8 >> 8
	if size >= wordSize && address%wordSize == 0 && size == t.Bytes() {
		return f.get(word(address), t, now)
	}
	return constantIf(f.holdsConstants(address, size))
}

func (f *follower) holdsConstants(address, size ir.Address) bool {
	if size/wordSize > ir.Address(len(f.drifts)) {
		for c := range f.drifts {
			if at, inMemory := c.address(); inMemory && at+wordSize > address && at < address+size {
				return false
			}
		}
		return true
	}
	for c := word(address); c < cell(address+size); c += wordSize {
		if f.drifts[c] != constant {
			return false
		}
	}
	return true
}

func (f *follower) store(address, size ir.Address, v value) {
	address = address << 8 >> 8
	f.require(v.drift == constant || f.engine.Memory.Direct(address, size, memory.DirectWrite))
	if size >= wordSize && address%wordSize == 0 {
		f.put(word(address), ir.Type(size/wordSize), v)
		return
	}
	for c := word(address); c < cell(address+size); c += wordSize {
		f.set(c, constantIf(v.drift == constant && f.drifts[c] == constant))
	}
}
