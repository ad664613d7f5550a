package search

import (
	"iter"
	"math"
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// A plan is variants of a batch's steps that are worth trying one by one, where chance would take long to hit them.

// mostRepeats bounds the calls of one step.
const mostRepeats = 7000

// mayCount reports whether the last call can leave something for the next.
func (b *batch) mayCount() bool {
	if len(b.rest) == 0 || b.rest[len(b.rest)-1].Set != nil {
		return false
	}
	return b.KeepsState() || slices.ContainsFunc(b.rest[len(b.rest)-1].Args, func(v script.Value) bool { return v.Ref != nil })
}

// repeated returns the steps with the last call made so many more times.
func (b *batch) repeated(calls int) script.Script {
	last := len(b.rest) - 1
	return b.rest.CutAt(last, b.rest[last].Again+calls)
}

// countdowns finds the comparisons that come nearer as the last call is repeated. It returns after how many more
// calls a few of the wanted ones should be met. The gauge must be after the batch's steps.
func (b *batch) countdowns(isWanted func(lab.Approach) bool) (counts []int) {
	const window, most = 16, 3
	if !b.mayCount() {
		return nil
	}
	g := b.worker.gauge
	run := func() { g.Run(b.rest[len(b.rest)-1:].CutAt(0, window-1)) }
	early, _ := g.Profile(run)
	late, _ := g.Profile(run)
	for _, now := range late {
		then, found := approachTo(early, now.Goal)
		if found && now.Distance < min(then.Distance, math.MaxInt32) && isWanted(now) {
			gain := then.Distance - now.Distance
			if calls := (window*now.Distance + gain - 1) / gain; calls < mostRepeats {
				counts = append(counts, 2*window+int(calls))
			}
		}
	}
	b.worker.random.Shuffle(len(counts), func(i, j int) { counts[i], counts[j] = counts[j], counts[i] })
	return counts[:min(len(counts), most)]
}

// runs repeats the last call a little more often than each of some counts.
func (b *batch) runs(counts []int) iter.Seq[script.Script] {
	return func(yield func(script.Script) bool) {
		for _, calls := range counts {
			if !yield(b.repeated(calls + 1 + b.below(3))) {
				return
			}
		}
	}
}

// interludes breaks up a run of so many calls, each time with the call at another boundary. Code that counts how
// long something lasts often has a watchdog too, which an unbroken run would trip first.
func (b *batch) interludes(calls int) iter.Seq[script.Script] {
	const rounds, most = 8, 24
	last := b.rest[len(b.rest)-1:]
	var others []script.Script
	for variant := range b.boundaries(b.hints) {
		if other := variant[len(variant)-1:]; other[0] != last[0] && b.isInterlude(other) {
			others = append(others, other.CutAt(0, 0))
		}
	}
	b.worker.random.Shuffle(len(others), func(i, j int) { others[i], others[j] = others[j], others[i] })
	return func(yield func(script.Script) bool) {
		for _, other := range others[:min(len(others), most)] {
			round := slices.Concat(other, last.CutAt(0, calls/rounds+fewCalls))
			if !yield(slices.Concat(b.rest, slices.Repeat(round, rounds))) {
				return
			}
		}
	}
}

// isInterlude reports whether a call sets back some count that the batch's last one moves on, and leaves the focus in reach.
func (b *batch) isInterlude(other script.Script) bool {
	const window = 16
	g, last := b.worker.gauge, b.rest[len(b.rest)-1:]
	g.Load(b.start.original)
	if !returns(g.Bench, b.rest) || !returns(g.Bench, other) {
		return false
	}
	after, _ := g.Profile(func() { g.Run(last.CutAt(0, window-1)) })
	if b.unbroken == nil {
		g.Load(b.start.original)
		g.Run(b.repeated(1))
		b.unbroken, _ = g.Profile(func() { g.Run(last.CutAt(0, window-1)) })
	}
	setsBack := false
	for _, usual := range b.unbroken {
		now, found := approachTo(after, usual.Goal)
		if !found && b.isFocus(usual) {
			return false
		}
		setsBack = setsBack || found && now.Distance > usual.Distance+window && now.Distance < mostRepeats
	}
	return setsBack
}

// approachTo looks in a list that is sorted by goal.
func approachTo(approaches []lab.Approach, goal int) (lab.Approach, bool) {
	index, found := slices.BinarySearchFunc(approaches, goal, func(a lab.Approach, goal int) int { return a.Goal - goal })
	if !found {
		return lab.Approach{}, false
	}
	return approaches[index], true
}

// carryOn repeats the last call for a while, in which a difference in the state may grow until it shows.
func (b *batch) carryOn() iter.Seq[script.Script] {
	return func(yield func(script.Script) bool) {
		if b.mayCount() && yield(b.repeated(4*fewCalls)) {
			yield(b.repeated(64 << b.below(5)))
		}
	}
}

// edited returns the steps with one changed, and kept honest. With follows, lengths go with their buffers.
func (b *batch) edited(steps script.Script, index int, follows bool, edit func(slots []script.Slot)) script.Script {
	step := steps[index].Clone()
	sizes := bufferSizes(step)
	if edit(b.Slots(step)); follows {
		followSizes(b.Function(step.Call), step, sizes)
	}
	conform(b.Function(step.Call), step)
	return steps.With(index, step)
}

// wishes returns those of some hints, each once: either operand at the other, and next to it.
func (b *batch) wishes(hints []lab.Approach) (wishes []wish) {
	seen := map[wish]bool{}
	for _, hint := range hints {
		precision := b.Goals[hint.Goal].Precision
		for _, w := range []wish{{hint.Left, hint.Right, precision}, {hint.Right, hint.Left, precision}} {
			if !seen[w] {
				seen[w], wishes = true, append(wishes, w, wish{w.have, w.want + 1, precision}, wish{w.have, w.want - 1, precision})
			}
		}
	}
	b.worker.ownWork += 100 * uint64(len(wishes))
	return wishes
}

// boundaries puts each number that some comparison has met at the edge of that comparison. Where the focus has
// met none of them, it moves each by what is lacking.
func (b *batch) boundaries(hints []lab.Approach) iter.Seq[script.Script] {
	const mostSteps, mostCells = 3, 12
	steps := b.rest
	return func(yield func(script.Script) bool) {
		focused := len(b.wishes(b.focus))
		wishes := b.wishes(slices.Concat(b.focus, hints))
		for index := len(steps) - 1; index >= max(len(steps)-mostSteps, 0); index-- {
			cells := cellsOf(b.Slots(steps[index]))
			for at, c := range cells[:min(len(cells), mostCells)] {
				for rank, w := range wishes {
					have, want := w.as(c.Shape, w.have), w.as(c.Shape, w.want)
					if c.get() != have && (rank >= focused || c.IsFloat() || w.precision != 0) {
						continue
					}
					if !yield(b.edited(steps, index, true, func(slots []script.Slot) { cellsOf(slots)[at].set(c.get() + want - have) })) {
						return
					}
				}
			}
		}
	}
}

// letters tries every letter at each place of a short text, and those that the code compares with between the
// places. At the end it adds one both within the stated length and beyond.
func (b *batch) letters() iter.Seq[script.Script] {
	const longest = 12
	steps := b.rest
	compared, all := b.comparedBytes(), []byte{0x80, 0xff}
	for c := range byte(0x80) {
		all = append(all, c)
	}
	return func(yield func(script.Script) bool) {
		try := func(index, slot, from, to int, follows bool, letters []byte) bool {
			return !slices.ContainsFunc(letters, func(c byte) bool {
				return !yield(b.edited(steps, index, follows, func(slots []script.Slot) {
					slots[slot].Object.Data = slices.Replace(slots[slot].Object.Data, from, to, c)
				}))
			})
		}
		for index, step := range slices.Backward(steps) {
			for i, slot := range b.Slots(step) {
				if slot.Object == nil || !slot.Target.IsByte() || len(slot.Object.Data) > longest || !slot.Target.Const && isZero(slot.Object.Data) {
					continue
				}
				end := len(slot.Object.Data)
				if slot.Target.IsChar() && slot.Object.Data[end-1] == 0 {
					end--
				}
				goesOn := try(index, i, end, end, true, all) && try(index, i, end, end, false, compared)
				for at := end - 1; at >= 0 && goesOn; at-- {
					goesOn = try(index, i, at, at+1, true, all) && try(index, i, at, at, true, compared)
				}
				if !goesOn {
					return
				}
			}
		}
	}
}

// comparedBytes returns those that the steps compare with, and a few others.
func (b *batch) comparedBytes() (letters []byte) {
	for _, hint := range b.hints {
		if hint.Right < 0x100 {
			letters = append(letters, byte(hint.Right))
		}
	}
	letters = append(letters, "a0 "...)
	slices.Sort(letters)
	return slices.Compact(letters)
}
