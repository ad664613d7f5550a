package formula

import (
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"os/exec"
	"strings"
	"testing"

	"goldrun/internal/engine/simd"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/ir"
	"goldrun/internal/ir/term"
	"goldrun/internal/mutation/prove/sat"
)

var scale = flag.Int("scale", 1, "multiplies the number of random cases")

func edgy(random *rand.Rand) uint64 {
	if random.IntN(3) == 0 {
		return random.Uint64() >> random.IntN(64)
	}
	return uint64(1-2*random.IntN(2))<<random.IntN(66) + random.Uint64N(3) - 1
}

// gatesOf returns a function that computes a term by its gates alone.
func gatesOf(t *testing.T, g *term.Graph, goal term.Term, unknowns ...term.Term) func(values ...uint64) uint64 {
	e := newEncoding(New(t.Context(), g, math.MaxInt32, ""), math.MaxInt32, true)
	e.sweeper = nil
	word := e.word(goal)
	return func(values ...uint64) uint64 {
		given := map[term.Term]uint64{}
		for i, unknown := range unknowns {
			given[unknown] = values[i]
		}
		for _, call := range e.applications { // what IEEE 754 leaves open
			given[call] = Compute(g.Helper(call), given[g.Node(call).Args[0]], given[g.Node(call).Args[1]], given[g.Node(call).Args[2]])
		}
		inputs := map[int32]bool{}
		for free, value := range given {
			bits := e.words[free]
			if g.Kind(free) == ir.Call {
				args := g.Node(free).Args
				bits = e.free[application{operatorOf(g.Node(free)), spell(e.words[args[0]], e.words[args[1]], e.words[args[2]])}]
			}
			for i, bit := range bits {
				inputs[int32(bit/2)] = value>>i&1 == 1
			}
		}
		return e.Evaluate(func(gate int32) bool { return inputs[gate] }).Number(word)
	}
}

// Eval is what the interpreter computes with.
func TestGatesComputeWhatTheIRDefines(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for kind := ir.Const + 1; kind.IsPure(); kind++ {
		for _, typ := range []ir.Type{ir.I32, ir.I64} {
			for _, op := range operationsOf(kind, typ) {
				g := term.NewGraph()
				args := make([]term.Term, 3)
				for i, argType := range op.args {
					args[i] = g.Unknown(argType)
				}
				gates := gatesOf(t, g, g.Make(kind, op.Type, op.Imm, args...), args[:len(op.args)]...)
				for range 60 * *scale {
					var values [3]uint64
					for i, argType := range op.args {
						values[i] = argType.Wrap(edgy(random))
					}
					if got, want := gates(values[:]...), ir.Eval(&op.Op, op.args[0], values[0], values[1], values[2]); got != want {
						t.Fatalf("%v %d of %#x is %#x, want %#x", kind, op.Imm, values, got, want)
					}
				}
			}
		}
	}
}

type operation struct {
	ir.Op
	args []ir.Type
}

func operationsOf(kind ir.Kind, typ ir.Type) (all []operation) {
	add := func(result ir.Type, imm uint64, args ...ir.Type) {
		all = append(all, operation{ir.Op{Kind: kind, Type: result, Imm: imm}, args})
	}
	switch kind {
	case ir.MulHighU, ir.MulHighS:
		if typ == ir.I64 {
			add(typ, 0, typ, typ)
		}
	case ir.Shl, ir.Shr, ir.Sar, ir.Ror:
		add(typ, 0, typ, ir.I32)
	case ir.Clz:
		add(ir.I32, 0, typ)
	case ir.ByteSwap:
		add(typ, 0, typ)
	case ir.SignExtend:
		for _, bits := range []uint64{8, 16, 32} {
			add(typ, bits, ir.I32)
			add(typ, bits, ir.I64)
		}
	case ir.Convert:
		add(typ, 0, ir.I32+ir.I64-typ)
	case ir.Compare:
		for cond := range ir.LessOrEqual + 1 {
			add(ir.I32, uint64(cond), typ, typ)
		}
	case ir.Select:
		add(typ, 0, ir.I32, typ, typ)
	default:
		add(typ, 0, typ, typ)
	}
	return all
}

func floatHelpers() []*ir.Helper {
	var b ir.Builder
	unit := simd.Unit{Builder: &b, Status: ir.FirstGuestSlot}
	for width, x := range map[int]ir.Value{32: b.Const(0), 64: b.Const64(0)} {
		for _, op := range []simd.Op{simd.Add, simd.Sub, simd.Mul, simd.Div, simd.Sqrt, simd.FusedMulAdd} {
			unit.Scalar(simd.Operation{Op: op, Width: width}, x, x, x)
		}
		unit.Order(width, x, x, false)
		unit.ConvertTo(96-width, simd.Operation{Op: simd.Resize, Width: width, Rounding: simd.Current}, x)
		for _, signed := range []bool{false, true} {
			unit.ConvertTo(32, simd.Operation{Op: simd.ToFixed, Width: width, Signed: signed, Rounding: softfloat.TowardZero}, x)
			unit.ConvertTo(width, simd.Operation{Op: simd.FromFixed, Width: 32, Signed: signed, Rounding: simd.Current}, b.Const(0))
		}
	}
	return b.Block.Helpers
}

