package lab

import (
	"bytes"
	"cmp"
	"context"
	"slices"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/source"
)

// Recording is the calls that an existing test makes of the user's code, as a script that does the same.
type Recording struct {
	Script script.Script
	// Origins has one for each step.
	Origins []Origin
}

// Origin is where a call was made.
type Origin struct {
	Caller string
	At     source.Position
}

// The limits of a recording.
const (
	mostCalls         = 16_000
	mostBytes         = 4 << 20
	longestRecording  = 1 << 30
	mostRecentlyKnown = 24
	mostWork          = 200e6
)

// recorder follows a test. It stops at each call into the user's code from outside it, and at its return.
type recorder struct {
	*Subject
	engine    *engine.Engine
	hook      engine.Hook
	callables map[ir.Address]*script.Function
	returns   map[ir.Address]bool

	steps []recordedStep
	// known are the latest variables, oldest first, and globals what those held when the test last had control.
	known   []*known
	globals []*known
	lastID  script.ID
	bytes   int
	// beyond has, for an object whose length nothing tells, all that could be part of it.
	beyond map[script.ID][]byte

	// The call under way.
	callee          *script.Function
	returnTo, stack ir.Address
	current         recordedStep
	stubbed         *script.Function
	stubReturn      ir.Address
}

type recordedStep struct {
	*script.Step
	site   ir.Address
	result uint64
}

// known is a variable, with the bytes that it pointed to when the last call returned.
type known struct {
	place script.Place
	span
	shape    *script.Shape
	isObject bool
	contents []byte
}

const slotInside = machine.FirstCampaignSlot

// Record runs a test. Of its calls, it keeps those that do on a bench as they did there.
func (b *Bench) Record(ctx context.Context, boot func() (machine.Machine, error)) (*Recording, error) {
	m, err := boot()
	if err != nil {
		return nil, err
	}
	defer m.Close()
	r := &recorder{
		Subject: b.Subject, engine: m.Engine(), callables: map[ir.Address]*script.Function{},
		returns: map[ir.Address]bool{}, beyond: map[script.ID][]byte{},
	}
	for f := range b.passing {
		if other := r.callables[f.Address&^1]; b.Function(f.Name) == f && !f.OfLibrary && f.Further == "" && (other == nil || f.Name < other.Name) {
			r.callables[f.Address&^1] = f
		}
	}
	r.hook = engine.Hook{Order: machine.OrderDebugger, BeforeInstruction: r.instrument}
	r.engine.AddHook(&r.hook)
	for r.engine.Count() < longestRecording && len(r.steps) < mostCalls && r.bytes < mostBytes && ctx.Err() == nil {
		if stop := m.Run(r.engine.Count() + 1<<24); stop.Hook == &r.hook {
			r.attend()
		} else if stop.Final() {
			break
		}
	}
	return r.replay(b), ctx.Err()
}

func (r *recorder) instrument(t *engine.Translation, in *engine.Instruction) {
	switch f := r.callables[in.Address]; {
	case r.returns[in.Address], f != nil && f.Stub == script.StandIn:
		t.Break(ir.None)
	case f != nil:
		t.If(t.Compare(ir.Equal, t.Get(slotInside), t.Const(0)), func() { t.Break(ir.None) })
	}
}

func (r *recorder) await(pointer ir.Address) ir.Address {
	if address := pointer &^ 1; !r.returns[address] {
		r.returns[address] = true
		r.engine.Invalidate(address, 1)
	}
	return pointer &^ 1
}

func (r *recorder) attend() {
	cpu := r.engine.CPU
	if r.stubbed != nil && cpu.PC() == r.stubReturn {
		r.noteStubResult()
	}
	if r.callee != nil && cpu.PC() == r.returnTo && cpu.StackPointer() == r.stack {
		r.finishCall()
	}
	switch f := r.callables[cpu.PC()]; {
	case f == nil:
	case f.Stub == script.StandIn && r.callee != nil && f.Result.IsNumber():
		r.stubbed, r.stubReturn = f, r.await(cpu.ReturnAddress())
	case f.Stub == script.NoStub && r.callee == nil:
		r.beginCall(f)
	}
}

// noteStubResult sets ahead of the call what the test's own function has returned during it.
func (r *recorder) noteStubResult() {
	result := script.Value{Bits: r.stubbed.Result.Wrap(r.passing[r.stubbed].numbers.Result(r.engine))}
	place := &script.Place{Global: r.stubbed.State.Name, Hops: []script.Hop{{}}}
	isAgain := len(r.steps) > 0 && r.steps[len(r.steps)-1].Set != nil && r.steps[len(r.steps)-1].Set.Global == place.Global
	if r.stubbed = nil; !isAgain {
		r.steps = append(r.steps, recordedStep{Step: &script.Step{Set: place, Args: []script.Value{result}}})
	}
}

