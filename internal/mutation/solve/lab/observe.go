package lab

import (
	"bytes"
	"hash/crc32"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
)

// How much of what a pointer leads to is looked at.
const (
	mostVisits  = 48
	deepest     = 6
	mostItems   = 4096
	mostRecords = 32
	longestText = 4096
)

// walker goes through all that a test can see after a step: the result, what the arguments point to, and the globals.
type walker struct {
	*Bench
	digest uint64
	// checks are gathered only if that is asked for.
	gathers bool
	checks  []script.Check
	hops    []script.Hop
	root    script.Place
	result  script.ID
	visited []visit
	// pending are the objects that pointers have led to.
	pending []int
	data    []byte
}

type visit struct {
	address ir.Address
	place   script.Place
}

// Digest stands for the checks of the step that has just returned, and for the results of all its calls.
func (b *Bench) Digest(step *script.Step) uint64 {
	w := b.walk(step, false)
	if f := b.Function(step.Call); f != nil && f.Result.IsNumber() {
		for _, result := range b.Results {
			w.mix(result)
		}
	}
	return w.digest
}

// Checks returns all that a test could say after the step that has just returned, the most direct first.
func (b *Bench) Checks(step *script.Step) []script.Check { return b.walk(step, true).checks }

// ChecksOfGlobals returns all that a test could say of them at any time.
func (b *Bench) ChecksOfGlobals() []script.Check { return b.Checks(&script.Step{}) }

func (b *Bench) walk(step *script.Step, gathers bool) *walker {
	w := &b.walker
	*w = walker{Bench: b, gathers: gathers, result: step.Result, hops: w.hops[:0], visited: w.visited[:0], pending: w.pending[:0], data: w.data}
	if step.Set != nil {
		return w
	}
	if f := b.Function(step.Call); f != nil && (f.Result.IsNumber() || f.Result.IsPointer() && !f.Result.ByValue) {
		w.root = script.Place{Variable: step.Result}
		w.value(b.variables[len(b.variables)-1].value, f.Result)
	}
	step.Touches(func(id script.ID, _ bool) { w.follow(script.Place{Variable: id}) })
	for _, global := range b.Globals {
		if !global.Pointer.Target.Const {
			w.follow(script.Place{Global: global.Name})
		}
	}
	for i := 0; i < len(w.pending); i++ {
		w.follow(script.Place{Variable: b.variables[w.pending[i]].id})
	}
	return w
}

func (w *walker) follow(root script.Place) {
	if value, shape := w.valueAt(&root); shape != nil && shape.IsPointer() && value != 0 {
		w.root = root
		w.pointee(ir.Address(value), shape.Target)
	}
}

func (w *walker) mix(value uint64) {
	w.digest = (w.digest ^ value ^ w.digest>>29) * 0x9e3779b97f4a7c15
	w.digest++
	w.Work += 12
}

func (w *walker) here() script.Place {
	place := w.root
	if w.gathers {
		place.Hops = slices.Clone(w.hops)
	}
	return place
}

func (w *walker) note(check script.Check) {
	w.mix(check.Want<<3 ^ check.Want>>61 ^ uint64(check.Relation))
	if w.gathers {
		check.Place = w.here()
		w.checks = append(w.checks, check)
		w.Work += 100
	}
}

func (w *walker) value(value uint64, shape *script.Shape) {
	address := ir.Address(value)
	switch {
	case !shape.IsPointer() || value == 0:
		w.note(script.Check{Want: value})
		return
	case shape.IsCallback():
		w.note(script.Check{Relation: script.NotNull})
		return
	case !w.isUsable(address, 0):
		return
	}
	w.note(script.Check{Relation: script.NotNull})
	if found := w.blockAt(address); found != nil && found.object != nil {
		w.note(script.Check{Relation: script.PointsAt, Other: script.Place{Variable: found.object.ID}, Want: uint64(address - found.start)})
		w.mix(uint64(found.variable))
		if !slices.Contains(w.pending, found.variable) {
			w.pending = append(w.pending, found.variable)
		}
		return
	}
	w.noteAlias(address, shape)
	if len(w.hops) < deepest && shape.Target.Kind != ctype.Void {
		w.pointee(address, shape.Target)
	}
}

