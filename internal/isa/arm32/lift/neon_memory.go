package lift

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa/arm32/arm"
)

// transferStructures is VLD1 to VST4.
func (l vectorLifter) transferStructures() {
	in := l.in
	if !l.listFits(in.Vd, (int(in.Count)-1)*int(in.Stride)+1) {
		return
	}
	base, alignment := l.reg(in.Rn), int(in.Align)
	if l.strictAlignment() {
		alignment = max(alignment, in.Type.Bits()/8)
	}
	l.demandAlignment(base, alignment)
	elements, members := wordStream{start: base}, int(in.Op-arm.VLD1)%4+1
	switch {
	case in.AllLanes:
		l.loadToAllLanes(&elements, members)
	case in.Scalar:
		for member := range members {
			l.transferLane(&elements, l.listed(member), int(in.Lane))
		}
	case members == 1 && (!l.model.RareModes || in.Type.Bits() == 64):
		l.transferWhole(&elements, int(in.Count))
	case !l.model.RareModes:
		l.transferInterleaved(&elements, members)
	default:
		groups := int(in.Count) / members
		for group := range groups {
			for index := range members * 64 / in.Type.Bits() {
				l.transferLane(&elements, l.listed(index%members*groups+group), index/members)
			}
		}
	}
	if in.WriteBack && in.Rm != arm.NoReg {
		l.setReg(in.Rn, l.Add(base, l.reg(in.Rm)))
	} else {
		l.writeBack(l.plus(base, int(in.Imm)))
	}
}

// transferInterleaved moves whole doublewords, which little-endian memory allows.
func (l vectorLifter) transferInterleaved(elements *wordStream, members int) {
	width, groups := l.in.Type.Bits(), int(l.in.Count)/members
	values := make([]ir.Value, l.in.Count)
	if l.in.Op.IsStore() {
		for index := range values {
			values[index] = l.vreg(l.listed(index))
		}
		for index := range values {
			l.storeNext(elements, ir.Byte8, l.neon().Interleave(values, members, width, index))
		}
		return
	}
	for index := range values {
		values[index] = l.loadNext(elements, ir.Byte8)
	}
	for index := range values {
		l.setVReg(l.listed(index), l.neon().Deinterleave(values, members, width, index/groups, index%groups))
	}
}

// listed returns a register of the instruction's list.
func (l vectorLifter) listed(index int) arm.VReg { return l.in.Vd + arm.VReg(index*int(l.in.Stride)) }

func (l vectorLifter) transferLane(elements *wordStream, v arm.VReg, lane int) {
	width := l.in.Type.Bits()
	slot, lsb := laneOf(v, lane, width)
	if size := ir.Access(width / 8); l.in.Op.IsStore() {
		l.storeNext(elements, size, l.shiftRight(l.Get(slot), lsb))
	} else {
		l.setField(slot, l.loadNext(elements, size), lsb, width)
	}
}

// loadToAllLanes fills each register with its member of one structure. VLD1 may fill two with the same.
func (l vectorLifter) loadToAllLanes(elements *wordStream, members int) {
	width, filled := l.in.Type.Bits(), ir.None
	for index := range int(l.in.Count) {
		if index < members {
			filled = l.replicate(l.loadNext(elements, ir.Access(width/8)))
		}
		l.setVReg(l.listed(index), filled)
	}
}
