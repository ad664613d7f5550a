package campaign

import (
	"context"
	"math"

	"goldrun/internal/engine"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/framework"
	"goldrun/internal/mutation/inject"
)

const (
	unlimited = math.MaxInt64
	// pollInterval is how many instructions may pass before Ctrl-C is noticed.
	pollInterval = 1 << 25
	// mostChangedBytes bounds the snapshots that a worker takes for itself.
	mostChangedBytes = 32 << 20
)

// affordableBytes bounds a snapshot that may be in vain by the instructions that have led up to it.
func affordableBytes(instructions uint64) uint64 {
	return min(max(instructions/2, 1<<20), mostChangedBytes)
}

// worker runs mutants of one test on a machine of its own.
type worker struct {
	machine       machine.Machine
	line          *timeline
	budget        uint64
	noPrune       bool
	timeoutFactor float64
	// provesLoops is off for firmware, whose machine does it and knows a resting loop from a stuck one.
	provesLoops bool
	injector    *inject.Injector
	tracker     *tracker
	loops       *loopProver
	referee     referee
	// heardIn is the case under way when the referee last had output.
	heardIn uint32
	// recital is that of the last run in golden time.
	recital *recital
	// carried is what the mutant in hand takes along on a skip.
	carried difference
	returns *returnSites
	// testEnds is nil if the timeline has none.
	testEnds *entries
}

func newWorker(m machine.Machine, line *timeline, options Options) *worker {
	w := &worker{
		machine: m, line: line, budget: options.Budget(line.golden.Instructions), noPrune: options.NoPrune, timeoutFactor: options.TimeoutFactor,
		provesLoops: !options.NoPrune && !line.golden.Test.Program.BareMetal,
		injector:    inject.New(m), tracker: newTracker(m, line), loops: newLoopProver(m), returns: newReturnSites(m),
	}
	if line.testEnds != nil {
		w.testEnds = line.testEnds.watch(m, line.golden)
	}
	return w
}

func (w *worker) restore(k int) {
	point := w.line.checkpoints[k]
	w.machine.Restore(point.snapshot)
	w.machine.Engine().CPU.State[machine.SlotCase] = point.testCase
	w.tracker.startFrom(point)
	w.referee = point.referee
}

func (w *worker) invalidate(edits []mutation.Edit) {
	for i := range edits {
		if edits[i].Class != isa.Data {
			for _, address := range w.line.golden.addressesOf(PlaceOf(&edits[i])) {
				w.machine.Engine().Invalidate(address, 1)
			}
		}
	}
}

// listen gives the referee the output, by a short way too if it reads nothing into it.
func (w *worker) listen() {
	w.machine.SetSink(w.hear)
	if m, ok := w.machine.(machine.Expecter); ok && !w.noPrune && w.line.golden.suite == (framework.Judge{}) {
		m.Expect(w.referee.expects)
	}
}

// hear is a machine.Sink. By the time that the machine stops, the next case may have begun.
func (w *worker) hear(output machine.Output) bool {
	w.heardIn = w.machine.Engine().CPU.State[machine.SlotCase]
	return w.referee.hear(output)
}

// manner is a way to run a mutant.
type manner uint8

const (
	asItIs manner = iota
	// inGoldenTime: its clocks read what the golden run's did.
	inGoldenTime
	whateverItPrints
)

// attempt runs a mutant for about allowance instructions, and returns a verdict if that is enough.
func (w *worker) attempt(ctx context.Context, t *trial, allowance uint64, manner manner) (mutation.Verdict, error) {
	first, acts := t.schedule.from(0)
	if !acts {
		return mutation.Verdict{Status: mutation.Survived}, nil
	}
	if w.noPrune {
		first = 0
	}
	w.listen()
	defer leaveTimeAlone(w.machine)
	for maySkip := !w.noPrune && !t.transient && manner == asItIs; ; maySkip = false {
		r := run{worker: w, trial: t, maySkip: maySkip, allowance: allowance}
		w.restore(first)
		if w.referee.lenient = manner == whateverItPrints; manner == inGoldenTime {
			w.recital = w.line.recite(w.machine, w.line.checkpoints[first])
		}
		w.injector.Inject(t.edits)
		w.invalidate(t.edits)
		r.beginAt(first)
		verdict, err := r.finish(ctx)
		if verdict.Status == mutation.Survived && w.injector.Dormant() {
			verdict.Status = mutation.NotCovered
		}
		w.loops.stop()
		w.injector.Remove()
		if !r.sawWrongTime() || err != nil {
			return verdict, err
		}
	}
}

