package arm64

import (
	"math/rand/v2"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/isa"
)

const place = 0x10000

func assembled(t *testing.T, text string) *isa.Inst {
	t.Helper()
	bits, err := editor{}.Assemble(text, ir.Location{Address: place}, func(string) (ir.Location, bool) { return ir.Location{}, false })
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return new(describe(new(Decode(bits, AllFeatures))))
}

func mutated(original *isa.Inst, mutator string) (_ isa.Inst, outcome isa.Outcome, err error) {
	s, err := isa.ParseSpelling(mutator)
	if err != nil {
		return isa.Inst{}, outcome, err
	}
	if to, _ := isa.ParseCond(s.To); s.Class == isa.Condition {
		edited, err := editor{}.WithCondition(original, to)
		return edited, outcome, err
	}
	return editor{}.Apply(original, s, "it")
}

func TestEdits(t *testing.T) {
	for _, test := range []struct{ original, mutator, want, sentence string }{
		{"add w0, w1, #3", "add->sub", "sub w0, w1, #0x3", "`+ 3` behaves as `- 3`"},
		{"subs x0, x1, x2", "sub->add", "adds x0, x1, x2", "`-` behaves as `+`"},
		{"ands w0, w1, w2", "and->orr", "refused", ""},
		{"add w0, w1, #4095", "Op2->4096", "add w0, w1, #0x1, lsl #12", "the constant 4095 behaves as 4096"},
		{"and w0, w1, #0xf0", "Op2->0xf1", "and w0, w1, #0xf1 without a patch", ""},
		{"cmp x0, #0", "Low->4294967295", "cmn x0, #0x1", "the constant 0 behaves as -1"},
		{"mov x0, #0xffffffff", "Low->0", "mov x0, #0x100000000", "the constant 0xffffffff behaves as 0x100000000"},
		{"ldr x0, [x1, #8]", "Offset->-8", "ldur x0, [x1, #-8]", "it uses the offset -8 in place of 8"},
		{"ldr x0, [x1, #8]", "ldr->ldrb", "ldrb w0, [x1, #8]", "a 64-bit load behaves as an unsigned 8-bit load"},
		{"ldr x0, [x1], #8", "W->!W", "ldr x0, [x1]", "the pointer does not move"},
		{"ldr x0, [x1], #8", "Rt->x1", "refused", ""},
		{"add x0, x1, w2, sxtw #2", "sxtw->uxtw", "add x0, x1, w2, uxtw #2", "a cast to int32_t behaves as a cast to uint32_t"},
		{"neg w0, w1, lsl #2", "neg->mov", "orr w0, wzr, w1, lsl #2", "the negation is left out"},
		{"fmadd d0, d1, d2, d3", "fmadd->fmsub", "fmsub d0, d1, d2, d3", "`+` of a product behaves as `-` of a product"},
		{"fneg v0.4s, v1.4s", "fneg->fmov", "mov v0.16b, v1.16b", ""},
		{"fmov s0, #1.5", "Op2->3", "fmov s0, #3.000000000000000000e+00", "the constant 1.5 behaves as 3"},

		{"cbz w0, .+8", "EQ->NE", "cbnz w0, .+8", ""},
		{"tbz w0, #31, .+8", "GE->GT", "cbgt w0, #0x0, .+8 without a patch", ""},
		{"tbnz w0, #3, .+8", "NE->AL", "b .+8", ""},
		{"tbnz w0, #3, .+8", "NE->LT", "refused", ""},
		{"csel x0, x1, x2, lt", "LT->NV", "mov x0, x2", ""},
		{"csinc w0, w1, wzr, lt", "LT->NV", "mov w0, #0x1", ""},
		{"cinc w0, w1, lt", "cinc->cdec", "cdec w0, w1, lt without a patch", "`+ 1` behaves as `- 1`"},
		{"csinc x0, x1, x2, lt", "csinc->csdec", "csdec x0, x1, x2, lt without a patch", ""},
		{"add w0, w1, w2", "add->cdec", "refused", ""},
		{"cneg w0, w1, lt", "LT->AL", "neg w0, w1", ""},
		{"csetm x0, hi", "HI->AL", "mov x0, #0xffffffffffffffff", ""},
		{"fcsel d0, d1, d2, mi", "MI->AL", "fmov d0, d1", ""},
		{"ccmp w0, #5, #4, ne", "NZCV->8", "ccmp w0, #0x5, #0x8, ne", "the flags are 1000 where the comparison is not made"},
		{"ccmp w0, #5, #4, ne", "NZCV->16", "refused", ""},
		{"ccmp w0, #5, #4, ne", "NE->AL", "cmp w0, #0x5", ""},
		{"ccmp w0, #5, #4, ne", "NE->NV", "msr nzcv, #0x40000000 without a patch", ""},
	} {
		original, got := assembled(t, test.original), "refused"
		edited, outcome, err := mutated(original, test.mutator)
		if err == nil {
			var patch []byte
			if edited, patch, err = (editor{}).Realise(original, &edited, false); err == nil && patch == nil {
				got = Operands(&edited).String() + " without a patch"
			} else if err == nil {
				got = NewArch().Listing(new(NewArch().Decode(patch, 0)))
			}
		}
		if got != test.want || test.sentence != "" && outcome.Sentence != test.sentence {
			t.Errorf("%s of `%s`: got %s, %q (%v); want %s, %q", test.mutator, test.original, got, outcome.Sentence, err, test.want, test.sentence)
		}
	}
}

