package learn

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/device"
)

// Effort is the time that a run takes, in instructions. An access to a register costs as much as many.
const (
	accessEffort = 1 << 10
	clockEffort  = 1 << 8
	trialEffort  = 1 << 22
	// A run that uses registers and reaches no new code is first taken to circle after shortPatience.
	// One that leaves them alone always gets longPatience.
	shortPatience = 1 << 25
	longPatience  = 1 << 29
	// firstSlice is how many instructions run between two looks, at first.
	firstSlice = 1 << 15
)

// bench is the one machine on which all trials run.
type bench struct {
	ctx     context.Context
	task    *Task
	machine machine.Machine
	referee Referee
	ahead   lookahead
	start   *checkpoint
	// marks numbers the instructions that have been translated. Each sets its own slot when it runs.
	marks        map[ir.Address]int
	marker, halt engine.Hook

	current *run
	spent   uint64
}

// run is one trial: a plan, and what came of it.
type run struct {
	plan *plan
	record
	checkpoints []*checkpoint
	ending      ending
	stop        machine.Stop
	// lines are the interrupts that were enabled at its end.
	lines []int
}

type ending uint8

const (
	running ending = iota
	passed
	testsFail
	troubled
	// waits: it keeps reading the same value at one place. That read is its last event.
	waits
	// circles: it has run out of patience.
	circles
	// abandoned: it has done nothing that its rival did not.
	abandoned
	// prints: it has written text to a register that is not yet known as a UART's.
	prints
)

// checkpoint is a moment that later trials can start from. It never changes.
type checkpoint struct {
	snapshot machine.Snapshot
	record   record
}

func newBench(ctx context.Context, task *Task) (b *bench, err error) {
	b = &bench{ctx: ctx, task: task, marks: map[ir.Address]int{}}
	if b.machine, err = task.Boot(b.connect); err != nil {
		return nil, err
	}
	e := b.machine.Engine()
	b.ahead = lookahead{memory: e.Memory, blocks: map[ir.Location]instruction{}}
	b.marker = engine.Hook{Order: machine.OrderCoverage, BeforeInstruction: b.mark}
	e.AddHook(&b.marker)
	b.referee = task.NewReferee(b.machine)
	b.start = &checkpoint{b.machine.Snapshot(), newRecord()}
	return b, nil
}

func (b *bench) connect(bank *device.Bank) *device.Description {
	b.ahead.bank, bank.Observer = bank, b
	return b.current.plan.Description
}

func (b *bench) mark(t *engine.Translation, in *engine.Instruction) {
	index, known := b.marks[in.Address]
	if !known {
		if index = len(b.marks); machine.FirstCampaignSlot+ir.Slot(index) == ir.Slots {
			return
		}
		b.marks[in.Address] = index
	}
	t.Set(machine.FirstCampaignSlot+ir.Slot(index), t.Const(1))
}

// collect moves the marks into the run's coverage, and reports whether any was new to it.
func (b *bench) collect(r *run) (news bool) {
	marks := b.machine.Engine().CPU.State[machine.FirstCampaignSlot:][:len(b.marks)]
	for index, mark := range marks {
		if mark != 0 {
			news = r.covered.add(index) || news
		}
	}
	clear(marks)
	return news
}

// try runs a plan, from the last moment of an earlier run at which their difference had no effect.
// The trial is abandoned if it has covered nothing beyond that run once it has cost giveUp.
func (b *bench) try(p *plan, earlier *run, giveUp uint64) *run {
	r := b.resume(p, earlier, giveUp)
	for r.ending == prints {
		p = p.with(func(p *plan) { p.UARTs = append(p.UARTs, r.uart) })
		r = b.resume(p, r, math.MaxUint64)
	}
	return r
}

