package scope

import (
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

const (
	testdata = "internal/mutation/scope/testdata/"
	single   = testdata + "single.c"
	ring     = testdata + "project/src/ring.c"
	tests    = testdata + "project/tests/"
	gcc      = "arm-linux-gnueabihf-gcc"
	gxx      = "arm-linux-gnueabihf-g++"
)

var (
	armhfLibs = fixture.Sysroot("usr/lib/arm-linux-gnueabihf")
	armhf     = "-idirafter " + fixture.Sysroot("usr/include") + " -idirafter " + fixture.Sysroot("usr/include/arm-linux-gnueabihf")
)

func open(t *testing.T, path string) *program.Object {
	t.Helper()
	o, err := program.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func build(t *testing.T, command ...string) *program.Object {
	t.Helper()
	return open(t, fixture.Build(t, "tests", command...))
}

func strip(t *testing.T, o *program.Object, flag string) *program.Object {
	t.Helper()
	tool := "arm-none-eabi-strip"
	if o.Arch.Convention().Word == ir.I64 {
		tool = "aarch64-linux-gnu-strip"
	}
	path := filepath.Join(t.TempDir(), o.Name)
	if output, err := exec.Command(tool, flag, "-o", path, o.Path).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return open(t, path)
}

func choose(t *testing.T, o *program.Object, options Options, sharedLibraries ...*program.Object) *Selection {
	t.Helper()
	selection, err := Choose([]*program.Object{o}, sharedLibraries, options)
	if err != nil {
		t.Fatal(err)
	}
	return selection
}

func chosenNames(s *Selection) string {
	var names []string
	for _, target := range s.Targets {
		names = append(names, target.SourceName())
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), " ")
}

func reasons(s *Selection) string {
	var all []string
	for _, group := range s.LeftOut {
		all = append(all, group.Reason)
	}
	return strings.Join(all, "; ")
}

func roundTrip(t *testing.T) *program.Object {
	return build(t, gcc, "-static -g -O2", armhf, testdata+"roundtrip.c", armhfLibs+"/libz.a")
}

func TestDefaultIsTheUsersOwnCode(t *testing.T) {
	const picolibc = "arm-none-eabi-gcc -mcpu=cortex-m3 --specs=picolibc.specs --oslib=semihost --crt0=semihost " +
		"-Wl,--defsym=__flash=0,--defsym=__flash_size=0x40000,--defsym=__ram=0x20000000,--defsym=__ram_size=0x4000"
	const ofSingle, ofRing = "check_level clamp error step", "ring_next test_and_set wrap"
	for _, c := range []struct{ command, want string }{
		{gcc + " -static " + single, ofSingle},
		{gcc + " " + single, ofSingle},
		{"arm-linux-gnueabi-gcc -static " + single, ofSingle},
		{"aarch64-linux-gnu-gcc -static " + single, ofSingle},
		{"clang --target=arm-linux-gnueabihf -fuse-ld=lld -static " + single, ofSingle},
		{"arm-none-eabi-gcc --specs=rdimon.specs " + single, ofSingle},
		{"arm-none-eabi-gcc --specs=rdimon.specs --specs=nano.specs -mcpu=cortex-m0 " + single, ofSingle},
		{picolibc + " " + single, ofSingle},
		{gcc + " -static " + testdata + "only_main.c", "main"},
		{gcc + " -static " + tests + "with_unity.c " + ring, ofRing},
		{gcc + " " + armhf + " " + tests + "with_cmocka.c " + ring + " " + armhfLibs + "/libcmocka.so", ofRing},
		{gxx + " -static " + armhf + " " + tests + "with_cpputest.cc -x c " + ring + " -x none " + armhfLibs + "/libCppUTest.a", ofRing},
		{gxx + " -static " + armhf + " " + tests + "with_gtest.cc " + armhfLibs + "/libgtest_main.a " + armhfLibs + "/libgtest.a",
			"box::Stack<int>::largest box::Stack<int>::push"},
	} {
		o := build(t, c.command, "-g")
		selection := choose(t, o, Options{})
		if got := chosenNames(selection); got != c.want || selection.Guessed {
			t.Errorf("%s -g:\nchose %.500s (guessed: %v)\nwant  %s", c.command, got, selection.Guessed, c.want)
		}
		if strings.Contains(c.command, "gtest") {
			continue // without DWARF, nothing tells the fixture's implicit members from the user's
		}
		for how, bare := range map[string]*program.Object{"without -g": build(t, c.command), "after strip -g": strip(t, o, "-g")} {
			selection = choose(t, bare, Options{})
			want := c.want
			if how == "after strip -g" { // with no file names left, a name like a test's is taken for one
				want = strings.Replace(want, "test_and_set ", "", 1)
			}
			if got := chosenNames(selection); got != want || !selection.Guessed {
				t.Errorf("%s, %s:\nchose %.500s (guessed: %v)\nwant  %s", c.command, how, got, selection.Guessed, want)
			}
		}
	}
}

func TestSummarySaysWhatWasLeftOutAndHowToChooseIt(t *testing.T) {
	o := build(t, gcc, "-static", tests+"with_unity.c", ring, "-g")
	selection := choose(t, o, Options{})
	if got, want := reasons(selection), "the tests; the test framework; start-up code; code that the compiler or linker wrote; the C library; the compiler's run-time library"; got != want {
		t.Errorf("left out %s, want %s", got, want)
	}
	for _, group := range selection.LeftOut {
		name := strings.TrimPrefix(group.Flag, "--function ")
		if got := chosenNames(choose(t, o, Options{Functions: []string{name}})); !strings.Contains(got, name) {
			t.Errorf("%s chose %s", group.Flag, got)
		}
	}
}

func TestInlinedCodeGoesWithItsOwner(t *testing.T) {
	o := build(t, gcc, "-static -g -O2", single)
	for _, options := range []Options{{}, {Functions: []string{"clamp"}}, {Excludes: []string{"main"}}} {
		targets := choose(t, o, options).Targets
		index := slices.IndexFunc(targets, func(t Target) bool { return t.Name == "main" })
		if index < 0 {
			t.Fatalf("%+v: clamp, which is inlined in main, was not chosen", options)
		}
		for _, in := range targets[index].Graph().Instructions {
			if inner := o.Frames(in.Addr)[0].Name; targets[index].Includes(in.Addr) != (inner == "clamp") {
				t.Errorf("%+v: %s is from %s; chosen: %v", options, o.Describe(in.Addr), inner, targets[index].Includes(in.Addr))
			}
		}
	}

	o = build(t, gxx, "-static -g -O2", armhf, tests+"with_gtest.cc", armhfLibs+"/libgtest_main.a", armhfLibs+"/libgtest.a")
	cutOut := 0
	for _, target := range choose(t, o, Options{}).Targets {
		for _, in := range target.Graph().Instructions {
			position, _ := o.Position(in.Addr)
			if !target.Includes(in.Addr) {
				cutOut++
			} else if filepath.Base(position.File) != "stack.h" {
				t.Errorf("%s, from %s, was chosen", o.Describe(in.Addr), position)
			}
		}
	}
	if cutOut == 0 {
		t.Error("the inlined code of std::vector was not cut out")
	}
	for _, name := range []string{"push", "Stack::push", "box::Stack<int>::push", "box::Stack<int>::push(int)", "_ZN3box5StackIiE4push*"} {
		if got := chosenNames(choose(t, o, Options{Functions: []string{name}})); got != "box::Stack<int>::push" {
			t.Errorf("--function %s chose %s", name, got)
		}
	}
}

func TestWhereTheProjectIsKeptChangesNoChoice(t *testing.T) {
	keptIn := func(folder string) *program.Object {
		return build(t, gcc, "-static -g -fdebug-prefix-map="+fixture.Root()+"="+folder, tests+"with_unity.c", ring)
	}
	plain, awkward := keptIn("/home/plain"), keptIn("/home/main/src/tests/test")
	for _, options := range []Options{
		{}, {Excludes: []string{"main"}}, {Sources: []string{"src"}}, {Sources: []string{"tests"}},
		{Sources: []string{"project"}}, {Sources: []string{"project/src"}},
	} {
		if got, want := chosenNames(choose(t, awkward, options)), chosenNames(choose(t, plain, options)); got != want {
			t.Errorf("%+v: chose %s, want %s", options, got, want)
		}
	}
}

func TestAnotherVersionOfTheCLibraryIsLeftOutToo(t *testing.T) {
	for _, debug := range []string{"-g", "-g0"} {
		o := build(t, gcc, "-static -O2", debug, tests+"with_unity.c", ring)
		renamed := filepath.Join(t.TempDir(), o.Name)
		objcopy := exec.Command("arm-linux-gnueabihf-objcopy", "--redefine-sym", "_dl_important_hwcaps=_dl_novelty", "--redefine-sym", "_dl_sort_maps=_dl_other",
			"--redefine-sym", "getenv=get_novelty", "--redefine-sym", "_nl_find_locale=__novel_locale", o.Path, renamed)
		if output, err := objcopy.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		newer := open(t, renamed)
		if _, found := newer.Symbol("get_novelty"); !found {
			t.Fatal("nothing was renamed")
		}
		if got, want := chosenNames(choose(t, newer, Options{})), chosenNames(choose(t, o, Options{})); got != want {
			t.Errorf("%s: chose %s, want %s", debug, got, want)
		}
	}
}

func TestStaticLibraryWithoutSource(t *testing.T) {
	o := roundTrip(t)
	members, err := objfile.ReadMembers(armhfLibs + "/libz.a")
	if err != nil {
		t.Fatal(err)
	}
	var linked []string
	for _, member := range members {
		for _, symbol := range member.Functions {
			if o.Function(symbol.Name) != nil {
				linked = append(linked, program.WithoutCloneSuffix(symbol.Name))
			}
		}
	}
	slices.Sort(linked)
	want := strings.Join(slices.Compact(linked), " ")
	for _, options := range []Options{
		{}, {Objects: []string{armhfLibs + "/libz.a"}}, {Objects: []string{"libz.a"}, Sysroot: fixture.Sysroot()}, {Objects: []string{"libz.a"}},
	} {
		if got := chosenNames(choose(t, o, options)); got != want {
			t.Errorf("%+v:\nchose %s\nwant  %s", options, got, want)
		}
	}
	for _, member := range []string{"uncompr.o", "libz.a(uncompr.o)", armhfLibs + "/libz.a(unc*)"} {
		if got := chosenNames(choose(t, o, Options{Objects: []string{member}})); got != "uncompress uncompress2" {
			t.Errorf("--object %s chose %s", member, got)
		}
	}
}

func TestSharedLibraries(t *testing.T) {
	own := open(t, fixture.Build(t, "libring.so", gcc, "-shared -fpic", ring))
	zlib, libc := open(t, fixture.Sysroot("lib/arm-linux-gnueabihf/libz.so.1")), open(t, "/usr/arm-linux-gnueabihf/lib/libc.so.6")
	o := build(t, gcc, testdata+"only_main.c")

	selection := choose(t, o, Options{}, own, zlib, libc)
	last := selection.LeftOut[len(selection.LeftOut)-1]
	if got := chosenNames(selection); got != "ring_next test_and_set wrap" || last.Flag != "--object libz.so.1" {
		t.Errorf("chose %s, and left out %+v", got, last)
	}
	for _, name := range []string{"libz.so", "libz.so.1", "libz*", "libz", zlib.Path} {
		got := chosenNames(choose(t, o, Options{Objects: []string{name}}, own, zlib, libc))
		if !strings.Contains(got, "deflate ") || !strings.Contains(got, "fn_0x") || strings.Contains(got, "ring_next") {
			t.Errorf("--object %s chose %.200s", name, got)
		}
	}
	if got := chosenNames(choose(t, o, Options{Objects: []string{"libz.so"}, Functions: []string{"adler32_?"}}, own, zlib)); got != "adler32_z" {
		t.Errorf("--object with --function chose %s", got)
	}
}

func TestHelpersOfASharedLibrarysTestsAreTests(t *testing.T) {
	library := fixture.Build(t, "libring.so", gcc, "-g -shared -fpic", ring)
	o := build(t, gcc, "-g", tests+"with_unity.c", tests+"helpers.c", library)
	if got := chosenNames(choose(t, o, Options{}, open(t, library))); got != "ring_next test_and_set wrap" {
		t.Errorf("chose %s", got)
	}
}

func TestLambdasAndNamesLikeATestsAreTheUsers(t *testing.T) {
	for _, compiler := range []string{gxx, "clang++ --target=arm-linux-gnueabihf -fuse-ld=lld"} {
		o := build(t, compiler, "-g", testdata+"project/src/lookalikes.cc", testdata+"only_main.c")
		var lines []int
		for _, target := range choose(t, o, Options{}).Targets {
			at, _ := target.Source()
			lines = append(lines, at.Line)
		}
		slices.Sort(lines)
		if want := []int{2, 3, 4, 5, 8, 9, 11, 12, 14, 15}; !slices.Equal(slices.Compact(lines), want) {
			t.Errorf("%s: chose the functions on lines %v, want %v", compiler, lines, want)
		}
	}
}

func TestGlobs(t *testing.T) {
	project, oneFile := build(t, gcc, "-static", tests+"with_unity.c", ring, "-g"), build(t, gcc, "-static", single, "-g")
	for _, c := range []struct {
		object  *program.Object
		options Options
		want    string
	}{
		{oneFile, Options{Functions: []string{"check_*"}}, "check_level"}, // and not glibc's check_one_fd
		{oneFile, Options{Functions: []string{"strlen", "main"}}, "main strlen"},
		{oneFile, Options{Functions: []string{"[es][rt]*"}}, "error step"},
		{oneFile, Options{Excludes: []string{"c*", "printf"}}, "error step"},
		{oneFile, Options{Sources: []string{"single.c"}}, "check_level clamp error step"},
		{project, Options{Sources: []string{"src"}}, "ring_next test_and_set wrap"},
		{project, Options{Sources: []string{"project/**/r*.c"}, Functions: []string{"*r*"}}, "ring_next wrap"},
		{project, Options{Sources: []string{`.\testdata\project\src\`}, Excludes: []string{"wrap"}}, "ring_next test_and_set"},
		{project, Options{Functions: []string{"*wrap*"}, Excludes: []string{"tests/*.c"}}, "wrap"},
	} {
		if got := chosenNames(choose(t, c.object, c.options)); got != c.want {
			t.Errorf("%+v chose %s, want %s", c.options, got, c.want)
		}
	}
	if everything := choose(t, oneFile, Options{Functions: []string{"*"}}); len(everything.Targets) != len(oneFile.Functions()) {
		t.Errorf("* chose %d of %d functions", len(everything.Targets), len(oneFile.Functions()))
	}
}

func TestStrippedPrograms(t *testing.T) {
	named := build(t, gcc, "-static", single, "-g")
	o, wanted := strip(t, named, "-s"), named.Function("check_level")
	if _, err := Choose([]*program.Object{o}, nil, Options{}); !errors.Is(err, ErrNothingToMutate) || !strings.Contains(err.Error(), "--function '*'") {
		t.Errorf("with no choice: %v", err)
	}
	for text, want := range map[string]objfile.Range{
		wanted.Range.String():                  wanted.Range,
		fmt.Sprintf("%#x", wanted.Start+5):     wanted.Range,
		fmt.Sprintf("fn_%#x", wanted.Start):    wanted.Range,
		fmt.Sprintf("%#x+4", wanted.Start+0x2): {Start: wanted.Start + 2, End: wanted.Start + 6},
	} {
		targets := choose(t, o, Options{Functions: []string{text}}).Targets
		if len(targets) != 1 || !slices.Equal(targets[0].Parts, []objfile.Range{want}) {
			t.Errorf("--function %s chose %v, want %v", text, targets, want)
		}
	}

	named = build(t, gcc, single, "-g")
	var got []string
	for _, target := range choose(t, strip(t, named, "-s"), Options{}).Targets {
		got = append(got, named.Describe(target.Start))
	}
	if want := "error step clamp check_level test_error main"; strings.Join(got, " ") != want {
		t.Errorf("of a stripped dynamic program chose %s, want %s", got, want)
	}
}

func TestErrorsNameTheWayOut(t *testing.T) {
	o, bare := build(t, gcc, "-static", single, "-g"), build(t, gcc, "-static", single)
	for _, c := range []struct {
		object  *program.Object
		options Options
		nothing bool
		want    string
	}{
		{o, Options{Functions: []string{"chek_level"}}, false, "--function chek_level matches no function; did you mean check_level?"},
		{o, Options{Functions: []string{"step", "qqqq*"}}, false, "--function 'qqqq*' matches no function; there are error, step, clamp"},
		{o, Options{Functions: []string{"[z-a]"}}, false, "matches no function"},
		{o, Options{Functions: []string{""}}, false, "--function '' matches no function"},
		{o, Options{Functions: []string{"0x20-0x10"}}, false, "not a range"},
		{o, Options{Functions: []string{"0x10-0x20"}}, false, "holds no code: that of tests is at 0x10"},
		{o, Options{Sources: []string{"singel.c"}}, false, "did you mean " + fixture.Path(single)},
		{bare, Options{Sources: []string{"src/*.c"}}, false, "build it with -g"},
		{o, Options{Objects: []string{"libnone.a"}}, false, "matches no program, shared library or archive member"},
		{o, Options{Objects: []string{armhfLibs + "/libz.a"}}, false, "no code of"},
		{o, Options{Excludes: []string{"clam"}}, false, "did you mean clamp"},
		{o, Options{Excludes: []string{"*"}}, true, "--exclude removes all that was chosen: error, step, clamp, check_level"},
	} {
		_, err := Choose([]*program.Object{c.object}, nil, c.options)
		if err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, ErrNothingToMutate) != c.nothing {
			t.Errorf("%+v: %v\nwant %s", c.options, err, c.want)
		}
	}
}

func TestCMSISIsNotTheUsers(t *testing.T) {
	for _, header := range []string{"core_cm7.h", "cmsis_gcc.h", "mpu_armv7.h", "cachel1_armv7.h", "pmu_armv8.h", "m-profile/armv8m_mpu.h"} {
		if got := firstMatch(fileRules, "/project/Drivers/CMSIS/Include/"+header); got != systemHeader {
			t.Errorf("%s is taken for %v", header, got)
		}
	}
}

func TestEveryToolchainsFoldersAreKnown(t *testing.T) {
	for _, root := range []string{
		"/usr/arm-linux-gnueabihf", "/usr/aarch64-linux-gnu", "/opt/cross/aarch64-linux-musl", "/opt/gnu/aarch64-none-linux-gnu",
		"/opt/gnu/arm-none-eabi", "/opt/xpack/riscv-none-elf", "/opt/wch/riscv-none-embed", "/opt/sdk/riscv64-zephyr-elf",
	} {
		if got := firstMatch(fileRules, root+"/include/stdio.h"); got != systemHeader {
			t.Errorf("a header of %s is taken for %v", root, got)
		}
		if !systemFolder.MatchString(root + "/lib/libgomp.so.1") {
			t.Errorf("a library of %s is taken for the user's", root)
		}
	}
	for _, folder := range []string{"/home/me/armature", "/home/me/riscv-core", "/home/me/port/aarch64"} {
		if firstMatch(fileRules, folder+"/include/stdio.h") != ownCode || systemFolder.MatchString(folder+"/lib/libmine.so") {
			t.Errorf("%s is taken for a toolchain", folder)
		}
	}
}

func TestTheCLibraryInlinedIntoAFrameworkIsLeftOut(t *testing.T) {
	for _, compiler := range []string{gcc, "aarch64-linux-gnu-gcc"} {
		o := build(t, compiler, "-g -O2", tests+"with_unity.c", testdata+"unity.c", ring)
		if got := chosenNames(choose(t, o, Options{})); strings.Contains(got, "Unity") {
			t.Errorf("%s: chose %s", compiler, got)
		}
	}
}

func TestAToolchainsStaticLibraryIsFoundByName(t *testing.T) {
	for _, compiler := range []string{gcc, "aarch64-linux-gnu-gcc"} {
		o := build(t, compiler, "-static", single)
		if got := chosenNames(choose(t, o, Options{Objects: []string{"libc.a(abort.o)"}})); got != "abort" {
			t.Errorf("%s: chose %.200s", compiler, got)
		}
	}
}

func TestLinkersStubsAreNotTheUsers(t *testing.T) {
	for _, name := range []string{
		"e843419", "__erratum_835769_veneer_0", "__CortexA53843419_211000", "__AArch64ADRPThunk_main", "__main_veneer", "__ARMv7ABSLongThunk_main",
	} {
		if got := firstMatch(nameRules, name); got != generated {
			t.Errorf("%s is taken for %v", name, got)
		}
	}
}
