package aarch64

import (
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/arm64"
)

// floatModes are the fields of FPCR.
var floatModes = [...]struct {
	bits uint32
	name string
}{{3 << 22, "a directed rounding"}, {1 << 24, "flush-to-zero"}, {1 << 25, "default NaNs"}, {1 << 26, "the alternative half precision"}, {1 << 19, "flush-to-zero for half precision"}}

// background gives every register a value of its own. The general ones point at data, so that an
// instruction which the table does not know finds memory, and spoils none of the probe's.
func (d *drawing) background() state {
	s := blank()
	for r := range arm64.SP + 1 {
		s.setReg(r, uint64(d.DataAddress()))
	}
	for offset := offsetThread; offset < stateSize; offset += 8 {
		s.setDouble(offset, d.Uint64())
	}
	return s
}

// drawData gives a case, which has the background for its state, its operands and memory.
func (d *drawing) drawData(c *emutest.Case, p snippet) {
	d.NewCase()
	s := state(c.State)
	s.setWord(offsetFlags, d.Uint32()&0xf0000000)
	d.drawFloatStatus(s)
	// Later instructions first, so that the first to use a register has the say.
	for i := range slices.Backward(p.list) {
		d.drawOperands(s, &p.list[i])
	}
	for i := range slices.Backward(p.list) {
		d.steer(c, &p.list[i], len(p.list) == 1)
	}
	if p.loops {
		s.setReg(p.counter, uint64(1+d.IntN(5)))
	}
}

// drawFloatStatus often sets Inexact alone, where emulators dare to use the host's arithmetic.
func (d *drawing) drawFloatStatus(s state) {
	const inexact = 0x10
	var control uint32
	for _, mode := range floatModes {
		if d.OneIn(4) {
			control |= mode.bits & guest.Pick(d.Dice, d.Uint32(), mode.bits)
		}
	}
	s.setWord(offsetFPCR, guest.Pick(d.Dice, 0, control, control))
	s.setWord(offsetFPSR, guest.Pick(d.Dice, 0, 0, 0, 0, inexact, inexact, inexact, d.Uint32()&arm64.FPSRBits))
}

func (d *drawing) drawOperands(s state, in *arm64.Inst) {
	operands := in.Operands()
	if constant := in.Find(arm64.Immediate); constant != nil {
		d.Remember(constant.Value())
	}
	// The result first, as it may be an operand too.
	for i := range operands {
		switch o := &operands[i]; o.Kind {
		case arm64.General:
			s.setReg(o.Reg, d.general(in, i))
		case arm64.Scalar, arm64.Arranged, arm64.Element, arm64.List, arm64.ElementList:
			lane := d.laneKind(in, i)
			for r := o.Reg; r < o.Reg+arm64.Reg(max(o.Count, 1)); r++ {
				d.drawVector(s[offsetOfVector(r):], o, lane)
			}
		}
	}
}

// general draws a whole register. What an instruction should not read is often junk.
func (d *drawing) general(in *arm64.Inst, index int) uint64 {
	o := &in.Args[index]
	width := 8 * int(o.Size)
	var value uint64
	switch r, isSystem := systemRegister(in); {
	case isSystem && r == arm64.FPCR: // CPUs differ in which other bits they keep
		return d.Uint64() & arm64.FPCRBits
	case isSystem && r == arm64.FPSR:
		return d.Uint64() & arm64.FPSRBits
	case index == 2 && in.Is("lsl", "lsr", "asr", "ror"):
		value = d.ShiftAmount(width)
	case in.AccessSize() > 0 && in.AccessSize() < 4:
		width = 8 * in.AccessSize()
		value = d.Integer(width)
	case arm64.UXTB <= o.Shift && d.OneIn(2), strings.Contains(in.Op, "xt"):
		value = d.Lanes(guest.Pick(d.Dice, 8, 16, 32), d.Integer)
	default:
		value = d.Integer(width)
	}
	return value&guest.Ones(width) | guest.Pick(d.Dice, 0, d.Uint64())&^guest.Ones(width)
}

// laneKind returns what draws the lanes of an operand.
func (d *drawing) laneKind(in *arm64.Inst, index int) func(width int) uint64 {
	switch {
	case isFloating(in) && in.Args[index].Size >= 2 && in.Args[index].Size <= 8:
		if strings.HasPrefix(in.Op, "fcvt") || strings.HasPrefix(in.Op, "frint") {
			return d.nearInteger
		}
		return d.Float
	case index == 2 && strings.HasSuffix(in.Op, "shl"):
		return func(width int) uint64 { return d.ShiftAmount(width) * guest.Pick(d.Dice, 1, ^uint64(0)) }
	case index == 2 && in.Is("tbl", "tbx"):
		return func(int) uint64 { return uint64(d.IntN(guest.Pick(d.Dice, 20, 70, 256))) }
	}
	return d.Integer
}

