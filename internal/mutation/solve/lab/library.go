package lab

import (
	"slices"
	"strings"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile"
)

// The lab stands in for the C library's heap, so it knows every block. It never hands out the same bytes twice.

// handler is what happens in the place of a function.
type handler struct {
	service service
	// first is the index of the first argument that counts.
	first int
	stub  *script.Function
}

type service uint8

const (
	allocates service = iota + 1
	allocatesZeros
	resizes
	frees
	// leaves: a test that called it would depend on the computer that it runs on or on the tests before it, or change those.
	leaves
)

var libraryFunctions = []struct {
	handler
	names string
}{
	{handler{service: allocates}, "malloc"},
	{handler{service: allocatesZeros}, "calloc"},
	{handler{service: resizes}, "realloc"},
	{handler{service: frees}, "free"},
	{handler{service: allocates, first: 1}, "_malloc_r"},
	{handler{service: allocatesZeros, first: 1}, "_calloc_r"},
	{handler{service: resizes, first: 1}, "_realloc_r"},
	{handler{service: frees, first: 1}, "_free_r"},
	{handler{service: leaves}, `fopen fopen64 freopen freopen64 fdopen tmpfile open open64 openat creat opendir stat lstat access read close ioctl getchar
		remove rename unlink unlinkat mkdir rmdir chdir chmod truncate ftruncate link symlink dup2 pipe socket mmap mmap64 syscall
		system popen fork vfork posix_spawn execve kill pthread_create getenv getpid getrandom time clock gettimeofday clock_gettime
		sleep usleep nanosleep poll select exit _exit longjmp rand random drand48 lrand48`},
}

// findFunction returns one that is not the user's.
func (s *Subject) findFunction(name string) (ir.Address, bool) {
	for _, mapping := range s.mappings {
		for _, symbol := range mapping.Object.SymbolsSpelled(name) {
			if symbol.Kind == objfile.SymbolFunction && symbol.Size > 0 && !s.isOwnCode(symbol.Addr+mapping.Bias) {
				return symbol.Addr + mapping.Bias, true
			}
		}
	}
	return 0, false
}

// HasFunction reports whether a library of the program defines one.
func (s *Subject) HasFunction(name string) bool {
	_, found := s.findFunction(name)
	return found
}

func (s *Subject) interceptLibrary() {
	for _, group := range libraryFunctions {
		for name := range strings.FieldsSeq(group.names) {
			if address, found := s.findFunction(name); found {
				s.intercept(address, group.handler)
			}
		}
	}
}

func (s *Subject) intercept(pointer ir.Address, h handler) {
	if _, taken := s.intercepts[pointer&^1]; !taken {
		s.intercepts[pointer&^1], s.handlers = len(s.handlers), append(s.handlers, h)
	}
}

// handle leaves it to the library's own code where a block is one from before main.
func (b *Bench) handle(h *handler) (outcome Outcome) {
	cpu, result := b.engine.CPU, ir.Address(0)
	first, second := cpu.Argument(h.first), cpu.Argument(h.first+1)
	switch h.service {
	case leaves:
		return Outside
	case allocates:
		result, outcome = b.allocate(first, b.weather.filler())
	case allocatesZeros:
		result, outcome = b.allocate(min(first, 1<<31)*min(second, 1<<31), 0)
	case resizes, frees:
		if b.isOlderBlock(ir.Address(first)) {
			return Returned
		} else if h.service == frees {
			outcome = b.free(ir.Address(first), false)
		} else {
			result, outcome = b.resize(ir.Address(first), second)
		}
	default:
		return b.standIn(h.stub)
	}
	cpu.SetResult(uint64(result))
	cpu.Jump(cpu.ReturnAddress())
	return outcome
}

// isOlderBlock is true of any address that is neither the arena's nor in a file's segments.
func (b *Bench) isOlderBlock(address ir.Address) bool {
	return address != 0 && !b.isTransient(address) && !b.BareMetal() && !b.isInImage(address)
}

const redZone = 32

