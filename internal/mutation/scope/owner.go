package scope

import (
	"debug/elf"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/pattern"
	"goldrun/internal/program"
)

// An owner says whose code a piece is. The earlier, the more likely that the user wants it mutated.
type owner int

const (
	ownCode    owner = iota
	testFile         // in a file of tests, but not itself a test
	testDriver       // main
	testFunction
	thirdParty // see library
	framework
	startup
	generated
	systemHeader
	cLibrary
	cxxLibrary
	compilerRuntime
	owners
)

func (o owner) String() string {
	return [...]string{
		"your code", "the tests", "the tests", "the tests", "a library", "the test framework", "start-up code",
		"code that the compiler or linker wrote", "system headers", "the C library", "the C++ library",
		"the compiler's run-time library",
	}[o]
}

// A rule gives an owner to what its pattern matches. The first that matches counts.
type rule struct {
	owner   owner
	pattern *pattern.Pattern
}

var anyOf = pattern.AnyOf

func firstMatch(rules []rule, text string) owner {
	for _, r := range rules {
		if r.pattern.MatchString(text) {
			return r.owner
		}
	}
	return ownCode
}

var (
	toolchainStartup = anyOf(`/(\w*crt[0-9in]|crtstuff|crtbegin|crtend)\.[cSs]$`, `/picocrt/`)
	vendorStartup    = anyOf(`/system_(stm32|nrf|ARMC|sam|LPC|MK|MIMX|MCX|efm32|efr32|gd32|ch32|at32|XMC|psoc|max32|msp432|RP2)\w*\.c$`)
	startupFileName  = anyOf(`(?i)/(\w+_|c)?startup[^/]*$`)
)

func isStartupFile(file string) bool {
	return vendorStartup.MatchString(file) || startupFileName.MatchString(file)
}

// triple matches the name of a cross toolchain, which its folders bear.
const triple = `(arm|aarch64|riscv)[\w-]*(eabi(hf)?|-elf|-embed|-linux(-gnu|-musl)?)`

// fileRules are for source paths. They name files and deep folders, and never a library's top folder,
// under which someone may keep code of their own.
var fileRules = []rule{
	{framework, anyOf(
		`/(unity(_fixture|_memory)?(_internals)?|cmock|cmocka|CException|ztest\w*|fff)\.[ch]$`,
		`/include/g(test|mock)/`, `/g(test|mock)(-[\w-]+|_main)?\.(cc|h)$`, `/CppUTest(Ext)?/[^/]+$`, `/UtestPlatform\.cpp$`,
		`/subsys/testsuite/`, `/CUnit/Sources/`, `/(catch2?|catch_amalgamated|doctest)\.[ch](pp)?$`, `/catch2/(.*/)?catch_\w+\.[ch]pp$`,
		`/doctest/(parts/|extensions/)?doctest\w*\.(h|cpp)$`, `/boost/test/`, `/libs/test/src/`, `/src/check_(error|list|log|msg|pack|print|run|str)\.c$`,
		`/(greatest|acutest|munit|minunit|utest)\.h$`, `/munit\.c$`)},
	{startup, toolchainStartup},
	{startup, vendorStartup},
	{cxxLibrary, anyOf(`/c\+\+/(\d[\d.]*|v1)/`, `/libstdc\+\+-v3/`, `/libcxx(abi)?/(src|include)/`, `/libiberty/cp-demangle`)},
	{compilerRuntime, anyOf(`/libgcc/`, `/compiler-rt/lib/`, `/libunwind/src/`)},
	{cLibrary, anyOf(`/newlib/lib[cm]/`, `/libgloss/`, `/picolibc[^/]*/(semihost|dummyhost|libc|libm)/`, `^(\.\./)+semihost/`, `/sysdeps/(unix|arm|aarch64|generic|ieee754|posix|nptl|pthread)/`)},
	{systemHeader, anyOf(
		`/usr/(local/)?include/`, `/`+triple+`/(sys-)?include/`, `/lib/(gcc|gcc-cross|clang)/.*/include(-fixed)?/`,
		`/(core_cm\w+|core_ca|cmsis_(gcc|clang|armclang|armcc|iccarm)\w*|(mpu|pmu|cachel1)_armv\d+|armv\d+m_(mpu|pmu|cachel1))\.h$`)},
}

