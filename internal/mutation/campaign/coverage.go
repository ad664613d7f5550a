package campaign

import (
	"fmt"
	"iter"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/infection"
	"goldrun/internal/program"
)

// coverage records in which intervals the golden run comes to each instruction of interest and
// reads each edited datum, and where its indirect jumps go.
type coverage struct {
	machine machine.Machine
	golden  *Golden
	slots   *slotPool
	hook    engine.Hook
	emitter infection.Emitter

	code   map[Place]*reach
	marked []*reach // those of code that has been translated
	reads  *reads
	jumps  map[ir.Address]*jumpRecord
	full   bool
	// mappings is how many the golden run was known to have at the start.
	mappings int
	// leader is the latest instruction with a mark in the straight run that is being translated.
	leader *reach
}

// reach is the record of one instruction or datum.
type reach struct {
	intervals                intervals
	firstInterval, firstCase int
	// mark holds 1 more than the case in which an instruction was first reached during this interval.
	mark ir.Slot
	// leaders are marked instructions that it follows in a straight line, where it has no mark of its own.
	leaders []*reach
}

func (r *reach) ran() bool { return r != nil && r.intervals != nil }

func (r *reach) note(interval int, mark uint32) {
	if r.intervals == nil || r.firstInterval == interval && int(mark)-1 < r.firstCase {
		r.firstInterval, r.firstCase = interval, int(mark)-1
	}
	r.intervals.add(interval)
}

type jumpRecord struct {
	word    ir.Type
	last    ir.Slot
	targets []ir.Address
	helper  *ir.Helper
	// isPartial says that the jump may have had other targets too.
	isPartial bool
}

// maxTargets is where knowing a jump's targets stops being of use.
const maxTargets = 32

func startCoverage(m machine.Machine, golden *Golden, work Work) *coverage {
	c := &coverage{
		machine: m, golden: golden, slots: newSlotPool(m), emitter: infection.Emitter{Engine: m.Engine()},
		code: map[Place]*reach{}, jumps: map[ir.Address]*jumpRecord{}, mappings: len(golden.profile.mappings),
	}
	data, pages := map[datum]*datumReach{}, map[Place]bool{}
	for wanted := range work.wants(golden.Objects()) {
		if wanted.size == 0 {
			c.code[wanted.Place], pages[Place{wanted.Object, wanted.Address &^ (memory.PageSize - 1)}] = nil, true
		} else {
			data[wanted] = &datumReach{}
		}
	}
	for page := range pages { // the machine may have run before
		for _, address := range golden.addressesOf(page) {
			m.Engine().Invalidate(address, memory.PageSize)
		}
	}
	c.reads = watchReads(m, golden, data)
	c.hook = engine.Hook{Order: machine.OrderCoverage, BeforeInstruction: c.instrument}
	m.Engine().AddHook(&c.hook)
	return c
}

// wants yields the data whose coverage is needed, and with a size of 0 the instructions of some objects.
func (work Work) wants(loaded []*program.Object) iter.Seq[datum] {
	return func(yield func(datum) bool) {
		want := func(d datum) bool { return d.size == 0 && !slices.Contains(loaded, d.Object) || yield(d) }
		for _, place := range work.Code {
			if !want(datum{Place: place}) {
				return
			}
		}
		for _, target := range work.Targets {
			for _, mutant := range target {
				if mutant.Entry != 0 && !want(datum{Place: entryOf(mutant)}) {
					return
				}
				for i := range mutant.Edits {
					if !want(datumOf(&mutant.Edits[i])) {
						return
					}
				}
			}
		}
	}
}

// covers reports whether it has recorded all that some work needs.
func (c *coverage) covers(work Work) bool {
	for wanted := range work.wants(c.golden.Objects()) {
		if wanted.size == 0 && !c.wanted(wanted.Place) || wanted.size != 0 && c.reads.data[wanted] == nil {
			return false
		}
	}
	return true
}

func entryOf(mutant *mutation.Mutant) Place {
	return Place{mutant.Edits[0].Object.Origin(), mutant.Entry}
}

func datumOf(edit *mutation.Edit) datum {
	if edit.Class != isa.Data {
		return datum{Place: PlaceOf(edit)}
	}
	return datum{PlaceOf(edit), len(edit.Before)}
}

func (c *coverage) wanted(place Place) bool {
	_, ok := c.code[place]
	return ok
}

func (c *coverage) instrument(t *engine.Translation, in *engine.Instruction) {
	if t.Block.Length == 0 {
		c.leader = nil
	}
	if c.mark(t, in); in.Original.Flow != isa.FlowNext || t.Block.Length == 0 && t.Block.Entry.Part != 0 {
		c.leader = nil
	}
}

