package engine

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Fetch decodes the instruction that memory holds at a location.
func (e *Engine) Fetch(at ir.Location) (isa.Inst, *memory.Fault) {
	in, fault := e.fetch(at)
	if fault != nil {
		return isa.Inst{}, fault
	}
	return *in, nil
}

// fetch is Fetch with a result that is good until the model next decodes or lifts.
func (e *Engine) fetch(at ir.Location) (*isa.Inst, *memory.Fault) {
	address := at.PC()
	in := e.options.Model.Decode(uint32(e.Memory.Peek(address, 4)), at)
	if in == nil {
		return nil, &memory.Fault{Address: address, Access: memory.Execute, Cause: memory.Misaligned}
	}
	if fault := e.Memory.Check(address, ir.Address(in.Size), memory.Execute); fault != nil {
		return nil, fault
	}
	return in, nil
}

// Effects returns what an instruction that was fetched reads and writes.
func (e *Engine) Effects(in *isa.Inst) *ir.Effects {
	key := uint64(in.Bits) | uint64(in.Mode)<<32
	if e.effects[key] == nil {
		if e.effects == nil {
			e.effects = map[uint64]*ir.Effects{}
		}
		e.effects[key] = new(isa.Meaning(e.options.Model.Arch(), &ir.Builder{}, in, 0).Effects())
	}
	return e.effects[key]
}

// Alone returns a block of only the instruction at a location, as memory holds it and with no hook's code.
// It is nil if the fetch faults.
func (e *Engine) Alone(at ir.Location) (block *ir.Block, next ir.Location) {
	in, fault := e.Fetch(at)
	if fault != nil {
		return nil, at
	}
	var b ir.Builder
	b.Reset(ir.Entry{Location: at})
	b.Begin(ir.Point{Entry: b.Block.Entry})
	b.Block.Length, next = 1, in.Next(at.PC())
	e.options.Model.Lift(&b, &in, isa.Site{Address: at.PC(), Next: next})
	if !b.Ended() {
		b.Jump(next)
	}
	return &b.Block, next
}
