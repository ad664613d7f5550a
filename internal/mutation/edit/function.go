// Package edit makes a mutant of the rows that spell it, such as "sub->add" at an address. Package
// mutator chooses which rows are worth it.
//
// Invariants:
//   - Every edit is made by applying its spelling, so whatever is generated can be written to a table
//     and read back as the same mutant, with the same id.
//   - An edit's Replacement is an instruction that the manual defines, though perhaps one with no
//     encoding of the original's size. After, if there is one, decodes to the same behaviour.
package edit

import (
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// Function is a function's graph, ready to be edited. It is for one goroutine.
type Function struct {
	*program.Graph
	Object *program.Object
	Editor isa.Editor

	pool    *Pool
	anchors map[ir.Address]string // see anchor
	forms   map[*program.Instruction]*isa.Form
	builder ir.Builder
}

// NewFunction disassembles a function. Its mutants share what they can by way of a pool.
func NewFunction(f *program.Function, shared *Pool) *Function {
	return &Function{Graph: f.Graph(), Object: f.Object, Editor: f.Object.Arch.Editor(), pool: shared, forms: map[*program.Instruction]*isa.Form{}}
}

// Form returns an instruction's operator, condition and constant.
func (f *Function) Form(in *program.Instruction) *isa.Form {
	if f.forms[in] == nil {
		f.forms[in] = new(f.Editor.Form(&in.Inst))
	}
	return f.forms[in]
}

// Owner returns the instruction that stands for an address: itself, or the first that reads a literal.
func (f *Function) Owner(address ir.Address) ir.Address {
	if literal := f.LiteralAt(address); literal != nil && len(literal.Readers) > 0 {
		return literal.Readers[0]
	}
	return address
}

// SourceOf returns the place of an instruction or a literal in the source.
func (f *Function) SourceOf(address ir.Address) mutation.Source {
	position, _ := f.Object.Position(f.Owner(address))
	return mutation.Source(position)
}

// PhraseOf names an instruction in a sentence.
func (f *Function) PhraseOf(in *program.Instruction) string {
	switch registers := f.Convention().Registers; {
	case in.Calls():
		if name := f.CalleeOf(in); name != "" {
			return "the call to " + objfile.ShortName(name)
		}
		return "the call"
	case in.Role == program.RoleReturn:
		return "the return"
	case in.Writes.Has(registers.Stack) || in.Role != program.RolePlain && in.Loaded < 4:
	case in.Stored > 0:
		return "the store to memory"
	case in.Loaded > 0:
		return "the load from memory"
	case f.OnlyCompares(in) && !in.Traps && !f.IsFloating(in):
		return "the comparison"
	}
	return "the `" + f.Form(in).Mnemonic + "`"
}

// IsFloating reports whether an instruction works on floating-point registers or flags.
func (f *Function) IsFloating(in *program.Instruction) bool {
	registers := f.Convention().Registers
	return in.Reads.Union(in.Writes).Overlaps(registers.Float.Union(registers.FloatFlags))
}

// Pool lets mutants share what they have in common, which is most of their size.
type Pool struct {
	texts        map[string]string
	replacements map[replacementKey][]isa.Inst
}

// poolLimit bounds what a pool costs when little is shared.
const poolLimit = 1 << 15

// NewPool returns an empty pool, for one goroutine.
func NewPool() *Pool {
	return &Pool{texts: map[string]string{}, replacements: map[replacementKey][]isa.Inst{}}
}

// Text returns an equal text that others may share.
func (p *Pool) Text(text string) string { return share(p.texts, text, func() string { return text }) }

// replacementKey nearly always decides a replacement, and is much quicker to hash.
type replacementKey struct {
	original uint32
	mode     ir.Mode
	mutator  string
}

func (p *Pool) replacement(key replacementKey, in isa.Inst) []isa.Inst {
	create := func() []isa.Inst { return []isa.Inst{in} }
	if shared := share(p.replacements, key, create); shared[0] == in {
		return shared
	}
	return create()
}

func share[K comparable, V any](known map[K]V, key K, create func() V) V {
	value, ok := known[key]
	if !ok {
		if len(known) == poolLimit {
			clear(known)
		}
		value = create()
		known[key] = value
	}
	return value
}
