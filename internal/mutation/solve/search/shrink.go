package search

import (
	"bytes"
	"math"
	"reflect"
	"slices"
	"sort"
	"strconv"
	"unicode"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// shrinker makes a script as short and as round as it can while that still does what is wanted.
type shrinker struct {
	*Worker
	script script.Script
	limit  uint64
	// keeps returns the start of a script that still does what is wanted, or nil.
	keeps func(script.Script) script.Script
}

// Shrink returns a script that kills as a given one does, or nil if that one does not.
func (w *Worker) Shrink(s script.Script, work uint64) script.Script {
	s = s.Renumbered()
	exposes := func(s script.Script) script.Script {
		w.gauge.Patience = lab.LongestCall / 4
		s, _ = w.exposes(s)
		return s
	}
	// The second try confirms every change, and not only the last.
	for _, keeps := range []func(script.Script) script.Script{exposes, w.Proves} {
		k := &shrinker{Worker: w, script: s, limit: w.Work() + work, keeps: keeps}
		k.joinRuns()
		k.blankOutputs()
		for range 2 {
			k.dropSteps()
			k.eachStep(k.lessenCalls)
			k.eachStep(k.shortenObjects)
			k.eachStep(k.roundNumbers)
		}
		if shrunk := w.Proves(k.script.Renumbered()); shrunk != nil {
			return shrunk
		}
	}
	return w.Proves(s)
}

// adopt takes a script in place of the last, if it will do too.
func (k *shrinker) adopt(s script.Script) bool {
	if !k.within(k.limit) || !admits(k.Subject, s) {
		return false
	}
	if s = k.keeps(s); s != nil {
		k.script = s
	}
	return s != nil
}

// joinRuns makes one step of neighbours that make the same call.
func (k *shrinker) joinRuns() {
	joined := k.script[:1]
	for _, step := range k.script[1:] {
		last := len(joined) - 1
		if earlier := joined[last]; step.Set == nil && step.Call == earlier.Call && reflect.DeepEqual(step.Args, earlier.Args) {
			longer := *step
			longer.Again += earlier.Again + 1
			joined = joined.With(last, &longer)
		} else {
			joined = append(slices.Clip(joined), step)
		}
	}
	if len(joined) < len(k.script) {
		k.adopt(joined)
	}
}

// blankOutputs tries all the records that the calls may write to at once, as one of zeros each.
func (k *shrinker) blankOutputs() {
	var blanked script.Script
	for _, step := range k.script {
		step = step.Clone()
		for _, slot := range k.Slots(step) {
			if slot.Object != nil && slot.Target.IsRecord() && !slot.Target.Const && !slot.ByValue && slot.Object.Pointers == nil {
				slot.Object.Data = make([]byte, slot.Target.Size)
			}
		}
		if blanked = append(blanked, step); step.Set == nil {
			conform(k.Function(step.Call), step)
		}
	}
	if !reflect.DeepEqual(blanked, k.script) {
		k.adopt(blanked)
	}
}

func (k *shrinker) dropSteps() {
	k.adopt(k.script.Slice(len(k.script) - 1))
	for size := (len(k.script) + 1) / 2; size > 0; size /= 2 {
		for from := len(k.script) - size; from > -size; from = min(from, len(k.script)) - size {
			k.adopt(k.script.Without(max(from, 0), min(from+size, len(k.script))))
		}
	}
}

func (k *shrinker) eachStep(simplify func(index int)) {
	for index := len(k.script) - 1; index >= 0; index = min(index, len(k.script)) - 1 {
		simplify(index)
	}
}

// tryChange adopts the script with a step changed. change reports false if it has nothing to do.
func (k *shrinker) tryChange(index int, change func(step *script.Step) bool) bool {
	if index >= len(k.script) || !k.within(k.limit) {
		return false
	}
	step := k.script[index].Clone()
	sizes := bufferSizes(step)
	if k.ownWork += 1000; !change(step) {
		return false
	}
	if f := k.Function(step.Call); f != nil {
		for i, size := range bufferSizes(step) {
			if size > 0 && !f.Parameters[i].Target.IsChar() {
				sizes[i] = size // a length that is too long now is cut all the same
			}
		}
		followSizes(f, step, sizes)
		conform(f, step)
	}
	return !reflect.DeepEqual(step, k.script[index]) && k.adopt(k.script.With(index, step))
}

func (k *shrinker) lessenCalls(index int) {
	fewer := func(calls int) bool {
		return k.tryChange(index, func(step *script.Step) bool {
			isFewer := calls <= step.Again
			step.Again = calls - 1
			return isFewer
		})
	}
	if fewer(1) || index >= len(k.script) {
		return
	}
	counts := []int{2, 3, 4, 5, 8, 10, 15, 20, 30, 50, 75, 100, 150, 200, 300, 400, 500, 600, 800, 1000, 1500, 2000, 3000, 5000}
	counts = counts[:sort.SearchInts(counts, k.script[index].Again+1)]
	sort.Search(len(counts), func(i int) bool { return fewer(counts[i]) })
}

func (k *shrinker) slotAt(index, slot int) (script.Slot, bool) {
	if index < len(k.script) {
		if slots := k.Slots(k.script[index]); slot < len(slots) {
			return slots[slot], true
		}
	}
	return script.Slot{}, false
}

// tryOnSlot is tryChange for an argument, or for a pointer in an object.
func (k *shrinker) tryOnSlot(index, slot int, change func(script.Slot)) bool {
	return k.tryChange(index, func(step *script.Step) bool {
		slots := k.Slots(step)
		if slot >= len(slots) {
			return false
		}
		change(slots[slot])
		for _, outer := range slots {
			if outer.Object != nil {
				outer.Object.Pointers = slices.DeleteFunc(outer.Object.Pointers, func(p script.Pointer) bool { return p.IsPlain() })
			}
		}
		return true
	})
}

func (k *shrinker) shortenObjects(index int) {
	for i := 0; ; i++ {
		slot, ok := k.slotAt(index, i)
		if !ok {
			return
		}
		isInner := !isArgument(k.script[index], slot)
		switch {
		case !slot.IsPointer() && slot.Ref != nil:
			k.tryOnSlot(index, i, func(s script.Slot) { *s.Value = script.Value{} })
		case isInner && k.tryOnSlot(index, i, func(s script.Slot) { *s.Value = script.Value{} }):
			i--
		case slot.Object == nil:
		case len(slot.Object.Pointers) > 1 && k.tryOnSlot(index, i, func(s script.Slot) { s.Object.Pointers = nil }):
			i--
		case slot.Target.IsByte():
			k.shortenBytes(index, i)
		default:
			for shorter := true; shorter; {
				shorter = k.tryOnSlot(index, i, func(s script.Slot) { s.Object.Resize((len(s.Object.Data)/s.Target.Size + 1) / 2 * s.Target.Size) })
			}
			for shorter := true; shorter; {
				shorter = k.tryOnSlot(index, i, func(s script.Slot) { s.Object.Resize(max(len(s.Object.Data)-s.Target.Size, s.Target.Size)) })
			}
			k.tryOnSlot(index, i, func(s script.Slot) { clear(s.Object.Data) })
		}
	}
}

func isArgument(step *script.Step, slot script.Slot) bool {
	for i := range step.Args {
		if slot.Value == &step.Args[i] {
			return true
		}
	}
	return false
}

func (k *shrinker) shortenBytes(index, i int) {
	const longestToTidy = 48
	current := func() (data []byte, kept int) {
		slot, ok := k.slotAt(index, i)
		if !ok || slot.Object == nil {
			return nil, 0
		}
		if slot.Target.IsConstChar() {
			kept = 1
		}
		return slot.Object.Data, kept
	}
	edit := func(change func(data []byte) []byte) bool {
		return k.tryOnSlot(index, i, func(s script.Slot) { s.Object.Data = change(s.Object.Data) })
	}
	if slot, _ := k.slotAt(index, i); !slot.Target.Const {
		for _, filler := range []byte{'x', 0} {
			edit(func(data []byte) []byte { return append(bytes.Repeat([]byte{filler}, len(data)-1), 0) })
		}
	}
	data, kept := current()
	for size := len(data) - kept; size > 0; size = []int{size / 2, size - 1}[min(1, 4/size)] {
		for from := len(data) - kept - size; from >= 0; from = min(from-[]int{size, 1}[min(1, 4/size)], len(data)-kept-size) {
			if size < len(data) {
				edit(func(data []byte) []byte { return slices.Delete(data, from, from+size) })
			}
			data, kept = current()
		}
	}
	for at := 0; at < min(len(data)-kept, longestToTidy); at++ {
		if c := data[at]; c != 0 && !unicode.IsDigit(rune(c)) && (c < 'a' || c > 'z') {
			_ = kept == 0 && edit(func(data []byte) []byte { data[at] = 0; return data }) || edit(func(data []byte) []byte { data[at] = 'a'; return data })
			data, kept = current()
		}
	}
}

func (k *shrinker) cellsAt(step *script.Step, index int) []cell {
	if step.Set == nil {
		return cellsOf(slices.DeleteFunc(k.Slots(step), func(s script.Slot) bool { return s.IsPointer() && s.Target.IsByte() }))
	}
	if shape := k.ShapeAt(k.Variables(k.script), step.Set, index); shape != nil && shape.IsNumber() && step.Args[0].IsPlain() {
		return []cell{{Shape: shape, value: &step.Args[0]}}
	}
	return nil
}

func (k *shrinker) roundNumbers(index int) {
	for i := 0; index < len(k.script); i++ {
		cells := k.cellsAt(k.script[index], index)
		if i >= len(cells) {
			return
		}
		for _, rounder := range rounderThan(cells[i].Shape, cells[i].get()) {
			adopted := k.tryChange(index, func(step *script.Step) bool {
				k.cellsAt(step, index)[i].set(rounder)
				return true
			})
			if adopted {
				break
			}
		}
	}
}

// rounderThan returns numbers that read better than one, the best first.
func rounderThan(shape *script.Shape, bits uint64) (rounder []uint64) {
	if bits == 0 || shape.Choices != nil {
		return nil
	}
	x := float64(bits)
	if shape.IsFloat() {
		x = shape.Float(bits)
	} else if shape.Signed {
		x = float64(int64(bits))
	}
	candidates := []float64{0, 1}
	for small := 10.0; small < min(math.Abs(x), 1e7); small *= 100 {
		candidates = append(candidates, math.Copysign(small, x))
	}
	if x < 0 {
		candidates = slices.Insert(candidates, 2, -1)
	}
	for digits := 0; digits < 5 && !math.IsInf(x, 0) && !math.IsNaN(x); digits++ {
		for _, bias := range []float64{1, 1 - 0.5*math.Pow10(-digits), 1 + 0.5*math.Pow10(-digits)} {
			near, _ := strconv.ParseFloat(strconv.FormatFloat(x*bias, 'e', digits, 64), 64)
			candidates = append(candidates, near)
		}
	}
	for _, candidate := range candidates {
		value := shape.Wrap(uint64(wholePart(candidate)))
		if shape.IsFloat() {
			value = shape.FromFloat(candidate)
		}
		if value == bits {
			break
		}
		if isExact := shape.IsFloat() || int64(value) == wholePart(candidate); isExact && !slices.Contains(rounder, value) {
			rounder = append(rounder, value)
		}
	}
	return rounder
}
