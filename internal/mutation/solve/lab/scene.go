package lab

import (
	"slices"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/mutation/prove"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/program"
)

// mostUnknowns bounds the numbers that the solver may choose.
const mostUnknowns = 48

// Staging is a call that is about to begin, for the solver. It is good until the bench does anything else.
type Staging struct {
	*prove.Scene
	// writes and step are what the call is made of. setters give the free fields their values there.
	writes  script.Script
	step    *script.Step
	setters []func(bits uint64)
}

// Steps returns the call with other values in its free fields, after those steps that set globals.
func (s *Staging) Steps(values []uint64) script.Script {
	for i, set := range s.setters {
		set(values[i])
	}
	return append(s.writes, s.step)
}

// Stage lays out a call, or returns nil if it has nothing to choose.
func (b *Bench) Stage(step *script.Step) *Staging {
	s := &Staging{step: step.Clone()}
	s.step.Again = 0
	f, firstObject := b.Function(step.Call), len(b.objectBlocks)
	if f == nil || f.Result.ByValue || !b.realiseArguments(f, s.step) {
		return nil
	}
	b.enter(f, 0)
	s.Scene = &prove.Scene{
		State: slices.Clone(b.engine.CPU.State[:ir.CPUSlots]),
		Read:  func(address ir.Address, into []byte) bool { return b.engine.Memory.Inspect(address, into) == nil },
		Locate: func(address ir.Address) (*program.Object, ir.Address, bool) {
			return machine.Locate(b.mappings, address)
		},
	}
	if f.Result.IsNumber() {
		s.Result = []prove.Field{{Slot: b.passing[f].numbers.ResultSlot(), Size: f.Result.Size}}
	}
	b.freeArguments(s, f)
	for _, object := range b.objectBlocks[firstObject:] {
		if !b.variables[object.variable].shape.ByValue {
			b.freeObject(s, &object)
		}
	}
	for _, part := range slices.Concat(b.objectBlocks, b.blocks) {
		if at := (objfile.Range{Start: part.start, End: part.end()}); !part.freed {
			s.Objects, s.Visible = append(s.Objects, at), append(s.Visible, at)
		}
	}
	for _, global := range b.Globals {
		if !global.OfStub {
			b.freeGlobal(s, global)
		}
	}
	if len(s.Free) == 0 {
		return nil
	}
	return s
}

func (s *Staging) free(field prove.Field, shape *script.Shape, set func(bits uint64)) {
	if len(s.Free) == mostUnknowns {
		return
	}
	field.Size, field.Choices = shape.Size, shape.Choices
	if shape.Kind == ctype.Float {
		field.Kind = prove.Float
	} else if shape.Signed {
		field.Kind = prove.Signed
	}
	s.Free, s.setters = append(s.Free, field), append(s.setters, func(bits uint64) { set(shape.Wrap(bits)) })
}

func (b *Bench) freeArguments(s *Staging, f *script.Function) {
	for i, parameter := range f.Parameters {
		slot, offset, isWhole := b.passing[f].numbers.Home(b.passing[f].firsts[i])
		field := prove.Field{Slot: slot}
		if parameter.Global != nil {
			field = prove.Field{Address: parameter.Global.Address}
		} else if slot == 0 {
			field.Address = b.engine.CPU.StackPointer() + offset
		}
		for j, other := range f.Parameters {
			if buffer := s.step.Args[j].Object; other.Length == i && buffer != nil {
				field.Most = uint64(len(buffer.Data) / other.Target.Size)
			}
		}
		if arg := &s.step.Args[i]; parameter.IsNumber() && arg.IsPlain() && isWhole {
			s.free(field, parameter.Shape, func(bits uint64) { arg.Bits = bits })
		}
	}
}

func (b *Bench) freeObject(s *Staging, object *block) {
	target, data := b.variables[object.variable].shape.Target, object.object.Data
	if target.IsConstChar() {
		data = data[:len(data)-1]
	}
	eachNumber(target, len(data)/target.Size, func(hop script.Hop, offset int, leaf *script.Leaf) {
		s.free(prove.Field{Address: object.start + ir.Address(offset)}, leaf.Shape, func(bits uint64) { leaf.Put(data[offset:], bits) })
	})
}

func (b *Bench) freeGlobal(s *Staging, global *script.Global) {
	target := global.Pointer.Target
	if target.Const {
		return
	}
	s.Visible = append(s.Visible, objfile.Range{Start: global.Address, End: global.Address + ir.Address(target.Size)})
	eachNumber(target, 1, func(hop script.Hop, offset int, leaf *script.Leaf) {
		address := global.Address + ir.Address(offset)
		before := b.load(address, leaf)
		s.free(prove.Field{Address: address}, leaf.Shape, func(bits uint64) {
			if bits != before {
				s.writes = append(s.writes, &script.Step{Set: &script.Place{Global: global.Name, Hops: []script.Hop{hop}}, Args: []script.Value{{Bits: bits}}})
			}
		})
	})
}

// eachNumber goes through the first whole numbers that a test can set in an array of some shape.
func eachNumber(target *script.Shape, count int, visit func(hop script.Hop, offset int, leaf *script.Leaf)) {
	for element := range min(count, mostUnknowns) {
		for index := range target.Leaves[:min(len(target.Leaves), mostUnknowns)] {
			leaf := &target.Leaves[index]
			for item := 0; item < min(leaf.Count(), mostUnknowns/2) && leaf.IsNumber() && leaf.BitSize == 0 && !leaf.Fixed; item++ {
				hop := script.Hop{Element: element, Leaf: index, Item: item}
				offset, _ := target.At(hop)
				visit(hop, offset, leaf)
			}
		}
	}
}
