package core

import (
	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// Protector enforces the policies of any core's protection unit. Memory checks loads and stores, and
// this adds the check of instruction fetches, to code that some policy has refused to run.
//
// Two scratch slots hold a span that may be executed. Code that finds itself outside breaks, and the
// span is then moved there, or else the fetch faults.
type Protector struct {
	// Granule is the power of two at whose multiples a policy can change.
	Granule ir.Address
	Engine  *engine.Engine
	hook    engine.Hook
}

// protectorOrder is first: an instruction that is not fetched has no other effect.
const protectorOrder = 1

// Enforce puts a policy in force. Nil allows everything.
func (p *Protector) Enforce(policy *memory.Policy) {
	if policy == p.Engine.Memory.Policy() {
		return
	}
	if p.hook.Order == 0 {
		p.hook = engine.Hook{Order: protectorOrder, BeforeInstruction: p.translate}
		p.Engine.AddHook(&p.hook)
	}
	p.Engine.Memory.SetPolicy(policy)
	p.executeAround(p.Engine.CPU.PC())
}

// executeAround leaves out the last byte of the address space, so that the size fits its slot.
func (p *Protector) executeAround(address ir.Address) {
	state := p.Engine.CPU.State
	state[machine.SlotSpanSize] = 0
	if span, ok := p.Engine.Memory.Policy().Around(address, memory.Execute); ok {
		state[machine.SlotSpanStart], state[machine.SlotSpanSize] = uint32(span.First), uint32(span.Last-span.First)
	}
}

func (p *Protector) translate(t *engine.Translation, in *engine.Instruction) {
	size := ir.Address(in.Original.Size)
	last := in.Address + size - 1
	entersGranule := in.Address == t.Start.Address&^1 || (in.Address-1)/p.Granule != last/p.Granule
	if !entersGranule || p.Engine.Memory.AlwaysAllowed(in.Address, size, memory.Execute) {
		return
	}
	isOutside := func(address ir.Address) ir.Value {
		return t.Compare(ir.AboveOrEqual, t.Sub(t.Const(uint32(address)), t.Get(machine.SlotSpanStart)), t.Get(machine.SlotSpanSize))
	}
	outside := isOutside(in.Address)
	if lastGranule := last &^ (p.Granule - 1); lastGranule > in.Address {
		outside = t.Or(outside, isOutside(lastGranule))
	}
	t.If(outside, func() { t.Break(t.Const(uint32(size))) })
}

// Break deals with a break of the protector's own, and returns the fault if the fetch is refused.
func (p *Protector) Break(exit engine.Exit) (fault *memory.Fault, own bool) {
	if exit.Hook != &p.hook {
		return nil, false
	}
	pc := p.Engine.CPU.PC()
	p.executeAround(pc)
	return p.Engine.Memory.Policy().Check(pc, ir.Address(exit.Value), memory.Execute), true
}
