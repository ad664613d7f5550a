package target

import (
	"cmp"
	"context"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"goldrun/internal/emutest"
)

func openQEMUUser(path string, platform emutest.Platform) (emutest.Target, error) {
	switch platform.Name {
	case "arm":
		return openQEMUARM(path, platform)
	case "aarch64":
		return openEmulator("qemu-user", platform, "--version", cmp.Or(path, "qemu-aarch64"), "-cpu", platform.CPU)
	case "rv32":
		return openQEMURV32(path, platform)
	}
	program := map[string]string{"i386": "qemu-i386", "amd64": "qemu-x86_64"}[platform.Name]
	return openEmulator("qemu-user", platform, "--version", cmp.Or(path, program), "-cpu", "max")
}

func openValgrind(path string, platform emutest.Platform) (emutest.Target, error) {
	// Without the last two options Valgrind does not even try to be exact at a fault.
	return openEmulator("valgrind", platform, "--version", cmp.Or(path, "valgrind"), "-q", "--tool=none", "--vgdb=no",
		"--sigill-diagnostics=no", "--vex-iropt-register-updates=allregs-at-each-insn", "--vex-guest-chase=no")
}

func openBlink(path string, platform emutest.Platform) (emutest.Target, error) {
	return openEmulator("blink", platform, "-v", cmp.Or(path, "blink"))
}

// exactBox64 turns off the short cuts that box64 documents as inexact.
const exactBox64 = "BOX64_NOBANNER=1 BOX64_DYNAREC_SAFEFLAGS=2 BOX64_DYNAREC_FASTNAN=0 BOX64_DYNAREC_FASTROUND=0 " +
	"BOX64_DYNAREC_X87DOUBLE=1 BOX64_SYNC_ROUNDING=1"

func openBox64(path string, platform emutest.Platform) (emutest.Target, error) {
	box64, err := newEmulator("box64", platform, "--version", cmp.Or(path, "box64"))
	if err != nil {
		return nil, err
	}
	box64.prefix = slices.Concat([]string{"env"}, strings.Fields(exactBox64), box64.prefix)
	box64.info.Command = "env " + exactBox64 + " " + box64.info.Command
	return box64, nil
}

func openPin(path string, platform emutest.Platform) (emutest.Target, error) {
	return openEmulator("pin", platform, "-version", cmp.Or(path, "pin"), "-smc_strict", "1", "--")
}

func openEmulator(name string, platform emutest.Platform, versionFlag string, command ...string) (emutest.Target, error) {
	emulator, err := newEmulator(name, platform, versionFlag, command...)
	if err != nil {
		return nil, err
	}
	return emulator, nil
}

func newEmulator(name string, platform emutest.Platform, versionFlag string, command ...string) (*process, error) {
	path, err := locate(command[0])
	if err != nil {
		return nil, err
	}
	return &process{
		info:     emutest.TargetInfo{Name: name, Version: version(path, versionFlag), Command: joinWords(command...), Emulated: true},
		platform: platform,
		prefix:   append([]string{path}, command[1:]...),
		confined: true,
	}, nil
}

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)

func version(path, flag string) string {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	command := exec.CommandContext(ctx, path, flag)
	command.WaitDelay = time.Second
	output, _ := command.CombinedOutput()
	return string(versionNumber.Find(output))
}