func (c *coverage) mark(t *engine.Translation, in *engine.Instruction) {
	object, address, _ := machine.Locate(c.machine.Mappings(), in.Address)
	record, ok := c.code[Place{object, address}]
	if !ok {
		return
	}
	if record == nil {
		mark, ok := c.slots.take()
		if c.full = c.full || !ok; c.full {
			return
		}
		record = &reach{mark: mark}
		c.code[Place{object, address}], c.marked = record, append(c.marked, record)
	}
	// Once an instruction is known to be covered only its intervals matter, and too many do no harm.
	switch {
	case record.ran() && c.leader != nil:
		if !slices.Contains(record.leaders, c.leader) {
			record.leaders = append(record.leaders, c.leader)
		}
	case record.ran() || c.golden.marker == nil && c.golden.Test.Called == nil: // no first case is left to find
		c.leader = record
		t.Set(record.mark, t.Const(1))
	default:
		c.leader = record
		mark := t.Get(record.mark)
		t.Set(record.mark, t.Select(mark, mark, t.Add(t.Get(machine.SlotCase), t.Const(1))))
	}
	switch in.Original.Flow {
	case isa.FlowIndirectCall, isa.FlowIndirectJump, isa.FlowReturn:
		c.recordJump(t, in)
	}
}

func (c *coverage) recordJump(t *engine.Translation, in *engine.Instruction) {
	record := c.jumps[in.Address]
	if record == nil {
		record = c.newJumpRecord()
		c.jumps[in.Address] = record
	}
	note := func(target ir.Value) {
		record.word = t.TypeOf(target)
		t.If(t.Compare(ir.NotEqual, target, t.GetAs(record.word, record.last)), func() { t.Call(record.helper, target) })
	}
	giveUp := func() { record.isPartial = true }
	if !record.isPartial && !c.emitter.EmitJump(t.Builder, in, note, giveUp) {
		giveUp()
	}
}

func (c *coverage) newJumpRecord() *jumpRecord {
	last, _ := c.slots.take()
	_, fits := c.slots.take() // for the upper half of a 64-bit address
	record := &jumpRecord{last: last, isPartial: !fits}
	record.helper = &ir.Helper{Name: "record jump", Func: record.add}
	return record
}

func (r *jumpRecord) add(state ir.State, target, _, _ uint64) uint64 {
	state.Set(r.last, r.word, target)
	if target != 0 && len(r.targets) <= maxTargets && !slices.Contains(r.targets, ir.Address(target)) {
		r.targets = append(r.targets, ir.Address(target))
	}
	return 0
}

func (c *coverage) targetsOf(address ir.Address) ([]ir.Address, bool) {
	if record := c.jumps[address]; record != nil && !record.isPartial && len(record.targets) <= maxTargets {
		return record.targets, true
	}
	return nil, false
}

func (c *coverage) endInterval(interval int) {
	for _, record := range c.marked {
		if mark := &c.slots.state[record.mark]; *mark != 0 {
			record.note(interval, *mark)
			*mark = 0
		}
	}
	c.reads.endInterval(interval)
}

func (c *coverage) intervalsOf(edit *mutation.Edit) intervals {
	if edit.Class == isa.Data {
		return c.reads.data[datumOf(edit)].intervals
	}
	if record := c.code[PlaceOf(edit)]; record != nil {
		return record.intervals
	}
	return nil
}

// followLeaders gives each instruction the intervals of those whose marks have stood for it.
func (c *coverage) followLeaders() {
	for _, record := range c.marked {
		for _, leader := range record.leaders {
			record.intervals.addAll(leader.intervals)
		}
	}
}

// finish takes the instrumentation out, and gives the Golden what reports need.
func (c *coverage) finish() error {
	c.machine.Engine().RemoveHook(&c.hook)
	c.reads.stop()
	c.followLeaders()
	c.golden.firstCase = map[Place]int{}
	keep := func(place Place, record *reach) {
		if first, ok := c.golden.firstCase[place]; record.ran() && (!ok || record.firstCase < first) {
			c.golden.firstCase[place] = record.firstCase
		}
	}
	for place, record := range c.code {
		keep(place, record)
	}
	for d, record := range c.reads.data {
		keep(d.Place, &record.reach)
	}
	if c.full {
		return fmt.Errorf("the test runs more than %d of the chosen instructions; choose fewer with --function or --source", len(c.marked))
	}
	return nil
}

// Reached reports whether the golden run came to an instruction or read a datum, and the first case
// that did. It knows the code and the edits of the last Run.
func (g *Golden) Reached(place Place) (firstCase int, reached bool) {
	firstCase, reached = g.firstCase[place]
	return firstCase, reached
}
