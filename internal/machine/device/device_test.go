package device_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/machine/device"
	"goldrun/internal/program"
)

// format1 has every key. It stays as it is: later builds must read it.
const format1 = `format = 1
learn = false
priority-bits = 4
mpu-regions = 8
memory = ["0x30000-0x3ffff"]
uarts = [0x40004407]
rules = [
  { register = 0x40000000, reads = 0x12345678 },
  { register = 0x40000004, bits = 0x30, reads = 0x10, at = "0x8000124" },
  { register = 0x40000004, bits = 0x1, clears = true },
  { register = 0x40000008, bits = 0xc, follows = 0x3 },
  { register = 0x40000008, bits = 0x100, inverts = 0x2, in = 0x40000004 },
  { register = 0x4000000c, bits = 0x1, pulses-after = 0x40000000 },
  { register = 0x40000018, cleared-by = 0xffffffff, in = 0x4000001c },
  { register = 0x40000010, counts = "up" },
  { register = 0x40000014, counts = "down" },
]
interrupts = [
  { line = 38, while = 0xc0, in = 0x4000440c },
  { line = 2, after = 0x4000251c },
  { line = 54, every = 25000 },
]
resets = [{ register = 0x40023800, value = 0x83 }]
registers = ["0x40023808-0x40023810", "0x40023800", 0x40023804, "0x50000000"]
`

var everything = &device.Description{
	Complete: true, Core: device.Core{PriorityBits: new(4), MPURegions: new(8)}, UARTs: []ir.Address{0x40004407},
	Memory: []device.Range{{First: 0x30000, Last: 0x3fffc}},
	Rules: []device.Rule{
		{Register: 0x40000000, Bits: 0xffffffff, Value: 0x12345678},
		{Register: 0x40000004, Bits: 0x30, Value: 0x10, At: 0x8000124},
		{Register: 0x40000004, Bits: 1, Kind: device.Clears},
		{Register: 0x40000008, Bits: 0xc, Kind: device.Follows, Source: 0x40000008, From: 3},
		{Register: 0x40000008, Bits: 0x100, Kind: device.Inverts, Source: 0x40000004, From: 2},
		{Register: 0x4000000c, Bits: 1, Kind: device.Pulses, Source: 0x40000000},
		{Register: 0x40000018, Bits: 0xffffffff, Kind: device.Latches, Source: 0x4000001c, From: 0xffffffff},
		{Register: 0x40000010, Bits: 0xffffffff, Kind: device.CountsUp},
		{Register: 0x40000014, Bits: 0xffffffff, Kind: device.CountsDown},
	},
	Interrupts: []device.Interrupt{
		{Line: 38, Trigger: device.WhileSet, Register: 0x4000440c, Bits: 0xc0},
		{Line: 2, Trigger: device.AfterWrite, Register: 0x4000251c},
		{Line: 54, Trigger: device.Periodic, Period: 25000},
	},
	Resets:    map[ir.Address]uint32{0x40023800: 0x83},
	Registers: []device.Range{{First: 0x40023800, Last: 0x40023810}, {First: 0x50000000, Last: 0x50000000}},
}

func someProgram(t *testing.T) *program.Object {
	t.Helper()
	recipe := fixture.Firmware()
	object, err := program.Open(fixture.Build(t, recipe.Name, recipe.Command...))
	if err != nil {
		t.Fatal(err)
	}
	return object
}

func save(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "saved")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReadsTheFileAsPeopleSaveIt(t *testing.T) {
	object := someProgram(t)
	for _, text := range []string{
		format1, everything.Text(object),
		"\ufeff" + strings.ReplaceAll(format1, "\n", "\r\n\r\n"),
		strings.NewReplacer("rules", "Rules", "register =", "REGISTER =", `"up"`, `"Up"`, "0x83", `"0X83UL"`, "38,", `"38",`, "-0x", " - 0x", "format = 1\n", "").Replace(format1),
	} {
		got, err := device.Read(save(t, text), object)
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(everything, got); diff != "" {
			t.Errorf("%s\n%s", text, diff)
		}
	}
}

