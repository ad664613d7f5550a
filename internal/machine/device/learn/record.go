package learn

import (
	"cmp"
	"maps"
	"slices"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/machine"
	"goldrun/internal/machine/device"
)

const (
	// waitingReads is how often one instruction reads the same value, with no write to any register and
	// no output in between, before it is taken to wait. A shorter time-out shows as a bad end.
	waitingReads = 256
	// examinedReads is how many of an instruction's reads are followed, unless it repeats itself.
	examinedReads = 32
	// maxEvents bounds a record. Past it, the middle is forgotten.
	maxEvents = 1 << 16
	// maxRegisters is more than any chip has. Firmware that uses more takes them for memory.
	maxRegisters = 1 << 15
	// maxOutput is how much output is kept, for the referee of a run that starts from a checkpoint.
	maxOutput = 1 << 24
)

// record is what a run has done so far.
type record struct {
	moment
	// news is the last time that it reached new code.
	news    moment
	covered coverage
	events  []event
	// registers has the bits that have been written, for each register that was touched.
	registers map[ir.Address]uint32
	sites     map[site]siteRecord
	// mainline has the instructions that have used a register outside the handlers of the plan's interrupts.
	mainline map[ir.Address]bool

	output []machine.Output
	// deeds counts outputs and writes.
	deeds uint64
	// typed has what each address has taken, and pointedAt the bytes whose addresses a register has.
	typed, pointedAt map[ir.Address]sample
	uart             ir.Address
	advice           string
}

type moment struct {
	count, accesses uint64
	// printed counts the bytes of output.
	printed int
}

func (m moment) effort() uint64 { return m.count + accessEffort*m.accesses }

// site is an instruction and a register that it reads.
type site struct{ pc, register ir.Address }

func compareSites(a, b site) int {
	return cmp.Or(cmp.Compare(a.pc, b.pc), cmp.Compare(a.register, b.register))
}

type siteRecord struct {
	// The latest read, and how often it has come without a deed in between.
	value   uint32
	fate    *fate
	deeds   uint64
	repeats int

	examined int
	// madeUp is set once it has read bits that neither the firmware nor a reset value had put there.
	madeUp bool
}

// usersOfMadeUp returns the site's own instruction and those that decide on what it reads, if that is made up.
func (s siteRecord) usersOfMadeUp(own ir.Address) (pcs []ir.Address) {
	if !s.madeUp {
		return nil
	}
	for i := 0; s.fate != nil && i < len(s.fate.decisions); i++ {
		pcs = append(pcs, s.fate.decisions[i].pc)
	}
	return append(pcs, own)
}

// event is a write, or a read.
type event struct {
	site
	count uint64
	// A write has the register's value before it. A read has its fate, if it has led to a decision.
	write                bool
	lanes, before, value uint32
	fate                 *fate
}

func newRecord() record {
	return record{
		mainline: map[ir.Address]bool{}, registers: map[ir.Address]uint32{}, sites: map[site]siteRecord{},
		typed: map[ir.Address]sample{}, pointedAt: map[ir.Address]sample{},
	}
}

func (r *record) clone() record {
	c := *r
	c.covered, c.events, c.output = slices.Clone(r.covered), slices.Clip(r.events), slices.Clip(r.output)
	c.registers, c.sites, c.typed = maps.Clone(r.registers), maps.Clone(r.sites), maps.Clone(r.typed)
	c.pointedAt, c.mainline = maps.Clone(r.pointedAt), maps.Clone(r.mainline)
	return c
}

func (r *record) touched(register ir.Address) bool {
	_, touched := r.registers[register]
	return touched
}

func (r *record) hear(output machine.Output) {
	r.deeds++
	if r.printed += len(output.Data); r.printed <= maxOutput {
		output.Data = slices.Clone(output.Data)
		r.output = append(r.output, output)
	}
}

func (b *bench) add(e event) {
	r := b.current
	isHandled := func(interrupt device.Interrupt) bool { return b.ahead.bank.Board.Line(interrupt.Line).Busy }
	if !slices.ContainsFunc(r.plan.Interrupts, isHandled) {
		r.mainline[e.pc] = true
	}
	if len(r.events) == maxEvents {
		r.events = slices.Concat(r.events[:maxEvents/4], r.events[maxEvents-maxEvents/4:])
	}
	r.events = append(r.events, e)
}

// Admit is part of device.Observer, as are Read and Wrote.
func (b *bench) Admit(register ir.Address, access memory.Perm) bool {
	r := b.current
	if !r.touched(register) && !b.ahead.bank.Board.MayBeRegister(register, access) {
		return false
	}
	return !r.plan.closed && (len(r.registers) < maxRegisters || r.touched(register))
}

func (b *bench) Read(register ir.Address, lanes, value uint32) {
	r, e := b.current, b.machine.Engine()
	if r.ending != running {
		return
	}
	r.accesses++
	at := site{e.CPU.PC(), register}
	s, known := r.sites[at]
	same := known && s.value == value
	if s.repeats++; !same || s.deeds != r.deeds {
		s.value, s.deeds, s.repeats = value, r.deeds, 0
	}
	waiting := s.repeats%waitingReads == waitingReads-1 && s.repeats < 4*waitingReads && !r.plan.tolerates(register)
	if s.repeats <= 1 || waiting {
		if s.examined < examinedReads || s.repeats > 0 {
			s.fate = b.ahead.follow(e.CPU.State, register, value)
			s.examined++
		}
		written := r.registers[register]
		r.registers[register] = written
		s.madeUp = s.madeUp || r.plan.makesUp(at, lanes, written)
		b.add(event{site: at, count: e.Count(), value: value, fate: s.fate})
	}
	r.sites[at] = s
	if waiting && s.fate != nil {
		b.interrupt(waits)
	}
}

func (b *bench) Wrote(register ir.Address, lanes, before, after uint32) {
	r, e := b.current, b.machine.Engine()
	if r.ending != running {
		return
	}
	r.accesses++
	r.deeds++
	r.registers[register] |= lanes
	b.add(event{site: site{e.CPU.PC(), register}, count: e.Count(), write: true, lanes: lanes, before: before, value: after})
	if b.task.FindUART && r.takesLine(register, lanes, after) {
		b.interrupt(prints)
	}
	if r.advice == "" && r.printed == 0 {
		b.noteTransfer(register, after)
	}
}
