package objfile

import (
	"debug/elf"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
)

const picolibc = "arm-none-eabi-gcc --specs=picolibc.specs --oslib=semihost --crt0=semihost " +
	"-Wl,--defsym=__flash=0,--defsym=__flash_size=0x40000,--defsym=__ram=0x20000000,--defsym=__ram_size=0x4000"

const (
	testdata = "internal/program/testdata/"

	gccThumb2 = "arm-linux-gnueabihf-gcc -nostdlib -static -fno-pie"
	gccM0     = "arm-none-eabi-gcc -nostdlib -mcpu=cortex-m0"
	gccV4T    = "arm-none-eabi-gcc -nostdlib -mcpu=arm7tdmi"
	gccRISCV  = "riscv64-unknown-elf-gcc -nostdlib"
)

func build(t *testing.T, command ...string) *File {
	t.Helper()
	return open(t, fixture.Build(t, "program", command...))
}

func open(t *testing.T, path string) *File {
	t.Helper()
	file, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func run(t *testing.T, command ...string) {
	t.Helper()
	if output, err := exec.Command(command[0], command[1:]...).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
}

func TestPlatformAndAttributes(t *testing.T) {
	m4f := "-mcpu=cortex-m4 -mfloat-abi=hard -mfpu=fpv4-sp-d16"
	for command, want := range map[string]string{
		"arm-linux-gnueabihf-gcc":                "linux /lib/ld-linux-armhf.so.3 [libc.so.6] v7 A fp4 hard",
		"arm-linux-gnueabi-gcc -static":          "linux  [] v5TE - fp0 soft",
		"arm-none-eabi-gcc --specs=rdimon.specs": "bare  [] v4T - fp0 soft",
		picolibc + " -mcpu=cortex-m0":            "bare  [] v6S-M M fp0 soft",
		picolibc + " " + m4f:                     "bare  [] v7E-M M fp6 hard single",
	} {
		o := build(t, command, testdata+"decisions.c")
		a := o.Arch.(*arm32.Arch).Attributes
		got := fmt.Sprintf("%s %s %v %v %c fp%d %s", map[bool]string{true: "bare", false: "linux"}[o.BareMetal], o.Interpreter, o.Needed,
			a.Arch, max(a.Profile, '-'), a.FP, map[bool]string{true: "hard", false: "soft"}[a.HardFloat])
		if a.SinglePrecision {
			got += " single"
		}
		if got != want {
			t.Errorf("%s: %q, want %q", command, got, want)
		}
	}
	if build(t, gccThumb2, testdata+"linux_exit.S").BareMetal || build(t, gccThumb2, "-DTHUMB", testdata+"linux_exit.S").BareMetal {
		t.Error("a Linux program without a C library was taken for firmware")
	}
}

func TestBadInputIsExplained(t *testing.T) {
	read := func(path string) []byte {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		return data
	}
	good := build(t, gccThumb2, "-g", testdata+"liveness.S")
	edited := func(offset ir.Address, value uint32) []byte {
		data := slices.Clone(good.Data)
		binary.LittleEndian.PutUint32(data[offset:], value)
		return data
	}
	debugOnly := filepath.Join(t.TempDir(), "debug")
	run(t, "arm-none-eabi-objcopy", "--only-keep-debug", good.Path, debugOnly)
	const fileSizeAt, memorySizeAt = 16, 20
	for want, data := range map[string][]byte{
		"is empty":                      {},
		"is a script":                   []byte("#!/bin/sh\nexec ./tests\n"),
		"is text":                       read(fixture.Path(testdata + "decisions.c")),
		"is a flash image":              []byte(":020000040800F2\r\n"),
		"the linker's output":           good.Bytes(good.Entry - 40),
		"is a static library":           read(fixture.Sysroot("usr/lib/arm-linux-gnueabihf/libz.a")),
		"is an object file":             read(fixture.Build(t, "object.o", gccThumb2, "-c", testdata+"decisions.c")),
		"is big-endian":                 read(fixture.Build(t, "big", gccV4T, "-mbig-endian", testdata+"left/util.c")),
		"is built for 64-bit RISC-V":    read(fixture.Build(t, "wide", gccRISCV, testdata+"left/util.c")),
		"has no D extension":            read(fixture.Build(t, "double", gccRISCV, "-march=rv32gc -mabi=ilp32d", testdata+"left/util.c")),
		"is built for PPC":              edited(16, uint32(elf.EM_PPC)<<16|uint32(elf.ET_EXEC)),
		"truncated: it has 20 bytes":    good.Data[:20],
		"its section table ends":        good.Data[:len(good.Data)-1],
		"its segment ends":              edited(good.HeaderTable+fileSizeAt, 1<<30),
		"which pass the end of memory":  edited(good.HeaderTable+memorySizeAt, 0xffffffff),
		"debug information but no code": read(debugOnly),
	} {
		if _, err := Parse("tests", data); err == nil || !strings.HasPrefix(err.Error(), "tests ") || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	for path, want := range map[string]string{".": "is a folder", "none": "does not exist", os.DevNull: "not a regular file"} {
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSectionsThatUnpackPastTheLimitAreRefused(t *testing.T) {
	for packing, size := range map[string][]byte{"zlib": {0, 0, 0, 0x50}, "zlib-gnu": {0, 0, 0, 0, 0x50, 0, 0, 0}} {
		const sizeAt = 4 // after the format's type, or "ZLIB"
		o := build(t, gccM0, "-g -Wl,--compress-debug-sections="+packing, testdata+"switches.c -lgcc")
		data := slices.Clone(o.Data)
		copy(data[debugSection(o.file, "info").Offset+sizeAt:], size)
		if _, err := Parse("packed", data); err == nil || !strings.Contains(err.Error(), "1280 MiB once unpacked, and the limit is 1024 MiB") {
			t.Errorf("%s: got %v", packing, err)
		}
	}
}

func TestDamagedDWARFIsAWarning(t *testing.T) {
	good := build(t, gccThumb2, "-g", testdata+"switches.c")
	for _, section := range []string{".debug_info", ".debug_abbrev", ".debug_line"} {
		data := slices.Clone(good.Data)
		copy(data[good.file.Section(section).Offset+4:], slices.Repeat([]byte{0xff}, 40))
		o, err := Parse("tests", data)
		if err != nil {
			t.Fatal(err)
		}
		if err := o.DebugProblem(); err == nil || !strings.Contains(err.Error(), "tests has damaged debug information") {
			t.Errorf("%s: %v", section, err)
		}
	}
}

func TestSeparateDebugFiles(t *testing.T) {
	described := func(o *File) bool {
		symbol, _ := o.Symbol("dense")
		position, _ := o.DefinedAt(symbol.Addr)
		return position.Line == 11 && !o.Stripped()
	}
	for _, id := range []string{"0xabcdef12", "none"} {
		whole := build(t, gccThumb2, "-g -Wl,--build-id="+id, testdata+"switches.c")
		root := t.TempDir()
		place := func(name string) string {
			file := filepath.Join(root, name)
			if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
				t.Fatal(err)
			}
			return file
		}
		binary, debug := place("usr/bin/tests"), place("tests.debug")
		run(t, "arm-none-eabi-objcopy", "--only-keep-debug", whole.Path, debug)
		run(t, "arm-none-eabi-objcopy", "--strip-all", "--add-gnu-debuglink", debug, whole.Path, binary)
		if described(open(t, binary)) {
			t.Fatal("the stripped program has source")
		}
		for _, explicit := range []string{debug, whole.Path} {
			if o, err := open(t, binary).WithDebugFile(explicit); err != nil || !described(o) {
				t.Errorf("build id %s, given %s: %v", id, explicit, err)
			}
		}
		foreign := build(t, gccThumb2, "-g -O1", testdata+"switches.c")
		if _, err := open(t, binary).WithDebugFile(foreign.Path); !errors.Is(err, ErrForeignDebugFile) {
			t.Errorf("build id %s, given another build: %v", id, err)
		}
		places := []string{"usr/bin/tests.debug", "usr/bin/.debug/tests.debug", "usr/lib/debug/usr/bin/tests.debug"}
		if id != "none" {
			places = append(places, "usr/lib/debug/.build-id/ab/cdef12.debug")
		}
		for _, name := range places {
			if err := os.Rename(debug, place(name)); err != nil {
				t.Fatal(err)
			}
			debug = place(name)
			if o := open(t, binary).WithSysroot(root); !described(o) || o.debugFile().path != debug {
				t.Errorf("build id %s: %s was not found", id, name)
			}
		}
	}
}

func FuzzReadMembers(f *testing.F) {
	f.Add([]byte("!<arch>\n//" + strings.Repeat(" ", 46) + "6         `\na.o/\n\n/0" + strings.Repeat(" ", 46) + "4         `\n\x7fELF"))
	f.Add([]byte("!<arch>\n#1/99" + strings.Repeat(" ", 43) + "-1        `\n"))
	path := filepath.Join(f.TempDir(), "lib.a")
	f.Fuzz(func(t *testing.T, data []byte) {
		if err := os.WriteFile(path, data, 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadMembers(path); err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
