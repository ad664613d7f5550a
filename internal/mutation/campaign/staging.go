package campaign

import (
	"context"
	"fmt"
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/endless"
	"goldrun/internal/mutation/framework"
	"goldrun/internal/program"
)

// staging is what the golden run was at each stage of its roster. Workers share it.
type staging struct {
	*roster
	scenes []scene
	// flush is the guest's function that writes out what the C library holds back, or 0.
	flush ir.Address
	// anyTells says that some test's failure can be seen at its end.
	anyTells bool
	lazy     []lazyVariable
}

// scene is the golden run in one stage.
type scene struct {
	// start has no snapshot once those before it have used up the memory.
	start  checkpoint
	roll   framework.Roll
	length uint64
	// settled is the referee at the stage's end, after a flush.
	settled referee
	// tells says that a failure in the stage has shown by then.
	tells bool
	// forgets says that the test starts without what earlier ones have made on first use.
	forgets bool
}

// stagingMemory bounds what the snapshots at the stages hold, beyond one copy of the guest's memory.
const stagingMemory = 512 << 20

// player runs a worker's machine from mark to mark.
type player struct {
	*worker
	*staging
	entries *entries
	roll    framework.Roll
	// mark is the one that the latest output made.
	mark framework.Mark
	// printed counts the bytes of all output.
	printed int
}

func newPlayer(w *worker, s *staging) *player {
	p, golden := &player{worker: w, staging: s}, w.line.golden
	find, order := func(*program.Object) []ir.Address { return nil }, uint32(orderEntries)
	switch {
	case s.sign.ByCall():
		find = s.sign.Entries
	case !s.isOfFramework():
		find, order = golden.caseEntries, machine.OrderCaseMarker+1
	}
	p.entries = watchEntries(w.machine, order, find)
	for _, mapping := range golden.profile.mappings {
		for _, address := range find(mapping.Object) {
			w.machine.Engine().Invalidate(address+mapping.Bias, 1)
		}
	}
	w.machine.SetSink(p.hear)
	return p
}

// caseEntries returns where a case may begin in an object.
func (g *Golden) caseEntries(object *program.Object) []ir.Address {
	switch {
	case object != g.Test.Program.Origin():
		return nil
	case g.marker != nil:
		return []ir.Address{g.marker.Address}
	}
	return []ir.Address{g.Test.Called[0] &^ 1}
}

func (p *player) hear(output machine.Output) bool {
	p.printed += len(output.Data)
	p.mark = p.roll.Hear(output)
	return p.referee.hear(output) && p.mark.Kind == 0
}

// restoreScene needs a stage with a snapshot.
func (p *player) restoreScene(k int) {
	scene := &p.scenes[k]
	p.machine.Restore(scene.start.snapshot)
	p.machine.Engine().CPU.State[machine.SlotCase] = scene.start.testCase
	p.referee, p.roll = scene.start.referee, scene.roll
}

// step runs up to a count or the next mark. It passes over the breaks of others.
func (p *player) step(limit uint64, testCase uint32) (machine.Stop, framework.Mark) {
	p.mark = framework.Mark{}
	stop := p.machine.Run(limit)
	return stop, p.markAt(stop, testCase)
}

func (p *player) markAt(stop machine.Stop, testCase uint32) framework.Mark {
	switch {
	case !isOwn(stop, &p.entries.hook):
		return p.mark
	case p.isOfFramework():
		return p.sign.MarkAt(p.machine)
	case p.machine.Engine().CPU.State[machine.SlotCase] != testCase: // or else it has called itself
		return framework.Mark{Kind: framework.Starts}
	}
	return framework.Mark{}
}

// outcome is how a stretch of a run has ended: at a mark, with a verdict, or both.
type outcome struct {
	mark    framework.Mark
	verdict mutation.Verdict
}

// play runs to the next mark, or with toTheEnd past all marks, within the budget for the golden run's length.
func (p *player) play(ctx context.Context, length uint64, toTheEnd bool) outcome {
	e, timeout := p.machine.Engine(), outcome{verdict: mutation.Verdict{Status: mutation.Timeout}}
	testCase, end := e.CPU.State[machine.SlotCase], e.Count()+(&Options{TimeoutFactor: p.timeoutFactor}).Budget(length)
	// A mutant is suspect once it has taken twice as long as the golden run.
	patience, effort := 2*length+leastSuspicion, 1
	suspectAt := e.Count() + patience
	if p.noPrune || p.line.golden.Test.Scripted {
		suspectAt = unlimited
	}
	p.loops.expectProgress(patience / 4)
	defer p.loops.stop()
	for clockReads := p.machine.ClockReads(); ctx.Err() == nil; {
		limit := min(end, suspectAt, e.Count()+pollInterval)
		if p.provesLoops {
			limit = min(limit, p.loops.deadline)
		}
		stop, mark := p.step(limit, testCase)
		if stop.Kind == machine.Limit && suspectAt <= e.Count() && e.Count() < end {
			var spent uint64
			p.loops.stop()
			spent, stop = endless.Suspect{
				Machine: p.machine, Budget: end, Effort: effort, Timed: p.machine.ClockReads() != clockReads,
				Passes: func(stop machine.Stop) bool { return !isOwn(stop, &p.entries.hook) },
			}.Prove()
			patience, effort = 4*patience, min(4*effort, mostEffort)
			if suspectAt = e.Count() + patience; spent > 0 {
				end, suspectAt = end-min(end, spent), unlimited
			}
			mark, clockReads = p.markAt(stop, testCase), p.machine.ClockReads()
		}
		isDecided := p.referee.verdict.Status != "" || p.referee.suite.Finished()
		switch {
		case mark.Kind != 0 && !toTheEnd && !stop.Final() && (p.referee.verdict.Status != "" || !isDecided):
			return outcome{mark, p.referee.verdict}
		case stop.Final() || isDecided:
			verdict := p.referee.decide(stop, p.machine)
			if verdict.Status == mutation.Survived {
				verdict = p.judgeEnding(stop)
			}
			return outcome{verdict: verdict}
		case stop.Kind == machine.Limit && e.Count() >= end, p.provesLoops && p.loops.proves(stop, &p.referee):
			return timeout
		}
	}
	return outcome{}
}

