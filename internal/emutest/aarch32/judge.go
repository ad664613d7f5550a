package aarch32

import (
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/engine/softfloat"
	"goldrun/internal/isa/arm32/arm"
	"goldrun/internal/isa/arm32/lift"
)

// Deviation.Conditions has a byte each for the modes, for an alignment that only one side insists
// on, and for the leeway.
const (
	alignmentShift = 8
	leewayShift    = 16
)

var modeConditions = [...]struct {
	bits uint32 // of the FPSCR
	name string
}{
	{uint32(softfloat.RoundingMode), "directed rounding"},
	{uint32(softfloat.FlushToZero), "flush-to-zero"},
	{uint32(softfloat.DefaultNaN), "default NaN"},
	{uint32(softfloat.AlternativeHalf), "alternative half precision"},
	{fpscrShortVectors, "short vectors"},
}

type judge struct {
	*Arch
	// disputed are the features that only one side has.
	disputed arm.Features
}

// NewJudge returns the judge for two targets.
func (a *Arch) NewJudge(reference, emulated []emutest.Result) emutest.Judge {
	return &judge{a, a.shownFeatures(reference) ^ a.shownFeatures(emulated)}
}

// Comparable leaves out what the kernel answers in the CPU's stead, and what strays where no MMU stops it.
func (j *judge) Comparable(c *emutest.Case, reference *emutest.Result) bool {
	switch {
	case reference.Outcome != emutest.Finished:
		return false
	case j.has(arm.MProfile):
		return reference.Signal != emutest.SIGSEGV && j.inCodePage(state(reference.State).address())
	}
	return len(c.Code) > 4 || !answeredByLinux(c.Code, state(c.State).thumb())
}

// answeredByLinux reports whether the kernel gives an undefined instruction a meaning: as a
// debugger's breakpoint, or as one of the FPA, which was coprocessors 1 and 2.
func answeredByLinux(code []byte, thumb bool) bool {
	if thumb {
		return string(code) == "\x01\xde" || string(code) == "\xf0\xf7\x00\xa0"
	}
	word := le.Uint32(code)
	coprocessor := word >> 8 & 15
	return word&0x0fffffff == 0x07f001f0 || word>>26&3 == 3 && (coprocessor == 1 || coprocessor == 2)
}

// strayed reports whether a case ended at memory that the probe or its kernel may have there.
func (j *judge) strayed(result *emutest.Result) bool {
	if result.Signal != emutest.SIGSEGV {
		return false
	}
	if j.has(arm.MProfile) {
		return true
	}
	const megabyte = 1 << 20
	for _, area := range [...]struct{ start, size uint32 }{
		{0x3f000000, 32 * megabyte}, // QEMU's stack and signal page
		{0x6a500000, 2 * megabyte},  // the probe
		{0x7e000000, 16 * megabyte}, // the stack of kernels that split memory in half,
		{0xbe000000, 16 * megabyte}, // of the usual ones,
		{0xf7000000, 16 * megabyte}, // and the signal page of 64-bit ones
		{0xff000000, 16 * megabyte}, // their stack, and everyone's helper page
	} {
		if uint32(result.Address)-area.start < area.size {
			return true
		}
	}
	return false
}

func (j *judge) Deviations(trial emutest.Trial) []emutest.Deviation {
	if trial.Reference.Equal(trial.Emulated) {
		return nil
	}
	list := j.instructions(trial.Case)
	differences := j.differences(trial)
	if len(differences) == 0 || j.strayed(trial.Emulated) {
		return nil
	}
	common := emutest.Deviation{Kind: emutest.Defect}
	common.Mnemonic, common.Opcode = namesOf(list)
	for bit, mode := range modeConditions {
		if state(trial.Case.State).word(offsetFPSCR)&mode.bits != 0 {
			common.Conditions |= 1 << bit
		}
	}
	if first := &list[0]; len(list) == 1 && first.Align > 1 && (trial.Reference.Signal == emutest.SIGBUS) != (trial.Emulated.Signal == emutest.SIGBUS) {
		common.Conditions |= uint32(first.Align) << alignmentShift
	}
	allowed := j.leeway(trial, list)
	var deviations []emutest.Deviation
	for _, difference := range differences {
		deviation, reason := common, allowed
		deviation.Class, deviation.Aspect = difference.Class, difference.Aspect
		if reason == none && isOpen(difference, abortedIn(trial.Reference, list)) {
			reason = afterAbort
		}
		switch {
		case trial.Emulated.Outcome == emutest.Crashed:
		case j.isDisputed(list):
			deviation.Kind = emutest.Feature
		case reason != none:
			deviation.Kind, deviation.Conditions = emutest.Undefined, uint32(reason)<<leewayShift
		}
		if !slices.Contains(deviations, deviation) {
			deviations = append(deviations, deviation)
		}
	}
	return deviations
}

// Name returns the mnemonic and the row of a case's first instruction. Sequences are too many to count apart.
func (a *Arch) Name(c *emutest.Case) (mnemonic, opcode string) {
	list := a.instructions(c)
	return namesOf(list[:min(len(list), 1)])
}

