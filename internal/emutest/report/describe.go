package report

import (
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/atomicfile"
	"goldrun/internal/emutest"
	"goldrun/internal/emutest/gate"
	"goldrun/internal/emutest/triage"
)

// maxBlocks is the most memory that a finding lists, in blocks.
const maxBlocks = 64

// NewSide describes a target.
func NewSide(info emutest.TargetInfo, identity emutest.Identity) Side {
	return Side{Name: info.Name, Version: info.Version, Command: info.Command, Driver: info.OnlyCases && info.Image == nil,
		Emulated: info.Emulated, CPU: identity.CPU, Features: identity.Features, Virtual: identity.Virtual && !info.Emulated}
}

// Fill sets the run's counts, table and findings.
func (run *Run) Fill(arch emutest.Arch, tally *triage.Tally, findings []*triage.Finding) {
	run.Cases, run.Compared = tally.Cases, tally.Compared
	run.Rejected, run.Faulted = tally.Rejected, tally.Faulted
	run.Findings, run.Tested = []Finding{}, []Tested{}
	for _, instruction := range slices.SortedFunc(maps.Keys(tally.Tested), triage.CompareInstructions) {
		run.Tested = append(run.Tested, Tested{Opcode(instruction), tally.Tested[instruction]})
	}
	parts := map[emutest.Kind][]triage.Part{}
	for _, f := range findings {
		run.Findings = append(run.Findings, describe(arch, f))
		parts[f.Kind] = append(parts[f.Kind], f.Parts...)
	}
	for _, kind := range emutest.Kinds() {
		for _, class := range emutest.Classes() {
			row, opcodes := TableRow{Class: class, Kind: kind}, map[triage.Instruction]bool{}
			for _, part := range parts[kind] {
				if part.Class == class {
					row.Cases += part.Distinct
					for _, instruction := range part.Instructions {
						opcodes[instruction] = true
					}
				}
			}
			row.Opcodes = len(opcodes)
			run.Table = append(run.Table, row)
		}
	}
}

func describe(arch emutest.Arch, from *triage.Finding) Finding {
	trial := from.Trial
	f := Finding{
		ID: from.ID, Title: from.Title, Kind: from.Kind, Class: from.Class, Cases: from.Cases,
		Bytes: hex.EncodeToString(trial.Case.Code), Instruction: arch.Disassemble(trial.Case), Minimised: from.Minimised,
		Reference: After{Ending: trial.Reference.Ending(), State: []emutest.Field{}},
		Emulated:  After{Ending: trial.Emulated.Ending(), Message: trial.Emulated.Message, State: []emutest.Field{}},
		Deviating: []string{}, Unconfirmed: from.Unconfirmed, CutShort: from.CutShort, Aliases: from.Aliases,
		Proof: gate.NewProof(trial, from.Checks),
	}
	if from.Regression != 0 {
		f.RegressedCases, f.Changed = from.RegressedCases(), from.Regression != triage.Broken
		f.Cases = max(f.Cases, f.RegressedCases)
	}
	for _, part := range from.Parts {
		if !slices.Contains(f.Classes, part.Class) {
			f.Classes = append(f.Classes, part.Class)
		}
		if part.Title != f.Title && !slices.Contains(f.Symptoms, part.Title) {
			f.Symptoms = append(f.Symptoms, part.Title)
		}
	}
	for _, instruction := range from.Instructions {
		f.Mnemonics, f.Opcodes = append(f.Mnemonics, instruction.Mnemonic), append(f.Opcodes, Opcode(instruction))
	}
	f.Mnemonics = slices.Compact(f.Mnemonics)
	for _, check := range from.Checks {
		f.Deviating = append(f.Deviating, check.Name)
	}

	blocks := relevantBlocks(arch, from)
	fields := func(registers []byte, writes []emutest.Span) []emutest.Field {
		all := arch.Registers(registers)
		for _, block := range blocks {
			var data [emutest.WriteBlock]byte
			trial.Case.Read(data[:], uint64(block), writes...)
			all = append(all, emutest.Field{Name: fmt.Sprintf("[%#x]", block), Value: hex.EncodeToString(data[:])})
		}
		return all
	}
	before, reference := fields(trial.Case.State, nil), fields(trial.Reference.State, trial.Reference.Writes)
	var emulated []emutest.Field
	if trial.Emulated.Outcome == emutest.Finished {
		emulated = fields(trial.Emulated.State, trial.Emulated.Writes)
	}
	for i := range before {
		if before[i].Default && reference[i].Default && (emulated == nil || emulated[i].Default) {
			continue
		}
		f.Before, f.Reference.State = append(f.Before, before[i]), append(f.Reference.State, reference[i])
		if emulated != nil {
			f.Emulated.State = append(f.Emulated.State, emulated[i])
		}
	}
	return f
}

func relevantBlocks(arch emutest.Arch, f *triage.Finding) (blocks []uint32) {
	for _, check := range f.Checks {
		if !check.InState {
			blocks = append(blocks, check.Address)
		}
	}
	for _, span := range arch.Operands(f.Trial.Case) {
		for block := span.Address &^ (emutest.WriteBlock - 1); block < span.Address+uint32(len(span.Data)); block += emutest.WriteBlock {
			blocks = append(blocks, block)
		}
	}
	blocks = append(blocks, f.Trial.WrittenBlocks()...)
	blocks = blocks[:min(len(blocks), maxBlocks)]
	slices.Sort(blocks)
	return slices.Compact(blocks)
}

// WriteReproducers saves each finding's executable, source and bug report in dir/folder, and
// notes their paths. findings are those that the run was filled with.
func (run *Run) WriteReproducers(dir, folder string, findings []*triage.Finding) error {
	for i, from := range findings {
		f := &run.Findings[i]
		f.Reproducer = path.Join(folder, f.ID)
		f.Source, f.BugReport = f.Reproducer+".S", f.Reproducer+".md"
		err := errors.Join(
			os.MkdirAll(filepath.Join(dir, folder), 0o755),
			atomicfile.WriteText(filepath.Join(dir, f.Reproducer), string(from.Reproducer.Executable)),
			os.Chmod(filepath.Join(dir, f.Reproducer), 0o755),
			atomicfile.WriteText(filepath.Join(dir, f.Source), from.Reproducer.Source),
			f.writeExtras(dir, from))
		err = errors.Join(err, atomicfile.WriteText(filepath.Join(dir, f.BugReport), BugReport(run, f)))
		if err != nil {
			return err
		}
	}
	return nil
}

// RemoveStale removes the reproducers that an earlier report in dir names and this one does not.
func (r *Report) RemoveStale(dir string, earlier *Report) {
	current := r.files()
	for name := range earlier.files() {
		if !current[name] && filepath.IsLocal(name) && strings.HasPrefix(path.Clean(name), "repro/") {
			_ = os.Remove(filepath.Join(dir, name)) // it may be gone already
		}
	}
}

func (r *Report) files() map[string]bool {
	files := map[string]bool{}
	for _, run := range r.Runs {
		for _, f := range run.Findings {
			for _, name := range append(f.Attachments(), f.BugReport) {
				files[name] = true
			}
		}
	}
	return files
}
