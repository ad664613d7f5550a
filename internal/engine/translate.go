package engine

import (
	"fmt"
	"slices"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/memory"
	"goldrun/internal/engine/optimize"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
)

// Most code runs too seldom to repay much translation, and a mutant has all blocks that hold its
// instruction translated again. So blocks are short, and only code that is found to run often is
// made into traces.
const (
	maxBlockLength = 32
	// longEnough is the length from which a block ends at a conditional branch.
	longEnough     = 12
	maxTraceLength = backend.PathLength / 2
	// maxOperations ends a block that hooks have filled.
	maxOperations = 4096
)

// translator is the engine's side of a Translation. Its storage serves one block after another.
type translator struct {
	Translation
	engine    *Engine
	builder   ir.Builder
	optimizer optimize.Optimizer
	blockEnd  func()

	at          ir.Location
	firstPart   uint32 // earlier parts of this instruction have run already
	route       route
	current     Instruction
	replacement [1]isa.Inst

	// What the latest block depends on: the bytes that were read, and the hooks that had a say.
	sources  []span
	changers []*Hook
}

func (t *translator) init(e *Engine) {
	t.engine, t.Builder, t.model = e, &t.builder, e.options.Model
	t.optimizer = optimize.Optimizer{Off: e.options.PassesOff, Constant: t.constant}
	t.blockEnd = func() { t.blockEvent(func(hook *Hook) func(*Translation) { return hook.BlockEnd }) }
}

// translate builds the block at an entry, of at most maxLength instructions. It follows the path,
// if there is one. The block is good until the next call.
func (t *translator) translate(entry ir.Entry, maxLength int, path []backend.Step) (*ir.Block, *memory.Fault) {
	original, fault := t.engine.fetch(entry.Location)
	if fault != nil {
		return nil, fault
	}
	t.Reset(entry)
	t.at, t.firstPart, t.sources, t.changers = entry.Location, entry.Part, t.sources[:0], t.changers[:0]
	t.Block.Trace, t.route = path != nil, route{steps: path}
	hearsStarts := false
	for _, hook := range t.engine.hooks {
		if hearsStarts = hearsStarts || hook.BlockStart != nil; hook.BlockEnd != nil {
			t.BeforeJump = t.blockEnd
		}
	}
	for branched := true; ; {
		t.current.Original = *original // a hook may fetch
		if branched {
			if t.Start = t.at; hearsStarts {
				t.part(0, func() { t.blockEvent(func(hook *Hook) func(*Translation) { return hook.BlockStart }) })
			}
		}
		t.read(t.at.PC(), ir.Address(t.current.Original.Size))
		var next ir.Location
		next, branched = t.instruction()
		t.Block.Length++

		full := t.Block.Length == maxLength || len(t.Block.Ops) >= maxOperations || next.Address < t.at.Address
		goesOn := false
		switch {
		case full || branched && t.BeforeJump != nil:
		case path != nil:
			next, goesOn = t.follow(next, branched)
		default:
			goesOn = !branched || t.Block.Length < longEnough
		}
		if goesOn && !t.Ended() {
			if original, fault = t.engine.fetch(next); fault == nil {
				t.at, t.firstPart = next, 0
				continue
			}
		}
		if !t.Ended() {
			t.Jump(next)
		}
		t.verify()
		return &t.Block, nil
	}
}

func (t *translator) optimize(block *ir.Block) {
	t.optimizer.Run(block)
	t.verify()
}

func (t *translator) verify() {
	if !t.engine.options.Verify {
		return
	}
	if err := t.Block.Verify(); err != nil {
		panic(fmt.Sprintf("engine: %v in\n%v", err, &t.Block))
	}
}

// constant lets the optimiser build in a literal, which is then a source like the code itself.
func (t *translator) constant(address, size ir.Address) (uint64, bool) {
	value, ok := t.engine.Memory.Constant(address, size)
	if ok {
		t.read(address, size)
	}
	return value, ok
}