// noteAlias says which earlier result, or which place that has been seen, points to the same structure.
func (w *walker) noteAlias(address ir.Address, shape *script.Shape) {
	if shape.Target.IsChar() && !w.isTransient(address) { // a linker may merge equal strings
		return
	}
	for i := range w.variables {
		v := &w.variables[i]
		isItself := len(w.hops) == 0 && v.id == w.root.Variable
		if v.shape.IsPointer() && ir.Address(v.value) == address && !isItself {
			w.note(script.Check{Relation: script.PointsAt, Other: script.Place{Variable: v.id}})
			w.mix(uint64(i))
			return
		}
	}
	if index := slices.IndexFunc(w.visited, func(v visit) bool { return v.address == address }); index >= 0 {
		w.note(script.Check{Relation: script.PointsAt, Other: w.visited[index].place})
		w.mix(uint64(index))
	}
}

func (w *walker) pointee(address ir.Address, target *script.Shape) {
	isKnown := slices.ContainsFunc(w.visited, func(v visit) bool { return v.address == address })
	if isKnown || len(w.visited) >= mostVisits || len(target.Leaves) == 0 || !w.isUsable(address, ir.Address(target.Size)) {
		return
	}
	w.visited = append(w.visited, visit{address, w.here()})
	found, count := w.blockAt(address), 1
	if found != nil && w.isTransient(address) {
		count = int(found.end()-address) / target.Size
	}
	isObject := found != nil && found.object != nil
	switch {
	case isObject && w.variables[found.variable].shape.ByValue && w.root.Variable != w.result: // the callee had a copy
	case isObject && target.Const && !target.IsRecord() && !target.IsPointer():
	case target.IsChar() && w.text(address, script.Spells) && !isObject:
	case len(target.Leaves) == 1 && target.Leaves[0].Size == target.Size && target.Leaves[0].BitSize == 0 && !target.Leaves[0].IsPointer():
		w.numbers(address, &target.Leaves[0], count, func(i int) script.Hop { return script.Hop{Element: i} })
	default:
		if !isObject && found != nil && int(found.size)%target.Size != 0 {
			count = 1 // something else lies behind it
		}
		for element := range min(count, mostRecords) {
			for index := range target.Leaves {
				w.leaf(address+ir.Address(element*target.Size), &target.Leaves[index], script.Hop{Element: element, Leaf: index})
			}
		}
	}
}

func (w *walker) leaf(base ir.Address, leaf *script.Leaf, hop script.Hop) {
	address := base + ir.Address(leaf.Offset)
	if leaf.Unseen {
		return
	}
	if leaf.Items > 0 && !leaf.IsPointer() {
		if w.hops = append(w.hops, hop); leaf.IsChar() {
			if _, ended := w.textAt(address, leaf.Items); ended {
				w.text(address, script.ArraySpells)
			}
		}
		w.hops = w.hops[:len(w.hops)-1]
		w.numbers(address, leaf, leaf.Items, func(i int) script.Hop { return script.Hop{Element: hop.Element, Leaf: hop.Leaf, Item: i} })
		return
	}
	for hop.Item = 0; hop.Item < min(leaf.Count(), mostRecords); hop.Item++ {
		w.hops = append(w.hops, hop)
		w.value(w.load(address+ir.Address(hop.Item*leaf.Size), leaf), leaf.Shape)
		w.hops = w.hops[:len(w.hops)-1]
	}
}

