package linux

import (
	"bytes"
	"debug/elf"
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine/files"
	"goldrun/internal/program"
)

// loader puts a program in a new address space.
type loader struct {
	guest  *guest
	cpu    isa.CPU
	fs     *files.FS
	meter  *meter
	user   *userMemory
	abi    abi
	random *randomSource
	tasks  *tasks
	spaces *addressSpaces
	ending *ending
}

const (
	stackSize = 8 << 20
	// breakRoom is kept free after a position-independent program while the rest is placed.
	breakRoom = 32 << 20
	// maxArguments bounds the arguments and the environment together, with their pointers.
	maxArguments = stackSize / 4
)

// image is an ELF file to load.
type image struct {
	file   files.Node
	object *program.Object
}

// launch is a program about to start.
type launch struct {
	main, interpreter image
	path              string
	args, env         []string
}

// refusal is why a program cannot start: for the guest, and as a predicate for the user.
type refusal struct {
	errno result
	why   string
}

// prepare finds the dynamic loader, and checks all that could make load fail.
func (ld *loader) prepare(l *launch) *refusal {
	object := l.main.object
	if name := object.Interpreter; name != "" {
		file, errno := ld.fs.Find(ld.tasks.process.workDir, name, true)
		if l.interpreter = (image{file, ld.objectIn(file)}); errno != 0 || l.interpreter.object == nil || l.interpreter.object.Type != elf.ET_DYN {
			return &refusal{enoent, fmt.Sprintf(
				"needs the dynamic loader %s, which was not found; give --sysroot DIR, the folder that holds the target's lib and usr", name)}
		}
	}
	if object.Entry == 0 || object.Interpreter == "" && len(object.Needed) > 0 && object.SOName != "" {
		return &refusal{enoexec, "is a shared library, which cannot run; give a test program that uses it, and choose the library with --object"}
	}
	total := uint64(stackSize + pageSize)
	for _, object := range []*program.Object{object, l.interpreter.object} {
		size, why := ld.measure(object)
		if why != "" {
			return &refusal{enoexec, why}
		}
		total += size
	}
	size := 0
	for _, text := range slices.Concat(l.args, l.env) {
		size += len(text) + 1 + int(ld.user.long.Bytes())
	}
	switch {
	case size > maxArguments:
		return &refusal{e2big, fmt.Sprintf("cannot take more than %d MiB of arguments and environment; pass the data in a file", maxArguments>>20)}
	case !ld.spaces.hasMemory(total):
		return &refusal{enomem, fmt.Sprintf("needs %d MiB to start, and the limit is %d MiB; raise --max-memory", total>>20+1, ld.meter.limits.Memory>>20)}
	}
	return nil
}

// measure returns how much memory an object's segments take, or why they cannot be mapped.
func (ld *loader) measure(object *program.Object) (size uint64, why string) {
	const maxSegments, maxSpan = 256, 1 << 30
	if object == nil {
		return 0, ""
	}
	for _, s := range object.Segments {
		if s.Type != elf.PT_LOAD {
			continue
		}
		if _, ok := ld.spaces.pageRange(s.Addr, s.MemSize); !ok || s.FileSize > 0 && s.Addr%pageSize != s.Offset%pageSize {
			return 0, fmt.Sprintf("has a segment at %#x that Linux cannot map; link it with the toolchain's own linker script", s.Addr)
		}
		size += uint64(s.MemSize) + 2*pageSize
	}
	if start, end := extent(object); end <= start || end-start > maxSpan || len(object.Segments) > maxSegments {
		return 0, "has no segments, too many, or some over 1 GiB apart; link it with the toolchain's own linker script"
	}
	return size, ""
}

func extent(object *program.Object) (start, end ir.Address) {
	start = math.MaxUint64
	for _, s := range object.Segments {
		if s.Type == elf.PT_LOAD {
			start, end = min(start, roundDown(s.Addr)), max(end, roundUp(s.Addr+s.MemSize))
		}
	}
	return start, end
}

// objectIn returns the program in a file, even one that the guest has written, or nil.
func (ld *loader) objectIn(file files.Node) *program.Object {
	const largest = 256 << 20
	info := ld.fs.Stat(file)
	if object := ld.fs.Object(file); object != nil || info.Kind != files.Regular || info.Size > largest {
		return object
	}
	data := make([]byte, info.Size)
	ld.meter.spend(4 * uint64(len(data)))
	ld.fs.ReadAt(file, data, 0)
	object, _ := program.Parse("", data)
	return object
}

