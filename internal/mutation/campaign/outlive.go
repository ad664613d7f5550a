package campaign

import (
	"bytes"
	"context"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// A tripwire fires for a register that differs for a moment, and no assertion can see that. So a survivor
// that infects is taken to where it does, and the call under way is run to its return with and without it.

const (
	// mostCalls bounds the calls that are compared for one survivor under one test.
	mostCalls = 16
	// mostInVain bounds the search for a datum that was read often, and so is taken to be read in every later interval.
	mostInVain = 2
	// longestCall is how many instructions a call may have left. In a longer one, any change is taken to last.
	longestCall = 1 << 20
)

// survivalOf says what a survivor calls for, once the tripwires have had their say.
func (w *worker) survivalOf(ctx context.Context, t *trial) (mutation.Survival, error) {
	if t.survival != mutation.Unnoticed || t.transient || w.line.golden.Test.Scripted {
		return t.survival, nil
	}
	c := startComparing(w, t)
	defer c.stop()
	// Each part of the run has its first interval compared in which a tripwire fires. That is the same
	// one however far the schedule has been narrowed.
	partOf := func(k int) int {
		return int(w.line.checkpoints[k].count * mostCalls / (w.line.golden.Instructions + 1))
	}
	donePart, inVain := -1, 0
	for k, ok := t.schedule.from(0); ok && ctx.Err() == nil; k, ok = t.schedule.from(k + 1) {
		if t.reached > mostCalls && partOf(k) == donePart {
			continue
		}
		switch outlives, compared := c.outlivesIn(k, max(mostCalls/t.reached, 1)); {
		case outlives:
			return mutation.Unnoticed, nil
		case compared, t.editsData && inVain == mostInVain:
			donePart, inVain = partOf(k), 0
		default:
			inVain++
		}
	}
	return mutation.NeverInfected, ctx.Err()
}

// callComparer looks for a change that outlives the call in which a mutant makes it.
type callComparer struct {
	*worker
	trial     *trial
	tripwires *tripwires
	watches   []*memory.Watch
	// hook breaks where a tripwire has hit while armed is set. The edits are in force while mutated is.
	hook                engine.Hook
	hit, armed, mutated ir.Slot
	// firstRead is the count at which an edited datum was read while armed was set.
	firstRead *uint64
	output    []byte
}

func startComparing(w *worker, t *trial) *callComparer {
	c := &callComparer{worker: w, trial: t, tripwires: newTripwires(w.machine, w.line)}
	slots := newSlotPool(w.machine)
	c.hit, _ = slots.take()
	c.armed, _ = slots.take()
	c.mutated, _ = slots.take()
	w.injector.InjectSwitched(t.edits, c.mutated)
	c.tripwires.add(t.edits, alarms{hit: c.hit})
	c.hook = engine.Hook{Order: machine.OrderTripwire + 1, BeforeInstruction: c.emit}
	w.machine.Engine().AddHook(&c.hook)
	for i := range t.edits {
		if edit := &t.edits[i]; edit.Class == isa.Data {
			for _, address := range w.line.golden.addressesOf(PlaceOf(edit)) {
				c.watch(address, edit.Before)
			}
		}
	}
	w.machine.SetSink(func(output machine.Output) bool {
		c.output = append(c.output, output.Data...)
		return true
	})
	return c
}

func (c *callComparer) stop() {
	e := c.machine.Engine()
	c.injector.Remove()
	e.RemoveHook(&c.hook)
	e.RemoveHook(&c.tripwires.hook)
	for _, watch := range c.watches {
		e.Memory.RemoveWatch(watch)
	}
	c.machine.SetSink(nil)
}

func (c *callComparer) emit(b *engine.Translation, in *engine.Instruction) {
	if c.tripwires.byAddress[in.Address] != nil {
		b.If(b.Select(b.Get(c.armed), b.Get(c.hit), b.Const(0)), func() { b.Break(ir.None) })
	}
}

// watch notes the reads of a datum for as long as it has its first value.
func (c *callComparer) watch(address ir.Address, first []byte) {
	e := c.machine.Engine()
	watch := &memory.Watch{Address: address, Size: ir.Address(len(first)), Access: memory.Read, Notify: func(ir.Address, ir.Address, memory.Perm) {
		if e.CPU.State[c.armed] != 0 && c.firstRead == nil && bytes.Equal(c.peek(address, len(first)), first) {
			c.firstRead = new(e.Count())
			e.BreakSoon(&c.hook)
		}
	}}
	e.Memory.AddWatch(watch)
	c.watches = append(c.watches, watch)
}

func (c *callComparer) peek(address ir.Address, size int) []byte {
	data := make([]byte, size)
	_ = c.machine.Engine().Memory.Inspect(address, data) // what is unmapped reads as zeros
	return data
}

// outlivesIn compares some calls of an interval: the first ones, and then an even spread.
func (c *callComparer) outlivesIn(k, calls int) (outlives, compared bool) {
	e, end := c.machine.Engine(), c.line.endOf(k)
	c.restore(k)
	for left := calls; left > 0 && c.runToInfection(end); left-- {
		if e.Memory.ChangedBytes() > mostChangedBytes { // and so too much to go back from
			return !compared, compared
		}
		if c.outlivesCall() {
			return true, true
		}
		compared = true
		if 1 < left && left <= calls/2 && e.Count() < end {
			c.runTo(e.Count() + (end-e.Count())/uint64(left))
		}
	}
	return false, compared
}

// runTo reports whether the comparer's own hook stopped the run ahead of a count.
func (c *callComparer) runTo(limit uint64) bool {
	for c.machine.Engine().Count() < limit {
		if stop := c.machine.Run(limit); isOwn(stop, &c.hook) || isOwn(stop, &c.returns.hook) || stop.Final() {
			return !stop.Final()
		}
	}
	return false
}

// runToInfection stops the golden run ahead of the next instruction at which the mutant may act.
func (c *callComparer) runToInfection(limit uint64) bool {
	var start machine.Snapshot
	if c.watches != nil {
		start = c.machine.Snapshot()
	}
	state := c.machine.Engine().CPU.State
	state[c.hit], state[c.armed], c.firstRead = 0, 1, nil
	found := c.runTo(limit)
	state[c.armed] = 0
	if c.firstRead == nil {
		return found
	}
	c.machine.Restore(start) // a watch tells of a read too late
	for c.runTo(*c.firstRead) {
	}
	return true
}

// outlivesCall finishes the call under way both ways. If nothing differs, it leaves the golden run at the return.
func (c *callComparer) outlivesCall() bool {
	e := c.machine.Engine()
	call, known := c.line.callers.callUnderWay(c.machine)
	if !known {
		return true
	}
	before, start := c.machine.Snapshot(), e.Count()
	if !c.finish(call, start+longestCall) || e.Memory.ChangedBytes() > mostChangedBytes {
		return true
	}
	golden, goldenOutput, length := c.machine.Snapshot(), c.output, e.Count()-start

	c.machine.Restore(before)
	e.CPU.State[c.mutated] = 1
	c.injector.Renew()
	same := c.finish(call, start+2*length+longestCall/16) && bytes.Equal(c.output, goldenOutput) && c.leavesTheSame(call, golden)
	e.CPU.State[c.mutated] = 0
	c.machine.Restore(golden)
	return !same
}

// finish reports whether a call returns ahead of a count.
func (c *callComparer) finish(call call, limit uint64) (returned bool) {
	e := c.machine.Engine()
	c.returns.add(call.returnTo)
	c.output, e.CPU.State[slotAwaited] = nil, uint32(call.returnTo)
	for !returned && c.runTo(limit) {
		returned = e.CPU.PC() == call.returnTo && e.CPU.StackPointer() == call.callersStack
	}
	e.CPU.State[slotAwaited] = 0
	return returned
}

// leavesTheSame compares the mutant's return with the golden one. It makes equal what no caller may look
// at, and asks the machine about the rest, which knows of files and devices too.
func (c *callComparer) leavesTheSame(call call, golden machine.Snapshot) bool {
	e, want := c.machine.Engine(), golden.Engine()
	for slot := range call.results.All() {
		if e.CPU.State[slot] != want.Registers[slot] {
			return false
		}
	}
	for slot := range e.CPU.Computed().All() {
		e.CPU.State[slot] = want.Registers[slot]
	}
	c.undoUnwrittenData()
	c.forgetDeadStack(call, want.Memory)
	return c.machine.Matches(golden)
}

// undoUnwrittenData gives edited data its original bytes, unless the call has put others there.
func (c *callComparer) undoUnwrittenData() {
	written := map[ir.Address][]byte{}
	for i := range c.trial.edits {
		edit := &c.trial.edits[i]
		for _, address := range c.line.golden.addressesOf(PlaceOf(edit)) {
			if now := c.peek(address, len(edit.After)); edit.Class == isa.Data && !bytes.Equal(now, edit.After) {
				written[address] = now
			}
		}
	}
	c.injector.UndoData()
	for address, data := range written {
		c.machine.Engine().Memory.Poke(address, data)
	}
}

// forgetDeadStack copies the golden run's bytes over the frames that the call has given up. Nothing says how
// deep those went, so they end at a stretch without differences, or at a variable other than the stack.
func (c *callComparer) forgetDeadStack(call call, golden *memory.Snapshot) {
	const largestGap = 1024
	mem := c.machine.Engine().Memory
	pages, stack := slices.Collect(mem.Differences(golden)), c.variableAt(call.callersStack-1)
	for address, deepest := call.callersStack-4, call.stack; address+largestGap >= deepest && address < call.callersStack; address -= 4 {
		if !slices.Contains(pages, address&^(memory.PageSize-1)) {
			continue
		}
		want := golden.Page(address)[address%memory.PageSize&^3:][:4]
		if !bytes.Equal(c.peek(address, 4), want) && c.variableAt(address) == stack {
			mem.Poke(address, want)
			deepest = min(deepest, address)
		}
	}
}

func (c *callComparer) variableAt(address ir.Address) string {
	if object, linked, ok := machine.Locate(c.machine.Mappings(), address); ok {
		if symbol, ok := object.SymbolAt(linked); ok && symbol.Size > 0 {
			return symbol.Name
		}
	}
	return ""
}
