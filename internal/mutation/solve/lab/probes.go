package lab

import (
	"cmp"
	"math"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/solve/script"
)

// Probes measure how near a run comes to each goal: to entering a block, and to each outcome of a comparison.
type Probes struct {
	Goals []Goal
	// Blocks are those of the user's code, by address.
	Blocks []Block

	sites   map[ir.Address]*site
	entries map[ir.Address]int
	// marks has those of each mutant, and markBlocks the block of each mark.
	marks      [][]int
	markBlocks []int
}

// Goal is something for a run to do.
type Goal struct {
	Kind  GoalKind
	Block int
	// Precision is the size of the operands, if they are floating-point numbers.
	Precision int
}

// GoalKind says when a goal's distance is 0.
type GoalKind uint8

// The kinds of goal. Those of a comparison follow one another.
const (
	Entered GoalKind = iota
	Called
	// Below: the left operand is just under the right one. Any that is lower has a distance.
	Below
	Above
	Equal
)

// Far is the distance of a goal that a run has not come near.
const Far = math.MaxInt64

// Approach is the nearest that a run came to a goal, with the operands or the first two arguments then.
type Approach struct {
	Goal                  int
	Distance, Left, Right uint64
}

// Block is a node of a function's graph. It names others by their index.
type Block struct {
	span
	Successors, Callees []int
	// Entry is the first block of its function, and Goal the goal of entering it.
	Entry, Goal int
}

const none = -1

// site is the probes at one instruction: its mark, and the first goal of each kind.
type site struct {
	mark, entered, calls, compares int
	softFloat                      int
}

func (p *Probes) siteAt(address ir.Address) *site {
	if p.sites[address] == nil {
		p.sites[address] = &site{mark: none, entered: none, calls: none, compares: none}
	}
	return p.sites[address]
}

func (p *Probes) blockAt(address ir.Address) int {
	index, found := slices.BinarySearchFunc(p.Blocks, address, func(b Block, address ir.Address) int {
		if b.holds(address, 1) {
			return 0
		}
		return cmp.Compare(b.start, address)
	})
	if !found {
		return none
	}
	return index
}

// BlocksOf returns those in which a mutant acts.
func (p *Probes) BlocksOf(mutant int) (blocks []int) {
	for _, mark := range p.marks[mutant] {
		if p.markBlocks[mark] != none {
			blocks = append(blocks, p.markBlocks[mark])
		}
	}
	return blocks
}

// EntryOf returns the first block of a function, if it has any.
func (p *Probes) EntryOf(f *script.Function) (int, bool) {
	block, found := p.entries[f.Address&^1]
	return block, found
}

// Reach is the set of marks that a run has passed.
type Reach []uint64

// Reaches reports whether one of them is a mutant's.
func (p *Probes) Reaches(reach Reach, mutant int) bool {
	return reach != nil && slices.ContainsFunc(p.marks[mutant], func(mark int) bool { return reach[mark/64]>>(mark%64)&1 != 0 })
}

// The scratch slots: whether a goal has come nearer, then the marks, then each goal's Approach.
const (
	slotNearer   = machine.FirstCampaignSlot
	firstMark    = slotNearer + 2
	slotsPerGoal = 6
)

func (p *Probes) slotOf(goal int) ir.Slot {
	return firstMark + ir.Slot(len(p.markBlocks)+1)&^1 + ir.Slot(goal*slotsPerGoal)
}

// Gauge is a bench with probes. It knows the best distances so far, and tells of runs that beat them.
type Gauge struct {
	*Bench
	best    []uint64
	hook    engine.Hook
	scratch ir.Builder
}

// NewGauge returns one that has seen nothing. The caller must call Close.
func (s *Subject) NewGauge() (*Gauge, error) {
	bench, err := s.NewBench()
	if err != nil {
		return nil, err
	}
	g := &Gauge{Bench: bench, best: make([]uint64, len(s.Goals))}
	g.hook = engine.Hook{Order: machine.OrderCoverage, BeforeInstruction: g.instrument}
	bench.engine.AddHook(&g.hook)
	g.SetBest(nil)
	return g, nil
}