// nameRules are for demangled names. They hold with or without DWARF.
var nameRules = []rule{
	{generated, anyOf(
		`^(non-virtual|virtual|covariant return) thunk to `, `^TLS (init|wrapper) function`, `^__\w+_(veneer|from_arm|from_thumb)$`,
		`^__(ARM|Thumb|AArch64)\w*Thunk_`, `^e843419($|@)`, `^__erratum_\d+_veneer_`, `^__CortexA\d+_[[:xdigit:]]+$`,
		`^_GLOBAL__(sub_)?[ID]_`, `^__static_initialization_and_destruction`, `^__tcf_`,
		`^__cxx_global_(var_init|array_dtor)`, `^__clang_call_terminate$`, `^_sub_[ID]_\d+_\d+$`, `^\?Veneer `, `^(Long|Short|Inline) \w+ to \w+ Veneer`)},
	{framework, anyOf(
		`^Unity(Assert|Print|Begin$|End$|Fail|Ignore|Default|Conclude|Message|SetTest|NumTo|Floats?(To|Within)|Doubles?(To|Within)|Test|Add|Is|Main$|Get|Pointer|Malloc|Parse)`,
		`^CMock_`, `^greatest_(test_p|prng_|do_|run_|set_|get_|parse_|usage|init|print_|suite_|name_|string_|memory_|all_|list_|stop_|abort_|buffer_)`,
		`^(GREATEST_INIT|GREATEST_PRINT_REPORT)$`, `^boost::(unit_test|test_tools|execution_monitor|execution_exception|runtime|debug)\b`, `^boost_execution_monitor_`)},
	{systemHeader, anyOf(`^boost::`)},
	{startup, anyOf(
		`^(?i)(_start|_?reset_?(handler|isr)|default_?handler|SystemInit|register_fini)$`,
		`^_(sbrk|write|read|open|close|lseek|fstat|isatty|getpid|kill|exit|init|fini)(_r)?$`, `^__io_(put|get)char$`)},
}

// guessRules are for the demangled names of functions without DWARF.
var guessRules = []rule{
	{cxxLibrary, anyOf(`^(std|__gnu_cxx|__cxxabiv1|__gnu_internal|__gnu_norm|__gnu_debug)::`, `^operator (new|delete)`)},
	{framework, anyOf(`^(testing|Catch|doctest)::`, `^operator"" _catch_sr$`, `^_*(z_)?z(test|assert|assume|expect)`, `^_?cmocka_`, `^RUN_ALL_TESTS$`)},
	{compilerRuntime, anyOf(`^__aeabi_`, `^__gnu_`, `^_Unwind_`, `^__(asan|ubsan|sanitizer|gcov|llvm)`)},
}

var (
	// runtimeLibrary matches the shared libraries that are never the user's, wherever they are found.
	runtimeLibrary = anyOf(
		`^(ld-|lib(c|m|dl|rt|pthread|resolv|util|atomic|gcc_s|stdc\+\+|c\+\+(abi)?|asan|ubsan|cmocka|g(test|mock)(_main)?|CppUTest(Ext)?|unity)(-[\d.]+)?\.so)`)
	systemFolder = anyOf(`^/lib(64)?/`, `/usr/lib(64)?/`, `/lib/`+triple+`/`, `/`+triple+`/(libc/)?lib(64)?/`)
)

func (c *chooser) isSystemLibrary(object *program.Object) bool {
	if slices.Contains(c.programs, object) {
		return false
	}
	file, _ := filepath.Abs(object.Path)
	if root, _ := filepath.Abs(c.Sysroot); c.Sysroot != "" {
		file = strings.TrimPrefix(file, root)
	}
	return runtimeLibrary.MatchString(object.Name) || runtimeLibrary.MatchString(object.SOName) ||
		systemFolder.MatchString(filepath.ToSlash(file))
}

// A classifier finds the owners of one object's code.
type classifier struct {
	object *program.Object
	listed []listedLibrary
	files  map[string]owner
	names  map[string]owner
}

// classify splits an object into pieces. Tests still count as the user's code.
func classify(object *program.Object) []*piece {
	c := &classifier{object: object, listed: listedFor(object), files: map[string]owner{}, names: map[string]owner{}}
	functions := object.Functions()
	guesses := c.guessOwners(functions)
	var pieces []*piece
	for i, function := range functions {
		for _, stretch := range function.Stretches() {
			p := &piece{Stretch: stretch, function: function, owner: guesses[i]}
			if stretch.File != "" {
				p.owner = c.ownerBySource(p)
			}
			if p.owner == ownCode {
				p.owner = c.ownerByName(p)
			}
			pieces = append(pieces, p)
		}
	}
	markRuntimes(object, pieces)
	markKnownLibraries(pieces)
	markFrameworkFiles(pieces)
	return pieces
}

