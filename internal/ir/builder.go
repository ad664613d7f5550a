package ir

// Builder appends operations to a block. Each method is the operation of the same name.
type Builder struct {
	Block Block
	// BeforeJump, if set, may emit code ahead of every jump out of the block.
	BeforeJump func()
	depth      int
	ended      bool
}

// Reset starts a new block, and reuses the storage of the last one.
func (b *Builder) Reset(entry Entry) {
	old := &b.Block
	*b = Builder{Block: Block{
		Entry: entry, Ops: old.Ops[:0], Points: old.Points[:0], Helpers: old.Helpers[:0], Traps: old.Traps[:0],
	}}
}

// Ended reports whether an unconditional exit has been emitted.
func (b *Builder) Ended() bool { return b.ended }

// Discard runs emit and drops the operations that it adds.
func (b *Builder) Discard(emit func()) {
	length, ended := len(b.Block.Ops), b.ended
	emit()
	b.Block.Ops, b.ended = b.Block.Ops[:length], ended
}

// Emit appends any operation but If and EndIf.
func (b *Builder) Emit(op Op) Value { return b.emit(op.Kind, op.Type, op.Imm, op.Args[:]...) }

func (b *Builder) emit(kind Kind, t Type, imm uint64, args ...Value) Value {
	// Filled in where it lies: copying a struct just after writing its fields stalls the host.
	b.Block.Ops = append(b.Block.Ops, Op{})
	v := len(b.Block.Ops) - 1
	op := &b.Block.Ops[v]
	op.Kind, op.Type, op.Imm = kind, t, imm
	op.Args[0], op.Args[1], op.Args[2] = None, None, None
	for i := 0; i < len(args); i++ { //nolint:staticcheck // copy would call memmove for a word or two
		op.Args[i] = args[i]
	}
	b.ended = b.ended || kind.IsExit() && b.depth == 0
	return Value(v)
}

func (b *Builder) binary(kind Kind, x, y Value) Value { return b.emit(kind, b.TypeOf(x), 0, x, y) }

// TypeOf returns the type of a value.
func (b *Builder) TypeOf(v Value) Type { return b.Block.Ops[v].Type }

func (b *Builder) Const(x uint32) Value   { return b.emit(Const, I32, uint64(x)) }
func (b *Builder) Const64(x uint64) Value { return b.emit(Const, I64, x) }

// Number is a constant of either type, cut to fit.
func (b *Builder) Number(t Type, x uint64) Value { return b.emit(Const, t, t.Wrap(x)) }

func (b *Builder) MulHighU(x, y Value) Value { return b.binary(MulHighU, x, y) }
func (b *Builder) MulHighS(x, y Value) Value { return b.binary(MulHighS, x, y) }

func (b *Builder) Add(x, y Value) Value  { return b.binary(Add, x, y) }
func (b *Builder) Sub(x, y Value) Value  { return b.binary(Sub, x, y) }
func (b *Builder) Mul(x, y Value) Value  { return b.binary(Mul, x, y) }
func (b *Builder) DivU(x, y Value) Value { return b.binary(DivU, x, y) }
func (b *Builder) DivS(x, y Value) Value { return b.binary(DivS, x, y) }
func (b *Builder) And(x, y Value) Value  { return b.binary(And, x, y) }
func (b *Builder) Or(x, y Value) Value   { return b.binary(Or, x, y) }
func (b *Builder) Xor(x, y Value) Value  { return b.binary(Xor, x, y) }
func (b *Builder) Shl(x, y Value) Value  { return b.binary(Shl, x, y) }
func (b *Builder) Shr(x, y Value) Value  { return b.binary(Shr, x, y) }
func (b *Builder) Sar(x, y Value) Value  { return b.binary(Sar, x, y) }
func (b *Builder) Ror(x, y Value) Value  { return b.binary(Ror, x, y) }

// Not inverts every bit.
func (b *Builder) Not(x Value) Value { return b.Xor(x, b.Number(b.TypeOf(x), ^uint64(0))) }

func (b *Builder) Clz(x Value) Value      { return b.emit(Clz, I32, 0, x) }
func (b *Builder) ByteSwap(x Value) Value { return b.emit(ByteSwap, b.TypeOf(x), 0, x) }

func (b *Builder) SignExtend(to Type, x Value, bits uint64) Value {
	return b.emit(SignExtend, to, bits, x)
}
func (b *Builder) Convert(to Type, x Value) Value { return b.emit(Convert, to, 0, x) }

func (b *Builder) Compare(cond Cond, x, y Value) Value {
	return b.emit(Compare, I32, uint64(cond), x, y)
}

func (b *Builder) Select(test, ifTrue, ifFalse Value) Value {
	return b.emit(Select, b.TypeOf(ifTrue), 0, test, ifTrue, ifFalse)
}

func (b *Builder) Get(slot Slot) Value           { return b.emit(Get, I32, uint64(slot)) }
func (b *Builder) Get64(slot Slot) Value         { return b.emit(Get, I64, uint64(slot)) }
func (b *Builder) GetAs(t Type, slot Slot) Value { return b.emit(Get, t, uint64(slot)) }
func (b *Builder) Set(slot Slot, x Value)        { b.emit(Set, Void, uint64(slot), x) }

