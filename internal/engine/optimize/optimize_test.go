package optimize_test

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/engine/optimize"
	"goldrun/internal/ir"
	"goldrun/internal/ir/irtest"
)

var seeds = flag.Uint64("seeds", 4000, "the number of random blocks")

func TestOptimizedBlocksDoTheSame(t *testing.T) {
	t.Run("32 bits", func(t *testing.T) { compareOptimized(t, ir.I32) })
	t.Run("64 bits", func(t *testing.T) { compareOptimized(t, ir.I64) })
}

func compareOptimized(t *testing.T, word ir.Type) {
	const address = 0x100
	plain, optimized := irtest.NewRig(t, word), irtest.NewRig(t, word)
	optimizer := optimize.Optimizer{Constant: optimized.Memory.Constant}
	for seed := range *seeds {
		g := irtest.NewGenerator(word, seed, 0x200, 0x300)
		original := g.Block(address)
		block := *original
		block.Ops = slices.Clone(block.Ops)
		if optimizer.Off = 0; seed%2 == 0 {
			optimizer.Off = optimize.Passes(g.Uint32()) & optimize.AllPasses
		}
		optimizer.Run(&block)
		if err := block.Verify(); err != nil {
			t.Fatalf("seed %d: %v in\n%v", seed, err, &block)
		}
		plain.Backend.Add(original)
		optimized.Backend.Add(&block)
		for range 4 {
			g.Randomize(address, plain, optimized)
			want, got := *plain.Backend.Run(0, block.Length), *optimized.Backend.Run(0, block.Length)
			if difference := optimized.Difference(plain); got != want || difference != "" {
				t.Fatalf("seed %d: exit %+v, want %+v; %s\n%v\nbecame\n%v", seed, got, want, difference, original, &block)
			}
		}
	}
}

func TestEachPassDoesItsJobUnlessItIsOff(t *testing.T) {
	const first, second = ir.FirstGuestSlot, ir.FirstGuestSlot + 1
	for _, test := range []struct {
		pass    optimize.Passes
		removes string
		emit    func(b *ir.Builder)
	}{
		{optimize.ForwardSlots, "get", func(b *ir.Builder) { b.Set(first, b.Const(1)); b.Set(second, b.Get(first)) }},
		{optimize.FoldConstants, "mul", func(b *ir.Builder) { b.Set(first, b.Mul(b.Const(2), b.Const(3))) }},
		{optimize.FoldLoads, "load", func(b *ir.Builder) { b.Set(first, b.Load(ir.Byte4, b.Const(64))) }},
		{optimize.FuseFlags, "condition", func(b *ir.Builder) {
			b.FlagsSub(b.Get(first), b.Get(second))
			b.Set(first, b.Condition(ir.Greater))
		}},
		{optimize.ShareValues, "v6:i32 = mul", func(b *ir.Builder) {
			x := b.Get(first)
			b.Set(first, b.Mul(x, x))
			b.Set(second, b.Const(1))
			b.Set(second+1, b.Mul(x, x))
		}},
		{optimize.DeadSets, "0x77", func(b *ir.Builder) { b.Set(first, b.Const(0x77)); b.Set(first, b.Const(1)) }},
		{optimize.DeadFlags, "flags.result", func(b *ir.Builder) {
			b.FlagsResult(b.Get(first))
			b.FlagsSub(b.Get(first), b.Get(second))
		}},
		{optimize.DeadCode, "clz", func(b *ir.Builder) { b.Clz(b.Get(first)) }},
	} {
		for _, off := range []optimize.Passes{0, test.pass} {
			var b ir.Builder
			b.Begin(ir.Point{})
			test.emit(&b)
			b.Jump(ir.Location{})
			optimizer := optimize.Optimizer{Off: off, Constant: func(_, _ ir.Address) (uint64, bool) { return 5, true }}
			optimizer.Run(&b.Block)
			if kept := strings.Contains(b.Block.String(), test.removes); kept != (off != 0) {
				t.Errorf("with passes %#x off, %q kept = %v:\n%v", off, test.removes, kept, &b.Block)
			}
		}
	}
}
