package aarch64

import (
	"flag"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/target"
	"goldrun/internal/emutest/triage"
	"goldrun/internal/engine"
	"goldrun/internal/isa/arm64"
)

var (
	caseSeed = flag.Uint64("seed", 1, "the seed of the cases")
	batches  = flag.Uint64("batches", 0, "how many batches to compare with QEMU, if not just enough to reach every row")
	only     = flag.String("only", "", "a regular expression for the mnemonics to draw")
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// bench has QEMU as the reference and the engine as the emulator.
type bench struct {
	*Arch
	pair *triage.Pair
	emutest.Generator
}

func newBench(t *testing.T, backend engine.Backend) *bench {
	arch := must(New(guest.Options{Backend: backend}))
	own := arch.newEngine()
	own.Verify = true
	qemu := must(target.Open("qemu-user", arch.Platform()))
	runner := must(qemu.Start(t.Context()))
	defer runner.Close()
	calibration := must(runner.Run(t.Context(), arch.Calibration()))
	sides := triage.Sides{Arch: arch, Judge: arch.NewJudge(calibration, calibration), Reference: qemu, Emulator: own}
	pair := must(sides.Start(t.Context()))
	t.Cleanup(func() { pair.Close() })
	plan := emutest.Plan{Seed: *caseSeed, Strategy: emutest.Both}
	if *only != "" {
		plan.Strategy, plan.Singles = emutest.Assisted, true
		plan.Chooses = func(in emutest.Instruction) bool { return must(regexp.MatchString("^("+*only+")$", in.Mnemonic)) }
	}
	return &bench{arch, pair, must(arch.NewGenerator(t.Context(), plan))}
}

func (b *bench) describe(trial emutest.Trial) string {
	var text strings.Builder
	before := state(trial.Case.State)
	fmt.Fprintf(&text, "%x: %s\nQEMU: %s; goldrun: %s %s\n", trial.Case.Code, b.Disassemble(trial.Case), trial.Reference.Ending(), trial.Emulated.Ending(), trial.Emulated.Message)
	fmt.Fprintf(&text, "from nzcv %x, fpcr %#x, fpsr %#x", before.word(offsetFlags)>>28, before.word(offsetFPCR), before.word(offsetFPSR))
	for _, o := range decode(trial.Case.Code)[0].Operands() {
		if o.Kind == arm64.General || o.Kind == arm64.Memory {
			fmt.Fprintf(&text, ", %#x", before.reg(o.Reg))
		} else if o.Kind < arm64.Immediate {
			fmt.Fprintf(&text, ", %016x_%016x", before.double(offsetOfVector(o.Reg)+8), before.double(offsetOfVector(o.Reg)))
		}
	}
	for _, difference := range parts.Differences(trial, guest.Uncompared{}) {
		if check := difference.Check; check.InState {
			got := trial.Emulated.State[check.Address:][:len(check.Want)]
			fmt.Fprintf(&text, "\n%s is % x, and should be % x", check.Name, got, check.Want)
		} else if check.Want != nil {
			fmt.Fprintf(&text, "\n%s should be % x", check.Name, check.Want)
		}
	}
	return text.String()
}

type encoding struct{ mask, value uint32 }

// acceptedByQEMU are encodings that QEMU 7.2 runs, though this CPU reserves them.
var acceptedByQEMU = []encoding{
	{0x3f000000, 0x08000000}, // an exclusive or ordered access with a zero in a field that should be ones
	{0xfffff0ff, 0xd503403f}, // msr ssbs
	{0xff7fcc00, 0x5e70c800}, // a pair of halves, with the bit set that makes singles doubles
	{0xbf7fcc00, 0x0e70c800}, // the same across a vector
	{0xbff8fc00, 0x2f00fc00}, // a vector of half constants, with that bit set
}

// isExpected is narrower than the judge: both sides are the same CPU, under Linux.
func isExpected(c *emutest.Case, deviation emutest.Deviation) bool {
	switch leeway(deviation.Conditions >> leewayShift) {
	case partlyDone, failedExclusive, misalignedAtomic, unpredictable:
		return true
	case cacheMaintenance: // QEMU 7.2 lacks this one in user mode
		return strings.Contains(decode(c.Code)[0].String(), "cvap")
	case reservedEncoding:
		return slices.ContainsFunc(acceptedByQEMU, func(e encoding) bool { return le.Uint32(c.Code)&e.mask == e.value })
	}
	return false
}

func TestEngineAgreesWithQEMU(t *testing.T) {
	for _, backend := range []engine.Backend{engine.JIT, engine.Interpreter} {
		t.Run(string(backend), func(t *testing.T) {
			b, count := newBench(t, backend), *batches
			if count == 0 {
				count = uint64(len(rows()))/rowsInTurn + 1
			}
			reached, reported, compared := map[string]bool{}, map[string]bool{}, uint64(0)
			for batch := range count {
				for _, verdict := range must(b.pair.Examine(t.Context(), b.Batch(batch), nil)) {
					if verdict.Case == nil {
						continue
					}
					if compared++; !verdict.Case.Expendable {
						mnemonic, _ := b.Name(verdict.Case)
						reached[mnemonic] = true
					}
					for _, deviation := range verdict.Deviations {
						if key := deviation.Mnemonic + deviation.Opcode; !reported[key] && !isExpected(verdict.Case, deviation) {
							reported[key] = true
							t.Errorf("batch %d: %s", batch, b.describe(verdict.Trial))
						}
					}
				}
			}
			if all := count * emutest.BatchSize; compared < all*97/100 {
				t.Errorf("only %d of %d cases were compared", compared, all)
			}
			missed := slices.DeleteFunc(b.Vocabulary(), func(in emutest.Instruction) bool { return reached[in.Mnemonic] })
			if *batches == 0 && *only == "" && len(missed) > 0 {
				t.Errorf("no case reached %v", missed)
			}
		})
	}
}