func (b *Builder) FlagsAdd(x, y Value) { b.emit(FlagsAdd, Void, uint64(AllFlags), x, y) }
func (b *Builder) FlagsSub(x, y Value) { b.emit(FlagsSub, Void, uint64(AllFlags), x, y) }
func (b *Builder) FlagsAddCarry(x, y, carry Value) {
	b.emit(FlagsAddCarry, Void, uint64(AllFlags), x, y, carry)
}
func (b *Builder) FlagsResult(x Value)             { b.emit(FlagsResult, Void, uint64(FlagN|FlagZ), x) }
func (b *Builder) SetFlag(flag Flags, truth Value) { b.emit(SetFlag, Void, uint64(flag), truth) }
func (b *Builder) Condition(cond Cond) Value       { return b.emit(Condition, I32, uint64(cond)) }

// Flag reads one flag.
func (b *Builder) Flag(flag Flags) Value {
	switch flag {
	case FlagN:
		return b.Condition(Negative)
	case FlagZ:
		return b.Condition(Equal)
	case FlagC:
		return b.Condition(AboveOrEqual)
	}
	return b.Condition(Overflow)
}

func (b *Builder) Load(access Access, address Value) Value {
	return b.emit(Load, access.ResultType(), uint64(access), address)
}

func (b *Builder) Store(access Access, address, x Value) {
	b.emit(Store, Void, uint64(access), address, x)
}

func (b *Builder) Peek(access Access, address Value) Value {
	return b.emit(Peek, access.ResultType(), uint64(access), address)
}

func (b *Builder) Readable(access Access, address Value) Value {
	return b.emit(Readable, I32, uint64(access), address)
}

// ResultType is that of the value that a load gives.
func (a Access) ResultType() Type {
	if a.Size() == 8 {
		return I64
	}
	return I32
}

// If makes the code that body emits conditional. Ifs nest, and hold no Begin.
func (b *Builder) If(test Value, body func()) {
	start := b.emit(If, Void, 0, test)
	b.depth++
	body()
	b.depth--
	end := b.emit(EndIf, Void, 0)
	b.Block.Ops[start].Imm = uint64(end)
}

// Call runs a helper with up to three arguments.
func (b *Builder) Call(helper *Helper, args ...Value) Value {
	b.Block.Helpers = append(b.Block.Helpers, helper)
	return b.emit(Call, helper.Result, uint64(len(b.Block.Helpers)-1), args...)
}

func (b *Builder) Begin(point Point) {
	b.Block.Points = append(b.Block.Points, point)
	b.emit(Begin, Void, uint64(len(b.Block.Points)-1))
}

func (b *Builder) Jump(target Location) {
	if target.Address>>contextShift != 0 {
		b.JumpIndirect(b.Const64(uint64(target.Address)), HintNone)
		return
	}
	b.announceJump()
	b.emit(Jump, Void, uint64(target.Address)|uint64(target.Context)<<contextShift)
}

func (b *Builder) JumpIndirect(address Value, hint JumpHint) {
	b.announceJump()
	b.emit(JumpIndirect, Void, uint64(hint), address)
}

// Straighten rewrites the jump that the latest instruction ends in, so that control stays in the
// block if it goes to target, and leaves otherwise. next is where an instruction goes that does not
// jump. It reports false, and changes nothing, if the code has no shape that it knows.
func (b *Builder) Straighten(target, next Location) bool {
	ops := b.Block.Ops
	last := len(ops) - 1
	jumpsToTarget := func(op *Op) bool { return op.Kind == Jump && op.Target() == target }
	switch {
	case jumpsToTarget(&ops[last]):
		b.Block.Ops, b.ended = ops[:last], false
	case ops[last].Kind == JumpIndirect && target.Context == 0:
		jump := ops[last]
		b.Block.Ops, b.ended = ops[:last], false
		b.If(b.Compare(NotEqual, jump.Args[0], b.Number(b.TypeOf(jump.Args[0]), uint64(target.Address))), func() { b.Emit(jump) })
	case !b.ended && ops[last].Kind == EndIf && jumpsToTarget(&ops[last-1]) && ops[last-2].Kind == If:
		test := ops[last-2].Args[0]
		b.Block.Ops = ops[:last-2]
		b.If(b.Compare(Equal, test, b.Const(0)), func() { b.Jump(next) })
	default:
		return false
	}
	return true
}

func (b *Builder) announceJump() {
	if before := b.BeforeJump; before != nil {
		b.BeforeJump = nil // it may jump too
		before()
		b.BeforeJump = before
	}
}

// Trap leaves the block and hands over cause, with a value unless that is None.
func (b *Builder) Trap(cause any, value Value) {
	b.Block.Traps = append(b.Block.Traps, cause)
	b.emit(Trap, Void, uint64(len(b.Block.Traps)-1), value)
}
