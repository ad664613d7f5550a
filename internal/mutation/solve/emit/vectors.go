package emit

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"goldrun/internal/mutation/report"
	"goldrun/internal/mutation/solve/script"
	"goldrun/internal/objfile/ctype"
	"goldrun/internal/terminal"
)

// output is a column of expected values: a buffer, by the index of its parameter, or a watched global.
type output struct {
	name      string
	parameter int
}

// writeVectors is for tests that all call one function.
func (f *File) writeVectors() string {
	var text bytes.Buffer
	surface, function := f.Tests[0].Surface, f.Tests[0].Subject
	fmt.Fprintf(&text, "# %s\n# %s\n# Give it to --vectors, with --call '%s'.\n", unsealed, report.NewTestsCaveat, prototype(function))

	var header []string
	var outputs []output
	for i, parameter := range function.Parameters {
		if !parameter.Blank {
			header = append(header, cmp.Or(parameter.Name, fmt.Sprint("input ", i+1)))
		}
		if parameter.IsPointer() && !parameter.Target.Const && parameter.Name != "" {
			outputs = append(outputs, output{parameter.Name, i})
		}
	}
	for _, global := range surface.Globals {
		if !global.Pointer.Target.Leaves[0].Unseen {
			outputs = append(outputs, output{global.Name, -1})
		}
	}
	if function.Result.IsNumber() {
		header = append(header, "expected")
	}
	for _, o := range outputs {
		header = append(header, "expected "+o.name)
	}
	table := csv.NewWriter(&text)
	_ = table.Write(append(header, "comment")) // a buffer takes all
	for _, test := range f.Tests {
		test.Name = function.Spelling
		_ = table.WriteAll(test.rows(outputs))
	}
	return text.String()
}

func (t *Test) rows(outputs []output) (rows [][]string) {
	for index, step := range t.Script {
		var inputs []string
		for i, parameter := range t.Subject.Parameters {
			if arg := step.Args[i]; arg.Object != nil && !parameter.Blank {
				inputs = append(inputs, list(&parameter.Target.Leaves[0], arg.Object.Data))
			} else if !parameter.Blank {
				inputs = append(inputs, cell(parameter.Shape, arg.Bits))
			}
		}
		for call, result := range t.Results[index] {
			row := slices.Clone(inputs)
			if t.Subject.Result.IsNumber() {
				row = append(row, cell(t.Subject.Result, result))
			}
			if call < step.Again {
				rows = append(rows, append(row, make([]string, len(outputs)+1)...))
				continue
			}
			for _, o := range outputs {
				row = append(row, t.expected(index, o))
			}
			rows = append(rows, append(row, t.remark(index)))
		}
	}
	return rows
}

// expected lists an output's items, up to the first that has no steady value.
func (t *Test) expected(step int, o output) string {
	var items []string
	variables := t.Variables(t.Script)
	for _, check := range t.Outputs {
		isOfIt := o.parameter < 0 && check.Place.Global == o.name || o.parameter >= 0 && check.Place.Variable == t.Script[step].Args[o.parameter].Object.ID
		if check.Step != step || !isOfIt || check.Relation != script.Equals || len(check.Place.Hops) != 1 {
			continue
		}
		if hop := check.Place.Hops[0]; hop.Element+hop.Item == len(items) {
			items = append(items, cell(t.ShapeAt(variables, &check.Place, step), check.Want))
		}
	}
	return strings.Join(items, " ")
}

func (t *Test) remark(step int) string {
	var faults []string
	for _, claim := range t.Claims {
		if claim.Step == step && claim.Fault != "" {
			faults = append(faults, "catches "+strings.NewReplacer(";", ",", "|", "/").Replace(terminal.Printable(claim.Fault)))
		}
	}
	return strings.Join(faults, ", and ")
}

func cell(shape *script.Shape, bits uint64) string {
	switch {
	case shape.IsFloat():
		return strconv.FormatFloat(shape.Float(bits), 'g', -1, 8*shape.Size)
	case shape.Signed:
		return fmt.Sprint(int64(bits))
	}
	return fmt.Sprint(bits)
}

func list(leaf *script.Leaf, data []byte) string {
	var items []string
	for offset := 0; offset < max(len(bytes.TrimRight(data, "\x00")), 1); offset += leaf.Size {
		items = append(items, cell(leaf.Shape, leaf.Get(data[offset:])))
	}
	return strings.Join(items, " ")
}

// prototype spells a function for --call.
func prototype(f *script.Function) string {
	short := func(shape *script.Shape) string {
		switch {
		case shape.Kind == ctype.Void:
			return "void"
		case shape.IsFloat():
			return fmt.Sprint("f", 8*shape.Size)
		case shape.Signed:
			return fmt.Sprint("i", 8*shape.Size)
		}
		return fmt.Sprint("u", 8*shape.Size)
	}
	var parameters []string
	for _, parameter := range f.Parameters {
		text := strings.TrimSpace(short(parameter.Element()) + " " + parameter.Name)
		switch {
		case parameter.Global != nil:
			continue
		case parameter.Blank:
			text = "out " + text
		case parameter.IsPointer() && parameter.Target.Const:
			text = "const " + text
		}
		if parameter.IsPointer() {
			text += fmt.Sprintf("[%d]", parameter.Items)
		}
		parameters = append(parameters, text)
	}
	return fmt.Sprintf("%s %s(%s)", short(f.Result), f.Name, strings.Join(parameters, ", "))
}
