package ir

import (
	"errors"
	"fmt"
	"math/bits"
)

// Verify reports the first place where a block breaks the rules of the IR.
func (b *Block) Verify() error {
	v := verifier{Block: b, visible: make([]bool, len(b.Ops)), finished: -1}
	for index := range b.Ops {
		if err := v.operation(index); err != nil {
			return fmt.Errorf("operation %d (%s): %w", index, b.Ops[index].Kind, err)
		}
	}
	if !v.ended {
		return errors.New("the block does not end in an exit")
	}
	return nil
}

type verifier struct {
	*Block
	visible  []bool
	open     []int // the Ifs around the current operation
	finished int   // of the last Begin
	ended    bool
}

func (v *verifier) operation(index int) error {
	op := &v.Ops[index]
	switch {
	case op.Kind == Nop:
		return nil
	case op.Kind >= kinds:
		return errors.New("no such kind")
	case v.finished < 0 && op.Kind != Begin:
		return errors.New("it comes before the first Begin")
	}
	var got [3]Type
	for i, arg := range op.Args {
		if arg == None {
			continue
		}
		if arg < 0 || int(arg) >= index || !v.visible[arg] {
			return fmt.Errorf("v%d is no value here", arg)
		}
		got[i] = v.Ops[arg].Type
	}
	if !v.validImm(op, got) {
		return fmt.Errorf("%#x is not a valid immediate", op.Imm)
	}
	if result, args := v.signature(op, got); op.Type != result || got != args {
		return fmt.Errorf("it has the types %v from %v, not %v from %v", op.Type, got, result, args)
	}
	v.visible[index] = op.Type != Void
	return v.structure(index, op)
}

func (v *verifier) validImm(op *Op, args [3]Type) bool {
	switch op.Kind {
	case Const:
		return op.Type.Wrap(op.Imm) == op.Imm
	case SignExtend:
		return op.Imm == 8 || op.Imm == 16 || op.Imm == 32
	case Compare, Condition:
		return op.Imm <= uint64(LessOrEqual)
	case Get, Set:
		return op.Imm >= uint64(FirstGuestSlot) && op.Imm+uint64(max(op.Type, args[0]).Slots()) <= uint64(Slots)
	case FlagsAdd, FlagsSub, FlagsAddCarry:
		return op.Imm == uint64(AllFlags)
	case FlagsResult:
		return op.Imm == uint64(FlagN|FlagZ)
	case SetFlag:
		return op.Imm&^uint64(AllFlags) == 0 && bits.OnesCount64(op.Imm) == 1
	case Load, Store, Peek, Readable:
		return op.Imm < 2*uint64(Aligned) && bits.OnesCount64(uint64(Access(op.Imm).Size())) == 1
	case Call:
		return op.Imm < uint64(len(v.Helpers))
	case Begin:
		return op.Imm < uint64(len(v.Points))
	case Trap:
		return op.Imm < uint64(len(v.Traps))
	}
	return true
}

// signature returns the types that an operation must have, given those that it is free to choose.
func (v *verifier) signature(op *Op, got [3]Type) (result Type, args [3]Type) {
	own, first := max(op.Type, I32), max(got[0], I32)
	switch op.Kind {
	case Const, Get:
		return own, args
	case Add, Sub, Mul, DivU, DivS, And, Or, Xor:
		return own, [3]Type{own, own}
	case Shl, Shr, Sar, Ror:
		return own, [3]Type{own, I32}
	case MulHighU, MulHighS:
		return I64, [3]Type{I64, I64}
	case Clz, Readable:
		return I32, [3]Type{first}
	case ByteSwap:
		return own, [3]Type{own}
	case SignExtend, Convert:
		return own, [3]Type{first}
	case Compare:
		return I32, [3]Type{first, first}
	case Select:
		return own, [3]Type{I32, own, own}
	case Set, FlagsResult, JumpIndirect:
		return Void, [3]Type{first}
	case FlagsAdd, FlagsSub:
		return Void, [3]Type{first, first}
	case FlagsAddCarry:
		return Void, [3]Type{first, first, I32}
	case SetFlag, If:
		return Void, [3]Type{I32}
	case Condition:
		return I32, args
	case Load, Peek:
		return Access(op.Imm).ResultType(), [3]Type{first}
	case Store:
		return Void, [3]Type{first, Access(op.Imm).ResultType()}
	case Call:
		return v.Helpers[op.Imm].Result, got
	case Trap:
		return Void, [3]Type{got[0]}
	}
	return Void, args
}

func (v *verifier) structure(index int, op *Op) error {
	switch {
	case op.Kind == If:
		v.open = append(v.open, index)
	case op.Kind == EndIf:
		if len(v.open) == 0 || v.Ops[v.open[len(v.open)-1]].Imm != uint64(index) {
			return errors.New("it does not match the innermost If")
		}
		clear(v.visible[v.open[len(v.open)-1]:index])
		v.open = v.open[:len(v.open)-1]
	case op.Kind == Begin:
		finished := v.Points[op.Imm].Finished
		if len(v.open) > 0 || finished < v.finished || finished >= v.Length {
			return errors.New("it is inside an If, or its count is out of order")
		}
		v.finished = finished
	case op.Kind.IsExit() && len(v.open) == 0:
		v.ended = true
	}
	if index == len(v.Ops)-1 && len(v.open) > 0 {
		return errors.New("an If is left open")
	}
	return nil
}
