package checks

import (
	"regexp"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/immutable"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// The heap is followed by its functions' arguments and results, so its layout does not matter. One allocator may
// call another: a block is known by its address, and counts once.

type action uint8

const (
	allocates  action = iota + 1
	aligns            // may allocate more, and return an address within that
	alignsInto        // likewise, but stores the address through its first argument
	resizes
	frees
)

// allocator is what a function does, and which argument is the block that it resizes or frees.
type allocator struct {
	action action
	block  int
}

var allocatorNames = map[allocator][]string{
	{allocates, 0}: {
		"malloc", "calloc", "_malloc_r", "_calloc_r", "pvPortMalloc", "pvPortCalloc", "k_malloc", "k_calloc",
		"_Znwj", "_Znaj", "_ZnwjRKSt9nothrow_t", "_ZnajRKSt9nothrow_t",
	},
	{aligns, 0}:     {"memalign", "aligned_alloc", "valloc", "_memalign_r", "k_aligned_alloc", "_ZnwjSt11align_val_t", "_ZnajSt11align_val_t"},
	{alignsInto, 0}: {"posix_memalign"},
	{resizes, 0}:    {"realloc"},
	{resizes, 1}:    {"_realloc_r"},
	{frees, 0}: {
		"free", "vPortFree", "k_free", "_ZdlPv", "_ZdaPv", "_ZdlPvj", "_ZdaPvj", "_ZdlPvRKSt9nothrow_t", "_ZdaPvRKSt9nothrow_t",
		"_ZdlPvSt11align_val_t", "_ZdaPvSt11align_val_t", "_ZdlPvjSt11align_val_t", "_ZdaPvjSt11align_val_t",
	},
	{frees, 1}: {"_free_r"},
}

// keepsForGood matches the C library's functions that allocate a buffer on first use and never free it. A mutant
// that merely prints something has not leaked.
var keepsForGood = regexp.MustCompile(`^(_IO_w?file_doallocate|__smakebuf(_r)?|__sfmoreglue|__sfp|_Balloc|_s?rand_r|s?rand|_?strtok(_r)?|localtime|gmtime)$`)

func hasAllocator(object *program.Object) bool {
	return len(allocatorsOf(object)) > 0
}

func allocatorsOf(object *program.Object) map[ir.Address]allocator {
	found := map[ir.Address]allocator{}
	for kind, names := range allocatorNames {
		for _, name := range names {
			if symbol, ok := object.Symbol(name); ok && symbol.Kind == objfile.SymbolFunction && symbol.Size > 0 {
				// A linker may fold functions of two kinds into one.
				if earlier, taken := found[symbol.Addr]; !taken || kind.action > earlier.action || kind.action == earlier.action && kind.block > earlier.block {
					found[symbol.Addr] = kind
				}
			}
		}
	}
	return found
}

// allocators are the places at which the heap is looked at.
type allocators struct {
	hook    engine.Hook
	entries map[*program.Object]map[ir.Address]allocator
	// returns are those of some run: they outlive a restore.
	returns map[ir.Address]bool
}

// heap is the blocks that are allocated.
type heap struct {
	blocks immutable.Map[ir.Address, struct{}]
	count  int
	// latest is the block that was allocated last, and calls are those under way. Snapshots share the array.
	latest ir.Address
	calls  []heapCall
}

type heapCall struct {
	action      action
	link, stack ir.Address
	block       ir.Address
	size        ir.Address // its arguments
	keptForGood bool
}

// maxCalls bounds the calls that never return, as when operator new throws.
const maxCalls = 32

func (h *heap) equal(other *heap) bool {
	return h.count == other.count && slices.Equal(h.calls, other.calls) && (h.calls == nil || h.latest == other.latest) && immutable.Equal(h.blocks, other.blocks)
}

func (h *heap) add(block ir.Address) {
	if _, known := h.blocks.Get(block); !known && block != 0 {
		h.blocks.Set(block, struct{}{})
		h.count, h.latest = h.count+1, block
	}
}

func (h *heap) remove(block ir.Address) {
	if _, known := h.blocks.Get(block); known {
		h.blocks.Delete(block)
		h.count--
	}
}

func (c *checked) followHeap() {
	c.allocators = allocators{entries: map[*program.Object]map[ir.Address]allocator{}, returns: map[ir.Address]bool{}}
	c.allocators.hook = engine.Hook{Order: machine.OrderMachine + 9, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		if c.allocators.returns[in.Address] || c.allocatorAt(in.Address).action != 0 {
			t.Break(ir.None)
		}
	}}
	c.Engine().AddHook(&c.allocators.hook)
}

func (c *checked) allocatorAt(address ir.Address) allocator {
	object, linked, found := machine.Locate(c.Mappings(), address)
	if found && c.allocators.entries[object] == nil {
		c.allocators.entries[object] = allocatorsOf(object)
	}
	return c.allocators.entries[object][linked]
}

func (c *checked) markReturn(address ir.Address) {
	if !c.allocators.returns[address] {
		c.allocators.returns[address] = true
		c.Engine().Invalidate(address, 1)
	}
}

// registers are those that a call is made and answered in.
type registers struct {
	pc, link, stack ir.Address
	arguments       [3]ir.Address
}

func (c *checked) registers() registers {
	cpu := c.Engine().CPU
	argument := func(index int) ir.Address { return ir.Address(cpu.Argument(index)) }
	return registers{cpu.PC(), cpu.ReturnAddress() &^ 1, cpu.StackPointer(), [...]ir.Address{argument(0), argument(1), argument(2)}}
}

func (c *checked) reachAllocator() {
	h, here := &c.heap, c.registers()
	for i := len(h.calls) - 1; i >= 0; i-- { // after a tail call, two return at once
		if call := h.calls[i]; call.link == here.pc && call.stack == here.stack {
			c.finishCall(call, here.arguments[0])
			h.calls = slices.Concat(h.calls[:i], h.calls[i+1:])
		}
	}
	switch entered := c.allocatorAt(here.pc); entered.action {
	case 0:
	case frees:
		h.remove(here.arguments[entered.block])
	default:
		call := heapCall{entered.action, here.link, here.stack, here.arguments[entered.block], here.arguments[entered.block+1], c.isKeptForGood(here.link)}
		h.calls, h.latest = append(slices.Clip(h.calls[max(len(h.calls)-maxCalls, 0):]), call), 0
		c.markReturn(here.link)
	}
}

func (c *checked) isKeptForGood(link ir.Address) bool {
	object, linked, found := machine.Locate(c.Mappings(), link-1)
	if !found {
		return false
	}
	caller, _ := object.SymbolAt(linked)
	return keepsForGood.MatchString(caller.Name)
}

func (c *checked) finishCall(call heapCall, result ir.Address) {
	h := &c.heap
	if call.action == alignsInto {
		if result != 0 {
			return
		}
		result = ir.Address(c.Engine().Memory.Peek(call.block, c.Engine().CPU.Word.Bytes()))
	}
	switch {
	case call.action == resizes && (result != 0 || call.size == 0):
		h.remove(call.block)
	case (call.action == aligns || call.action == alignsInto) && h.latest < result:
		h.remove(h.latest)
	}
	if call.keptForGood {
		h.remove(result)
	} else {
		h.add(result)
	}
}
