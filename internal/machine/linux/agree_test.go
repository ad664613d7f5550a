package linux

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"goldrun/internal/fixture"
	"goldrun/internal/machine"
)

var seeds = flag.Int("seeds", 1, "multiplies the number of random cases")

var printedTime = regexp.MustCompile(`\d+ ms`)

// agreeWithQEMU runs goldrun first: if it changed the host's files, qemu-arm would then differ.
func agreeWithQEMU(t *testing.T, config *machine.Config) {
	t.Helper()
	enterScratch(t)
	got, stop := run(t, start(t, config))
	want := runOnQEMU(t, config)
	got.Stdout, want.Stdout = printedTime.ReplaceAllString(got.Stdout, "ms"), printedTime.ReplaceAllString(want.Stdout, "ms")
	if strings.Contains(want.Stderr, "Death tests use fork()") { // GoogleTest counts qemu-arm's own threads
		want.Stderr = ""
	}
	compare(t, got, want, stop)
}

func TestSystemCallsAgreeWithQEMU(t *testing.T) {
	for _, name := range []string{"descriptors", "memory", "signals", "threads"} {
		for _, compiler := range []string{armhfStatic, armhfDynamic, armelStatic, arm64Static, arm64Dynamic} {
			t.Run(name+" "+compiler, func(t *testing.T) { agreeWithQEMU(t, configure(t, build(t, name, compiler))) })
		}
	}
}

func TestFirstRegistersAgreeWithQEMU(t *testing.T) {
	agreeWithQEMU(t, configure(t, fixture.Build(t, "registers", armhfStatic, "-nostdlib internal/machine/linux/testdata/registers.S"), "argument"))
}

func TestRandomFileOperationsAgreeWithQEMU(t *testing.T) {
	path := build(t, "tree", armhfStatic)
	for seed := range 12 * *seeds {
		t.Run(strconv.Itoa(seed), func(t *testing.T) { agreeWithQEMU(t, configure(t, path, strconv.Itoa(seed))) })
	}
}

func TestWhatQEMUPassesOnAgreesWithTheHostsKernel(t *testing.T) {
	for _, name := range []string{"processes", "sockets", "locks"} {
		native := build(t, name, "gcc -w")
		for _, compiler := range []string{armhfStatic, armelDynamic, arm64Dynamic} {
			t.Run(name+" "+compiler, func(t *testing.T) {
				config := configure(t, build(t, name, compiler))
				enterScratch(t)
				got, stop := run(t, start(t, config))
				compare(t, got, runOnHost(t, nil, native), stop)
			})
		}
	}
}

func TestCompilersAgreeWithQEMU(t *testing.T) {
	var compilers []string
	for _, level := range []string{"-O0", "-O1", "-O2", "-O3", "-Os"} {
		compilers = append(compilers, armhfStatic+" "+level, armelStatic+" "+level,
			"clang --target=arm-linux-gnueabihf -mcpu=cortex-a15 -mthumb -fuse-ld=lld "+level,
			"clang --target=arm-linux-gnueabi -static "+level, arm64Static+" "+level,
			"clang --target=aarch64-linux-gnu -mcpu=neoverse-n1 -mbranch-protection=standard -fuse-ld=lld "+level)
	}
	for _, compiler := range compilers {
		t.Run(compiler, func(t *testing.T) { agreeWithQEMU(t, configure(t, build(t, "compute", compiler), "word")) })
	}
}

func TestLibrariesAndFrameworksAgreeWithQEMU(t *testing.T) {
	for _, c := range []struct {
		recipe    fixture.Recipe
		args, env string
	}{
		{fixture.Zlib(), "100000", ""},
		{fixture.ZlibShared(), "", ""},
		{fixture.GoogleTestSamples(), "", ""},
		{fixture.ZlibArm64(), "100000", ""},
		{fixture.GoogleTestSamplesArm64(), "", ""},
		{fixture.RingGoogleTest(), "", ""},
		{fixture.RingGoogleTest(), "", "BREAK=fail"},
		{fixture.RingCppUTest(), "-p -v", ""},
		{fixture.RingCmocka(), "", ""},
		{fixture.RingCmocka(), "", "BREAK=crash"},
	} {
		t.Run(fmt.Sprint(c.recipe.Name, c.args, c.env), func(t *testing.T) {
			config := configure(t, c.recipe.Build(t), strings.Fields(c.args)...)
			config.Sysroot, config.Env = c.recipe.Sysroot, strings.Fields(c.env)
			agreeWithQEMU(t, config)
		})
	}
}

func TestDeathTestsThatStartTheProgramAgain(t *testing.T) {
	got, _ := run(t, start(t, configure(t, fixture.RingGoogleTest().Build(t), "--gtest_death_test_style=threadsafe")))
	if got.Status != 0 || !strings.Contains(got.Stdout, "[       OK ] RingDeathTest.PopOfNothingAborts") {
		t.Errorf("%+v", got)
	}
}

var commands = []string{
	"cat old - sub/x", "sort -n sub/x", "wc old", "sha256sum old", "md5sum", "ls -1RF", "od -x sub/x", "seq 1 0.5 4", "tac old",
	"tail -n 2 old", "base64 sub/x", "cp -rv sub copy", "mv -v old new", "rm -rv sub", "mkdir -pv a/b/c", "ln -sv old link",
	"date -u -d @1000000000", "expr 12345 * 6789", "factor 600851475143", "stat -c %s,%F old", "tr a-z A-Z", "cat missing old", "tee new",
}

