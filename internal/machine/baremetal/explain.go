package baremetal

import (
	"cmp"
	"fmt"
	"slices"

	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine/baremetal/core"
)

// explain says what went wrong and, if a flag can mend it, which. A remedy starts with "; ".
func (m *Machine) explain(incident core.Incident) (what, remedy string) {
	where, fault := m.object.Describe(incident.PC), incident.Access
	switch {
	case incident.Signal == core.SignalTrap:
		return where + " " + incident.What, "; if that is the end, name it with --stop-at"
	case incident.What != "":
		return where + " " + incident.What, ""
	case fault.Access == memory.Execute:
		return m.explainJump(incident)
	case fault.Cause == memory.Misaligned:
		return where + " " + fault.String(), ""
	case m.chip.Place(fault.Address).Private:
		return fmt.Sprintf("%s uses the system register at %#x without privilege", where, fault.Address), ""
	}

	if place := m.chip.Place(fault.Address); place.IsAlias && fault.Cause == memory.Unmapped {
		where, fault.Address = where+", through its bit-band alias,", place.Word
	}
	const suggestedSize = 0x10000
	region := fmt.Sprintf("--memory %#x:%#x", fault.Address&^(suggestedSize-1), suggestedSize)
	what = where + " " + fault.String()
	switch {
	case fault.Cause == memory.Forbidden:
		return fmt.Sprintf("%s writes %#x, which is flash", where, fault.Address), "; if it is RAM, say so with " + region
	case m.chip.Place(fault.Address).Memory:
		return what, "; if the chip has memory there, add it with " + region + " or, for a ROM, with --image"
	case fault.Access == memory.Write:
		return what, fmt.Sprintf("; stub it with --mmio %#x=0, capture it with --uart %#x, or map its surroundings with %s", fault.Address, fault.Address, region)
	}
	value := cmp.Or(m.awaitedValue(incident.PC, nil), "0")
	return what, fmt.Sprintf("; stub it with --mmio %#x=%s, or map its surroundings with %s", fault.Address, value, region)
}

// awaitedValue looks for a value that lets the load at pc out of its loop. It tries the code that
// follows on a copy of the registers, and returns "" if it cannot tell.
func (m *Machine) awaitedValue(pc ir.Address, useless *uint32) string {
	start := ir.At(pc, m.engine.CPU.Location().Mode().Entered())
	load, fault := m.engine.Fetch(start)
	if fault != nil {
		return ""
	}
	effects := m.engine.Effects(&load)
	if effects.Loaded == 0 || effects.Loaded > 4 || !effects.Writes.Overlaps(m.engine.CPU.General) {
		return ""
	}
	candidates := []uint32{0}
	for bit := range 8 * effects.Loaded {
		candidates = append(candidates, 1<<bit)
	}
	for at, seen := start, 0; seen < 4; seen++ {
		if in, fault := m.engine.Fetch(at); fault == nil {
			candidates, at = append(candidates, m.object.Arch.Editor().Form(&in).Constant.Value), in.Next(at.PC())
		}
	}
	for _, value := range append(candidates, 0xffffffff) {
		state := ir.State(slices.Clone(m.engine.Registers()[:]))
		state[effects.Writes.First()] = value
		state.SetLocation(load.Next(pc))
		if (useless == nil || value != *useless) && !m.comesBack(start, state) {
			return fmt.Sprintf("%#x", value)
		}
	}
	return ""
}

// comesBack reports whether the code that runs from a state soon leads to start.
func (m *Machine) comesBack(start ir.Location, state ir.State) bool {
	const lookAhead = 16
	stepper := interp.New(state, m.engine.Memory)
	for range lookAhead {
		block, _ := m.engine.Alone(state.Location())
		if state.Location() == start || block == nil || block.Effects().Stored > 0 {
			return state.Location() == start
		}
		// Run, unlike Step, leaves devices and watches alone.
		if stepper.Add(block); stepper.Run(0, 1).Kind > backend.OverBudget {
			return false
		}
	}
	return false
}
