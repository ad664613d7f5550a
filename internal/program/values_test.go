package program

import (
	"slices"
	"testing"

	"goldrun/internal/ir/term"
)

// argumentsOf returns the first argument of each call of observe, in the order of the code.
func argumentsOf(g *Graph, termOf func(*Value) term.Term) (arguments []term.Term) {
	for i := range g.Instructions {
		if in := &g.Instructions[i]; g.CalleeOf(in) == "observe" {
			arguments = append(arguments, termOf(g.Values().In(in, g.Convention().Arguments[0])))
		}
	}
	return arguments
}

func promoted(g *Graph) func(*Value) term.Term {
	return func(value *Value) term.Term { return g.Values().termOf(value, throughFrame) }
}

func TestValuesAreFollowedThroughRegistersAndTheFrame(t *testing.T) {
	for _, compiler := range []string{gccThumb2, "clang --target=arm-linux-gnueabihf -marm", "arm-none-eabi-gcc --specs=rdimon.specs -mcpu=cortex-m0"} {
		o := build(t, compiler, "-O0", testdata+"values.c")
		g := function(t, o, "settled").Graph()
		parameter := g.Terms.Initial(g.Convention().Arguments[0])
		seen := argumentsOf(g, promoted(g))
		if len(seen) != 6 || seen[0] != g.Terms.Word(0x12345678) || seen[2] != g.Terms.Word(7) {
			t.Fatalf("%s: the constants are %v", compiler, seen)
		}
		if rest, constant := g.Terms.Split(seen[1]); rest != parameter || constant != 2 {
			t.Errorf("%s: x + 5 - 3 is %v", compiler, g.Terms.Node(seen[1]))
		}
		if seen[3] != seen[4] || g.Terms.Kind(seen[3]) != term.Unknown {
			t.Errorf("%s: a loop's variable, read twice, is %v and %v", compiler, g.Terms.Node(seen[3]), g.Terms.Node(seen[4]))
		}
		if seen[5] != g.Terms.Word(0x12345678) {
			t.Errorf("%s: a constant does not outlast a loop", compiler)
		}
		if slices.Contains(argumentsOf(g, g.Values().Term), g.Terms.Word(7)) {
			t.Errorf("%s: the registers alone show what is in the frame", compiler)
		}

		g = function(t, o, "escaped").Graph()
		for _, argument := range argumentsOf(g, promoted(g)) {
			if g.Terms.Kind(argument) != term.Unknown {
				t.Errorf("%s: a variable that others can change is %v", compiler, g.Terms.Node(argument))
			}
		}
	}
}
