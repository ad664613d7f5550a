package baremetal_test

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal/core"
)

// hopsBetweenMachines pauses at random counts. Each time it lets the machine stray, and goes on
// from the snapshot in another. None of that may show.
func hopsBetweenMachines(t *testing.T, path string, config machine.Config) {
	t.Helper()
	config.Program = open(t, path)
	straight := start(t, path, config)
	want := straight.Run(budget)
	length := straight.Engine().Count()

	random := rand.New(rand.NewPCG(length, 1))
	here, there := start(t, path, config), start(t, path, config)
	var output []byte
	for {
		here.output = nil
		stop := here.Run(here.Engine().Count() + 1 + random.Uint64N(length>>random.IntN(8)/20+2))
		if output = append(output, here.output...); stop.Final() {
			if stop != want || here.Engine().Count() != length || !bytes.Equal(output, straight.output) || here.ClockReads() != straight.ClockReads() {
				t.Errorf("%s: ended with %+v at %d, and without pauses with %+v at %d", path, stop, here.Engine().Count(), want, length)
			}
			return
		}
		snapshot := here.Snapshot()
		here.Run(here.Engine().Count() + random.Uint64N(length/10+1))
		if there.Restore(snapshot); !there.Matches(snapshot) {
			t.Fatalf("%s: no match with the snapshot just restored, at %d", path, there.Engine().Count())
		}
		here, there = there, here
	}
}

func TestPausesAndRestoresChangeNothing(t *testing.T) {
	for _, b := range []board{cortexM0, cortexM4F, cortexM33} {
		hopsBetweenMachines(t, b.build(t, "scheduler.c"), machine.Config{})
		hopsBetweenMachines(t, b.build(t, "system.c"), machine.Config{})
	}
	hopsBetweenMachines(t, cortexM7.build(t, "exceptions.c", "-DSEED=12345"), machine.Config{})
	hopsBetweenMachines(t, randomRegions(t, cortexM4F, 0), machine.Config{})
	hopsBetweenMachines(t, cortexM3.build(t, "uart.c"), mps2UART)
	hopsBetweenMachines(t, picolibc(t, "-mcpu=arm926ej-s -mthumb", 0x10000, 0x200000), machine.Config{})
	for _, s := range scenes {
		if s.name != "awaits_flag_with_ticks" && s.name != "floods" { // these are long
			hopsBetweenMachines(t, s.build(t), s.config)
		}
	}
}

func TestMatchesSeesThePhaseOfTheTimer(t *testing.T) {
	r := start(t, (&scene{name: "awaits_flag_with_ticks"}).build(t), machine.Config{})
	r.Run(500)
	snapshot, reads := r.Snapshot(), r.ClockReads()
	for count := uint64(501); count < 600; count++ {
		if r.Run(count); r.Matches(snapshot) {
			t.Fatalf("matches at %d, with the tick nearer", count)
		}
	}
	if r.ClockReads() != reads {
		t.Error("the clock had an effect before the first tick")
	}
	if r.Run(1500); r.ClockReads() == reads {
		t.Error("a tick is no reading of the clock")
	}
}

// Broken firmware may do anything, but the machine must stop, and stop in the same way each time.
func TestRandomDamageEndsCleanly(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range []string{
		cortexM0.build(t, "scheduler.c"), cortexM33.build(t, "system.c"), cortexM4F.build(t, "system.c"),
		picolibc(t, "-mcpu=cortex-a9 -mthumb", 0x10000, 0x200000), buildRV32(t, "rv32imafc", "rv32/system.c"),
	} {
		r := start(t, path, machine.Config{})
		fresh, code := r.Snapshot(), core.Loaded(r.Mappings()[0].Object)
		size := min(code[0].FileSize, 0x1000)
		for range 150 {
			var patches []machine.Patch
			for range 1 + random.IntN(12) {
				word := []byte{byte(random.Uint32()), byte(random.Uint32())}
				patches = append(patches, machine.Patch{Object: r.Mappings()[0].Object, Address: code[0].Addr + ir.Address(random.Uint32N(uint32(size))&^1), Data: word})
			}
			var stops [2]machine.Stop
			var registers [2]engine.Registers
			for i := range stops {
				r.Restore(fresh)
				r.SetPatches(patches)
				r.output = nil
				stops[i], registers[i] = r.Run(150_000), *r.Engine().Registers()
			}
			if stops[0] != stops[1] || registers[0] != registers[1] {
				t.Fatalf("%s with %v: %+v, then %+v at %#x", path, patches, stops[0], stops[1], r.Engine().CPU.PC())
			}
		}
	}
}
