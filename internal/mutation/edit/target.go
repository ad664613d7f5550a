package edit

import (
	"fmt"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
)

// TargetStep sends a branch elsewhere in its function. It is spelled by the distance, which no link changes.
func TargetStep(from, to ir.Address) Step {
	return Step{from, fmt.Sprintf("Target->.%+#x", int32(to-from))}
}

// setTarget applies "Target->name".
func (d *draft) setTarget(text string) (isa.Outcome, error) {
	if !d.site.Direct {
		return isa.Outcome{}, isa.Mismatch("is no direct branch or call")
	}
	target, name, err := d.findTarget(text)
	if err != nil {
		return isa.Outcome{}, err
	}
	if d.inst, err = d.Editor.WithTarget(&d.inst, d.site.Addr, target); err != nil {
		return isa.Outcome{}, err
	}
	if name == "" {
		return isa.Outcome{Spelling: TargetStep(d.site.Addr, target.PC()).Mutator, Sentence: "the branch goes to " + d.Object.Describe(target.PC())}, nil
	}
	subject := "the call"
	if d.site.Calls() {
		subject = d.PhraseOf(d.site)
	}
	return isa.Outcome{Spelling: "Target->" + name, Sentence: subject + " goes to " + objfile.ShortName(name)}, nil
}

// findTarget reads ".+0x10", an address or the name of a function.
func (d *draft) findTarget(text string) (target ir.Location, name string, err error) {
	if distance, relative := strings.CutPrefix(text, "."); relative && strings.IndexAny(distance, "+-") == 0 {
		value, err := isa.ParseNumber(distance, 32)
		if err != nil {
			return target, "", err
		}
		target, err = d.locate(d.site.Addr+ir.Address(int32(value)), d.site.Mode.Entered())
		return target, "", err
	}
	if value, err := isa.ParseNumber(text, 32); err == nil {
		address, mode := ir.Address(value), d.site.Mode.Entered()
		if f := d.Object.FunctionAt(address); f != nil {
			address, mode = address&^1, f.Mode
		}
		target, err = d.locate(address, mode)
		return target, "", err
	}
	// This function's own calls know which of several statics is meant, and the way to an import.
	for i := range d.Instructions {
		if call := &d.Instructions[i]; d.CalleeOf(call) == text {
			return call.To, text, nil
		}
	}
	if f := d.Object.Function(text); f != nil {
		return f.Entry(), text, nil
	}
	return target, "", fmt.Errorf("%s has no function %q", d.Object.Name, text)
}

func (d *draft) locate(address ir.Address, mode ir.Mode) (ir.Location, error) {
	if address%d.Object.Arch.Alignment(mode) != 0 {
		return ir.Location{}, fmt.Errorf("no instruction can start at %s", isa.Hex(address))
	}
	return ir.At(address, mode), nil
}