// allocate fails only where every C library must.
func (b *Bench) allocate(size uint64, filler byte) (ir.Address, Outcome) {
	if size >= 1<<(b.engine.CPU.Word.Bits()-1) {
		return 0, Returned
	}
	made := span{(b.nextBlock + redZone + 15) &^ 15, ir.Address(size)}
	if !b.heap.holds(made.start, made.size+redZone) {
		return 0, Unbounded
	}
	if filler != 0 {
		b.fill(made.start, made.size, filler)
	}
	b.blocks, b.nextBlock = append(b.blocks, block{span: made}), made.end()
	b.Work += size / 8
	return made.start, Returned
}

// free refuses to mix two allocators, as the count of blocks would make no sense.
func (b *Bench) free(address ir.Address, counts bool) Outcome {
	const wild = 0xdd // as a pointer, it faults
	if address == 0 {
		return Returned
	}
	found := b.blockAt(address)
	if found == nil || found.start != address || found.freed || found.object != nil {
		return Strayed
	}
	if found.counted != counts && slices.ContainsFunc(b.Stubs, func(f *script.Function) bool { return f.Stub == script.Releaser }) {
		return Senseless
	}
	found.freed = true
	b.fill(address, min(found.size, 256), wild)
	return Returned
}

func (b *Bench) resize(address ir.Address, size uint64) (ir.Address, Outcome) {
	if address != 0 && size == 0 { // libraries differ
		return 0, Strayed
	}
	var kept []byte
	if old := b.blockAt(address); address != 0 && old != nil {
		kept = make([]byte, min(uint64(old.size), size))
		b.engine.Memory.Inspect(old.start, kept)
	}
	moved, outcome := b.allocate(size, b.weather.filler())
	if moved == 0 {
		return 0, outcome
	}
	b.engine.Memory.Poke(moved, kept)
	return moved, b.free(address, false)
}

// standIn does what the stub's C does.
func (b *Bench) standIn(f *script.Function) (outcome Outcome) {
	e, passing, leaves := b.engine, b.passing[f].numbers, f.State.Pointer.Target.Leaves
	at := func(leaf int) ir.Address { return f.State.Address + ir.Address(leaves[leaf].Offset) }
	get := func(leaf int) uint64 { return b.load(at(leaf), &leaves[leaf]) }
	put := func(leaf int, value uint64) { b.store(at(leaf), &leaves[leaf], value) }
	const failsIn, blocks = 0, 1
	result := uint64(0)
	switch f.Stub {
	case script.Allocator:
		left := get(failsIn)
		if int64(left) > 0 {
			put(failsIn, left-1)
		}
		if left != 1 {
			var address ir.Address
			address, outcome = b.allocate(passing.Argument(e, 0), b.weather.filler())
			result = uint64(address)
			if address != 0 {
				put(blocks, get(blocks)+1)
				b.blocks[len(b.blocks)-1].counted = true
			}
		}
	case script.Releaser:
		put(blocks, get(blocks)-min(passing.Argument(e, 0), 1))
		outcome = b.free(ir.Address(passing.Argument(e, 0)), true)
	default:
		next := 0
		if f.Result.IsNumber() {
			result, next = get(0), 1
		}
		put(next, get(next)+1)
		for i, parameter := range f.Parameters {
			if parameter.IsNumber() {
				next++
				put(next, passing.Argument(e, i))
			}
		}
	}
	passing.SetResult(e, result)
	e.CPU.Jump(e.CPU.ReturnAddress())
	return outcome
}

// ConstantText returns the string at an address, if it is a short one that the program cannot change.
func (b *Bench) ConstantText(pointer uint64) string {
	const longest = 40
	address := ir.Address(pointer)
	if address < b.nullZone() || !b.isInImage(address) {
		return ""
	}
	perm, _ := b.engine.Memory.PermAt(address)
	text, ended := b.textAt(address, longest)
	isBinary := strings.ContainsFunc(text, func(c rune) bool { return c < '\t' })
	if perm&memory.Write != 0 || !ended || isBinary {
		return ""
	}
	return text
}
