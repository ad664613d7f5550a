package search

import (
	"slices"

	"goldrun/internal/mutation/solve/lab"
	"goldrun/internal/mutation/solve/script"
)

// deepestValue bounds the calls and objects that are made only to give one argument.
const deepestValue = 3

func (v *varier) newID() script.ID { return script.ID(v.worker.random.Uint32()>>1 | 1<<30) }

// withCall appends a call, and ahead of it any that its arguments need.
func (v *varier) withCall(head script.Script, f *script.Function) script.Script {
	return v.withCallAt(head, f, 0)
}

func (v *varier) withCallAt(head script.Script, f *script.Function, depth int) script.Script {
	step := &script.Step{Call: f.Name, Args: make([]script.Value, len(f.Parameters)), Result: v.newID()}
	for i, parameter := range f.Parameters {
		head, step.Args[i] = v.newValue(head, parameter.Shape, v.arguments[parameterOf{f.Name, i}], depth)
	}
	if !v.oneIn(4) {
		followSizes(f, step, make([]int, len(step.Args)))
	}
	conform(f, step)
	return v.withFittingArguments(head, f, step)
}

// newValue may append steps that make it. recorded is what existing tests pass there.
func (v *varier) newValue(head script.Script, shape *script.Shape, recorded []script.Value, depth int) (script.Script, script.Value) {
	v.worker.ownWork += 300
	switch {
	case len(recorded) > 0 && (v.oneIn(2) || shape.IsPointer() && shape.Target.IsByte() && v.oneIn(2)):
		if value := pick(v.worker, recorded); !shape.IsPointer() || !value.IsPlain() {
			return head, value.Clone()
		}
	case !shape.IsPointer():
	case v.oneIn(12) && !shape.Plain.IsReference:
		return head, script.Value{}
	}
	switch {
	case !shape.IsPointer():
		return head, v.newNumberOrHandle(head, shape)
	case shape.IsCallback():
		if callbacks := v.Callbacks(shape); len(callbacks) > 0 {
			return head, script.Value{Function: callbacks[v.below(1+v.below(len(callbacks)))].Name}
		}
		return head, script.Value{}
	}
	isMade := len(v.makers[shape.Target.Key]) > 0 && !shape.Target.IsNumber() && shape.Target.Key != "void"
	if isShared := isMade || shape.Target.IsRecord(); !v.Rows && (isShared && !v.oneIn(4) || v.oneIn(6)) {
		if place := v.placeOf(head, shape); place != nil {
			return head, script.Value{Ref: place}
		}
	}
	if depth >= deepestValue {
		return head, script.Value{}
	}
	if isMade || shape.Target.IsRecord() && v.oneIn(2) {
		head = v.withSource(head, shape, depth)
		if place := v.placeOf(head, shape); place != nil || isMade {
			return head, script.Value{Ref: place}
		}
	}
	return v.newObject(head, shape, depth)
}

// newNumberOrHandle at times passes on an earlier result of the same named type.
func (v *varier) newNumberOrHandle(head script.Script, shape *script.Shape) script.Value {
	if !v.Rows && v.oneIn(16) {
		for _, variable := range slices.Backward(v.variables(head)) {
			if variable.Declared.Name == shape.Declared.Name && variable.Key == shape.Key && shape.Choices == nil {
				return script.Value{Ref: &script.Place{Variable: variable.ID}}
			}
		}
	}
	return script.Value{Bits: v.newNumber(shape)}
}

// placeOf returns a pointer that is at hand, mostly a late one, or nil.
func (v *varier) placeOf(head script.Script, shape *script.Shape) *script.Place {
	const tries = 8
	variables := slices.DeleteFunc(slices.Clone(v.variables(head)), func(variable script.Variable) bool { return !variable.IsPointer() })
	for try := 0; try < tries && len(variables)+len(v.Globals) > 0; try++ {
		var place script.Place
		var pointer *script.Shape
		if len(variables) == 0 || len(v.Globals) > 0 && v.oneIn(4) {
			global := pick(v.worker, v.Globals)
			if global.OfStub {
				continue
			}
			place.Global, pointer = global.Name, global.Pointer
		} else {
			variable := variables[len(variables)-1-v.below(1+v.below(len(variables)))]
			place.Variable, pointer = variable.ID, variable.Shape
		}
		for len(place.Hops) < 3 && pointer != nil && (!shape.Accepts(pointer) || v.oneIn(4)) {
			place, pointer = v.hopFrom(place, pointer.Target)
		}
		if pointer != nil && shape.Accepts(pointer) {
			return &place
		}
	}
	return nil
}

// hopFrom goes to one of the pointers in what a place points to. The shape is nil if it has none.
func (v *varier) hopFrom(place script.Place, target *script.Shape) (script.Place, *script.Shape) {
	chosen, seen := 0, 0
	for index := range target.Leaves[:min(len(target.Leaves), 64)] {
		if leaf := &target.Leaves[index]; leaf.IsPointer() && !leaf.Unseen {
			if seen++; v.oneIn(seen) {
				chosen = index
			}
		}
	}
	if seen == 0 {
		return place, nil
	}
	return place.Then(script.Hop{Leaf: chosen}), target.Leaves[chosen].Shape
}

