package mutator_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"goldrun/internal/mutation"
)

// Each function of the fixture prints a line of its results for 0, 1, 2 and so on.
func TestAnOperatorWithAConstantIsOneMutantThatDoesWhatItSays(t *testing.T) {
	names := strings.Fields("divide_3 divide_6 divide_7 divide_8 divide_1000 divide_unsigned_7 divide_unsigned_10 remainder_8 remainder_100 remainder_unsigned_3 multiply_7 multiply_3300")
	const classic = "arm-linux-gnueabi-gcc -g -static"
	for _, build := range []string{classic, thumbO0, thumbO2, armO2, "clang --target=arm-linux-gnueabihf -fuse-ld=lld -g -O2 -static", gccA64 + "-O0", gccA64 + "-O2", clangA64 + "-O2"} {
		object, checked := open(t, build, "internal/mutation/mutator/testdata/sequences.c"), names
		if build != classic { // the others have a plain multiply
			checked = names[:len(names)-2]
		}
		if got := sentences(generate(t, object, "default", "element")); len(got) > 0 {
			t.Errorf("%s: the size of an element has the mutants %q", build, got)
		}
		var mutants []mutation.Mutant
		var edits []mutation.Edit
		for _, name := range checked {
			own := generate(t, object, "default", name)
			if len(own) != 1 {
				t.Fatalf("%s: %s has the mutants %q", build, name, sentences(own))
			}
			mutants, edits = append(mutants, own[0]), append(edits, own[0].Edits...)
		}
		lines := strings.Split(runPatched(t, object, edits), "\n")
		for i, m := range mutants {
			constant, _ := strconv.Atoi(m.Function[strings.LastIndex(m.Function, "_")+1:])
			for x, text := range strings.Fields(lines[i]) {
				if got, _ := strconv.Atoi(text); !isAsSaid(m.Function, m.Sentence, constant, x, got) {
					t.Fatalf("%s: %s gives %d for %d, but says: %s", build, m.Function, got, x, m.Sentence)
				}
			}
		}
	}
}

func isAsSaid(function, sentence string, constant, x, got int) bool {
	var said, other int
	if n, _ := fmt.Sscanf(sentence, "the constant %d behaves as %d", &said, &other); n == 2 {
		operation, _, _ := strings.Cut(function, "_")
		return said == constant && got == map[string]int{"multiply": x * other, "divide": x / other, "remainder": x % other}[operation]
	}
	if n, _ := fmt.Sscanf(sentence, "the factor %d behaves as %d", &said, &other); n == 2 {
		return said == constant && got == x*other
	}
	if n, _ := fmt.Sscanf(sentence, "the remainder by %d is wrong for values from %d on", &said, &other); n == 2 {
		return said == constant && (x > other || (got == x%constant) == (x < other))
	}
	if n, _ := fmt.Sscanf(sentence, "the quotient by %d is wrong for values from %d on", &said, &other); n == 2 {
		return said == constant && (x < other || got != x/constant)
	}
	return sentence == "a constant divisor behaves as twice its value" && got == x/(2*constant)
}
