package optimize

import "goldrun/internal/ir"

func (o *Optimizer) constant(t ir.Type, value uint64) ir.Value {
	return o.emit(&ir.Op{Kind: ir.Const, Type: t, Args: noArgs, Imm: t.Wrap(value)})
}

func (o *Optimizer) constantOf(v ir.Value) (uint64, bool) {
	if v == ir.None || o.ops[v].Kind != ir.Const {
		return 0, false
	}
	return o.ops[v].Imm, true
}

func (o *Optimizer) binary(kind ir.Kind, x, y ir.Value) ir.Value {
	return o.pure(&ir.Op{Kind: kind, Type: o.ops[x].Type, Args: [3]ir.Value{x, y, ir.None}})
}

func (o *Optimizer) compare(cond ir.Cond, x, y ir.Value) ir.Value {
	return o.pure(&ir.Op{Kind: ir.Compare, Type: ir.I32, Args: [3]ir.Value{x, y, ir.None}, Imm: uint64(cond)})
}

func (o *Optimizer) convert(to ir.Type, x ir.Value) ir.Value {
	return o.pure(&ir.Op{Kind: ir.Convert, Type: to, Args: [3]ir.Value{x, ir.None, ir.None}})
}

// pure emits a pure operation, or something simpler that has the same value.
func (o *Optimizer) pure(op *ir.Op) ir.Value {
	if op.Kind == ir.Const {
		return o.emit(op)
	} else if !o.on(FoldConstants) {
		return o.shared(op)
	}
	x, y := op.Args[0], op.Args[1]
	a, firstIsConstant := o.constantOf(x)
	b, secondIsConstant := o.constantOf(y)
	switch {
	case op.Kind == ir.Select:
		if firstIsConstant && a == 0 {
			return op.Args[2]
		} else if firstIsConstant || y == op.Args[2] {
			return y
		}
	case firstIsConstant && (secondIsConstant || y == ir.None):
		return o.constant(op.Type, ir.Eval(op, o.ops[x].Type, a, b, 0))
	case firstIsConstant && commutes(op.Kind):
		return o.binary(op.Kind, y, x)
	case secondIsConstant:
		if simpler := o.withConstant(op, b); simpler != ir.None {
			return simpler
		}
	case op.Kind == ir.Convert:
		if inner := &o.ops[x]; inner.Type == op.Type {
			return x
		} else if inner.Kind == ir.Convert && op.Type == ir.I32 && o.ops[inner.Args[0]].Type == ir.I32 {
			return inner.Args[0]
		}
	}
	return o.shared(op)
}

const (
	recentValues = 64
	// shareDistance is how far back a value is reused. Keeping it longer takes a register for longer.
	shareDistance = 24
)

// shared emits an operation of two arguments, unless an equal one is near.
func (o *Optimizer) shared(op *ir.Op) ir.Value {
	// A back end folds comparisons and small shifts into their user, if they have only one.
	constant, isConstant := o.constantOf(op.Args[1])
	if !o.on(ShareValues) || op.Kind > ir.Ror || op.Kind == ir.Shl && isConstant && constant <= 3 {
		return o.emit(op)
	}
	if !isConstant {
		constant = uint64(op.Args[1])
	}
	known := &o.recent[(uint64(op.Kind)+5*uint64(op.Args[0])+11*constant)%recentValues]
	if end := ir.Value(len(o.ops)); *known > max(o.lastEndIf, end-shareDistance) && *known < end {
		old := &o.ops[*known]
		if old.Kind == op.Kind && old.Args[0] == op.Args[0] && o.isSame(old.Args[1], op.Args[1]) {
			return *known
		}
	}
	*known = o.emit(op)
	return *known
}

func (o *Optimizer) isSame(x, y ir.Value) bool {
	return x == y || o.ops[x].Kind == ir.Const && o.ops[x] == o.ops[y]
}

func commutes(kind ir.Kind) bool {
	return kind == ir.Add || kind == ir.Mul || kind == ir.And || kind == ir.Or || kind == ir.Xor
}

// withConstant simplifies an operation whose second argument is a constant, or returns None.
func (o *Optimizer) withConstant(op *ir.Op, constant uint64) ir.Value {
	x := op.Args[0]
	inner := o.ops[x]
	switch op.Kind {
	case ir.Sub:
		return o.binary(ir.Add, x, o.constant(op.Type, -constant))
	case ir.Add:
		if constant == 0 {
			return x
		}
		// A sum that is in a slot anyway is a better base than the value that it replaced.
		if offset, ok := o.constantOf(inner.Args[1]); ok && inner.Kind == ir.Add && !o.stored[x] {
			return o.binary(ir.Add, inner.Args[0], o.constant(op.Type, offset+constant))
		}
	case ir.Mul:
		switch constant {
		case 0:
			return op.Args[1]
		case 1:
			return x
		}
	case ir.And:
		if constant == 0 {
			return op.Args[1]
		} else if o.possibleBits(x)&^constant == 0 {
			return x
		}
	case ir.Xor:
		if constant == 1 && inner.Kind == ir.Compare {
			return o.compare(ir.Cond(inner.Imm).Not(), inner.Args[0], inner.Args[1])
		}
		fallthrough
	case ir.Or, ir.Shl, ir.Shr, ir.Sar, ir.Ror:
		if constant == 0 {
			return x
		}
	case ir.Compare:
		if cond := ir.Cond(op.Imm); constant == 0 && o.possibleBits(x) == 1 {
			if cond == ir.NotEqual && inner.Type == ir.I32 {
				return x
			} else if cond == ir.Equal && inner.Kind == ir.Condition && x > o.flagsSince {
				return o.condition(ir.Cond(inner.Imm).Not())
			} else if cond == ir.Equal && inner.Kind == ir.Compare {
				return o.binary(ir.Xor, x, o.constant(ir.I32, 1))
			}
		}
	}
	return ir.None
}

// possibleBits returns the bits that may be set in a value, going by its own operation alone.
func (o *Optimizer) possibleBits(v ir.Value) uint64 {
	op := &o.ops[v]
	all := op.Type.Wrap(^uint64(0))
	constant, isConstant := o.constantOf(op.Args[1])
	switch {
	case op.Kind == ir.Compare || op.Kind == ir.Condition:
		return 1
	case op.Kind == ir.And && isConstant:
		return constant
	case op.Kind == ir.Shr && isConstant:
		return all >> (constant % op.Type.Bits())
	case op.Kind == ir.Load && ir.Access(op.Imm)&ir.Signed == 0:
		return ^uint64(0) >> (64 - 8*ir.Access(op.Imm).Size())
	}
	return all
}
