package program

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/objfile"
)

const testdata = "internal/program/testdata/"

// Compilers that link no C library, so that hundreds of builds stay cheap.
const (
	gccThumb2   = "arm-linux-gnueabihf-gcc -nostdlib -static -fno-pie"
	gccARM      = gccThumb2 + " -marm"
	gccPIC      = "arm-linux-gnueabihf-gcc -nostdlib -shared -fpic -Wl,-Bsymbolic"
	gccM0       = "arm-none-eabi-gcc -nostdlib -mcpu=cortex-m0"
	gccV4T      = "arm-none-eabi-gcc -nostdlib -mcpu=arm7tdmi"
	clangARM    = "clang --target=armv7a-linux-gnueabihf -fuse-ld=lld -nostdlib -static -fno-pie"
	clangThumb2 = clangARM + " -mthumb"
	clangPIC    = "clang --target=armv7a-linux-gnueabihf -fuse-ld=lld -nostdlib -shared -fpic -Wl,-Bsymbolic"
	gccA64      = "aarch64-linux-gnu-gcc -nostdlib -static -fno-pie"
	clangA64    = "clang --target=aarch64-linux-gnu -fuse-ld=lld -nostdlib -shared -fpic -Wl,-Bsymbolic"
	clangM0     = "clang --target=thumbv6m-linux-gnueabi -fuse-ld=lld -nostdlib -static -fno-pie"
)

func build(t testing.TB, command ...string) *Object {
	t.Helper()
	return open(t, fixture.Build(t, "program", command...))
}

func open(t testing.TB, path string) *Object {
	t.Helper()
	o, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	return o
}

func function(t testing.TB, o *Object, name string) *Function {
	t.Helper()
	f := o.Function(name)
	if f == nil {
		t.Fatalf("%s has no function %s", o.Path, name)
	}
	return f
}

// staticCxx is a megabyte of glibc, libstdc++ and libgcc, hand-written assembly included.
func staticCxx(t testing.TB) *Object {
	return build(t, "arm-linux-gnueabihf-g++ -static -g -O2", testdata+"exceptions.cc")
}

func run(t testing.TB, command ...string) string {
	t.Helper()
	output, err := exec.Command(command[0], command[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
	return string(output)
}

func stripped(t testing.TB, o *Object) *Object {
	t.Helper()
	path := filepath.Join(t.TempDir(), o.Name)
	tool := "arm-none-eabi-strip"
	if o.PointerSize() == 8 {
		tool = "aarch64-linux-gnu-strip"
	}
	run(t, tool, "-o", path, o.Path)
	return open(t, path)
}

// withoutMappings hides the mapping symbols from the disassembler, and keeps the functions' extents.
func withoutMappings(o *Object) *Object {
	blind := o.derive(func(*Object) {})
	blind.mappings = func() objfile.Mappings { return nil }
	var functions []*Function
	for _, f := range o.Functions() {
		own := *f
		own.Object = blind
		functions = append(functions, &own)
	}
	blind.functions = func() []*Function { return functions }
	return blind
}
