package mutator_test

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/isa"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/mutation"
	"goldrun/internal/mutation/edit"
	"goldrun/internal/mutation/mutator"
	"goldrun/internal/mutation/scope"
	"goldrun/internal/program"
)

const (
	sample = "internal/mutation/mutator/testdata/sample.c"

	thumbO0          = "arm-linux-gnueabihf-gcc -g -O0 -static"
	thumbO2          = "arm-linux-gnueabihf-gcc -g -O2 -static"
	armO2            = "arm-linux-gnueabi-gcc -g -O2 -static"
	gccA64, clangA64 = "aarch64-linux-gnu-gcc -g -static ", "clang --target=aarch64-linux-gnu -fuse-ld=lld -g -static "
	neon             = "arm-linux-gnueabihf-gcc -g -O3 -mfpu=neon-vfpv4 -static"
)

// builds cover both instruction sets, both compilers, and each kind of floating point.
var builds = []string{
	thumbO0, thumbO2, armO2, neon,
	"arm-linux-gnueabihf-gcc -O1 -marm -fstack-protector-all",
	"clang --target=arm-linux-gnueabihf -fuse-ld=lld -g -O2 -mthumb -static",
	"arm-none-eabi-gcc -g -Os -mcpu=cortex-m0 --specs=rdimon.specs",
	"arm-none-eabi-gcc -g -O2 -mcpu=cortex-m7 -mfloat-abi=hard -ffast-math --specs=rdimon.specs",
}

const (
	gccRV32 = "riscv64-unknown-elf-gcc --specs=picolibc.specs --oslib=semihost --crt0=semihost " +
		"-Wl,--defsym=__flash=0x80000000,--defsym=__flash_size=1M,--defsym=__ram=0x80100000,--defsym=__ram_size=1M "
	qemuRV32 = "qemu-system-riscv32 -M virt -bios none -nodefaults -display none -chardev stdio,id=out -semihosting-config chardev=out -kernel"
)

