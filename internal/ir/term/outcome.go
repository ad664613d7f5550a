package term

import "goldrun/internal/ir"

// Outcome is what a few instructions would do, as terms.
type Outcome struct {
	*Graph
	// Written is the slots and flags that they may set.
	Written ir.SlotSet
	// Loads and Stores are in the order of the code.
	Loads, Stores []Access
	// Jumped says whether control has left, and Target where to.
	Jumped, Target Term
	// Doubt says whether something happens that terms cannot express: a trap, a fault, a device, or a
	// load after a store.
	Doubt Term

	values []assignment
}

// Access is a load or a store, which happens if When is true. A load's Value is a Peek.
type Access struct {
	ir.Access
	When, Address, Value Term
}

type assignment struct {
	slot  ir.Slot
	value Term
}

// NewOutcome returns that of no instruction.
func NewOutcome(g *Graph) *Outcome {
	return &Outcome{Graph: g, Jumped: g.False, Target: g.False, Doubt: g.False}
}

// Get returns what a slot or a flag holds by now.
func (o *Outcome) Get(slot ir.Slot) Term {
	for _, a := range o.values {
		if a.slot == slot {
			return a.value
		}
	}
	return o.Initial(slot)
}

// GetAs returns what a register holds by now, given its first slot.
func (o *Outcome) GetAs(typ ir.Type, slot ir.Slot) Term {
	if typ == ir.I64 {
		return o.Join(o.Get(slot), o.Get(slot+1))
	}
	return o.Get(slot)
}

func (o *Outcome) set(when Term, slot ir.Slot, value Term) {
	if o.nodes[value].Type == ir.I64 {
		o.set(when, slot+1, o.High(value))
		value = o.Low(value)
	}
	value = o.Choose(when, value, o.Get(slot))
	for i := range o.values {
		if o.values[i].slot == slot {
			o.values[i].value = value
			return
		}
	}
	o.values, o.Written = append(o.values, assignment{slot, value}), o.Written.Union(ir.SlotRange(slot, 1))
}

// Apply adds the effect of one instruction's IR.
func (o *Outcome) Apply(block *ir.Block) { o.apply(block, ir.None) }

// ApplyPassing is Apply for when the instruction's guard passes. It returns that guard, which is True
// if there is none.
func (o *Outcome) ApplyPassing(block *ir.Block) (guard Term) { return o.apply(block, block.Guard()) }

func (o *Outcome) apply(block *ir.Block, passing ir.Value) (guard Term) {
	guard = o.True
	terms := make([]Term, len(block.Ops)+1) // by value, after the absent one
	conditions := append(make([]Term, 0, 4), o.True)
	for index := range block.Ops {
		op := &block.Ops[index]
		a, b, c := terms[op.Args[0]+1], terms[op.Args[1]+1], terms[op.Args[2]+1]
		enclosing := conditions[len(conditions)-1]
		when := o.Both(enclosing, o.Not(o.Jumped))
		result := &terms[index+1]
		switch op.Kind {
		case ir.Nop, ir.Begin:
		case ir.If:
			test := o.truthOf(a)
			if ir.Value(index) == passing {
				guard, test = test, o.True
			}
			conditions = append(conditions, o.Both(enclosing, test))
		case ir.EndIf:
			conditions = conditions[:len(conditions)-1]
		case ir.Get:
			*result = o.GetAs(op.Type, ir.Slot(op.Imm))
		case ir.Set:
			o.set(when, ir.Slot(op.Imm), a)
		case ir.FlagsAdd, ir.FlagsSub, ir.FlagsAddCarry, ir.FlagsResult, ir.SetFlag:
			flags := o.FlagsOf(op.Kind, a, b, c)
			for slot := range ir.Flags(op.Imm).Slots().All() {
				o.set(when, slot, flags[slot])
			}
		case ir.Condition:
			*result = o.Condition(ir.Cond(op.Imm), o.Get)
		case ir.Load:
			*result = o.load(when, op, a)
		case ir.Store:
			o.Stores = append(o.Stores, Access{ir.Access(op.Imm), when, a, b})
		case ir.Call:
			*result = o.callHelper(when, block.Helpers[op.Imm], a, b, c)
		case ir.Jump:
			o.jump(when, o.Address(op.Target().Address))
		case ir.JumpIndirect:
			o.jump(when, a)
		case ir.Trap:
			o.Doubt = o.Either(o.Doubt, when)
		default:
			*result = o.Make(op.Kind, op.Type, op.Imm, a, b, c)
		}
	}
	return guard
}

