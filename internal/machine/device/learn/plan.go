package learn

import (
	"fmt"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine/device"
)

// plan is a description to try, and how to try it. It never changes.
type plan struct {
	*device.Description
	// closed admits no register beyond those of the description.
	closed bool
	// tolerated are registers on which the firmware is left to wait until its own time-out.
	tolerated []ir.Address
	patience  uint64
	// hunches are the Why of each rule and interrupt that was not learnt from a wait, and may be needless.
	hunches []string
	// unproven counts the steps since a new interrupt, until the firmware has got something done with it.
	unproven int
}

func (p *plan) with(change func(*plan)) *plan {
	c := *p
	c.Description, c.tolerated, c.hunches = p.Clone(), slices.Clip(p.tolerated), slices.Clip(p.hunches)
	change(&c)
	return &c
}

func (p *plan) tolerates(register ir.Address) bool { return slices.Contains(p.tolerated, register) }

// tiers returns how many are worth trying.
func (p *plan) tiers() tier {
	if p.unproven > 0 {
		return plain + 1
	}
	return tiers
}

// setRule adds a rule in the place of those that it contradicts. The first few are the user's.
func (p *plan) setRule(rule device.Rule, given int) {
	kept := p.Rules[:given]
	for _, old := range p.Rules[given:] {
		overlaps := old.Register == rule.Register && old.Bits&rule.Bits != 0 && (rule.At == 0 || old.At == rule.At)
		if overlaps && old.Kind == device.Constant {
			old.Bits, old.Value = old.Bits&^rule.Bits, old.Value&^rule.Bits
		}
		if !overlaps || old.Kind == device.Constant && old.Bits != 0 {
			kept = append(kept, old)
		}
	}
	p.Rules = append(kept, rule)
}

// ruled returns the bits that some rules decide for a read.
func ruled(rules []device.Rule, at site) (bits uint32) {
	for _, rule := range rules {
		if rule.Register == at.register && rule.Kind != device.Latches && (rule.At == 0 || rule.At == at.pc) {
			bits |= rule.Bits
		}
	}
	return bits
}

// makesUp reports whether a read may see something of goldrun's invention: a rule, or the zeros of a
// register that nothing has written and whose reset value is not known.
func (p *plan) makesUp(at site, lanes, written uint32) bool {
	_, hasReset := p.Resets[at.register]
	return lanes&ruled(p.Rules, at) != 0 || lanes&written == 0 && !hasReset
}

// difference returns the registers that must not have been touched for a run of one plan to be a run
// of the other.
func (p *plan) difference(other *plan) (registers []ir.Address, everything bool) {
	for _, rule := range eitherOnly(p.Rules, other.Rules) {
		if registers = append(registers, rule.Register); rule.Kind.HasSource() {
			registers = append(registers, rule.Source)
		}
	}
	for _, interrupt := range eitherOnly(p.Interrupts, other.Interrupts) {
		registers, everything = append(registers, interrupt.Register), everything || interrupt.Trigger == device.Periodic
	}
	for _, address := range eitherOnly(p.UARTs, other.UARTs) {
		registers = append(registers, address&^(device.RegisterSize-1))
	}
	return append(registers, eitherOnly(p.tolerated, other.tolerated)...), everything || p.closed != other.closed
}

func eitherOnly[T comparable](a, b []T) (only []T) {
	for _, item := range slices.Concat(a, b) {
		if !slices.Contains(a, item) || !slices.Contains(b, item) {
			only = append(only, item)
		}
	}
	return only
}

// key is the same for plans that run alike.
func (p *plan) key() string {
	parts := []string{fmt.Sprint(p.closed, p.tolerated, p.patience)}
	for _, rule := range p.Rules {
		rule.Why = ""
		parts = append(parts, fmt.Sprint(rule))
	}
	for _, interrupt := range p.Interrupts {
		interrupt.Why = ""
		parts = append(parts, fmt.Sprint(interrupt))
	}
	slices.Sort(parts)
	return fmt.Sprint(parts)
}
