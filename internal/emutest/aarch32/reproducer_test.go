package aarch32

import (
	"strings"
	"testing"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/emutest/guest/plant"
)

func TestReproducersTellRightFromWrong(t *testing.T) {
	for _, cpu := range []string{"cortex-a15", "arm7tdmi", "cortex-m0", "cortex-m33"} {
		t.Run(cpu, func(t *testing.T) {
			b := newBench(t, cpu)
			// ldr r1, [r0]; adds r1, #1; str r1, [r0, #16]
			c := example{thumb: true, code: "016801310161", before: registers{"r0": guest.MiddleOfData}}.build(b.Arch)
			checks := func(r1 uint32) []emutest.Check {
				all := []byte{0xff, 0xff, 0xff, 0xff}
				return []emutest.Check{
					{Name: "[data]", Address: guest.MiddleOfData + 16, Want: []byte{0x12, 0x22, 0x33, 0}, Mask: []byte{0xff, 0xff, 0xff, 0}},
					{Name: "r1", InState: true, Address: 4, Want: le.AppendUint32(nil, r1), Mask: all},
				}
			}
			right := must(b.Reproducer(&c, 0, checks(0x44332212), "right */"))
			for _, test := range []struct {
				executable []byte
				complaint  string
			}{
				{right.Executable, ""},
				{plant.Assemble(t, right.Source), ""},
				{must(b.Reproducer(&c, 0, checks(0x44332213), "")).Executable, "r1 differs"},
				{must(b.Reproducer(&c, emutest.SIGBUS, nil, "")).Executable, "the ending differs"},
			} {
				for _, on := range []emutest.Target{b.qemu, b.Platform().Engine} {
					exit := must(on.Execute(t.Context(), test.executable))
					if exit.Status != min(len(test.complaint), 1) || !strings.Contains(exit.Output, test.complaint) {
						t.Errorf("%s: status %d with %q, want %q", on.Info().Name, exit.Status, exit.Output, test.complaint)
					}
				}
			}
		})
	}
}
