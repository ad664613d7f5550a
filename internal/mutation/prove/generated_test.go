package prove_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/boot"
	"goldrun/internal/machine/files"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/inject"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/prove"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

var (
	functionCount = flag.Int("functions", 2, "generated functions for each compiler")
	firstSeed     = flag.Uint64("seed", 1, "the first seed of the generated programs")
	searchedShare = flag.Int("search", 4, "an input is sought for one in so many mutants")
	mutatorSets   = flag.String("mutators", "default", "the sets of mutants of generated functions")
)

const cortexM = "arm-none-eabi-gcc --specs=picolibc.specs --oslib=semihost --crt0=semihost " +
	"-Wl,--defsym=__flash=0,--defsym=__flash_size=512K,--defsym=__ram=0x20000000,--defsym=__ram_size=64K"

var compilers = map[string]string{
	"thumb-O0":       fixture.GCCHardFloat + " -static -O0",
	"thumb-O2":       fixture.GCCHardFloat + " -static -O2",
	"arm-Os":         fixture.GCCSoftFloat + " -static -Os -marm",
	"clang-thumb-Os": fixture.ClangHardFloat + " -static -Os -mthumb",
	"m0-Os":          cortexM + " -mcpu=cortex-m0 -Os",
	"rv32-O0":        fixture.RV32("rv32imac") + " -O0",
	"rv32-Os":        fixture.RV32("rv32imac") + " -Os -msave-restore",
	"rv32f-O2":       fixture.RV32("rv32imafc") + " -O2",
	"aarch64-O0":     "aarch64-linux-gnu-gcc -static -O0",
	"aarch64-O2":     "aarch64-linux-gnu-gcc -static -O2",
}

