package mutator_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
)

const (
	cortexM0 = "arm-none-eabi-gcc -g -mcpu=cortex-m0 --specs=rdimon.specs"
	cortexM4 = "arm-none-eabi-gcc -g -mcpu=cortex-m4 -mfloat-abi=hard --specs=rdimon.specs"
)

func TestConstantsAreThoseOfTheSource(t *testing.T) {
	for _, build := range []string{thumbO0, thumbO2, armO2, cortexM0, cortexM0 + " -Os", "clang --target=arm-linux-gnueabihf -fuse-ld=lld -g -static"} {
		object := open(t, build, "internal/mutation/mutator/testdata/constants.c")
		for function, want := range map[string]int{"number": 2, "named": 2, "character": 2, "member": 0, "element": 1, "logged": 0, "same_as_line": 1, "wide": 1, "device": 0} {
			got := slices.DeleteFunc(sentences(generate(t, object, "default", function)), func(s string) bool { return strings.Contains(s, "left out") })
			if len(got) != want {
				t.Errorf("%s: %s has %q, want %d", build, function, got, want)
			}
		}
	}
}

// A change in the last place would survive every test that has a tolerance.
func TestAFloatInACoreRegisterChangesByMoreThanARounding(t *testing.T) {
	const floats = "internal/mutation/mutator/testdata/floats.c"
	source, err := os.ReadFile(fixture.Path(floats))
	if err != nil {
		t.Fatal(err)
	}
	for _, build := range []string{cortexM0, cortexM4, cortexM4 + " -O2", thumbO0, thumbO2, "arm-linux-gnueabi-gcc -g -static"} {
		object := open(t, build, floats)
		for _, parts := range regexp.MustCompile(`(\w+)\(.*/\* (.*) \*/`).FindAllStringSubmatch(string(source), -1) {
			got := slices.DeleteFunc(sentences(generate(t, object, "default", parts[1])), func(s string) bool { return !strings.HasPrefix(s, "the constant") })
			if want := []string{"the constant " + parts[2]}; !slices.Equal(got, want) {
				t.Errorf("%s: %s has %q, want %q", build, parts[1], got, want)
			}
		}
	}
}

func TestSmallCoresHaveTheMutantsOfLargeOnes(t *testing.T) {
	const narrow = "internal/mutation/mutator/testdata/narrow.c"
	small, large := open(t, cortexM0, narrow), open(t, cortexM4, narrow)
	for _, c := range [][2]string{{"default", "set"}, {"default", "is_off"}, {"default", "pick"}, {"default", "far"}, {"branch", "check"}} {
		got, want := sentences(generate(t, small, c[0], c[1])), sentences(generate(t, large, c[0], c[1]))
		slices.Sort(got)
		if slices.Sort(want); !slices.Equal(got, want) || len(got) == 0 {
			t.Errorf("%s has\n%q on a Cortex-M0, and\n%q on a Cortex-M4", c[1], got, want)
		}
	}
	if got := sentences(generate(t, small, "default", "pick")); !slices.Contains(got, "the `switch` misses the case for `9`") {
		t.Errorf("pick has %q", got)
	}
}
