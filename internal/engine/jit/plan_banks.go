package jit

import "goldrun/internal/ir"

// bank is the kind of register that a value is made in.
type bank uint8

const (
	generalBank bank = iota
	eitherBank       // it comes from memory, or is made of such values
	vectorBank
)

func isBitwise(kind ir.Kind) bool {
	return kind == ir.And || kind == ir.Or || kind == ir.Xor || kind == ir.Convert
}

func takesFloats(op ir.FloatOp) bool { return op != ir.FloatFromSigned && op != ir.FloatFromUnsigned }

func givesFloat(op ir.FloatOp) bool {
	return op != ir.FloatCompare && op != ir.FloatToSigned && op != ir.FloatToUnsigned
}

// InVectors reports whether an And, Or, Xor or Convert is best computed in the vector registers.
func (p *planner) InVectors(v ir.Value) bool { return p.Nodes[v].bank == vectorBank }

// planBanks moves bitwise operations to the vector registers where their arguments or their users are.
func (p *planner) planBanks() {
	if !p.usesVectors || !p.Frame.HasBitwiseVectors {
		return
	}
	for v := range p.Ops {
		p.Nodes[v].bank = p.bankOf(&p.Ops[v])
	}
	for v := len(p.Ops) - 1; v >= 0; v-- {
		op, n := &p.Ops[v], &p.Nodes[v]
		if n.bank == eitherBank && n.IsFloat && isBitwise(op.Kind) {
			n.bank = vectorBank
		}
		if n.bank == vectorBank && isBitwise(op.Kind) {
			p.wantInVectors(op)
		}
	}
}

func (p *planner) bankOf(op *ir.Op) bank {
	switch {
	case op.Kind == ir.Const, op.Kind == ir.Load, op.Kind == ir.Get && p.Frame.registerOf(ir.Slot(op.Imm)) == NoRegister:
		return eitherBank
	case op.Kind == ir.Convert:
		return p.Nodes[op.Args[0]].bank
	case isBitwise(op.Kind):
		first, second := p.Nodes[op.Args[0]].bank, p.Nodes[op.Args[1]].bank
		if first == generalBank || second == generalBank {
			return generalBank
		}
		return max(first, second)
	case op.Kind == ir.Call:
		if helper := p.Block.Helpers[op.Imm]; helper.Lanes != nil || helper.Float != nil && givesFloat(helper.Float.Op) {
			return vectorBank
		}
	}
	return generalBank
}

func (p *planner) wantInVectors(op *ir.Op) {
	for _, arg := range &op.Args {
		if arg != ir.None {
			p.Nodes[arg].IsFloat = true
		}
	}
}
