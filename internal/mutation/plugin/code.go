package plugin

import (
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
	"goldrun/internal/source"
)

// attributes computes the fields of one of our types when a script asks for them.
type attributes[T any] map[string]func(T) starlark.Value

func (a attributes[T]) get(of T, name string) (starlark.Value, error) {
	if compute := a[name]; compute != nil {
		return compute(of), nil
	}
	return nil, nil
}

func (a attributes[T]) names() []string { return slices.Sorted(maps.Keys(a)) }

func method[T any](name string, body func(T, call) (starlark.Value, error)) func(T) starlark.Value {
	return func(receiver T) starlark.Value {
		return builtin(name, func(c call) (starlark.Value, error) { return body(receiver, c) })
	}
}

func tupleOf(count int, item func(index int) starlark.Value) starlark.Tuple {
	tuple := make(starlark.Tuple, count)
	for i := range tuple {
		tuple[i] = item(i)
	}
	return tuple
}

// function is a function's graph, as a script sees it.
type function struct {
	opaque
	graph   *program.Graph
	session *session
}

var functionAttributes attributes[*function]

func (f *function) Type() string                             { return "function" }
func (f *function) String() string                           { return f.graph.Function.Name }
func (f *function) AttrNames() []string                      { return functionAttributes.names() }
func (f *function) Attr(name string) (starlark.Value, error) { return functionAttributes.get(f, name) }

func (f *function) object() *program.Object { return f.graph.Function.Object }

func (f *function) block(index int) starlark.Value { return block{f: f, Block: &f.graph.Blocks[index]} }

func (f *function) instructions(list []program.Instruction) starlark.Value {
	return tupleOf(len(list), func(i int) starlark.Value { return instruction{f: f, in: &list[i]} })
}

// at is the instruction that starts at an address, or None.
func (f *function) at(address ir.Address) starlark.Value {
	if in := f.graph.At(address); in != nil {
		return instruction{f: f, in: in}
	}
	return starlark.None
}

// block is a basic block. Two values of one block are equal.
type block struct {
	opaque
	f *function
	*program.Block
}

var blockAttributes attributes[block]

func (b block) Type() string                             { return "block" }
func (b block) String() string                           { return b.f.object().Describe(b.Start) }
func (b block) AttrNames() []string                      { return blockAttributes.names() }
func (b block) Attr(name string) (starlark.Value, error) { return blockAttributes.get(b, name) }

// instruction is a decoded instruction in its place. Two values of one instruction are equal.
type instruction struct {
	opaque
	f  *function
	in *program.Instruction
}

var instructionAttributes attributes[instruction]

func (i instruction) Type() string   { return "instruction" }
func (i instruction) String() string { return i.where() + ": " + i.f.graph.Text(i.in) }
func (i instruction) where() string  { return i.f.object().Describe(i.in.Addr) }
func (i instruction) form() isa.Form { return i.f.object().Arch.Editor().Form(&i.in.Inst) }

// fields are the operands that this guest's instructions can have.
func (i instruction) fields() map[string]any { return i.f.object().Arch.Editor().Fields(&i.in.Inst) }

func (i instruction) AttrNames() []string {
	return slices.AppendSeq(instructionAttributes.names(), maps.Keys(i.fields()))
}

func (i instruction) Attr(name string) (starlark.Value, error) {
	if instructionAttributes[name] != nil {
		return instructionAttributes.get(i, name)
	}
	field, known := i.fields()[name]
	switch field := field.(type) {
	case string:
		return starlark.String(field), nil
	case int64:
		return starlark.MakeInt64(field), nil
	case bool:
		return starlark.Bool(field), nil
	}
	if known {
		return starlark.None, nil
	}
	return nil, nil
}

var roleNames = [...]string{
	program.RolePlain: "plain", program.RoleJump: "jump", program.RoleCall: "call", program.RoleTailCall: "tail_call",
	program.RoleReturn: "return", program.RoleSwitch: "switch", program.RoleUnknown: "computed_jump", program.RoleStop: "stop",
}

