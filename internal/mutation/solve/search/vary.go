package search

import (
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// varier changes the steps that follow a prefix.
type varier struct {
	*Corpus
	worker *Worker
	prefix script.Script
	// known are the variables of the prefix.
	known []script.Variable
	// hints are comparisons that the steps have made, and focus those of them that matter most.
	hints, focus []lab.Approach
	isFocus      func(lab.Approach) bool
	// words are constant strings that they have passed to a function.
	words []string
	// observers are functions that are worth calling last.
	observers []*script.Function
}

func newVarier(w *Worker, c *Corpus, prefix script.Script) *varier {
	return &varier{Corpus: c, worker: w, prefix: prefix, known: c.Variables(prefix)}
}

func (v *varier) oneIn(n int) bool { return v.worker.oneIn(n) }
func (v *varier) below(n int) int  { return v.worker.random.IntN(n) }

func (v *varier) takeHints(approaches []lab.Approach, isFocus func(lab.Approach) bool) {
	v.isFocus = isFocus
	for _, approach := range approaches {
		switch v.Goals[approach.Goal].Kind {
		case lab.Entered:
		case lab.Called:
			for _, pointer := range []uint64{approach.Left, approach.Right} {
				if word := v.worker.gauge.ConstantText(pointer); word != "" {
					v.words = append(v.words, word)
				}
			}
		default:
			if v.hints = append(v.hints, approach); isFocus(approach) {
				v.focus = append(v.focus, approach)
			}
		}
	}
}

// variant returns the steps with a change, or a few.
func (v *varier) variant(steps script.Script) script.Script {
	const workOfChange = 1500
	for again := true; again; again = v.oneIn(3) {
		v.worker.ownWork += workOfChange
		steps = v.change(steps)
	}
	return steps
}

func (v *varier) change(steps script.Script) script.Script {
	if len(steps) == 0 {
		return v.withCall(nil, v.functions.draw(v.worker))
	}
	index := len(steps) - 1
	if v.oneIn(2) {
		index = v.below(len(steps))
	} else if v.oneIn(2) {
		index = lastWithInput(steps)
	}
	head, step, tail := slices.Clip(steps[:index]), steps[index], steps[index+1:]
	switch choice := v.below(100); {
	case len(v.observers) > 0 && v.oneIn(6):
		return v.withCall(steps, pick(v.worker, v.observers))
	case choice < 3:
		return slices.Concat(v.withScarceHeap(head), steps[index:])
	case choice < 12:
		return v.withCall(slices.Clip(steps), v.nextFunction(steps))
	case choice < 16:
		return slices.Concat(v.withCall(head, v.nextFunction(head)), steps[index:])
	case choice < 19:
		return slices.Concat(v.withCall(head, v.nextFunction(head)), tail)
	case choice < 24:
		return slices.Concat(v.withWrite(head), steps[index:])
	case choice < 27 && len(steps) > 1:
		return steps.Without(index, index+1)
	case choice < 30 && len(v.entries) > 0:
		other := pick(v.worker, v.entries).Script
		return slices.Concat(head, other[max(len(other)-1-v.below(4), 0):], steps[index+v.below(2):])
	case choice < 34 && step.Set == nil:
		return slices.Concat(steps[:index+1], v.withChangedStep(nil, step.Clone()), tail)
	case choice < 42 && step.Set == nil && (step.Again > 0 || v.KeepsState() || v.oneIn(4)):
		return slices.Concat(steps.CutAt(index, v.count(step.Again)), tail)
	case choice < 45 && v.KeepsState() && len(v.prefix) > 0 && v.prefix[len(v.prefix)-1].Set == nil: // the prefix goes on for longer
		return slices.Concat(v.prefix[len(v.prefix)-1:].CutAt(0, v.count(0)), steps)
	case choice < 48 && v.KeepsState() && len(v.prefix) > 0:
		all := slices.Concat(v.prefix, steps)
		round := all[max(len(all)-2-v.below(1+v.below(3)), 0):]
		return slices.Concat(steps, slices.Repeat(round, 1+v.below(1+v.below(6))))
	}
	return slices.Concat(v.withChangedStep(head, step.Clone()), tail)
}

// nextFunction mostly takes one that can work on what the steps have made.
func (v *varier) nextFunction(steps script.Script) *script.Function {
	f, variables := v.functions.draw(v.worker), v.variables(steps)
	for range 3 {
		if len(variables) == 0 || slices.ContainsFunc(f.Parameters, func(p script.Parameter) bool { return p.IsPointer() && p.Accepts(variables[len(variables)-1].Shape) }) {
			break
		}
		f = v.functions.draw(v.worker)
	}
	return f
}

func (v *varier) variables(steps script.Script) []script.Variable {
	v.worker.ownWork += 200 * uint64(len(steps))
	return append(slices.Clip(v.known), v.Variables(steps)...)
}

// count returns how many more times to make a call: often, as many as some counter still lacks.
func (v *varier) count(again int) int {
	switch hint, ok := v.hint(); {
	case ok && hint.Distance < mostRepeats && v.oneIn(2):
		lack := int(hint.Distance) + v.below(4) - 1
		again += []int{lack, lack, lack/2 + 1, -lack}[v.below(4)]
	case again > 0 && v.oneIn(2):
		again = []int{0, again - 1, again + 1, again / 2, 2 * again}[v.below(5)]
	case v.oneIn(8):
		again = v.below(1 << v.below(11))
	default:
		again = v.below(1 << v.below(6))
	}
	return min(max(again, 0), mostRepeats)
}

func (v *varier) hint() (lab.Approach, bool) {
	switch {
	case len(v.focus) > 0 && v.oneIn(2):
		return pick(v.worker, v.focus), true
	case len(v.hints) > 0:
		return pick(v.worker, v.hints), true
	}
	return lab.Approach{}, false
}

// withChangedStep appends a step, with one of its values changed, and ahead of it any that the new value needs.
func (v *varier) withChangedStep(head script.Script, step *script.Step) script.Script {
	if step.Set != nil {
		if shape := v.ShapeAt(v.variables(head), step.Set, longestScript); shape != nil && shape.IsNumber() && step.Args[0].IsPlain() {
			v.changeNumber([]cell{{Shape: shape, value: &step.Args[0]}})
		}
		return append(head, step)
	}
	f, slots := v.Function(step.Call), v.Slots(step)
	if len(slots) == 0 {
		return append(head, step)
	}
	sizes := bufferSizes(step)
	switch slot, cells := pick(v.worker, slots), cellsOf(slots); {
	case !slot.IsPointer() && slot.Ref == nil, len(cells) > 0 && v.oneIn(3):
		v.changeNumber(cells)
	case slot.Ref != nil && slot.IsPointer() && slot.Target.IsNumber() && v.oneIn(2):
		moved := int64(slot.Bits + v.signed(uint64((1+v.below(1<<v.below(4)))*slot.Target.Size)))
		slot.Bits = uint64(max(moved, 0))
	case slot.Object != nil && !v.oneIn(6):
		head = v.changeObject(head, slot)
	default:
		var recorded []script.Value
		for i := range step.Args {
			if slot.Value == &step.Args[i] {
				recorded = v.arguments[parameterOf{step.Call, i}]
			}
		}
		head, *slot.Value = v.newValue(head, slot.Shape, recorded, 0)
	}
	followSizes(f, step, sizes)
	conform(f, step)
	return v.withFittingArguments(head, f, step)
}

// withFittingArguments appends a call, which takes what its format asks for if it has one.
func (v *varier) withFittingArguments(head script.Script, f *script.Function, step *script.Step) script.Script {
	if f.Family != nil {
		if fitting := v.Fitting(f, f.FormatOf(step)); fitting != nil && fitting != f {
			step.Call, step.Args = fitting.Name, slices.Clip(step.Args[:len(f.Type.Members)])
			for i := len(step.Args); i < len(fitting.Parameters); i++ {
				var value script.Value
				head, value = v.newValue(head, fitting.Parameters[i].Shape, v.arguments[parameterOf{fitting.Name, i}], deepestValue-1)
				step.Args = append(step.Args, value)
			}
		}
	}
	return append(slices.Clip(head), step)
}

func (v *varier) changeObject(head script.Script, slot script.Slot) script.Script {
	object, target := slot.Object, slot.Target
	count := len(object.Data) / target.Size
	switch {
	case target.IsByte():
		object.Data = v.changeBytes(object.Data, target.IsConstChar())
	case count > 1 && v.oneIn(4), v.oneIn(16) && !slot.ByValue:
		grown := []int{count - 1, count + 1, 2 * count}[v.below(3)]
		object.Resize(min(max(grown, 1), lab.LargestObject/target.Size) * target.Size)
		if grown > count && len(object.Pointers) == 0 {
			copy(object.Data[count*target.Size:], object.Data)
		}
	case len(target.Leaves) > 0:
		leaf := &target.Leaves[v.below(len(target.Leaves))]
		if !leaf.IsPointer() || leaf.Fixed {
			v.changeNumber(cellsOf([]script.Slot{slot}))
			break
		}
		var value script.Value
		head, value = v.newValue(head, leaf.Shape, nil, 1)
		object.SetPointer(v.below(count)*target.Size+leaf.Offset+v.below(leaf.Count())*leaf.Size, value)
	}
	return head
}

func bufferSizes(step *script.Step) (sizes []int) {
	for _, arg := range step.Args {
		if sizes = append(sizes, 0); arg.Object != nil {
			sizes[len(sizes)-1] = len(arg.Object.Data)
		}
	}
	return sizes
}

// followSizes changes a length or an end by as much as its buffer has changed.
func followSizes(f *script.Function, step *script.Step, before []int) {
	for i, size := range bufferSizes(step) {
		if end := endOf(f, step, i); end != nil && before[i] > 0 {
			end.Bits = uint64(max(int(end.Bits)+size-before[i], 0))
		}
		if parameter := &f.Parameters[i]; parameter.Length >= 0 && size != before[i] && size > 0 && step.Args[parameter.Length].IsPlain() {
			length := &step.Args[parameter.Length].Bits
			if *length += uint64((size - before[i]) / parameter.Target.Size); before[i] == 0 || int64(*length) < 0 {
				*length = uint64(size / parameter.Target.Size)
			}
		}
	}
}

// endOf returns the argument that is the end of another's object, or nil.
func endOf(f *script.Function, step *script.Step, index int) *script.Value {
	if index+1 < len(f.Parameters) && f.Parameters[index+1].IsEnd && step.Args[index].Object != nil {
		return &step.Args[index+1]
	}
	return nil
}

// conform keeps a call honest: no length or end is beyond its buffer, and no value is outside its range.
func conform(f *script.Function, step *script.Step) {
	for i := range f.Parameters {
		parameter, arg := &f.Parameters[i], &step.Args[i]
		if parameter.Items > 0 {
			if arg.Object == nil {
				*arg = script.Value{Object: &script.Object{ID: step.Result + script.ID(i) + 1}}
			}
			if arg.Object.Resize(parameter.Items * parameter.Target.Size); parameter.Blank {
				clear(arg.Object.Data)
			}
		}
		if parameter.Range != nil {
			for _, c := range cellsOf([]script.Slot{{Value: arg, Shape: parameter.Shape}}) {
				c.set(clamp(c.Shape, c.get(), parameter.Range))
			}
		}
		if end := endOf(f, step, i); end != nil {
			size := uint64(len(arg.Object.Data))
			if parameter.Target.IsConstChar() {
				size--
			}
			if end.Ref != nil && end.Ref.Variable == arg.Object.ID {
				size = min(size, end.Bits)
			}
			*end = script.Value{Ref: &script.Place{Variable: arg.Object.ID}, Bits: size}
		}
		if parameter.Length >= 0 && arg.Object != nil {
			length, count := &step.Args[parameter.Length], uint64(len(arg.Object.Data)/parameter.Target.Size)
			shape := f.Parameters[parameter.Length].Shape
			if isNegative := shape.Signed && int64(length.Bits) < 0; length.Ref != nil || length.Bits > count && !isNegative {
				*length = script.Value{Bits: count}
			}
			length.Bits = shape.Wrap(length.Bits)
		}
	}
}

func clamp(shape *script.Shape, bits uint64, limits *[2]uint64) uint64 {
	isBelow := func(a, b uint64) bool {
		if shape.IsFloat() {
			return !(shape.Float(a) >= shape.Float(b))
		}
		return shape.Signed && int64(a) < int64(b) || !shape.Signed && a < b
	}
	if isBelow(bits, limits[0]) {
		return limits[0]
	} else if isBelow(limits[1], bits) {
		return limits[1]
	}
	return bits
}