func open(t testing.TB, command ...string) *program.Object {
	t.Helper()
	object, err := program.Open(fixture.Build(t, "sample", command...))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func targets(t testing.TB, object *program.Object, functions ...string) []scope.Target {
	t.Helper()
	selection, err := scope.Choose([]*program.Object{object}, nil, scope.Options{Functions: functions})
	if err != nil {
		t.Fatal(err)
	}
	return selection.Targets
}

func generate(t testing.TB, object *program.Object, sets string, functions ...string) []mutation.Mutant {
	t.Helper()
	parsed, err := mutator.ParseSets(sets)
	if err != nil {
		t.Fatal(err)
	}
	return mutator.Generate(targets(t, object, functions...), parsed)
}

func sentences(mutants []mutation.Mutant) (all []string) {
	for _, m := range mutants {
		all = append(all, m.Sentence)
	}
	return all
}

func ids(mutants []mutation.Mutant) (all []string) {
	for _, m := range mutants {
		all = append(all, m.ID)
	}
	return slices.Sorted(slices.Values(all))
}

// runPatched gives what a program prints and its status, under QEMU with a mutant's bytes in place.
func runPatched(t *testing.T, object *program.Object, edits []mutation.Edit) string {
	t.Helper()
	data := slices.Clone(object.Data)
	for _, edit := range edits {
		offset, _ := object.FileOffset(edit.Address)
		copy(data[offset:], edit.After)
	}
	path := filepath.Join(t.TempDir(), "patched")
	if err := os.WriteFile(path, data, 0o755); err != nil {
		t.Fatal(err)
	}
	qemu := []string{"qemu-arm", path}
	if object.BareMetal {
		qemu = append(strings.Fields(qemuRV32), path)
	} else if object.PointerSize() == 8 {
		qemu[0] = "qemu-aarch64"
	}
	output, err := exec.CommandContext(t.Context(), qemu[0], qemu[1:]...).Output()
	return fmt.Sprint(string(output), err)
}

// checkInvariants holds mutants to what the package promises.
func checkInvariants(t *testing.T, object *program.Object, mutants []mutation.Mutant) {
	t.Helper()
	composer := mutator.NewComposer(object)
	seenIDs, seenPatches := map[string]bool{}, map[string]string{}
	for _, m := range mutants {
		var steps []edit.Step
		patch, patchable := "", true
		for _, change := range m.Edits {
			steps = append(steps, edit.Step{Address: change.Address, Mutator: change.Mutator})
		}
		for _, edit := range m.Edits {
			patch, patchable = patch+fmt.Sprintf("%x=%x ", edit.Address, edit.After), patchable && edit.After != nil
			if problem := problemWith(&edit); problem != "" {
				t.Fatalf("%s at %s (%v): %s", edit.Mutator, object.Describe(edit.Address), edit.Original(), problem)
			}
		}
		if seenIDs[m.ID] || patchable && seenPatches[patch] != "" && m.Decision == "" {
			t.Fatalf("%v repeats %s", steps, seenPatches[patch])
		}
		seenIDs[m.ID], seenPatches[patch] = true, fmt.Sprint(steps)
		again, failure := composer.Compose(steps)
		// A table's mutant is read with its own function, which does not show a copy that another lacks.
		isWordedAlike := again.Sentence == m.Sentence || again.Sentence+", though not in all the code that the optimiser has made of it" == m.Sentence
		if failure != nil || again.ID != m.ID || !isWordedAlike || m.Sentence == "" ||
			!slices.Equal(again.Edits[0].Replacement, m.Edits[0].Replacement) {
			t.Fatalf("%v (%q) reads back as %q, %v", steps, m.Sentence, again.Sentence, failure)
		}
	}
}

func problemWith(edit *mutation.Edit) string {
	switch {
	case !bytes.HasPrefix(edit.Object.Bytes(edit.Address), edit.Before) || len(edit.Before) == 0:
		return "Before is not what the file holds"
	case edit.After != nil && (len(edit.After) != len(edit.Before) || bytes.Equal(edit.After, edit.Before)):
		return "After is of another size, or changes nothing"
	case edit.Class == isa.Data:
		return ""
	case slices.ContainsFunc(edit.Replacement, func(in isa.Inst) bool { return in.Validity < edit.Original().Validity }):
		return "it is UNPREDICTABLE"
	case edit.After == nil:
		return ""
	}
	if _, isARM := edit.Object.Arch.(*arm32.Arch); !isARM {
		arch := edit.Object.Arch
		patched := arch.Decode(edit.After, 0)
		if normal := arch.Editor().Normal; normal(&patched, false) != normal(&edit.Replacement[0], false) {
			return "its patch is " + arch.Listing(&patched) + ", not " + arch.Listing(&edit.Replacement[0])
		}
		return ""
	}
	patched, replacement := arm32.Operands(new(edit.Object.Arch.Decode(edit.After, edit.Mode))), arm32.Operands(&edit.Replacement[0])
	if replacement.Cond == arm.NV {
		if patched.Op != arm.NOP && (patched.Op != arm.MOV || patched.Rd != patched.Rm || patched.S) {
			return fmt.Sprint("its patch is no NOP but ", patched)
		}
	} else if !patched.Same(&replacement) || patched.Rotated != replacement.Rotated {
		return fmt.Sprint("its patch is ", patched, ", not ", replacement)
	}
	return ""
}

func TestEveryBuiltInMutantIsSound(t *testing.T) {
	for _, build := range builds {
		object := open(t, build, sample)
		all := generate(t, object, "all")
		checkInvariants(t, object, all)
		allIDs := ids(all)
		var byClass []mutation.Mutant
		for _, set := range []string{"default", "branch", "abi", "OPTR", "COND", "FLAG", "OPRD", "ADDW"} {
			part := generate(t, object, set)
			if extra := slices.DeleteFunc(ids(part), func(id string) bool { return slices.Contains(allIDs, id) }); len(part) == 0 || len(extra) > 0 {
				t.Errorf("%s: %s has %d mutants, of which %d are not in all", build, set, len(part), len(extra))
			}
			if class, ok := isa.ParseClass(set); ok {
				byClass = append(byClass, part...)
				if slices.ContainsFunc(part, func(m mutation.Mutant) bool { return len(m.Edits) != 1 || m.Edits[0].Class != class }) {
					t.Errorf("%s: %s has mutants of another class", build, set)
				}
			}
		}
		if listed := generate(t, object, "optr, cond,FLAG,oprd,addw"); !slices.Equal(ids(listed), ids(byClass)) {
			t.Errorf("%s: a list of classes is not their union", build)
		}
	}
}

func TestMutantsOfRV32AreSound(t *testing.T) {
	for _, flags := range []string{"-march=rv32imafc -mabi=ilp32f -O0", "-march=rv32imac -mabi=ilp32 -Os -msave-restore -mcmodel=medany", "-march=rv32e -mabi=ilp32e -O2"} {
		object := open(t, gccRV32, "-g", flags, sample)
		checkInvariants(t, object, generate(t, object, "all"))
		checkInvariants(t, object, generate(t, object, "all", "*mem*", "str[cl]*", "__*di3", "*printf"))
	}
}

func TestMutantsOfAArch64AreSound(t *testing.T) {
	for _, build := range []string{gccA64 + "-O0", clangA64 + "-O2", gccA64 + "-O3"} {
		object := open(t, build, sample)
		checkInvariants(t, object, generate(t, object, "all"))
	}
	object := open(t, gccA64+"-O3", sample)
	checkInvariants(t, object, generate(t, object, "all", "*mem*", "*str[cl]*", "__aarch64_*", "__mpn_*"))
}

func TestASetKeepsItsMutantsBesideAClass(t *testing.T) {
	for _, build := range builds {
		object := open(t, build, sample)
		for _, set := range []string{"default", "branch", "abi"} {
			for _, class := range []string{"DATA", "COND", "OPRD"} {
				want := slices.Compact(ids(slices.Concat(generate(t, object, set), generate(t, object, class))))
				if got := ids(generate(t, object, set+","+class)); !slices.Equal(got, want) {
					t.Errorf("%s: %s,%s has %d mutants, and their union %d", build, set, class, len(got), len(want))
				}
			}
		}
	}
}

// The C library has hand-written code, and instructions that no small sample has.
func TestMutantsOfTheCLibraryAreSound(t *testing.T) {
	for _, build := range []string{thumbO2, armO2} {
		object := open(t, build, sample)
		mutants := generate(t, object, "all", "*mem*", "str[cl]*", "__aeabi_*", "*longjmp*", "__udivmoddi4")
		if len(mutants) < 10_000 {
			t.Errorf("%s: only %d mutants", build, len(mutants))
		}
		checkInvariants(t, object, mutants)
	}
}

func TestDefaultReadsLikeSourceMutation(t *testing.T) {
	for _, c := range []struct {
		build, function string
		want            []string
	}{
		{thumbO0, "less", []string{"`a < b` behaves as `a <= b`", "`a < b` is always true", "`a < b` is always false"}},
		{thumbO0, "wide_sum", []string{"`a + b` behaves as `a - b`"}},
		{thumbO0, "sum", []string{
			"the constant 0 behaves as 1", "the constant 0 behaves as 1", "`total += values[i]` behaves as `total = values[i] - total`", "`i++` behaves as `i--`",
			"the loop condition is always false", "`i < count` behaves as `i <= count`",
		}},
		{thumbO0, "withdraw", []string{
			"`amount <= 0` behaves as `amount <= 1`", "`amount <= 0` behaves as `amount < 0`",
			"`amount > account->balance` behaves as `amount >= account->balance`", "the constant -1 behaves as -2",
			"`account->balance -= amount` behaves as `account->balance += amount`", "the assignment to `account->balance` is left out",
			"`account->balance < 100` behaves as `account->balance <= 100`", "`account->balance < 100` behaves as `account->balance < 99`",
			"the `if` condition is always false", // by `|` for `&`, which the suite joins to the other
			"`account->flags |= 0x30` behaves as `account->flags &= 0x30`",
			"the constant 0x30 behaves as 0x20", "the assignment to `account->flags` is left out",
			"the constant 7 behaves as 8", "the call to notify is left out", "the constant 0 behaves as 1",
			"the `if` condition is always true", "the `if` condition is always false",
			"the `if` condition is always true", "the `if` condition is always false",
			"`amount <= 0` is left out of the condition", "`amount > account->balance` is left out of the condition",
			"`account->balance < 100` is left out of the condition", "`!(account->flags & 4)` is left out of the condition",
		}},
	} {
		got := sentences(generate(t, open(t, c.build, sample), "default", c.function))
		if !slices.Equal(slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(c.want))) {
			t.Errorf("%s has the mutants\n%s", c.function, strings.Join(got, "\n"))
		}
	}
}

