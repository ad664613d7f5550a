package arm64

import (
	"goldrun/internal/engine/simd"
	"goldrun/internal/ir"
)

// This file lifts the instructions that compute lane by lane. Package simd has what they compute.

// vectorLifter lifts an instruction of floating point or Advanced SIMD.
type vectorLifter struct {
	*lifter
	unit simd.Unit
}

func (l *lifter) vector() {
	v := vectorLifter{l, simd.Unit{Builder: l.Builder, Status: SlotFloatStatus}}
	if meaning := vectorMeanings[l.in.Op]; meaning != nil {
		meaning(v)
	} else if operation, known := laneOperations()[l.in.Op]; known {
		v.compute(operation)
	} else {
		l.trap(TrapUnimplemented)
	}
}

// vectorMeanings has those of the mnemonics that are not in laneOperations.
var vectorMeanings = map[string]func(vectorLifter){
	"mov": vectorLifter.move, "umov": vectorLifter.move, "fmov": vectorLifter.move, "movi": vectorLifter.move, "dup": vectorLifter.move,
	"smov": vectorLifter.moveSigned, "mvni": vectorLifter.moveInverted,

	"zip1": permute(simd.Zip, 0), "uzp1": permute(simd.Unzip, 0), "trn1": permute(simd.Transpose, 0),
	"zip2": permute(simd.Zip, 1), "uzp2": permute(simd.Unzip, 1), "trn2": permute(simd.Transpose, 1),
	"rev16": reverseWithin(16), "rev32": reverseWithin(32), "rev64": reverseWithin(64),
	"ext": vectorLifter.extractBytes, "tbl": vectorLifter.lookUp, "tbx": vectorLifter.lookUp,

	"ld1": loadStructures(1), "ld2": loadStructures(2), "ld3": loadStructures(3), "ld4": loadStructures(4),
	"st1": storeStructures(1), "st2": storeStructures(2), "st3": storeStructures(3), "st4": storeStructures(4),
	"ld1r": vectorLifter.loadToAllLanes, "ld2r": vectorLifter.loadToAllLanes, "ld3r": vectorLifter.loadToAllLanes, "ld4r": vectorLifter.loadToAllLanes,

	"fmadd": fused(simd.FusedMulAdd, simd.Move), "fmsub": fused(simd.FusedMulSub, simd.Move),
	"fnmadd": fused(simd.FusedMulSub, simd.Neg), "fnmsub": fused(simd.FusedMulAdd, simd.Neg),
	"fnmul": vectorLifter.negatedProduct, "fcsel": vectorLifter.selectFloat,
	"fcmp": vectorLifter.compareFloats, "fcmpe": vectorLifter.compareFloats,
	"fccmp": vectorLifter.compareFloatsIf, "fccmpe": vectorLifter.compareFloatsIf,

	"aese": cipher(simd.Substitute), "aesd": cipher(simd.SubstituteInverse), "aesmc": cipher(simd.MixColumns), "aesimc": cipher(simd.MixColumnsInverse),
	"sha1c": hash(simd.SHA1Choose), "sha1p": hash(simd.SHA1Parity), "sha1m": hash(simd.SHA1Majority),
	"sha1su0": hash(simd.SHA1ScheduleStart), "sha1su1": hash(simd.SHA1ScheduleFinish), "sha1h": vectorLifter.rotateForSHA1,
	"sha256h": hash(simd.SHA256Lower), "sha256h2": hash(simd.SHA256Upper),
	"sha256su0": hash(simd.SHA256ScheduleStart), "sha256su1": hash(simd.SHA256ScheduleFinish),
}

// width returns the number of bits in a lane.
func (o *Operand) width() int { return int(o.Size) * 8 }

// halves returns the number of doublewords that a vector, or each in a list, fills. A Scalar has one, unless it is a Q.
func (o *Operand) halves() int { return max(1, int(o.Size*max(1, o.Lanes))/8) }

func (l vectorLifter) half(r Reg, half int) ir.Value { return l.Get64(VRegSlot(r) + 2*ir.Slot(half)) }

