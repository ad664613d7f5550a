package peripherals

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/device"
	"goldrun/internal/machine/device/learn"
)

// An operating system reads how many priority bits and MPU regions the core has, and asserts that its
// configuration says the same, or else leaves the MPU off. So where firmware asks and then fails, the
// other answers are tried for a short way.

// afterQuestion is for how many instructions an answer is followed.
const afterQuestion = 1 << 20

// answers has what chips have, the most usual first.
var answers = map[machine.CoreChoice][]machine.CoreOptions{
	machine.PriorityBits: {{PriorityBits: 4}, {PriorityBits: 3}, {PriorityBits: 5}, {PriorityBits: 6}, {PriorityBits: 7}},
	machine.MPURegions:   {{MPURegions: 8}, {MPURegions: 16}, {MPURegions: 4}, {MPURegions: 12}},
}

// coreSearch is the machine.CoreChooser of one attempt at learning, which it ends if it finds better options.
type coreSearch struct {
	model   *Model
	options machine.CoreOptions
	// description returns the rules that are being tried.
	description func() *device.Description
	stop        context.CancelFunc
	askedAt     map[machine.CoreChoice]uint64
	better      *machine.CoreOptions
}

// learnWithCore starts learning again whenever a choice is made, which happens once for each at most.
func (m *Model) learnWithCore(ctx context.Context, task learn.Task) (*learn.Result, error) {
	for options := optionsOf(task.Given.Core); ; {
		attempt, stop := context.WithCancel(ctx)
		s := &coreSearch{model: m, options: options, stop: stop, askedAt: map[machine.CoreChoice]uint64{}}
		s.description = func() *device.Description { return task.Given }
		task.Boot = s.boot
		result, err := learn.Learn(attempt, task)
		stop()
		if err == nil {
			result.Description.Core = describeOptions(options)
			s.reconsider(result.Description)
		}
		if s.better == nil || ctx.Err() != nil {
			return result, err
		}
		options = *s.better
	}
}

func (s *coreSearch) boot(connect device.Connect) (machine.Machine, error) {
	return s.model.Boot(func(bank *device.Bank) *device.Description {
		s.description = bank.Description
		return connect(bank)
	}, s)
}

func (s *coreSearch) Choose(machine.CoreChoice) machine.CoreOptions { return s.options }

// Asked spares the learner a search for registers to blame the assertion on.
func (s *coreSearch) Asked(choice machine.CoreChoice, count uint64) {
	if _, again := s.askedAt[choice]; again || s.better != nil {
		return
	}
	s.askedAt[choice] = count
	s.better = s.findAnswer(choice, s.description(), false)
	if s.better != nil {
		s.stop()
	}
}

// reconsider is for an assertion whose report needed rules that were not known when the firmware asked.
func (s *coreSearch) reconsider(d *device.Description) {
	for _, choice := range slices.Sorted(maps.Keys(s.askedAt)) {
		if s.better == nil {
			s.better = s.findAnswer(choice, d, true)
		}
	}
}

// findAnswer returns options under which the firmware does better, or nil. Failing later counts only
// as a last resort: a second assertion may follow.
func (s *coreSearch) findAnswer(choice machine.CoreChoice, d *device.Description, lastResort bool) *machine.CoreOptions {
	isMade := s.options.Or(answers[choice][0]) == s.options
	if isMade || d.Complete {
		return nil
	}
	limit := min(s.askedAt[choice]+afterQuestion, s.model.Test.MaxInstructions)
	usual := s.try(s.options, d, limit)
	if !usual.failed && (usual.protects || choice != machine.MPURegions) {
		return nil
	}
	var later *machine.CoreOptions
	for _, answer := range answers[choice] {
		options := s.options.Or(answer)
		switch o := s.try(options, d, limit); {
		case usual.protects && !o.protects: // that would only hide what the MPU has caught
		case !usual.failed && choice == machine.MPURegions:
			if o.protects {
				return &options
			}
		case !o.failed:
			return &options
		case lastResort && later == nil && o.end != usual.end && o.count > usual.count:
			later = &options
		}
	}
	return later
}

// outcome is how a short trial went.
type outcome struct {
	failed, protects bool
	end              machine.Stop
	count            uint64
}

func (s *coreSearch) try(options machine.CoreOptions, d *device.Description, limit uint64) outcome {
	guest, err := s.model.Boot(func(bank *device.Bank) *device.Description {
		bank.Observer = anyRegister{bank.Board}
		return d
	}, fixedCore(options))
	if err != nil {
		return outcome{failed: true}
	}
	defer guest.Close()
	referee := s.model.rehearse(guest)
	end := guest.Run(limit)
	return outcome{
		failed:   end.Kind != machine.Limit && referee.Judge(end) != learn.Passed,
		protects: guest.Engine().Memory.HasFloors(), end: end, count: guest.Engine().Count(),
	}
}

func (m *Model) rehearse(guest machine.Machine) learn.Referee {
	referee := m.Test.Rehearse(guest)
	referee.Begin()
	guest.SetSink(referee.Hear)
	return referee
}

// anyRegister is a device.Observer that lets every likely register exist.
type anyRegister struct{ device.Board }

func (a anyRegister) Admit(register ir.Address, access memory.Perm) bool {
	return a.MayBeRegister(register, access)
}
func (anyRegister) Read(_ ir.Address, _, _ uint32)     {}
func (anyRegister) Wrote(_ ir.Address, _, _, _ uint32) {}

type fixedCore machine.CoreOptions

func (f fixedCore) Choose(machine.CoreChoice) machine.CoreOptions { return machine.CoreOptions(f) }
func (fixedCore) Asked(machine.CoreChoice, uint64)                {}

func optionsOf(core device.Core) (options machine.CoreOptions) {
	if core.PriorityBits != nil {
		options.PriorityBits = *core.PriorityBits
	}
	if core.MPURegions != nil {
		options.MPURegions = cmp.Or(*core.MPURegions, machine.NoMPU)
	}
	return options
}

func describeOptions(options machine.CoreOptions) (core device.Core) {
	if options.PriorityBits != 0 {
		core.PriorityBits = &options.PriorityBits
	}
	if options.MPURegions != 0 {
		core.MPURegions = new(max(options.MPURegions, 0))
	}
	return core
}
