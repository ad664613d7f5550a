package ir

import "math/bits"

// Eval computes a pure operation. argType is the type of its first argument.
func Eval(op *Op, argType Type, a, b, c uint64) uint64 {
	t := op.Type
	switch op.Kind {
	case Const:
		return op.Imm
	case Add:
		return t.Wrap(a + b)
	case Sub:
		return t.Wrap(a - b)
	case Mul:
		return t.Wrap(a * b)
	case MulHighU:
		high, _ := bits.Mul64(a, b)
		return high
	case MulHighS:
		high, _ := bits.Mul64(a, b)
		return high - (a>>63)*b - (b>>63)*a
	case DivU:
		if b == 0 {
			return 0
		}
		return a / b
	case DivS:
		if b == 0 {
			return 0
		}
		return t.Wrap(uint64(signed(a, t.Bits()) / signed(b, t.Bits())))
	case And:
		return a & b
	case Or:
		return a | b
	case Xor:
		return a ^ b
	case Shl:
		return t.Wrap(a << (b & (t.Bits() - 1)))
	case Shr:
		return a >> (b & (t.Bits() - 1))
	case Sar:
		return t.Wrap(uint64(signed(a, t.Bits()) >> (b & (t.Bits() - 1))))
	case Ror:
		if t == I32 {
			return uint64(bits.RotateLeft32(uint32(a), -int(b&31)))
		}
		return bits.RotateLeft64(a, -int(b&63))
	case Clz:
		return argType.Bits() - uint64(bits.Len64(a))
	case ByteSwap:
		return bits.ReverseBytes64(a) >> (64 - t.Bits())
	case SignExtend:
		return t.Wrap(uint64(signed(a, op.Imm)))
	case Convert:
		return t.Wrap(a)
	case Compare:
		// Moved to the top, 32-bit numbers compare as 64-bit ones do.
		shift := 64 - argType.Bits()
		return Truth(Cond(op.Imm).Holds(flagsOfSum(a<<shift, ^(b << shift), 1)))
	case Select:
		if a != 0 {
			return b
		}
		return c
	}
	panic("ir: Eval of " + op.Kind.String())
}

// EvalFlags computes all the flags of one of the five operations that write them. t is the type of a.
func EvalFlags(kind Kind, t Type, a, b, c uint64) Flags {
	switch kind {
	case FlagsSub:
		b, c = ^b, 1
	case FlagsAdd:
		c = 0
	case FlagsResult:
		b, c = 0, 0
	case SetFlag:
		return Flags(a) * AllFlags
	}
	if t == I64 {
		return flagsOfSum(a, b, c)
	}
	// A carry into the low half that is all ones ripples up to the 32-bit sum and leaves zeros.
	return flagsOfSum(a<<32|uint64(-uint32(c)), b<<32, c)
}

func flagsOfSum(a, b, carryIn uint64) Flags {
	sum, carry := bits.Add64(a, b, carryIn)
	overflow := ((a ^ sum) & (b ^ sum)) >> 63
	return Flags(sum>>63)*FlagN | Flags(Truth(sum == 0))*FlagZ | Flags(carry)*FlagC | Flags(overflow)*FlagV
}

// Truth turns a Go condition into a truth value.
func Truth(holds bool) uint64 {
	if holds {
		return 1
	}
	return 0
}

// Extend turns the bytes that an access read into its result.
func (a Access) Extend(raw uint64) uint64 {
	if a&Signed == 0 || a.Size() >= 4 {
		return raw
	}
	return I32.Wrap(uint64(signed(raw, 8*uint64(a.Size()))))
}

func signed(x, width uint64) int64 { return int64(x<<(64-width)) >> (64 - width) }
