package linux

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
	"goldrun/internal/objfile"
)

// ending ends the run, and words the reason.
type ending struct {
	stop   machine.Stop // once it is final
	engine *engine.Engine
	cpu    isa.CPU
	fs     *files.FS
	config *machine.Config
	meter  *meter
	spaces *addressSpaces
}

// finish ends the run, unless it has ended.
func (e *ending) finish(stop machine.Stop) {
	if !e.stop.Final() {
		e.spaces.storeShared()
		e.stop = e.withLimit(stop)
	}
}

func (e *ending) unsupported(format string, args ...any) result {
	e.finish(machine.Stop{Kind: machine.Unsupported, Message: fmt.Sprintf(format, args...)})
	return noResult
}

func (e *ending) lacksInstruction(address ir.Address, text string) {
	e.unsupported("%s has the instruction `%s`, which goldrun cannot run; please report it", e.describe(address), text)
}

// withLimit names the limit that may be the cause of an end.
func (e *ending) withLimit(end machine.Stop) machine.Stop {
	switch {
	case e.meter.reached == memoryLimit:
		return end.AfterLimit(e.meter.limits.OnMemory())
	case e.meter.reached == openFileLimit:
		return end.AfterLimit(e.meter.limits.OnOpenFiles())
	case e.meter.reached == taskLimit:
		return end.AfterLimit(e.meter.limits.OnTasks())
	case e.fs.WasFull():
		return end.AfterLimit(e.meter.limits.OnFileBytes())
	}
	return end
}

// describe names an address of the live space as objdump would show it: "parse+0x1c (0x10524)".
func (e *ending) describe(address ir.Address) string {
	object, linked, found := machine.Locate(e.spaces.live.mappings, address)
	if !found {
		return fmt.Sprintf("%#x", address)
	}
	if _, named := object.SymbolAt(linked); !named {
		return fmt.Sprintf("%s at %#x", object.Name, linked)
	}
	if object != e.config.Program {
		return fmt.Sprintf("%s (%s at %#x)", object.Describe(linked), object.Name, linked)
	}
	return fmt.Sprintf("%s (%#x)", object.Describe(linked), linked)
}

// lastCalls matches the C library's functions in which a run can end: by a signal, by waiting for ever
// or by a system call that goldrun lacks.
var lastCalls = regexp.MustCompile(`^(__assert\w*_fail|__stack_chk_fail|__\w+_chk|__cxa_(re)?throw|std::__throw_\w+|std::terminate|` +
	`(__)?(raise|gsignal|abort|kill|syscall|pause|read|write|poll|select|u?sleep|nanosleep|c?free|[mc]alloc|realloc|socketpair)|` +
	`clone|execve?|posix_spawnp?|pthread_\w+|sem_\w+|sig\w+|wait\w*|operator (new|delete).*)$`)

// insideLibrary matches what else lies between those and the kernel in a static program.
var insideLibrary = regexp.MustCompile(`^(_|malloc_printerr$|futex_)`)

// describeCaller names the code on whose behalf the current thread is in the kernel. The place itself is
// deep in the C library, so it looks up the stack for the nearest call into that from outside.
// Without unwinding tables this is a guess, which stale words on the stack can mislead.
func (e *ending) describeCaller() string {
	const depth = 1024 // words
	cpu, size := e.cpu, e.cpu.Word.Bytes()
	if _, inLibrary := e.functionAt(cpu.PC()); !inLibrary {
		return e.describe(cpu.PC())
	}
	candidates := []ir.Address{cpu.ReturnAddress()}
	for i := range long(depth) {
		candidates = append(candidates, ir.Address(e.engine.Memory.Peek(cpu.StackPointer()+size*i, size)))
	}
	for _, returnAddress := range candidates {
		const callSize = 4
		site := ir.Location{Address: returnAddress - callSize}
		call := site.PC()
		inst, fault := e.engine.Fetch(site)
		if fault != nil || !inst.Flow.Calls() || inst.Size != callSize {
			continue
		}
		entry, direct := inst.Target(call)
		callee, _ := e.functionAt(entry.PC()) // one in a shared library has a stub without a name
		if _, inLibrary := e.functionAt(call); direct && !inLibrary && (callee == "" || lastCalls.MatchString(callee)) {
			return e.describe(call)
		}
	}
	return e.describe(cpu.PC())
}

// functionAt returns the name of the function at an address, if it has one, and whether it is the system's.
func (e *ending) functionAt(address ir.Address) (name string, inLibrary bool) {
	object, linked, found := machine.Locate(e.spaces.live.mappings, address)
	if !found {
		return "", true
	}
	if symbol, named := object.SymbolAt(linked); named && symbol.Kind == objfile.SymbolFunction {
		name = objfile.Demangle(symbol.Name)
	}
	return name, lastCalls.MatchString(name) || insideLibrary.MatchString(name) ||
		slices.ContainsFunc([]string{"libc.", "libstdc++.", "libgcc_s.", "libpthread.", "ld-"}, func(prefix string) bool {
			return strings.HasPrefix(object.SOName, prefix)
		})
}

// explainExit gives the way out if it is the dynamic loader that exits, and otherwise nothing.
func (e *ending) explainExit(status uint32) string {
	mappings := e.spaces.live.mappings
	object, _, _ := machine.Locate(mappings, e.cpu.PC())
	if status == 0 || object == nil || !strings.HasPrefix(object.SOName, "ld-") {
		return ""
	}
	const advice = "give --sysroot DIR, the folder that holds the target's lib and usr, or --env LD_LIBRARY_PATH=DIR"
	for _, user := range mappings {
		for _, name := range user.Object.Needed {
			if !slices.ContainsFunc(mappings, func(loaded machine.Mapping) bool {
				return loaded.Object.SOName == name || loaded.Object.Name == path.Base(name)
			}) {
				return fmt.Sprintf("the dynamic loader cannot load %s; %s", name, advice)
			}
		}
	}
	return "the shared libraries do not fit the program; " + advice
}
