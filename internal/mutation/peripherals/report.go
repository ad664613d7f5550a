package peripherals

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/machine/device"
	"goldrun/internal/mutation/report"
	"goldrun/internal/terminal"
)

// Text returns the device file of what the test runs with, or "" if it has used no register and has the usual core.
func (m *Model) Text() string {
	result := m.Result()
	if len(result.Used) == 0 && result.Description.Core == (device.Core{}) {
		return ""
	}
	d := result.Description.Clone()
	if m.Chip != nil { // of whose thousands of registers the file needs only these
		d.Registers, d.Resets = slices.Clone(cmp.Or(m.Given, &device.Description{}).Registers), maps.Clone(d.Resets)
		d.Add(result.Used...)
		maps.DeleteFunc(d.Resets, func(address ir.Address, _ uint32) bool {
			return !d.Has(address) && (m.Given == nil || m.Given.Resets[address] == 0)
		})
	}
	return d.Text(m.Test.Program)
}

// Summary is a sentence on what was learnt.
func (m *Model) Summary() string {
	d, known := m.Result().Description, m.known()
	var parts []string
	add := func(count int, noun string) {
		if count > 0 {
			parts = append(parts, terminal.Count(count, noun))
		}
	}
	if d.Core.PriorityBits != nil && known.Core.PriorityBits == nil {
		add(*d.Core.PriorityBits, "priority bit")
	}
	if d.Core.MPURegions != nil && known.Core.MPURegions == nil {
		add(*d.Core.MPURegions, "MPU region")
	}
	add(d.Size()-known.Size(), "register")
	kinds := map[string]int{}
	for _, rule := range d.Rules[len(known.Rules):] {
		kinds[nounOf(rule)]++
	}
	for _, noun := range slices.Sorted(maps.Keys(kinds)) {
		add(kinds[noun], noun)
	}
	add(len(d.Interrupts)-len(known.Interrupts), "interrupt")
	for _, address := range d.UARTs[len(known.UARTs):] {
		parts = append(parts, "a UART at "+m.name(address))
	}
	if len(parts) == 0 {
		return "Nothing had to be learnt of the peripherals"
	}
	return "Learnt of the peripherals: " + strings.Join(parts, ", ")
}

func nounOf(rule device.Rule) string {
	switch isBit := rule.Bits&(rule.Bits-1) == 0; {
	case rule.Kind == device.Constant:
		return "constant"
	case rule.Kind == device.Clears:
		return "self-clearing bit"
	case rule.Kind == device.Pulses:
		return "pulse"
	case rule.Kind == device.Latches:
		return "set-and-clear pair"
	case rule.Kind.Counts():
		return "counter"
	case isBit:
		return "ready bit"
	}
	return "mirrored field"
}

func (m *Model) name(address ir.Address) string {
	return cmp.Or(m.Result().Description.Names[address], fmt.Sprintf("%#x", address))
}

// Files names the device file of each model that has one. Models that are alike share theirs.
func Files(models []*Model, isTaken func(name string) bool) []*report.Device {
	files, byText, count := make([]*report.Device, len(models)), map[string]*report.Device{}, 0
	for i, model := range models {
		if model == nil {
			continue
		}
		text := model.Text()
		for text != "" && byText[text] == nil {
			name := "device.toml"
			if count++; count > 1 {
				name = fmt.Sprintf("device-%d.toml", count)
			}
			if !isTaken(name) {
				byText[text] = &report.Device{File: name, Text: text}
			}
		}
		files[i] = byText[text]
	}
	return files
}

// Annotate tells a report of the peripherals. Its tests, the models and the files go together.
func Annotate(r *report.Report, models []*Model, files []*report.Device) {
	readers := map[sourceFunction][]string{}
	for i, file := range files {
		if r.Tests[i].Device = file; file == nil {
			continue
		}
		models[i].addReaders(readers)
		if slices.Index(files, file) == i {
			r.Notes = append(r.Notes, fmt.Sprintf("%s. %s in the campaign's folder has the rules of %s, to edit and give back with --device.",
				models[i].Summary(), file.File, r.Tests[i].Name))
		}
	}
	marked := 0
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		registers := readers[sourceFunction{mutant.Function, mutant.Inlined}]
		if len(registers) > 0 && len(mutant.ReachedBy) > 0 {
			mutant.Learnt = slices.Compact(slices.Sorted(slices.Values(registers)))
			marked++
		}
	}
	if marked > 0 {
		r.Notes = append(r.Notes, fmt.Sprintf("A learnt value is read by the code of %s, where the chip may give another verdict.", terminal.Count(marked, "mutant")))
	}
}

// sourceFunction is a function of the binary, or one that is inlined in it.
type sourceFunction struct{ function, inlined string }

func (m *Model) addReaders(readers map[sourceFunction][]string) {
	for pc, registers := range m.Result().Readers {
		function := m.Test.Program.FunctionAt(pc)
		if function == nil {
			continue
		}
		holders := []sourceFunction{{function: function.Name}}
		for _, frame := range m.Test.Program.Frames(pc) {
			holders = append(holders, sourceFunction{function.Name, frame.Name})
		}
		for _, holder := range holders {
			for _, register := range registers {
				readers[holder] = append(readers[holder], m.name(register))
			}
		}
	}
}