// markFrameworkFiles gives a framework the helpers of its own that have plain names.
func markFrameworkFiles(pieces []*piece) {
	// A header-only framework is compiled into a file of the user's, where its helpers have no linkage.
	hasCatch, isFramework := map[string]bool{}, map[string]bool{}
	for _, p := range pieces {
		switch name := p.name(); {
		case name == "Catch::Session::run":
			hasCatch[p.function.Member] = true
		case name == "srunner_create" && path.Base(p.File) == "check.c":
			isFramework[p.File] = true
		case p.File == "" && p.function.Member != "":
			member := p.function.Member
			if _, known := isFramework[member]; !known {
				isFramework[member] = firstMatch(fileRules, "/"+member) == framework || catchSource.MatchString(member)
			}
		}
	}
	for _, p := range pieces {
		ofCatch := p.File == "" && hasCatch[p.function.Member] && strings.HasPrefix(p.name(), "(anonymous namespace)::")
		if p.owner == ownCode && (ofCatch || isFramework[p.file()] || greatestHelper.MatchString(p.name()) && p.function.Object.Function("greatest_run_suite") != nil) {
			p.owner = framework
		}
	}
}

var (
	catchSource    = anyOf(`^catch_\w+\.cpp`)
	greatestHelper = anyOf(`^(report_suite|update_counts_and_reset_suite)$`)
)

// name returns the name of the source function that the piece was written in.
func (p *piece) name() string {
	if len(p.Frames) > 1 || len(p.Frames) == 1 && p.function.Symbol == "" {
		return p.Frames[0].Name
	}
	return p.function.SourceName()
}

// file returns the piece's source file or, without DWARF, what the linker knew of it.
func (p *piece) file() string {
	if p.File != "" {
		return p.File
	}
	return p.function.Member
}

// startsIn tells the start-up code from a product's own startup_checks.c.
func (c *classifier) startsIn(file string) bool {
	return slices.ContainsFunc(c.object.Functions(), func(f *program.Function) bool {
		source, _ := f.Source()
		return source.File == file && (f.Start == c.object.Entry&^1 || firstMatch(nameRules, f.Name) == startup)
	})
}

var libraryCheckout = anyOf(`(?i)^[^/]|/(glibc|newlib|picolibc|musl|uclibc|gcc)[^/]*/`)

func (c *classifier) ownerBySource(p *piece) owner {
	byFile, known := c.files[p.File]
	if !known {
		if byFile = firstMatch(fileRules, p.File); startupFileName.MatchString(p.File) && c.startsIn(p.File) {
			byFile = startup
		}
		c.files[p.File] = byFile
	}
	if byFile != ownCode {
		return byFile
	}
	if len(p.Frames) > 0 && p.Frames[0].Generated {
		return generated
	}
	// A C library built with DWARF has plain paths, such as ./malloc/malloc.c.
	if library := c.listing(p.function); library != nil && library.HasMember(p.function.Unit()) && libraryCheckout.MatchString(p.File) {
		return library.owner
	}
	return ownCode
}

var bareReset = anyOf(`(?i)^_?reset$`)

func (c *classifier) ownerByName(p *piece) owner {
	name := p.name()
	byName, known := c.names[name]
	if !known {
		byName = firstMatch(nameRules, name)
		c.names[name] = byName
	}
	isEntry := p.function.Start == c.object.Entry&^1
	switch {
	case p.function.Symbol == "" && c.isStartup(p.function), isEntry && bareReset.MatchString(name):
		return startup
	case byName == startup && name[0] == '_' && !isEntry && p.File != "" && (p.function.Local || len(p.Frames) > 1):
		return ownCode // a static _read is no system call
	}
	return byName
}

// isStartup recognises start-up code that has no name: the entry point, and the constructors' glue.
func (c *classifier) isStartup(f *program.Function) bool {
	// The start-up files lie together, from the entry point to the first constructor.
	const startupSize = 512
	entry := c.object.Entry &^ 1
	constructors, _ := c.object.Section(".init_array")
	first := c.object.PointerAt(constructors.Addr)
	if f.Start == entry || constructors.Size > 0 && first-entry < startupSize && entry < f.Start && f.Start < first {
		return true
	}
	return slices.ContainsFunc(c.object.Sections, func(s objfile.Section) bool {
		return (s.Name == ".init" || s.Name == ".fini") && s.Range().Contains(f.Start) ||
			(s.Type == elf.SHT_INIT_ARRAY || s.Type == elf.SHT_FINI_ARRAY) && c.object.PointerAt(s.Addr)&^1 == f.Start
	})
}
