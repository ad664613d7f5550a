package aarch64

import (
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/emutest"
	"goldrun/internal/emutest/guest"
	"goldrun/internal/isa/arm64"
)

// A leeway is a reason why the manual allows both results.
type leeway uint32

const (
	none leeway = iota
	reservedEncoding
	unpredictable
	otherRegister
	misalignedAtomic
	misalignedStack
	partlyDone
	failedExclusive
	tagged
	blockSize
	cacheMaintenance
)

var leewayTitles = [...]string{
	reservedEncoding: "an unallocated encoding, which a later extension may use",
	unpredictable:    "one register has two jobs, which is CONSTRAINED UNPREDICTABLE",
	otherRegister:    "a system register that the operating system may allow or not",
	misalignedAtomic: "a misaligned atomic or ordered access, which later CPUs allow, and which may fault in either way",
	misalignedStack:  "the operating system chooses whether a misaligned stack pointer faults",
	partlyDone:       "an access that faults on one of two pages may be partly done",
	failedExclusive:  "an exclusive store may fail, and need not fault then",
	tagged:           "the operating system chooses whether the top byte of an address counts",
	blockSize:        "dc zva clears a block of the CPU's own size",
	cacheMaintenance: "the operating system chooses which maintenance of caches a program may do",
}

// Deviation.Conditions has a bit for each of floatModes, and above that the leeway.
const leewayShift = 8

type judge struct {
	// disputed are the extensions that only one side has.
	disputed                    arm64.Features
	signsPointers, blocksDiffer bool
	// unsound has the soundnessTests that the reference fails.
	unsound []int
}

// NewJudge returns the judge for two targets.
func (*Arch) NewJudge(reference, emulated []emutest.Result) emutest.Judge {
	first, second := traitsOf(reference), traitsOf(emulated)
	return &judge{first.features ^ second.features, first.signsPointers || second.signsPointers, first.zeroedBlock != second.zeroedBlock, first.unsound}
}

// Comparable leaves out what varies: counters, the identity of the CPU and signatures with secret keys.
// Nor can a reference be the judge where it is plainly wrong: where it fails one of soundnessTests, or has a
// fault in the prologue, which cannot fault.
func (j *judge) Comparable(c *emutest.Case, reference *emutest.Result) bool {
	const systemMask, system = 0xffc00000, 0xd5000000
	if reference.Outcome != emutest.Finished || reference.Signal == emutest.SIGSEGV && state(reference.State).pc() == start-instSize {
		return false
	}
	for code := c.Code; len(code) >= instSize && reference.Signal != emutest.SIGILL; code = code[instSize:] {
		switch raw := le.Uint32(code); {
		case raw&systemMask == system && j.varies(new(arm64.Decode(raw, arm64.CPUFeatures))):
			return false
		case slices.ContainsFunc(j.unsound, func(i int) bool { return (raw^soundnessTests[i].raw)&soundnessTests[i].mask == 0 }):
			return false
		}
	}
	return true
}

func (j *judge) varies(in *arm64.Inst) bool {
	signs := strings.Contains(in.Op, "pac") || strings.HasPrefix(in.Op, "aut")
	return in.Op == "mrs" && hasOtherRegister(*in) || signs && j.signsPointers
}

func hasOtherRegister(in arm64.Inst) bool {
	r, isSystem := systemRegister(&in)
	return isSystem && !slices.Contains(ownRegisters, r)
}

func (j *judge) Deviations(trial emutest.Trial) (deviations []emutest.Deviation) {
	if trial.Reference.Equal(trial.Emulated) {
		return nil
	}
	list := decode(trial.Case.Code)
	isDisputed := slices.ContainsFunc(list, func(in arm64.Inst) bool { return in.Defined() && in.Row.Needs&j.disputed != 0 })
	for _, difference := range parts.Differences(trial, guest.Uncompared{}) {
		deviation := emutest.Deviation{Kind: emutest.Defect, Class: difference.Class, Aspect: difference.Aspect}
		deviation.Mnemonic, deviation.Opcode = namesOf(list)
		switch reason := j.leewayFor(trial, list); {
		case trial.Emulated.Outcome == emutest.Crashed:
		case isDisputed:
			deviation.Kind = emutest.Feature
		case reason != none:
			deviation.Kind, deviation.Conditions = emutest.Undefined, uint32(reason)<<leewayShift
		default:
			deviation.Conditions = modesOf(trial.Case.State)
		}
		if !slices.Contains(deviations, deviation) {
			deviations = append(deviations, deviation)
		}
	}
	return deviations
}

func modesOf(s state) (conditions uint32) {
	for i, mode := range floatModes {
		if s.word(offsetFPCR)&mode.bits != 0 {
			conditions |= 1 << i
		}
	}
	return conditions
}

