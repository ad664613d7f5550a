// Package script is a test as data: a few calls with typed arguments, and checks of what they leave. It
// holds names and no addresses, so one script runs in every program that links the code, and can be written as C.
//
// Scripts share their steps. Whoever changes a step clones it first.
package script

import "slices"

// Script is steps that run in order, from the start of main.
type Script []*Step

// ID names a result or an object. Where two have the same, the later one is meant.
type ID uint32

// Step calls a function, or else gives a place the value of its one argument.
type Step struct {
	Call   string  `json:"call,omitempty"`
	Set    *Place  `json:"set,omitempty"`
	Args   []Value `json:"args,omitempty"`
	Result ID      `json:"result,omitempty"`
	// Again is how many more times the call is made.
	Again int `json:"again,omitempty"`
}

// Value is a number or a pointer. The zero value is 0, or NULL.
type Value struct {
	// Bits is a number, extended by its sign, or the bytes to add to Ref.
	Bits uint64 `json:"bits,omitempty"`
	// At most one of these is set: a new object, a pointer that is at hand, or a function's name.
	Object   *Object `json:"object,omitempty"`
	Ref      *Place  `json:"ref,omitempty"`
	Function string  `json:"function,omitempty"`
}

// Object is a variable of the test's own: an array of whatever the pointer to it points to.
type Object struct {
	ID   ID     `json:"id"`
	Data []byte `json:"data"`
	// Pointers are those in it that are not NULL.
	Pointers []Pointer `json:"pointers,omitempty"`
}

// Pointer is one within an object.
type Pointer struct {
	Offset int `json:"offset"`
	Value
}

// Place is an expression. It starts from a result, or from the address of an object or a global.
type Place struct {
	Variable ID     `json:"variable,omitempty"`
	Global   string `json:"global,omitempty"`
	Hops     []Hop  `json:"hops,omitempty"`
}

// Hop reads through a pointer: an item of a leaf, of an element of what is pointed to.
type Hop struct {
	Element int `json:"element,omitempty"`
	Leaf    int `json:"leaf,omitempty"`
	Item    int `json:"item,omitempty"`
}

// Then returns the place that lies a hop further.
func (p Place) Then(hop Hop) Place {
	p.Hops = append(slices.Clip(p.Hops), hop)
	return p
}

// Check is something that holds after a step.
type Check struct {
	Step     int
	Place    Place
	Relation Relation
	// Want is a number, or for PointsAt an offset from Other.
	Want  uint64
	Other Place
	Text  []byte
}

// Relation is what a check says of its place.
type Relation uint8

// The relations.
const (
	Equals Relation = iota
	NotNull
	PointsAt
	// Spells: it points to the string Text. ArraySpells: it is the first character of an array that holds Text.
	Spells
	ArraySpells
)

// IsPlain reports whether the value is a number or NULL.
func (v Value) IsPlain() bool { return v.Object == nil && v.Ref == nil && v.Function == "" }

// Clone returns a copy that shares no object.
func (v Value) Clone() Value {
	if v.Object != nil {
		v.Object = &Object{v.Object.ID, slices.Clone(v.Object.Data), slices.Clone(v.Object.Pointers)}
		for i := range v.Object.Pointers {
			v.Object.Pointers[i].Value = v.Object.Pointers[i].Clone()
		}
	}
	return v
}

// Clone returns a copy that shares no object.
func (s *Step) Clone() *Step {
	clone := *s
	clone.Args = make([]Value, len(s.Args))
	for i, arg := range s.Args {
		clone.Args[i] = arg.Clone()
	}
	return &clone
}

// SetPointer puts a pointer at an offset.
func (o *Object) SetPointer(offset int, value Value) {
	at, found := slices.BinarySearchFunc(o.Pointers, offset, func(p Pointer, offset int) int { return p.Offset - offset })
	if found {
		o.Pointers = slices.Delete(o.Pointers, at, at+1)
	}
	if !value.IsPlain() {
		o.Pointers = slices.Insert(o.Pointers, at, Pointer{offset, value})
	}
}

// Resize cuts the object to a size in bytes, or adds zeros.
func (o *Object) Resize(size int) {
	o.Data = append(o.Data[:min(size, len(o.Data))], make([]byte, max(size-len(o.Data), 0))...)
	o.Pointers = slices.DeleteFunc(o.Pointers, func(p Pointer) bool { return p.Offset >= size })
}

// With returns the script with another step at an index.
func (s Script) With(index int, step *Step) Script {
	changed := slices.Clone(s)
	changed[index] = step
	return changed
}

// Without returns the script less some steps.
func (s Script) Without(from, to int) Script { return slices.Concat(s[:from], s[to:]) }

// Touches tells of each variable that a step makes or uses.
func (s *Step) Touches(visit func(id ID, makes bool)) {
	var walk func(Value)
	walk = func(v Value) {
		if v.Ref != nil && v.Ref.Global == "" {
			visit(v.Ref.Variable, false)
		} else if v.Object != nil {
			visit(v.Object.ID, true)
			for _, pointer := range v.Object.Pointers {
				walk(pointer.Value)
			}
		}
	}
	walk(Value{Ref: s.Set})
	for _, arg := range s.Args {
		walk(arg)
	}
	if s.Result != 0 {
		visit(s.Result, true)
	}
}

// Slice returns the step at an index, after the earlier ones that share a variable with it, directly or not.
func (s Script) Slice(last int) (slice Script) {
	needed := map[ID]bool{}
	for i := last; i >= 0 && (i == last || len(needed) > 0); i-- {
		shares := i == last
		s[i].Touches(func(id ID, _ bool) { shares = shares || needed[id] })
		if !shares {
			continue
		}
		slice = append(slice, s[i])
		s[i].Touches(func(id ID, _ bool) { needed[id] = true })
		s[i].Touches(func(id ID, makes bool) {
			if makes {
				delete(needed, id)
			}
		})
	}
	slices.Reverse(slice)
	return slice
}

// Renumbered returns the same script with no id used twice.
func (s Script) Renumbered() (renumbered Script) {
	ids, last := map[ID]ID{}, ID(0)
	give := func(id ID) ID {
		last++
		ids[id] = last
		return last
	}
	follow := func(place *Place) *Place {
		if place == nil {
			return nil
		}
		return &Place{ids[place.Variable], place.Global, place.Hops}
	}
	var walk func(*Value)
	walk = func(v *Value) {
		if v.Ref = follow(v.Ref); v.Object != nil {
			v.Object.ID = give(v.Object.ID)
			for i := range v.Object.Pointers {
				walk(&v.Object.Pointers[i].Value)
			}
		}
	}
	for _, step := range s {
		step = step.Clone()
		step.Set = follow(step.Set)
		for i := range step.Args {
			walk(&step.Args[i])
		}
		if step.Set == nil {
			step.Result = give(step.Result)
		}
		renumbered = append(renumbered, step)
	}
	return renumbered
}

// CutAt returns the script up to a step, whose call is made so many more times.
func (s Script) CutAt(step, again int) Script {
	last := *s[step]
	last.Again = again
	return s[:step+1].With(step, &last)
}
