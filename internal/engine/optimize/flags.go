package optimize

import "goldrun/internal/ir"

func flagAt(index int) ir.Flags { return ir.FlagN << (8 * index) }

func (o *Optimizer) writeFlags(op *ir.Op) {
	// Adding a constant gives the flags of subtracting its negative, unless it is its own negative.
	t := o.ops[op.Args[0]].Type
	if constant, ok := o.constantOf(op.Args[1]); ok && op.Kind == ir.FlagsAdd && t.Wrap(2*constant) != 0 && o.on(FuseFlags) {
		op.Kind, op.Args[1] = ir.FlagsSub, o.constant(t, -constant)
	}
	source := o.emit(op)
	o.flagsSince = source
	for index := range o.flagSources {
		if ir.Flags(op.Imm)&flagAt(index) != 0 {
			o.flagSources[index] = source
		}
	}
}

// condition computes a test of the flags from their sources, if the block holds them all.
func (o *Optimizer) condition(cond ir.Cond) ir.Value {
	source, mixed := ir.None, false
	for index, candidate := range o.flagSources {
		if cond.Reads()&flagAt(index) == 0 {
			continue
		}
		if candidate == ir.None || !o.on(FuseFlags) {
			return o.emit(&ir.Op{Kind: ir.Condition, Type: ir.I32, Args: noArgs, Imm: uint64(cond)})
		}
		mixed = mixed || source != ir.None && source != candidate
		source = candidate
	}
	op := o.ops[source]
	switch {
	case !mixed && op.Kind == ir.FlagsSub:
		return o.compare(cond, op.Args[0], op.Args[1])
	case cond&1 != 0:
		return o.compareWithZero(ir.Equal, o.condition(cond.Not()))
	case cond == ir.Above:
		return o.binary(ir.And, o.condition(ir.AboveOrEqual), o.condition(ir.NotEqual))
	case cond == ir.GreaterOrEqual:
		return o.compare(ir.Equal, o.condition(ir.Negative), o.condition(ir.Overflow))
	case cond == ir.Greater:
		return o.binary(ir.And, o.condition(ir.GreaterOrEqual), o.condition(ir.NotEqual))
	case op.Kind == ir.SetFlag:
		return op.Args[0]
	case op.Kind == ir.FlagsResult:
		return o.compareWithZero(cond, op.Args[0])
	}
	return o.flagOfSum(cond, op.Args[0], op.Args[1], op.Args[2])
}

func (o *Optimizer) compareWithZero(cond ir.Cond, x ir.Value) ir.Value {
	return o.compare(cond, x, o.constant(o.ops[x].Type, 0))
}

// flagOfSum computes one flag of x + y + carry, where carry may be None.
func (o *Optimizer) flagOfSum(flag ir.Cond, x, y, carry ir.Value) ir.Value {
	partial := o.binary(ir.Add, x, y)
	sum := partial
	if carry != ir.None {
		sum = o.binary(ir.Add, partial, o.convert(o.ops[x].Type, carry))
	}
	switch {
	case flag == ir.AboveOrEqual && carry == ir.None:
		return o.compare(ir.Below, sum, x)
	case flag == ir.AboveOrEqual:
		return o.binary(ir.Or, o.compare(ir.Below, partial, x), o.compare(ir.Below, sum, partial))
	case flag == ir.Overflow:
		signChanges := o.binary(ir.And, o.binary(ir.Xor, x, sum), o.binary(ir.Xor, y, sum))
		return o.compareWithZero(ir.Negative, signChanges)
	}
	return o.compareWithZero(flag, sum)
}
