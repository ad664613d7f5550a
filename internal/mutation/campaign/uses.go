package campaign

import (
	"sync"
	"sync/atomic"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/infection"
)

// usage is how the golden run uses memory in one interval, by page.
type usage map[ir.Address]*pageUsage

type pageUsage struct {
	// read has the bytes that are read before any write.
	read, written byteSet
}

// uses finds the usage of intervals. That takes a slow run, so it is done only for those that several mutants
// have run for a difference in memory alone, and only while it pays. Workers share it.
type uses struct {
	line    *timeline
	usages  []atomic.Pointer[usage]
	demands []atomic.Int32
	// allowance is how many instructions may yet be run to that end, and room how many pages may be noted.
	allowance, room atomic.Int64

	mutex  sync.Mutex // for what follows
	reader *useReader
	failed bool
}

const (
	enoughDemands = 4
	// usageCost is how many times as long as a plain run one takes that notes its accesses.
	usageCost = 8
	// An interval that uses more pages is not worth noting.
	mostUsedPages, mostPagesInAll = 256, 32 << 10
)

// newUses returns one that knows of no interval if a difference could be seen in other ways than by a read.
func newUses(line *timeline) *uses {
	golden, count := line.golden, len(line.checkpoints)
	u := &uses{line: line, usages: make([]atomic.Pointer[usage], count), demands: make([]atomic.Int32, count)}
	u.failed = golden.Instructions <= shortRun || golden.handlesFaults || golden.Test.Scripted
	u.allowance.Store(int64(golden.Instructions / 16))
	u.room.Store(mostPagesInAll)
	return u
}

// known returns the usage of an interval, or nil.
func (u *uses) known(k int) usage {
	if used := u.usages[k].Load(); used != nil {
		return *used
	}
	return nil
}

// demand is known for a mutant that would otherwise run the interval.
func (u *uses) demand(k int) usage {
	if u.usages[k].Load() != nil {
		return u.known(k)
	}
	length := int64(u.line.endOf(k) - u.line.checkpoints[k].count)
	if u.allowance.Add(length/(8*usageCost)) < length || u.demands[k].Add(1) < enoughDemands || u.room.Load() < 0 || !u.mutex.TryLock() {
		return nil
	}
	defer u.mutex.Unlock()
	if u.reader == nil && !u.failed {
		m, err := u.line.golden.boot()
		if u.failed = err != nil; err == nil {
			u.reader = newUseReader(m)
		}
	}
	if u.failed || u.usages[k].Load() != nil {
		return u.known(k)
	}
	used := u.reader.read(u.line, k)
	u.usages[k].Store(&used)
	u.allowance.Add(-length)
	u.room.Add(-int64(len(used)))
	return used
}

// credit tells of the intervals that a difference has been carried through.
func (u *uses) credit(first, end int) {
	u.allowance.Add(int64(u.line.checkpoints[end].count-u.line.checkpoints[first].count) / usageCost)
}

func (u *uses) close() {
	if u.reader != nil {
		u.reader.machine.Close()
	}
}

// useReader runs intervals of the golden run, and notes each access that differs from the last at its place.
type useReader struct {
	machine machine.Machine
	emitter infection.Emitter
	helper  ir.Helper
	// latest has, for each access in the code, the slots with one more than the address that it last had.
	latest map[accessSite]ir.Slot
	slots  *slotPool
	// used is nil once the interval has done what cannot be noted.
	used   usage
	recent struct {
		address ir.Address
		*pageUsage
	}
}

type accessSite struct {
	address ir.Address
	bits    uint32
	index   int
}

func newUseReader(m machine.Machine) *useReader {
	e := m.Engine()
	r := &useReader{machine: m, emitter: infection.Emitter{Engine: e}, latest: map[accessSite]ir.Slot{}, slots: newSlotPool(m)}
	r.helper = ir.Helper{Name: "note access", Func: func(_ ir.State, address, size, access uint64) uint64 {
		r.note(ir.Address(address<<8>>8), ir.Address(size), memory.Perm(access))
		return 0
	}}
	// This comes after any hook that could send the CPU elsewhere.
	e.AddHook(&engine.Hook{Order: machine.OrderMutant, BeforeInstruction: r.instrument})
	return r
}

func (r *useReader) instrument(t *engine.Translation, in *engine.Instruction) {
	site := accessSite{in.Address, in.Original.Bits, 0}
	r.emitter.EmitAccesses(t.Builder, in, func(address ir.Value, size ir.Address, access memory.Perm) {
		site.index++
		note := func() { t.Call(&r.helper, address, t.Const(uint32(size)), t.Const(uint32(access))) }
		slot, ok := r.slotOf(site)
		if !ok {
			note()
			return
		}
		word := t.TypeOf(address)
		key := t.Add(address, t.Number(word, 1))
		t.If(t.Compare(ir.NotEqual, key, t.GetAs(word, slot)), func() {
			t.Set(slot, key)
			note()
		})
	})
}

func (r *useReader) slotOf(site accessSite) (slot ir.Slot, ok bool) {
	if slot, ok = r.latest[site]; !ok {
		slot, _ = r.slots.take()
		if _, ok = r.slots.take(); ok {
			r.latest[site] = slot
		}
	}
	return slot, ok
}

// read returns the usage of an interval, or nil.
func (r *useReader) read(line *timeline, k int) usage {
	e, point := r.machine.Engine(), line.checkpoints[k]
	if line.checkpoints[k+1].interruptions != point.interruptions || point.interruptions == maxEvents {
		return nil
	}
	r.machine.Restore(point.snapshot)
	clear(r.slots.taken())
	r.used, r.recent.pageUsage = usage{}, nil
	e.Memory.Witness = r.witness
	defer func() { e.Memory.Witness = nil }()
	for end := line.endOf(k); e.Count() < end && r.used != nil; {
		if r.machine.Run(min(end, e.Count()+minInterval*16)).Kind != machine.Limit {
			return nil
		}
	}
	return r.used
}

// witness hears of what the machine does. It fetches instructions too, from pages on which nothing is carried.
func (r *useReader) witness(address, size ir.Address, access memory.Perm) {
	mem := r.machine.Engine().Memory
	if size == mem.Space() {
		r.used = nil
	} else if perm, _ := mem.PermAt(address); perm&memory.Write != 0 || access == memory.Write || size > 8 {
		r.note(address, size, access)
	}
}

func (r *useReader) note(address, size ir.Address, access memory.Perm) {
	for end := address + size; address < end && r.used != nil; {
		use := r.usageOf(address &^ (memory.PageSize - 1))
		count := min(end-address, 64-address%64)
		word, bytes := address%memory.PageSize/64, (uint64(1)<<count-1)<<(address%64)
		if access == memory.Write {
			use.written[word] |= bytes
		} else {
			use.read[word] |= bytes &^ use.written[word]
		}
		address += count
	}
}

func (r *useReader) usageOf(page ir.Address) *pageUsage {
	if r.recent.pageUsage != nil && r.recent.address == page {
		return r.recent.pageUsage
	}
	use := r.used[page]
	if use == nil {
		use = new(pageUsage)
		if r.used[page] = use; len(r.used) > mostUsedPages {
			r.used = nil
		}
	}
	r.recent.address, r.recent.pageUsage = page, use
	return use
}
