package plugin

import (
	"slices"

	"go.starlark.net/starlark"

	"goldrun/internal/engine"
	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/machine"
	"goldrun/internal/mutation"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// The engine's blocks begin wherever a run was paused, so scripts are shown those of the control-
// flow graph instead. The events of a function are raised once, when any of it is first translated.

// codeMap is what the scripts want in one object, by link-time address.
type codeMap struct {
	handlers map[ir.Address][]handler
	edits    map[ir.Address]*mutation.Edit
	// failures holds, for each function whose events were raised, the error that they ended in or nil.
	failures map[*program.Function]error
	// translated is set if any translation handler may want a function here. Finding the functions of
	// a stripped library is slow.
	translated bool
}

// codeOf returns what is wanted in an object, and on first use finds the names of on_reach in it.
func (w *wrapper) codeOf(object *program.Object) *codeMap {
	if code := w.code[object]; code != nil {
		return code
	}
	code := &codeMap{map[ir.Address][]handler{}, map[ir.Address]*mutation.Edit{}, map[*program.Function]error{}, false}
	for _, t := range w.session.translators {
		code.translated = code.translated || object == w.program || slices.ContainsFunc(object.Symbols(), func(symbol objfile.Symbol) bool {
			return t.applies(objfile.Demangle(symbol.Name))
		})
	}
	w.code[object] = code
	for _, h := range w.session.reached {
		if h.name == "" && object != w.program {
			continue
		}
		for _, address := range h.code(object) {
			code.handlers[address] = append(code.handlers[address], h.handler)
			w.set.found.Store(foundName{w.program, h.name}, true)
		}
	}
	return code
}

// wanted returns what the scripts want at an address of the live address space.
func (w *wrapper) wanted(live ir.Address) (handlers []handler, edit *mutation.Edit, err error) {
	object, address, ok := machine.Locate(w.Mappings(), live)
	if !ok {
		return nil, nil, nil
	}
	code := w.codeOf(object)
	if code.translated {
		f := object.FunctionAt(address)
		var raised bool
		if err, raised = code.failures[f]; f != nil && !raised {
			err = w.session.raiseEvents(f, code)
			code.failures[f] = err
		}
	}
	return code.handlers[address], code.edits[address], err
}

func (s *session) raiseEvents(source *program.Function, code *codeMap) error {
	translators := slices.DeleteFunc(slices.Clone(s.translators), func(t translator) bool { return !t.applies(source.Name) })
	if len(translators) == 0 {
		return nil
	}
	f, all := &function{graph: source.Graph(), session: s}, &edit{}
	var failure error
	raise := func(e event, subject starlark.Value) {
		for _, t := range translators {
			if t.event != e || failure != nil {
				continue
			}
			var edits []*edit
			edits, failure = s.ask(t.handler, source.Object, subject)
			for _, one := range edits {
				if one.object != nil {
					all.absorb(one)
				}
			}
		}
	}
	for index, b := range f.graph.Blocks {
		raise(blockStart, f.block(index))
		for i := range b.Instructions {
			raise(beforeInstruction, instruction{f: f, in: &b.Instructions[i]})
		}
		raise(blockEnd, f.block(index))
	}
	if failure != nil {
		return failure
	}
	return code.take(all)
}

func (c *codeMap) take(all *edit) error {
	if len(all.steps) > 0 {
		composed, err := all.compose()
		if err != nil {
			return err
		}
		for i := range composed.Edits {
			edit := &composed.Edits[i]
			if edit.Class == isa.Data || edit.Once != 0 {
				return errorAt(all.origins[i], "set_data and once are for mutators; in a run, use a handler with m.write or with state")
			}
			c.edits[edit.Address] = edit
		}
	}
	for _, call := range all.calls {
		call.function.Freeze()
		c.handlers[call.address] = append(c.handlers[call.address], call.handler)
	}
	return nil
}

// breakForHandlers comes ahead of coverage, so that a function which is stubbed counts as not run.
func (w *wrapper) breakForHandlers(t *engine.Translation, in *engine.Instruction) {
	if handlers, _, err := w.wanted(in.Address); len(handlers) > 0 || err != nil {
		t.Break(ir.None)
	}
}

// applyEdits comes after the mutant, whose code takes the place of the original within the edit.
func (w *wrapper) applyEdits(_ *engine.Translation, in *engine.Instruction) {
	_, edit, _ := w.wanted(in.Address)
	if edit == nil || edit.Mode.Entered() != in.Original.Mode.Entered() {
		return
	}
	replacement := edit.Replacement
	original := slices.IndexFunc(replacement, func(other isa.Inst) bool {
		editor := edit.Object.Arch.Editor()
		return !other.Skipped && other.Bits == in.Original.Bits && editor.Normal(&other, false) == editor.Normal(&in.Original, false)
	})
	around := func(inner []isa.Inst) []isa.Inst {
		if original < 0 {
			return replacement
		}
		return slices.Concat(replacement[:original], inner, replacement[original+1:])
	}
	if in.Replacement = around(in.Replacement); in.When != 0 {
		in.Alternative = around(in.Alternative)
	}
}
