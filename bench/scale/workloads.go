//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"goldrun/internal/fixture"
)

// A workload is a program that can be made in any size.
type workload struct {
	grows    string
	small    int
	compiler string
	// extension is that of its two files, which hold the code and its test.
	extension string
	write     func(size int) (code, test string)
}

var workloads = []workload{
	{"functions", 300, "arm-linux-gnueabihf-gcc", ".c", manyFunctions},
	{"ifs in one function", 2000, "arm-linux-gnueabihf-gcc", ".c", hugeFunction},
	{"C++ instantiations", 100, "arm-linux-gnueabihf-g++", ".cc", manyInstantiations},
	{"MiB of heap", 50, "arm-linux-gnueabihf-gcc", ".c", largeHeap},
}

// build leaves the source where it is found again, so that the program is compiled once.
func (w workload) build(size int) (string, error) {
	folder := filepath.Join(fixture.Tools(), "scale", fmt.Sprintf("%s-%d", strings.Fields(w.grows)[0], size))
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	code, test := w.write(size)
	command := []string{w.compiler, "-g -O0 -static"}
	for i, name := range []string{"code", "test"} {
		path := filepath.Join(folder, name+w.extension)
		if err := os.WriteFile(path, []byte([]string{code, test}[i]), 0o644); err != nil {
			return "", err
		}
		command = append(command, path)
	}
	return fixture.Compile("grown", command...)
}

func lines(count int, line func(i int) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(line(i) + "\n")
	}
	return text.String()
}

func manyFunctions(size int) (code, test string) {
	code = lines(size, func(i int) string {
		return fmt.Sprintf("int f%d(int x) {\n  if (x > %d)\n    return x - %d;\n  return x * 3 + %d;\n}", i, i%50+2, i%7+1, i%11+1)
	})
	test = "#include <stdio.h>\n" +
		lines(size, func(i int) string {
			return fmt.Sprintf(`int f%d(int); static void test_%[1]d(void) { printf("%%d %%d\n", f%[1]d(1), f%[1]d(100)); }`, i)
		}) +
		"int main(void) {\n" + lines(size, func(i int) string { return fmt.Sprintf("  test_%d();", i) }) + "}\n"
	return code, test
}

func hugeFunction(size int) (code, test string) {
	ifs := lines(size, func(i int) string { return fmt.Sprintf("  if (x > %d && x != %d) r += %d;", i%200, i%50+300, i%97+1) })
	return "int f(int x) {\n  int r = 0;\n" + ifs + "  return r;\n}\n", "int f(int);\nint main(void) { return f(100) < 0; }\n"
}

func manyInstantiations(size int) (code, test string) {
	const template = `template <int Step> struct Meter {
  int total = 0;
  void add(int amount) {
    if (amount > 0)
      total += amount * Step;
  }
  int left(int limit) const { return total < limit ? limit - total : 0; }
};
template <int Step> int use(int amount) {
  Meter<Step> meter;
  meter.add(amount);
  return meter.left(100000);
}
`
	code = template + lines(size, func(i int) string { return fmt.Sprintf("template int use<%d>(int);", i+3) })
	test = "#include <cstdio>\ntemplate <int> int use(int);\nint main() {\n" +
		lines(size, func(i int) string { return fmt.Sprintf(`  std::printf("%%d\n", use<%d>(5));`, i+3) }) + "}\n"
	return code, test
}

func largeHeap(size int) (code, test string) {
	code = `unsigned late;
void touch(unsigned *words, int count, unsigned value) {
  for (int i = 0; i < count; i += 1024) {
    words[i] += value ^ 5;
    if (i > 7) late++;
  }
}
`
	return code, fmt.Sprintf(`#include <stdio.h>
#include <stdlib.h>
void touch(unsigned *, int, unsigned);
int main(void) {
  int count = %d << 18;
  unsigned *words = calloc(count, 4), sum = 0;
  for (int round = 0; round < 40; round++) touch(words, count, round);
  for (int i = 0; i < count; i += 1024) sum += words[i];
  printf("%%u\n", sum);
}
`, size)
}
