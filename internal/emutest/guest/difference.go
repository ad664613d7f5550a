package guest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/emutest"
)

// A Difference is one thing that tells two results apart.
type Difference struct {
	Class  emutest.Class
	Aspect string
	Check  emutest.Check // empty for the ending
}

// Uncompared is what says nothing in a result. The zero value leaves nothing out.
type Uncompared struct {
	Bits   map[int]uint32 // by the offset of their part
	Memory emutest.Range
}

// Differences returns the one in how the two sides ended, or else all in the state and in memory.
func (parts Parts) Differences(trial emutest.Trial, uncompared Uncompared) []Difference {
	reference, emulated := trial.Reference, trial.Emulated
	ending := Difference{Class: emutest.OtherException, Aspect: emulated.Ending() + " instead of " + reference.Ending()}
	switch {
	case emulated.Outcome == emutest.Crashed:
		ending.Class, ending.Aspect = emutest.Crash, "crash"
	case emulated.Outcome == emutest.Hung:
		ending.Class, ending.Aspect = emutest.Hang, "hang"
	case emulated.Signal == reference.Signal:
		return append(parts.inState(trial, uncompared.Bits), inMemory(trial, uncompared.Memory)...)
	case emulated.Signal == emutest.SIGILL:
		ending.Class, ending.Aspect = emutest.NotSupported, "rejected"
	case reference.Signal == emutest.SIGILL:
		ending.Class, ending.Aspect = emutest.OverSupported, "accepted"
	}
	return []Difference{ending}
}

func (parts Parts) inState(trial emutest.Trial, uncompared map[int]uint32) (found []Difference) {
	for _, p := range parts {
		if mask := ^uint64(uncompared[p.Offset]); (p.value(trial.Reference.State)^p.value(trial.Emulated.State))&mask != 0 {
			check := emutest.Check{Name: p.Name, InState: true, Address: uint32(p.Offset), Want: p.Of(trial.Reference.State), Mask: le.AppendUint64(nil, mask)[:p.Size]}
			found = append(found, Difference{p.Class, p.Aspect, check})
		}
	}
	return found
}

func inMemory(trial emutest.Trial, uncompared emutest.Range) (found []Difference) {
	for _, block := range trial.WrittenBlocks() {
		var want, got, mask [emutest.WriteBlock]byte
		trial.Case.Read(want[:], uint64(block), trial.Reference.Writes...)
		trial.Case.Read(got[:], uint64(block), trial.Emulated.Writes...)
		for i := range want {
			if want[i] != got[i] && !uncompared.Contains(uint64(block)+uint64(i)) {
				mask[i] = 0xff
			}
		}
		if mask != [emutest.WriteBlock]byte{} {
			check := emutest.Check{Name: fmt.Sprintf("[%#x]", block), Address: block, Want: bytes.Clone(want[:]), Mask: bytes.Clone(mask[:])}
			found = append(found, Difference{emutest.Memory, "memory", check})
		}
	}
	return found
}

// Checks is Judge.Checks, given the differences of the trial.
func Checks(differences []Difference, deviation emutest.Deviation) (checks []emutest.Check) {
	for _, difference := range differences {
		if difference.Aspect == deviation.Aspect && difference.Check.Want != nil {
			checks = append(checks, difference.Check)
		}
	}
	return checks
}

// ObscureCause groups deviations that ordinary programs will not meet by one reason, whatever their instructions.
func ObscureCause(reason string) emutest.Cause {
	return emutest.Cause{Key: reason, Title: reason, Obscure: true}
}

// Subject returns the mnemonic of a deviation. All sequences are one subject.
func Subject(deviation emutest.Deviation) string {
	if strings.Contains(deviation.Mnemonic, " ") {
		return "a sequence"
	}
	return deviation.Mnemonic
}

// Cause groups a deviation by its symptom in a subject, and by the conditions that it needs.
func Cause(subject string, deviation emutest.Deviation, conditions ...string) emutest.Cause {
	title := subject + ": " + deviation.Aspect
	if slices.Contains([]emutest.Class{emutest.Flags, emutest.General, emutest.FPU, emutest.Memory}, deviation.Class) {
		title = subject + ": wrong " + deviation.Aspect
	}
	for _, condition := range conditions {
		title += ", with " + condition
	}
	return emutest.Cause{Key: title, Title: title, Obscure: deviation.Class == emutest.OverSupported}
}
