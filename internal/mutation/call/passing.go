package call

import (
	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Passing is where a guest's convention puts the arguments and the result of one function.
type Passing struct {
	arguments []binding
	result    binding
	frameSize ir.Address
}

// NewPassing takes a pointer as an unsigned number.
func NewPassing(convention *isa.Convention, parameters []Type, result Type) *Passing {
	f := frame{Convention: convention}
	p := &Passing{result: binding{result, f.result(result)}}
	for _, t := range parameters {
		p.arguments = append(p.arguments, binding{t, f.argument(t)})
	}
	p.frameSize = alignUp(f.size, convention.StackAlignment)
	return p
}

// Pass gives a call its arguments, extended by their signs, and a stack that lies below top.
func (p *Passing) Pass(e *engine.Engine, top ir.Address, values []uint64) {
	e.CPU.SetRegister(e.CPU.Stack, uint64(top-p.frameSize))
	for i := range p.arguments {
		p.arguments[i].put(e, values[i])
	}
}

// Argument reads one at the function's entry.
func (p *Passing) Argument(e *engine.Engine, index int) uint64 { return p.arguments[index].get(e) }

// Result reads it after the return.
func (p *Passing) Result(e *engine.Engine) uint64 { return p.result.get(e) }

// SetResult is for one who stands in for the function.
func (p *Passing) SetResult(e *engine.Engine, value uint64) { p.result.put(e, value) }

func (b *binding) put(e *engine.Engine, value uint64) {
	size := ir.Address(max(b.Size, 4))
	if b.split {
		e.CPU.State[b.slot], value, size = uint32(value), value>>32, 4
	}
	switch {
	case b.slot == 0 || b.split:
		_ = e.Memory.Store(e.CPU.StackPointer()+b.offset, size, value) // the caller has made room
	case size == 8 || e.CPU.Word == ir.I64:
		e.CPU.Set64(b.slot, value)
	default:
		e.CPU.State[b.slot] = uint32(value)
	}
}

func (b *binding) get(e *engine.Engine) uint64 {
	switch stacked := e.CPU.StackPointer() + b.offset; {
	case b.split:
		return uint64(e.CPU.State[b.slot]) | e.Memory.Peek(stacked, 4)<<32
	case b.slot == 0:
		return e.Memory.Peek(stacked, ir.Address(b.Size))
	}
	return e.CPU.Get64(b.slot) & b.mask()
}

// Home returns the register of an argument, or else 0 and its offset in the stack. It may also lie partly in each.
func (p *Passing) Home(index int) (slot ir.Slot, offset ir.Address, isWhole bool) {
	return p.arguments[index].slot, p.arguments[index].offset, !p.arguments[index].split
}

// ResultSlot returns the register of the result.
func (p *Passing) ResultSlot() ir.Slot { return p.result.slot }
