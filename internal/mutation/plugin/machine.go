package plugin

import (
	"go.starlark.net/starlark"

	"goldrun/internal/engine"
	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/program"
)

// wrapper is a machine with plug-ins.
type wrapper struct {
	machine.Machine
	set      *Set
	session  *session
	program  *program.Object
	firmware firmware // nil on Linux
	code     map[*program.Object]*codeMap

	handlerHook, editHook engine.Hook
	// attention has no code. It is what a handler in the midst of an instruction ends the run by.
	attention engine.Hook

	guest       guest
	sink        machine.Sink
	interrupted bool
	end         *machine.Stop
	clockReads  uint64
}

// firmware is what a bare-metal machine offers beyond the contract.
type firmware interface {
	Attach(address, size ir.Address, device memory.Device)
	Interrupt(line int) bool
	Disturb(changed bool)
}

// Wrap gives a new machine of a program the plug-ins' handlers. What they print goes to print,
// which may be nil. Every error means bad input, and the machine is then closed.
func (s *Set) Wrap(m machine.Machine, object *program.Object, print func(line string)) (machine.Machine, error) {
	if !s.ActsOnRuns() {
		return m, nil
	}
	w := &wrapper{Machine: m, set: s, program: object, code: map[*program.Object]*codeMap{}}
	w.firmware, _ = m.(firmware)
	w.guest.wrapper = w
	var err error
	if w.session, err = newSession(s.scripts, print); err == nil {
		err = w.install()
	}
	if err != nil {
		m.Close()
		return nil, err
	}
	return w, nil
}

func (w *wrapper) install() error {
	e := w.Engine()
	w.handlerHook = engine.Hook{Order: machine.OrderCoverage - 1, BeforeInstruction: w.breakForHandlers}
	w.editHook = engine.Hook{Order: machine.OrderMutant + 1, BeforeInstruction: w.applyEdits}
	e.AddHook(&w.handlerHook)
	e.AddHook(&w.editHook)
	if w.codeOf(w.program); w.program.Interpreter == "" {
		if err := w.missingName(); err != nil {
			return err
		}
	}

	for _, h := range w.session.watches {
		address, size, ok := w.locate(&h.place)
		if ok {
			e.Memory.AddWatch(&memory.Watch{Address: address, Size: size, Access: h.access, Notify: func(address, size ir.Address, _ memory.Perm) {
				w.invoke(h.handler, numberValue(address), numberValue(size))
			}})
		} else if !h.optional {
			return h.missingFrom(w.program)
		}
	}
	attach := e.Memory.Attach
	if w.firmware != nil {
		attach = w.firmware.Attach
	}
	for _, p := range w.session.peripherals {
		address, size, ok := w.locate(&p.place)
		if !ok {
			return p.missingFrom(w.program)
		}
		attach(address, size, &device{w, p, address})
	}
	return nil
}

// missingName reports a name of on_reach that no run of the program has found.
func (w *wrapper) missingName() error {
	for _, h := range w.session.reached {
		if _, found := w.set.found.Load(foundName{w.program, h.name}); !found && !h.optional {
			return h.missingFrom(w.program)
		}
	}
	return nil
}

// locate returns where data of the program lies in the address space.
func (w *wrapper) locate(where *place) (address, size ir.Address, ok bool) {
	address, size, ok = where.data(w.program)
	for _, mapping := range w.Mappings() {
		if mapping.Object == w.program && where.name != "" {
			address += mapping.Bias
		}
	}
	return address, size, ok
}

func (w *wrapper) Run(limit uint64) machine.Stop {
	for w.end == nil {
		if w.interrupted {
			w.interrupted = false
			return machine.Stop{Kind: machine.Interrupted}
		}
		stop := w.Machine.Run(limit)
		switch {
		case w.end != nil:
		case stop.Hook == &w.handlerHook:
			w.reach()
		case stop.Kind == machine.Exited && stop.Status == 0:
			// Only now is it known which libraries there are. The golden run is the first to get here.
			if err := w.missingName(); err != nil {
				w.fail(err)
				break
			}
			return stop
		case stop.Hook != &w.attention:
			return stop
		}
	}
	return *w.end
}

// reach calls the handlers of the instruction that is about to run.
func (w *wrapper) reach() {
	e := w.Engine()
	handlers, _, err := w.wanted(e.CPU.PC())
	if err != nil {
		w.fail(err)
	}
	w.guest.mayJump, w.guest.jump = true, nil
	for _, h := range handlers {
		if w.invoke(h); w.guest.jump != nil {
			// The jump takes the instruction's place and its time, so that no loop is made of handlers alone.
			e.FinishAt(ir.Location{Address: *w.guest.jump})
			break
		}
	}
	w.guest.mayJump = false
}

// invoke calls a handler of the run. The result is nil if the run has ended.
func (w *wrapper) invoke(h handler, args ...starlark.Value) starlark.Value {
	if w.end != nil {
		return nil
	}
	store := &w.session.store
	store.open, store.changed = true, false
	result, err := w.session.call(h, stepsForRuns, append([]starlark.Value{&w.guest}, args...)...)
	if store.open = false; err != nil {
		w.fail(err)
	}
	if w.firmware != nil {
		w.firmware.Disturb(store.changed)
	}
	return result
}

// fail ends the run for a script's error.
func (w *wrapper) fail(err error) {
	w.stop(machine.Stop{Kind: machine.Unsupported, Message: err.Error()})
}

func (w *wrapper) stop(end machine.Stop) {
	if w.end == nil {
		w.end = &end
		w.Engine().BreakSoon(&w.attention)
	}
}

func (w *wrapper) SetSink(sink machine.Sink) {
	w.sink = sink
	w.Machine.SetSink(sink)
}

func (w *wrapper) ClockReads() uint64 { return w.Machine.ClockReads() + w.clockReads }

type snapshot struct {
	machine.Snapshot
	values     []starlark.Value
	end        *machine.Stop
	clockReads uint64
}

func (w *wrapper) Snapshot() machine.Snapshot {
	return &snapshot{w.Machine.Snapshot(), w.session.store.save(), w.end, w.clockReads}
}

func (w *wrapper) Restore(saved machine.Snapshot) {
	s := saved.(*snapshot)
	w.Machine.Restore(s.Snapshot)
	w.session.store.load(s.values)
	w.end, w.clockReads, w.interrupted = s.end, s.clockReads, false
}

func (w *wrapper) Matches(saved machine.Snapshot) bool {
	s := saved.(*snapshot)
	return w.end == s.end && w.session.store.matches(s.values) && w.Machine.Matches(s.Snapshot)
}

// Repeat promises nothing, since a script may act on any value.
func (w *wrapper) Repeat(machine.Snapshot, uint64) uint64 { return 0 }

// device is a script's peripheral. Without a handler it reads as zero and ignores writes.
type device struct {
	wrapper *wrapper
	peripheral
	base ir.Address
}

func (d *device) Load(address, _ ir.Address) (uint32, bool) {
	var value word
	if d.read.function == nil {
		return 0, true
	}
	if result := d.wrapper.invoke(d.read, numberValue(address-d.base)); result != nil && d.wrapper.end == nil && value.Unpack(result) != nil {
		d.wrapper.fail(errorAt(d.read.position(), "%s returns %s for the offset %#x, not a number", d.read.function.Name(), result, address-d.base))
	}
	return uint32(value), true
}

func (d *device) Store(address, _ ir.Address, value uint32) bool {
	if d.write.function != nil {
		d.wrapper.invoke(d.write, numberValue(address-d.base), numberValue(ir.Address(value)))
	}
	return true
}
