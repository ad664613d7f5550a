package mutator_test

import (
	"fmt"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/report"
)

func compose(t *testing.T, label string, spellings ...string) (mutation.Mutant, *edit.StepError) {
	t.Helper()
	object := open(t, "arm-none-eabi-gcc -nostdlib internal/mutation/mutator/testdata/spellings.S")
	name, offset, _ := strings.Cut(label, "+")
	symbol, ok := object.Symbol(name)
	if !ok {
		t.Fatalf("no label %s", name)
	}
	var steps []edit.Step
	for _, spelling := range spellings {
		steps = append(steps, edit.Step{Address: symbol.Addr + ir.Address(len(offset)*2), Mutator: spelling})
	}
	return mutator.NewComposer(object).Compose(steps)
}

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ label, spelling, want string }{
		{"narrow", "sub->add", "OPTR sub->add: adds r0, r0, r1 = 4018"},
		{"narrow", " OPTR(SUBS → ADDS) ", "OPTR sub->add: adds r0, r0, r1 = 4018"},
		{"narrow", "add<->sub", "OPTR sub->add: adds r0, r0, r1 = 4018"},
		{"narrow", "sub->mul", "OPTR sub->mul: muls r0, r1, r0 = 4843"},
		{"narrow", "sub->rsb", "OPTR sub->rsb: rsbs r0, r0, r1 = "},
		{"narrow", "Rn↔Rm", "OPRD Rm<->Rn: subs r0, r1, r0 = 081a"},
		{"narrow", "Op2->5", "OPRD Op2->0x5: subs r0, r0, #5 = 0538"},
		{"narrow", "rn->R4", "OPRD Rn->r4: subs r0, r4, r1 = 601a"},
		{"narrow", "S↔ ¬S", "FLAG S->!S: sub r0, r0, r1 = "},
		{"narrow", "AL->NV", "COND AL->NV: nop = 00bf"},
		{"narrow", "al->eq", "COND AL->EQ: subseq r0, r0, r1 = "},
		{"narrow", "append 0x2100 0xf04f0300", "ADDW append 0x2100 0xf04f0300: subs r0, r0, r1; movs r1, #0; mov r3, #0 = "},
		{"constant", "Op2->256", "OPRD Op2->0x100: movs r2, #256 = "},
		{"shift", "lsl->asr", "OPTR lsl->asr: asrs r0, r0, #3 = c010"},
		{"shift", "Amount->4", "OPRD Amount->4: lsls r0, r0, #4 = 0001"},
		{"zero_test", "EQ->NE", "COND EQ->NE: cbnz r0, 0x802c = 88b9"},
		{"zero_test", "EQ->AL", "COND EQ->AL: b 0x802c = 11e0"},
		{"compare", "S->!S", "FLAG S->!S: nop = 00bf"},
		{"compare", "Op2->-1", "OPRD Op2->0xffffffff: cmp r0, #-1 = "},
		{"block", "LT->LE", "COND LT->LE: ite le = d4bf"},
		{"block", "LT->GE", "COND LT->GE: ite ge = acbf"},
		{"inside", "LT->AL", "COND LT->AL: add r0, r0, #1 = "},
		{"inside", "LT->NV", "COND LT->NV: nop = 00bf"},
		{"inside", "add->sub", "OPTR add->sub: sublt r0, r0, #1 = 0138"},
		{"branch", "NE->AL", "COND NE->AL: b 0x802c = 0ce0"},
		{"branch", "Target->.+0x6", "OPRD Target->.+0x6: bne 0x8016 = 01d1"},
		{"load", "W->!W", "FLAG W->!W: ldr r0, [r1] = d1f80000"},
		{"load", "!P->P", "FLAG !P->P: ldr r0, [r1, #4]! = 51f8040f"},
		{"load", "Offset->-8", "OPRD Offset->-8: ldr r0, [r1], #-8 = 51f80809"},
		{"load", "ldr->ldrsb", "OPTR ldr->ldrsb: ldrsb r0, [r1], #4 = 11f9040b"},
		{"multiply", "M->!M", "FLAG M->!M: smulbb r0, r0, r1 = 10fb01f0"},
		{"field", "Width->7", "OPRD Width->7: ubfx r0, r0, #4, #7 = c0f30610"},
		{"float", "Op2->2.5", "OPRD Op2->2.5: vmov.f32 s0, #2.5 = b0ee040a"},
		{"float", "Op2->0.1", "OPRD Op2->0.1: vmov.f32 s0, #0.1 = "},
		{"select", "GT->LE", "COND GT->LE: vselgt.f32 s0, s2, s1 = 31fe200a"},
		{"select", "GT->AL", "COND GT->AL: vmov.f32 s0, s1 = b0ee600a"},
		{"vector", "s16->u16", "OPTR s16->u16: vmax.u16 q0, q1, q2 = 12ff4406"},
		{"call", "Target->wide", "OPRD Target->wide: blx 0x803c <wide> = 00f006e8"},
		{"literal", "set32 -1", "DATA set32 0xffffffff: .word 0xffffffff = ffffffff"},
		{"table+2", "SET8 0x7f", "DATA set8 0x7f: .byte 0x7f = 7f"},
		{"wide", "NE->AL", "COND NE->AL: add r0, r1, r2, lsl r3 = 120381e0"},
		{"wide", "lsl->ror", "OPTR lsl->ror: addne r0, r1, r2, ror r3 = 72038110"},
		{"wide", "Op2->-4", "OPRD Op2->0xfffffffc: subne r0, r1, #4 = 04004112"},
	} {
		m, failure := compose(t, c.label, c.spelling)
		if failure != nil {
			t.Errorf("%s at %s: %v", c.spelling, c.label, failure)
			continue
		}
		edit := &m.Edits[0]
		if got := fmt.Sprintf("%s %s: %s = %x", edit.Class, edit.Mutator, report.TextAfter(edit), edit.After); got != c.want {
			t.Errorf("%s at %s:\n got %s\nwant %s", c.spelling, c.label, got, c.want)
		}
	}
}