func (g *Gauge) instrument(t *engine.Translation, in *engine.Instruction) {
	at := g.sites[in.Address]
	if at == nil || g.slotOf(len(g.Goals)) > ir.Slots {
		return
	}
	argument := func(index int) ir.Value {
		return t.Convert(ir.I64, t.GetAs(t.Registers().Word, t.Convention().Arguments[index]))
	}
	if at.mark != none {
		t.Set(firstMark+ir.Slot(at.mark), t.Const(1))
	}
	if at.entered != none {
		g.emitApproach(t.Builder, at.entered, t.Const64(0), t.Const64(0), t.Const64(0))
	}
	switch {
	case at.calls != none:
		g.emitApproach(t.Builder, at.calls, t.Const64(0), argument(0), argument(1))
	case at.softFloat == 8 && t.Registers().Word == ir.I32:
		pair := func(first int) ir.Value { return t.Or(argument(first), t.Shl(argument(first+1), t.Const(32))) }
		g.emitComparison(t.Builder, at.compares, pair(0), pair(2))
	case at.softFloat != 0:
		g.emitComparison(t.Builder, at.compares, argument(0), argument(1))
	case at.compares != none:
		block := isa.Meaning(g.engine.Model().Arch(), &g.scratch, &in.Original, in.Address)
		if found, ok := findComparison(block); ok {
			left, right := found.emitOperands(t.Builder, block)
			g.emitComparison(t.Builder, at.compares, left, right)
		}
	}
}

func (g *Gauge) emitComparison(b *ir.Builder, first int, left, right ir.Value) {
	x, y := left, right
	if size := g.Goals[first].Precision; size != 0 {
		x, y = emitRank(b, left, size), emitRank(b, right, size)
	}
	// On the wrong side, a difference wraps to more than Far.
	g.emitApproach(b, first, b.Sub(b.Sub(y, x), b.Const64(1)), left, right)
	g.emitApproach(b, first+1, b.Sub(b.Sub(x, y), b.Const64(1)), left, right)
	g.emitApproach(b, first+2, b.Select(b.Compare(ir.Equal, x, y), b.Const64(0), b.Const64(Far)), left, right)
}

// emitRank turns a floating-point number into an integer of the same order.
func emitRank(b *ir.Builder, bits ir.Value, size int) ir.Value {
	sign := uint64(1) << (8*size - 1)
	magnitude := b.And(bits, b.Const64(sign-1))
	isPositive := b.Compare(ir.Equal, b.And(bits, b.Const64(sign)), b.Const64(0))
	return b.Select(isPositive, magnitude, b.Sub(b.Const64(0), magnitude))
}

func (g *Gauge) emitApproach(b *ir.Builder, goal int, distance, left, right ir.Value) {
	slot := g.slotOf(goal)
	b.If(b.Compare(ir.Below, distance, b.Get64(slot)), func() {
		b.Set(slot, distance)
		b.Set(slot+2, left)
		b.Set(slot+4, right)
		b.Set(slotNearer, b.Const(1))
	})
}

// comparison is the operation by which an instruction compares.
type comparison struct {
	op        *ir.Op
	precision int
}

func findComparison(block *ir.Block) (found comparison, ok bool) {
	for i := range block.Ops {
		op := &block.Ops[i]
		switch op.Kind {
		case ir.FlagsSub, ir.FlagsAdd, ir.FlagsResult, ir.Compare:
			found = comparison{op: op}
		case ir.Call:
			shortcut := block.Helpers[op.Imm].Float
			if shortcut == nil || shortcut.Op != ir.FloatCompare {
				continue
			}
			found = comparison{op, int(block.Ops[op.Args[0]].Type.Bytes())}
		default:
			continue
		}
		if isOfRegisters(block, op.Args[0]) && isOfRegisters(block, op.Args[1]) {
			return found, true
		}
	}
	return found, false
}

func isOfRegisters(block *ir.Block, value ir.Value) bool {
	if value == ir.None {
		return true
	}
	op := &block.Ops[value]
	return op.Kind == ir.Get || op.Kind.IsPure() && isOfRegisters(block, op.Args[0]) && isOfRegisters(block, op.Args[1]) && isOfRegisters(block, op.Args[2])
}

