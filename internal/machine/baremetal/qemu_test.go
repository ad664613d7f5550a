package baremetal_test

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"strings"
	"testing"
	"time"

	"goldrun/internal/engine"
	"goldrun/internal/fixture"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
)

var seeds = flag.Int("seeds", 1, "images of random exception traffic for each core")

// agreesWithQEMU wants the same output and status from both back ends and from QEMU.
func agreesWithQEMU(t *testing.T, path string, minLines int, qemuOptions ...string) {
	t.Helper()
	want, wantStatus := underQEMU(t, path, qemuOptions...)
	wantLines := strings.Split(want, "\n")
	if len(wantLines) < minLines {
		t.Fatalf("QEMU printed too little:\n%s", want)
	}
	for _, backend := range []engine.Backend{"", engine.Interpreter} {
		r := start(t, path, machine.Config{Backend: backend})
		if stop := r.Run(budget); stop.Kind != machine.Exited || stop.Status != wantStatus {
			t.Errorf("stopped with %+v, and QEMU with status %d", stop, wantStatus)
		}
		if got := string(r.output); got != want {
			gotLines, same := strings.Split(got, "\n"), 0
			for same < min(len(gotLines), len(wantLines))-1 && gotLines[same] == wantLines[same] {
				same++
			}
			t.Fatalf("%s, line %d: %q, and under QEMU %q, after:\n%s", path, same+1, gotLines[same], wantLines[same],
				strings.Join(gotLines[max(0, same-20):same], "\n"))
		}
	}
}

func onEveryBoard(t *testing.T, test func(*testing.T, board)) {
	for _, b := range boards {
		t.Run(b.name, func(t *testing.T) { test(t, b) })
	}
}

func TestPreemptiveSchedulerAgreesWithQEMU(t *testing.T) {
	onEveryBoard(t, func(t *testing.T, b board) { agreesWithQEMU(t, b.build(t, "scheduler.c"), 9, "-M", b.qemu) })
}

func TestFaultsAndSystemRegistersAgreeWithQEMU(t *testing.T) {
	onEveryBoard(t, func(t *testing.T, b board) { agreesWithQEMU(t, b.build(t, "system.c"), 80, "-M", b.qemu) })
}

func TestExceptionEntryAndReturnAgreeWithQEMU(t *testing.T) {
	onEveryBoard(t, func(t *testing.T, b board) {
		for seed := range *seeds {
			agreesWithQEMU(t, b.build(t, "exceptions.c", fmt.Sprint("-DSEED=", 7919*seed+12345)), 2000, "-M", b.qemu)
		}
	})
}

func picolibc(t testing.TB, flags string, flash, ram uint32) string {
	return fixture.Build(t, "picolibc.elf", "arm-none-eabi-gcc -O1 --specs=picolibc.specs --oslib=semihost --crt0=semihost", flags, testdata+"libc.c",
		fmt.Sprintf("-Wl,--defsym=__flash=%#x,--defsym=__flash_size=0x40000,--defsym=__ram=%#x,--defsym=__ram_size=0x4000", flash, ram))
}

func TestPicolibcAgreesWithQEMU(t *testing.T) {
	onEveryBoard(t, func(t *testing.T, b board) { agreesWithQEMU(t, picolibc(t, b.flags, b.flash, b.ram), 4, "-M", b.qemu) })
}

// classicCPUs pairs gcc's name with QEMU's, which has an ARMv4T in the TI925T.
var classicCPUs = [][2]string{
	{"arm7tdmi", "ti925t"}, {"arm926ej-s", "arm926"}, {"arm1176jzf-s", "arm1176"}, {"cortex-r5", "cortex-r5"}, {"cortex-a9", "cortex-a9"},
}

func TestClassicCPUsAgreeWithQEMU(t *testing.T) {
	for _, cpu := range classicCPUs {
		t.Run(cpu[0], func(t *testing.T) {
			qemu, mcpu := []string{"-M", "integratorcp", "-cpu", cpu[1]}, "-mcpu="+cpu[0]
			agreesWithQEMU(t, fixture.Build(t, "modes.elf", "arm-none-eabi-gcc -nostdlib -Wl,-Ttext=0", mcpu, testdata+"classic.S"), 20, qemu...)
			agreesWithQEMU(t, fixture.Build(t, "newlib.elf", "arm-none-eabi-gcc -O1 --specs=rdimon.specs", mcpu, testdata+"libc.c"), 4, qemu...)
			agreesWithQEMU(t, picolibc(t, mcpu+" -mthumb", 0x10000, 0x200000), 4, qemu...)
		})
	}
}

// A plain rdimon link has no vector table and leaves the FPU off, so QEMU's boards cannot run these.
func TestNewlibWithoutStartUpCode(t *testing.T) {
	const want = "42 1999 3142\nin a file\nmissing: 1\nleft with 42"
	for _, flags := range []string{
		"--specs=rdimon.specs " + cortexM0.flags, "--specs=rdimon.specs --specs=nano.specs " + cortexM4F.flags, "--specs=rdimon.specs " + cortexM33.flags,
		"--specs=rdimon-v2m.specs -mcpu=cortex-a7 -mfloat-abi=hard", "--specs=aprofile-ve.specs -mcpu=cortex-a15",
	} {
		r := start(t, fixture.Build(t, "newlib.elf", "arm-none-eabi-gcc -O1", flags, testdata+"libc.c"), machine.Config{})
		if stop := r.Run(budget); stop != (machine.Stop{Kind: machine.Exited, Status: 7}) || string(r.output) != want {
			t.Errorf("%s: stopped with %+v after %q", flags, stop, r.output)
		}
		if got := string(r.WrittenFiles()["scratch.txt"]); got != "kept in a file\n" {
			t.Errorf("%s: the file holds %q", flags, got)
		}
	}
}

var mps2UART = machine.Config{UARTs: []ir.Address{0x40004000}, Stubs: []machine.Stub{{Address: 0x40004004}, {Address: 0x40004008}}}

func TestUARTImageAgreesWithQEMU(t *testing.T) {
	for _, b := range []board{cortexM3, cortexM4F, cortexM7} {
		path := b.build(t, "uart.c")
		ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
		qemu := qemuCommand(ctx, path, "-M", b.qemu, "-serial", "stdio")
		pipe, _ := qemu.StdoutPipe()
		if err := qemu.Start(); err != nil {
			t.Fatal(err)
		}
		want := ""
		for lines := bufio.NewScanner(pipe); !strings.HasSuffix(want, "done\n") && lines.Scan(); {
			want += lines.Text() + "\n"
		}
		cancel() // QEMU would spin for ever
		_ = qemu.Wait()

		r := start(t, path, mps2UART)
		if stop := r.Run(budget); stop.Kind != machine.Idle || string(r.output) != want || want == "" {
			t.Errorf("%s: stopped with %+v after %q; QEMU printed %q", b.name, stop, r.output, want)
		}
	}
}
