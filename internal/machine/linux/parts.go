package linux

import (
	"goldrun/internal/engine"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/machine/files"
)

// Machine is a machine.Machine that runs a Linux program and all that it starts. It runs the engine,
// chooses the thread, and hands each system call to one of its parts.
type Machine struct {
	config     *machine.Config
	engine     *engine.Engine
	cpu        isa.CPU
	guest      *guest
	fs         *files.FS
	calls      []handler // by number; nil for one that goldrun lacks
	console    console
	express    express
	stopHook   *engine.Hook
	onMappings func()

	meter       *meter
	user        *userMemory
	abi         abi
	random      *randomSource
	clock       *clock
	tasks       *tasks
	output      *output
	spaces      *addressSpaces
	ending      *ending
	futexes     *futexes
	signals     *signals
	timers      *timers
	watches     *watches
	pipes       *pipes
	locks       *locks
	descriptors *descriptors
	transfers   *transfers
	sockets     *sockets
	poller      *poller
	mapper      *mapper
	proc        *procFS
	paths       *paths
	attributes  *attributes
	loader      *loader
	lifecycle   *lifecycle
	delivery    *delivery
	system      *system
}

// assemble makes the parts. Each uses only those before it, but for /proc, which the file system calls back.
func (m *Machine) assemble(arch architecture) (err error) {
	m.meter = &meter{limits: m.config.Limits.OrDefault(), engine: m.engine}
	m.user = &userMemory{mem: m.engine.Memory, long: m.cpu.Word, meter: m.meter}
	m.abi = arch.newABI(m.cpu.State, m.user)
	m.random = &randomSource{meter: m.meter}
	m.clock = &clock{engine: m.engine, cpu: m.cpu, user: m.user}
	m.tasks = &tasks{user: m.user, clock: m.clock}
	m.proc = &procFS{meter: m.meter, abi: m.abi, tasks: m.tasks}
	m.fs, err = files.New(files.Options{
		Host: m.config.Host, Sysroot: m.config.Sysroot, Libraries: m.guest.findLibraries(m.config), Files: m.config.Files, Program: m.config.Program,
		MaxBytes: m.meter.limits.FileBytes, Generate: m.proc.generate, GeneratedRoots: generatedRoots(),
	})
	if err != nil {
		return err
	}
	m.output = &output{fs: m.fs}
	m.spaces = &addressSpaces{guest: m.guest, mem: m.engine.Memory, fs: m.fs, meter: m.meter, user: m.user, tasks: m.tasks, output: m.output}
	m.ending = &ending{engine: m.engine, cpu: m.cpu, fs: m.fs, config: m.config, meter: m.meter, spaces: m.spaces}
	m.futexes = &futexes{user: m.user, tasks: m.tasks, spaces: m.spaces}
	m.signals = &signals{guest: m.guest, cpu: m.cpu, meter: m.meter, user: m.user, tasks: m.tasks}
	m.timers = &timers{meter: m.meter, user: m.user, clock: m.clock, tasks: m.tasks, signals: m.signals}
	m.watches = &watches{meter: m.meter, tasks: m.tasks}
	m.pipes = &pipes{meter: m.meter, watches: m.watches}
	m.locks = &locks{fs: m.fs, meter: m.meter, user: m.user, tasks: m.tasks}
	m.descriptors = &descriptors{
		fs: m.fs, config: m.config, meter: m.meter, user: m.user, tasks: m.tasks, watches: m.watches, pipes: m.pipes, locks: m.locks,
	}
	m.transfers = &transfers{
		fs: m.fs, meter: m.meter, user: m.user, random: m.random, clock: m.clock, tasks: m.tasks,
		output: m.output, spaces: m.spaces, signals: m.signals, watches: m.watches, pipes: m.pipes, descriptors: m.descriptors,
	}
	m.sockets = &sockets{user: m.user, ending: m.ending, pipes: m.pipes, descriptors: m.descriptors, transfers: m.transfers}
	m.poller = &poller{
		meter: m.meter, user: m.user, clock: m.clock, tasks: m.tasks, ending: m.ending,
		signals: m.signals, watches: m.watches, pipes: m.pipes, descriptors: m.descriptors,
	}
	m.mapper = &mapper{fs: m.fs, meter: m.meter, user: m.user, spaces: m.spaces, descriptors: m.descriptors}
	m.proc.fs, m.proc.spaces, m.proc.descriptors = m.fs, m.spaces, m.descriptors
	m.paths = &paths{fs: m.fs, meter: m.meter, user: m.user, tasks: m.tasks, descriptors: m.descriptors, proc: m.proc}
	m.attributes = &attributes{
		abi: m.abi, fs: m.fs, meter: m.meter, user: m.user, spaces: m.spaces, descriptors: m.descriptors, proc: m.proc, paths: m.paths,
	}
	m.loader = &loader{
		guest: m.guest, cpu: m.cpu, fs: m.fs, meter: m.meter, user: m.user, abi: m.abi, random: m.random, tasks: m.tasks, spaces: m.spaces, ending: m.ending,
	}
	m.lifecycle = &lifecycle{
		guest: m.guest, cpu: m.cpu, fs: m.fs, meter: m.meter, user: m.user, tasks: m.tasks, spaces: m.spaces,
		ending: m.ending, futexes: m.futexes, signals: m.signals, descriptors: m.descriptors, paths: m.paths, loader: m.loader,
	}
	m.delivery = &delivery{
		cpu: m.cpu, meter: m.meter, abi: m.abi, clock: m.clock, tasks: m.tasks,
		spaces: m.spaces, ending: m.ending, signals: m.signals, lifecycle: m.lifecycle,
	}
	m.system = &system{meter: m.meter, user: m.user, abi: m.abi, random: m.random, tasks: m.tasks}
	byName := m.handlers()
	for _, name := range m.guest.callNames {
		m.calls = append(m.calls, byName[name])
	}
	return nil
}
