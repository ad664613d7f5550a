package main

import (
	"testing"

	"goldrun/bench/peer"
	"goldrun/internal/fixture"
)

func TestNewTestsKillWhatTheyClaimUnderQEMU(t *testing.T) {
	goldrun, err := peer.BuildGoldrun()
	if err != nil {
		t.Fatal(err)
	}
	defer goldrun.Close()
	const cortexM = "arm-none-eabi-gcc -g --specs=picolibc.specs --oslib=semihost --crt0=semihost " +
		"-Wl,--defsym=__flash=0,--defsym=__flash_size=256K,--defsym=__ram=0x20000000,--defsym=__ram_size=64K "
	for _, wanted := range []subject{
		station("arm", linux+"-Os"),
		station("aarch64", "aarch64-linux-gnu-gcc -g -static -O2"),
		station("cortex-m4", cortexM+"-mcpu=cortex-m4 -O0", "-M", "mps2-an386"),
		station("rv32", fixture.RV32("rv32imafc")+" -g -O1", fixture.Virt()...),
	} {
		t.Run(wanted.name, func(t *testing.T) {
			s, err := solve(goldrun, wanted)
			if err != nil {
				t.Fatal(err)
			}
			a, err := s.audit()
			if err != nil {
				t.Fatal(err)
			}
			for _, failure := range a.failures {
				t.Error(failure)
			}
			counts := s.solved.Solved
			t.Logf("%+v in %v; %d patched", *counts, s.cpu, a.patched)
			if counts.Assertions == 0 || a.patched < 50 || 5*counts.Unknown > counts.Inputs {
				t.Errorf("too little is settled: %v", s.solved.Reasons())
			}
		})
	}
}
