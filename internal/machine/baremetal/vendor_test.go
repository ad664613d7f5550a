package baremetal_test

import (
	"debug/elf"
	"encoding/binary"
	"os"
	"strings"
	"testing"

	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// asVendorLinks gives a program of GNU ld's the one segment that other linkers write: all that is
// flashed, and for Keil's as much more memory as the variables take.
func asVendorLinks(t *testing.T, path string, keil bool) *program.Object {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var header elf.Header32
	var first elf.Prog32
	put := func(offset uint32, value any) {
		if _, err := binary.Encode(data[offset:], binary.LittleEndian, value); err != nil {
			t.Fatal(err)
		}
	}
	get := func(offset uint32, into any) {
		if _, err := binary.Decode(data[offset:], binary.LittleEndian, into); err != nil {
			t.Fatal(err)
		}
	}
	get(0, &header)
	get(header.Phoff, &first)
	variables, _ := open(t, path).Section(".data")
	first.Filesz = uint32(variables.Offset + variables.Size - ir.Address(first.Off))
	first.Memsz, first.Flags = first.Filesz, uint32(elf.PF_R|elf.PF_X)
	if keil {
		first.Memsz, first.Flags = first.Memsz+0x1000, first.Flags|uint32(elf.PF_W)
	}
	for i := range uint32(header.Shnum) {
		var section elf.Section32
		at := header.Shoff + i*uint32(header.Shentsize)
		if get(at, &section); !keil && ir.Address(section.Addr) == variables.Addr || keil && elf.SectionType(section.Type) == elf.SHT_LOPROC+3 {
			section.Type = uint32(elf.SHT_NOBITS) // IAR's variables have no bytes, and Keil's files no attributes
			put(at, &section)
		}
	}
	header.Phnum = 1
	put(0, &header)
	put(header.Phoff, &first)
	object, err := program.Parse(path, data)
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func TestProgramsAsIARAndKeilLinkThem(t *testing.T) {
	path := stm32.build(t, "vendor.c", "-Wl,-N")
	for name, keil := range map[string]bool{"IAR": false, "Keil": true} {
		object := asVendorLinks(t, path, keil)
		r := start(t, path, machine.Config{Program: object})
		stop := r.Run(budget)
		if string(r.output) != "in RAM 0000002a\n" || stop.Kind != machine.Crashed || !strings.Contains(stop.Message, "which is flash") {
			t.Errorf("%s: printed %q, and stopped with %+v", name, r.output, stop)
		}
		if a := object.Arch.(*arm32.Arch).Attributes; a.Profile != arm32.ProfileM || a.Arch != arm32.ArchV7 {
			t.Errorf("%s: the attributes are %+v", name, a)
		}
		symbol, _ := object.Symbol("labelled")
		if f := object.Function("labelled"); f.End != symbol.Addr+symbol.Size {
			t.Errorf("%s: a label ends its function at %#x", name, f.End)
		}
		if keil && object.Function("scale") == nil {
			t.Errorf("%s: the function in RAM is unknown", name)
		}
	}
}
