package program_test

import (
	"bytes"
	"fmt"
	"testing"

	"goldrun/internal/engine"
	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/machine/files"
	"goldrun/internal/program"
)

// TestSpoilingWhatIsDeadChangesNothing runs whole programs, libraries included, and before every
// instruction overwrites each register and flag that liveness calls dead. Claims that a mutant is
// equivalent rest on this. It also shows that every instruction that runs is in a graph.
func TestSpoilingWhatIsDeadChangesNothing(t *testing.T) {
	const testdata = "internal/program/testdata/"
	const decisions = "-static -g -DDRIVEN " + testdata + "decisions.c " + testdata + "decisions_driver.c"
	for _, path := range []string{
		fixture.Zlib().Build(t),
		fixture.Build(t, "program", "arm-linux-gnueabihf-g++ -static -g -O2", testdata+"exceptions.cc"),
		fixture.Build(t, "gcc", "arm-linux-gnueabihf-gcc -O2", decisions),
		fixture.Build(t, "armel", "arm-linux-gnueabi-gcc -Os", decisions),
		fixture.Build(t, "clang", "clang --target=arm-linux-gnueabihf -mthumb -Oz", decisions),
		fixture.Build(t, "aarch64", "aarch64-linux-gnu-g++ -static -g -O2", testdata+"exceptions.cc"),
		fixture.Build(t, "aarch64-clang", "clang --target=aarch64-linux-gnu -Oz", decisions),
		fixture.Build(t, "cortex-m0", "arm-none-eabi-gcc --specs=rdimon.specs -mcpu=cortex-m0 -Os", decisions),
	} {
		object, err := program.Open(path)
		if err != nil {
			t.Fatal(err)
		}
		graphs, spoiled := map[*program.Function]*program.Graph{}, 0
		spoil := &engine.Hook{Order: 1, BeforeInstruction: func(b *engine.Translation, at *engine.Instruction) {
			f := object.FunctionAt(at.Address)
			if f == nil {
				return // a stub, or the kernel's helpers
			}
			if graphs[f] == nil {
				graphs[f] = f.Graph()
			}
			in := graphs[f].At(at.Address)
			if in == nil && f.Name == "_start" {
				return // on AArch64 it holds the jump to main, which only a pointer leads to
			}
			if in == nil || in.Bits != at.Original.Bits || in.Mode != at.Original.Mode {
				b.Break(b.Const(uint32(at.Address))) // only if it runs: translation looks ahead
				return
			}
			convention := object.Arch.Convention()
			dead := convention.Computed().Without(in.LiveIn).Without(convention.Whole(convention.Stack))
			for slot := range dead.All() {
				switch spoiled++; {
				case slot <= ir.SlotV:
					b.SetFlag(ir.FlagN<<(8*slot), b.Const(uint32(at.Address>>2&1)))
				case convention.Word == ir.I32:
					b.Set(slot, b.Const(0x01000100))
				default: // registers are written whole
					word := uint64(0xffffffff) << (32 * (slot % 2))
					b.Set(slot&^1, b.Or(b.And(b.Get64(slot&^1), b.Const64(^word)), b.Const64(0x0100010001000100&word)))
				}
			}
		}}
		if want, got := runWith(t, object, nil), runWith(t, object, spoil); got != want || spoiled == 0 {
			t.Errorf("%s: after %d changes it gives %q, want %q", object.Name, spoiled, got, want)
		}
	}
}

func runWith(t *testing.T, object *program.Object, hook *engine.Hook) string {
	guest, err := boot.New(&machine.Config{Program: object, Host: files.NewHost(), Args: []string{object.Name}, Limits: machine.DefaultLimits})
	if err != nil {
		t.Fatal(err)
	}
	defer guest.Close()
	if hook != nil {
		guest.Engine().AddHook(hook)
	}
	var output bytes.Buffer
	guest.SetSink(func(o machine.Output) bool { output.Write(o.Data); return true })
	stop := guest.Run(1 << 30)
	if hook == nil && (stop.Message != "" || stop.Status != 0 || output.Len() == 0) {
		t.Fatalf("%s does not run: %+v", object.Name, stop)
	}
	if stop.Hook != nil {
		t.Errorf("%s: %s ran, and is not in the graph", object.Name, object.Describe(ir.Address(stop.Value)))
	}
	return fmt.Sprint(output.String(), stop.Status, stop.Message)
}
