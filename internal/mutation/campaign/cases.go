package campaign

import (
	"cmp"
	"fmt"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

// findMarker looks the test's case marker up in its program.
func findMarker(test *Test) (*Place, error) {
	if test.CaseMarker == "" {
		return nil, nil
	}
	symbols := test.Program.SymbolsNamed(test.CaseMarker)
	if len(symbols) == 0 {
		return nil, fmt.Errorf("%s has no function %q for --case-marker; if it was inlined, mark it noinline", test.Program.Name, test.CaseMarker)
	}
	return &Place{test.Program, symbols[0].Addr}, nil
}

// boot returns a machine at the start of the test, which counts the calls of the case marker.
func (g *Golden) boot() (machine.Machine, error) {
	m, err := g.Test.Boot()
	if err != nil {
		return nil, err
	}
	m.SetPatience(g.patience, g.patience)
	if g.byLines {
		m.AskForLines()
	}
	if g.marker == nil {
		return m, nil
	}
	m.Engine().AddHook(&engine.Hook{Order: machine.OrderCaseMarker, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if object, address, _ := machine.Locate(m.Mappings(), in.Address); (Place{object, address}) == *g.marker {
			emitAdd(t.Builder, machine.SlotCase, 1)
		}
	}})
	return m, nil
}

// buffer is guest memory in which the output of several cases gathers before it is written.
type buffer struct{ address, size ir.Address }

// noteBuffer remembers where a piece of output lay.
func (g *Golden) noteBuffer(output machine.Output) {
	const maxBuffers, maxBufferSize = 8, 1 << 20
	size := ir.Address(len(output.Data))
	if output.Address == 0 || output.Stream == machine.File || size > maxBufferSize {
		return
	}
	if i := slices.IndexFunc(g.buffers, func(b buffer) bool { return b.address == output.Address }); i >= 0 {
		g.buffers[i].size = max(g.buffers[i].size, size)
	} else if len(g.buffers) < maxBuffers {
		g.buffers = append(g.buffers, buffer{output.Address, size})
	}
}

// outputCases knows which case made each byte of buffered output. A deviation comes to light only
// when the buffer is written, but it belongs to the case that put the byte there.
type outputCases struct {
	machine machine.Machine
	buffers []buffer
	watches []*memory.Watch
	writers map[ir.Address][]uint32 // by buffer, the case that last wrote each byte
	written [2]int
	starts  [2][]caseStart
}

type caseStart struct {
	offset   int
	testCase uint32
}

func traceOutput(m machine.Machine, buffers []buffer) *outputCases {
	o := &outputCases{machine: m, buffers: buffers, writers: map[ir.Address][]uint32{}}
	state := m.Engine().CPU.State
	for _, b := range buffers {
		writers := make([]uint32, b.size)
		watch := &memory.Watch{Address: b.address, Size: b.size, Access: memory.Write, Notify: func(address, size ir.Address, _ memory.Perm) {
			for at := max(address, b.address); at-address < size && at-b.address < b.size; at++ {
				writers[at-b.address] = state[machine.SlotCase]
			}
		}}
		m.Engine().Memory.AddWatch(watch)
		o.writers[b.address], o.watches = writers, append(o.watches, watch)
	}
	return o
}

func (o *outputCases) note(output machine.Output) {
	if len(o.watches) == 0 || output.Stream == machine.File {
		return
	}
	starts, writers := &o.starts[output.Stream], o.writers[output.Address]
	for i := range output.Data {
		testCase := o.machine.Engine().CPU.State[machine.SlotCase]
		if i < len(writers) {
			testCase = writers[i]
		}
		// A buffer can hold the output of earlier cases than the write before it had.
		if len(*starts) == 0 || i == 0 && len(writers) > 0 || testCase > (*starts)[len(*starts)-1].testCase {
			*starts = append(*starts, caseStart{o.written[output.Stream] + i, testCase})
		}
	}
	o.written[output.Stream] += len(output.Data)
}

func (o *outputCases) stop() {
	for _, watch := range o.watches {
		o.machine.Engine().Memory.RemoveWatch(watch)
	}
}

// caseOf returns the case of the golden run that made a byte of a stream, if that is known.
func (o *outputCases) caseOf(stream machine.Stream, offset int) (uint32, bool) {
	if stream == machine.File || offset >= o.written[stream] {
		return 0, false
	}
	starts := o.starts[stream]
	after, _ := slices.BinarySearchFunc(starts, offset+1, func(start caseStart, offset int) int { return cmp.Compare(start.offset, offset) })
	return starts[after-1].testCase, true
}
