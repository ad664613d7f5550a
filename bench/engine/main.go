// Command engine times plain runs of programs under goldrun and under QEMU, side by side.
//
//	go run ./bench/engine [-run REGEXP] [-repeat N]
//
// With -host windows it times the Windows build under Wine against this one, and with -host arm64 the
// two engines of that build under qemu-aarch64.
package main

import (
	"flag"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"time"

	"goldrun/bench/peer"
	"goldrun/internal/fixture"
)

// workload is a program in testdata. Its rounds keep qemu-arm busy for about half a second.
type workload struct {
	name, kind string
	// rounds is for -O0 and for -O2.
	rounds [2]int
	// prebuilt says that nearly all the work is in one of Debian's libraries, so flags do not matter.
	prebuilt bool
}

// vectors is the kind of work that is built only at -O3, for Advanced SIMD.
const vectors = "vectors"

var workloads = []workload{
	{"control", "integer", [2]int{4000, 20000}, false},
	{"sort", "integer", [2]int{200, 400}, false},
	{"hash", "integer", [2]int{8000, 20000}, false},
	{"zlib", "integer", [2]int{1: 20}, true},
	{"orbits", "float", [2]int{800, 1000}, false},
	{"filter", "float", [2]int{1500, 2000}, false},
	{"pixels", vectors, [2]int{1: 3000}, false},
	{"images", vectors, [2]int{1: 8000}, false},
	{"arrays", vectors, [2]int{1: 16000}, false},
	{"matrix", vectors, [2]int{1: 1200}, false},
	{"recursion", "calls", [2]int{700, 1500}, false},
	{"library", "calls", [2]int{1: 600}, true},
}

// variant is a workload built one way.
type variant struct {
	workload
	level int // 0 for -O0, 1 for -O2
	state string
}

// The states that are not 32-bit ARM's. rv32 is that of firmware, which qemu-system-riscv32 runs.
const rv32, aarch64 = "rv32imafc", "aarch64"

func (v variant) String() string { return v.name + v.flags()[0] + "-" + v.state }

func (v variant) flags() []string {
	switch {
	case v.kind == vectors && v.state == aarch64:
		return []string{"-O3", "-ffast-math"}
	case v.kind == vectors:
		return []string{"-O3", "-ffast-math", "-mfpu=neon-vfpv4"}
	}
	return []string{fmt.Sprint("-O", 2*v.level)}
}

func variants() (all []variant) {
	for _, w := range workloads {
		if w.prebuilt || w.kind == vectors {
			all = append(all, variant{w, 1, "thumb"})
			if w.name != "zlib" { // only armhf's is at hand
				all = append(all, variant{w, 1, aarch64})
			}
			continue
		}
		for level := range 2 {
			all = append(all, variant{w, level, "arm"}, variant{w, level, "thumb"}, variant{w, level, aarch64})
		}
		if w.name != "orbits" { // it uses doubles
			all = append(all, variant{w, 0, rv32}, variant{w, 1, rv32})
		}
	}
	return all
}

func (v variant) build() (string, error) {
	flags, source := strings.Join(v.flags(), " "), "bench/engine/testdata/"+v.name+".c"
	switch v.state {
	case rv32:
		return fixture.Compile(v.String(), fixture.RV32(rv32), flags, source)
	case aarch64:
		return fixture.Compile(v.String(), "aarch64-linux-gnu-gcc -static", flags, source, "-lm")
	}
	return fixture.Compile(v.String(), "arm-linux-gnueabihf-gcc -static -m"+v.state, flags, source,
		"-idirafter", fixture.Sysroot("usr/include"), fixture.Sysroot("usr/lib/arm-linux-gnueabihf/libz.a"), "-lm")
}

func main() {
	pattern := flag.String("run", "", "time only the programs whose names match this regular expression")
	repeat := flag.Int("repeat", 3, "runs of each program on each side; the fastest counts")
	host := flag.String("host", "", "time the build for `windows|arm64`, in place of the race with QEMU")
	flag.Parse()
	wanted, err := regexp.Compile(*pattern)
	switch {
	case err != nil:
	case *host != "":
		err = benchmarkHost(*host, wanted, max(*repeat, 1))
	default:
		err = benchmark(wanted, max(*repeat, 1))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench/engine:", err)
		os.Exit(1)
	}
}

func benchmark(wanted *regexp.Regexp, repeat int) error {
	goldrun, err := peer.BuildGoldrun()
	if err != nil {
		return err
	}
	defer goldrun.Close()

	fmt.Printf("CPU seconds, start-up included\n%-22s %-8s %8s %8s %6s\n", "program", "work", "QEMU", "goldrun", "ratio")
	var logSum, count, worst float64
	for _, v := range variants() {
		if !wanted.MatchString(v.String()) {
			continue
		}
		theirs, ours, err := v.measure(goldrun.Path, repeat)
		if err != nil {
			return fmt.Errorf("%v: %w", v, err)
		}
		ratio := ours.Seconds() / theirs.Seconds()
		fmt.Printf("%-22v %-8s %8.3f %8.3f %6.2f\n", v, v.kind, theirs.Seconds(), ours.Seconds(), ratio)
		logSum, count, worst = logSum+math.Log(ratio), count+1, max(worst, ratio)
	}
	if count == 0 {
		return fmt.Errorf("no program matches %q", wanted)
	}
	mean := math.Exp(logSum / count)
	peer.Target("a plain run against QEMU: geometric mean", fmt.Sprintf("%.2f of its time", mean), "0.33", mean <= 0.33)
	peer.Target("a plain run against QEMU: worst", fmt.Sprintf("%.2f of its time", worst), "0.7", worst <= 0.7)
	return nil
}

// measure returns the least CPU time of each side, and checks that they print the same.
func (v variant) measure(goldrun string, repeat int) (theirs, ours time.Duration, err error) {
	program, err := v.build()
	if err != nil {
		return 0, 0, err
	}
	rounds := strconv.Itoa(v.rounds[v.level])
	commands := [2][]string{{"qemu-arm", program, rounds}, {goldrun, "run", program, "--", rounds}}
	switch v.state {
	case aarch64:
		commands[0] = []string{"qemu-aarch64", "-cpu", "neoverse-n1", program, rounds}
	case rv32:
		commands[0] = append([]string{"qemu-system-riscv32"}, fixture.Virt("-display", "none", "-monitor", "none", "-serial", "none", "-nic", "none",
			"-chardev", "stdio,id=console", "-semihosting-config", "enable=on,chardev=console,arg="+rounds, "-kernel", program)...)
	}
	command := func(side int) *exec.Cmd { return exec.Command(commands[side][0], commands[side][1:]...) }
	best, err := race(command, repeat, func(state *os.ProcessState, _ time.Duration) time.Duration {
		return state.UserTime() + state.SystemTime()
	})
	return best[0], best[1], err
}
