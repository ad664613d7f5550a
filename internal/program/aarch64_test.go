package program

import (
	"fmt"
	"slices"
	"testing"

	"goldrun/internal/objfile"
)

func TestSwitchTablesOfAArch64(t *testing.T) {
	for _, compiler := range []string{gccA64, clangA64} {
		tables := 0
		for _, level := range []string{"-O0", "-O1", "-O2", "-Os"} {
			o := buildSwitches(t, compiler, level)
			for _, seen := range []*Object{withoutMappings(o), stripped(t, o)} {
				if result := auditGraphs(o, seen); len(result.wrong)+len(result.missed) > 0 {
					t.Errorf("%s %s: took data for code at %v; missed code at %v", compiler, level, result.wrong, result.missed)
				}
			}
			for _, f := range o.Functions() {
				for _, table := range f.Graph().Switches {
					if tables++; table.Guard == 0 && f.Name != "masked" && f.Name != "threaded" {
						t.Errorf("%s %s: a table of %s has no guard", compiler, level, f.Name)
					}
				}
			}
		}
		if tables < 4 {
			t.Errorf("%s: only %d tables were found", compiler, tables)
		}
	}
}

func TestDecisionsOfAArch64AreThoseOfTheSource(t *testing.T) {
	for _, compiler := range []string{gccA64 + " -g", clangA64 + " -g"} {
		sameKinds(t, compiler, foundKinds(buildDecisions(t, compiler)), annotatedKinds(t))
	}
}

func TestLibrariesOfAArch64AreFoundWhenStripped(t *testing.T) {
	named := build(t, "aarch64-linux-gnu-g++ -static -g -O2", testdata+"exceptions.cc")
	o := stripped(t, named)
	for mode, seen := range map[string]*Object{"without mappings": withoutMappings(named), "stripped": o} {
		result := auditGraphs(named, seen)
		if t.Logf("%s: found %.2f%% of %d bytes of code", mode, result.share(), result.code); len(result.wrong) > 0 || result.share() < 99.5 {
			t.Errorf("%s: took data for code at %v; missed code at %v", mode, result.wrong, result.missed)
		}
	}
	if len(callsTo(function(t, named, "strdup"), "memcpy")) != 1 {
		t.Error("strdup does not call memcpy, which the C library picks at start-up")
	}
}

func TestLandingPadsAndImportsOfAArch64(t *testing.T) {
	for _, compiler := range []string{"aarch64-linux-gnu-g++ -mbranch-protection=standard", "clang++ --target=aarch64-linux-gnu -fuse-ld=lld"} {
		o := build(t, compiler, "-O1", testdata+"exceptions.cc")
		g := function(t, o, "shop::price(std::vector<int, std::allocator<int> > const&)").Graph()
		var called []string
		for _, in := range g.Instructions {
			if in.Direct && in.Role == RoleCall {
				called = append(called, fmt.Sprint(objfile.Signature(o.CalleeName(in.To.PC())), " ", in.NoReturn, " ", g.At(in.Handler) != nil))
			}
		}
		for _, want := range []string{"shop::price(int) false true", "__cxa_begin_catch false false", "_Unwind_Resume true false"} {
			if !slices.Contains(called, want) {
				t.Errorf("%s: no call has the name, finality and handler %q among %q", compiler, want, called)
			}
		}
	}
}

func TestPagesAndTheirOffsetsAreAddresses(t *testing.T) {
	for _, compiler := range []string{gccA64, clangA64} {
		g := function(t, buildSwitches(t, compiler, "-O2"), "text").Graph()
		pages, offsets := 0, 0
		for i := range g.Instructions {
			switch in := &g.Instructions[i]; {
			case in.Reach.InPages && in.Linked:
				pages++
			case in.Linked && in.Upper:
				t.Errorf("%s: `%s` is a part of a number", compiler, g.Text(in))
			case in.Linked && in.Role == RolePlain:
				offsets++
			}
		}
		if pages == 0 || offsets < pages {
			t.Errorf("%s: found %d pages and %d offsets", compiler, pages, offsets)
		}
	}
}