// read adds a few bytes to the block's sources.
func (t *translator) read(address, size ir.Address) {
	if inPage := memory.PageSize - address%memory.PageSize; size > inPage {
		t.read(address, inPage)
		address, size = address+inPage, size-inPage
	}
	added := span{address, address + size - 1}
	for i := range t.sources {
		if known := &t.sources[i]; known.page() == added.page() && known.first <= added.first && added.first-1 <= known.last {
			known.last = max(known.last, added.last)
			return
		}
	}
	t.sources = append(t.sources, added)
}

// instruction translates all parts of one instruction. It reports whether they may branch.
func (t *translator) instruction() (next ir.Location, branches bool) {
	in := &t.current
	t.replacement[0] = in.Original
	in.Address, in.Replacement = t.at.PC(), t.replacement[:]
	in.Alternative, in.When = nil, 0
	replaced := false
	for _, hook := range t.engine.hooks {
		if hook.BeforeInstruction == nil {
			continue
		}
		t.part(hook.Order, func() { t.call(hook, func() { hook.BeforeInstruction(&t.Translation, in) }) })
		if replaced = replaced || in.replaced(); replaced {
			t.noteChange(hook)
		}
	}

	site := isa.Site{Address: in.Address, Next: in.Next()}
	code := in.Replacement
	if in.When != 0 {
		code = slices.Concat(in.Alternative, code)
	}
	code = code[:min(len(code), MaxReplacement)]
	for i := range code {
		inst := &code[i]
		t.part(lastPart+1-uint32(len(code)-i), func() {
			emit := func() { t.model.Lift(t.Builder, inst, site) }
			switch {
			case in.When == 0:
				emit()
			case i < len(in.Alternative):
				t.If(t.Get(in.When), func() {
					emit()
					// What is replaced may give the next instructions their conditions.
					if next := in.Original.NextAfter(in.Address, in.Alternative); i == len(in.Alternative)-1 && next != site.Next {
						t.Jump(next)
					}
				})
			default:
				t.If(t.Compare(ir.Equal, t.Get(in.When), t.Const(0)), emit)
			}
		})
		branches = branches || inst.Flow != isa.FlowNext
	}
	if points := t.Block.Points; !t.Ended() && (len(points) == 0 || points[len(points)-1].Finished < t.Block.Length) {
		t.begin(lastPart) // even an instruction that does nothing takes its time
	}
	return site.Next, branches
}

// part emits one restartable part, unless it has run already, cannot be reached or is empty.
func (t *translator) part(part uint32, emit func()) {
	if part < t.firstPart || t.Ended() {
		t.Discard(emit)
		return
	}
	t.begin(part)
	length := len(t.Block.Ops)
	emit()
	if len(t.Block.Ops) == length {
		t.Block.Ops, t.Block.Points = t.Block.Ops[:length-1], t.Block.Points[:len(t.Block.Points)-1]
	}
}

func (t *translator) begin(part uint32) {
	t.Begin(ir.Point{Entry: ir.Entry{Location: t.at, Part: part}, Finished: t.Block.Length})
}

func (t *translator) blockEvent(handlerOf func(*Hook) func(*Translation)) {
	for _, hook := range t.engine.hooks {
		if handler := handlerOf(hook); handler != nil {
			t.call(hook, func() { handler(&t.Translation) })
		}
	}
}

// call runs a hook's handler, and remembers it if it emits code.
func (t *translator) call(hook *Hook, handler func()) {
	outer, length := t.hook, len(t.Block.Ops)
	t.hook = hook
	handler()
	t.hook = outer
	if len(t.Block.Ops) != length {
		t.noteChange(hook)
	}
}

func (t *translator) noteChange(hook *Hook) {
	if !slices.Contains(t.changers, hook) {
		t.changers = append(t.changers, hook)
	}
}
