package endless

import (
	"goldrun/internal/engine"
	"goldrun/internal/engine/backend"
	"goldrun/internal/engine/interp"
	"goldrun/internal/ir"
)

// The windows in which a period is sought, at the least effort.
const (
	stepWindow = 256
	tickWindow = 48
)

// periodOfSteps returns the instructions after which the path repeats, or 0.
func (a *attempt) periodOfSteps() uint64 {
	e := a.Machine.Engine()
	window := min(stepWindow*a.Effort, a.steps/2)
	path := &pathRecorder{engine: e}
	e.Follow(path)
	defer e.Follow(nil)
	if a.steps -= window; !a.run(uint64(window)) {
		return 0
	}
	return uint64(periodOf(path.addresses))
}

type pathRecorder struct {
	engine    *engine.Engine
	addresses []ir.Address
}

func (r *pathRecorder) Stepped(_ *interp.Program, exit *backend.Exit) {
	if exit.Finished > 0 || exit.Kind == backend.Trapped {
		r.addresses = append(r.addresses, r.engine.CPU.PC())
	}
}

func (*pathRecorder) Left(engine.Exit)      {}
func (*pathRecorder) Entered()              {}
func (*pathRecorder) MayRepeat(uint64) bool { return false }

// periodOfTicks returns the instructions after which ticks come at the same places again, or 0.
func (a *attempt) periodOfTicks() (period uint64) {
	type tick struct {
		address ir.Address
		after   uint64
	}
	var seen []tick
	e, timing := a.Machine.Engine(), a.Machine.Timing()
	latest := e.Count()
	defer func() { timing.Ticked = nil }()
	timing.Ticked = func(address ir.Address) {
		seen, latest = append(seen, tick{address, e.Count() - latest}), e.Count()
	}
	// The pace is unknown, so the strides grow. They leave most of the budget for the periods that follow.
	end := e.Count() + (a.Budget-e.Count())/8
	for stride := uint64(1024); len(seen) <= tickWindow*a.Effort && e.Count() < end; stride += stride / 4 {
		if !a.run(stride) {
			return 0
		}
	}
	if len(seen) == 0 {
		return a.periodOfSteps()
	}
	for _, one := range seen[1:][:periodOf(seen[1:])] {
		period += one.after
	}
	return period
}

// periodOf returns the shortest period of a sequence that has it at least twice, or 0.
func periodOf[T comparable](sequence []T) int {
	// borders has, for each prefix, the longest shorter one that it also ends with.
	borders := make([]int, len(sequence)+1)
	for i := 1; i < len(sequence); i++ {
		border := borders[i]
		for border > 0 && sequence[i] != sequence[border] {
			border = borders[border]
		}
		if sequence[i] == sequence[border] {
			borders[i+1] = border + 1
		}
	}
	if period := len(sequence) - borders[len(sequence)]; 2*period <= len(sequence) {
		return period
	}
	return 0
}
