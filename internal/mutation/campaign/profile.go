package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// profile counts, for the whole golden run, how often each straight run of instructions is entered.
// It is taken before anyone knows which code will be mutated.
type profile struct {
	machine machine.Machine
	slots   *slotPool
	// runs are by the address of their first instruction. Where several programs run, one address
	// stands for all of them, which only makes more code seem to have run.
	runs     map[ir.Address]*straightRun
	current  *straightRun
	mappings []machine.Mapping
	// executed has a bit for each halfword, 64 to an entry.
	executed map[ir.Address]uint64
}

type straightRun struct {
	start   ir.Address // as a pointer
	place   Place
	counter ir.Slot // 0 if there was none left
	size    ir.Address
	passes  uint32
}

func startProfile(m machine.Machine) *profile {
	p := &profile{machine: m, slots: newSlotPool(m), runs: map[ir.Address]*straightRun{}}
	m.Engine().AddHook(&engine.Hook{
		Order:             machine.OrderCoverage,
		BeforeInstruction: p.count,
	})
	p.noteMappings()
	m.OnMappingsChange(p.noteMappings)
	return p
}

func (p *profile) noteMappings() {
	for _, mapping := range p.machine.Mappings() {
		if !slices.Contains(p.mappings, mapping) {
			p.mappings = append(p.mappings, mapping)
		}
	}
}

func (p *profile) count(t *engine.Translation, in *engine.Instruction) {
	start := in.Location().Address
	if p.current == nil || t.Block.Length == 0 {
		if p.current = p.runs[start]; p.current == nil {
			p.current = &straightRun{start: start}
			p.current.place.Object, p.current.place.Address, _ = machine.Locate(p.machine.Mappings(), in.Address)
			p.current.counter, _ = p.slots.take()
			p.runs[start] = p.current
		}
		if p.current.counter != 0 {
			emitAdd(t.Builder, p.current.counter, 1)
		}
	}
	p.current.size = max(p.current.size, start+ir.Address(in.Original.Size)-p.current.start)
	if in.Original.Flow != isa.FlowNext {
		p.current = nil
	}
}

// finish reads the counters, and lets go of the machine.
func (p *profile) finish() {
	p.executed = map[ir.Address]uint64{}
	for start, run := range p.runs {
		if run.passes = p.slots.state[run.counter]; run.counter == 0 {
			run.passes = ^uint32(0)
		}
		if run.passes == 0 {
			delete(p.runs, start)
			continue
		}
		for address := start &^ 1; address != start&^1+run.size; address += 2 {
			p.executed[address/128] |= 1 << (address / 2 % 64)
		}
	}
	p.machine, p.slots, p.current = nil, nil, nil
}

func (p *profile) mayHaveRun(address ir.Address) bool {
	return p.executed[address/128]>>(address/2%64)&1 != 0
}

// passesAt returns how often an instruction ran.
func (p *profile) passesAt(address ir.Address) (passes uint64) {
	for start, run := range p.runs {
		if address-start&^1 < run.size {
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
	for start, run := range g.profile.runs {
		if run.place.Object == object {
			addresses = append(addresses, run.place.Address|start&1)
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