// The tables refer to one another's types, so they cannot be initialised where they are declared.
func init() {
	functionAttributes = attributes[*function]{
		"name":         func(f *function) starlark.Value { return starlark.String(f.graph.Function.Name) },
		"address":      func(f *function) starlark.Value { return numberValue(f.graph.Function.Start) },
		"object":       func(f *function) starlark.Value { return starlark.String(f.object().Name) },
		"blocks":       func(f *function) starlark.Value { return tupleOf(len(f.graph.Blocks), f.block) },
		"instructions": func(f *function) starlark.Value { return f.instructions(f.graph.Instructions) },
	}
	blockAttributes = attributes[block]{
		"address":      func(b block) starlark.Value { return numberValue(b.Start) },
		"function":     func(b block) starlark.Value { return b.f },
		"instructions": func(b block) starlark.Value { return b.f.instructions(b.Instructions) },
		"first":        func(b block) starlark.Value { return b.f.at(b.Start) },
		"last":         func(b block) starlark.Value { return b.f.at(b.Last().Addr) },
		"successors": func(b block) starlark.Value {
			return tupleOf(len(b.Successors), func(i int) starlark.Value { return b.f.block(b.Successors[i].To) })
		},
	}
	instructionAttributes = attributes[instruction]{
		"address":  func(i instruction) starlark.Value { return numberValue(i.in.Addr) },
		"where":    func(i instruction) starlark.Value { return starlark.String(i.where()) },
		"size":     func(i instruction) starlark.Value { return numberValue(ir.Address(i.in.Size)) },
		"text":     func(i instruction) starlark.Value { return starlark.String(i.f.graph.Text(i.in)) },
		"op":       func(i instruction) starlark.Value { return starlark.String(i.form().Operator) },
		"cond":     func(i instruction) starlark.Value { return starlark.String(i.form().Cond.String()) },
		"role":     func(i instruction) starlark.Value { return starlark.String(roleNames[i.in.Role]) },
		"loads":    func(i instruction) starlark.Value { return starlark.Bool(i.in.Loaded > 0) },
		"stores":   func(i instruction) starlark.Value { return starlark.Bool(i.in.Stored > 0) },
		"function": func(i instruction) starlark.Value { return i.f },
		"block":    func(i instruction) starlark.Value { return i.f.block(i.in.Block) },
		"next":     func(i instruction) starlark.Value { return i.f.at(i.in.End()) },
		"file":     func(i instruction) starlark.Value { return starlark.String(i.position().File) },
		"line":     func(i instruction) starlark.Value { return starlark.MakeInt(i.position().Line) },
		"reads": func(i instruction) starlark.Value {
			return i.registerNames(i.in.Reads, i.in.Reach.Kind > isa.ReachesTarget)
		},
		"writes": func(i instruction) starlark.Value {
			return i.registerNames(i.in.Writes, i.in.Flow != isa.FlowNext && i.in.Flow < isa.FlowTrap)
		},
		"live":    func(i instruction) starlark.Value { return i.registerNames(i.in.LiveIn, false) },
		"target":  instruction.target,
		"callee":  instruction.callee,
		"literal": instruction.literal,

		"change":  method("change", instruction.change),
		"skip":    method("skip", instruction.skip),
		"edit":    method("edit", instruction.spelled),
		"insert":  method("insert", instruction.add),
		"append":  method("append", instruction.add),
		"replace": method("replace", instruction.add),
		"call":    method("call", instruction.attach),
	}
}

// registerNames lists the general registers of a set, and perhaps the PC.
func (i instruction) registerNames(set ir.SlotSet, withPC bool) starlark.Value {
	var names starlark.Tuple
	registers := i.f.graph.Convention().Registers
	for slot := range set.Intersect(registers.General).All() {
		names = append(names, starlark.String(registers.NameOf(slot, ir.I32)))
	}
	if withPC {
		names = append(names, starlark.String("pc"))
	}
	return names
}

func (i instruction) target() starlark.Value {
	if i.in.Direct {
		return numberValue(i.in.To.PC())
	}
	return starlark.None
}

func (i instruction) callee() starlark.Value {
	if name := i.f.graph.CalleeOf(i.in); name != "" {
		return starlark.String(objfile.Demangle(name))
	}
	return starlark.None
}

func (i instruction) position() source.Position {
	position, _ := i.f.object().Position(i.in.Addr)
	return position
}

// literal is the constant that the instruction loads from its function's pool, or None.
func (i instruction) literal() starlark.Value {
	for _, literal := range i.f.graph.Literals {
		if slices.Contains(literal.Readers, i.in.Addr) {
			return starlarkstruct.FromStringDict(starlark.String("literal"), starlark.StringDict{
				"address": numberValue(literal.Addr), "size": starlark.MakeInt(literal.Size),
				"value": starlark.MakeUint64(literal.Value), "is_address": starlark.Bool(literal.Address),
			})
		}
	}
	return starlark.None
}