// emitOperands works them out again, as 64-bit numbers.
func (c comparison) emitOperands(b *ir.Builder, block *ir.Block) (left, right ir.Value) {
	var again func(ir.Value) ir.Value
	again = func(value ir.Value) ir.Value {
		if value == ir.None {
			return value
		}
		op := block.Ops[value]
		op.Args = [3]ir.Value{again(op.Args[0]), again(op.Args[1]), again(op.Args[2])}
		return b.Emit(op)
	}
	widen := func(value ir.Value) ir.Value {
		switch {
		case value == ir.None:
			return b.Const64(0)
		case b.TypeOf(value) == ir.I64:
			return value
		case c.precision != 0:
			return b.Convert(ir.I64, value)
		}
		return b.SignExtend(ir.I64, value, 32)
	}
	left, right = widen(again(c.op.Args[0])), widen(again(c.op.Args[1]))
	if c.op.Kind == ir.FlagsAdd {
		right = b.Sub(b.Const64(0), right)
	}
	return left, right
}

// SetBest gives the distances that a run must beat. Nil makes all of them Far.
func (g *Gauge) SetBest(distances []uint64) {
	for goal := range g.best {
		if g.best[goal] = Far; distances != nil {
			g.best[goal] = distances[goal]
		}
	}
	g.forget()
}

func (g *Gauge) forget() {
	state := g.engine.CPU.State
	if g.slotOf(len(g.best)) <= ir.Slots {
		first := g.slotOf(0)
		for goal, distance := range g.best {
			state.Set64(first+ir.Slot(goal*slotsPerGoal), distance)
		}
	}
	state[slotNearer] = 0
}

// Nearer returns the goals that the runs since the last call have come nearer to. They count only once accepted.
func (g *Gauge) Nearer() (approaches []Approach) {
	state := g.engine.CPU.State
	if state[slotNearer] == 0 {
		return nil
	}
	first := g.slotOf(0)
	for goal, best := range g.best {
		if slot := first + ir.Slot(goal*slotsPerGoal); state.Get64(slot) != best {
			approaches = append(approaches, Approach{goal, state.Get64(slot), state.Get64(slot + 2), state.Get64(slot + 4)})
			state.Set64(slot, best)
		}
	}
	state[slotNearer] = 0
	g.Work += uint64(len(g.best))
	return approaches
}

// Accept makes distances the ones to beat.
func (g *Gauge) Accept(approaches []Approach) {
	for _, approach := range approaches {
		g.best[approach.Goal] = approach.Distance
		g.engine.CPU.Set64(g.slotOf(approach.Goal), approach.Distance)
	}
}

// Profile returns how near run comes to every goal, and the marks that it passes.
func (g *Gauge) Profile(run func()) ([]Approach, Reach) {
	best, marks := g.best, g.engine.CPU.State[firstMark:][:len(g.markBlocks)]
	g.best = make([]uint64, len(best))
	g.SetBest(nil)
	clear(marks)
	run()
	approaches, reach := g.Nearer(), make(Reach, len(marks)/64+1)
	for mark, passed := range marks {
		reach[mark/64] |= uint64(passed) << (mark % 64)
	}
	g.best = best
	g.forget()
	g.Work += 3 * uint64(len(best))
	return approaches, reach
}

// Passed reports whether a mutant has been reached since the last time that this was asked.
func (g *Gauge) Passed(mutant int) (passed bool) {
	for _, mark := range g.marks[mutant] {
		slot := &g.engine.CPU.State[firstMark+ir.Slot(mark)]
		passed, *slot = passed || *slot != 0, 0
	}
	return passed
}

// MayLead reports whether direct calls lead from a function to a mutant.
func (p *Probes) MayLead(f *script.Function, mutant int) bool {
	seen := map[int]bool{}
	if entry, known := p.EntryOf(f); known {
		seen[entry] = true
	}
	for count := 0; count < len(seen); {
		count = len(seen)
		for _, block := range p.Blocks {
			for _, callee := range block.Callees {
				if seen[block.Entry] {
					seen[callee] = true
				}
			}
		}
	}
	return slices.ContainsFunc(p.BlocksOf(mutant), func(block int) bool { return seen[p.Blocks[block].Entry] })
}
