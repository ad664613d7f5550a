package baremetal

import "goldrun/internal/machine"

// Repeat implements machine.Machine. The watchdog ends a rest that outlasts its patience, and an endless poll.
func (m *Machine) Repeat(since machine.Snapshot, most uint64) uint64 {
	s := since.(*snapshot)
	metered := m.quietSince != s.quietSince || m.status.Faults != s.counters.Faults || m.host.Moved() != s.moved
	rested := s.progress
	rested.restedTicks = m.restedTicks
	mayEnd := m.leaving || m.round != nil || m.seeksRTT() // a scan could yet find output
	if metered || mayEnd || m.progress != rested || !m.matchesBesideCore(s) || !m.coreRepeats(s) {
		return 0
	}
	until := m.engine.Count() + most*(m.engine.Count()-s.engine.Count)
	ticks, patience := m.status.Ticks-s.counters.Ticks, m.leastPatience(until)
	switch sleeps := m.restedTicks - s.restedTicks; {
	case ticks == 0:
		times := m.polls.room(&s.polls, most)
		m.polls.repeat(&s.polls, times)
		return times
	case m.polls.room(&s.polls, most) < most:
	case sleeps == ticks && !m.waited && !m.waiting && until-m.quietSince < mostInstructions:
		times := min(most, (patience-min(patience, m.restedTicks+ticks))/ticks)
		m.restedTicks += times * ticks
		m.polls.repeat(&s.polls, times)
		return times
	case m.restedTicks+m.status.Ticks-m.markerTicks+most*(ticks+sleeps) < patience: // markers count a busy wait's ticks
		return most
	}
	return 0
}

// coreRepeats overlooks the time slept, if that was for each tick of the one timer, which then keeps in step.
func (m *Machine) coreRepeats(s *snapshot) bool {
	if m.status.Slept == s.slept {
		return m.core.Matches(s.core)
	}
	handler, _ := m.core.TickHandler()
	return handler != 0 && m.restedTicks-s.restedTicks == m.status.Ticks-s.counters.Ticks && m.core.Repeats(s.core)
}

// leastPatience returns the fewest ticks of rest after which outOfPatience can hold, up to a count.
func (m *Machine) leastPatience(until uint64) uint64 {
	least := uint64(mostTicks)
	if until-m.quietSince >= mostInstructions {
		least = fewestTicks
	}
	for _, patience := range [...]uint64{m.patience.atEnd, m.patience.anywhere} {
		if patience != 0 {
			least = min(least, patience)
		}
	}
	return least
}
