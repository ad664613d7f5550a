package campaign

import (
	"bytes"
	"context"
	"path"
	"slices"
	"strings"

	"goldrun/internal/engine/memory"
	"goldrun/internal/ir"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// A table or a singleton that is made on first use is made by the first test alone. Any other test would make it
// too if it ran by itself, and could then detect a mutant in that code. So a variable of the chosen code that only one
// test changes gets its first value back at the start of later tests, where the original takes that well.

// lazyVariable is one that a single test changes.
type lazyVariable struct {
	address ir.Address
	first   []byte
	stage   int
}

// findLazyVariables sets the scenes up to forget them.
func (p *player) findLazyVariables(ctx context.Context, code []Place) {
	for _, variable := range p.line.golden.variablesBeside(code) {
		if stage, ok := p.onlyTestToChange(variable.Addr, variable.Size); ok {
			first := bytesAt(p.scenes[stage].start.snapshot.Engine().Memory, variable.Addr, variable.Size)
			p.lazy = append(p.lazy, lazyVariable{variable.Addr, first, stage})
		}
	}
	original := inquiry{player: p, trial: &trial{}}
	defer p.injector.Remove()
	for k := 0; k < len(p.scenes) && ctx.Err() == nil; k++ {
		followsOne := func(variable lazyVariable) bool { return variable.stage < k }
		if p.stages[k].test != noTest && slices.ContainsFunc(p.lazy, followsOne) {
			original.tryForgetting(ctx, k)
		}
	}
}

// tryForgetting has a scene forget, if the original then has more to do and still passes.
func (q *inquiry) tryForgetting(ctx context.Context, k int) {
	scene := &q.scenes[k]
	endCount := func() uint64 {
		q.begin(ctx, k)
		q.playStage(ctx, k, false)
		return q.machine.Engine().Count()
	}
	length, usual := scene.length, endCount()
	scene.forgets, scene.length = true, q.line.golden.Instructions // making them all again may take that long
	taken := endCount()
	if taken > usual {
		if verdict, _ := q.tryAlone(ctx, k, false, asItIs); !verdict.Status.Detected() {
			scene.length = length + taken - usual
			return
		}
	}
	scene.forgets, scene.length = false, length
}

// forget gives the variables that tests before a stage have changed their first values.
func (p *player) forget(k int) {
	for _, variable := range p.lazy {
		if variable.stage < k {
			p.machine.Engine().Memory.Poke(variable.address, variable.first)
		}
	}
}

// withForgetful adds to some stages those that may do their initialising again.
func (s *staging) withForgetful(stages intervals) intervals {
	isReached := func(variable lazyVariable) bool { return stages.has(variable.stage) }
	if slices.ContainsFunc(s.lazy, isReached) {
		for k := range s.scenes {
			if s.scenes[k].forgets {
				stages.add(k)
			}
		}
	}
	return stages
}

// onlyTestToChange returns the stage that changes some bytes, if that is a test and no later one does. What the last
// stage does matters to no other.
func (s *staging) onlyTestToChange(address, size ir.Address) (stage int, ok bool) {
	for k := range len(s.scenes) - 1 {
		before, after := s.scenes[k].start.snapshot, s.scenes[k+1].start.snapshot
		switch {
		case before == nil || after == nil:
			return 0, false
		case sameBytes(before.Engine().Memory, after.Engine().Memory, address, size):
		case ok:
			return 0, false
		case k > 0 && s.stages[k].test != noTest:
			stage, ok = k, true
		}
	}
	return stage, ok
}

func sameBytes(a, b *memory.Snapshot, address, size ir.Address) bool {
	for page := address &^ (memory.PageSize - 1); page < address+size; page += memory.PageSize {
		from, to := max(address, page)-page, min(address+size-page, memory.PageSize)
		if ours, theirs := a.Page(page), b.Page(page); ours != theirs && !bytes.Equal(ours[from:to], theirs[from:to]) {
			return false
		}
	}
	return true
}

func bytesAt(s *memory.Snapshot, address, size ir.Address) (data []byte) {
	for page := address &^ (memory.PageSize - 1); page < address+size; page += memory.PageSize {
		data = append(data, s.Page(page)[max(address, page)-page:min(address+size-page, memory.PageSize)]...)
	}
	return data
}

// variablesBeside returns those of the files that hold some code, at their addresses in the run.
func (g *Golden) variablesBeside(code []Place) (variables []objfile.Symbol) {
	for _, mapping := range g.profile.mappings {
		owners := ownersIn(mapping.Object, code)
		for i := 0; len(owners.functions) > 0 && i < len(mapping.Object.Symbols()); i++ {
			symbol := mapping.Object.Symbols()[i]
			if symbol.Kind != objfile.SymbolFunction && symbol.Size > 0 && mapping.Object.Writable(symbol.Addr) && owners.own(symbol) {
				symbol.Addr += mapping.Bias
				variables = append(variables, symbol)
			}
		}
	}
	return variables
}

// owners are some functions of an object, and the base names of their files.
type owners struct {
	object    *program.Object
	functions []string
	files     map[string]bool
}

func ownersIn(object *program.Object, code []Place) owners {
	o := owners{object: object, files: map[string]bool{}}
	var last *program.Function
	for _, place := range code {
		if place.Object != object || last != nil && last.Contains(place.Address) {
			continue
		}
		if last = object.FunctionAt(place.Address); last != nil {
			o.functions = append(o.functions, last.Symbol)
			o.files[path.Base(last.Member)], o.files[path.Base(last.Unit())] = true, true
		}
	}
	delete(o.files, path.Base(""))
	return o
}

func (o owners) own(variable objfile.Symbol) bool {
	if variable.File != "" {
		return o.files[path.Base(variable.File)]
	}
	// A static of an inline C++ function, and its guard, are weak and carry the function's name.
	if within, ok := strings.CutPrefix(strings.Replace(variable.Name, "_ZGVZ", "_ZZ", 1), "_ZZ"); ok {
		return slices.ContainsFunc(o.functions, func(f string) bool { return f != "" && strings.HasPrefix(within, strings.TrimPrefix(f, "_Z")) })
	}
	return o.files[path.Base(o.object.DeclarationOf(variable.Addr).File)]
}