func (g *Graph) truthOf(test Term) Term {
	if kind := g.Kind(test); kind == ir.Compare || kind == ir.Condition {
		return test
	}
	return g.Differ(test, g.False)
}

// FlagsOf returns the flags, by their slots, of one of the five operations that write them.
func (g *Graph) FlagsOf(kind ir.Kind, a, b, c Term) (flags [len(flagConds)]Term) {
	switch kind {
	case ir.SetFlag:
		return [...]Term{a, a, a, a}
	case ir.FlagsAdd:
		return g.flagsOfSum(a, b, g.Binary(ir.Add, a, b))
	case ir.FlagsAddCarry:
		return g.flagsOfSum(a, b, g.Binary(ir.Add, g.Binary(ir.Add, a, b), g.Make(ir.Convert, g.nodes[a].Type, 0, c)))
	case ir.FlagsResult:
		b = g.Const(g.nodes[a].Type, 0)
	}
	for slot, cond := range flagConds {
		flags[slot] = g.Compare(cond, a, b)
	}
	return flags
}

func (g *Graph) flagsOfSum(a, b, sum Term) [len(flagConds)]Term {
	typ := g.nodes[sum].Type
	topBit := func(x Term) Term { return g.Low(g.Binary(ir.Shr, x, g.Word(uint32(typ.Bits()-1)))) }
	notSum := g.Binary(ir.Xor, sum, g.Const(typ, ^uint64(0)))
	carries := g.Binary(ir.Or, g.Binary(ir.And, a, b), g.Binary(ir.And, g.Binary(ir.Or, a, b), notSum))
	overflows := g.Binary(ir.And, g.Binary(ir.Xor, a, sum), g.Binary(ir.Xor, b, sum))
	return [...]Term{topBit(sum), g.Compare(ir.Equal, sum, g.Const(typ, 0)), topBit(carries), topBit(overflows)}
}

func (o *Outcome) load(when Term, op *ir.Op, address Term) Term {
	plain := o.False // memory as it stands lacks any stores
	if len(o.Stores) == 0 {
		plain = o.Make(ir.Readable, ir.I32, op.Imm, address)
	}
	o.Doubt = o.Either(o.Doubt, o.Both(when, o.Not(plain)))
	value := o.Make(ir.Peek, op.Type, op.Imm, address)
	o.Loads = append(o.Loads, Access{ir.Access(op.Imm), when, address, value})
	return value
}

func (o *Outcome) callHelper(when Term, helper *ir.Helper, a, b, c Term) Term {
	reads, writes := helper.Touches()
	var state Term
	for slot := range reads.All() {
		state = o.intern(Node{Kind: Pair, Args: [4]Term{state, o.Get(slot)}})
	}
	result := o.call(helper, a, b, c, state)
	for slot := range writes.All() {
		o.set(when, slot, o.intern(Node{Kind: Left, Type: ir.I32, Imm: uint64(slot), Args: [4]Term{result}}))
	}
	return result
}

func (o *Outcome) jump(when, target Term) {
	o.Target = o.Choose(when, target, o.Target)
	o.Jumped = o.Either(o.Jumped, when)
}

// Stored returns the bits of a store's value that reach memory.
func (g *Graph) Stored(store Access) Term {
	if size := store.Size(); size < 4 {
		return g.Binary(ir.And, store.Value, g.Word(1<<(8*size)-1))
	}
	return store.Value
}