func (r *recorder) beginCall(f *script.Function) {
	cpu := r.engine.CPU
	if f.Family != nil {
		format, _ := readText(r.engine.Memory, ir.Address(r.passing[f].argument(r.engine, len(f.Parameters)-1)), longestText)
		f = cmp.Or(r.Fitting(f, []byte(format)), f)
	}
	passing := r.passing[f]
	r.callee, r.returnTo, r.stack, cpu.State[slotInside] = f, r.await(cpu.ReturnAddress()), cpu.StackPointer(), 1
	r.noteChanges()
	step := &script.Step{Call: f.Name}
	for i, parameter := range f.Parameters {
		count := parameter.Items
		if parameter.Length >= 0 {
			count = int(min(passing.argument(r.engine, parameter.Length), LargestObject))
		}
		if parameter.ByValue {
			object := &script.Object{ID: r.newID(), Data: make([]byte, parameter.Target.Size)}
			step.Args = append(step.Args, r.captureFields(object, parameter.Target, passing.record(r.engine, i, len(object.Data)), 0))
			continue
		}
		value := passing.argument(r.engine, i)
		if global := parameter.Global; global != nil && parameter.IsPointer() {
			value = uint64(global.Address)
		} else if global != nil {
			value = r.engine.Memory.Peek(global.Address, ir.Address(parameter.Size))
		}
		step.Args = append(step.Args, r.capture(parameter.Wrap(value), parameter.Shape, count, 0))
	}
	step.Result = r.newID()
	r.current = recordedStep{Step: step, site: r.returnTo - 1}
}

func (r *recorder) finishCall() {
	f := r.callee
	r.callee, r.stubbed, r.engine.CPU.State[slotInside] = nil, nil, 0
	if f.Result.Kind != ctype.Void && !f.Result.ByValue {
		r.current.result = f.Result.Wrap(r.passing[f].numbers.Result(r.engine))
	}
	if address := ir.Address(r.current.result); f.Result.IsPointer() && address != 0 && !f.Result.IsCallback() {
		r.remember(&known{place: script.Place{Variable: r.current.Result}, span: span{address, r.extent(address, f.Result.Target)}, shape: f.Result})
	}
	r.steps = append(r.steps, r.current)
	for _, list := range [][]*known{r.known, r.globals} {
		for _, variable := range list {
			variable.contents = r.read(variable.span)
		}
	}
}

func (r *recorder) newID() script.ID {
	r.lastID++
	return r.lastID
}

func (r *recorder) remember(variable *known) {
	variable.contents = r.read(variable.span)
	r.known = append(r.known[max(len(r.known)-mostRecentlyKnown, 0):], variable)
}

// read returns as much as is mapped.
func (r *recorder) read(at span) []byte {
	if fault := r.engine.Memory.Check(at.start, at.size, memory.Read); fault != nil {
		at.size = min(fault.Address-at.start, at.size-1)
	}
	data := make([]byte, at.size)
	r.engine.Memory.Inspect(at.start, data)
	return data
}

// extent is the size of one element, or of a string.
func (r *recorder) extent(address ir.Address, target *script.Shape) ir.Address {
	if text, ended := readText(r.engine.Memory, address, LargestObject); ended && target.IsByte() && (target.IsChar() || isPrintable(text)) {
		return ir.Address(len(text) + 1)
	}
	return ir.Address(min(target.Size, LargestObject))
}

func isPrintable(text string) bool {
	return !slices.ContainsFunc([]byte(text), func(c byte) bool { return c < '\t' || c > '~' })
}

// noteChanges makes steps of what the test itself has written to globals. It forgets the variables that it has written to.
func (r *recorder) noteChanges() {
	if r.Rows {
		return
	}
	if r.globals == nil {
		for _, global := range r.Globals {
			if at := (span{global.Address, ir.Address(min(global.Pointer.Target.Size, LargestObject))}); !global.OfStub {
				first := r.start.bytesAt(at)
				r.globals = append(r.globals, &known{script.Place{Global: global.Name}, at, global.Pointer, true, first})
			}
		}
	}
	for _, global := range r.globals {
		r.noteWrites(global, 256)
	}
	for _, variable := range slices.Clone(r.known) {
		const mostWrites = 2 // more than that is another variable at the same address
		if !bytes.Equal(r.read(variable.span), variable.contents) && (variable.isObject || !r.noteWrites(variable, mostWrites)) {
			r.known = slices.DeleteFunc(r.known, func(other *known) bool { return other == variable })
		}
	}
}

