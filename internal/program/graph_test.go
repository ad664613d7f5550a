package program

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
	"goldrun/internal/objfile"
)

// An audit compares graphs with what the assembler's mapping symbols say of each byte.
type audit struct {
	code, found int      // bytes that are code and not filler, and those of them that are in a graph
	wrong       []string // instructions in data, or in the wrong state
	missed      []string // the start of each stretch of code that is in no graph
}

func auditGraphs(truth, o *Object) audit {
	var result audit
	mappings := truth.Mappings()
	inGraph := map[ir.Address]bool{}
	for _, f := range o.Functions() {
		for _, in := range f.Graph().Instructions {
			first, last := mappings.At(in.Addr), mappings.At(in.End()-1)
			if first.Kind != objfile.MapsCode || last.Kind != objfile.MapsCode || first.Mode != in.Mode.Entered() {
				result.wrong = append(result.wrong, fmt.Sprintf("%s %#x", truth.Describe(in.Addr), in.Addr))
			}
			inGraph[in.Addr] = true
		}
	}
	for _, f := range truth.Functions() {
		missing := false
		for addr := f.Start; addr < f.End; {
			kind := mappings.At(addr).Kind
			mode := mappings.At(addr).Mode
			size := ir.Address(truth.Arch.Decode(truth.Bytes(addr), mode).Size)
			switch {
			case kind == objfile.MapsData:
				size = 2
			case inGraph[addr]:
				result.code, result.found, missing = result.code+int(size), result.found+int(size), false
			case truth.Arch.Filler(truth.Bytes(addr), mode) == 0:
				if result.code += int(size); !missing {
					result.missed, missing = append(result.missed, fmt.Sprintf("%s %#x", truth.Describe(addr), addr)), true
				}
			}
			addr += size
		}
	}
	return result
}

func (a audit) share() float64 { return 100 * float64(a.found) / float64(a.code) }

func TestCheckBoundsHasFiveBlocks(t *testing.T) {
	o := build(t, "arm-linux-gnueabi-gcc -static -marm testdata/check-bounds/main.c testdata/check-bounds/check_bounds.S")
	g := function(t, o, "check_bounds").Graph()
	var got []string
	for _, block := range g.Blocks {
		got = append(got, fmt.Sprintf("%#x %v", block.Start-g.Function.Start, block.Successors))
	}
	want := []string{"0x0 [{1 next} {3 jump}]", "0x2c [{2 next} {3 jump}]", "0x3c [{4 jump}]", "0x48 [{4 next}]", "0x50 []"}
	if !slices.Equal(got, want) {
		t.Errorf("blocks = %q, want %q", got, want)
	}
	if subs := g.At(g.Function.Start + 0x24); subs.LiveOut.Intersect(ir.FlagSlots) != ir.SlotsOf(ir.SlotN) || subs.LiveOut.Has(lift.RegSlot(arm.R3)) {
		t.Errorf("after subs %+v is live; of its results only N should be", subs.LiveOut)
	}
}

func buildSwitches(t *testing.T, compiler, level string) *Object {
	if strings.HasPrefix(compiler, "clang") {
		return build(t, compiler, level, testdata+"switches.c")
	}
	return build(t, compiler, level, testdata+"switches.c", "-lgcc")
}

func TestSwitchTables(t *testing.T) {
	compilers := []string{
		gccARM, gccThumb2, gccPIC, gccPIC + " -marm", gccM0, gccM0 + " -fpic", gccV4T, gccV4T + " -mthumb",
		clangARM, clangThumb2, clangPIC, clangPIC + " -mthumb", clangM0, clangM0 + " -fropi",
	}
	cases := map[string][]int{"dense": {7}, "offset": {14}, "wide": {30}, "masked": {8}, "machine": {7}, "nested": {7, 10}, "threaded": {4}}
	for _, compiler := range compilers {
		for _, level := range []string{"-O0", "-O1", "-O2", "-O3", "-Os"} {
			o := buildSwitches(t, compiler, level)
			for mode, seen := range map[string]*Object{"with mappings": o, "without mappings": withoutMappings(o), "stripped": stripped(t, o)} {
				label := fmt.Sprint(compiler, " ", level, ", ", mode)
				if result := auditGraphs(o, seen); len(result.wrong)+len(result.missed) > 0 {
					t.Errorf("%s: took data for code at %v; missed code at %v", label, result.wrong, result.missed)
				}
				for name, sizes := range cases {
					f := seen.FunctionAt(function(t, o, name).Start)
					if f == nil {
						continue // reported as missed
					}
					for _, table := range f.Graph().Switches {
						// A compiler may test for the last case apart.
						if n := len(table.Targets); !slices.Contains(sizes, n) && !slices.Contains(sizes, n+1) {
							t.Errorf("%s: %s has a table of %d cases, want %v", label, name, n, sizes)
						}
					}
				}
			}
		}
	}
}

