// Command generate lists the functions of Debian's libraries for each guest. Run `make tools` first.
package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/fixture"
	"goldrun/internal/mutation/scope/libraries"
	"goldrun/internal/objfile"
)

// within returns a pattern for each of the files in each of the folders.
func within(folders []string, files ...string) (patterns []string) {
	for _, folder := range folders {
		for _, file := range files {
			patterns = append(patterns, filepath.Join(folder, file))
		}
	}
	return patterns
}

// multilibs returns the builds for the default CPU and for the smallest and largest Cortex-M.
func multilibs(root string) []string {
	return within([]string{root}, ".", "thumb/v6-m/nofp", "thumb/v7-m/nofp", "thumb/v7e-m+fp/hard", "thumb/v8-m.main+dp/hard")
}

// riscvMultilibs returns the builds with the fewest and the most extensions.
func riscvMultilibs(root string) []string {
	return within([]string{root}, "rv32e/ilp32e", "rv32imac/ilp32", "rv32imafc/ilp32f")
}

func sources() map[string][]string {
	glibc := []string{"/usr/arm-linux-gnueabi*/lib", "/usr/aarch64-linux-gnu/lib"}
	gcc := append(multilibs("/usr/lib/gcc/arm-none-eabi/*"), "/usr/lib/gcc-cross/arm-linux-gnueabi*/*", "/usr/lib/gcc-cross/aarch64-linux-gnu/*")
	newlib := append(multilibs("/usr/lib/arm-none-eabi/newlib"), multilibs("/usr/lib/picolibc/arm-none-eabi/lib")...)
	gcc = append(gcc, riscvMultilibs("/usr/lib/gcc/riscv64-unknown-elf/*")...)
	newlib = append(newlib, riscvMultilibs("/usr/lib/picolibc/riscv64-unknown-elf/lib")...)
	musl := []string{fixture.Sysroot("usr/lib/arm-linux-musleabihf"), fixture.SysrootArm64("usr/lib/aarch64-linux-musl")}
	armhf := []string{fixture.Sysroot("usr/lib/arm-linux-gnueabihf")}
	return map[string][]string{
		libraries.Startup: slices.Concat(
			within(glibc, "*crt*.o"), within(gcc, "crt*.o"), within(newlib, "crt0*.o", "rdimon-crt0.o"),
			within(musl, "*crt*.o")),
		libraries.GCC:   within(gcc, "libgcc.a", "libgcc_eh.a", "libgcov.a", "libatomic.a"),
		libraries.Glibc: within(glibc, "libc.a", "libm.a", "libresolv.a", "libc_nonshared.a"),
		libraries.Musl:  within(musl, "libc.a"),
		libraries.Newlib: within(newlib,
			"libc.a", "libc_nano.a", "libm.a", "librdimon.a", "libnosys.a", "libsemihost.a", "libdummyhost.a"),
		libraries.StdCxx:     within(gcc, "libstdc++.a"),
		libraries.CppUTest:   within(armhf, "libCppUTest.a", "libCppUTestExt.a"),
		libraries.GoogleTest: within(armhf, "libgtest.a"),
		libraries.Cmocka:     within(armhf, "libcmocka.so"),
		libraries.Check:      within(armhf, "libcheck_pic.a", "libsubunit.a"),
		libraries.CUnit:      within(armhf, "libcunit.a"),
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: generate OUTPUT")
	}
	var packed bytes.Buffer
	text, _ := gzip.NewWriterLevel(&packed, gzip.BestCompression)
	fmt.Fprintln(text, "format 1")
	all := sources()
	for _, library := range slices.Sorted(maps.Keys(all)) {
		lines, err := list(library, all[library])
		if err != nil {
			log.Fatal(err)
		}
		fmt.Fprintf(text, "library %s\n%s\n", library, strings.Join(lines, "\n"))
	}
	if err := text.Close(); err != nil {
		log.Fatal(err)
	}
	if err := os.WriteFile(os.Args[1], packed.Bytes(), 0o644); err != nil {
		log.Fatal(err)
	}
}

func list(library string, patterns []string) ([]string, error) {
	lines := map[string]bool{}
	for _, pattern := range patterns {
		paths, _ := filepath.Glob(pattern)
		for _, path := range paths {
			members, err := objfile.ReadMembers(path)
			if err != nil {
				return nil, err
			}
			for _, member := range members {
				lines["member "+libraries.Stem(member.Name)] = true
				if member.Source != "" {
					lines["member "+libraries.Stem(member.Source)] = true
				}
				for _, function := range member.Functions {
					lines["name "+libraries.Key(function.Name)] = true
				}
			}
		}
	}
	if len(lines) == 0 {
		return nil, fmt.Errorf("no file of %s is installed; run make tools", library)
	}
	return slices.Sorted(maps.Keys(lines)), nil
}
