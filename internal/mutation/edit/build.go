package edit

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Step is one row of a mutation table: a mutator and where it applies.
type Step struct {
	Address ir.Address
	Mutator string
}

// StepError says why a step does not apply.
type StepError struct {
	Index int // among the mutant's steps
	Err   error
}

func (e *StepError) Error() string { return e.Err.Error() }

// draft is what stands for one instruction, while mutators work on it.
type draft struct {
	*Function
	site          *program.Instruction
	inst          isa.Inst
	before, after []isa.Inst // inserted, and appended
	instead       []isa.Inst // if any, these run and inst does not
	once          uint32     // see mutation.Edit
}

// assembly gathers the edits of one mutant.
type assembly struct {
	edits     []mutation.Edit
	sentences []string
	idLines   []string
	drafts    []*draft // for each edit; nil for data. Edits of one instruction share theirs
}

// Build makes the mutant of steps that all lie in this function.
func (f *Function) Build(steps []Step) (mutation.Mutant, *StepError) {
	return Build(f.Object, steps, func(ir.Address) *Function { return f })
}

// Build makes the mutant of steps. functionAt returns nil for an address that is in no function.
func Build(object *program.Object, steps []Step, functionAt func(ir.Address) *Function) (mutation.Mutant, *StepError) {
	a := assembly{edits: make([]mutation.Edit, 0, len(steps))}
	for i, step := range steps {
		if err := a.apply(object, functionAt(step.Address), step); err != nil {
			return mutation.Mutant{}, &StepError{i, err}
		}
	}
	for i, d := range a.drafts {
		if d == nil {
			continue
		}
		if err := d.finish(&a.edits[i], len(steps) == 1); err != nil {
			return mutation.Mutant{}, &StepError{i, err}
		}
	}
	mutant := mutation.Mutant{ID: idOf(a.idLines), Sentence: strings.Join(slices.Compact(a.sentences), "; "), Edits: a.edits}
	first := a.edits[0].Address
	if f := functionAt(first); f != nil {
		mutant.Function, mutant.Source = f.Function.Name, f.SourceOf(first)
	} else if symbol, ok := object.SymbolAt(first); ok {
		mutant.Function = objfile.Demangle(symbol.Name)
		element, _ := object.ElementAt(first)
		mutant.Source = mutation.Source(element.Declared)
	} else {
		mutant.Function = isa.Hex(first)
	}
	if len(steps) == 1 && a.drafts[0] != nil {
		mutant.Equivalent = a.drafts[0].provedEquivalent(a.drafts[0].site, a.edits[0].Replacement)
	}
	return mutant, nil
}

// apply adds an edit. f is nil if its address is in no function.
func (a *assembly) apply(object *program.Object, f *Function, step Step) error {
	s, err := isa.ParseSpelling(step.Mutator)
	if err != nil {
		return err
	}
	edit := mutation.Edit{Class: s.Class, Object: object, Address: step.Address}
	var d *draft
	var result isa.Outcome
	if s.Class == isa.Data {
		result, err = setData(&edit, f, s)
	} else if d, err = a.draftAt(f, step.Address); err == nil {
		edit.Address = d.site.Addr
		result, err = d.apply(s)
		if what, ok := errors.AsType[isa.Mismatch](err); ok {
			err = mismatch{d, what}
		}
	}
	if err != nil {
		return err
	}
	var anchor string
	if edit.Mutator = result.Spelling; f != nil {
		edit.Mutator, anchor = f.pool.Text(edit.Mutator), f.anchor(edit.Address)
	} else {
		anchor = dataAnchor(object, edit.Address)
	}
	a.edits, a.drafts = append(a.edits, edit), append(a.drafts, d)
	a.sentences, a.idLines = append(a.sentences, result.Sentence), append(a.idLines, anchor+"\x00"+edit.Mutator)
	return nil
}

func (a *assembly) draftAt(f *Function, address ir.Address) (*draft, error) {
	if f == nil {
		return nil, errors.New("the address is in no function; only DATA mutators, such as set32, apply to data")
	}
	if f.Function.Mode != 0 {
		address &^= 1 // as in the symbol table
	}
	site := f.At(address)
	if site == nil {
		return nil, f.whyNoInstruction(address)
	}
	for _, d := range a.drafts {
		if d != nil && d.site == site {
			return d, nil
		}
	}
	return &draft{Function: f, site: site, inst: site.Inst}, nil
}

func (f *Function) whyNoInstruction(address ir.Address) error {
	if f.LiteralAt(address) != nil {
		return errors.New("the address holds a constant of a literal pool, not an instruction; use a DATA mutator, such as set32")
	}
	for start := address - 3; start != address; start++ {
		if in := f.At(start); in != nil && address < in.End() {
			return fmt.Errorf("the address is in the middle of the instruction at %s", f.Object.Describe(start))
		}
	}
	return fmt.Errorf("no instruction of %s that can be reached starts there; `goldrun cfg` lists them", f.Function.Name)
}

func (d *draft) apply(s isa.Spelling) (outcome isa.Outcome, err error) {
	switch {
	case s.Class == isa.AddWord:
		return d.addWords(s)
	case s.From == "once":
		return d.limitToOnce(s)
	case s.Class == isa.Condition:
		return d.changeCondition(s)
	case strings.EqualFold(s.From, "Target") && !s.Swap:
		return d.setTarget(s.To)
	}
	var subject string
	if d.site.Accesses() {
		subject = d.PhraseOf(d.site)
	}
	d.inst, outcome, err = d.Editor.Apply(&d.inst, s, subject)
	return outcome, err
}

// mismatch is the error for a mutator that was meant for another instruction. Generation meets many
// and prints none, so the text is made late.
type mismatch struct {
	*draft
	what isa.Mismatch
}

func (m mismatch) Error() string {
	return fmt.Sprintf("the instruction there is `%s`, which %s", m.Text(m.site), string(m.what))
}

// finish fills in an edit's instructions and bytes. If it is alone, nothing else changes what is live.
func (d *draft) finish(edit *mutation.Edit, alone bool) error {
	original := &d.site.Inst
	edit.Mode, edit.Before = original.Mode, d.Object.Bytes(d.site.Addr)[:original.Size:original.Size]
	deadFlags := alone && !d.site.LiveOut.Overlaps(ir.FlagSlots) && (edit.Class == isa.Operator || edit.Class == isa.Operand)
	inst, patch, err := d.Editor.Realise(original, &d.inst, deadFlags)
	if err != nil {
		return err
	}
	switch {
	case d.instead != nil:
		if edit.Replacement = slices.Concat(d.before, d.instead, d.after); len(edit.Replacement) == 1 {
			edit.After = d.inPlace(&d.instead[0])
		}
	case len(d.before)+len(d.after) == 0:
		edit.Replacement, edit.After = d.pool.replacement(replacementKey{original.Bits, original.Mode, edit.Mutator}, inst), patch
	default:
		edit.Replacement = slices.Concat(d.before, []isa.Inst{inst}, d.after)
	}
	if edit.Once = d.once; d.once != 0 {
		edit.After = nil
	}
	return nil
}
