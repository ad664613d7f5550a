package arm

import (
	"math/bits"
	"strings"
)

// Cond is a condition, numbered as in the encodings.
type Cond uint8

const (
	EQ Cond = iota
	NE
	CS
	CC
	MI
	PL
	VS
	VC
	HI
	LS
	GE
	LT
	GT
	LE
	AL
	NV // never: the instruction is skipped. Mutants have it; Decode never gives it
)

var condNames = [...]string{"eq", "ne", "cs", "cc", "mi", "pl", "vs", "vc", "hi", "ls", "ge", "lt", "gt", "le", "al", "nv"}

func (c Cond) String() string { return nameOf(condNames[:], c) }

// ParseCond reads a condition's name, in any letter case. It knows HS and LO.
func ParseCond(name string) (Cond, bool) {
	switch name = strings.ToLower(name); name {
	case "hs":
		return CS, true
	case "lo":
		return CC, true
	}
	for c, known := range condNames {
		if name == known {
			return Cond(c), true
		}
	}
	return AL, false
}

// Invert returns the condition that holds exactly when c does not.
func (c Cond) Invert() Cond { return c ^ 1 }

// Reads returns the flags that the condition tests.
func (c Cond) Reads() Flags {
	return [...]Flags{FlagZ, FlagC, FlagN, FlagV, FlagC | FlagZ, FlagN | FlagV, FlagN | FlagZ | FlagV, 0}[c>>1&7]
}

// Holds reports whether the condition passes when exactly the given flags are set.
func (c Cond) Holds(set Flags) bool {
	negative, zero, carry, overflow := set&FlagN != 0, set&FlagZ != 0, set&FlagC != 0, set&FlagV != 0
	even := [...]bool{zero, carry, negative, overflow, carry && !zero, negative == overflow, negative == overflow && !zero, true}
	return even[c>>1&7] != (c&1 != 0)
}

// Flags is a set of status flags. The low four bits are in the order of the APSR's top four.
type Flags uint8

const (
	FlagV Flags = 1 << iota
	FlagC
	FlagZ
	FlagN
	FlagQ
	FlagGE // all four
	FlagFP // the N, Z, C and V of the FPSCR
)

// ITState is the manual's ITSTATE: zero outside an IT block.
type ITState uint8

// Active reports whether the instruction is inside an IT block.
func (it ITState) Active() bool { return it&0xf != 0 }

// Last reports whether the instruction is the last of an IT block.
func (it ITState) Last() bool { return it&0xf == 8 }

// Remaining returns how many instructions of the block are left, this one included.
func (it ITState) Remaining() int { return 4 - bits.TrailingZeros8(uint8(it)|0x10) }

// Cond returns the condition of the instruction: AL outside a block.
func (it ITState) Cond() Cond {
	if !it.Active() {
		return AL
	}
	return min(Cond(it>>4), AL)
}

// Advance returns the state after an instruction other than IT. See also Inst.NextIT.
func (it ITState) Advance() ITState {
	if it&7 == 0 {
		return 0
	}
	return it&0xe0 | it<<1&0x1f
}
