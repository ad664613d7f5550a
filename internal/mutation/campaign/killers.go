package campaign

import (
	"context"
	"slices"
	"sync"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
)

// Once a program has detected a mutant, each of its tests gets a run of its own, from the golden run's state at its
// start. So no test is hidden by an earlier one's crash, nor failed by its wreckage. A mutant that acts before or
// between the tests cannot start there, and is taken through them in order.

// judgeByEachTest is judge, but gives the trials that are detected their killers first.
func (c *crew) judgeByEachTest(ctx context.Context, trials []*trial, done func(*trial) error) error {
	if c.golden.roster == nil {
		return c.judge(ctx, trials, func(t *trial) error {
			if t.verdict.Status.Detected() {
				t.killers = []int{0}
			}
			return done(t)
		})
	}
	err := c.judge(ctx, trials, func(t *trial) error {
		if t.verdict.Status.Detected() {
			return nil
		}
		return done(t)
	})
	detected := slices.DeleteFunc(slices.Clone(trials), func(t *trial) bool { return !t.verdict.Status.Detected() })
	if err == nil && c.staging == nil {
		err = c.each(ctx, min(len(detected), 1), func(w *worker, _ int) (err error) {
			c.staging, err = w.stage(ctx, c.work.Code)
			return err
		})
	}
	if err != nil {
		return err
	}

	var players sync.Map // by worker
	defer players.Range(func(_, p any) bool {
		p.(*player).entries.stop()
		return true
	})
	return c.each(ctx, len(detected), func(w *worker, i int) error {
		p, ok := players.Load(w)
		if !ok {
			p = newPlayer(w, c.staging)
			players.Store(w, p)
		}
		inquiry := inquiry{player: p.(*player), trial: detected[i]}
		if detected[i].killers = inquiry.killers(ctx); ctx.Err() != nil {
			return ctx.Err()
		}
		return done(detected[i])
	})
}

// inquiry looks for the tests that detect one mutant.
type inquiry struct {
	*player
	trial    *trial
	injected bool
}

func (q *inquiry) killers(ctx context.Context) []int {
	defer q.injector.Remove()
	t := q.trial
	isVariable := func(edit mutation.Edit) bool { return edit.Class == isa.Data && q.line.coverage.reads.mayChange(&edit) }
	needsStart, reached := t.transient || slices.ContainsFunc(t.edits, isVariable), q.withForgetful(q.reachedStages())

	var failed intervals
	if !needsStart && (!q.anyTells || !q.actsInSetUp()) {
		failed = q.tryEachAlone(ctx, reached, false)
	}
	if failed == nil && q.anyTells { // it may take what one test leaves to fail another
		failed = q.tryInOrder(ctx)
	}
	if failed == nil && q.anyTells && !needsStart { // or the program's end to show it, as with a leak
		failed = q.tryEachAlone(ctx, reached, true)
	}
	if named := slices.Index(q.names, t.verdict.FailedTest); failed == nil && named >= 0 {
		return []int{named}
	}
	return q.testsOf(failed)
}

func (q *inquiry) codePlaces() (places []Place) {
	for i := range q.trial.edits {
		if edit := &q.trial.edits[i]; edit.Class != isa.Data {
			places = append(places, PlaceOf(edit))
		}
	}
	return places
}

// reachedStages returns those in which the mutant may act.
func (q *inquiry) reachedStages() (stages intervals) {
	if q.isOfFramework() && !q.trial.editsData && !q.noPrune {
		return q.stagesAt(q.codePlaces()...)
	}
	first := 0 // interval
	for k := range q.scenes {
		start, end := q.scenes[k].start.count, q.scenes[k].start.count+q.scenes[k].length
		for first+1 < len(q.line.checkpoints) && q.line.endOf(first) < start {
			first++
		}
		if next, ok := q.trial.reachedIn.from(first); q.noPrune || ok && q.line.checkpoints[next].count <= end {
			stages.add(k)
		}
	}
	return stages
}

// actsInSetUp reports whether the mutant's code runs outside the tests, or in a first one that includes the program's start.
func (q *inquiry) actsInSetUp() bool {
	if !q.isOfFramework() {
		return slices.ContainsFunc(q.codePlaces(), func(place Place) bool {
			firstCase, reached := q.line.golden.Reached(place)
			return reached && firstCase == 0
		})
	}
	stages := q.stagesAt(q.codePlaces()...)
	for k, ok := stages.from(0); ok; k, ok = stages.from(k + 1) {
		if k == 0 || q.stages[k].test == noTest {
			return true
		}
	}
	return false
}

