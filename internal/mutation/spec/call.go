package spec

import (
	"errors"
	"fmt"
	"path/filepath"

	"goldrun/internal/mutation/call"
	"goldrun/internal/option"
	"goldrun/internal/program"
	"goldrun/internal/shell"
	"goldrun/internal/textfile"
)

// Call tests a function with no harness.
type Call struct {
	Prototype         string
	Set, Watch, SetUp []string
	Deltas, Vectors   []string
	Tolerance         float64
}

func (c *Call) options() option.List {
	return option.List{
		{Name: "call", Field: &c.Prototype, Usage: "in place of main, call the function with this `PROTOTYPE` once for each case, such as 'u16 fuel_rate(u16,u16)'"},
		{Name: "delta", Field: &c.Deltas, Usage: "with --call: a test set of every combination of the inputs' ranges, in steps of `STEP` (repeatable)"},
		{Name: "vectors", Field: &c.Vectors, Traits: option.Path, Usage: "with --call: a test set from a CSV `FILE`, a case a row, with or without expected values (repeatable)"},
		{Name: "set", Field: &c.Set, Usage: "with --call: set a `GLOBAL` before each call, as 'u8 mode=2', or as 'u8 mode' to make it an input (repeatable)"},
		{Name: "watch", Field: &c.Watch, Usage: "with --call: add a `GLOBAL` to the output, as 'faults' or 'i16 history[4]' (repeatable)"},
		{Name: "set-up", Field: &c.SetUp, Usage: "with --call: call `FUNCTION` once before the first case (repeatable)"},
		{Name: "tolerance", Field: &c.Tolerance, Usage: "with --vectors: the relative `ERROR` allowed in an expected floating-point value"},
	}
}

// TestSet is cases, ready to run.
type TestSet struct {
	Name string
	Plan *call.Plan
}

// TestSets returns nothing without --call.
func (c *Call) TestSets(object *program.Object) ([]TestSet, error) {
	switch {
	case c.Prototype == "" && len(c.Deltas)+len(c.Vectors)+len(c.Set)+len(c.Watch)+len(c.SetUp) > 0:
		return nil, errors.New("--delta, --vectors, --set, --watch and --set-up need the function to call, as in --call " + shell.ForHost("'u16 fuel_rate(u16,u16)'"))
	case c.Prototype == "":
		return nil, nil
	case !(c.Tolerance >= 0):
		return nil, fmt.Errorf("--tolerance %v is negative", c.Tolerance)
	}
	signature, err := call.Parse(c.Prototype, c.Set, c.Watch, int(object.PointerSize()), call.SizeOfGlobal(object))
	if err != nil {
		return nil, err
	}
	if len(c.Deltas)+len(c.Vectors) == 0 {
		return nil, errors.New("--call needs cases: give --delta STEP or --vectors FILE.csv")
	}

	var sets []TestSet
	add := func(name string, cases call.Cases, err error) error {
		if err != nil {
			return err
		}
		plan, err := signature.Bind(object, cases, c.SetUp)
		sets = append(sets, TestSet{name, plan})
		return err
	}
	for _, step := range c.Deltas {
		cases, err := signature.Delta(step)
		if err := add("delta "+step, cases, err); err != nil {
			return nil, err
		}
	}
	for _, path := range c.Vectors {
		text, err := textfile.Read(path)
		if err != nil {
			return nil, err
		}
		cases, err := signature.Vectors(path, text, c.Tolerance)
		if err := add(filepath.Base(path), cases, err); err != nil {
			return nil, err
		}
	}
	return sets, nil
}
