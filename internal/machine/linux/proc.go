package linux

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/engine/memory"
	"goldrun/internal/machine/files"
)

// procFS tells the file system what is in /dev, /proc and /sys.
type procFS struct {
	fs          *files.FS
	meter       *meter
	abi         abi
	tasks       *tasks
	spaces      *addressSpaces
	descriptors *descriptors
}

type device struct {
	kind         fileKind
	major, minor uint32
}

var devices = map[string]device{
	"/dev/null": {fileNull, 1, 3}, "/dev/zero": {fileZero, 1, 5}, "/dev/full": {fileFull, 1, 7},
	"/dev/random": {fileRandom, 1, 8}, "/dev/urandom": {fileRandom, 1, 9}, "/dev/tty": {major: 5},
}

var fixedLinks = map[string]string{
	"/dev/fd": "/proc/self/fd", "/dev/stdin": "/proc/self/fd/0", "/dev/stdout": "/proc/self/fd/1", "/dev/stderr": "/proc/self/fd/2",
}

var fixedTexts = map[string]string{
	"/proc/filesystems":                "nodev\ttmpfs\nnodev\tproc\n",
	"/proc/loadavg":                    "0.00 0.00 0.00 1/1 100\n",
	"/proc/mounts":                     mounts,
	"/proc/sys/kernel/hostname":        hostName + "\n",
	"/proc/sys/kernel/ngroups_max":     "65536\n",
	"/proc/sys/kernel/osrelease":       kernelRelease + "\n",
	"/proc/sys/vm/overcommit_memory":   "0\n",
	"/proc/version":                    "Linux version " + kernelRelease + " #1\n",
	"/sys/devices/system/cpu/online":   "0\n",
	"/sys/devices/system/cpu/possible": "0\n",
	"/sys/devices/system/cpu/present":  "0\n",
}

const mounts = "tmpfs / tmpfs rw 0 0\nproc /proc proc rw 0 0\n"

func generatedRoots() []string {
	return slices.Concat(slices.Sorted(maps.Keys(devices)), slices.Sorted(maps.Keys(fixedLinks)), []string{"/proc", "/sys"})
}

func text(format string, args ...any) (files.Generated, bool) {
	return files.Generated{Kind: files.Regular, Text: fmt.Sprintf(format, args...)}, true
}

func link(target string) (files.Generated, bool) {
	return files.Generated{Kind: files.Link, Text: target}, true
}

func folder(names ...string) (files.Generated, bool) {
	return files.Generated{Kind: files.Directory, Names: names}, len(names) > 0
}

// generate describes a path in /dev, /proc or /sys.
func (pf *procFS) generate(path string) (files.Generated, bool) {
	if _, found := devices[path]; found {
		return files.Generated{Kind: files.Device}, true
	}
	if target, found := fixedLinks[path]; found {
		return link(target)
	}
	if contents, found := fixedTexts[path]; found {
		return text("%s", contents)
	}
	if p, rest := pf.processIn(path); p != nil {
		return pf.generateFor(p, rest)
	}
	var names []string
	switch path {
	case "/proc/self":
		if pf.tasks.process == nil {
			return link(".")
		}
		return link(fmt.Sprint(pf.tasks.process.id))
	case "/proc/cpuinfo":
		return text("%s", pf.abi.cpuInfo())
	case "/proc/meminfo":
		return text("MemTotal: %[1]d kB\nMemFree: %[1]d kB\nMemAvailable: %[1]d kB\n", pf.meter.limits.Memory>>10)
	case "/proc":
		names = []string{"self", "cpuinfo", "meminfo"}
		for _, p := range pf.tasks.processes {
			names = append(names, fmt.Sprint(p.id))
		}
	}
	for name := range fixedTexts {
		if below, found := strings.CutPrefix(name, path+"/"); found {
			first, _, _ := strings.Cut(below, "/")
			names = append(names, first)
		}
	}
	return folder(names...)
}

// processIn returns the process whose folder in /proc holds a path, and the rest of the path.
func (pf *procFS) processIn(path string) (*process, string) {
	below, inProc := strings.CutPrefix(path, "/proc/")
	first, rest, _ := strings.Cut(below, "/")
	if id, ok := parseID(first); inProc && ok {
		return pf.tasks.processByID(id), rest
	}
	return nil, ""
}

func parseID(name string) (int32, bool) {
	id, err := strconv.ParseInt(name, 10, 32)
	return int32(id), err == nil && strconv.FormatInt(id, 10) == name
}