// load gives the current process a new address space, with the CPU at the program's first instruction.
func (ld *loader) load(l *launch) {
	fresh := ld.spaces.add(spaceCore{searchFrom: ld.guest.mapBase}, &memory.Snapshot{})
	ld.tasks.process.space = fresh.id
	ld.spaces.enter(fresh)
	ld.abi.mapHelpers()

	object := l.main.object
	bias := ld.loadImage(l.main, breakRoom)
	_, end := extent(object)
	fresh.breakStart, fresh.breakEnd = end+bias, end+bias
	stackTop := ld.mapStack(object)
	entry, base := object.Entry+bias, ir.Address(0)
	if l.interpreter.object != nil {
		base = ld.loadImage(l.interpreter, 0)
		entry = l.interpreter.object.Entry + base
	}
	ld.mapSignalReturn()

	clear(ld.cpu.State[:ir.CPUSlots])
	ld.cpu.Jump(entry)
	ld.buildStack(l, stackTop, bias, base)
	ld.tasks.process.executable, ld.tasks.process.commandLine, ld.tasks.process.environment = l.main.file, joinStrings(l.args), joinStrings(l.env)
	ld.tasks.thread.name = threadName(path.Base(l.path))
}

// loadImage maps an object's segments and returns its bias. measure has made sure of room.
func (ld *loader) loadImage(img image, spare ir.Address) (bias ir.Address) {
	if start, end := extent(img.object); img.object.Type == elf.ET_DYN {
		base, _ := ld.spaces.findRoom(start, end-start+spare)
		bias = base - start
	}
	for _, s := range img.object.Segments {
		if s.Type != elf.PT_LOAD || s.MemSize == 0 {
			continue
		}
		start, fileEnd, end := s.Addr+bias, s.Addr+bias+s.FileSize, s.Addr+bias+s.MemSize
		perm := permOf(uint32(s.Flags&elf.PF_R>>2 | s.Flags&elf.PF_W | s.Flags&elf.PF_X<<2))
		zerosFrom := roundUp(fileEnd)
		if s.FileSize > 0 {
			ld.spaces.place(region{
				start: roundDown(start), end: zerosFrom, perm: perm,
				file: img.file, offset: int64(roundDown(s.Offset)), object: ld.fs.Object(img.file),
			})
		} else if ld.spaces.regionAt(start) == nil {
			zerosFrom = roundDown(start)
		}
		if end > fileEnd {
			ld.user.mem.Poke(fileEnd, make([]byte, roundUp(fileEnd)-fileEnd))
			ld.spaces.place(region{start: zerosFrom, end: roundUp(end), perm: perm})
		}
	}
	return bias
}

func (ld *loader) mapStack(object *program.Object) (top ir.Address) {
	perm := memory.Read | memory.Write | memory.Execute
	for _, s := range object.Segments {
		if s.Type == elf.PT_GNU_STACK && s.Flags&elf.PF_X == 0 {
			perm = memory.Read | memory.Write
		}
	}
	guard, _ := ld.spaces.findRoom(0, pageSize+stackSize)
	ld.spaces.place(region{start: guard, end: guard + pageSize, label: guardLabel, reserved: true})
	ld.spaces.place(region{start: guard + pageSize, end: guard + pageSize + stackSize, perm: perm, label: "[stack]"})
	return guard + pageSize + stackSize
}

// mapSignalReturn maps the code that handlers return to if the program supplies none.
func (ld *loader) mapSignalReturn() {
	page, _ := ld.spaces.findRoom(0, pageSize)
	ld.spaces.place(region{start: page, end: page + pageSize, perm: memory.Read | memory.Execute, label: "[sigpage]"})
	ld.user.pokeWords(page, ld.guest.signalReturnCode...)
	ld.spaces.live.signalReturn = page
}

