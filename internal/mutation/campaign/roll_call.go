package campaign

import (
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/framework"
	"goldrun/internal/program"
)

// MaxNamedTests is the most tests or cases that are told apart in one program.
const MaxNamedTests = 10_000

// rollCall follows a golden run from test to test. Which sign tells them apart is known only at the end, so the
// marks of every sign cut the run into segments. The profiler's counters say what has run in each, which costs the
// guest nothing.
type rollCall struct {
	profiler *profiler
	entries  *entries
	marks    []signedMark // mark k ends segment k
	// counted is the profiler's counters as of the last mark, and ranIn the segments of each straight run.
	counted []uint32
	ranIn   []intervals
	// overflow means that there were too many marks to keep.
	overflow bool
}

type signedMark struct {
	framework.Mark
	sign  framework.Sign
	count uint64
}

func startRollCall(p *profiler, watcher *framework.Watcher) *rollCall {
	return &rollCall{profiler: p, entries: watchSigns(p.machine, watcher.CallSigns())}
}

// again returns a roll call for another run on the same machine.
func (r *rollCall) again() *rollCall { return &rollCall{profiler: r.profiler, entries: r.entries} }

// attend returns a machine's Run that notes the calls on its way.
func (r *rollCall) attend(run func(limit uint64) machine.Stop) func(limit uint64) machine.Stop {
	return func(limit uint64) machine.Stop {
		for {
			stop := run(limit)
			if !isOwn(stop, &r.entries.hook) {
				return stop
			}
			sign := r.entries.signs[stop.Value]
			r.note(sign, sign.MarkAt(r.profiler.machine))
		}
	}
}

func (r *rollCall) note(sign framework.Sign, mark framework.Mark) bool {
	const marksPerTest = 6
	if r.overflow = r.overflow || len(r.marks) == marksPerTest*MaxNamedTests; !r.overflow {
		r.endSegment()
		r.marks = append(r.marks, signedMark{mark, sign, r.profiler.machine.Engine().Count()})
	}
	return true
}

func (r *rollCall) endSegment() {
	counters := r.profiler.counters()
	added := len(counters) - len(r.counted)
	r.counted, r.ranIn = append(r.counted, make([]uint32, added)...), append(r.ranIn, make([]intervals, added)...)
	for run, passes := range counters {
		if passes != r.counted[run] {
			r.counted[run] = passes
			r.ranIn[run].add(len(r.marks))
		}
	}
}

// finish returns the roster of a run that has passed.
func (r *rollCall) finish(g *Golden, watcher *framework.Watcher) *roster {
	r.entries.stop()
	ran, _ := watcher.TestsRun()
	hasRun := func(address ir.Address) bool {
		return slices.ContainsFunc(g.addressesOf(Place{g.Test.Program.Origin(), address}), g.profile.mayHaveRun)
	}
	for _, sign := range watcher.Signs() {
		if r.overflow || sign.Misleads(g.Test.Program, hasRun) {
			continue
		}
		if found := r.rosterBy(sign, ran); found != nil {
			r.endSegment()
			found.index(r.profiler.runs, r.ranIn)
			found.finish(g)
			return found
		}
	}
	return rosterOfCases(g)
}

func (r *rollCall) isBlurred() bool {
	return slices.ContainsFunc(r.marks, func(mark signedMark) bool { return mark.Kind == framework.Blurs })
}

// rosterBy returns nil if a sign has not shown each of the tests that ran.
func (r *rollCall) rosterBy(sign framework.Sign, ran int) *roster {
	found := &roster{sign: sign, stages: []stage{{test: noTest}}}
	indexOf, seen := map[string]int{}, 0
	assign := func(s *stage, name string) {
		if _, known := indexOf[name]; !known {
			indexOf[name], found.names = len(found.names), append(found.names, name)
		}
		s.test = indexOf[name]
		seen++
	}
	for _, mark := range r.marks {
		last := len(found.stages) - 1
		if found.stageOfSegment = append(found.stageOfSegment, last); mark.sign != sign {
			continue
		}
		if mark.Kind == framework.Blurs || mark.Test == "" && mark.Kind != framework.Parts {
			return nil
		}
		found.stages[last].until = mark.Mark
		found.stages = append(found.stages, stage{test: noTest, count: mark.count})
		if mark.Kind == framework.Starts {
			assign(&found.stages[last+1], mark.Test)
		} else if mark.Kind == framework.Ends && found.stages[last].test == noTest {
			assign(&found.stages[last], mark.Test)
		}
	}
	found.stageOfSegment = append(found.stageOfSegment, len(found.stages)-1)
	if seen < max(ran, 1) || len(found.names) > MaxNamedTests {
		return nil
	}
	return found
}

// entries is a hook that breaks at the first instruction of some functions, with an index in signs.
type entries struct {
	machine machine.Machine
	hook    engine.Hook
	signs   []framework.Sign
}

// orderEntries is ahead of the profiler, so that a function's first instructions count for the test that it starts.
const orderEntries = machine.OrderCoverage - 2

func watchSigns(m machine.Machine, signs []framework.Sign) *entries {
	var finders []func(*program.Object) []ir.Address
	for _, sign := range signs {
		finders = append(finders, sign.Entries)
	}
	watching := watchEntries(m, orderEntries, finders...)
	watching.signs = signs
	return watching
}

func watchEntries(m machine.Machine, order uint32, finders ...func(*program.Object) []ir.Address) *entries {
	watching, byObject := &entries{machine: m}, map[*program.Object]map[ir.Address]int{}
	watching.hook = engine.Hook{Order: order, Incidental: true, BeforeInstruction: func(t *engine.Translation, in *engine.Instruction) {
		object, address, ok := machine.Locate(m.Mappings(), in.Address)
		if ok && byObject[object] == nil {
			byObject[object] = map[ir.Address]int{}
			for index, find := range slices.Backward(finders) {
				for _, entry := range find(object) {
					byObject[object][entry] = index
				}
			}
		}
		if index, isEntry := byObject[object][address]; isEntry {
			t.Break(t.Const(uint32(index)))
		}
	}}
	if len(finders) > 0 {
		m.Engine().AddHook(&watching.hook)
	}
	return watching
}

func (w *entries) stop() { w.machine.Engine().RemoveHook(&w.hook) }