func TestStepsAtOneAddressCombine(t *testing.T) {
	m, failure := compose(t, "narrow", "sub->add", "Op2->1")
	if failure != nil {
		t.Fatal(failure)
	}
	for _, edit := range m.Edits {
		if got := fmt.Sprintf("%s = %x", report.TextAfter(&edit), edit.After); got != "adds r0, r0, #1 = 0130" {
			t.Errorf("%s gives %s", edit.Mutator, got)
		}
	}
}

func TestMutatorsThatDoNotApplySayWhy(t *testing.T) {
	for _, c := range []struct{ label, spelling, want string }{
		{"narrow", "add->sub", "the instruction there is `subs r0, r0, r1`, which has no add"},
		{"narrow", "sub->frob", `"frob" is no operation`},
		{"narrow", "sub->ldr", "no instruction or is UNPREDICTABLE"},
		{"narrow", "Rd->pc", "no instruction or is UNPREDICTABLE"},
		{"narrow", "sub", "it is no mutator"},
		{"narrow", "sub->", "needs a name on each side"},
		{"narrow", "sub?add", "its arrow was lost"},
		{"narrow", "MI->NV", "has the condition AL"},
		{"narrow", "AL->XX", "is no condition"},
		{"narrow", "!S->S", "needs S->!S"},
		{"narrow", "S->W", "can only be switched"},
		{"narrow", "!W->W", "no instruction or is UNPREDICTABLE"},
		{"narrow", "Ra<->Rn", "has no register Ra"},
		{"narrow", "Op2->0x100000000", "does not fit in 32 bits"},
		{"narrow", "Op2->1,5", "is not a number"},
		{"narrow", "Amount->200", "no instruction or is UNPREDICTABLE"},
		{"narrow", "Target->other", "is no direct branch"},
		{"narrow", "set16 0", "holds the instruction"},
		{"narrow", "insert 0xe3a03000", "is no Thumb instruction"},
		{"narrow", "insert 0xbf08", "UNPREDICTABLE"},
		{"zero_test", "EQ->LT", "test a register"},
		{"block", "LT->NV", "cannot be forced"},
		{"load+2", "AL->NV", "in the middle of the instruction"},
		{"load", "Rt->r1", "no instruction or is UNPREDICTABLE"},
		{"branch", "Target->wide", "other instruction set"},
		{"call", "Target->missing", `has no function "missing"`},
		{"call", "append 0x2000", "use insert at the next instruction"},
		{"literal", "AL->NV", "a literal pool"},
		{"table", "set8 256", "does not fit in 8 bits"},
		{"table", "AL->NV", "in no function"},
		{"zeroed", "set32 1", "the file holds no data there"},
	} {
		if _, failure := compose(t, c.label, c.spelling); failure == nil || !strings.Contains(failure.Error(), c.want) {
			t.Errorf("%s at %s: got %v, want %q", c.spelling, c.label, failure, c.want)
		}
	}
}
