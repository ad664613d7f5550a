package rv32

import (
	"fmt"

	"goldrun/internal/ir"
	"goldrun/internal/isa/riscv"
)

// The fields of mstatus. MPP is all ones for machine mode, and FS when the floating-point state is dirty.
const (
	statusMIE  = 1 << 3
	statusMPIE = 1 << 7
	statusMPP  = 3 << 11
	statusFS   = 3 << 13
	statusMPRV = 1 << 17
	statusTW   = 1 << 21
	statusSD   = 1 << 31
)

const (
	pmpConfig0, pmpAddress0 riscv.CSR = 0x3a0, 0x3b0
	// A counter's number is that of mcycle or cycle plus its index, and plus highHalf for its upper word.
	counterIndex, highHalf riscv.CSR = 0x1f, 0x80
)

// The counters, by index.
const (
	cycleCounter = iota
	timeCounter
	instructionCounter
)

type span struct{ first, last riscv.CSR }

func (s span) has(number riscv.CSR) bool { return s.first <= number && number <= s.last }

// alwaysZero are the registers that ignore writes. Start-up code that is shared with larger cores clears those of
// supervisor mode.
var alwaysZero = []span{
	{0x180, 0x180}, {0x302, 0x303}, // satp, medeleg and mideleg
	{0x30a, 0x30a}, {0x310, 0x310}, {0x31a, 0x31a}, // menvcfg, mstatush and menvcfgh
	{0x323, 0x33f},                 // performance events
	{0x3a4, 0x3af}, {0x3c0, 0x3ef}, // further PMP entries
	{0x7a0, 0x7a5},                 // debug triggers
	{0xf11, 0xf15},                 // the vendor's, architecture's, implementation's and hart's ids, and mconfigptr
	{0xcc0, 0xcff}, {0xfc0, 0xfff}, // vendors' read-only registers
}

// vendors are the registers that keep what is written and have no effect: the custom ranges, and those of the CLIC.
var vendors = []span{{0x7c0, 0x7ff}, {0x800, 0x8ff}, {0xbc0, 0xbff}, {0x307, 0x307}, {0x345, 0x349}}

type csrs struct {
	mstatus, mie, mtvec, mscratch, mepc, mcause, mtval uint32
	mcounteren, mcountinhibit                          uint32
	// hasVectors is set once mtvec has been written.
	hasVectors bool
	// counted is what to add to each counter's clock or, while it is inhibited, its value.
	counted [instructionCounter + 1]uint64
	vendor  [64 + 256 + 64 + 1 + 5]uint32
}

func (c *Core) accessCSR(trap *riscv.Trap) {
	in, number := &trap.Inst, riscv.CSR(trap.Inst.Offset)
	operand, hasOperand := uint32(in.Imm), in.Imm != 0
	if !in.Immediate {
		operand, hasOperand = c.reg(in.Rs1), in.Rs1 != riscv.Zero
	}
	writes := in.Op == riscv.CSRRW || hasOperand
	value, refusal := c.readCSR(number)
	if readOnly := number>>10 == 3; refusal == "" && writes && readOnly {
		refusal = "is read-only"
	}
	if refusal != "" {
		c.reject(trap, fmt.Sprintf("uses the control and status register %v, which %s", number, refusal))
		return
	}
	c.engine.Finish(trap)
	switch {
	case in.Op == riscv.CSRRW:
		c.writeCSR(number, operand)
	case in.Op == riscv.CSRRS && writes:
		c.writeCSR(number, value|operand)
	case writes:
		c.writeCSR(number, value&^operand)
	}
	c.setReg(in.Rd, value)
}

// plain returns a register that reads as it is kept, and the bits of it that can be written.
func (c *Core) plain(number riscv.CSR) (register *uint32, writable uint32) {
	const all = 0xffffffff
	switch number {
	case riscv.MIE:
		return &c.mie, interrupts
	case riscv.MTVec:
		return &c.mtvec, all
	case riscv.MScratch:
		return &c.mscratch, all
	case riscv.MEPC:
		return &c.mepc, all &^ (1 | bitIf(!c.features.Has(riscv.C), 2))
	case riscv.MCause:
		return &c.mcause, all
	case riscv.MTVal:
		return &c.mtval, all
	case riscv.MCounterEn:
		return &c.mcounteren, all
	}
	kept := c.vendor[:]
	for _, s := range vendors {
		if s.has(number) {
			return &kept[number-s.first], all
		}
		kept = kept[s.last-s.first+1:]
	}
	return nil, 0
}

