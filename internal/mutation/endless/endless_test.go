package endless

import (
	"math/rand/v2"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/machine/files"
)

func TestLoopsAreProvedOnlyIfTheyOutlastTheBudget(t *testing.T) {
	const budget = 40_000_000
	const cortexM = "arm-none-eabi-gcc -mcpu=cortex-m3 --specs=picolibc.specs --oslib=semihost --crt0=semihost -Wl,--defsym=__flash=0"
	linux := fixture.GCCHardFloat + " -static"
	for _, c := range []struct {
		loop, compiler string
		endless        bool
	}{
		{"COUNTS_DOWN", linux, true}, {"STEPS_OVER", linux, true}, {"MIXES", linux, true}, {"WIDE", linux, true}, {"COUNTS_DOWN", cortexM, true},
		{"ENDS_LATE", linux, false}, {"WRAPS", linux, false}, {"BY_CHANCE", linux, false}, {"SCANS", linux, false}, {"ACCELERATES", linux, false},
		{"TICKS=4000000000u", cortexM, true}, {"TICKS=3000", cortexM, false},
	} {
		host := files.NewHost()
		object, err := host.Object(fixture.Build(t, "loop", c.compiler, "-g -O0 -D"+c.loop, "internal/mutation/endless/testdata/loops.c"))
		if err != nil {
			t.Fatal(err)
		}
		m, err := boot.New(&machine.Config{Program: object, Host: host, Args: []string{"loop"}})
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		m.Run(500_000)
		spent, _ := Suspect{Machine: m, Budget: budget, Effort: 2, MostChangedBytes: 1 << 24, Timed: m.ClockReads() > 0}.Prove()
		if proved := m.Engine().Count()+spent >= budget; proved != c.endless {
			t.Errorf("%s under %s: proved is %v", c.loop, c.compiler, proved)
		}
		if stop := m.Run(budget); stop.Final() == c.endless {
			t.Errorf("%s under %s: the run ends with %+v", c.loop, c.compiler, stop)
		}
	}
}

func TestDriftsHoldInEveryPeriod(t *testing.T) {
	const laps = 300
	random := rand.New(rand.NewPCG(1, 2))
	number := func(typ ir.Type) uint64 { // near a power of two
		return typ.Wrap(uint64(random.IntN(3))<<random.IntN(int(typ.Bits())) + uint64(random.IntN(1<<random.IntN(11))*(1-2*random.IntN(2))))
	}
	kinds := []ir.Kind{ir.Add, ir.Sub, ir.Mul, ir.DivU, ir.DivS, ir.And, ir.Or, ir.Xor, ir.Shl, ir.Shr, ir.Sar, ir.SignExtend, ir.Convert, ir.Compare}
	for range 100_000 {
		typ := ir.I32 + ir.Type(random.IntN(2))
		op := ir.Op{Kind: kinds[random.IntN(len(kinds))], Type: typ}
		a, b := value{number(typ), drift{stride: number(typ)}}, value{number(typ), drift{stride: number(typ) * uint64(random.IntN(2))}}
		switch op.Kind {
		case ir.Compare:
			op.Type, op.Imm = ir.I32, uint64(random.IntN(int(ir.LessOrEqual)+1))
		case ir.SignExtend:
			op.Imm = 8 << random.IntN(3)
		case ir.Convert:
			op.Type = ir.I32 + ir.I64 - typ
		}
		at := func(n uint64) uint64 {
			return ir.Eval(&op, typ, typ.Wrap(a.now+n*a.stride), typ.Wrap(b.now+n*b.stride), 0)
		}
		got := horizon(laps).of(&op, typ, a, b, value{})
		for n := uint64(1); n <= laps && !got.wild; n++ {
			if at(n) != op.Type.Wrap(at(0)+n*got.stride) {
				t.Fatalf("%+v of %v and %v does not drift by %#x in period %d", op, a, b, got.stride, n)
			}
		}
	}
}