func (pf *procFS) generateFor(p *process, path string) (files.Generated, bool) {
	threads, name, state := pf.tasks.threadsOf(p), "", "Z"
	var threadIDs []string
	for _, t := range threads {
		if threadIDs = append(threadIDs, fmt.Sprint(t.id)); t.id == p.id || name == "" {
			name, state = t.name, "R"
		}
	}
	if below, found := strings.CutPrefix(path, "task/"); found {
		id, rest, _ := strings.Cut(below, "/")
		i := slices.Index(threadIDs, id)
		if i < 0 || rest == "task" {
			return files.Generated{}, false
		}
		name, path = threads[i].name, rest
	}
	var size uint64
	if s := pf.spaces.byID(p.space); s != nil && !p.ended {
		size = s.bytes
	}
	switch path {
	case "":
		return folder("auxv", "cmdline", "comm", "cwd", "environ", "exe", "fd", "maps", "mounts", "root", "stat", "statm", "status", "task")
	case "task":
		return folder(threadIDs...)
	case "auxv":
		return text("%s", p.auxiliary)
	case "cmdline":
		return text("%s", p.commandLine)
	case "environ":
		return text("%s", p.environment)
	case "comm":
		return text("%s\n", name)
	case "mounts":
		return text("%s", mounts)
	case "root":
		return link("/")
	case "cwd":
		return link(pf.pathOf(p.workDir))
	case "exe":
		return link(pf.pathOf(p.executable))
	case "maps":
		return text("%s", pf.describeRegions(p))
	case "stat":
		return text("%d (%s) %s %d %d %d 0 -1 0 0 0 0 0 0 0 0 0 20 0 %d 0 0 %d %d%s\n",
			p.id, name, state, p.parent, p.group, p.session, len(threads), size, size/pageSize, strings.Repeat(" 0", 28))
	case "statm":
		return text("%[1]d %[1]d 0 0 0 0 0\n", size/pageSize)
	case "status":
		return text("Name:\t%s\nState:\t%s\nTgid:\t%[3]d\nPid:\t%[3]d\nPPid:\t%d\nTracerPid:\t0\nUid:%[5]s\nGid:%[5]s\nVmSize:\t%[6]d kB\nVmRSS:\t%[6]d kB\nThreads:\t%d\n",
			name, state, p.id, p.parent, strings.Repeat(fmt.Sprint("\t", guestUser), 4), size>>10, len(threads))
	case "fd":
		listing := files.Generated{Kind: files.Directory}
		for number := range p.descriptors.All() {
			listing.Names = append(listing.Names, fmt.Sprint(number))
		}
		return listing, true
	}
	file, found := pf.descriptorIn(p, path)
	if target, named := pf.fs.Path(file.node); found && named {
		return link(target)
	}
	return files.Generated{Kind: files.Link, Text: fmt.Sprintf("pipe:[%d]", file.id), Opaque: true}, found
}

func (pf *procFS) pathOf(node files.Node) string {
	if path, exists := pf.fs.Path(node); exists {
		return path
	}
	return "/ (deleted)"
}

// descriptorIn returns the file that a path such as "fd/1" names.
func (pf *procFS) descriptorIn(p *process, path string) (openFile, bool) {
	_, name, inFolder := strings.Cut(path, "fd/")
	number, ok := parseID(name)
	d, found := p.descriptors.Get(number)
	if !inFolder || !ok || !found {
		return openFile{}, false
	}
	return pf.descriptors.open.Get(d.file)
}

// fileBehind returns the open file that a link in /proc/PID/fd stands for.
func (pf *procFS) fileBehind(node files.Node) (openFile, bool) {
	if p, rest := pf.processIn(node.Generated()); p != nil {
		return pf.descriptorIn(p, rest)
	}
	return openFile{}, false
}

func (pf *procFS) describeRegions(p *process) string {
	var lines strings.Builder
	for _, s := range pf.spaces.all {
		for _, r := range s.regions {
			if s.id != p.space || p.ended {
				break
			}
			perms, name := []byte("---p"), r.label
			for i, perm := range []memory.Perm{memory.Read, memory.Write, memory.Execute} {
				if r.perm&perm != 0 {
					perms[i] = "rwx"[i]
				}
			}
			if r.shared {
				perms[3] = 's'
			}
			if r.file != (files.Node{}) {
				name = pf.pathOf(r.file)
			}
			fmt.Fprintf(&lines, "%08x-%08x %s %08x 00:01 %-10d %s\n", r.start, r.end, perms, r.offset, r.file.Number(), name)
		}
	}
	return lines.String()
}