// edgyFloat often has an extreme exponent, or one near that of another number, and a fraction of few changes.
func edgyFloat(random *rand.Rand, typ ir.Type, near uint64) uint64 {
	fraction, exponents := 23, uint64(1<<8)
	if typ == ir.I64 {
		fraction, exponents = 52, 1<<11
	}
	around := []uint64{0, 0, exponents / 4, exponents / 2, exponents/2 + 31, near >> fraction, near >> fraction, random.Uint64()}
	exponent := around[random.IntN(len(around))] + []uint64{0, 0, 1, math.MaxUint64, random.Uint64N(60) - 30}[random.IntN(5)]
	digits := []uint64{0, near, near + 1, edgy(random), edgy(random), random.Uint64()}[random.IntN(6)]
	return random.Uint64N(2)<<(typ.Bits()-1) | exponent%exponents<<fraction | digits&(1<<fraction-1)
}

func TestGatesRoundAsTheHelpersDo(t *testing.T) {
	for _, helper := range floatHelpers() {
		random := rand.New(rand.NewPCG(1, 2))
		if helper.Float == nil || !isIEEE(helper) {
			t.Errorf("%s has no gates", helper.Name)
			continue
		}
		g, typ := term.NewGraph(), ir.I32+ir.Type(ir.Truth(helper.Float.Double))
		x, y, z := g.Unknown(typ), g.Unknown(typ), g.Unknown(typ)
		gates := gatesOf(t, g, g.Result(helper, x, y, z), x, y, z)
		for range 500 * *scale {
			a := edgyFloat(random, typ, random.Uint64())
			b := edgyFloat(random, typ, a)
			c := edgyFloat(random, typ, Compute(helper, a, b, 0))
			if op := helper.Float.Op; op == ir.FloatFromSigned || op == ir.FloatFromUnsigned {
				a = ir.I32.Wrap(edgy(random))
			}
			if got, want := gates(a, b, c), Compute(helper, a, b, c); got != want {
				t.Fatalf("%s of %#x, %#x and %#x is %#x, want %#x", helper.Name, a, b, c, got, want)
			}
		}
	}
}

// A question is a random term, and the same in z3's language, where nothing has simplified it.
type question struct {
	*rand.Rand
	*term.Graph
	unknowns [3]term.Term
}

func (q *question) expression(depth int) (term.Term, string) {
	if choice := q.IntN(4); depth == 0 && choice == 3 {
		number := uint32(edgy(q.Rand))
		return q.Word(number), fmt.Sprintf("#x%08x", number)
	} else if depth == 0 {
		return q.unknowns[choice], fmt.Sprint("x", choice)
	}
	x, first := q.expression(depth - 1)
	y, second := q.expression(q.IntN(depth))
	small, narrowed := q.Binary(ir.And, y, q.Word(31)), fmt.Sprintf("(bvand %s #x0000001f)", second)
	switch choice := q.IntN(14); {
	case choice < 5:
		kind := []ir.Kind{ir.Add, ir.Sub, ir.And, ir.Or, ir.Xor}[choice]
		return q.Binary(kind, x, y), fmt.Sprintf("(bv%s %s %s)", kind, first, second)
	case choice < 9:
		kind, name := []ir.Kind{ir.Shl, ir.Shr, ir.Sar, ir.Mul}[choice-5], []string{"shl", "lshr", "ashr", "mul"}[choice-5]
		return q.Binary(kind, x, small), fmt.Sprintf("(bv%s %s %s)", name, first, narrowed)
	case choice == 9:
		return q.Binary(ir.DivU, small, x), fmt.Sprintf("(ite (= %s #x00000000) #x00000000 (bvudiv %s %[1]s))", first, narrowed)
	case choice < 12:
		return Read(q.Graph, 0, small, 2), fmt.Sprintf("(concat #x0000 (select m (bvadd %s #x00000001)) (select m %[1]s))", narrowed)
	}
	test, condition := q.comparison(depth - 1)
	return q.Choose(test, x, y), fmt.Sprintf("(ite %s %s %s)", condition, first, second)
}

func (q *question) comparison(depth int) (term.Term, string) {
	x, first := q.expression(depth)
	y, second := q.expression(q.IntN(depth + 1))
	choice := q.IntN(6)
	cond := []ir.Cond{ir.Equal, ir.Equal, ir.Below, ir.Above, ir.Less, ir.GreaterOrEqual}[choice]
	return q.Compare(cond, x, y), fmt.Sprintf("(%s %s %s)", []string{"=", "=", "bvult", "bvugt", "bvslt", "bvsge"}[choice], first, second)
}