// seek puts the machine at the start of a stage of the golden run.
func (q *inquiry) seek(ctx context.Context, k int) {
	from := k
	for q.scenes[from].start.snapshot == nil {
		from--
	}
	if from < k {
		q.withdraw()
	}
	for q.restoreScene(from); from < k; from++ {
		q.replayStage(ctx)
	}
}

// begin readies a test for a run of its own.
func (q *inquiry) begin(ctx context.Context, k int) {
	if q.seek(ctx, k); q.scenes[k].forgets {
		q.forget(k)
	}
	q.inject()
}

func (q *inquiry) inject() {
	if q.injected {
		q.injector.Renew()
		return
	}
	q.injector.Inject(q.trial.edits)
	q.invalidate(q.trial.edits)
	q.injected = true
}

func (q *inquiry) withdraw() {
	q.injector.UndoData()
	q.injector.Remove()
	q.injected = false
}

// tryEachAlone returns the stages that fail with the mutant in force in them alone. A stage whose end does not tell,
// or with runOn any, is followed by the rest of the original's run.
func (q *inquiry) tryEachAlone(ctx context.Context, stages intervals, runOn bool) (failed intervals) {
	for k, ok := stages.from(0); ok && ctx.Err() == nil; k, ok = stages.from(k + 1) {
		if q.stages[k].test == noTest {
			continue
		}
		verdict, readsClock := q.tryAlone(ctx, k, runOn, asItIs)
		if killedByOutput(verdict) && readsClock { // see retiming.go
			verdict, _ = q.tryAlone(ctx, k, runOn, inGoldenTime)
		}
		if verdict.Status.Detected() {
			failed.add(k)
		}
	}
	return failed
}

func (q *inquiry) tryAlone(ctx context.Context, k int, runOn bool, manner manner) (verdict mutation.Verdict, readsClock bool) {
	q.begin(ctx, k)
	if manner == inGoldenTime {
		q.line.recite(q.machine, &q.scenes[k].start)
		defer leaveTimeAlone(q.machine)
	}
	clockReads := q.machine.ClockReads()
	tells := q.scenes[k].tells && !runOn
	result := q.playStage(ctx, k, tells)
	if result.mark.Kind != 0 && !result.verdict.Status.Detected() && !tells {
		if q.withdraw(); q.noPrune || !q.standsAt(k+1) {
			result = q.play(ctx, q.line.golden.Instructions, true)
		}
	}
	return result.verdict, q.machine.ClockReads() != clockReads
}

// standsAt reports whether the run is the golden one from the start of a stage on.
func (q *inquiry) standsAt(k int) bool {
	if k == len(q.scenes) || q.scenes[k].start.snapshot == nil {
		return false
	}
	start := &q.scenes[k].start
	inTime := q.machine.Engine().Count() == start.count || q.machine.ClockReads() == q.line.golden.clockReads
	return inTime && q.referee == start.referee && q.machine.Matches(start.snapshot)
}

// playStage runs the mutant through a stage. If that is to settle it, all that it has printed is judged at its end.
func (q *inquiry) playStage(ctx context.Context, k int, settle bool) outcome {
	scene := &q.scenes[k]
	result := q.play(ctx, scene.length, false)
	if result.mark.Kind == 0 || !settle {
		return result
	}
	if q.flush != 0 && !q.flushOutput() {
		return outcome{verdict: mutation.Verdict{Status: mutation.Killed, Reason: mutation.ByCrash}}
	}
	switch result.verdict = q.referee.verdict; {
	case result.verdict.Status != "":
	case q.referee.suite.Suspects(&scene.settled.suite):
		result.verdict = mutation.Verdict{Status: mutation.Killed, Reason: mutation.ByTest}
	case q.referee.heard != scene.settled.heard:
		result.verdict = mutation.Verdict{Status: mutation.Killed, Reason: mutation.ByOutput}
	}
	return result
}