// nearInteger is Float, with more at the limits of 64-bit integers.
func (d *drawing) nearInteger(width int) uint64 {
	value := d.Float(width)
	if width == 16 || !d.OneIn(8) {
		return value
	}
	fractionBits := map[int]int{32: 23, 64: 52}[width]
	exponents := guest.Ones(width - 1 - fractionBits)
	return value&^(exponents<<fractionBits) | (exponents/2+62+uint64(d.IntN(3)))<<fractionBits
}

// drawVector sets what an operand names of a register. A scalar keeps the background above it.
func (d *drawing) drawVector(register state, o *arm64.Operand, lane func(width int) uint64) {
	width := min(8*int(o.Size), 64)
	if o.Kind == arm64.Scalar && o.Size <= 8 {
		register.setDouble(0, register.double(0)&^guest.Ones(width)|lane(width)&guest.Ones(width))
		return
	}
	low := d.Lanes(width, lane)
	register.setDouble(0, low)
	if d.OneIn(4) { // flags show only if no other lane raises them
		low = low & guest.Ones(width) * (^uint64(0) / guest.Ones(width))
		register.setDouble(0, low)
		register.setDouble(8, low)
	} else {
		register.setDouble(8, d.Lanes(width, lane))
	}
}

// steer points an instruction's registers at memory and code that all targets agree on.
func (d *drawing) steer(c *emutest.Case, in *arm64.Inst, alone bool) {
	switch s := state(c.State); {
	case in.Op == "ret" && len(in.Operands()) == 0:
		s.setReg(arm64.LR, d.jumpTarget())
	case jumpsToRegister(in):
		s.setReg(in.Args[0].Reg, d.jumpTarget())
	case in.Is("dc", "ic"):
		s.setReg(in.Args[1].Reg, uint64(d.DataAddress())+uint64(d.IntN(32)))
	case in.Find(arm64.Memory) != nil:
		d.steerAccess(c, in, alone)
	}
}

// steerAccess often has an access find a value at an edge, or the one that it compares with.
func (d *drawing) steerAccess(c *emutest.Case, in *arm64.Inst, alone bool) {
	s, memory, size := state(c.State), in.Find(arm64.Memory), in.AccessSize()
	address, rarity := uint64(d.DataAddress()), 3
	if !alone {
		rarity = 24 // let most sequences run to their end
	}
	switch {
	case !d.OneIn(rarity):
	case d.OneIn(3):
		address = uint64(d.Edge()) - uint64(d.IntN(size+1))
	default:
		address += uint64(d.IntN(32))
	}
	if memory.Addressing == arm64.Indexed || memory.Addressing == arm64.PostRegister {
		s.setReg(memory.Index, d.index(alone))
	}
	base := address - s.displacement(memory)
	switch {
	case memory.Addressing == arm64.Indexed && memory.Index == memory.Reg:
		base = address / (1 + 1<<memory.Amount)
	case memory.Reg == arm64.SP && !d.OneIn(8):
		base &^= 15
	case d.OneIn(32):
		base += uint64(d.IntN(128)) << tagShift
	}
	s.setReg(memory.Reg, base)
	address, _ = s.accessed(in)
	if size > 0 && !onlyStores(in) && emutest.Writable(address) && emutest.Writable(address+uint64(size)-1) && d.OneIn(2) {
		c.Memory = append(c.Memory, emutest.Span{Address: uint32(address), Data: d.contents(s, in, size)})
	}
}

// index draws one that a sequence can share, or else any.
func (d *drawing) index(alone bool) uint64 {
	if alone {
		return guest.Pick(d.Dice, d.Integer(32), d.Integer(32)|d.Uint64()<<32, uint64(int32(d.Integer(32))))
	}
	return uint64(d.IntN(3)) * 16
}

func (d *drawing) contents(s state, in *arm64.Inst, size int) (data []byte) {
	each := min(size, 8)
	if in.Args[0].Kind == arm64.General {
		each = min(size, int(in.Args[0].Size))
	}
	for index := 0; len(data) < size; index++ {
		value := d.Integer(8 * each)
		if o := in.Args[index%2]; o.Kind == arm64.General && strings.HasPrefix(in.Op, "cas") && !d.OneIn(4) {
			value = s.reg(o.Reg)
		}
		data = le.AppendUint64(data, value)[:len(data)+each]
	}
	return data[:size]
}

// jumpTarget returns an address in the filling, or now and then one that is amiss.
func (d *drawing) jumpTarget() uint64 {
	if d.OneIn(16) {
		return guest.Pick(d.Dice, guest.MiddleOfData, emutest.UnmappedPage, d.landing()+1<<32, d.landing()+1+uint64(d.IntN(3)))
	}
	return d.landing()
}