// leewayFor speaks of one instruction, since sequences are taken apart, but for the monitor, which no state holds.
func (j *judge) leewayFor(trial emutest.Trial, list []arm64.Inst) leeway {
	has := func(test func(arm64.Inst) bool) bool { return slices.ContainsFunc(list, test) }
	switch {
	case has(func(in arm64.Inst) bool { return !in.Defined() }):
		return reservedEncoding
	case has(func(in arm64.Inst) bool { return in.Unpredictable() }):
		return unpredictable
	case has(hasOtherRegister):
		return otherRegister
	case len(list) > 1 && has(func(in arm64.Inst) bool { return isStoreExclusive(&in) }) && failsSpuriously(trial, list):
		return failedExclusive
	case list[0].Op == "dc" && j.blocksDiffer:
		return blockSize
	case list[0].Is("dc", "ic") && trial.Reference.Signal != trial.Emulated.Signal:
		return cacheMaintenance
	case len(list) > 1:
		return leewayOfLoop(trial, list)
	}
	return leewayOfAccess(trial, &list[0])
}

// failsSpuriously reports whether the reference alone has the status of a failure, as after an interrupt.
func failsSpuriously(trial emutest.Trial, list []arm64.Inst) bool {
	if trial.Emulated.Outcome != emutest.Finished {
		return false
	}
	return slices.ContainsFunc(list, func(in arm64.Inst) bool {
		status := in.Args[0].Reg
		return isStoreExclusive(&in) && state(trial.Reference.State).reg(status) == 1 && state(trial.Emulated.State).reg(status) == 0
	})
}

// leewayOfLoop judges the access at which a side stopped, in a sequence that taking apart does not reach.
func leewayOfLoop(trial emutest.Trial, list []arm64.Inst) leeway {
	for _, result := range []*emutest.Result{trial.Reference, trial.Emulated} {
		if result.Outcome != emutest.Finished || result.Signal == 0 {
			continue
		}
		if index := (state(result.State).pc() - start) / instSize; index < uint64(len(list)) {
			stopped := trial
			stopped.Case = &emutest.Case{State: result.State}
			if reason := leewayOfAccess(stopped, &list[index]); reason != none {
				return reason
			}
		}
	}
	return none
}

func leewayOfAccess(trial emutest.Trial, in *arm64.Inst) leeway {
	before := state(trial.Case.State)
	address, size := before.accessed(in)
	endedBy := func(signal emutest.Signal) bool {
		return trial.Reference.Signal == signal || trial.Emulated.Signal == signal
	}
	bothFault := trial.Reference.Signal != 0 && trial.Emulated.Signal != 0
	sameEnding := trial.Reference.Signal == trial.Emulated.Signal
	if sameEnding && bothFault { // in a sequence, one may have gone further
		sameEnding = state(trial.Reference.State).pc() == state(trial.Emulated.State).pc() || len(trial.Case.Code) == instSize
	}
	switch {
	case size == 0 || endedBy(emutest.SIGILL):
		return none
	case sameEnding && bothFault && address/emutest.PageSize != (address+uint64(size)-1)/emutest.PageSize:
		return partlyDone
	case sameEnding:
		return none
	case isStoreExclusive(in):
		return failedExclusive
	case in.NeedsAlignment() && address%uint64(size) != 0:
		return misalignedAtomic
	case in.Find(arm64.Memory).Reg == arm64.SP && before.reg(arm64.SP)%16 != 0 && endedBy(emutest.SIGBUS):
		return misalignedStack
	case address>>tagShift != 0 && endedBy(emutest.SIGSEGV):
		return tagged
	}
	return none
}

// Name returns the mnemonic and the encoding of a case's first instruction. Sequences are too many to count apart.
func (*Arch) Name(c *emutest.Case) (mnemonic, opcode string) {
	return namesOf(decode(c.Code[:min(len(c.Code), instSize)]))
}

func namesOf(list []arm64.Inst) (mnemonic, opcode string) {
	var mnemonics, opcodes []string
	for i := range list {
		mnemonics, opcodes = append(mnemonics, nameOf(list[i].Row).Mnemonic), append(opcodes, opcodeOf(&list[i]))
	}
	return strings.Join(mnemonics, " "), strings.Join(opcodes, "; ")
}

// opcodeOf gives the bits that a row fixes, or for reserved bits those that say roughly where they belong.
func opcodeOf(in *arm64.Inst) string {
	if in.Row != nil {
		return fmt.Sprintf("%08x", in.Row.Value)
	}
	return fmt.Sprintf("group %04b", in.Raw>>25&15)
}

func (*judge) Checks(trial emutest.Trial, deviation emutest.Deviation) []emutest.Check {
	return guest.Checks(parts.Differences(trial, guest.Uncompared{}), deviation)
}

// Cause groups by instruction. What the manual allows is grouped by the reason alone.
func (*judge) Cause(deviation emutest.Deviation) emutest.Cause {
	if title := leewayTitles[deviation.Conditions>>leewayShift]; title != "" {
		return guest.ObscureCause(title)
	}
	var modes []string
	for i, mode := range floatModes {
		if deviation.Conditions>>i&1 != 0 {
			modes = append(modes, mode.name)
		}
	}
	return guest.Cause(guest.Subject(deviation), deviation, modes...)
}