// buildStack lays out the strings, the auxiliary vector and the pointers that a program starts with.
func (ld *loader) buildStack(l *launch, top, bias, interpreterBase ir.Address) {
	sp := top - 8
	push := func(data string) long {
		sp -= long(len(data))
		ld.user.mem.Poke(sp, []byte(data))
		return sp
	}
	pushAll := func(texts []string) (pointers []long) {
		address := push(joinStrings(texts))
		for _, text := range texts {
			pointers, address = append(pointers, address), address+long(len(text))+1
		}
		return append(pointers, 0)
	}
	name := push(l.path + "\x00")
	env, args := pushAll(l.env), pushAll(l.args)
	platform := push(ld.abi.platform() + "\x00")
	sp &^= 15
	random := push(string(ld.random.fill(make([]byte, 16))))

	object := l.main.object
	auxiliary := []long{
		3, headerAddress(object) + bias, // AT_PHDR
		4, 8 + 6*ld.user.long.Bytes(), // AT_PHENT
		5, long(len(object.Segments)), // AT_PHNUM
		6, pageSize, // AT_PAGESZ
		7, interpreterBase, // AT_BASE
		8, 0, // AT_FLAGS
		9, object.Entry + bias, // AT_ENTRY
		11, guestUser, 12, guestUser, 13, guestUser, 14, guestUser, // AT_UID, AT_EUID, AT_GID, AT_EGID
		16, long(ld.abi.capabilities()), // AT_HWCAP
		17, ticksPerSecond, // AT_CLKTCK
		25, random, // AT_RANDOM
		23, 0, // AT_SECURE
		31, name, // AT_EXECFN
		26, 0, // AT_HWCAP2
		15, platform, // AT_PLATFORM
		0, 0,
	}
	ld.tasks.process.auxiliary = string(appendWords(nil, ld.user.longs(auxiliary...)...))
	table := string(appendWords(nil, ld.user.longs(slices.Concat([]long{long(len(l.args))}, args, env, auxiliary)...)...))
	sp -= (sp - long(len(table))) % 16
	ld.cpu.SetRegister(ld.cpu.Stack, uint64(push(table)))
	ld.meter.spend(2 * uint64(top-sp))
	ld.abi.leaveTraces(object, bias, args)
}

func headerAddress(object *program.Object) long {
	for _, s := range object.Segments {
		if s.Type == elf.PT_LOAD && object.HeaderTable-s.Offset < s.FileSize {
			return s.Addr + object.HeaderTable - s.Offset
		}
	}
	start, _ := extent(object)
	return start + object.HeaderTable
}

func joinStrings(texts []string) string {
	if len(texts) == 0 {
		return ""
	}
	return strings.Join(texts, "\x00") + "\x00"
}

// chooseProgram follows scripts to the ELF file that runs them.
func (ld *loader) chooseProgram(l *launch, file files.Node) result {
	const maxScripts, headSize = 4, 256
	name := l.path
	for range maxScripts + 1 {
		if info := ld.fs.Stat(file); info.Kind != files.Regular || info.Perm&files.MayExecute == 0 {
			return eacces
		}
		head := make([]byte, headSize)
		count, _ := ld.fs.ReadAt(file, head, 0)
		if bytes.HasPrefix(head, []byte(elf.ELFMAG)) {
			return ld.chooseELF(l, file, name, elf.Machine(head[18])|elf.Machine(head[19])<<8)
		}
		line, isScript := strings.CutPrefix(string(head[:count]), "#!")
		if line = strings.Trim(line[:strings.IndexAny(line+"\n", "\n\x00")], " \t"); !isScript || line == "" {
			return enoexec
		}
		words := []string{line}
		if gap := strings.IndexAny(line, " \t"); gap >= 0 {
			words = []string{line[:gap], strings.TrimLeft(line[gap:], " \t")}
		}
		l.args, name = slices.Concat(words, []string{name}, l.args[1:]), words[0]
		var errno files.Errno
		if file, errno = ld.fs.Find(ld.tasks.process.workDir, name, true); errno != 0 {
			return failure(errno)
		}
	}
	return eloop
}

func (ld *loader) chooseELF(l *launch, file files.Node, name string, builtFor elf.Machine) result {
	if builtFor != ld.guest.machine {
		return ld.ending.unsupported("the program starts %q, which is not built for %s, and the host's commands are never run; "+
			"supply an %[2]s build with --sysroot DIR or --file %[3]s=FILE", name, ld.guest.name, strings.Trim(fmt.Sprintf("%q", name), `"`))
	}
	if l.main = (image{file, ld.objectIn(file)}); l.main.object == nil {
		return enoexec
	}
	return 0
}