func (w *walker) numbers(address ir.Address, leaf *script.Leaf, count int, hopTo func(int) script.Hop) {
	switch count = min(count, mostItems); {
	case leaf.Unseen:
	case w.gathers:
		for i := range count {
			w.hops = append(w.hops, hopTo(i))
			w.note(script.Check{Want: w.load(address+ir.Address(i*leaf.Size), leaf)})
			w.hops = w.hops[:len(w.hops)-1]
		}
	default:
		w.data = slices.Grow(w.data[:0], count*leaf.Size)[:count*leaf.Size]
		w.engine.Memory.Inspect(address, w.data)
		w.mix(uint64(crc32.ChecksumIEEE(w.data)))
		w.Work += uint64(len(w.data)) / 4
	}
}

// text reports whether there is a string at an address.
func (w *walker) text(address ir.Address, relation script.Relation) bool {
	text, ended := w.textAt(address, longestText)
	if ended {
		w.note(script.Check{Relation: relation, Text: []byte(text)})
		w.mix(uint64(crc32.ChecksumIEEE([]byte(text))))
	}
	return ended
}

// textAt reads no further than the block that the address is in.
func (b *Bench) textAt(address ir.Address, most int) (text string, ended bool) {
	if found := b.blockAt(address); found != nil && b.isTransient(address) {
		most = min(most, int(found.end()-address))
	}
	return readText(b.engine.Memory, address, most)
}

func readText(mem *memory.Memory, address ir.Address, most int) (text string, ended bool) {
	var chunk [64]byte
	var data []byte
	for len(data) < most {
		at := address + ir.Address(len(data))
		part := chunk[:min(most-len(data), len(chunk)-int(at%64))]
		if mem.Inspect(at, part) != nil {
			break
		}
		if end := bytes.IndexByte(part, 0); end >= 0 {
			return string(data) + string(part[:end]), true
		}
		data = append(data, part...)
	}
	return string(data), false
}

// Finding is what becomes of a check.
type Finding uint8

// The findings. A check is Unsafe if it would read what it must not.
const (
	Holds Finding = iota
	Fails
	Unsafe
)

// Evaluate makes a check. It also returns the same check as it would hold here, where there is one.
func (b *Bench) Evaluate(check *script.Check) (finding Finding, instead script.Check) {
	b.Work += 50
	instead = *check
	value, shape := b.valueAt(&check.Place)
	if check.Relation == script.ArraySpells {
		address, _ := b.locate(&check.Place)
		value = uint64(address)
	}
	holds := false
	switch {
	case shape == nil:
		return Unsafe, instead
	case shape.IsPointer() && value == 0:
		instead.Relation, instead.Want = script.Equals, 0
		if holds = check.Relation == script.Equals; check.Relation == script.Spells {
			return Unsafe, instead
		}
	case check.Relation == script.Equals && shape.IsPointer(), check.Relation == script.NotNull:
		holds, instead.Relation = check.Relation == script.NotNull, script.NotNull
	case check.Relation == script.Equals:
		holds, instead.Want = shape.Same(value, check.Want), value
	case check.Relation == script.PointsAt:
		other, found := b.valueAt(&check.Other)
		if found == nil || !b.isUsable(ir.Address(value), 0) { // freed memory may be handed out again
			return Unsafe, instead
		}
		if holds, instead.Want = value == other+check.Want, value-other; b.blockAt(ir.Address(value)) != b.blockAt(ir.Address(other)) {
			instead.Relation = script.NotNull
		}
	default:
		return b.compareText(ir.Address(value), check)
	}
	if holds {
		return Holds, instead
	}
	return Fails, instead
}

func (b *Bench) compareText(address ir.Address, check *script.Check) (Finding, script.Check) {
	instead := *check
	if !b.isUsable(address, 1) {
		return Unsafe, instead
	}
	text, ended := b.textAt(address, longestText)
	switch instead.Text = []byte(text); {
	case ended && bytes.Equal(instead.Text, check.Text):
		return Holds, instead
	case !ended && bytes.HasPrefix(check.Text, instead.Text):
		return Unsafe, instead
	}
	return Fails, instead
}