func TestLibrariesHaveNoDataInGraphs(t *testing.T) {
	programs := map[string]*Object{
		"armhf": staticCxx(t),
		"armel": build(t, "arm-linux-gnueabi-gcc -static -O2 testdata/check-bounds/main.c testdata/check-bounds/check_bounds.S"),
		// Its vector table, strings and tables are in the same section as its code.
		"picolibc": build(t, picolibc, "-mcpu=cortex-m3 -O2 -u printf -u strtod -u sin -u strftime", testdata+"decisions.c", "-lm"),
		"newlib":   build(t, "arm-none-eabi-gcc --specs=rdimon.specs -mcpu=cortex-m0 -O2 -u _printf_float -u printf -u strtod", testdata+"decisions.c"),
	}
	for name, o := range programs {
		for mode, seen := range map[string]*Object{"with mappings": o, "without mappings": withoutMappings(o), "stripped": stripped(t, o)} {
			result := auditGraphs(o, seen)
			t.Logf("%s, %s: found %.2f%% of %d bytes of code", name, mode, result.share(), result.code)
			// What is missed is dead, or reached by jumps that hand-written code computes.
			least := map[string]float64{"with mappings": 99.9, "without mappings": 99, "stripped": 98}[mode]
			if len(result.wrong) > 0 || result.share() < least {
				t.Errorf("%s, %s: took data for code at %v; missed code at %v", name, mode, result.wrong, result.missed)
			}
		}
	}
}

func TestTraceRevealsComputedTargets(t *testing.T) {
	named := staticCxx(t)
	o := stripped(t, named)
	// The divider jumps into an unrolled loop, by a formula.
	var hidden *Instruction
	g := function(t, named, "__udivsi3").Graph()
	for i, in := range g.Instructions {
		if f := o.FunctionAt(in.Addr); hidden == nil && (f == nil || f.Graph().At(in.Addr) == nil) {
			hidden = &g.Instructions[i]
		}
	}
	if hidden == nil {
		t.Fatal("the fixture has no hidden code")
	}
	f := o.WithTrace(Trace{Executed: []ir.Address{hidden.Addr | 1}}).FunctionAt(hidden.Addr)
	if f == nil || f.Graph().At(hidden.Addr) == nil || f.Graph().At(hidden.Addr).Bits != hidden.Bits {
		t.Errorf("the instruction at %#x ran, and is still in no graph", hidden.Addr)
	}
}

func TestRecoveredFunctionsStartWhereSymbolsDid(t *testing.T) {
	named := staticCxx(t)
	o := stripped(t, named)
	same := 0
	for _, f := range named.Functions() {
		if found := o.FunctionAt(f.Start); found != nil && found.Start == f.Start && found.Mode == f.Mode {
			same++
		}
	}
	t.Logf("%d of %d starts recovered; %d functions in all", same, len(named.Functions()), len(o.Functions()))
	if same*100 < len(named.Functions())*97 || len(o.Functions())*100 > len(named.Functions())*103 {
		t.Error("fewer than 97% of the starts were found, or over 3% more functions than there are")
	}
}

