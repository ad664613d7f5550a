package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// profile says, for the whole golden run, how often each straight run of instructions was entered.
// It owes nothing to the choice of mutants.
type profile struct {
	// runs are those that ran. Where several programs run, one address stands for all of them, which only
	// makes more code seem to have run.
	runs     []straightRun
	mappings []machine.Mapping
	// executed has a bit for each halfword, 64 to an entry.
	executed map[ir.Address]uint64
}

type straightRun struct {
	start  ir.Address // as a pointer
	place  Place
	size   ir.Address
	passes uint32
}

// profiler is the hook that takes a profile.
type profiler struct {
	machine machine.Machine
	hook    engine.Hook
	// runs have the counters from firstProfileSlot on, as far as those go.
	runs     []straightRun
	byStart  map[ir.Address]int
	current  int // or -1
	mappings []machine.Mapping
	// afterBranch has the instructions that start a run however they are reached, so that their counts are exact.
	afterBranch map[ir.Address]bool
}

func startProfiler(m machine.Machine) *profiler {
	p := &profiler{machine: m, byStart: map[ir.Address]int{}, current: -1, afterBranch: map[ir.Address]bool{}}
	p.hook = engine.Hook{Order: machine.OrderCoverage + 2, Incidental: true, BeforeInstruction: p.count}
	m.Engine().AddHook(&p.hook)
	p.noteMappings()
	m.OnMappingsChange(p.noteMappings)
	return p
}

func (p *profiler) noteMappings() {
	for _, mapping := range p.machine.Mappings() {
		if !slices.Contains(p.mappings, mapping) {
			p.mappings = append(p.mappings, mapping)
		}
	}
}

func (p *profiler) count(t *engine.Translation, in *engine.Instruction) {
	start, size := in.Location().Address, ir.Address(in.Original.Size)
	if p.current < 0 || t.Block.Length == 0 {
		var known bool
		if p.current, known = p.byStart[start]; !known {
			object, address, _ := machine.Locate(p.machine.Mappings(), in.Address)
			p.current, p.byStart[start] = len(p.runs), len(p.runs)
			p.runs = append(p.runs, straightRun{start: start, place: Place{object, address}})
		}
		if p.current < profileSlots {
			emitAdd(t.Builder, firstProfileSlot+ir.Slot(p.current), 1)
		}
	}
	run := &p.runs[p.current]
	run.size = max(run.size, start+size-run.start)
	if in.Original.Flow != isa.FlowNext {
		p.current, p.afterBranch[in.Address+size] = -1, true
	}
}

// counters returns the live ones, by run.
func (p *profiler) counters() []uint32 {
	return p.machine.Engine().CPU.State[firstProfileSlot:][:min(len(p.runs), profileSlots)]
}

func (p *profiler) reset() { clear(p.counters()) }

func (p *profiler) result() *profile {
	result, counters := &profile{mappings: slices.Clone(p.mappings), executed: map[ir.Address]uint64{}}, p.counters()
	for i, run := range p.runs {
		if run.passes = ^uint32(0); i < len(counters) {
			run.passes = counters[i]
		}
		if run.passes == 0 {
			continue
		}
		result.runs = append(result.runs, run)
		for address := run.start &^ 1; address != run.start&^1+run.size; address += 2 {
			result.executed[address/128] |= 1 << (address / 2 % 64)
		}
	}
	return result
}

func (p *profiler) stop(keepsCode bool) {
	p.machine.OnMappingsChange(nil)
	if e := p.machine.Engine(); keepsCode {
		e.RetireHook(&p.hook)
	} else {
		e.RemoveHook(&p.hook)
	}
}

func (p *profile) mayHaveRun(address ir.Address) bool {
	return p.executed[address/128]>>(address/2%64)&1 != 0
}

// mayHaveRunIn is mayHaveRun for a range that starts at a multiple of 128.
func (p *profile) mayHaveRunIn(address, size ir.Address) bool {
	for entry := address / 128; entry*128 < address+size; entry++ {
		if p.executed[entry] != 0 {
			return true
		}
	}
	return false
}

// passesAt returns how often an instruction ran.
func (p *profile) passesAt(address ir.Address) (passes uint64) {
	for _, run := range p.runs {
		if address-run.start&^1 < run.size {
			passes += uint64(run.passes)
		}
	}
	return passes
}

// Objects returns the programs and libraries that the run loaded, in that order.
func (g *Golden) Objects() (objects []*program.Object) {
	for _, mapping := range g.profile.mappings {
		if !slices.Contains(objects, mapping.Object) {
			objects = append(objects, mapping.Object)
		}
	}
	return objects
}

// Entered returns the link-time addresses at which the run entered straight code of an object, in
// order, as pointers.
func (g *Golden) Entered(object *program.Object) (addresses []ir.Address) {
	for _, run := range g.profile.runs {
		if run.place.Object == object {
			addresses = append(addresses, run.place.Address|run.start&1)
		}
	}
	slices.Sort(addresses)
	return addresses
}

// addressesOf returns everywhere that a place lay during the run.
func (g *Golden) addressesOf(place Place) (addresses []ir.Address) {
	for _, mapping := range g.profile.mappings {
		if mapping.Object == place.Object {
			addresses = append(addresses, place.Address+mapping.Bias)
		}
	}
	return addresses
}
