package peripherals

import (
	"context"
	"sync"

	"goldrun/internal/machine"
	"goldrun/internal/machine/device"
	"goldrun/internal/machine/device/learn"
)

// learntCore is the machine.CoreChooser of a test's own machines.
type learntCore struct {
	fixedCore
	choose func(machine.CoreChoice) machine.CoreOptions
}

func (l learntCore) Choose(choice machine.CoreChoice) machine.CoreOptions { return l.choose(choice) }

// Chooser is Connector for the choices of the core. Nearly every kernel sets priorities, so that alone starts no learning.
func (m *Model) Chooser(ctx context.Context) machine.CoreChooser {
	takesUsualPriorities := sync.OnceValue(m.takesUsualPriorities)
	return learntCore{choose: func(choice machine.CoreChoice) machine.CoreOptions {
		if choice == machine.PriorityBits && takesUsualPriorities() {
			return optionsOf(m.known().Core)
		}
		return optionsOf(m.Connector(ctx)(nil).Core)
	}}
}

// takesUsualPriorities reports whether a short run shows that learning would leave the priority bits as they are.
func (m *Model) takesUsualPriorities() bool {
	const stride, longest = 1 << 16, 1 << 24
	known := m.known()
	s := &scout{fixedCore: fixedCore(optionsOf(known.Core)), limit: min(longest, m.Test.MaxInstructions)}
	guest, err := m.Boot(func(*device.Bank) *device.Description {
		s.needsLearning = true
		return known
	}, s)
	if err != nil {
		return false
	}
	defer guest.Close()
	referee := m.rehearse(guest)
	for !s.needsLearning && guest.Engine().Count() < s.limit {
		if end := guest.Run(min(guest.Engine().Count()+stride, s.limit)); end.Kind != machine.Limit {
			return !s.needsLearning && referee.Judge(end) == learn.Passed
		}
	}
	return !s.needsLearning && s.wasAsked
}

// scout is the machine.CoreChooser of that run.
type scout struct {
	fixedCore
	limit                   uint64
	wasAsked, needsLearning bool
}

func (s *scout) Asked(choice machine.CoreChoice, count uint64) {
	if choice != machine.PriorityBits {
		s.needsLearning = true
	} else if !s.wasAsked {
		s.wasAsked, s.limit = true, count+afterQuestion
	}
}
