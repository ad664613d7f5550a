package aarch64

import (
	"strings"
	"testing"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/guest/plant"
	"goldrun/internal/emutest/target"
)

func TestReproducersTellRightFromWrong(t *testing.T) {
	arch := must(New(guest.Options{}))
	c := emutest.Case{Code: []byte("\xe1\x03\x40\xf9\x21\x04\x00\x91"), State: blank()} // ldr x1, [sp]; add x1, x1, #1
	c.Memory = []emutest.Span{{Address: guest.MiddleOfData, Data: le.AppendUint64(nil, 0xffffffff)}}
	expecting := func(signal emutest.Signal, x1 uint64) emutest.Reproducer {
		check := emutest.Check{Name: "x1", InState: true, Address: uint32(offsetOf(1)), Want: le.AppendUint64(nil, x1), Mask: le.AppendUint64(nil, ^uint64(0))}
		return must(arch.Reproducer(&c, signal, []emutest.Check{check}, "a test"))
	}
	right := expecting(0, 1<<32)
	for _, test := range []struct {
		executable []byte
		complaint  string
	}{
		{right.Executable, ""},
		{plant.Assemble(t, right.Source), ""},
		{expecting(0, 0).Executable, "x1 differs"},
		{expecting(emutest.SIGBUS, 1<<32).Executable, "the ending differs"},
	} {
		for _, name := range []string{"qemu-user", "unicorn", "goldrun"} {
			exit := must(must(target.Open(name, arch.Platform())).Execute(t.Context(), test.executable))
			if exit.Status != min(len(test.complaint), 1) || !strings.Contains(exit.Output, test.complaint) {
				t.Errorf("%s: status %d with %q, want %q", name, exit.Status, exit.Output, test.complaint)
			}
		}
	}
}
