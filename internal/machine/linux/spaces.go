package linux

import (
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// addressSpaces keeps the regions of every space, and the engine's memory in step with those of the live one.
type addressSpaces struct {
	guest   *guest
	all     []*space
	patches []machine.Patch
	live    *space
	changed bool              // the live mappings have, and nobody has been told
	pages   [2][pageSize]byte // scratch space
	mem     *memory.Memory
	fs      *files.FS
	meter   *meter
	user    *userMemory
	tasks   *tasks
	output  *output
}

type space struct {
	spaceCore
	saved    *memory.Snapshot // nil while it is live
	regions  []region
	mappings []machine.Mapping
}

type spaceCore struct {
	id                   int32
	breakStart, breakEnd ir.Address
	searchFrom           ir.Address // where mmap looks first
	signalReturn         ir.Address
	bytes                uint64 // that count towards the limit
	shares               bool   // some region is shared
}

func (as *addressSpaces) byID(id int32) *space {
	return find(as.all, func(other *space) bool { return other.id == id })
}

// add adds an address space with the lowest id that is free.
func (as *addressSpaces) add(core spaceCore, contents *memory.Snapshot) *space {
	for core.id = 1; as.byID(core.id) != nil; core.id++ {
	}
	as.all = append(as.all, &space{spaceCore: core, saved: contents})
	return as.all[len(as.all)-1]
}

// fork copies the live address space. In the copy, a word may be changed.
func (as *addressSpaces) fork(address ir.Address, word uint32) *space {
	mem := as.mem
	as.storeShared()
	ours := mem.Snapshot()
	as.user.putOptional(address, word)
	copied := as.add(as.live.spaceCore, mem.Snapshot())
	mem.Restore(ours)
	copied.mappings = as.live.mappings
	as.setRegions(copied, as.live.regions)
	as.meter.spend(256*callEffort + uint64(len(copied.regions))*itemEffort)
	return copied
}

// enter makes another address space the live one. The old one goes if no process uses it.
func (as *addressSpaces) enter(next *space) {
	if old := as.live; old != nil {
		as.storeShared()
		if as.tasks.useSpace(old) {
			old.saved = as.mem.Snapshot()
		} else {
			as.setRegions(old, nil)
			as.all = without(as.all, old)
		}
	}
	as.chargeSwitch(next)
	as.mem.Restore(next.saved)
	as.live, next.saved, as.changed = next, nil, true
}

// chargeSwitch goes by the pages' contents. What two snapshots share would be the truer measure, but
// that depends on where others were taken.
func (as *addressSpaces) chargeSwitch(next *space) {
	as.meter.spend(16*callEffort + next.bytes/pageSize*4)
	for address := range as.mem.Differences(next.saved) {
		if as.meter.spend(3 * pageEffort); *next.saved.Page(address) != [pageSize]byte{} {
			as.meter.spend(pageSize / 8)
		}
	}
}

func (as *addressSpaces) hasMemory(more uint64) bool {
	for _, s := range as.all {
		if as.tasks.useSpace(s) {
			more += s.bytes
		}
	}
	return as.meter.allows(memoryLimit, more <= as.meter.limits.Memory)
}
