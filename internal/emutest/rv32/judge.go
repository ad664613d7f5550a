package rv32

import (
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/riscv"
)

// A leeway is a reason why the manual allows both results.
type leeway uint32

const (
	none leeway = iota
	reservedEncoding
	reservedRounding
	misaligned
	spoiltReservation
	waiting
	unknownCSR
)

var leewayTitles = [...]string{
	reservedEncoding:  "a reserved encoding, which another extension may use",
	reservedRounding:  "a reserved rounding mode in frm",
	misaligned:        "a misaligned access may fault in either way, and may be partly done",
	spoiltReservation: "a store between lr.w and sc.w may end the reservation",
	unknownCSR:        "a register of user mode that this CPU need not have",
	waiting:           "wfi may be legal in user mode",
}

// Deviation.Conditions has a bit for a rounding mode in frm, and above that the leeway.
const (
	directedRounding = 1
	leewayShift      = 8
)

type judge struct {
	*Arch
	// disputed are the extensions that only one side has.
	disputed riscv.Features
}

// NewJudge returns the judge for two targets.
func (a *Arch) NewJudge(reference, emulated []emutest.Result) emutest.Judge {
	return &judge{a, shownFeatures(reference) ^ shownFeatures(emulated)}
}

// Comparable leaves out the counters, which vary. Nor can a reference that completes an sc.w at a
// misaligned or unwritable address say what comes of one: the manual demands an exception, and QEMU raises none.
func (j *judge) Comparable(c *emutest.Case, reference *emutest.Result) bool {
	if reference.Outcome != emutest.Finished {
		return false
	}
	for offset := 0; offset < len(c.Code); offset += 2 {
		if reference.Signal != emutest.SIGILL && readsCounter(wordAt(c.Code, offset)) {
			return false
		}
	}
	if len(c.Code) != 4 || reference.Signal != 0 {
		return true
	}
	in := riscv.Decode(le.Uint32(c.Code), j.features)
	return in.Op != riscv.SCW || !isMisaligned(&in, c.State) && emutest.Writable(uint64(state(c.State).accessed(&in)))
}

// readsCounter reports whether bits are a CSRRS or a CSRRC of cycle, time or any of their like. The manual
// makes one illegal unless its operand is x0, but QEMU goes by the value.
func readsCounter(word uint32) bool { return word&0xf600207f == 0xc0002073 }

func isMisaligned(in *riscv.Inst, s state) bool {
	return in.AccessSize() > 1 && s.accessed(in)%uint32(in.AccessSize()) != 0
}

func (j *judge) Deviations(trial emutest.Trial) (deviations []emutest.Deviation) {
	if trial.Reference.Equal(trial.Emulated) {
		return nil
	}
	list := j.instructions(trial.Case)
	for _, difference := range parts.Differences(trial, guest.Uncompared{}) {
		deviation := emutest.Deviation{Kind: emutest.Defect, Class: difference.Class, Aspect: difference.Aspect}
		deviation.Mnemonic, deviation.Opcode = namesOf(list)
		switch reason := j.leewayFor(trial, list, difference.Class); {
		case trial.Emulated.Outcome == emutest.Crashed:
		case j.isDisputed(list):
			deviation.Kind = emutest.Feature
		case reason != none:
			deviation.Kind, deviation.Conditions = emutest.Undefined, uint32(reason)<<leewayShift
		case state(trial.Case.State).word(offsetFCSR)&fcsrRounding != 0:
			deviation.Conditions = directedRounding
		}
		if !slices.Contains(deviations, deviation) {
			deviations = append(deviations, deviation)
		}
	}
	return deviations
}

