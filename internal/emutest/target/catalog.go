// Package target runs cases somewhere: on the CPU, in an emulator that goldrun knows by name, or
// behind a command of the user's.
//
// Two promises hold for every runner made here. A case that its architecture's screen refuses
// never reaches a process. And a target known by name runs confined: without privileges, without
// network, and with nowhere to write but its scratch folder.
package target

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"goldrun/internal/emutest"
)

// Native is the name of the CPU that goldrun runs on.
const Native = "native"

// An Entry is a target that goldrun knows by name.
type Entry struct {
	Name    string
	Summary string
	Install string // how to get it
	Arches  []string

	open opener
	// openAt, if set, opens a build at a path of the user's, or the installed one if that is empty.
	openAt func(path string, platform emutest.Platform) (emutest.Target, error)
	path   string
}

type opener = func(emutest.Platform) (emutest.Target, error)

// Catalog lists the targets that goldrun knows by name.
func Catalog() []Entry {
	x86, every := x86Arches(), []string{"i386", "amd64", "arm", "aarch64", "rv32"}
	i386, amd64, arm, x86AndARM, guests := every[0:1], every[1:2], every[2:3], every[:4], every[2:]
	return []Entry{
		{Name: Native, Summary: "this machine's CPU", Install: "needs Linux on a CPU of that architecture", Arches: x86AndARM, open: openNative},
		{Name: "qemu-user", Summary: "QEMU's user-mode emulation", Install: "apt install qemu-user", Arches: every, openAt: openQEMUUser},
		{Name: "qemu-system-arm", Summary: "QEMU's Cortex-M boards", Install: "apt install qemu-system-arm", Arches: arm, openAt: openQEMUSystemARM},
		{Name: "goldrun", Summary: "goldrun's own engine", Install: "part of goldrun", Arches: guests, open: openOwnEngine},
		{Name: "valgrind", Summary: "Valgrind's core, with no tool", Install: "apt install valgrind", Arches: x86, openAt: openValgrind},
		{Name: "blink", Summary: "the blink emulator of Linux programs", Install: "build github.com/jart/blink and name it as blink=PATH", Arches: amd64, openAt: openBlink},
		{Name: "box64", Summary: "the box64 emulator of Linux programs", Install: "apt install box64, on a host that is not x86", Arches: amd64, openAt: openBox64},
		{Name: "qemu-system", Summary: "QEMU's PC, in software", Install: "apt install qemu-system-x86", Arches: x86, openAt: openQEMUSystem},
		{Name: "bochs", Summary: "the Bochs PC", Install: "apt install bochs bochs-term bochsbios vgabios", Arches: x86, openAt: openBochs},
		{Name: "v86", Summary: "the v86 PC, with each case compiled", Install: installV86, Arches: i386, open: openV86("v86", "jit")},
		{Name: "v86-interp", Summary: "the v86 PC, left to its interpreter", Install: installV86, Arches: i386, open: openV86("v86-interp", "interpreter")},
		{Name: "jpc", Summary: "the JPC PC", Install: installJPC, Arches: i386, openAt: openJPC},
		{Name: "unicorn", Summary: "the Unicorn library, with hooks", Install: installUnicorn, Arches: x86AndARM, open: openUnicorn("unicorn")},
		{Name: "unicorn-bare", Summary: "Unicorn without memory hooks", Install: installUnicorn, Arches: x86AndARM, open: openUnicorn("unicorn-bare", "--bare")},
		{Name: "pin", Summary: "Intel Pin (untried)", Install: "download Pin from intel.com and put `pin` on PATH", Arches: x86, openAt: openPin},
	}
}

// Lookup finds a target by name. NAME=PATH stands for the build of it that is at PATH.
func Lookup(text string) (Entry, error) {
	name, path, hasPath := strings.Cut(text, "=")
	var names []string
	for _, entry := range Catalog() {
		switch entry.path = path; {
		case !strings.EqualFold(entry.Name, name):
			names = append(names, entry.Name)
		case hasPath && entry.openAt == nil:
			return Entry{}, fmt.Errorf("%s takes no path; write %s alone", entry.Name, entry.Name)
		case hasPath && path == "":
			return Entry{}, fmt.Errorf("the path after %q is missing", text)
		default:
			return entry, nil
		}
	}
	return Entry{}, fmt.Errorf("unknown emulator %q; choose from %s, or give its command line with --command",
		name, strings.Join(names, ", "))
}

// DefaultArch returns the first of amd64, i386 and arm that all the named targets run, or else amd64.
func DefaultArch(names []string) string {
	for _, arch := range []string{"amd64", "i386", "arm"} {
		lacksIt := func(name string) bool {
			entry, err := Lookup(name)
			return err == nil && !slices.Contains(entry.Arches, arch)
		}
		if !slices.ContainsFunc(names, lacksIt) {
			return arch
		}
	}
	return "amd64"
}

// Open is Lookup and then Entry.Open.
func Open(name string, platform emutest.Platform) (emutest.Target, error) {
	entry, err := Lookup(name)
	if err != nil {
		return nil, err
	}
	return entry.Open(platform)
}

// Open returns the target for one platform. If it is not installed, the error is a SetupError.
func (e Entry) Open(platform emutest.Platform) (emutest.Target, error) {
	if !slices.Contains(e.Arches, platform.Name) {
		return nil, fmt.Errorf("%s does not run %s; choose --arch %s", e.Name, platform.Name, strings.Join(e.Arches, " or "))
	}
	if right := QEMUFor(platform.CPU); platform.CPU != "" && strings.HasPrefix(e.Name, "qemu-") && e.Name != right {
		return nil, fmt.Errorf("%s does not run the probe for --cpu %s; use %s, or another --cpu", e.Name, platform.CPU, right)
	}
	opened, err := e.openChosen(platform)
	switch {
	case err == nil:
		return opened, nil
	case runtime.GOOS != "linux" && e.Name != Native:
		err = errors.New("goldrun starts an emulator by its name only on Linux; reach one there with --command 'ssh HOST EMULATOR'")
	case e.path == "":
		err = fmt.Errorf("%w (%s)", err, e.Install)
	}
	return nil, &emutest.SetupError{Target: e.Name, Cause: err}
}

func (e Entry) openChosen(platform emutest.Platform) (emutest.Target, error) {
	switch {
	case e.openAt == nil:
		return e.open(platform)
	case e.path == "":
		return e.openAt("", platform)
	}
	path := e.path
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path, "~/") { // most shells leave it after =
		path = filepath.Join(home, path[1:])
	}
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%s does not exist", e.path)
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return e.openAt(path, platform)
}

func openNative(platform emutest.Platform) (emutest.Target, error) {
	host := "amd64"
	if platform.Name == "arm" || platform.Name == "aarch64" {
		host = "arm64"
	}
	if runtime.GOOS != "linux" || runtime.GOARCH != host || cortexMBoards[platform.CPU] != "" {
		return nil, fmt.Errorf("this is %s/%s; use --reference-command to reach another machine, or `goldrun emu replay`",
			runtime.GOOS, runtime.GOARCH)
	}
	return &process{info: emutest.TargetInfo{Name: Native}, platform: platform, confined: true, probeArgs: []string{"seccomp"}}, nil
}
