package ir

import (
	"fmt"
	"strings"
)

var kindNames = [kinds]string{
	Nop: "nop", Const: "const", Add: "add", Sub: "sub", Mul: "mul", MulHighU: "mulhighu", MulHighS: "mulhighs",
	DivU: "divu", DivS: "divs",
	And: "and", Or: "or", Xor: "xor", Shl: "shl", Shr: "shr", Sar: "sar", Ror: "ror", Clz: "clz",
	ByteSwap: "byteswap", SignExtend: "signextend", Convert: "convert", Compare: "compare", Select: "select",
	Get: "get", Set: "set", FlagsAdd: "flags.add", FlagsSub: "flags.sub", FlagsAddCarry: "flags.addcarry",
	FlagsResult: "flags.result", SetFlag: "setflag", Condition: "condition",
	Load: "load", Store: "store", Peek: "peek", Readable: "readable", If: "if", EndIf: "endif", Call: "call",
	Begin: "begin", Jump: "jump", JumpIndirect: "jump.indirect", Trap: "trap",
}

func (k Kind) String() string { return kindNames[k] }

// String lists the block, an operation a line.
func (b *Block) String() string {
	var text strings.Builder
	for index, op := range b.Ops {
		if op.Kind == Nop {
			continue
		}
		if op.Type != Void {
			fmt.Fprintf(&text, "v%d:i%d = ", index, op.Type.Bits())
		}
		text.WriteString(op.Kind.String())
		for _, arg := range op.Args {
			if arg != None {
				fmt.Fprintf(&text, " v%d", arg)
			}
		}
		switch {
		case op.Kind == Begin:
			fmt.Fprintf(&text, " %#x", b.Points[op.Imm].Address)
		case op.Kind == Call:
			fmt.Fprintf(&text, " %s", b.Helpers[op.Imm].Name)
		case op.Imm != 0 || op.Kind == Const:
			fmt.Fprintf(&text, " %#x", op.Imm)
		}
		text.WriteByte('\n')
	}
	return text.String()
}