var sharedModel = NewModel()

// sameMeaning compares what two instructions write, jump to and access, in some states.
func sameMeaning(t *testing.T, source *rand.Rand, first, second *isa.Inst) bool {
	graph, outcomes := term.NewGraph(), [2]*term.Outcome{}
	for i, in := range []*isa.Inst{first, second} {
		var b ir.Builder
		b.Block.Length = 1
		b.Begin(ir.Point{})
		sharedModel.Lift(&b, in, isa.Site{Address: place, Next: ir.Location{Address: place + instSize}})
		outcomes[i] = term.NewOutcome(graph)
		outcomes[i].Apply(&b.Block)
		if b.Jump(ir.Location{}); b.Block.Verify() != nil {
			t.Errorf("`%v`: %v", Operands(in), b.Block.Verify())
		}
	}
	observed := func(o *term.Outcome) (terms []term.Term) {
		for slot := range outcomes[0].Written.Union(outcomes[1].Written).All() {
			terms = append(terms, o.Get(slot))
		}
		for _, access := range append(o.Loads, o.Stores...) {
			terms = append(terms, access.Address, access.Value, graph.Word(uint32(access.Access)))
		}
		return append(terms, graph.Choose(o.Jumped, o.Target, graph.Word(place+instSize)))
	}
	ours, theirs := observed(outcomes[0]), observed(outcomes[1])
	for range 4 {
		var state [ir.CPUSlots]uint32
		for slot := range state {
			state[slot] = [...]uint32{0, 1, ^uint32(0), source.Uint32()}[source.IntN(4)]
		}
		for i := range min(len(ours), len(theirs)) {
			word := func(slot ir.Slot) uint32 { return state[slot] }
			x, knowsX := graph.Eval(ours[i], word)
			if y, knowsY := graph.Eval(theirs[i], word); knowsX && knowsY && x != y {
				return false
			}
		}
	}
	return len(ours) == len(theirs)
}

// A patch must do what the edit does, and so must the form by which equal edits are told.
func TestEveryEditMeansWhatItsPatchDoes(t *testing.T) {
	source, patched := rand.New(rand.NewPCG(1, 1)), 0
	for _, in := range instances(2) {
		original := new(describe(&in))
		if !CPUFeatures.Has(in.Row.Needs) || original.Validity != isa.Defined {
			continue
		}
		cond := in.cond()
		for _, mutator := range append(editor{}.Mutators(original), "AL->AL", "AL->NV", "AL->"+cond.Not().String(), "AL->GT") {
			edited, _, err := mutated(original, mutator)
			if err != nil {
				continue
			}
			realised, patch, err := editor{}.Realise(original, &edited, false)
			if err != nil {
				continue
			}
			if patch != nil {
				realised = NewArch().Decode(patch, 0)
				patched++
			}
			normal := editor{}.Normal(&edited, false)
			if normal.Edited == nil {
				normal = *assembled(t, "nop")
			}
			if !sameMeaning(t, source, &edited, &realised) || !sameMeaning(t, source, &edited, &normal) {
				t.Errorf("%s of `%v` is `%v`, patched as `%v` (%x) and known as `%v`",
					mutator, in, Operands(&edited), Operands(&realised), patch, Operands(&normal))
			}
		}
	}
	if patched < 10_000 {
		t.Errorf("only %d edits have a patch", patched)
	}
}

func TestTextAssemblesAgain(t *testing.T) {
	for _, in := range instances(3) {
		if !CPUFeatures.Has(in.Row.Needs) || strings.Contains(in.String(), "_c") {
			continue
		}
		bits, err := editor{}.Assemble(in.Text(place), ir.Location{Address: place}, nil)
		if got := Decode(bits, AllFeatures); err != nil || strings.TrimSuffix(got.String(), "]") != strings.TrimSuffix(in.String(), "]") && !strings.Contains(in.String(), " #0]") {
			t.Errorf("`%v` becomes `%v`: %v", in, got, err)
		}
	}
}

func FuzzAssemble(f *testing.F) {
	for _, seed := range []string{"add x0, x1, w2, sxtw #2", "ldp q0, q1, [sp], 32", "bl here", "ld1 {v0.4s-v2.4s}, [x0], x1", "b.eq .+8", "ldr 1, 2", "tbz [x0], #1, .+4"} {
		f.Add(seed)
	}
	f.Fuzz(func(_ *testing.T, text string) {
		at := ir.Location{Address: place}
		_, _ = editor{}.Assemble(text, at, func(string) (ir.Location, bool) { return at, true })
	})
}