// run is one mutant on its way.
type run struct {
	*worker
	trial     *trial
	maySkip   bool
	allowance uint64
	// ahead is what the mutant has taken beyond the golden run in stretches that are behind it. After
	// a skip the engine has the golden run's count, so the mutant's own is this much higher.
	ahead int64
	// lead is what the engine's count had beyond the golden run's after the last skip.
	lead int64
	// stretch is the checkpoint that was restored last, and startedAt the count from then.
	stretch   *checkpoint
	startedAt uint64
	// nextCarry is the first checkpoint at which to look for a difference to carry.
	nextCarry, carryPause int
	wrongTime             bool
	// counted is the next checkpoint without an anchor to try, or 0; misses counts such tries in vain.
	counted, misses int
	runaway         runaway
	// spent is what a loop was proved to take, and was not run.
	spent uint64
	// beforeFlush is set while the guest flushes its output at a test's end.
	beforeFlush *engine.Registers
}

func (r *run) beginAt(k int) {
	r.stretch, r.startedAt, r.misses = r.line.checkpoints[k], r.machine.Engine().Count(), 0
	r.aimCounted(k)
	r.expectProgress()
}

// aimCounted picks a checkpoint without an anchor. Stopping at a count is slow, and hopeless once
// the mutant has taken another path, so each miss doubles the distance.
func (r *run) aimCounted(after int) {
	r.counted = 0
	for k := after + 1<<min(r.misses, 20); r.maySkip && k < len(r.line.checkpoints); k++ {
		if r.line.checkpoints[k].anchor == noAnchor && !r.trial.schedule.has(k) {
			r.counted = k
			return
		}
	}
}

func (r *run) countedAt() uint64 { return r.line.checkpoints[r.counted].count + uint64(r.lead) }

// sawWrongTime reports whether the mutant read a clock that a skip had put out. It is then run again.
func (r *run) sawWrongTime() bool {
	return r.wrongTime || r.ahead != 0 && r.machine.ClockReads() != r.stretch.clockReads
}

// limit returns the count at which the mutant's budget is used up.
func (r *run) limit() uint64 {
	whole := uint64(int64(r.budget) - r.ahead)
	return whole - min(whole, r.spent)
}

// finish returns no verdict if the allowance runs out.
func (r *run) finish(ctx context.Context) (mutation.Verdict, error) {
	e := r.machine.Engine()
	for {
		allowed := r.startedAt + r.allowance
		limit := min(r.limit(), allowed, e.Count()+pollInterval, r.runaway.due)
		if r.provesLoops {
			limit = min(limit, r.loops.deadline)
		}
		if r.counted != 0 {
			limit = min(limit, r.countedAt())
		}

		stop := r.machine.Run(limit)
		if stop.Kind == machine.Limit && r.runaway.due <= e.Count() && e.Count() < min(r.limit(), allowed) {
			stop = r.skipRunaway()
		}
		if r.testEnds != nil && isOwn(stop, &r.testEnds.hook) {
			stop = r.attendTestEnd(stop)
		}
		k, atCheckpoint := r.tracker.arrived(stop)
		switch {
		case stop.Final() || stop.Kind == machine.Interrupted:
			if r.referee.verdict.Status != "" {
				e.CPU.State[machine.SlotCase] = r.heardIn
			}
			verdict := r.referee.decide(stop, r.machine)
			if verdict.Status == mutation.Survived {
				verdict = r.judgeEnding(stop)
			}
			return r.withCase(verdict), nil
		case e.Count() >= r.limit() && stop.Kind == machine.Limit, r.provesLoops && r.loops.proves(stop, &r.referee):
			timeout := mutation.Verdict{Status: mutation.Timeout, Detail: "does not end within its budget of instructions"}
			return r.withCase(r.referee.blame(timeout)), nil
		case atCheckpoint:
			r.expectProgress()
		case stop.Kind == machine.Limit && r.counted != 0 && e.Count() >= r.countedAt():
			k, atCheckpoint = r.counted, true
			r.misses++
			r.aimCounted(k)
		}
		if atCheckpoint && r.skipFrom(k) {
			return mutation.Verdict{Status: mutation.Survived}, nil
		}
		if err := ctx.Err(); err != nil || e.Count() >= r.startedAt+r.allowance {
			return mutation.Verdict{}, err
		}
	}
}

// withCase says in which test case a mutant was detected.
func (r *run) withCase(verdict mutation.Verdict) mutation.Verdict {
	if cases := r.line.golden.Cases; cases > 0 && verdict.Status.Detected() {
		testCase := r.machine.Engine().CPU.State[machine.SlotCase]
		if stream, offset, ok := r.referee.deviation(); ok {
			if maker, known := r.line.outputCases.caseOf(stream, offset); known {
				testCase = min(testCase, maker)
			}
		}
		verdict.Case = min(max(int(testCase), 1), cases)
	}
	return verdict
}