// withSource appends steps that give a pointer of some shape, or that set up an object for it.
func (v *varier) withSource(head script.Script, shape *script.Shape, depth int) script.Script {
	key := shape.Target.Key
	switch makers, users := v.makers[key], v.users[key]; {
	case len(v.sources[key]) > 0 && !v.oneIn(3):
		return slices.Concat(head, pick(v.worker, v.sources[key]))
	case len(makers) > 0:
		return v.withCallAt(head, pick(v.worker, makers), depth+1)
	case len(users) > 0:
		return v.withCallAt(head, pick(v.worker, users), depth+1)
	}
	return head
}

func (v *varier) newObject(head script.Script, pointer *script.Shape, depth int) (script.Script, script.Value) {
	target := pointer.Target
	if target.Opaque || target.Size > lab.LargestObject {
		return head, script.Value{}
	}
	object := &script.Object{ID: v.newID()}
	if target.IsByte() {
		object.Data = v.newBytes(target)
		return head, script.Value{Object: object}
	}
	count := 1
	if !pointer.ByValue && (target.Const && !target.IsRecord() || v.oneIn(4)) {
		count += v.below(8)
	}
	object.Data = make([]byte, min(count, lab.LargestObject/target.Size)*target.Size)
	isInput := target.Const || pointer.ByValue || v.oneIn(2)
	for base := 0; base < len(object.Data) && isInput; base += target.Size {
		for index := range target.Leaves[:min(len(target.Leaves), 32)] {
			leaf := &target.Leaves[index]
			for item := 0; item < min(leaf.Count(), 16) && !leaf.Fixed; item++ {
				if offset := base + leaf.Offset + item*leaf.Size; leaf.IsPointer() {
					var value script.Value
					head, value = v.newValue(head, leaf.Shape, nil, depth+1)
					object.SetPointer(offset, value)
				} else if leaf.Choices != nil || !v.oneIn(3) {
					leaf.Put(object.Data[offset:], v.newNumber(leaf.Shape))
				}
			}
		}
	}
	return head, script.Value{Object: object}
}

// withWrite appends a step that sets a global or, where that is allowed, a field.
func (v *varier) withWrite(head script.Script) script.Script {
	var roots []script.Place
	var shapes []*script.Shape
	for _, global := range v.Globals {
		roots, shapes = append(roots, script.Place{Global: global.Name}), append(shapes, global.Pointer)
	}
	for _, variable := range v.variables(head) {
		if variable.IsPointer() && variable.Target.IsRecord() && (v.Pokes || variable.Object != nil) {
			roots, shapes = append(roots, script.Place{Variable: variable.ID}), append(shapes, variable.Shape)
		}
	}
	if len(roots) == 0 {
		return head
	}
	index := v.below(len(roots))
	target := shapes[index].Target
	if len(target.Leaves) == 0 || target.Const {
		return head
	}
	hop := script.Hop{Leaf: v.below(len(target.Leaves))}
	for tries := 0; target.Leaves[hop.Leaf].Fixed && tries < len(target.Leaves); tries++ {
		hop.Leaf = (hop.Leaf + 1) % len(target.Leaves)
	}
	leaf := &target.Leaves[hop.Leaf]
	hop.Item = v.below(leaf.Count())
	head, value := v.newValue(head, leaf.Shape, nil, deepestValue)
	place := roots[index].Then(hop)
	return append(slices.Clip(head), &script.Step{Set: &place, Args: []script.Value{value}})
}

// withScarceHeap appends steps that hand the code the test's own allocator, and that may let it fail soon.
func (v *varier) withScarceHeap(head script.Script) script.Script {
	index := slices.IndexFunc(v.Stubs, func(f *script.Function) bool { return f.Stub == script.Allocator })
	if index < 0 {
		return head
	}
	allocator := v.Stubs[index]
	usesIt := func(step *script.Step) bool {
		return slices.ContainsFunc(v.Slots(step), func(slot script.Slot) bool { return slot.Function == allocator.Name })
	}
	if !slices.ContainsFunc(v.prefix, usesIt) && !slices.ContainsFunc(head, usesIt) && len(v.installers) > 0 {
		head = append(slices.Clip(head), pick(v.worker, v.installers))
	}
	if v.oneIn(4) {
		return head
	}
	failsIn := &script.Place{Global: allocator.State.Name, Hops: []script.Hop{{}}}
	return append(slices.Clip(head), &script.Step{Set: failsIn, Args: []script.Value{{Bits: uint64(1 + v.below(1+v.below(8)))}}})
}

// findInstallers makes a call of each function whose parameters are only the two halves of an allocator.
func (c *Corpus) findInstallers() {
	half := func(shape *script.Shape) (value script.Value) {
		for _, f := range c.Stubs {
			if shape.IsCallback() && (f.Stub == script.Allocator || f.Stub == script.Releaser) && script.KeyOf(f.Type) == shape.Target.Key {
				value.Function = f.Name
			}
		}
		return value
	}
	for _, f := range c.Public {
		step, halves := &script.Step{Call: f.Name, Result: 1 << 29}, 0
		for i, parameter := range f.Parameters {
			value := half(parameter.Shape)
			if halves += min(len(value.Function), 1); parameter.IsPointer() && parameter.Target.IsRecord() && !parameter.Target.Opaque {
				value.Object = &script.Object{ID: step.Result + script.ID(i) + 1, Data: make([]byte, parameter.Target.Size)}
				for _, leaf := range parameter.Target.Leaves {
					value.Object.SetPointer(leaf.Offset, half(leaf.Shape))
				}
				halves += len(value.Object.Pointers)
			}
			step.Args = append(step.Args, value)
		}
		if halves >= 2 && halves >= len(f.Parameters) {
			c.installers = append(c.installers, step)
		}
	}
}
