package framework

import (
	"bytes"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// door is a function that a framework calls once before each test.
type door struct {
	framework string
	symbols   []string
	// accepts is for the tests' own functions, in place of symbols.
	accepts func(symbol string) bool
	// name reads the test's name at the function's first instruction.
	name func(g guest) string
	// late: the framework prints its failures only when all tests have run.
	late bool
	// unbuffered: what it prints does not wait in the C library.
	unbuffered bool
	// overlaps names a function by which a test goes on beside later ones.
	overlaps string
}

func firstArgument(g guest) string { return g.text(g.argument(0)) }

// doors has the better of a framework's first. One that the compiler has inlined is passed over.
var doors = []*door{
	{ // in its brief form, which announces no test; a TestInfo starts with two std::strings
		framework: "GoogleTest", symbols: []string{"_ZN7testing8internal26BriefUnitTestResultPrinter11OnTestStartERKNS_8TestInfoE"}, unbuffered: true,
		name: func(g guest) string {
			return g.member(g.argument(1), 0) + "." + g.member(g.argument(1)+2*g.word()+16, 0)
		},
	},
	{
		framework: "CppUTest", unbuffered: true,
		symbols: []string{"_ZN10UtestShell10runOneTestEP10TestPluginR10TestResult"},
		name: func(g guest) string {
			return "TEST(" + g.member(g.argument(0), 1) + ", " + g.member(g.argument(0), 2) + ")"
		},
	},
	{framework: "Unity", symbols: []string{"UnityTestRunner"}, name: func(g guest) string { return g.text(g.argument(3)) }},
	{framework: "Unity", symbols: []string{"UnityDefaultTestRun"}, name: func(g guest) string { return g.text(g.argument(1)) }},
	{ // a generated runner calls the tests itself
		framework: "Unity", symbols: []string{"setUp"},
		name: func(g guest) string { return g.member(g.variable("Unity"), 1) },
	},
	{ // a TestCaseData has a string of 24 bytes, a line and the name
		framework: "doctest", name: func(g guest) string { return g.member(g.argument(1)+24, 1) },
		accepts: func(symbol string) bool {
			return strings.HasSuffix(symbol, "Reporter15test_case_startERKNS_12TestCaseDataE") && strings.HasPrefix(symbol, "_ZN7doctest")
		},
	},
	{
		framework: "Catch2", symbols: []string{"_ZN5Catch10RunContext7runTestERKNS_8TestCaseE"},
		name: func(g guest) string { return g.member(g.argumentAfterResult(1), 0) },
	},
	{
		framework: "Catch2", symbols: []string{"_ZN5Catch10RunContext7runTestERKNS_14TestCaseHandleE"},
		name: func(g guest) string { return g.member(g.pointer(g.argumentAfterResult(1)), 0) },
	},
	{
		framework: "Boost.Test", accepts: func(symbol string) bool {
			return strings.HasSuffix(symbol, "_invokerEv") || strings.HasSuffix(symbol, "_invokerv")
		},
		name: func(g guest) string {
			return strings.ReplaceAll(strings.TrimSuffix(g.function(), "_invoker"), "::", "/")
		},
	},
	{framework: "Check", symbols: []string{"tcase_fn_start"}, name: firstArgument, late: true},
	{
		framework: "CUnit", symbols: []string{"basic_test_start_message_handler", "automated_test_start_message_handler"},
		name: func(g guest) string { return g.member(g.argument(0), 0) },
	},
	{framework: "greatest", symbols: []string{"greatest_test_pre", "greatest_pre_test"}, name: firstArgument}, // the second before 1.3
	{
		framework: "Go's testing package", accepts: func(symbol string) bool { return goTest(symbol) != "" }, unbuffered: true,
		overlaps: "testing.(*T).Parallel", name: func(g guest) string { return goTest(g.function()) },
	},
}

// goTest returns the test that a symbol names, or "".
func goTest(symbol string) string {
	inPackage := symbol[strings.LastIndexByte(symbol, '/')+1:]
	owner, name, _ := strings.Cut(inPackage, ".")
	if !strings.HasPrefix(name, "Test") || name == "TestMain" || strings.ContainsAny(name, ".[-") || owner == "testing" {
		return ""
	}
	return name
}

// CallSigns returns the signs by call of the frameworks that are linked.
func (w *Watcher) CallSigns() (signs []Sign) {
	linked := w.Linked()
	for _, d := range doors {
		if slices.Contains(linked, d.framework) {
			signs = append(signs, Sign{door: d})
		}
	}
	return signs
}

// Entries returns the link-time addresses of an object at which a sign by call makes its marks.
func (s Sign) Entries(object *program.Object) (addresses []ir.Address) {
	var symbols []objfile.Symbol
	for _, name := range s.door.symbols {
		symbols = append(symbols, object.SymbolsNamed(name)...)
	}
	if s.door.accepts != nil {
		symbols = object.Symbols()
	}
	for _, symbol := range symbols {
		if symbol.Kind == objfile.SymbolFunction && (s.door.accepts == nil || s.door.accepts(symbol.Name)) {
			addresses = append(addresses, symbol.Addr)
		}
	}
	return addresses
}

// Misleads reports whether tests have run side by side, given the link-time addresses of the program that ran.
func (s Sign) Misleads(object *program.Object, hasRun func(ir.Address) bool) bool {
	if s.door == nil || s.door.overlaps == "" {
		return false
	}
	symbol, ok := object.Symbol(s.door.overlaps)
	return ok && hasRun(symbol.Addr)
}

// MarkAt returns the mark of a machine that stands at one of the sign's entries.
func (s Sign) MarkAt(m machine.Machine) Mark { return Mark{Starts, s.door.name(guest{m})} }

// guest reads a framework's data. What is not there reads as nothing.
type guest struct{ machine.Machine }

func (g guest) word() ir.Address { return g.Engine().CPU.Word.Bytes() }

func (g guest) argument(index int) ir.Address { return ir.Address(g.Engine().CPU.Argument(index)) }

// argumentAfterResult is argument for a function that returns a structure in memory.
func (g guest) argumentAfterResult(index int) ir.Address {
	if g.Engine().CPU.Indirect.Empty() {
		index++
	}
	return g.argument(index)
}

func (g guest) pointer(address ir.Address) ir.Address {
	if g.Engine().Memory.Check(address, g.word(), 0) != nil {
		return 0
	}
	return ir.Address(g.Engine().Memory.Peek(address, g.word()))
}

// member returns the text to which a structure's word points. So does the first of a std::string in libstdc++.
func (g guest) member(structure, index ir.Address) string {
	return g.text(g.pointer(structure + index*g.word()))
}

func (g guest) text(address ir.Address) string {
	var text []byte
	for next := make([]byte, 1); address != 0 && len(text) < keptPart; address++ {
		if g.Engine().Memory.Inspect(address, next) != nil || next[0] == 0 {
			break
		}
		text = append(text, next[0])
	}
	return string(bytes.TrimSpace(text))
}

func (g guest) variable(name string) ir.Address {
	for _, mapping := range g.Mappings() {
		if symbol, ok := mapping.Object.Symbol(name); ok {
			return symbol.Addr + mapping.Bias
		}
	}
	return 0
}

// function names the one that the guest is in.
func (g guest) function() string {
	if object, address, ok := machine.Locate(g.Mappings(), g.Engine().CPU.PC()); ok {
		if f := object.FunctionAt(address); f != nil {
			return f.Name
		}
	}
	return ""
}
