package emit

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"goldrun/internal/mutation/solve/script"
)

// stubs returns those that the test may call: every stand-in, and the callbacks that it names or sets up.
func (t *Test) stubs() []*script.Function {
	named := map[string]bool{}
	for _, step := range t.Script {
		for _, slot := range t.Slots(step) {
			named[slot.Function] = true
		}
		if step.Set != nil {
			named[step.Set.Global], named[step.Args[0].Function] = true, true
		}
	}
	for _, claim := range t.Claims {
		named[claim.Check.Place.Global] = true
	}
	return slices.DeleteFunc(slices.Clone(t.Stubs), func(f *script.Function) bool {
		return f.Stub != script.StandIn && !named[f.Name] && !named[f.State.Name]
	})
}

func (t *Test) usesStubs() bool { return len(t.stubs()) > 0 }

// writeStubs defines what only the existing tests do, and the callbacks. It returns nothing if there are no stubs.
func (f *File) writeStubs(d *declarations) (sections []string) {
	var clearing []string
	done := map[string]bool{}
	isNew := func(name string) bool {
		was := done[name]
		done[name], d.taken[name] = true, true
		return !was
	}
	for _, test := range f.Tests {
		for _, global := range test.Globals {
			if global.OfTests && !global.OfStub && isNew(global.Name) {
				text := d.defineGlobal(global)
				d.externals = append(d.externals, text)
			}
		}
		for _, stub := range test.stubs() {
			if state := stub.State; isNew(state.Name) {
				d.headers["string.h"] = true
				sections = append(sections, fmt.Sprintf("static struct %s %s;", d.fields(state.Pointer.Target.Plain, ""), state.Name))
				d.complete[d.record(state.Pointer.Target.Plain)] = true
				clearing = append(clearing, fmt.Sprintf("    memset(&%s, 0, sizeof %[1]s);", state.Name))
			}
			if isNew(stub.Name) {
				sections = append(sections, d.defineStub(stub))
			}
		}
	}
	if clearing == nil {
		return nil
	}
	return append(sections, "static void clear_stubs(void)\n{\n"+strings.Join(clearing, "\n")+"\n}")
}

func (d *declarations) defineGlobal(global *script.Global) string {
	t := global.Pointer.Target.Declared
	text := d.spell(t, d.global(global))
	if len(bytes.Trim(global.First, "\x00")) > 0 || t.IsConst() {
		text += " = " + d.firstValue(&script.Shaper{IsOpaque: func(*script.Shape) bool { return false }}, t, global.First)
	}
	return text + ";"
}

// defineStub writes what lab.Bench does in its place.
func (d *declarations) defineStub(f *script.Function) string {
	nameOf := f.ParameterName
	if name, isOfHeap := map[script.StubKind]string{script.Allocator: "size", script.Releaser: "block"}[f.Stub]; isOfHeap {
		nameOf = func(int) string { return name }
		d.headers["stdlib.h"] = true
	}
	heading := d.spell(unqualified(f.Type.Inner), d.function(f)+"("+d.parameters(f.Type, nameOf)+")")
	if f.Stub != script.StandIn {
		heading = "static inline " + heading
	}
	var lines []string
	switch f.Stub {
	case script.Allocator:
		heading = "/* The allocation that brings fails_in down to 0 fails. */\n" + heading
		lines = []string{"if (STATE.fails_in > 0 && --STATE.fails_in == 0)", "    return NULL;", "void *block = malloc(size);", "STATE.blocks += block != NULL;", "return block;"}
	case script.Releaser:
		lines = []string{"STATE.blocks -= block != NULL;", "free(block);"}
	default:
		lines = recordingLines(f)
	}
	return heading + "\n{\n    " + strings.ReplaceAll(strings.Join(lines, "\n    "), "STATE.", f.State.Name+".") + "\n}"
}

func recordingLines(f *script.Function) []string {
	lines := []string{"STATE.calls++;"}
	for i, parameter := range f.Parameters {
		if name := f.ParameterName(i); parameter.IsNumber() {
			lines = append(lines, fmt.Sprintf("STATE.last_%s = %[1]s;", name))
		} else {
			lines = append(lines, "(void)"+name+";")
		}
	}
	if f.Result.IsNumber() {
		lines = append(lines, "return STATE.result;")
	} else if f.Result.IsPointer() {
		lines = append(lines, "return NULL;")
	}
	return lines
}