// leewayFor speaks of one instruction, since sequences are taken apart, but for reservations, which no state holds.
func (j *judge) leewayFor(trial emutest.Trial, list []placed, class emutest.Class) leeway {
	const lastRounding = 4
	in, before := &list[0].Inst, state(trial.Case.State)
	endedBy := func(signal emutest.Signal) bool {
		return trial.Reference.Signal == signal || trial.Emulated.Signal == signal
	}
	bothFault := trial.Reference.Signal != 0 && trial.Emulated.Signal != 0
	switch {
	case hasOp(list, riscv.Undefined, riscv.Undefined):
		return reservedEncoding
	case slices.ContainsFunc(list, j.hasUnknownCSR):
		return unknownCSR
	case storesWhileReserved(list):
		return spoiltReservation
	case len(list) > 1:
		return none
	case in.Op == riscv.WFI:
		return waiting
	case in.Rounding == riscv.Dynamic && before.word(offsetFCSR)>>fcsrRoundingLsb > lastRounding:
		return reservedRounding
	case endedBy(emutest.SIGILL):
		return none
	case !isMisaligned(in, before):
		return none
	case class == emutest.OtherException && (bothFault || !isAtomic(in) && endedBy(emutest.SIGBUS)), class == emutest.Memory && bothFault:
		return misaligned
	}
	return none
}

// hasUnknownCSR is false for a register of a higher mode and for a write to a read-only one, which must trap.
func (j *judge) hasUnknownCSR(in placed) bool {
	const modeBits, readOnly = 0x300, 0xc00
	csr := riscv.CSR(in.Offset)
	isKnown := j.features.Has(riscv.F) && csr >= riscv.FFlags && csr <= riscv.FCSR
	writes := in.Op == riscv.CSRRW || isVariable(in.Rs1) || in.Imm != 0
	return accessesCSR(&in.Inst) && !isKnown && csr&modeBits == 0 && (csr < readOnly || !writes)
}

func storesWhileReserved(list []placed) bool {
	reserves := false
	for i, in := range list {
		stores := in.Op.Between(riscv.SB, riscv.FSW) || in.Op.Between(riscv.AMOSWAPW, riscv.AMOMAXUW)
		if reserves = reserves || in.Op == riscv.LRW; reserves && stores && hasOp(list[i:], riscv.SCW, riscv.SCW) {
			return true
		}
	}
	return false
}

// isDisputed includes fcsr, which comes with F, and jumps, whose alignment depends on C.
func (j *judge) isDisputed(list []placed) bool {
	return j.disputed != 0 && slices.ContainsFunc(list, func(in placed) bool {
		if accessesCSR(&in.Inst) && j.disputed.Has(riscv.F) || in.Op.Between(riscv.JAL, riscv.BRANCH) && j.disputed.Has(riscv.C) {
			return true
		}
		return riscv.Decode(in.Raw, j.features|j.disputed).Op != riscv.Decode(in.Raw, j.features&^j.disputed).Op
	})
}

// Name returns the mnemonic and the encoding of a case's first instruction. Sequences are too many to count apart.
func (a *Arch) Name(c *emutest.Case) (mnemonic, opcode string) {
	return namesOf(a.decode(c.Code[:min(len(c.Code), 4)], 0)[:1])
}

func namesOf(list []placed) (mnemonic, opcode string) {
	var mnemonics, opcodes []string
	for _, in := range list {
		mnemonics, opcodes = append(mnemonics, nameOf(in.Row).Mnemonic), append(opcodes, opcodeOf(&in.Inst))
	}
	return strings.Join(mnemonics, " "), strings.Join(opcodes, "; ")
}

// opcodeOf gives the bits that a row fixes, or for reserved bits those that say roughly where they belong.
func opcodeOf(in *riscv.Inst) string {
	switch {
	case in.Row != nil:
		return fmt.Sprintf("%0*x", 2*in.Size, in.Row.Value)
	case in.Size == 2:
		return fmt.Sprintf("quadrant %d, funct3 %03b", in.Raw&3, in.Raw>>13)
	}
	return fmt.Sprintf("opcode %07b", in.Raw&0x7f)
}

func (j *judge) Checks(trial emutest.Trial, deviation emutest.Deviation) []emutest.Check {
	return guest.Checks(parts.Differences(trial, guest.Uncompared{}), deviation)
}

// Cause groups by instruction. What the manual allows is grouped by the reason alone.
func (j *judge) Cause(deviation emutest.Deviation) emutest.Cause {
	if title := leewayTitles[deviation.Conditions>>leewayShift]; title != "" {
		return guest.ObscureCause(title)
	}
	if deviation.Conditions == directedRounding {
		return guest.Cause(guest.Subject(deviation), deviation, "a rounding mode in frm")
	}
	return guest.Cause(guest.Subject(deviation), deviation)
}