// readCSR returns a register's value, or else completes a sentence about why it cannot be used.
func (c *Core) readCSR(number riscv.CSR) (value uint32, refusal string) {
	counters := number &^ (counterIndex | highHalf)
	isHidden := counters == riscv.Cycle && c.mcounteren>>(number&counterIndex)&1 == 0
	switch {
	case c.inUser && (number>>8&3 != 0 || isHidden):
		return 0, "user mode may not"
	case number == riscv.MStatus:
		return c.mstatus | bitIf(c.mstatus&statusFS == statusFS, statusSD), ""
	case number == riscv.MISA:
		return c.misa(), ""
	case number == riscv.MIP:
		c.syncTimer()
		return c.pending(), ""
	case number == riscv.MCountInhibit:
		return c.mcountinhibit, ""
	case number-pmpConfig0 < pmpEntries/4:
		return c.pmp.readConfig(int(number - pmpConfig0)), ""
	case number-pmpAddress0 < pmpEntries:
		return c.pmp.address[number-pmpAddress0], ""
	case counters == riscv.Cycle || counters == riscv.MCycle && number&counterIndex != timeCounter:
		return c.Give(ir.Address(number), half(c.counter(int(number&counterIndex)), number&highHalf != 0)), ""
	}
	if register, _ := c.plain(number); register != nil {
		return *register, ""
	}
	for _, s := range alwaysZero {
		if s.has(number) {
			return 0, ""
		}
	}
	return 0, "the CPU does not have"
}

func (c *Core) writeCSR(number riscv.CSR, value uint32) {
	switch index := int(number & counterIndex); {
	case number == riscv.MStatus:
		writable := statusMIE | statusMPIE | statusMPRV | statusTW | bitIf(c.features.Has(riscv.F), statusFS)
		c.mstatus = value&writable | bitIf(value&statusMPP == statusMPP, statusMPP)
	case number == riscv.MIP:
		c.raised &= value
	case number == riscv.MCountInhibit:
		cycles, instructions := c.counter(cycleCounter), c.counter(instructionCounter)
		c.mcountinhibit = value &^ (1 << timeCounter)
		c.setCounter(cycleCounter, cycles)
		c.setCounter(instructionCounter, instructions)
	case number-pmpConfig0 < pmpEntries/4:
		c.pmp.writeConfig(int(number-pmpConfig0), value)
		c.followPMP()
	case number-pmpAddress0 < pmpEntries:
		c.pmp.writeAddress(int(number-pmpAddress0), value)
		c.followPMP()
	case number&^(counterIndex|highHalf) == riscv.MCycle && index <= instructionCounter:
		c.setCounter(index, withHalf(c.counter(index), number&highHalf != 0, value))
	default:
		if register, writable := c.plain(number); register != nil {
			*register = value & writable
		}
		if number == riscv.MTVec {
			c.setVectors()
		}
	}
	c.modeChanged()
}

func (c *Core) misa() uint32 {
	const xlen32 = 1 << 30
	letter := func(name byte, present bool) uint32 { return bitIf(present, 1<<(name-'A')) }
	has := c.features.Has
	return xlen32 | letter('I', has(riscv.UpperRegisters)) | letter('E', !has(riscv.UpperRegisters)) | letter('U', true) |
		letter('M', has(riscv.M)) | letter('A', has(riscv.A)) | letter('F', has(riscv.F)) | letter('C', has(riscv.C))
}

// clock returns what a counter has counted since the start, or 0 while it is inhibited.
func (c *Core) clock(index int) uint64 {
	switch {
	case c.mcountinhibit>>index&1 != 0:
		return 0
	case index == cycleCounter:
		return c.Now()
	}
	return c.engine.Count()
}

// counter gives 0 for those of performance events.
func (c *Core) counter(index int) uint64 {
	switch {
	case index == timeCounter:
		return c.mtime()
	case index > instructionCounter:
		return 0
	}
	return c.clock(index) + c.counted[index]
}

func (c *Core) setCounter(index int, value uint64) {
	c.counted[index] = value - c.clock(index)
	c.status.ClockReads++
}