func TestMistakesAreNamed(t *testing.T) {
	for text, want := range map[string]string{
		"format = 2\nrules = 7":                                           "has format 2",
		"uart = [0x40004404]":                                             "uart is no key",
		"rules = [\n{ register = 0x140000000, reads = 1 }]":               "d.toml:2: 5368709120 is no number of 32 bits",
		"registers = ['0x20-0x10']":                                       "no register or range",
		"rules = [{ reads = 1 }]":                                         "rule 1 has no `register`",
		"rules = [{ register = 0x41, reads = 1 }]":                        "name the word at 0x40, and shift the bits left by 8",
		"rules = [{ register = 4 }]":                                      "needs exactly one of",
		"rules = [{ register = 4, reads = 0, clears = true }]":            "needs exactly one of",
		"rules = [{ register = 4, bits = 0, reads = 0 }]":                 "has bits = 0",
		"rules = [{ register = 4, bits = 0x80, reads = 1 }]":              "lies outside bits = 0x80",
		"rules = [{ register = 4, bits = 0xc, follows = 1 }]":             "two masks of the same shape",
		"rules = [{ register = 4, bits = 1, counts = 'up' }]":             "only a whole register",
		"rules = [{ register = 4, reads = 1, at = 'gone+4' }]":            "which the program lacks",
		"interrupts = [{ after = 4 }]":                                    "interrupt 1 needs a `line`",
		"interrupts = [{ line = 1, while = 1 }]":                          "has no `in`",
		"interrupts = [{ line = 1, every = 0 }]":                          "no time for its handler",
		"interrupts = [" + strings.Repeat("{line=1,every=999},", 5) + "]": "the limit is 4",
	} {
		if _, err := device.Parse("d.toml", text, someProgram(t)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

const svd = `<?xml version="1.0" encoding="ISO-8859-1"?>
<device><name>MADE_UP</name><cpu><nvicPrioBits>3</nvicPrioBits></cpu><size>32</size><resetValue>0</resetValue>
<peripherals>
  <peripheral derivedFrom="PORT0"><name>PORT1</name><baseAddress>0x40001000</baseAddress></peripheral>
  <peripheral><name>PORT0</name><baseAddress>0X40000000</baseAddress><registers>
    <register><name>STATUS</name><addressOffset>0</addressOffset><resetValue>#1100</resetValue></register>
    <register derivedFrom="STATUS"><name>COPY</name><addressOffset>4</addressOffset></register>
    <register><name>BYTE%s</name><dim>2</dim><dimIncrement>1</dimIncrement><dimIndex>A-B</dimIndex>
      <addressOffset>0x9</addressOffset><size>8</size><resetValue>0x1ff</resetValue></register>
    <cluster><name>CH[%s]</name><dim>2</dim><dimIncrement>0x10</dimIncrement><addressOffset>0x100</addressOffset>
      <register><name>COUNT</name><addressOffset>4</addressOffset></register></cluster>
  </registers></peripheral>
</peripherals></device>`

func TestSVD(t *testing.T) {
	chip, err := device.ReadSVD(save(t, svd))
	if err != nil {
		t.Fatal(err)
	}
	got := (&device.Description{Resets: map[ir.Address]uint32{0x40001004: 7}}).On(chip)
	want := &device.Description{Resets: map[ir.Address]uint32{}, Names: map[ir.Address]string{}}
	for base, port := range map[ir.Address]string{0x40000000: "PORT0.", 0x40001000: "PORT1."} {
		for offset, name := range map[ir.Address]string{0: "STATUS", 4: "COPY", 8: "BYTEA", 0x104: "CH[0].COUNT", 0x114: "CH[1].COUNT"} {
			want.Names[base+offset] = port + name
			want.Add(device.Range{First: base + offset, Last: base + offset})
		}
		want.Resets[base], want.Resets[base+4], want.Resets[base+8] = 12, 12, 0xffff00
	}
	want.Resets[0x40001004] = 7
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
	for text, want := range map[string]string{
		"<html></html>": "is no SVD file", "<device/>": "describes no register", svd[:300]: "is no SVD file",
		strings.Replace(svd, "0x100", "far", 1):              `"far" is no number`,
		strings.ReplaceAll(svd, "<dim>2", "<dim>4000000000"): "more than the limit",
	} {
		if _, err := device.ReadSVD(save(t, text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
