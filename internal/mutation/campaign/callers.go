package campaign

import (
	"encoding/binary"
	"slices"
	"sync"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// call is a function's run, seen from one of its instructions.
type call struct {
	returnTo            ir.Address
	stack, callersStack ir.Address
	results             ir.SlotSet
}

// callers finds where calls return to. Workers share it.
type callers struct {
	layouts sync.Map // of *callLayout, by *program.Function
}

type callLayout struct {
	frames map[ir.Address]program.StackFrame
	// results may carry what it returns. Those not in sure do so only if its caller reads them.
	results, sure ir.SlotSet
	// afterCalls has what it may read at each address to which a callee returns.
	afterCalls map[ir.Address]ir.SlotSet
}

// callUnderWay fails outside any function, and in one whose frame has no fixed size.
func (c *callers) callUnderWay(m machine.Machine) (call, bool) {
	e := m.Engine()
	f, address := functionAt(m, e.CPU.PC())
	if f == nil {
		return call{}, false
	}
	layout := c.layoutOf(f)
	frame, stack := layout.frames[address], e.CPU.StackPointer()
	found := call{returnTo: e.CPU.ReturnAddress(), stack: stack, callersStack: stack + ir.Address(frame.Size), results: layout.results}
	if frame.Link != 0 {
		var word [8]byte
		if e.Memory.Inspect(found.callersStack-ir.Address(frame.Link), word[:e.CPU.Word.Bytes()]) != nil {
			return call{}, false
		}
		found.returnTo = ir.Address(binary.LittleEndian.Uint64(word[:]))
	}
	found.returnTo &^= 1 // which may select an instruction set
	if caller, site := functionAt(m, found.returnTo); caller != nil && layout.sure != layout.results {
		found.results = layout.sure.Union(layout.results.Intersect(c.layoutOf(caller).afterCalls[site]))
	}
	return found, frame.Exact
}

func functionAt(m machine.Machine, address ir.Address) (f *program.Function, linked ir.Address) {
	if object, linked, ok := machine.Locate(m.Mappings(), address); ok {
		return object.FunctionAt(linked), linked
	}
	return nil, 0
}

func (c *callers) layoutOf(f *program.Function) *callLayout {
	known, ok := c.layouts.Load(f)
	if !ok {
		known, _ = c.layouts.LoadOrStore(f, newCallLayout(f))
	}
	return known.(*callLayout)
}

func newCallLayout(f *program.Function) *callLayout {
	graph, convention := f.Flow(), f.Object.Arch.Convention()
	layout := &callLayout{frames: graph.StackFrames(), results: resultsOf(f), afterCalls: map[ir.Address]ir.SlotSet{}}
	if _, typed := f.ResultSize(); typed {
		layout.sure = layout.results
	} else if f.SourceName() == f.Name { // a test may call it, and ignore the result
		layout.sure = convention.Whole(convention.Results[0])
	}
	for i := range graph.Instructions {
		if in := &graph.Instructions[i]; in.Role == program.RoleCall {
			layout.afterCalls[in.End()] = in.LiveOut
		}
	}
	return layout
}

// resultsOf returns the registers that carry a function's result or, if its type is not known, that may.
func resultsOf(f *program.Function) ir.SlotSet {
	convention := f.Object.Arch.Convention()
	size, known := f.ResultSize()
	if !known {
		size = 8
	}
	first := func(registers []ir.Slot) ir.SlotSet {
		return ir.SlotsOf(registers[:min((size+3)/4, len(registers))]...)
	}
	switch general, floats := first(slices.Collect(convention.Whole(convention.Results...).All())), first(convention.FloatArguments); {
	case !convention.HardFloat || known && !f.Object.ResultIsFloatAt(f.Start):
		return general
	case known && size <= 4*int(convention.FloatType.Slots()):
		return floats
	default:
		return general.Union(floats)
	}
}

// returnSites breaks at the address in slotAwaited. Its code stays, since most survivors are in the same few calls.
type returnSites struct {
	engine    *engine.Engine
	hook      engine.Hook
	addresses map[ir.Address]bool
}

func newReturnSites(m machine.Machine) *returnSites {
	s := &returnSites{engine: m.Engine(), addresses: map[ir.Address]bool{}}
	s.hook = engine.Hook{Order: machine.OrderTripwire + 2, Incidental: true, BeforeInstruction: func(b *engine.Translation, in *engine.Instruction) {
		if s.addresses[in.Address] {
			b.If(b.Compare(ir.Equal, b.Get(slotAwaited), b.Const(uint32(in.Address))), func() { b.Break(ir.None) })
		}
	}}
	s.engine.AddHook(&s.hook)
	return s
}

func (s *returnSites) add(address ir.Address) {
	if !s.addresses[address] && uint32(address) != 0 {
		s.addresses[address] = true
		s.engine.Invalidate(address, 1)
	}
}
