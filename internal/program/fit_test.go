package program

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const fitSource = "/* gr\xf6\xdfer */ volatile int stats, valve;\n" + `#define count stats
#define DEFINE(name) int name##_of(int value) { return value * 3; }
DEFINE(size)
int step(int x)
{
	stats = 1;
	valve = 1;
	count += 2;
	if (x > valve)
		x = x - stats;
	return   size_of(x) + 1;
}
int low = 3, high = 4;
void merged(void)
{
	low = -1;
	high = 1;
}
`

func TestSourceFitsByItsContent(t *testing.T) {
	edited := func(old, replacement string) string { return strings.Replace(fitSource, old, replacement, 1) }
	others := map[string]string{
		"a line is added":     "\n" + fitSource,
		"a variable is added": edited("int step", "int spare;\nint step"),
		"a line is removed":   edited("\tcount += 2;\n", ""),
		"a comment is added":  edited("\tvalve = 1;", "\t// why\n\tvalve = 1;"),
		"lines are swapped":   edited("\tstats = 1;\n\tvalve = 1;", "\tvalve = 1;\n\tstats = 1;"),
		"a test is changed":   edited("if (x > valve)", "while (stats > valve)"),
		"it is cut short":     fitSource[:len(fitSource)/2],
	}
	for _, toolchain := range []string{
		"arm-linux-gnueabihf-gcc -O0", "arm-linux-gnueabihf-gcc -O2 -save-temps", "arm-none-eabi-gcc -mcpu=cortex-m4 -Os -gdwarf-4",
		"clang --target=arm-linux-gnueabihf -fuse-ld=lld -Os -gdwarf-5", "clang --target=thumbv6m-none-eabi -fuse-ld=lld -O0 -gdwarf-4",
	} {
		o, file := buildFrom(t, toolchain, "pump.c", fitSource)
		for _, same := range []string{fitSource, strings.ReplaceAll(fitSource, "\n", "\r\n")} {
			if misfit := o.Misfit(file, []byte(same)); misfit != "" {
				t.Errorf("%s: the right source does not fit: %s", toolchain, misfit)
			}
		}
		for name, other := range others {
			if o.Misfit(file, []byte(other)) == "" {
				t.Errorf("%s: it fits though %s", toolchain, name)
			}
		}
		if strings.HasSuffix(toolchain, "-gdwarf-5") && o.Misfit(file, []byte(edited("+ 1", "+ 2"))) == "" {
			t.Errorf("%s: the checksum is not used", toolchain)
		}
	}
}

func TestCxxSourceFits(t *testing.T) {
	const source = `struct Part { int size; ~Part() { size = 0; } };
template <class T> struct Box { Part part; Box() {} ~Box() = default; T weigh(T tare); T lift(T); };
template <class T> T
Box<T>::
#if __cplusplus
	lift(T by)
#endif
{ return by; }
template <class T> T Box<T>::
	weigh(T tare) { return part.size - tare; }
extern "C" int step(int x) { Box<int> box; box.part.size = x; return box.weigh(box.lift(3)); }
`
	for _, toolchain := range []string{"arm-linux-gnueabihf-g++", "clang++ --target=arm-linux-gnueabihf -fuse-ld=lld -gdwarf-4"} {
		o, file := buildFrom(t, toolchain+" -fno-exceptions", "box.cc", source)
		if misfit := o.Misfit(file, []byte(source)); misfit != "" || o.Misfit(file, []byte("\n"+source)) == "" {
			t.Errorf("%s: the right source gives %q, or a shifted one fits", toolchain, misfit)
		}
	}
}

func buildFrom(t *testing.T, toolchain, name, source string) (o *Object, file string) {
	t.Helper()
	file = filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(file, []byte(source), 0o666); err != nil {
		t.Fatal(err)
	}
	words := strings.Fields(toolchain + " -w -g -nostdlib -static -Wl,-e,step -o built " + name)
	compile := exec.Command(words[0], words[1:]...)
	compile.Dir = filepath.Dir(file)
	if output, err := compile.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return open(t, filepath.Join(compile.Dir, "built")), file
}
