// Package program says what the code of a binary is: its functions, their graphs and values, and the
// decisions of their source. It knows instructions only by their IR.
//
// An Object keeps the rules of the objfile.File that it is made of.
package program

import (
	"path"
	"slices"
	"sync"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/objfile"
	"goldrun/internal/source"
)

// An Object is a file, with its code.
type Object struct {
	*objfile.File

	origin     *Object
	trace      Trace
	readSource func(path string) ([]byte, error)

	// Derived from the above by derive.
	sourceText  func(path string) *source.Text // nil result: the file cannot be read, or does not fit
	sources     *sourceUnits
	mappings    func() objfile.Mappings
	functions   func() []*Function
	hasCounters func() bool
	summaries   *sync.Map // summaryKey to summary
	effects     *effectsCache
	fits        *sync.Map // fitKey to string
}

// Open reads the ELF file at path. Every error means bad input, and is written for the user.
func Open(path string) (*Object, error) { return withCode(objfile.Open(path)) }

// Parse is Open for a file that is already in memory.
func Parse(path string, data []byte) (*Object, error) { return withCode(objfile.Parse(path, data)) }

// OpenImage is Open for what objfile.OpenImage reads.
func OpenImage(name string, elfPaths []string, arch isa.Arch) (*Object, error) {
	return withCode(objfile.OpenImage(name, elfPaths, arch))
}

// OpenToPatch is Open for what objfile.OpenToPatch reads.
func OpenToPatch(path string) (*Object, error) { return withCode(objfile.OpenToPatch(path)) }

func withCode(file *objfile.File, err error) (*Object, error) {
	if file == nil {
		return nil, err
	}
	o := (&Object{readSource: source.Read, effects: &effectsCache{known: map[uint64]*ir.Effects{}}}).withFile(file)
	o.origin = o
	return o, nil
}

// Surplus returns what a flash image holds beyond its ELF file, such as a bootloader, or nil.
func (o *Object) Surplus() *Object {
	surplus, _ := withCode(o.File.Surplus(), nil)
	return surplus
}

// WithDebugFile returns a copy of o that has its symbols and DWARF from another file.
func (o *Object) WithDebugFile(path string) (*Object, error) {
	file, err := o.File.WithDebugFile(path)
	if err != nil {
		return nil, err
	}
	return o.withFile(file), nil
}

// WithSysroot returns a copy of o that looks for its debug file in a sysroot too.
func (o *Object) WithSysroot(sysroot string) *Object { return o.withFile(o.File.WithSysroot(sysroot)) }

// WithUnpacked returns a copy of o that knows the bytes of its PackedCode.
func (o *Object) WithUnpacked(code []objfile.Load) *Object {
	return o.withFile(o.File.WithUnpacked(code))
}

func (o *Object) withFile(file *objfile.File) *Object {
	if file == o.File {
		return o
	}
	return o.derive(func(with *Object) { with.File = file })
}

// Origin returns the Object that was opened. It is the same for all that the With methods derive.
func (o *Object) Origin() *Object { return o.origin }

func (o *Object) derive(change func(*Object)) *Object {
	with := new(*o)
	change(with)
	with.sourceText, with.mappings = with.cacheSources(), with.Mappings
	with.functions, with.hasCounters = sync.OnceValue(with.findFunctions), sync.OnceValue(with.findCounters)
	with.sources = &sourceUnits{}
	with.summaries, with.fits = &sync.Map{}, &sync.Map{}
	return with
}

// WithSources returns a copy of o that reads source files by read, for a program built elsewhere.
// They serve Graph.Decisions and Words.
func (o *Object) WithSources(read func(path string) ([]byte, error)) *Object {
	return o.derive(func(with *Object) { with.readSource = read })
}

func (o *Object) cacheSources() func(string) *source.Text {
	var cache sync.Map
	return func(file string) *source.Text {
		parse, _ := cache.LoadOrStore(file, sync.OnceValue(func() *source.Text {
			if slices.Contains([]string{".s", ".S", ".asm", ".rs", ".go", ".zig", ".adb"}, path.Ext(file)) {
				return &source.Text{}
			}
			text, err := o.readSource(file)
			if err != nil || o.Misfit(file, text) != "" {
				return nil
			}
			return source.Parse(text)
		}))
		return parse.(func() *source.Text)()
	}
}

// Words returns a source file without its comments and preprocessor lines. It is empty if the file
// cannot be read, or is in another language.
func (o *Object) Words(file string) source.Words {
	if text := o.sourceText(file); text != nil {
		return text.Words
	}
	return nil
}

func (o *Object) conditionAt(at source.Position) *source.Condition {
	if at.Line == 0 {
		return nil
	}
	return o.sourceText(at.File).ConditionAt(at)
}