// tryInOrder runs the mutant from the program's start, and returns the stages that fail. After a failure it goes on
// from the golden run's next stage, with what the set-up did differently. Where that does not fit, it goes on
// in its own state if it can.
func (q *inquiry) tryInOrder(ctx context.Context) (failed intervals) {
	q.withdraw()
	q.seek(ctx, 0)
	q.inject()
	var setUp *leftovers
	wrecked := false // by a failure in this very run
	for k := 0; k < len(q.scenes) && ctx.Err() == nil; k++ {
		result, isLast := q.playStage(ctx, k, true), k+1 == len(q.scenes)
		fails := result.verdict.Status.Detected()
		if isLast && wrecked { // its summary and status tell of earlier tests
			fails = fails && (result.verdict.Status == mutation.Timeout || result.verdict.Reason == mutation.ByCrash || result.verdict.FailedTest != "")
		}
		if fails {
			failed.addAll(q.blamed(k))
		}
		if isLast || result.verdict.Status == mutation.Survived {
			break
		}
		next, inStep := q.scenes[k+1].start.snapshot, result.mark == q.stages[k].until
		switch {
		case inStep && !fails:
			if q.opensGroup(k) && !wrecked {
				setUp = takeLeftovers(q.machine, next)
			}
			q.referee = q.scenes[k].settled
		case inStep && !setUp.fits(next):
			q.referee, wrecked = q.scenes[k].settled, true
		default:
			q.seek(ctx, k+1)
			q.resume(setUp, next)
			wrecked = false
		}
	}
	return failed
}

// opensGroup reports whether a stage is the set-up before a group's first test.
func (r *roster) opensGroup(k int) bool {
	return r.stages[k].test == noTest && r.stages[k+1].test != noTest && (k == 0 || r.stages[k-1].test == noTest)
}

// resume puts the mutant in force in the midst of the golden run. A variable's first value is long gone there, and a
// transient fault does not start to count again.
func (q *inquiry) resume(setUp *leftovers, at machine.Snapshot) {
	lasting := slices.DeleteFunc(slices.Clone(q.trial.edits), func(edit mutation.Edit) bool {
		return edit.Once != 0 || edit.Class == isa.Data && q.line.coverage.reads.mayChange(&edit)
	})
	if len(lasting) < len(q.trial.edits) || !q.injected {
		q.injector.Inject(lasting)
		q.invalidate(lasting)
		q.injected = true
	}
	if q.injector.Renew(); setUp.fits(at) {
		setUp.apply(q.machine.Engine().Memory, at)
	}
}

// leftovers are the words in which a mutant's memory differs from the golden run's at one moment.
type leftovers struct {
	words []leftover
	stack ir.Address
}

type leftover struct {
	address      ir.Address
	golden, ours [4]byte
}

// takeLeftovers returns nil if there are too many.
func takeLeftovers(m machine.Machine, golden machine.Snapshot) *leftovers {
	const mostWords = 1 << 16
	if golden == nil {
		return nil
	}
	e, theirs := m.Engine(), golden.Engine().Memory
	l, ours := &leftovers{stack: e.CPU.StackPointer()}, make([]byte, memory.PageSize)
	for page := range e.Memory.Differences(theirs) {
		if e.Memory.Inspect(page, ours) != nil || len(l.words) > mostWords {
			return nil
		}
		for offset := ir.Address(0); offset < memory.PageSize; offset += 4 {
			if word := (leftover{page + offset, wordAt(theirs, page+offset), [4]byte(ours[offset:])}); word.ours != word.golden {
				l.words = append(l.words, word)
			}
		}
	}
	return l
}

func wordAt(s *memory.Snapshot, address ir.Address) [4]byte {
	return [4]byte(s.Page(address)[address%memory.PageSize:])
}

// fits reports whether the golden run has left the words alone up to a later moment, but for frames that were dead.
func (l *leftovers) fits(later machine.Snapshot) bool {
	const deepestFrames = 32 << 10
	return l != nil && later != nil && !slices.ContainsFunc(l.words, func(word leftover) bool {
		return wordAt(later.Engine().Memory, word.address) != word.golden && l.stack-word.address > deepestFrames
	})
}

func (l *leftovers) apply(to *memory.Memory, at machine.Snapshot) {
	for _, word := range l.words {
		if wordAt(at.Engine().Memory, word.address) == word.golden {
			to.Poke(word.address, word.ours[:])
		}
	}
}
