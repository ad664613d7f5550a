package baremetal_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"goldrun/internal/engine/memory"
	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/baremetal"
)

const (
	stm32Memory = "FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 512K\n RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 128K\n"
	stackOnTop  = "_estack = ORIGIN(RAM) + LENGTH(RAM);"
)

// layouts are linker scripts in the manner of various vendors.
var layouts = []struct {
	name, memory  string
	first, last   string // commands around the usual sections
	flags         string
	ram, rom, gap []ir.Address
}{
	{name: "heap and stack reserved", memory: stm32Memory, first: stackOnTop,
		last: "._user_heap_stack : { . += 0x600; } > RAM", ram: []ir.Address{0x20000000, 0x20010000, 0x2001fffc}, rom: []ir.Address{0, 0x08070000}, gap: []ir.Address{0x20020000, 0x1ffffffc}},
	{name: "stripped", memory: stm32Memory, first: stackOnTop, flags: "-s", ram: []ir.Address{0x20010000}, rom: []ir.Address{0x08000000}, gap: []ir.Address{0x20020000}},
	{name: "table of constructors in flash", memory: stm32Memory, first: stackOnTop,
		last: ".init_array : { KEEP(*(.init_array)) } > FLASH", rom: []ir.Address{0x08000000}},
	{name: "behind a boot loader", memory: strings.Replace(stm32Memory, "0x08000000", "0x08004000", 1), first: stackOnTop, rom: []ir.Address{0x08000000, 0x08004000}},
	{name: "behind a boot header", memory: strings.Replace(stm32Memory, "0x08000000", "0x10000000", 1),
		first: stackOnTop + " .boot2 : { LONG(0x4b32b500) LONG(0x60582021) . = 256; } > FLASH", rom: []ir.Address{0, 0x10000100}},
	{name: "stack in a RAM of its own", memory: stm32Memory + "CCM (rw) : ORIGIN = 0x10000000, LENGTH = 64K", first: "_estack = 0x10010000;",
		ram: []ir.Address{0x10000000, 0x1000fffc, 0x2001fffc}, gap: []ir.Address{0x10010000, 0x18000000}},
	{name: "stack below the data", memory: stm32Memory, first: ".stack (NOLOAD) : { . += 0x800; _estack = .; } > RAM", last: "__heap_start = _ebss + 8;",
		ram: []ir.Address{0x20000000, 0x2001fffc}, gap: []ir.Address{0x1ffffffc}},
	{name: "RAM across 0x20000000", memory: "FLASH (rx) : ORIGIN = 0, LENGTH = 1M\n RAM (rwx) : ORIGIN = 0x1fff0000, LENGTH = 256K", first: stackOnTop,
		ram: []ir.Address{0x1fff0000, 0x20000000, 0x2002fffc}, rom: []ir.Address{0, 0xffffc}, gap: []ir.Address{0x20030000}},
	{name: "heap in external RAM", memory: stm32Memory, first: stackOnTop + " __heap_start = 0xc0000000; __heap_end = 0xc0800000; _Min_Heap_Size = 0x30000000;",
		ram: []ir.Address{0xc0000000, 0xc07ffffc}, gap: []ir.Address{0xc0800000, 0x30000000}},
	{name: "flash above RAM", memory: "FLASH (rx) : ORIGIN = 0x60002000, LENGTH = 8M\n RAM (rwx) : ORIGIN = 0x20200000, LENGTH = 512K", first: stackOnTop,
		ram: []ir.Address{0x20240000}, rom: []ir.Address{0x60002000}},
	{name: "all in RAM", memory: "FLASH (rwx) : ORIGIN = 0x20000000, LENGTH = 32K\n RAM (rwx) : ORIGIN = 0x20008000, LENGTH = 32K", first: stackOnTop,
		ram: []ir.Address{0x2000c000}},
}

func TestMemoryIsInferredFromLinkerScripts(t *testing.T) {
	usual, err := os.ReadFile(fixture.Path(testdata + "firmware.ld"))
	if err != nil {
		t.Fatal(err)
	}
	_, sections, _ := strings.Cut(string(usual), "SECTIONS {")
	sections = strings.TrimSuffix(strings.TrimSpace(sections), "}")
	for _, layout := range layouts {
		t.Run(layout.name, func(t *testing.T) {
			script, image := filepath.Join(t.TempDir(), "script.ld"), filepath.Join(t.TempDir(), "image.elf")
			text := "ENTRY(reset) MEMORY {\n" + layout.memory + "\n} SECTIONS {\n" + layout.first + "\n" + sections + layout.last + "\n}"
			if err := os.WriteFile(script, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
			link := exec.Command("arm-none-eabi-gcc", append(strings.Fields("-mcpu=cortex-m4 -nostdlib -ffreestanding startup.c data.c "+layout.flags), "-T"+script, "-o", image)...)
			link.Dir = fixture.Path(testdata)
			if text, err := link.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, text)
			}
			r := start(t, image, machine.Config{})
			if stop := r.Run(budget); stop != (machine.Stop{Kind: machine.Exited, Status: 42}) {
				t.Errorf("stopped with %+v", stop)
			}
			for want, addresses := range map[memory.Perm][]ir.Address{memory.Read | memory.Write: layout.ram, memory.Read: layout.rom, 0: layout.gap} {
				for _, address := range addresses {
					if got, _ := r.Engine().Memory.PermAt(address); got&^memory.Execute != want {
						t.Errorf("%#x has the permissions %b, want %b", address, got, want)
					}
				}
			}
		})
	}
}

func TestPatchesReachDataBeforeAndAfterItIsCopied(t *testing.T) {
	path := stm32.build(t, "data.c")
	object := open(t, path)
	variable, _ := object.Symbol("answer")
	for _, stopAt := range []string{"reset", "main"} {
		r := start(t, path, machine.Config{Program: object})
		for place, _ := object.Symbol(stopAt); r.Engine().CPU.PC() != place.Addr; {
			r.Run(r.Engine().Count() + 1)
		}
		r.SetPatches([]machine.Patch{{Object: object, Address: variable.Addr, Data: []byte{7}}})
		if stop := r.Run(budget); stop.Status != 7 {
			t.Errorf("patched at %s, it stopped with %+v", stopAt, stop)
		}
	}
}

func TestBadOptionsAreRefused(t *testing.T) {
	object := open(t, stm32.build(t, "data.c"))
	for want, config := range map[string]machine.Config{
		`--cpu "z80" is not a model that goldrun has; choose from arm7tdmi`: {CPU: "z80"},
		`--stop-at "finish": `:      {StopAt: []string{"finish"}},
		"and the limit is 1024 MiB": region(0x60000000, 1<<31),
	} {
		config.Program = object
		if _, err := baremetal.New(&config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
