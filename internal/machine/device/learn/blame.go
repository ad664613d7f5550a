package learn

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/device"
)

const (
	// suspectReads and suspectWrites are how many different ones, going back from a bad end, are looked into.
	suspectReads, suspectWrites = 12, 6
	// suspectData is how many registers that were only read are given other contents.
	suspectData = 6
	// suspectTime is for how many instructions a decision stays suspect, while new code is being reached.
	suspectTime = 1 << 20
	// suspectReadBacks is how recent a decision on the firmware's own writes must be.
	suspectReadBacks = 2
)

// blame looks for what led to a bad end: the latest decisions on registers, and the latest writes that
// may have asked for an interrupt.
func (s *search) blame(base *run) *run {
	lines := s.enabledLines(base)
	reads, writes := base.suspects()
	for t := range base.plan.tiers() {
		for _, index := range slices.Backward(slices.Sorted(slices.Values(slices.Concat(reads, writes)))) {
			var found *run
			if !base.events[index].write {
				found = s.blameRead(base, index, t, slices.Index(reads, index) < suspectReadBacks)
			} else if t == plain {
				found = s.blameWrite(base, base.events[index], lines)
			}
			if found != nil {
				return found
			}
		}
		if t == plain {
			if found := s.blameTimer(base, lines); found != nil {
				return found
			}
			if found := s.blameData(base); found != nil {
				return found
			}
		}
	}
	return nil
}

// suspects returns places in the run's events.
func (r *run) suspects() (reads, writes []int) {
	type identity struct {
		site
		value uint32
	}
	seen := map[identity]bool{}
	for i, e := range slices.Backward(r.events) {
		id := identity{e.site, e.value}
		if e.write {
			id.value = 0
		}
		isRecent := e.count+suspectTime+r.news.count/4 >= r.news.count
		if r.ending == circles {
			isRecent = e.count >= r.news.count
		}
		switch {
		case seen[id]:
		case e.write && len(writes) < suspectWrites:
			writes = append(writes, i)
		case e.fate != nil && len(reads) < suspectReads && isRecent:
			reads = append(reads, i)
		}
		seen[id] = true
	}
	return reads, writes
}

func (s *search) blameRead(base *run, index int, t tier, isLatest bool) *run {
	read := base.events[index]
	why := "checked in " + machine.Describe(s.machine.Mappings(), read.pc)
	for _, turn := range read.fate.turns() {
		q := newQuestion(base.events, index, turn)
		if q.readsBack() && !isLatest {
			continue
		}
		if r := s.answer(base, q, t, why); r != nil {
			if found := s.solve(r); found != nil {
				return found
			}
		}
	}
	return nil
}

// blameData is for values that are put away and checked much later, such as a serial number. It gives
// all the registers that one instruction reads, and nothing writes, something other than zeros.
func (s *search) blameData(base *run) *run {
	var unexplained []ir.Address
	for _, e := range slices.Backward(base.events) {
		isData := !e.write && e.fate == nil && base.registers[e.register] == 0 && base.plan.Resets[e.register] == 0 && ruled(base.plan.Rules, e.site) == 0
		if isData && !slices.Contains(unexplained, e.register) && len(unexplained) < suspectData {
			unexplained = append(unexplained, e.register)
		}
	}
	if len(unexplained) == 0 || base.ending != troubled {
		return nil
	}
	for _, fill := range []func(ir.Address) uint32{scramble, func(ir.Address) uint32 { return ^uint32(0) }} {
		p := base.plan.with(func(p *plan) {
			for _, register := range unexplained {
				why := "data, read in " + machine.Describe(s.machine.Mappings(), base.firstReader(register)) + " from " + hex(uint32(register))
				p.setRule(device.Rule{Register: register, Bits: ^uint32(0), Value: fill(register), Why: why}, len(s.given.Rules))
				p.hunches = append(p.hunches, why)
			}
		})
		if r := s.attempt(p, base, outlasting(base)); s.isNew(r) && r.getsPast(base, plain) {
			if found := s.solve(r); found != nil {
				return found
			}
		}
	}
	return nil
}

func (r *run) firstReader(register ir.Address) ir.Address {
	return r.events[slices.IndexFunc(r.events, func(e event) bool { return e.register == register })].pc
}

// scramble gives each address a value of its own, in which no byte is zero.
func scramble(address ir.Address) uint32 {
	const goldenRatio, lowBits = 0x9e3779b1, 0x01010101
	return uint32(address*goldenRatio | lowBits)
}