func (s *State) bytesAt(at span) []byte {
	data := make([]byte, at.size)
	for i := range data {
		address := at.start + ir.Address(i)
		data[i] = s.machine.Engine().Memory.Page(address)[address%memory.PageSize]
	}
	return data
}

// noteWrites reports whether it could make steps of all of them.
func (r *recorder) noteWrites(variable *known, most int) bool {
	now, target := r.read(variable.span), variable.shape.Target
	if bytes.Equal(now, variable.contents) || len(now) < target.Size || len(variable.contents) < target.Size {
		return false
	}
	var writes []recordedStep
	for index := range target.Leaves {
		leaf := &target.Leaves[index]
		for item := range leaf.Count() {
			offset := leaf.Offset + item*leaf.Size
			if value := leaf.Get(now[offset:]); value != leaf.Get(variable.contents[offset:]) && len(writes) <= most {
				place := variable.place.Then(script.Hop{Leaf: index, Item: item})
				writes = append(writes, recordedStep{Step: &script.Step{Set: &place, Args: []script.Value{r.capture(value, leaf.Shape, 0, deepest)}}})
			}
		}
	}
	if len(writes) > most || !variable.isObject && !target.IsRecord() {
		return false
	}
	r.steps, variable.contents = append(r.steps, writes...), now
	return true
}

// capture spells a value. count is the length of what it points to, or 0 if that is not known.
func (r *recorder) capture(value uint64, shape *script.Shape, count, depth int) script.Value {
	switch {
	case !shape.IsPointer():
		return script.Value{Bits: value}
	case value == 0:
		return script.Value{}
	case shape.IsCallback():
		return r.captureCallback(ir.Address(value), shape)
	}
	if ref, found := r.refer(ir.Address(value), shape, count); found && !r.Rows {
		return ref
	}
	if shape.Target.Opaque || depth >= deepest {
		return script.Value{}
	}
	return r.captureObject(ir.Address(value), shape, count, depth)
}

func (r *recorder) captureCallback(pointer ir.Address, shape *script.Shape) (value script.Value) {
	for _, f := range r.Callbacks(shape) {
		if f.Address == pointer || f.Stub != script.NoStub && value.Function == "" {
			value.Function = f.Name
		}
	}
	return value
}

// refer finds a pointer among the variables, the latest first.
func (r *recorder) refer(address ir.Address, shape *script.Shape, count int) (script.Value, bool) {
	for _, variable := range slices.Backward(slices.Concat(r.globals, r.known)) {
		isBytes := shape.Target.IsByte() && variable.shape.Target.IsByte()
		isWithin := variable.holds(address, ir.Address(count*shape.Target.Size)) && (address < variable.end() || isBytes && !variable.shape.Target.IsChar())
		fits := shape.Accepts(variable.shape) || isBytes && (shape.Target.Const || !variable.shape.Target.Const) || address > variable.start
		isLiteral := variable.isObject && variable.shape.Target.Const && variable.place.Variable < r.firstOfCall()
		if isWithin && !isLiteral && (fits || variable.place.Global != "") {
			return script.Value{Ref: &variable.place, Bits: uint64(address - variable.start)}, true
		}
		if place, found := r.findPath(variable, address, shape); found {
			return script.Value{Ref: &place}, true
		}
	}
	return script.Value{}, false
}

// firstOfCall returns the lowest id that the call under way has given.
func (r *recorder) firstOfCall() script.ID {
	if r.current.Step == nil {
		return 0
	}
	return r.current.Result + 1
}

// findPath looks for the shortest way from a variable of an earlier call to a pointer.
func (r *recorder) findPath(from *known, wanted ir.Address, shape *script.Shape) (script.Place, bool) {
	type node struct {
		place   script.Place
		address ir.Address
		target  *script.Shape
	}
	if from.place.Global == "" && from.place.Variable >= r.firstOfCall() {
		return script.Place{}, false
	}
	nodes := []node{{from.place, from.start, from.shape.Target}}
	for next := 0; next < min(len(nodes), mostVisits); next++ {
		at := nodes[next]
		if at.target.IsNumber() || len(at.place.Hops) >= deepest || r.engine.Memory.Check(at.address, ir.Address(at.target.Size), memory.Read) != nil {
			continue
		}
		for index := range at.target.Leaves {
			leaf := &at.target.Leaves[index]
			if !leaf.IsPointer() || leaf.Unseen {
				continue
			}
			pointer := ir.Address(r.engine.Memory.Peek(at.address+ir.Address(leaf.Offset), ir.Address(leaf.Size)))
			if pointer == wanted && shape.Accepts(leaf.Shape) {
				return at.place.Then(script.Hop{Leaf: index}), true
			}
			if pointer >= r.nullZone() && !slices.ContainsFunc(nodes, func(n node) bool { return n.address == pointer }) {
				nodes = append(nodes, node{at.place.Then(script.Hop{Leaf: index}), pointer, leaf.Target})
			}
		}
	}
	return script.Place{}, false
}

