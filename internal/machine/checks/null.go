package checks

import (
	"debug/elf"
	"fmt"
	"regexp"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

const segmentationFault = 11

// usesVectors matches the functions that have business with a vector table at address 0.
var usesVectors = regexp.MustCompile(`(?i)vector|vtor|StartFirstTask|StartScheduler|(^|_)SVC_?Handler|svc_isr`)

// guardNull faults on the first page, up to any code or variable that is linked there.
func (c *checked) guardNull() {
	e, size := c.Engine(), NullZone(c.program)
	main, hasMain := c.program.Symbol("main")
	e.AddHook(&engine.Hook{Order: machine.OrderCoverage + 6, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if hasMain && in.Address == main.Addr {
			t.Set(machine.SlotInMain, t.Const(1))
		}
	}})
	if size == 0 {
		return
	}
	e.Memory.AddWatch(&memory.Watch{Size: size, Access: memory.Read | memory.Write, Notify: func(address, _ ir.Address, access memory.Perm) {
		pc := e.CPU.PC()
		if hasMain && e.CPU.State[machine.SlotInMain] == 0 || c.mayUseVectors(pc) || c.end.Final() {
			return
		}
		fault := memory.Fault{Address: address, Access: access}
		c.end = machine.Stop{Kind: machine.Crashed, Signal: segmentationFault,
			Message: fmt.Sprintf("%s %s, through a null pointer, which --check null forbids", c.program.Describe(pc), fault.Deed())}
		if at, known := c.program.Position(pc); known {
			c.end.Trace = "  at " + at.String()
		}
		e.BreakSoon(&c.attention)
	}})
}

func (c *checked) mayUseVectors(pc ir.Address) bool {
	symbol, _ := c.program.SymbolAt(pc)
	return usesVectors.MatchString(symbol.Name) || slices.ContainsFunc(c.program.Frames(pc), func(f objfile.Frame) bool { return usesVectors.MatchString(f.Name) })
}

// NullZone returns how much of the first page holds nothing but vectors.
func NullZone(object *program.Object) ir.Address {
	const systemVectors = 16 * 4
	size := ir.Address(memory.PageSize)
	for _, segment := range object.Segments {
		if segment.Type == elf.PT_LOAD && segment.MemSize > 0 && segment.Addr > 0 {
			size = min(size, segment.Addr)
		} else if segment.Type == elf.PT_LOAD && segment.MemSize > 0 && object.Stripped() {
			size = min(size, systemVectors)
		}
	}
	for _, symbol := range object.Symbols() {
		isConstant := !object.Writable(0) || usesVectors.MatchString(symbol.Name) // picolibc's table makes its segment writable
		isVectors := symbol.Addr == 0 && symbol.Kind == objfile.SymbolData && isConstant
		if symbol.Kind != objfile.SymbolLabel && !symbol.Absolute && !isVectors {
			size = min(size, symbol.Addr)
		} else if isVectors && symbol.Size > 0 {
			size = min(size, symbol.Size)
		}
	}
	return size
}