func TestAnswersAreThoseOfZ3(t *testing.T) {
	var script strings.Builder
	var answers []sat.Answer
	random, counts := rand.New(rand.NewPCG(1, 3)), map[sat.Answer]int{}
	for range 40 * *scale {
		g := term.NewGraph()
		q := &question{random, g, [3]term.Term{g.Unknown(ir.I32), g.Unknown(ir.I32), g.Unknown(ir.I32)}}
		script.WriteString("(reset) (set-logic QF_ABV) (declare-const m (Array (_ BitVec 32) (_ BitVec 8)))\n")
		for i := range q.unknowns {
			fmt.Fprintf(&script, "(declare-const x%d (_ BitVec 32))\n", i)
		}
		goal := g.True
		for range 4 {
			test, text := q.comparison(2)
			goal = g.Both(goal, test)
			fmt.Fprintf(&script, "(assert %s)\n", text)
		}
		script.WriteString("(check-sat)\n")
		answer, _ := New(t.Context(), g, 100_000, "").Satisfy(goal, 100_000)
		answers = append(answers, answer)
		counts[answer]++
	}
	z3 := exec.Command("z3", "-in")
	z3.Stdin = strings.NewReader(script.String())
	output, err := z3.Output()
	said := strings.Fields(string(output))
	if err != nil || len(said) != len(answers) {
		t.Fatalf("z3: %v: %s", err, output)
	}
	for i, answer := range answers {
		if answer != sat.Undecided && !strings.HasPrefix(answer.String(), said[i]) {
			t.Errorf("question %d is %v, and z3 says %s", i, answer, said[i])
		}
	}
	if counts[sat.Undecided] > len(answers)/20 || min(counts[sat.Satisfiable], counts[sat.Unsatisfiable]) < len(answers)/5 {
		t.Errorf("the answers are one-sided: %v", counts)
	}
}

func TestHardQuestionsYieldToTheFrontEnd(t *testing.T) {
	g := term.NewGraph()
	x, y := g.Unknown(ir.I32), g.Unknown(ir.I32)
	clamp := func(cond ir.Cond) term.Term { return g.Choose(g.Compare(cond, x, g.Word(1000)), g.Word(1000), x) }
	narrow := g.Binary(ir.And, x, g.Word(0xffff))
	tenth := g.Binary(ir.Shr, g.Binary(ir.Mul, narrow, g.Word(0xcccd)), g.Word(19))
	mixed := func(t term.Term) term.Term { return g.Binary(ir.DivU, g.Binary(ir.Mul, t, y), g.Binary(ir.Add, t, y)) }
	for name, goal := range map[string]term.Term{
		"a clamp and then a product": g.Differ(mixed(clamp(ir.Greater)), mixed(clamp(ir.GreaterOrEqual))),
		"a tenth of 16 bits":         g.Differ(tenth, g.Binary(ir.DivU, narrow, g.Word(10))),
	} {
		if answer, _ := New(t.Context(), g, 2000, "").Satisfy(goal, 2000); answer != sat.Unsatisfiable {
			t.Errorf("%s is %v", name, answer)
		}
		if answer, _ := New(t.Context(), g, 2000, "").attempt(goal, 2000, true, nil); answer != sat.Unsatisfiable {
			t.Errorf("with all gates, %s is %v", name, answer)
		}
	}
}

func TestCaDiCaLTakesWhatIsLeft(t *testing.T) {
	g := term.NewGraph()
	factor := func() term.Term { return g.Binary(ir.And, g.Unknown(ir.I32), g.Word(0x3fff)) }
	goal := g.Compare(ir.Equal, g.Binary(ir.Mul, factor(), factor()), g.Word(11003*13001))
	for program, want := range map[string]sat.Answer{"": sat.Undecided, "cadical": sat.Satisfiable} {
		solver := New(t.Context(), g, 1000, program)
		if answer, _ := solver.Satisfy(goal, 300); answer != want || solver.Err != nil {
			t.Errorf("with %q the answer is %v: %v", program, answer, solver.Err)
		}
	}
}

func TestCasesRefuteOnlyWhatNoValueSatisfies(t *testing.T) {
	conds := []ir.Cond{ir.Below, ir.Above, ir.Less, ir.Greater, ir.Below.Not(), ir.Above.Not(), ir.Less.Not(), ir.Greater.Not()}
	random, refuted := rand.New(rand.NewPCG(1, 4)), 0
	for range 1500 * *scale {
		g := term.NewGraph()
		x, y := g.Unknown(ir.I32), g.Unknown(ir.I32)
		bound, isFixed := uint32(edgy(random)), random.IntN(4) > 0
		side := func() term.Term {
			operands := []term.Term{x, y}
			if isFixed {
				operands[1] = g.Word(bound + random.Uint32N(3) - 1)
			}
			first := random.IntN(2)
			return g.Choose(g.Compare(conds[random.IntN(len(conds))], operands[first], operands[1-first]), operands[1], x)
		}
		goal := g.Differ(side(), side())
		s := New(t.Context(), g, 100_000, "")
		if !s.isRefutedByCases(goal, 10_000) {
			continue
		}
		refuted++
		if answer, _ := s.attempt(goal, 50_000, true, nil); answer != sat.Unsatisfiable {
			t.Fatalf("cases refute a goal near %#x that is %v as a whole", bound, answer)
		}
	}
	if refuted < 40 {
		t.Errorf("only %d goals were refuted", refuted)
	}
}