func namesOf(list []placed) (mnemonic, opcode string) {
	var mnemonics, opcodes []string
	for _, in := range list {
		mnemonics, opcodes = append(mnemonics, mnemonicOf(&in.Inst)), append(opcodes, opcodeOf(&in.Inst))
	}
	return strings.Join(mnemonics, " "), strings.Join(opcodes, "; ")
}

func mnemonicOf(in *arm.Inst) string {
	if in.Op == arm.Undefined {
		return "undefined"
	}
	return in.Op.Mnemonic()
}

// opcodeOf names the row, or for undefined bits the top ones, which say roughly where they belong.
func opcodeOf(in *arm.Inst) string {
	switch {
	case in.Row != nil:
		return in.Row.Name
	case in.Size == 2:
		return fmt.Sprintf("Thumb %02xxx", in.Raw>>8)
	case in.Thumb:
		return fmt.Sprintf("Thumb %02xxx xxxx", in.Raw>>24)
	case in.Raw>>28 == 15:
		return fmt.Sprintf("ARM %02xxxxxxx", in.Raw>>24)
	}
	return fmt.Sprintf("ARM x%xxxxxxx", in.Raw>>24&15)
}

func (j *judge) isDisputed(list []placed) bool {
	return j.disputed != 0 && slices.ContainsFunc(list, func(in placed) bool {
		with := arm.DecodeWord(in.Raw, in.Thumb, in.IT, j.cpu.Features|j.disputed)
		return with.Op != arm.DecodeWord(in.Raw, in.Thumb, in.IT, j.cpu.Features&^j.disputed).Op
	})
}

func (j *judge) differences(trial emutest.Trial) []guest.Difference {
	uncompared := guest.Uncompared{Bits: map[int]uint32{
		offsetPSR:   psrAPSR &^ j.apsrBits(),
		offsetFPSCR: ^lift.FPSCRMask(j.cpu.Features) | fpscrShortVectors, // Linux clears those for a handler
	}}
	if j.has(arm.MProfile) { // the exception that ends a case leaves its frame, and perhaps a gap, below the SP
		const frameSize = 36
		stackTop := uint64(state(trial.Reference.State).reg(arm.SP))
		uncompared.Memory = emutest.Range{Start: stackTop - frameSize, End: stackTop}
	}
	return parts.Differences(trial, uncompared)
}

// abortedIn returns the instruction whose access was refused, or nil.
func abortedIn(result *emutest.Result, list []placed) *placed {
	if result.Signal != emutest.SIGSEGV && result.Signal != emutest.SIGBUS {
		return nil
	}
	for i, in := range list {
		if in.address == state(result.State).address() && in.AccessSize() > 0 {
			return &list[i]
		}
	}
	return nil
}

// isOpen reports whether the manual leaves a difference UNKNOWN after an abort, which may be nil.
func isOpen(difference guest.Difference, aborted *placed) bool {
	switch {
	case aborted == nil:
		return false
	case !difference.Check.InState:
		return difference.Class == emutest.Memory && aborted.Op.IsStore()
	case !aborted.Op.IsLoad() || aborted.Op.Between(arm.LDR, arm.LDRSH):
		return false
	}
	_, writes := effectsOf(&aborted.Inst)
	loaded, offset := writes.Without(registerSet{Core: arm.Regs(aborted.Rn, arm.PC)}), difference.Check.Address
	return offset < offsetPSR && loaded.Core.Has(arm.Reg(offset/4)) || offset >= offsetVectors && loaded.Vector>>((offset-offsetVectors)/4)&3 != 0
}

func (j *judge) Checks(trial emutest.Trial, deviation emutest.Deviation) []emutest.Check {
	return guest.Checks(j.differences(trial), deviation)
}

// Cause groups by operation, unless all operations are likely to share the code at fault. What the
// manual allows is grouped by the reason alone.
func (j *judge) Cause(deviation emutest.Deviation) emutest.Cause {
	if reason := leeway(deviation.Conditions >> leewayShift); reason != none {
		return guest.ObscureCause(reason.String())
	}
	if alignment := deviation.Conditions >> alignmentShift; alignment != 0 {
		title := fmt.Sprintf("structure loads and stores: the demand for %d-byte alignment is checked differently", alignment)
		return guest.ObscureCause(title)
	}
	got, want, _ := strings.Cut(deviation.Aspect, " instead of ")
	if want == emutest.SIGBUS.String() {
		return emutest.Cause{Key: "missed alignment fault", Title: "an alignment fault is not raised"}
	}
	if got == emutest.SIGBUS.String() {
		return emutest.Cause{Key: "spurious alignment fault", Title: "an alignment fault is raised without cause"}
	}
	subject := guest.Subject(deviation)
	switch {
	case subject == "undefined":
		subject = "undefined bits (" + deviation.Opcode + ")"
	case strings.HasPrefix(deviation.Mnemonic, "it "):
		subject = "an IT block"
	}
	var modes []string
	for bit, mode := range modeConditions {
		if deviation.Conditions>>bit&1 != 0 {
			modes = append(modes, mode.name)
		}
	}
	return guest.Cause(subject, deviation, modes...)
}
