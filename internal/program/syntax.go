package program

import (
	"slices"
	"sync"

	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// sourceUnits has the compilations and the files that statements have been asked of.
type sourceUnits struct {
	units sync.Map // unitKey to *source.Unit
	files sync.Map // path to func() *source.File
}

// With link-time optimisation, a function's code is in another unit than it was written in.
type unitKey struct{ home, code *objfile.Unit }

// Syntax returns the statements of a function that has code in a unit. It returns nil if the source is
// not at hand, does not fit, or is in a language other than C, C++ and Rust.
func (o *Object) Syntax(function *objfile.Subprogram, code *objfile.Unit) *source.Function {
	declared, key := function.Declared(), unitKey{function.Home(), code}
	if !source.IsC(declared.File) && !source.IsRust(declared.File) {
		return nil
	}
	unit, known := o.sources.units.Load(key)
	if !known {
		unit, _ = o.sources.units.LoadOrStore(key, o.newSourceUnit(key))
	}
	return unit.(*source.Unit).Function(declared)
}

func (o *Object) newSourceUnit(key unitKey) *source.Unit {
	linesWithCode := sync.OnceValue(func() map[string][]int {
		lines := map[string][]int{}
		for _, row := range key.code.Rows() {
			lines[row.Value.File] = append(lines[row.Value.File], row.Value.Line)
		}
		for _, list := range lines {
			slices.Sort(list)
		}
		return lines
	})
	return &source.Unit{
		Files: key.home.Files(), Open: o.sourceFile,
		HasCode: func(path string, first, last int) bool {
			lines := linesWithCode()[path]
			next, _ := slices.BinarySearch(lines, first)
			return next < len(lines) && lines[next] <= last
		},
		IsType: func(name string) bool {
			global := key.home.Global(name)
			return global != nil && global.Kind == objfile.NamesType
		},
	}
}

// sourceFile does not hold a header to the program: what it defines counts only where the code agrees.
func (o *Object) sourceFile(path string) *source.File {
	scan, known := o.sources.files.Load(path)
	if !known {
		scan, _ = o.sources.files.LoadOrStore(path, sync.OnceValue(func() *source.File {
			text, err := o.readSource(path)
			if err != nil {
				return nil
			}
			return source.Scan(path, text, func() source.Words { return o.compiledWords(path, text) })
		}))
	}
	return scan.(func() *source.File)()
}

func (o *Object) compiledWords(path string, text []byte) source.Words {
	if source.IsRust(path) && o.Misfit(path, text) == "" {
		return source.RustWordsOf(text)
	}
	return o.Words(path)
}