func (b *bench) resume(p *plan, earlier *run, giveUp uint64) *run {
	r := &run{plan: p, checkpoints: []*checkpoint{b.start}}
	if earlier != nil {
		r.checkpoints = earlier.checkpointsFor(p)
	}
	from := r.checkpoints[len(r.checkpoints)-1]
	r.record, b.current = from.record.clone(), r
	if b.ahead.bank != nil {
		b.ahead.bank.Use(p.Description)
	}
	b.machine.Restore(from.snapshot)
	b.referee.Begin()
	clockReads := b.machine.ClockReads()
	for _, output := range r.output {
		b.referee.Hear(output)
	}
	b.machine.SetSink(func(output machine.Output) bool {
		r.hear(output)
		return b.referee.Hear(output)
	})

	e, limit := b.machine.Engine(), b.task.Limit
	for saved := e.Count(); ; {
		r.stop = b.machine.Run(min(e.Count()+max(firstSlice, (e.Count()-r.news.count)/8), limit))
		r.count = e.Count()
		if b.collect(r) {
			r.news = r.moment
		}
		isOver := r.stop.Kind != machine.Limit || r.count >= limit || b.referee.Outlasts(r.stop)
		if isOver || r.ending != running || b.ctx.Err() != nil {
			break
		}
		if r.effort() > giveUp && !r.covered.exceeds(earlier.covered) {
			r.ending = abandoned
			break
		}
		if r.outOfPatience() && !b.referee.HasVerdict() {
			r.ending = circles
			break
		}
		if r.count-saved > saved/4 {
			r.checkpoints, saved = append(r.checkpoints, &checkpoint{b.machine.Snapshot(), r.clone()}), r.count
		}
	}
	b.conclude(r)
	b.spent += trialEffort + r.effort() - from.record.effort() + clockEffort*(b.machine.ClockReads()-clockReads)
	return r
}

// faults reports whether a run has ended in a fault of the CPU's, and not by the firmware's own judgement.
func (r *run) faults() bool {
	const abort = 6
	return r.ending == troubled && r.stop.Signal != 0 && r.stop.Signal != abort
}

func (r *run) outOfPatience() bool {
	patience := r.plan.patience
	switch {
	case r.accesses == r.news.accesses:
		patience = max(patience, longPatience)
	case r.plan.unproven > 0:
		patience = shortPatience / 4
	}
	return r.effort()-r.news.effort() > patience
}

// interrupt ends the current run from within an access.
func (b *bench) interrupt(why ending) {
	if b.current.ending == running {
		b.current.ending = why
		b.machine.Engine().BreakSoon(&b.halt)
	}
}

func (b *bench) conclude(r *run) {
	e := b.machine.Engine()
	if r.lines = b.linesNow(); r.ending != running && r.stop.Hook != &b.halt {
		e.BreakSoon(nil) // the run ended before the request was heard
	}
	if r.ending == running || r.ending == circles {
		switch b.referee.Judge(r.stop) {
		case Passed:
			r.ending = passed
		case TestsFail:
			r.ending = testsFail
		case Troubled:
			r.ending = cmp.Or(r.ending, troubled)
		}
		if address, found := r.lastResortUART(); found {
			r.ending, r.uart = prints, address
		}
	}
}

// checkpointsFor returns those of the run's checkpoints that a run of another plan would pass through.
func (r *run) checkpointsFor(p *plan) []*checkpoint {
	changed, everything := r.plan.difference(p)
	usable := 1
	for usable < len(r.checkpoints) && !everything && !slices.ContainsFunc(changed, r.checkpoints[usable].record.touched) {
		usable++
	}
	return slices.Clip(r.checkpoints[:usable])
}

// coverage is a set of instructions, by the numbers of their marks.
type coverage []uint64

func (c *coverage) add(index int) (added bool) {
	for index/64 >= len(*c) {
		*c = append(*c, 0)
	}
	word, bit := &(*c)[index/64], uint64(1)<<(index%64)
	added = *word&bit == 0
	*word |= bit
	return added
}

func (c *coverage) addAll(other coverage) {
	for i, word := range other {
		if i == len(*c) {
			*c = append(*c, 0)
		}
		(*c)[i] |= word
	}
}

// exceeds reports whether it has an instruction that the other lacks.
func (c coverage) exceeds(other coverage) bool {
	for i, word := range c {
		if word != 0 && (i >= len(other) || word&^other[i] != 0) {
			return true
		}
	}
	return false
}

func (c coverage) size() (instructions int) {
	for _, word := range c {
		instructions += bits.OnesCount64(word)
	}
	return instructions
}