func TestSetsHoldTheirKindsOfFault(t *testing.T) {
	for _, c := range []struct{ build, set, function, want string }{
		{thumbO2, "default", "scale", "the constant 3.7 behaves as 7.4"},
		{thumbO0, "default", "scale", "`x * gain` behaves as `x / gain`"},
		{armO2, "default", "scale", "`x * gain - 3.7f` behaves as `x * gain + 3.7f`"}, // by a call to the floating-point library
		{armO2, "default", "scramble", "the constant 0x5bd1e995 behaves as 0x5bd1e996"},
		{neon, "default", "blend", "a maximum behaves as a minimum"},
		{neon, "all", "blend", "`vshr` works on u16 in place of s16"},
		{thumbO2, "abi", "withdraw", "the call to notify gets its arguments in r0 and r1 swapped"},
		{thumbO2, "abi", "less", "the arguments in r0 and r1 arrive swapped"},
		{thumbO2, "abi", "less", "the function returns 0"},
		{thumbO2, "abi", "scale", "the function returns its result negated"},
		{thumbO2, "abi", "wide_sum", "the function returns the halves of its result swapped"},
		{armO2, "abi", "withdraw", "the store to memory has the wrong byte order"},
		{armO2, "abi", "withdraw", "the load from memory uses the offset 6 in place of 4"},
		{gccA64 + "-O3", "default", "scale", "the constant 0.1 behaves as 0.2"},
		{gccA64 + "-O3", "default", "scramble", "the constant 0x5bd1e995 behaves as 0x5bd1e996"},
		{gccA64 + "-O3", "abi", "less", "the arguments in x0 and x1 arrive swapped"},
		{gccA64 + "-O3", "abi", "scale", "the function returns its result negated"},
		{armO2, "abi", "main", "the call to blend goes to withdraw"},
	} {
		if got := sentences(generate(t, open(t, c.build, sample), c.set, c.function)); !slices.Contains(got, c.want) {
			t.Errorf("%s of %s lacks %q:\n%s", c.set, c.function, c.want, strings.Join(got, "\n"))
		}
	}
}