// vectorOf reads an Arranged, or a Scalar with zeros in the other lanes.
func (l vectorLifter) vectorOf(o *Operand) simd.Vector {
	if o.Kind == Scalar && o.Size <= 8 {
		return simd.Short(l.resize(ir.I64, l.read(o)))
	}
	return simd.Build(o.halves(), func(half int) ir.Value { return l.half(o.Reg, half) })
}

// setVector writes a whole register.
func (l vectorLifter) setVector(r Reg, x simd.Vector) {
	if x.Halves() == 1 {
		x[1] = l.Const64(0)
	}
	l.Set(VRegSlot(r), x[0])
	l.Set(VRegSlot(r)+2, x[1])
}

// compute lifts an operation, whose lanes and whose form follow from the operands.
func (l vectorLifter) compute(o simd.Operation) {
	operands := l.in.Operands()
	target, first, last := &operands[0], &operands[1], &operands[len(operands)-1]
	if first.Kind == Immediate { // orr and bic
		first = target
	}
	o.Width = min(target.width(), first.width())
	switch {
	case o.Op == simd.Dot:
		o.Width = target.width()
	case o.Shape == simd.Wide:
		o.Width = last.width()
	case o.Op == simd.SaturatingShiftBy && last.Kind == Immediate:
		o.Op = simd.SaturatingShiftLeft
	}
	second := last
	if len(operands) == 2 && last == first {
		second = nil
	} else if last.Kind == Immediate && o.Op.TakesAmount() {
		o.Amount, second = int(last.Imm), nil
	}
	switch {
	case target.Kind == Scalar && first.Kind == Arranged:
		result := l.unit.Reduce(o, l.vectorOf(first), int(first.Lanes))
		l.write(target, l.extend(result, target.bits(), false, ir.I64))
	case o.Float && target.Kind != Arranged:
		l.computeFloat(o, target, first, second)
	default:
		l.computeLanes(o, target, first, second)
	}
}

// computeLanes serves integers that are Scalars too: every such operation makes zeros of zeros.
func (l vectorLifter) computeLanes(o simd.Operation, target, first, second *Operand) {
	var d, m simd.Vector
	if o.Op.Accumulates() {
		d = l.vectorOf(target)
	}
	n := l.source(first, o.Shape == simd.Long)
	if second != nil {
		m = l.source(second, o.Shape == simd.Long || o.Shape == simd.Wide)
	}
	if target.Kind == Scalar && o.Shape == simd.Long {
		d[1] = l.Const64(0)
	}
	result := l.unit.Apply(o, d, n, m)
	if result.Halves() < target.halves() { // as xtn2 does
		l.Set(VRegSlot(target.Reg)+2, result[0])
		return
	}
	l.setVector(target.Reg, result)
}

// source reads any operand as a vector. Of one that is to be widened, it takes the last half.
func (l vectorLifter) source(o *Operand, widened bool) simd.Vector {
	switch {
	case o.Kind == Arranged && widened:
		return simd.Short(l.half(o.Reg, o.halves()-1))
	case o.Kind == Arranged || o.Kind == Scalar:
		return l.vectorOf(o)
	}
	lanes := l.repeated(o, l.arg(0).width())
	return simd.Vector{lanes, lanes}
}

func cipher(step simd.CipherStep) func(vectorLifter) {
	return func(l vectorLifter) {
		block := l.vectorOf(l.arg(1))
		if addsKey := step == simd.Substitute || step == simd.SubstituteInverse; addsKey {
			block = l.unit.Apply(simd.Operation{Op: simd.Xor}, block, block, l.vectorOf(l.arg(0)))
		}
		l.setVector(l.arg(0).Reg, l.unit.Cipher(step, block))
	}
}

func hash(step simd.HashStep) func(vectorLifter) {
	return func(l vectorLifter) {
		d, n, m := l.arg(0), l.arg(1), l.arg(len(l.in.Operands())-1)
		l.setVector(d.Reg, l.unit.Hash(step, l.vectorOf(d), l.vectorOf(n), l.vectorOf(m)))
	}
}

func (l vectorLifter) rotateForSHA1() { l.write(l.arg(0), l.Ror(l.read(l.arg(1)), l.Const(2))) }
