// Package jit is the back end that turns IR into the host's code: all of it but the choice of
// instructions, which is that of a Host. docs/engine.md has the reasons.
//
// Invariants:
//   - Generated code touches only the arena, and never faults: every guest access is checked first.
//   - It leaves only through a site, whose record lets Go make the State exact.
//   - While Go runs, the pinned slots are in the State like all others.
//   - Every jump that is linked to a block is on that block's list, so Remove can undo it.
package jit

import (
	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/native"
	"goldrun/internal/ir"
)

// Config tunes a Backend.
type Config struct {
	Host NewHost
	// HotSlots are the CPU slots to keep in registers, most deserving first.
	HotSlots []ir.Slot
	// CacheSize is the bytes of code, or 0 for DefaultCacheSize.
	CacheSize int
	// SamplePeriod is the mean number of instructions between two looks at what is running, or 0 for none.
	SamplePeriod int
}

// DefaultCacheSize holds about a million guest instructions.
const DefaultCacheSize = 32 << 20

// Backend is a backend.Backend.
type Backend struct {
	arena  *native.Arena
	words  ir.State
	memory *memory.Memory
	code   *native.Code
	frame  Frame
	tables
	blocks      []block // from 1, in the order of their code
	byEntry     map[uint64]int32
	bottom, top extent
	exit        backend.Exit
	meter
	compiler Compiler
}

// New returns a back end with no blocks. It fails on a host that cannot run generated code.
func New(arena *native.Arena, mem *memory.Memory, config Config) (*Backend, error) {
	if config.CacheSize == 0 {
		config.CacheSize = DefaultCacheSize
	}
	code, err := native.NewCode(config.CacheSize)
	if err != nil {
		return nil, err
	}
	b := &Backend{
		arena: arena, words: arena.Words, memory: mem, code: code, frame: Frame{Word: arena.Word, hot: config.HotSlots},
		tables: tables{sites: make([]Site, 1)}, blocks: make([]block, 1), byEntry: map[uint64]int32{},
		meter: meter{period: config.SamplePeriod},
	}
	c := &b.compiler
	c.Frame, c.tables = &b.frame, &b.tables
	c.host = config.Host(c, b.words)
	code.Write(0, c.Hot.Code)
	b.bottom = extent{room: b.emptySegment(0), sites: 1}
	b.bottom.hot = c.Hot.Here()
	b.top, b.left = b.bottom, &b.words[CellBudget]
	b.scheduleSample()
	b.forgetIndirect(0)
	return b, nil
}

func (b *Backend) Close() error { return b.code.Close() }

func (b *Backend) Run(part uint32, budget int) *backend.Exit {
	words, exit := b.words, &b.exit
	*exit = backend.Exit{}
	start, found := b.find(ir.Entry{Location: words.Location(), Part: part})
	if !found {
		exit.Kind, exit.Part = backend.Missing, part
		return exit
	}
	b.compiler.host.ImportFlags(words)
	b.startRun(budget)
	s := b.runFrom(start)

	b.compiler.host.ExportFlags(words)
	for i := range int32(s.deferredCount) {
		b.deferred[s.firstDeferred+i].apply(words)
	}
	words.SetLocation(s.entry.Location)
	exit.Part = s.entry.Part
	exit.Finished, exit.Sampled = b.finishRun(s)
	switch s.kind {
	case siteIndirect:
		words.SetLocation(ir.Location{Address: ir.Address(s.value.read(words))})
	case siteBudget:
		exit.Kind = backend.OverBudget
	case siteAccess:
		exit.Kind = backend.Indirect
	case siteTrap:
		exit.Kind, exit.Trap, exit.Value = backend.Trapped, b.traps[s.index], s.value.read(words)
	}
	return exit
}

// runFrom runs generated code until it reaches a site that only the engine can deal with.
func (b *Backend) runFrom(target int32) *Site {
	for routine := b.frame.Enter; ; {
		number := int32(b.code.Enter(routine, target, b.arena))
		s := &b.sites[number]
		routine, target = b.frame.Resume, s.Resume
		goesOn := false
		switch s.kind {
		case siteJump:
			routine = b.frame.Enter
			target, goesOn = b.link(number)
		case siteIndirect:
			routine = b.frame.Enter
			target, goesOn = b.find(ir.Entry{Location: ir.Location{Address: ir.Address(s.value.read(b.words))}})
		case siteBudget:
			goesOn = b.topUp(s)
		case siteAccess:
			goesOn = b.makeDirect(s)
		case siteCall:
			b.runHelper(&b.calls[s.index])
			goesOn = true
		}
		if !goesOn {
			return s
		}
	}
}

// makeDirect reports whether a range that failed its check is direct after all, or can be made so.
func (b *Backend) makeDirect(s *Site) bool {
	base := ir.Address(s.value.read(b.words))
	address, size := base+ir.Address(s.low), ir.Address(s.size)
	switch {
	case address >= b.memory.Space()-size || (uint8(address)+s.alignedAt)&s.alignment != 0:
		return false
	case s.reads && !b.memory.Direct(address, size, memory.DirectRead):
		return false
	case !s.writes:
		return true
	case !b.memory.PrepareWrite(address, size):
		return false
	}
	if end := s.low + int64(size); -BaseReach <= end && end < 4 {
		b.memory.PrepareWrite(base, 4) // so that the check passes next time
	}
	return true
}

func (b *Backend) runHelper(c *call) {
	words, seesFlags := b.words, c.helper.Effect == ir.OnAnything
	if seesFlags {
		b.compiler.host.ExportFlags(words)
	}
	result := c.helper.Func(b.arena.State, c.args[0].read(words), c.args[1].read(words), c.args[2].read(words))
	if seesFlags {
		b.compiler.host.ImportFlags(words)
	}
	if c.result != 0 {
		words.Set64(c.result, result)
	}
}