// roles lists what ends or interrupts the function's straight-line code.
func roles(g *Graph) string {
	var words []string
	for _, in := range g.Instructions {
		word := [...]string{"", "", "call", "tail", "return", "switch", "unknown", "stop"}[in.Role]
		if in.NoReturn {
			word = "final"
		}
		if word != "" {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return strings.Join(words, " ")
}

func TestCallsAndReturns(t *testing.T) {
	for compiler, want := range map[string]map[string]string{
		gccThumb2:           {"indirect": "call return", "indirect_tail": "tail", "tail": "tail", "dies": "call final return", "fail": ""},
		gccV4T:              {"indirect": "call return", "indirect_tail": "tail", "tail": "tail"},
		gccV4T + " -mthumb": {"tail": "call return", "dies": "call final return"},
	} {
		o := withoutMappings(buildSwitches(t, compiler, "-O2"))
		for name := range want {
			g := function(t, o, name).Graph()
			if got := roles(g); got != want[name] || name == "indirect" && len(g.Blocks) != 1 {
				t.Errorf("%s: %s has %q in %d blocks, want %q", compiler, name, got, len(g.Blocks), want[name])
			}
		}
	}
}

func callsTo(f *Function, name string) []Call {
	return slices.DeleteFunc(f.Calls(), func(call Call) bool { return f.Object.CalleeName(call.Target) != name })
}

// The C library picks memcpy for the CPU at start-up, so even a static program calls it through a stub.
func TestIndirectFunctionsHaveNames(t *testing.T) {
	o := staticCxx(t)
	calls := callsTo(function(t, o, "strdup"), "memcpy")
	if len(calls) != 1 {
		t.Fatalf("strdup calls memcpy at %#x", calls)
	}
	if target := calls[0].Target; o.importAt(target) != "memcpy" {
		t.Errorf("%#x is no stub", target)
	}
}

func TestLandingPadsAndImports(t *testing.T) {
	for _, compiler := range []string{"arm-linux-gnueabihf-g++", "clang++ --target=arm-linux-gnueabihf -fuse-ld=lld"} {
		o := build(t, compiler, "-O1", testdata+"exceptions.cc")
		g := function(t, o, "shop::price(std::vector<int, std::allocator<int> > const&)").Graph()
		final := map[string]bool{}
		for _, in := range g.Instructions {
			if target := in.To.PC(); in.Direct && in.Role == RoleCall {
				name := objfile.Signature(o.CalleeName(target))
				if final[name] = in.NoReturn; name == "shop::price(int)" && g.At(in.Handler) == nil {
					t.Errorf("%s: the call in the try block has no handler", compiler)
				}
			}
		}
		if isFinal, catches := final["__cxa_begin_catch"]; !catches || isFinal || !final["__cxa_end_cleanup"] {
			t.Errorf("%s: the handlers' calls, and whether they are final: %v", compiler, final)
		}
	}
}

func TestLiteralsAndAddresses(t *testing.T) {
	flashAtZero := gccM0 + " -Wl,-Ttext=0 -Wl,-Tbss=0x20000000"
	for _, compiler := range []string{gccM0, flashAtZero, gccV4T, gccThumb2, gccPIC, gccM0 + " -fpic", clangM0, clangPIC, clangARM} {
		o := buildSwitches(t, compiler, "-O2")
		addresses, numbers := 0, 0
		g := function(t, o, "text").Graph()
		for _, literal := range g.Literals {
			if isNumber := literal.Value == 100003 || literal.Value == 0x40021018; literal.Address == isNumber || len(literal.Readers) != 1 {
				t.Errorf("%s: %+v", compiler, literal)
			} else if isNumber {
				numbers++
			} else {
				addresses++
			}
		}
		for _, in := range g.Instructions {
			if in.Upper && in.Linked {
				addresses++
			} else if in.Upper {
				numbers++
			}
		}
		if addresses < 2 || numbers != 2 {
			t.Errorf("%s: found %d addresses and %d numbers", compiler, addresses, numbers)
		}
	}

	var values []uint64
	for _, literal := range function(t, buildSwitches(t, gccARM, "-O2"), "constants").Graph().Literals {
		values = append(values, literal.Value)
	}
	if want := []uint64{0x123456789abcdef0, 0x7edcba9876543210}; !slices.Equal(values, want) {
		t.Errorf("64-bit constants = %#x, want %#x", values, want)
	}
}

func TestLiveness(t *testing.T) {
	o := build(t, gccThumb2, "-g", testdata+"liveness.S")
	r0, r1, r2, r3 := lift.RegSlot(arm.R0), lift.RegSlot(arm.R1), lift.RegSlot(arm.R2), lift.RegSlot(arm.R3)
	scratch := ir.SlotsOf(r0, r1, r2, r3).Union(ir.FlagSlots)
	for label, want := range map[string][]ir.Slot{
		"before_call":    {r0, r3},
		"before_pointer": {r0, r1, r2, r3},
		"in_it_block":    {r0, r1, r2, r3, ir.SlotZ},
		"at_loop_end":    {r0, r1, r2, ir.SlotC, ir.SlotZ},
		"before_trap":    {r0, r1, r2, r3},
		"before_leaving": {r0, r1},
	} {
		symbol, _ := o.Symbol(label)
		if got := o.FunctionAt(symbol.Addr).Graph().At(symbol.Addr).LiveIn.Intersect(scratch); got != ir.SlotsOf(want...) {
			t.Errorf("%s: live are the slots %v, want %v", label, slices.Collect(got.All()), want)
		}
	}
}

func TestLandingPadsHaveFrames(t *testing.T) {
	pads := 0
	for _, f := range staticCxx(t).Functions() {
		if f.Object.LandingPads(f.Range) == nil {
			continue
		}
		g := f.Graph()
		frames := g.StackFrames()
		for _, in := range g.Instructions {
			if _, known := frames[in.Handler]; known {
				pads++
			}
		}
	}
	if pads < 50 {
		t.Errorf("only %d calls have a landing pad with a frame", pads)
	}
}
