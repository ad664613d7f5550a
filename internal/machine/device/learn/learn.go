// Package learn finds a description of a chip under which firmware gets to a good end. It names no
// chip and no instruction set: it sees accesses to registers, the IR of the code that follows a read,
// which instructions have run, and how a run ends.
//
// It runs the firmware until that waits on a register or ends badly, works out which answers would
// change the latest decisions, and tries the rules that give those answers, the simplest first, each
// from a snapshot. A rule is kept if it leads to code that no run has reached. All limits are counts,
// so the result is the same on every host.
package learn

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/device"
)

// Endless is the Limit of a run that has none.
const Endless = math.MaxUint64

// Task is firmware to learn from.
type Task struct {
	// Boot returns a new machine whose Config.Device is the given function.
	Boot func(device.Connect) (machine.Machine, error)
	// NewReferee returns the judge of that machine's runs.
	NewReferee func(machine.Machine) Referee
	// Given is what the user has said of the chip. It is only added to.
	Given *device.Description
	// FindUART is whether to look for a register that takes text.
	FindUART bool
	// Limit is the most instructions of one run, or Endless for firmware that may never end.
	Limit uint64
}

// Referee judges a run as the golden run will be judged.
type Referee interface {
	// Begin starts a run. The output that came before the machine's snapshot is then heard again.
	Begin()
	// Hear is a machine.Sink.
	Hear(machine.Output) bool
	// HasVerdict reports whether some tests have given theirs, and Outlasts whether that is the run's end.
	HasVerdict() bool
	Outlasts(machine.Stop) bool
	// Judge is called at its end. A Stop of kind Limit means that the run was still going.
	Judge(machine.Stop) Verdict
}

// Verdict is what a Referee makes of a run.
type Verdict uint8

// The verdicts.
const (
	// Troubled: the firmware crashed, gave up or did not finish, which a register may be to blame for.
	Troubled Verdict = iota
	// TestsFail: it ran its tests, and they say no. Nothing is learnt in order to change that.
	TestsFail
	Passed
)

// Result is what was learnt. If no run passed, it is of the one that came furthest.
type Result struct {
	Description *device.Description
	// Used are the registers that the run touched.
	Used []device.Range
	// Readers has, for each instruction that read or tested a value which goldrun made up, the registers.
	Readers map[ir.Address][]ir.Address
	// Advice is for a run that did not pass. It may be empty.
	Advice string
}

// Learn returns an error only if the machine cannot be started, or the context ends.
func Learn(ctx context.Context, task Task) (*Result, error) {
	bench, err := newBench(ctx, &task)
	if err != nil {
		return nil, err
	}
	defer bench.machine.Close()
	s := &search{bench: bench, given: cmp.Or(task.Given, &device.Description{}), tried: map[string]bool{}, reached: newReached()}
	final := s.run()
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	description := final.plan.Clone()
	var touched []device.Range
	for address := range final.registers {
		touched = append(touched, device.Range{First: address, Last: address})
	}
	description.Add(touched...)
	result := &Result{Description: description, Used: touched, Readers: map[ir.Address][]ir.Address{}}
	for _, at := range slices.SortedFunc(maps.Keys(final.sites), compareSites) {
		for _, pc := range final.sites[at].usersOfMadeUp(at.pc) {
			result.Readers[pc] = append(result.Readers[pc], at.register)
		}
	}
	if final.ending != passed {
		result.Advice = final.advice
	}
	return result, nil
}
