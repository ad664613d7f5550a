package aarch64

import (
	"strings"
	"testing"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/guest/plant"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm64"
)

func TestPlantedFaultsAreFound(t *testing.T) {
	b := newBench(t, "")
	reference, own := must(b.pair.Reference.Start(t.Context())), must(b.newEngine().Start(t.Context()))
	defer reference.Close()
	defer own.Close()
	hunt := plant.Hunt[arm64.Inst]{
		Generator: b.Generator, Judge: b.pair.Judge, Reference: reference, Runner: own.(*guest.Runner),
		Operands: arm64.Operands, Control: edit(func(*arm64.Inst) {}),
		Instructions: func(c *emutest.Case) []arm64.Inst { return decode(c.Code) },
	}
	for _, f := range faults {
		op, vector := strings.CutPrefix(f.op, "vector ")
		hunt.Add(f.op+" "+f.flaw, func(in *arm64.Inst) bool { return in.Op == op && in.Vector == vector }, f.mistake)
	}
	if missed := hunt.Run(t, 3000); len(missed) > 0 {
		t.Errorf("no case shows that %q", missed)
	}
}

var faults = []struct {
	op, flaw string
	mistake  plant.Mistake
}{
	{"adds", "never overflows", plant.WithoutBits(ir.FlagsAdd, ir.FlagV)},
	{"sbcs", "keeps the carry", plant.WithoutBits(ir.FlagsAddCarry, ir.FlagC)},
	{"ands", "keeps the carry", plant.WithoutBits(ir.FlagsAdd, ir.FlagC)},
	{"add", "takes uxtw for sxtw", extendsAs(arm64.SXTW, arm64.UXTW)},
	{"cmp", "takes sxtb for sxth", extendsAs(arm64.SXTH, arm64.SXTB)},
	{"sub", "forgets a shift by 12", edit(func(in *arm64.Inst) {
		if constant := in.Find(arm64.Immediate); constant != nil {
			constant.Amount = 0
		}
	})},
	{"eor", "rotates for asr", extendsAs(arm64.ASR, arm64.ROR)},
	{"asr", "shifts zeros in", plant.SwapKind(ir.Sar, ir.Shr)},
	{"movk", "clears the rest", mistakenFor("movz")},
	{"sbfx", "is unsigned", mistakenFor("ubfx")},
	{"bfxil", "clears the rest", mistakenFor("ubfx")},
	{"extr", "has one register", edit(func(in *arm64.Inst) { in.Args[1] = in.Args[2] })},
	{"sdiv", "is unsigned", plant.SwapKind(ir.DivS, ir.DivU)},
	{"smulh", "is unsigned", plant.SwapKind(ir.MulHighS, ir.MulHighU)},
	{"umsubl", "is signed", mistakenFor("smsubl")},
	{"rbit", "misses a pair of bits", plant.SwapConst(0x5555555555555555, 0x5555555555555554)},
	{"cls", "is wrong for odd values", plant.SwapKind(ir.Or, ir.Xor)},
	{"crc32cx", "has the other polynomial", mistakenFor("crc32x")},
	{"csneg", "inverts", mistakenFor("csinv")},
	{"ccmp", "leaves V out of its constant", edit(func(in *arm64.Inst) { in.Args[2].Imm &^= 1 })},
	{"adrp", "counts from the instruction", edit(func(in *arm64.Inst) { in.Args[1].Kind = arm64.Label })},

	{"b.cond", "takes le for lt", plant.SwapImm(ir.Condition, uint64(ir.LessOrEqual), uint64(ir.Less))},
	{"cbz", "tests only a word", edit(func(in *arm64.Inst) { in.Args[0].Size = 4 })},
	{"tbnz", "loses the top bit of its position", edit(func(in *arm64.Inst) { in.Args[1].Imm &= 31 })},
	{"blr", "does not link", plant.Forgets(arm64.RegSlot(arm64.LR))},
	{"brk", "is undefined", mistakenFor("udf")},

	{"ldrsh", "does not extend the sign", plant.WithoutBits(ir.Load, ir.Signed)},
	{"ldr", "takes uxtw for sxtw", extendsAs(arm64.SXTW, arm64.UXTW)},
	{"ldp", "does not move sp", plant.Forgets(arm64.SlotSP)},
	{"ldpsw", "is unsigned", plant.SwapKind(ir.SignExtend, ir.Convert)},
	{"strh", "stores a byte", mistakenFor("strb")},
	{"ldaxr", "does not open the monitor", plant.Forgets(arm64.SlotExclusive)},
	{"stxr", "leaves the monitor open", plant.Forgets(arm64.SlotExclusive)},
	{"casalb", "compares a whole word", plant.SwapConst(0xff, 0xffffffff)},
	{"casp", "has one register for its pair", edit(func(in *arm64.Inst) { in.Args[1] = in.Args[0] })},
	{"ldsmaxh", "is unsigned", mistakenFor("ldumaxh")},
	{"ldclr", "inverts the bits", mistakenFor("ldeor")},
	{"dc", "clears half a block", plant.SwapConst(^uint64(63), ^uint64(31))},
	{"msr", "loses FZ16", plant.SwapConst(arm64.FPCRBits, arm64.FPCRBits&^(1<<19))},

	{"vector fmul", "never underflows", neverRaises(softfloat.Underflow)},
	{"vector fmadd", "never overflows", neverRaises(softfloat.Overflow)},
	{"vector fcmp", "is quiet for a signalling NaN", neverRaises(softfloat.Invalid)},
	{"vector fadd", "flushes in silence", neverRaises(softfloat.InputDenormal)},
	{"vector fcmpe", "is fcmp", mistakenFor("fcmp")},
	{"vector fmaxnm", "passes a NaN on", mistakenFor("fmax")},
	{"vector fcvtas", "rounds ties to even", mistakenFor("fcvtns")},
	{"vector frintx", "is exact", mistakenFor("frinti")},
	{"vector fmulx", "is fmul", mistakenFor("fmul")},
	{"vector sqrdmulh", "does not round", mistakenFor("sqdmulh")},
	{"vector sqadd", "wraps", mistakenFor("add")},
	{"vector urshl", "does not round", mistakenFor("ushl")},
	{"vector cmge", "fails for equals", mistakenFor("cmgt")},
	{"vector tbx", "clears", mistakenFor("tbl")},
	{"vector sdot", "is unsigned", mistakenFor("udot")},
	{"vector aese", "decrypts", mistakenFor("aesd")},
	{"vector sha256h", "gives the other half", mistakenFor("sha256h2")},
	{"vector ld3", "does not interleave", mistakenFor("ld1")},
}

func edit(change func(*arm64.Inst)) plant.Mistake {
	return plant.Edit(arm64.Operands, arm64.Edited, change)
}

func mistakenFor(other string) plant.Mistake { return edit(func(in *arm64.Inst) { in.Op = other }) }

func extendsAs(asked, taken arm64.Shift) plant.Mistake {
	return edit(func(in *arm64.Inst) {
		for i := range in.Args {
			if in.Args[i].Shift == asked {
				in.Args[i].Shift = taken
			}
		}
	})
}

func neverRaises(flag softfloat.Status) plant.Mistake {
	return plant.NeverSets(arm64.SlotFloatStatus, uint32(flag))
}
