package prove

import (
	"slices"

	"goldrun/internal/program"
)

// The limits of a proof by way of callers: how many functions it may follow, and how many it may compare.
const mostFollowed, mostCompared = 3, 10

// proveByCallers is for a static function whose sides could not be shown alike. It gets only the arguments and the
// states that its callers give it, so it is enough that each of them is alike, with the call followed.
func (t *trial) proveByCallers(edited []*function, apart *function) (proved bool, err error) {
	var followed []*program.Function
	roots, compared := edited, 0
	for apart != nil {
		callers, known := t.code.callersOf(apart)
		if !known || len(followed) == mostFollowed*t.options.Effort {
			return false, nil
		}
		followed = append(followed, apart.Function)
		roots = slices.DeleteFunc(slices.Clone(roots), func(f *function) bool { return f == apart })
		for _, caller := range callers {
			if slices.Contains(followed, caller) || !caller.HasOneEntry() {
				return false, nil
			}
			if f := t.code.function(caller); !slices.Contains(roots, f) {
				roots = slices.Insert(roots, 0, f)
			}
		}
		// One that was proved before may have taken the newly followed function to be alike.
		apart = nil
		for _, f := range roots {
			if compared++; compared > mostCompared*t.options.Effort {
				return false, nil
			}
			reason, err := t.prove(f, plan{followed: followed}, false)
			if err != nil || reason != "" && t.budget <= 0 {
				return false, err
			}
			if reason != "" {
				apart = f
				break
			}
		}
	}
	return true, nil
}

// uses says which functions of an object call each, and which numbers the code of each unit computes.
type uses struct {
	callers   map[*program.Function][]*program.Function
	constants map[string][]uint64
}

// callersOf returns the functions that call one, if those calls are the only ways to it.
func (c *code) callersOf(f *function) ([]*program.Function, bool) {
	if !f.seemsOnlyCalled() {
		return nil, false
	}
	o, unit := f.Object, f.Unit()
	if c.uses[o] == nil {
		c.uses[o] = &uses{callers: findCallers(o), constants: map[string][]uint64{}}
	}
	u := c.uses[o]
	if _, known := u.constants[unit]; !known {
		u.constants[unit] = nil
		for _, other := range o.Functions() {
			if other.Unit() == unit {
				u.constants[unit] = append(u.constants[unit], other.Graph().Constants()...)
			}
		}
	}
	callers := u.callers[f.Function]
	if !slices.Contains(callers, f.Function) && f.callsItself() {
		callers = append(slices.Clip(callers), f.Function)
	}
	// A test that includes the source file can call a static function with anything.
	declared, _ := f.Source()
	isElsewhere := func(caller *program.Function) bool {
		position, _ := caller.Source()
		return position.File != declared.File
	}
	return callers, len(callers) > 0 && !slices.ContainsFunc(callers, isElsewhere) && !slices.Contains(u.constants[unit], uint64(f.Entry().Address))
}

func (f *function) callsItself() bool {
	return slices.ContainsFunc(f.graph.Instructions, func(in program.Instruction) bool { return in.Calls() && in.Direct && f.Contains(in.To.PC()) })
}

// findCallers passes over code without source, which cannot name a static function that has some.
func findCallers(o *program.Object) map[*program.Function][]*program.Function {
	callers := map[*program.Function][]*program.Function{}
	for _, caller := range o.Functions() {
		if caller.Unit() == "" {
			continue
		}
		for _, call := range caller.Calls() {
			if callee := o.FunctionAt(call.Target); !slices.Contains(callers[callee], caller) {
				callers[callee] = append(callers[callee], caller)
			}
		}
	}
	return callers
}