func compile(t *testing.T, compiler, text string) *program.Object {
	source, output := filepath.Join(t.TempDir(), "generated.c"), filepath.Join(t.TempDir(), "generated")
	if err := os.WriteFile(source, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	words := append(strings.Fields(compiler), "-g", "-w", "-fwrapv", source, "-o", output)
	if complaints, err := exec.Command(words[0], words[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, complaints)
	}
	return open(t, output)
}

func open(t *testing.T, path string) *program.Object {
	object, err := program.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func mutantsOf(f *program.Function, sets mutator.Sets) []mutation.Mutant {
	return mutator.Generate([]scope.Target{{Function: f, Parts: []objfile.Range{f.Range}}}, sets)
}

// A rig is a generated program, stopped at the first call of one function.
type rig struct {
	machine.Machine
	injector *inject.Injector
	start    machine.Snapshot
}

func newRig(t *testing.T, f *program.Function, number int) *rig {
	m, err := boot.New(&machine.Config{Program: f.Object, Host: files.NewHost(), Args: []string{"generated", fmt.Sprint(number)}})
	if err != nil {
		t.Fatal(err)
	}
	for m.Engine().CPU.PC() != f.Start {
		if stop := m.Run(m.Engine().Count() + 1); stop.Kind != machine.Limit {
			t.Fatalf("%s is never called: %v", f, stop)
		}
	}
	return &rig{m, inject.New(m), m.Snapshot()}
}

func (r *rig) reset(edits []mutation.Edit) {
	r.injector.Remove()
	r.Restore(r.start)
	r.injector.Inject(edits)
	r.Engine().InvalidateAll()
}

// sweep returns a digest of what all inputs give.
func (r *rig) sweep(edits []mutation.Edit) string {
	var output strings.Builder
	r.reset(edits)
	r.SetSink(func(o machine.Output) bool {
		output.Write(o.Data)
		return true
	})
	stop := r.Run(r.Engine().Count() + 2_000_000_000)
	return fmt.Sprint(stop.Kind, output.String())
}

func (r *rig) scene() *prove.Scene {
	r.reset(nil)
	cpu, object := r.Engine().CPU, r.Mappings()[0].Object
	scene := &prove.Scene{
		State:  slices.Clone(cpu.State[:ir.CPUSlots]),
		Read:   func(address ir.Address, into []byte) bool { return r.Engine().Memory.Read(address, into) == nil },
		Locate: func(a ir.Address) (*program.Object, ir.Address, bool) { return machine.Locate(r.Mappings(), a) },
		Free:   []prove.Field{{Slot: cpu.Arguments[0], Size: 1}, {Slot: cpu.Arguments[1], Size: 1, Kind: prove.Signed}},
		Result: []prove.Field{{Slot: cpu.Results[0], Size: 4}},
	}
	for _, name := range []string{"first", "second", "total", "trace"} {
		symbol, _ := object.Symbol(name)
		scene.Visible = append(scene.Visible, objfile.Range{Start: symbol.Addr, End: symbol.Addr + symbol.Size})
		scene.Free = append(scene.Free, prove.Field{Address: symbol.Addr, Size: 4, Kind: prove.Signed})
	}
	return scene
}

// replay returns what one call gives.
func (r *rig) replay(edits []mutation.Edit, scene *prove.Scene, values []uint64) string {
	r.reset(edits)
	cpu, memory := r.Engine().CPU, r.Engine().Memory
	cpu.SetArgument(0, values[0])
	cpu.SetArgument(1, cpu.Word.Wrap(uint64(int8(values[1]))))
	for i, field := range scene.Free[2:] {
		value := values[2+i]
		memory.Poke(field.Address, []byte{byte(value), byte(value >> 8), byte(value >> 16), byte(value >> 24)})
	}
	for back, end := cpu.ReturnAddress()&^1, r.Engine().Count()+100_000; cpu.PC() != back; {
		if stop := r.Run(r.Engine().Count() + 1); stop.Kind != machine.Limit || r.Engine().Count() > end {
			return "no return"
		}
	}
	outcome := fmt.Sprint(uint32(cpu.Result()))
	for _, visible := range scene.Visible {
		content := make([]byte, visible.End-visible.Start)
		memory.Read(visible.Start, content)
		outcome += fmt.Sprintf("%d", content)
	}
	return outcome
}

// Every proof is held against a run of all 65,536 inputs, and every input that is found is replayed.
func TestProofsAndInputsOfGeneratedFunctionsHold(t *testing.T) {
	sets, err := mutator.ParseSets(*mutatorSets)
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]int{}
	for i, name := range slices.Sorted(maps.Keys(compilers)) {
		t.Run(name, func(t *testing.T) {
			text := generateProgram(*firstSeed*100+uint64(i), *functionCount)
			object, counts := compile(t, compilers[name], text), map[string]int{}
			for number := range *functionCount {
				checkFunction(t, object.Function(fmt.Sprint("f", number)), number, sets, counts)
			}
			if t.Log(counts); t.Failed() {
				t.Log(text)
			}
			for outcome, count := range counts {
				all[outcome] += count
			}
		})
	}
	if t.Log(all); all["proved"] == 0 || all["input"] == 0 {
		t.Errorf("there is too little to check: %v", all)
	}
}

func checkFunction(t *testing.T, f *program.Function, number int, sets mutator.Sets, counts map[string]int) {
	r, prover := newRig(t, f, number), prove.New(prove.Options{})
	defer r.Close()
	want := r.sweep(nil)
	for i, mutant := range mutantsOf(f, sets) {
		edit := &mutant.Edits[0]
		name := fmt.Sprintf("%s at %s (line %d), %s,", edit.Mutator, f.Object.Describe(edit.Address), mutant.Source.Line, mutant.Sentence)
		proof, err := prover.Prove(t.Context(), mutant.Edits)
		if counts["mutants"]++; err != nil {
			t.Fatal(err)
		}
		if proof.Text != "" {
			if counts["proved"]++; r.sweep(mutant.Edits) != want {
				t.Errorf("%s is proved equivalent, and differs", name)
			}
			continue
		}
		if counts[string(proof.Reason)]++; i%*searchedShare != 0 {
			continue
		}
		scene := r.scene()
		values, reason, _ := prover.FindInput(t.Context(), mutant.Edits, scene)
		if values == nil {
			counts["no input: "+string(reason)]++
			continue
		}
		counts["input"]++
		if right := r.replay(nil, scene, values); right == "no return" || r.replay(mutant.Edits, scene, values) == right {
			t.Errorf("%s does not differ for %d: the original gives %s", name, values, right)
		}
	}
}