func TestDefaultLeavesTheCompilersOwnCodeAlone(t *testing.T) {
	for _, build := range builds {
		for _, m := range generate(t, open(t, build, sample), "default") {
			original := arm32.Operands(new(m.Edits[0].Original()))
			isCode := m.Edits[0].Class != isa.Data && m.Decision == ""
			if m.Equivalent != "" || isCode && (original.Rn == arm.SP || original.Rd == arm.SP) ||
				m.Function == "tenth" && strings.HasPrefix(m.Sentence, "the constant") && !strings.HasPrefix(m.Sentence, "the constant 10 ") {
				t.Errorf("%s: %s has %s of %v", build, m.Function, m.Edits[0].Mutator, original)
			}
		}
	}
}

func TestBranchForcesEachIfOnceEachWay(t *testing.T) {
	object := open(t, thumbO0, sample)
	var got []string
	for _, m := range generate(t, object, "branch", "withdraw", "sum") {
		got = append(got, fmt.Sprintf("%d:%d %s: %s", m.Source.Line, m.Source.Column, m.Decision, m.Sentence))
	}
	want := []string{
		"22:8 if: the `if` condition is always false", "22:8 if: the `if` condition is always true",
		"25:8 if: the `if` condition is always false", "25:8 if: the `if` condition is always true",
		"35:28 loop: the loop condition is always false", "35:28 loop: the loop condition is always true",
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestIDsSurviveRelinking(t *testing.T) {
	const neighbour = "internal/mutation/mutator/testdata/neighbour.c"
	functions := []string{"withdraw", "scale", "grade", "notify", "scramble", "main"}
	for _, build := range []string{thumbO0, thumbO2, armO2, "arm-linux-gnueabihf-gcc -g -O2 -static -fno-pie", gccA64 + "-O3"} {
		first, second := open(t, build, sample), open(t, build, neighbour, sample, "-Wl,-Ttext-segment=0x200000")
		before, after := generate(t, first, "all", functions...), generate(t, second, "all", functions...)
		if before[0].Edits[0].Address == after[0].Edits[0].Address || !slices.Equal(ids(before), ids(after)) {
			t.Errorf("%s: the ids of %d mutants differ from those of %d in another link", build, len(before), len(after))
		}
	}
}

func TestProvedEquivalentsChangeNothingUnderQEMU(t *testing.T) {
	object := open(t, thumbO2, sample)
	golden, checked := runPatched(t, object, nil), 0
	for _, m := range generate(t, object, "all") {
		if m.Equivalent != "" && m.Edits[0].After != nil {
			if checked++; runPatched(t, object, m.Edits) != golden {
				t.Errorf("%s of %v is not equivalent", m.Edits[0].Mutator, m.Edits[0].Original())
			}
		}
	}
	if checked < 10 {
		t.Errorf("only %d were proved equivalent", checked)
	}
}

func TestUnknownSetIsRefused(t *testing.T) {
	for _, list := range []string{"", "al", "default,", "COND;OPTR"} {
		if _, err := mutator.ParseSets(list); err == nil || !strings.Contains(err.Error(), "default, all, branch, abi") {
			t.Errorf("%q: %v", list, err)
		}
	}
}

// BenchmarkGenerate makes every mutant of a static program, C library included.
func BenchmarkGenerate(b *testing.B) {
	chosen := targets(b, open(b, thumbO2, sample), "*")
	for b.Loop() {
		mutants := mutator.Generate(chosen, mutator.All)
		var heap runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&heap)
		b.ReportMetric(float64(len(mutants)), "mutants")
		b.ReportMetric(float64(heap.HeapAlloc)/float64(len(mutants)), "kept-B/mutant")
		runtime.KeepAlive(mutants)
	}
}

func TestDefaultLeavesDestructorsAndUnwindingAlone(t *testing.T) {
	object := open(t, "arm-linux-gnueabihf-g++ -g -O0 internal/mutation/mutator/testdata/cleanup.cc")
	want := []string{
		"the call to audit is left out",
		"the `if` condition is always true", "the `if` condition is always false", "the constant 'x' behaves as 'y'",
		"the store to memory is left out", "the assignment to `failures` is left out", "the constant 9 behaves as 10",
	}
	if got := sentences(generate(t, object, "default", "pay")); !slices.Equal(got, want) {
		t.Errorf("pay has the mutants\n%s", strings.Join(got, "\n"))
	}
}

func TestDefaultMovesOnlyBoundariesThatMatter(t *testing.T) {
	for _, c := range []struct {
		build, function string
		want            []string
	}{
		{thumbO0, "percent", []string{"`value < 10` behaves as `value < 9`", "`value > 100` behaves as `value > 101`"}},
		{thumbO2, "clamp", nil},
		{armO2, "is_low", []string{"`level < 50` behaves as `level < 49`", "`level < 50` behaves as `level <= 50`"}},
	} {
		got := sentences(generate(t, open(t, c.build, sample), "default", c.function))
		if got = slices.DeleteFunc(got, func(s string) bool { return !strings.Contains(s, "` behaves") }); !slices.Equal(got, c.want) {
			t.Errorf("%s: %s has %q", c.build, c.function, got)
		}
	}
}

func TestABugReachesTheCaller(t *testing.T) {
	defer func() {
		if recover() == nil {
			t.Error("no panic for a target without a function")
		}
	}()
	mutator.Generate([]scope.Target{{}}, mutator.Default)
}
