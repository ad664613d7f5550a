package rv32

import (
	"slices"
	"testing"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/guest/plant"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/isa/riscv"
)

func TestPlantedFaultsAreFound(t *testing.T) {
	b := newBench(t, "", "")
	reference, own := must(b.pair.Reference.Start(t.Context())), must(b.newEngine().Start(t.Context()))
	defer reference.Close()
	defer own.Close()
	hunt := plant.Hunt[riscv.Inst]{
		Generator: b.Generator, Judge: b.pair.Judge, Reference: reference, Runner: own.(*guest.Runner),
		Operands: riscv.Operands, Control: edit(func(*riscv.Inst) {}),
		Instructions: func(c *emutest.Case) (list []riscv.Inst) {
			for _, in := range b.instructions(c) {
				list = append(list, in.Inst)
			}
			return list
		},
	}
	for _, f := range faults {
		hunt.Add(f.row+" "+f.flaw, func(in *riscv.Inst) bool { return nameOf(in.Row).Mnemonic == f.row }, f.mistake)
	}
	if missed := hunt.Run(t, 1000); len(missed) > 0 {
		t.Errorf("no case shows that %q", missed)
	}
}

var faults = []struct {
	row, flaw string
	mistake   plant.Mistake
}{
	{"slti", "holds for equals", plant.SwapCompare(ir.Less, ir.LessOrEqual)},
	{"sltiu", "does not extend its constant", edit(func(in *riscv.Inst) { in.Imm &= 0xfff })},
	{"sltu", "holds for equals", plant.SwapCompare(ir.Below, ir.BelowOrEqual)},
	{"srai", "shifts zeros in", plant.SwapKind(ir.Sar, ir.Shr)},
	{"slli", "stops at 30", edit(func(in *riscv.Inst) { in.Imm = min(in.Imm, 30) })},
	{"addi", "is wrong for -2048", plant.SwapConst(0xfffff800, 0x800)},
	{"auipc", "forgets the PC", mistakenFor(riscv.LUI)},

	{"bge", "is not taken for equals", plant.SwapCompare(ir.GreaterOrEqual, ir.Greater)},
	{"bltu", "is signed", plant.SwapCompare(ir.Below, ir.Less)},
	{"jal", "does not link", edit(func(in *riscv.Inst) { in.Rd = riscv.Zero })},
	{"jalr", "keeps the lowest bit", plant.SwapConst(0xfffffffe, 0xffffffff)},
	{"jalr", "does not link over its base", edit(func(in *riscv.Inst) {
		if in.Rd == in.Rs1 {
			in.Rd = riscv.Zero
		}
	})},

	{"lh", "does not extend the sign", plant.WithoutBits(ir.Load, ir.Signed)},
	{"lw", "to x0 cannot fault", edit(func(in *riscv.Inst) {
		if in.Rd == riscv.Zero {
			in.Op = riscv.FENCE
		}
	})},
	{"sh", "stores a word", mistakenFor(riscv.SW)},

	{"mulhsu", "is signed twice", mistakenFor(riscv.MULH)},
	{"div", "by zero gives 0", plant.SwapConst(0xffffffff, 0)},
	{"remu", "is signed", plant.SwapKind(ir.DivU, ir.DivS)},

	{"lr.w", "may be misaligned", plant.WithoutBits(ir.Load, ir.Aligned)},
	{"lr.w", "reserves nothing", plant.Forgets(riscv.SlotReserved)},
	{"sc.w", "keeps the reservation", plant.Forgets(riscv.SlotReserved, riscv.SlotReservedAddress)},
	{"amominu.w", "is signed", mistakenFor(riscv.AMOMINW)},
	{"amoadd.w", "carries nothing", plant.SwapKind(ir.Add, ir.Xor)},

	{"sh3add", "shifts by 2", mistakenFor(riscv.SH2ADD)},
	{"ctz", "counts from 31", plant.SwapConst(32, 31)},
	{"orc.b", "misses a byte of 0x01", plant.SwapConst(0x7f7f7f7f, 0x7f7e7f7f)},
	{"maxu", "is signed", mistakenFor(riscv.MAX)},
	{"clmulr", "is clmulh", mistakenFor(riscv.CLMULH)},
	{"bseti", "inverts", mistakenFor(riscv.BINV)},

	{"c.addi16sp", "does not extend its constant", edit(func(in *riscv.Inst) { in.Imm &= 0x3ff })},
	{"c.lwsp", "loses bit 7 of its offset", edit(func(in *riscv.Inst) { in.Offset &^= 0x80 })},
	{"c.jalr", "does not link", plant.Forgets(riscv.RegSlot(riscv.RA))},
	{"c.ebreak", "is illegal", mistakenFor(riscv.UNIMP)},
	{"mret", "runs in user mode", mistakenFor(riscv.FENCE)},
	{"unimp", "runs", mistakenFor(riscv.FENCE)},

	{"csrrc", "sets", mistakenFor(riscv.CSRRS)},
	{"csrrw", "takes two bits of frm", plant.SwapConst(0xe0, 0x60)},
	{"csrrsi", "takes four flags", plant.SwapConst(0x1f, 0x0f)},

	{"fadd.s", "rounds ties to even for rmm", roundsAs(4, 0)},
	{"fsub.s", "truncates for rdn", roundsAs(2, 1)},
	{"fmul.s", "ignores frm", roundsAs(riscv.Dynamic, 0)},
	{"fcvt.w.s", "rounds ties to even for rmm", roundsAs(4, 0)},
	{"fcvt.s.wu", "rounds to nearest for rup", roundsAs(3, 0)},
	{"fmul.s", "never underflows", neverRaises(softfloat.Underflow)},
	{"fmadd.s", "never overflows", neverRaises(softfloat.Overflow)},
	{"fdiv.s", "divides by zero in silence", neverRaises(softfloat.DivideByZero)},
	{"fsqrt.s", "is always exact", neverRaises(softfloat.Inexact)},
	{"feq.s", "is quiet for a signalling NaN", neverRaises(softfloat.Invalid)},
	{"fmin.s", "is quiet for a signalling NaN", neverRaises(softfloat.Invalid)},
	{"fnmadd.s", "is fnmsub.s", mistakenFor(riscv.FNMSUBS)},
	{"fmax.s", "prefers -0 to +0", givesFor([]uint64{0, 1 << 31}, 1<<31)},
	{"fcvt.wu.s", "gives 0 for infinity", givesFor([]uint64{0x7f800000}, 0)},
	{"fcvt.w.s", "wraps at 2^31", givesFor([]uint64{0x4f000000}, 1<<31)},
	{"fclass.s", "takes the least normal number for subnormal", givesFor([]uint64{0x00800000}, 1<<5)},
	{"fsgnjx.s", "copies the sign", mistakenFor(riscv.FSGNJS)},
}

func edit(change func(*riscv.Inst)) plant.Mistake {
	return plant.Edit(riscv.Operands, riscv.Edited, change)
}

func mistakenFor(other riscv.Op) plant.Mistake { return edit(func(in *riscv.Inst) { in.Op = other }) }

func roundsAs(asked, taken uint8) plant.Mistake {
	return edit(func(in *riscv.Inst) {
		if in.Rounding == asked {
			in.Rounding = taken
		}
	})
}

func neverRaises(flag softfloat.Status) plant.Mistake {
	return plant.NeverSets(riscv.SlotFloatStatus, uint32(flag))
}

// givesFor is wrong only if the first operands are just these.
func givesFor(operands []uint64, wrong uint64) plant.Mistake {
	return plant.AroundHelpers(func(right plant.HelperFunc) plant.HelperFunc {
		return func(state ir.State, a, b, c uint64) uint64 {
			if result := right(state, a, b, c); !slices.Equal([]uint64{a, b}[:len(operands)], operands) {
				return result
			}
			return wrong
		}
	})
}