func (r *recorder) captureObject(address ir.Address, shape *script.Shape, count, depth int) script.Value {
	target := shape.Target
	size := min(cmp.Or(ir.Address(count*target.Size), r.extent(address, target)), LargestObject)
	raw := r.read(span{address, size})
	if raw = raw[:len(raw)/target.Size*target.Size]; len(raw) == 0 {
		return script.Value{}
	}
	object := &script.Object{ID: r.newID(), Data: make([]byte, len(raw))}
	if target.IsConstChar() && raw[len(raw)-1] != 0 {
		object.Data = append(object.Data, 0) // as its literal has
	}
	r.bytes += len(raw)
	r.remember(&known{place: script.Place{Variable: object.ID}, span: span{address, ir.Address(len(raw))}, shape: shape, isObject: true})
	if !target.IsRecord() && !slices.ContainsFunc(target.Leaves, func(l script.Leaf) bool { return l.IsPointer() }) {
		copy(object.Data, raw)
		r.beyond[object.ID] = r.read(span{address, min(size+2048, LargestObject)})
		return script.Value{Object: object}
	}
	return r.captureFields(object, target, raw, depth)
}

func (r *recorder) captureFields(object *script.Object, target *script.Shape, raw []byte, depth int) script.Value {
	for base := 0; base < len(raw); base += target.Size {
		for index := range target.Leaves {
			leaf := &target.Leaves[index]
			for offset := base + leaf.Offset; offset < base+leaf.Offset+leaf.Count()*leaf.Size && !leaf.Fixed; offset += leaf.Size {
				if value := r.capture(leaf.Get(raw[offset:]), leaf.Shape, 0, depth+1); leaf.IsPointer() {
					object.SetPointer(offset, value)
				} else {
					leaf.Put(object.Data[offset:], value.Bits)
				}
			}
		}
	}
	return script.Value{Object: object}
}

// replay drops the steps that go otherwise on a bench. An object that proves too short gets more of its bytes.
func (r *recorder) replay(b *Bench) *Recording {
	recording := &Recording{}
	b.Patience = LongestCall
	b.Reset(0)
	limit := b.Work + mostWork
	for _, step := range r.steps {
		if b.Work > limit {
			break
		}
		if slices.Contains(r.SetUp, step.Call) {
			continue
		}
		before := b.Save()
		outcome := b.Step(step.Step)
		for outcome == Strayed && b.Overrun != nil && r.lengthen(b.Overrun, step.Step) {
			b.Load(before)
			outcome = b.Step(step.Step)
		}
		if outcome != Returned || !r.agrees(step, b.Results) {
			b.Load(before)
			continue
		}
		recording.Script, recording.Origins = append(recording.Script, step.Step), append(recording.Origins, r.originOf(step.site))
	}
	return recording
}

func (r *recorder) lengthen(object *script.Object, step *script.Step) bool {
	for _, slot := range r.Slots(step) {
		if slot.Object != object {
			continue
		}
		beyond, unit := r.beyond[object.ID], slot.Target.Size
		size := min(2*len(object.Data), LargestObject) / unit * unit
		if beyond != nil {
			size = min(size, len(beyond)/unit*unit)
		}
		if size <= len(object.Data) {
			return false
		}
		object.Resize(size)
		copy(object.Data, beyond)
		return true
	}
	return false
}

func (r *recorder) agrees(step recordedStep, results []uint64) bool {
	f := r.Function(step.Call)
	if f != nil && f.Result.IsPointer() {
		return f.Result.ByValue || (results[0] == 0) == (step.result == 0)
	}
	return f == nil || results[0] == step.result
}

func (r *recorder) originOf(site ir.Address) (origin Origin) {
	if object, linked, found := machine.Locate(r.mappings, site); found && r.Call == nil {
		origin.At, _ = object.Position(linked)
		if f := object.FunctionAt(linked); f != nil {
			origin.Caller = f.SourceName()
		}
		if frames := object.Frames(linked); len(frames) > 0 {
			origin.Caller = frames[0].Name
		}
	}
	return origin
}