// flushOutput has the guest, at the first instruction of a function, write out what it holds back. It reports
// whether the guest has come back, or has been given away on the way.
func (p *player) flushOutput() bool {
	const longest = 1 << 22
	e := p.machine.Engine()
	registers, testCase, end := *e.Registers(), e.CPU.State[machine.SlotCase], e.Count()+longest
	callFlush(e.CPU, p.flush)
	for {
		stop := p.machine.Run(end)
		if isOwn(stop, &p.entries.hook) {
			*e.Registers(), e.CPU.State[machine.SlotCase] = registers, testCase
			return true
		}
		if stop.Kind == machine.Limit || stop.Final() {
			return false
		}
	}
}

// stage makes the golden run once more, and stops at each mark.
func (w *worker) stage(ctx context.Context, code []Place) (*staging, error) {
	golden := w.line.golden
	s := &staging{roster: golden.roster, scenes: make([]scene, len(golden.roster.stages))}
	inTime, buffered := golden.suite.Tells(s.sign)
	if !s.isOfFramework() { // what a case prints is its verdict, if anything goes by that
		inTime, buffered = golden.KillOn == KillOnOutput || golden.suite.Active(), true
	}
	p := newPlayer(w, s)
	defer p.entries.stop()
	printed, err := p.takeScenes(ctx)
	if err != nil {
		return nil, err
	}
	if inTime && buffered {
		p.tryFlushing(printed)
	}
	// Without a flush, output is known to come in time only if no test holds any back.
	isSilent := func(k int) bool { return s.stages[k].test != noTest && !printed[k] }
	allPrint := true
	for k := range s.scenes {
		allPrint = allPrint && !isSilent(k)
	}
	for k := range s.scenes {
		scene := &s.scenes[k]
		scene.tells = inTime && (!buffered || allPrint || s.flush != 0 && (s.isOfFramework() || printed[k]))
		s.anyTells = s.anyTells || scene.tells && s.stages[k].test != noTest
	}
	if s.isOfFramework() {
		p.findLazyVariables(ctx, code)
	}
	return s, ctx.Err()
}

// takeScenes also returns whether each stage has printed anything.
func (p *player) takeScenes(ctx context.Context) (printed []bool, err error) {
	e, readings, kept := p.machine.Engine(), 0, uint64(0)
	p.restore(0)
	p.roll = p.sign.Roll()
	p.machine.Timing().Read = func(reading machine.Reading) uint64 {
		readings++
		return reading.Value
	}
	defer leaveTimeAlone(p.machine)
	for k := range p.scenes {
		scene := &p.scenes[k]
		scene.roll, p.printed = p.roll, 0
		scene.start = checkpoint{
			referee: p.referee, count: e.Count(), testCase: e.CPU.State[machine.SlotCase], readings: min(readings, len(p.line.chronicle.readings)),
		}
		if changed := e.Memory.ChangedBytes(); kept+changed <= stagingMemory+e.Memory.MappedBytes() {
			scene.start.snapshot, kept = p.machine.Snapshot(), kept+changed
		}
		isLast := k == len(p.scenes)-1
		if !isLast && !p.replayStage(ctx) {
			if ctx.Err() != nil {
				return nil, ctx.Err()
			}
			return nil, &Bug{Cause: fmt.Sprintf("the golden run had %d stages, then %d", len(p.scenes), k+1)}
		}
		if scene.length, scene.settled = e.Count()-scene.start.count, p.referee; isLast {
			scene.length = p.line.golden.Instructions - min(scene.start.count, p.line.golden.Instructions)
		}
		printed = append(printed, p.printed > 0 || isLast)
	}
	return printed, nil
}

// replayStage runs the original to its next mark, and reports whether there is one.
func (p *player) replayStage(ctx context.Context) bool {
	e := p.machine.Engine()
	for testCase := e.CPU.State[machine.SlotCase]; e.Count() <= p.line.golden.Instructions && ctx.Err() == nil; {
		if stop, mark := p.step(e.Count()+pollInterval, testCase); mark.Kind != 0 || stop.Final() {
			return mark.Kind != 0
		}
	}
	return false
}

// tryFlushing settles each stage by a flush, provided that the golden run takes one well at every mark.
func (p *player) tryFlushing(printed []bool) {
	lacksSnapshot := func(s scene) bool { return s.start.snapshot == nil }
	if slices.ContainsFunc(p.scenes, lacksSnapshot) {
		return
	}
	p.flush = findFlush(p.machine.Mappings())
	settled, held := make([]referee, len(p.scenes)), make([]int, len(p.scenes))
	for k := 1; k < len(p.scenes) && p.flush != 0; k++ {
		p.restoreScene(k)
		if p.printed = 0; !p.flushOutput() || p.referee.verdict.Status != "" {
			p.flush = 0
		}
		settled[k], held[k] = p.referee, p.printed
	}
	for k := 1; k < len(p.scenes) && p.flush != 0; k++ {
		p.scenes[k-1].settled, printed[k-1] = settled[k], printed[k-1] || held[k] != held[k-1]
	}
}
