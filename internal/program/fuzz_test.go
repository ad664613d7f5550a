package program

import (
	"flag"
	"testing"

	"goldrun/internal/fixture/fuzz"
	"goldrun/internal/ir"
	"goldrun/internal/objfile"
)

// soundFiles are small, and between them have every kind of table that this package reads.
func soundFiles(t testing.TB) (files []*fuzz.ELF) {
	const small = "-Os -Wl,-z,max-page-size=16,-z,norelro"
	const clangCxx = "clang++ --target=arm-linux-gnueabihf -fuse-ld=lld"
	switches := build(t, gccPIC, "-g", small, testdata+"switches.c")
	exceptions := build(t, clangCxx, "-gline-tables-only", small, testdata+"exceptions.cc")
	for _, o := range []*Object{
		switches, stripped(t, switches), exceptions, stripped(t, exceptions),
		build(t, gccM0, "-gdwarf-4 -gz", small, testdata+"switches.c -lgcc"),
		build(t, clangThumb2, "-g", small, testdata+"decisions.c"),
		build(t, gccV4T, "-gdwarf-3", small, testdata+"switches.c -lgcc"),
		build(t, clangPIC, "-g", small, "examples/fuel/controller/tables.c examples/fuel/controller/sensors.c"),
	} {
		files = append(files, fuzz.ReadELF(t, o.Path))
	}
	return files
}

// readAll calls everything that reads a file, and reports whether it got past its headers.
func readAll(t *testing.T, data []byte) bool {
	const mostElements = 64
	defer fuzz.LimitAllocation(t, 512<<20)()
	o, err := Parse("damaged", data)
	if err != nil {
		return false
	}
	_ = o.DebugProblem()
	o.SymbolsNamed("a::b")
	for i, f := range o.Functions() {
		if f.End <= f.Start || i > 0 && o.Functions()[i-1].End > f.Start {
			t.Errorf("%s (%v) is empty, or overlaps the function before it", f.Name, f.Range)
		}
		f.Source()
		f.Unit()
		f.Stretches()
		f.ResultSize()
		o.Describe(f.End)
		graph := f.Graph()
		graph.Decisions()
		graph.References()
	}
	for _, symbol := range o.Symbols() {
		for i := ir.Address(0); symbol.Kind == objfile.SymbolData && i < min(symbol.Size, mostElements); i += 5 {
			o.ElementAt(symbol.Addr + i)
			o.HoldsAddress(symbol.Addr + i)
		}
	}
	return true
}

func FuzzDamagedFile(f *testing.F) {
	files := soundFiles(f)
	for i := range files {
		f.Add(uint8(i), fuzz.Noise(uint64(i), 2*fuzz.EditSize))
	}
	f.Fuzz(func(t *testing.T, file uint8, script []byte) { readAll(t, files[int(file)%len(files)].Damaged(script)) })
}

var damagedFiles = flag.Int("damaged", 500, "how many files TestDamagedFilesNeverPanic reads")

func TestDamagedFilesNeverPanic(t *testing.T) {
	files, accepted := soundFiles(t), 0
	for seed := range *damagedFiles {
		if readAll(t, files[seed%len(files)].Damaged(fuzz.Noise(uint64(seed), (1+seed%13)*fuzz.EditSize))) {
			accepted++
		}
		if t.Failed() {
			t.Fatalf("with seed %d", seed)
		}
	}
	if accepted < *damagedFiles/3 {
		t.Errorf("only %d damaged files got past their headers", accepted)
	}
}
