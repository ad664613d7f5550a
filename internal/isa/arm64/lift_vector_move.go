package arm64

import (
	"goldrun/internal/engine/simd"
	"goldrun/internal/ir"
)

// This file lifts the instructions that move lanes and compute nothing.

// place returns the half that holds an element, and its lowest bit there.
func (o *Operand) place() (half, lsb int) {
	position := int(o.Lane) * o.width() * max(1, int(o.Lanes))
	return position / 64, position % 64
}

// lane reads a register at the place of an element, and extends it with zeros.
func (l vectorLifter) lane(r Reg, o *Operand) ir.Value {
	half, lsb := o.place()
	x := l.half(r, half)
	if lsb > 0 {
		x = l.Shr(x, l.Const(uint32(lsb)))
	}
	return l.fitted(x, o)
}

// setLane writes the low bits of x to a register at the place of an element.
func (l vectorLifter) setLane(r Reg, o *Operand, x ir.Value) {
	x = l.resize(ir.I64, x)
	l.copyLane(r, o, x, 0)
}

// copyLane is setLane for any lane of a doubleword.
func (l vectorLifter) copyLane(r Reg, o *Operand, source ir.Value, from int) {
	half, lsb := o.place()
	if o.Size < 8 {
		source = l.unit.Gather([]ir.Value{l.half(r, half), source}, o.width(), func(lane int) int {
			if lane == lsb/o.width() {
				return 64/o.width() + from
			}
			return lane
		})
	}
	l.Set(VRegSlot(r)+2*ir.Slot(half), source)
}

// repeated fills a doubleword with an element, or with a constant or a general register as lanes of a width.
func (l vectorLifter) repeated(o *Operand, width int) ir.Value {
	switch o.Kind {
	case Immediate:
		return l.Const64(simd.Repeat(o.Value(), width))
	case FloatImmediate:
		return l.Const64(simd.Repeat(floatBits(o, width), width))
	case General:
		return l.unit.Broadcast(l.reg(o.Reg, ir.I64), width, 0)
	}
	half, lsb := o.place()
	width = o.width() * max(1, int(o.Lanes))
	return l.unit.Broadcast(l.half(o.Reg, half), width, lsb/width)
}

// fill writes a doubleword to each half of a register that is arranged like an operand.
func (l vectorLifter) fill(r Reg, like *Operand, x ir.Value) {
	l.setVector(r, simd.Build(like.halves(), func(int) ir.Value { return x }))
}

func (l vectorLifter) move() {
	switch target, source := l.arg(0), l.arg(1); {
	case source.Kind == Arranged:
		l.setVector(target.Reg, l.vectorOf(source))
	case target.Kind == Arranged:
		l.fill(target.Reg, target, l.repeated(source, target.width()))
	case target.Kind == Element && source.Kind == Element:
		half, lsb := source.place()
		l.copyLane(target.Reg, target, l.half(source.Reg, half), lsb/source.width())
	case target.Kind == Element:
		l.setLane(target.Reg, target, l.read(source))
	default:
		l.write(target, l.fitted(l.number(source, target.Size), target))
	}
}

func (l vectorLifter) moveSigned() {
	target, source := l.arg(0), l.arg(1)
	l.write(target, l.extend(l.lane(source.Reg, source), source.bits(), true, typeOfSize(target.Size)))
}

func (l vectorLifter) moveInverted() {
	target := l.arg(0)
	l.fill(target.Reg, target, l.Const64(simd.Repeat(^l.arg(1).Value(), target.width())))
}

func permute(p simd.Permutation, part int) func(vectorLifter) {
	return func(l vectorLifter) {
		l.setVector(l.arg(0).Reg, l.unit.Permute(p, part, l.arg(0).width(), l.vectorOf(l.arg(1)), l.vectorOf(l.arg(2))))
	}
}

func reverseWithin(group int) func(vectorLifter) {
	return func(l vectorLifter) {
		l.setVector(l.arg(0).Reg, l.unit.Reverse(l.arg(0).width(), group, l.vectorOf(l.arg(1))))
	}
}

func (l vectorLifter) extractBytes() {
	l.setVector(l.arg(0).Reg, l.unit.Extract(int(l.arg(3).Imm), l.vectorOf(l.arg(1)), l.vectorOf(l.arg(2))))
}

func (l vectorLifter) lookUp() {
	target, table := l.arg(0), l.listed(l.arg(1))
	l.setVector(target.Reg, simd.Build(target.halves(), func(half int) ir.Value {
		fallback := ir.None
		if l.in.Is("tbx") {
			fallback = l.half(target.Reg, half)
		}
		return l.unit.LookUp(table, l.half(l.arg(2).Reg, half), fallback)
	}))
}

// listed reads the doublewords of a List.
func (l vectorLifter) listed(o *Operand) []ir.Value {
	values := make([]ir.Value, int(o.Count)*o.halves())
	for i := range values {
		values[i] = l.half(o.Reg+Reg(i/o.halves()), i%o.halves())
	}
	return values
}

// loadSeries loads consecutive values from the second operand, and then moves its base.
func (l vectorLifter) loadSeries(count int, size uint8) []ir.Value {
	address, writeBack := l.address(l.arg(1))
	values := make([]ir.Value, count)
	for i := range values {
		values[i] = l.Load(ir.Access(size), l.plus(address, int64(i)*int64(size)))
	}
	writeBack()
	return values
}

// storeSeries is the reverse.
func (l vectorLifter) storeSeries(count int, size uint8, value func(index int) ir.Value) {
	address, writeBack := l.address(l.arg(1))
	for i := range count {
		l.Store(ir.Access(size), l.plus(address, int64(i)*int64(size)), value(i))
	}
	writeBack()
}

func loadStructures(members int) func(vectorLifter) {
	return func(l vectorLifter) {
		o := l.arg(0)
		if o.Kind == ElementList {
			for member, x := range l.loadSeries(members, o.Size) {
				l.setLane(o.Reg+Reg(member), o, x)
			}
			return
		}
		memory := l.loadSeries(int(o.Count)*o.halves(), 8)
		for index := range int(o.Count) {
			l.setVector(o.Reg+Reg(index), simd.Build(o.halves(), func(half int) ir.Value {
				if members == 1 {
					return memory[index*o.halves()+half]
				}
				return l.unit.Deinterleave(memory, members, o.width(), index, half)
			}))
		}
	}
}

func storeStructures(members int) func(vectorLifter) {
	return func(l vectorLifter) {
		o := l.arg(0)
		if o.Kind == ElementList {
			l.storeSeries(members, o.Size, func(member int) ir.Value { return l.lane(o.Reg+Reg(member), o) })
			return
		}
		registers := l.listed(o)
		l.storeSeries(len(registers), 8, func(index int) ir.Value { return l.unit.Interleave(registers, members, o.width(), index) })
	}
}

func (l vectorLifter) loadToAllLanes() {
	o := l.arg(0)
	for member, x := range l.loadSeries(int(o.Count), o.Size) {
		l.fill(o.Reg+Reg(member), o, l.unit.Broadcast(l.resize(ir.I64, x), o.width(), 0))
	}
}
