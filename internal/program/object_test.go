package program

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"reflect"
	"slices"
	"sync"
	"testing"

	"goldrun/internal/ir"
)

const picolibc = "arm-none-eabi-gcc --specs=picolibc.specs --oslib=semihost --crt0=semihost " +
	"-Wl,--defsym=__flash=0,--defsym=__flash_size=0x40000,--defsym=__ram=0x20000000,--defsym=__ram_size=0x4000"

func TestSymbols(t *testing.T) {
	o := staticCxx(t)
	overloads := o.SymbolsNamed("shop::price")
	symbol, ok := o.Symbol("shop::price(int)")
	if len(overloads) != 2 || !ok || symbol.Name != "_ZN4shop5priceEi" || symbol.Value() != symbol.Addr+1 {
		t.Fatalf("found %+v, and %+v", overloads, symbol)
	}
	if got := o.Describe(symbol.Addr+12) + " " + o.Describe(4); got != "shop::price+0xc 0x4" {
		t.Errorf("Describe gives %s", got)
	}
	if offset, _ := o.FileOffset(symbol.Addr); &o.Data[offset] != &o.Bytes(symbol.Addr)[0] {
		t.Error("FileOffset and Bytes disagree")
	}
	if malloc := function(t, o, "__libc_malloc"); malloc.Name != "malloc" || malloc.Member != "malloc.o" {
		t.Errorf("__libc_malloc is %s of %s", malloc.Name, malloc.Member)
	}
	for i, f := range o.Functions()[1:] {
		if before := o.Functions()[i]; before.End > f.Start || f.End <= f.Start {
			t.Errorf("%s (%v) and %s (%v) overlap", before.Name, before.Range, f.Name, f.Range)
		}
	}
	if start := build(t, gccThumb2, "-g", testdata+"liveness.S").Function("_start"); start == nil || start.Mode != 1 || start.End-start.Start != 6 {
		t.Errorf("the untyped _start is %+v", start)
	}
}

func TestIdentitySurvivesRelinking(t *testing.T) {
	left, right := testdata+"left/util.c", testdata+"right/util.c"
	identities := func(command ...string) map[string]ir.Address {
		found := map[string]ir.Address{}
		for _, f := range build(t, command...).Functions() {
			found[f.Identity] = f.End - f.Start
		}
		return found
	}
	one, other := identities(gccThumb2, "-g", left, right), identities(gccThumb2, "-g", right, testdata+"decisions.c", left)
	for _, identity := range []string{"left/util.c:helper", "right/util.c:helper", "util.c:only_left", "left", "right"} {
		if one[identity] == 0 || one[identity] != other[identity] {
			t.Errorf("%s differs between %v and %v", identity, one, other)
		}
	}
	if bare := identities(gccThumb2, left, right); len(bare) != len(one) {
		t.Errorf("without DWARF the identities are %v", bare)
	}
	if got := functionName("_ZN4shop5priceEi.part.0.cold"); got != "shop::price.part.0.cold" || WithoutCloneSuffix(got) != "shop::price" {
		t.Errorf("a part is called %s", got)
	}
}

func TestHugeSectionIsNotSwept(t *testing.T) {
	o := stripped(t, build(t, gccPIC, testdata+"left/util.c"))
	const sectionTableAt, sectionHeaderSize, sizeAt = 32, 40, 20
	file, _ := elf.NewFile(bytes.NewReader(o.Data))
	text := slices.Index(file.Sections, file.Section(".text"))
	data := slices.Clone(o.Data)
	binary.LittleEndian.PutUint32(data[int(binary.LittleEndian.Uint32(data[sectionTableAt:]))+text*sectionHeaderSize+sizeAt:], 0xf0000000)
	if damaged, err := Parse("huge", data); err != nil || len(damaged.Functions()) < 3 {
		t.Errorf("its functions were not found: %v", err)
	}
}

func TestGraphsAreTheSameInAnyOrder(t *testing.T) {
	path := build(t, gccM0, "-g -Os", testdata+"switches.c", "-lgcc").Path
	alone, shared := open(t, path), open(t, path)
	var want []*Graph
	for _, f := range alone.Functions() {
		want = append(want, f.Graph())
	}
	var workers sync.WaitGroup
	for i := range slices.Backward(want) {
		workers.Go(func() {
			if got := shared.Functions()[i].Graph(); !reflect.DeepEqual(got.Instructions, want[i].Instructions) || len(got.Decisions()) != len(want[i].Decisions()) {
				t.Errorf("%s differs", got.Function.Name)
			}
		})
	}
	workers.Wait()
}