// onEachSysroot runs a test with Debian's packages of each architecture.
func onEachSysroot(t *testing.T, test func(t *testing.T, root string)) {
	for _, root := range []string{fixture.Sysroot(), fixture.SysrootArm64()} {
		t.Run(filepath.Base(root), func(t *testing.T) { test(t, root) })
	}
}

func TestCoreutilsAgreeWithQEMU(t *testing.T) { onEachSysroot(t, compareCoreutils) }

func compareCoreutils(t *testing.T, root string) {
	for _, command := range commands {
		t.Run(command, func(t *testing.T) {
			words := strings.Fields(command)
			path := filepath.Join(root, "bin", words[0])
			if _, err := os.Stat(path); err != nil {
				path = filepath.Join(root, "usr/bin", words[0])
			}
			config := configure(t, path, words[1:]...)
			config.Sysroot = root
			agreeWithQEMU(t, config)
		})
	}
}

func TestBusyboxAgreesWithQEMU(t *testing.T) { onEachSysroot(t, compareBusybox) }

func compareBusybox(t *testing.T, root string) {
	busybox := filepath.Join(root, "bin/busybox")
	for _, command := range append(commands, "awk {s+=$1}END{print(s/7)} sub/x", "sed s/a/b/g sub/x", "gzip -nc", "bzip2 -c old", "grep -c host old") {
		t.Run(command, func(t *testing.T) { agreeWithQEMU(t, configure(t, busybox, strings.Fields(command)...)) })
	}
	t.Run("shell", func(t *testing.T) {
		agreeWithQEMU(t, configure(t, busybox, "sh", "-c", `
			double() { echo $(($1 * 2)); }
			for i in 1 2 3; do double $i; done | while read n; do echo "got $n"; done > made
			read first < made; echo "$first $(double 21)" *
			trap 'echo caught' USR1; kill -USR1 $$
			(exit 3) & wait $!; echo "status $?"
			read word rest; read line <<-END
				$word here
			END
			echo "$line" >&2; cd sub && test -f x && exit 4`))
	})
}

// qemu-arm would hand these programs to the host's kernel, so the expected text is written out.
func TestShellStartsPrograms(t *testing.T) { onEachSysroot(t, startPrograms) }

func startPrograms(t *testing.T, root string) {
	config := configure(t, filepath.Join(root, "bin/busybox"), "sh", "-c", `
		/usr/bin/seq 20000 | /usr/bin/sort -rn | /usr/bin/head -n 2
		printf '#!/bin/busybox sh\necho "$0" "$@"\n' > script; chmod +x script; ./script a b
		/usr/bin/timeout 60 /bin/sleep 3600; echo $? $(/bin/date -u +%T)
		tar c sub | gzip > packed && rm -r sub && zcat packed | tar x && /usr/bin/wc -l < sub/x`)
	config.Sysroot = root
	enterScratch(t)
	got, stop := run(t, start(t, config))
	compare(t, got, outcome{Stdout: "20000\n19999\n./script a b\n124 00:01:00\n3\n"}, stop)
}

func TestCallNamesAreTheKernels(t *testing.T) {
	known := map[string]bool{}
	for compiler, guest := range map[string]*guest{"arm-linux-gnueabihf-gcc": armGuest, "aarch64-linux-gnu-gcc": aarch64Guest} {
		macros, err := exec.Command(compiler, "-dM", "-E", "-include", "asm/unistd.h", "-xc", os.DevNull).Output()
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range regexp.MustCompile(`#define __NR_(\w+) (?:\(__NR_SYSCALL_BASE \+ )?(\d*)`).FindAllStringSubmatch(string(macros), -1) {
			number, err := strconv.Atoi(match[2])
			isListed := err == nil && number < len(guest.callNames) && guest.callNames[number] != "-" && !strings.Contains(match[1], "SYSCALL")
			if known[match[1]] = true; isListed && guest.callNames[number] != match[1] {
				t.Errorf("%s's call %d is %s, not %s", guest.name, number, match[1], guest.callNames[number])
			}
		}
	}
	for _, compiler := range []string{armhfStatic, arm64Static} {
		for name := range start(t, configure(t, build(t, "ends", compiler))).handlers() {
			if !known[name] {
				t.Errorf("Linux has no call %s", name)
			}
		}
	}
}

func TestMuslAgreesWithQEMU(t *testing.T) {
	const triple = "aarch64-linux-musl"
	libraries := fixture.SysrootArm64("usr/lib", triple)
	common := "aarch64-linux-gnu-gcc -O2 -w -nostdlib -nostdinc -isystem " + fixture.SysrootArm64("usr/include", triple) + " -L" + libraries
	for _, linking := range []string{"-static " + libraries + "/crt1.o", "-Wl,--dynamic-linker=/lib/ld-musl-aarch64.so.1 " + libraries + "/Scrt1.o"} {
		config := configure(t, fixture.Build(t, "compute", common, linking, "internal/machine/linux/testdata/compute.c -lc -lgcc"), "word")
		config.Sysroot = fixture.SysrootArm64()
		agreeWithQEMU(t, config)
	}
}
