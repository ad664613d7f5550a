package report

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"slices"
	"unicode/utf8"

	"goldrun/internal/ir"
	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/program"
)

// Input is what a campaign knows at its end.
type Input struct {
	Version string
	// Options is stored as JSON. Leave out whatever cannot change a verdict, such as --jobs and --out.
	Options any
	// Objects are the programs. Any other object with a function or a mutant is added.
	Objects []*program.Object
	Tests   []Test
	LeftOut []LeftOut
	Notes   []string
	// Removed has the lines of File.Removed.
	Removed []mutation.Source
	// Functions are the chosen ones. Code that several objects link is given once. Build takes them over.
	Functions []Code
	// Mutants are in the order of the report, and Verdict takes an index in them.
	Mutants []*mutation.Mutant
	Verdict func(mutant int) mutation.Verdict
	// Copies, if set, returns the mutant at an index followed by its other copies.
	Copies func(mutant int) []*mutation.Mutant
	// Kills, if set, returns every test that detects the mutant at an index, in declared order.
	// The curves of several test sets need that; otherwise the verdict's test is the only one.
	Kills func(mutant int) []Kill
	// Reached reports whether a test's golden run came to an instruction or read a datum, here or
	// in another object's copy of the code, and the first case that did. Nil means no coverage.
	Reached func(test int, object *program.Object, address ir.Address) (firstCase int, reached bool)
}

type place struct {
	object  *program.Object
	address ir.Address
}

type builder struct {
	input  *Input
	report *Report

	objectNames map[*program.Object]string
	fileIndex   map[string]int
	// owners finds a function by any of its instructions, and named finds those of a name.
	owners map[place]int
	named  map[string][]int
	// Most instructions are reached by the same few lists of tests, which are shared.
	reachLists map[string][]Reach
	// Mutants of one instruction come together, and share its text and tests.
	last struct {
		place
		size      int
		text      string
		reachedBy []Reach
	}
}

// Build makes the report of a campaign. Its files have no text until LoadSources.
func Build(input Input) (*Report, error) {
	r := &Report{
		Header: Header{
			Format: Format, Version: input.Version, Objects: []Object{},
			Tests: append([]Test{}, input.Tests...), LeftOut: input.LeftOut, Notes: input.Notes,
		},
		Functions: make([]Function, 0, len(input.Functions)),
		Mutants:   make([]Mutant, len(input.Mutants)),
		Opened:    map[string]*program.Object{},
	}
	if input.Options != nil {
		var err error
		if r.Options, err = json.Marshal(input.Options); err != nil {
			return nil, fmt.Errorf("cannot record the options: %w", err)
		}
	}
	b := builder{
		input: &input, report: r, objectNames: map[*program.Object]string{}, fileIndex: map[string]int{},
		owners: map[place]int{}, named: map[string][]int{}, reachLists: map[string][]Reach{},
	}
	for _, object := range input.Objects {
		b.objectName(object)
	}
	for _, code := range input.Functions {
		b.addFunction(code)
	}
	for i := range input.Mutants {
		r.Mutants[i] = b.mutant(i)
	}
	for _, line := range input.Removed {
		index := b.file(line.File)
		r.Files[index].Removed = append(r.Files[index].Removed, line.Line)
	}
	r.Recount()
	return r, nil
}

func (b *builder) objectName(object *program.Object) string {
	name, known := b.objectNames[object]
	if known {
		return name
	}
	name = object.Name
	if other := b.report.Object(name); other != nil && other.Path != object.Path {
		name = object.Path
	}
	if b.report.Object(name) == nil {
		listed := Object{Name: name, Path: object.Path, SHA256: object.SHA256()}
		if !utf8.ValidString(object.Path) {
			listed.PathBytes = Bytes(object.Path)
		}
		b.report.Objects = append(b.report.Objects, listed)
	}
	b.objectNames[object], b.report.Opened[name] = name, object
	return name
}

func (b *builder) file(path string) int {
	index, known := b.fileIndex[path]
	if !known {
		index = len(b.report.Files)
		b.fileIndex[path] = index
		b.report.Files = append(b.report.Files, File{Path: path})
	}
	return index
}

func (b *builder) addFunction(code Code) int {
	index, function := len(b.report.Functions), code.function
	function.Object = b.objectName(code.object)
	for i := range function.Instructions {
		instruction := &function.Instructions[i]
		at := place{code.object, ir.Address(instruction.Address)}
		b.owners[at] = index
		instruction.ReachedBy = b.reachedBy(at)
		if position, known := code.object.Position(at.address); known {
			instruction.File, instruction.Line = b.file(position.File), position.Line
		}
	}
	b.named[function.Name] = append(b.named[function.Name], index)
	b.report.Functions = append(b.report.Functions, function)
	return index
}

// reachedBy returns the tests that came to any of the places, each with its first case.
func (b *builder) reachedBy(places ...place) []Reach {
	if b.input.Reached == nil {
		return nil
	}
	var list []Reach
	var key []byte
	for test := range b.input.Tests {
		first := -1
		for _, at := range places {
			if number, reached := b.input.Reached(test, at.object, at.address); reached && (first < 0 || number < first) {
				first = number
			}
		}
		if first >= 0 {
			list = append(list, Reach{Test: test, Case: first})
			key = binary.AppendUvarint(binary.AppendUvarint(key, uint64(test)), uint64(first))
		}
	}
	if shared, known := b.reachLists[string(key)]; known {
		return shared
	}
	b.reachLists[string(key)] = list
	return list
}

func (b *builder) mutant(index int) Mutant {
	from := b.input.Mutants[index]
	mutant := b.fault(from)
	if mutant.Verdict = b.input.Verdict(index); mutant.Status == mutation.Equivalent {
		mutant.Detail = cmp.Or(mutant.Detail, from.Equivalent)
	}
	if mutant.ReachedBy = b.last.reachedBy; len(from.Edits) > 1 || from.Entry != 0 {
		mutant.ReachedBy = b.reachedBy(placesOf(from)...)
	}
	if b.input.Copies != nil {
		b.addCopies(&mutant, b.input.Copies(index))
	}
	if b.input.Kills != nil {
		if kills := b.input.Kills(index); len(kills) > 1 {
			mutant.Kills = slices.SortedFunc(slices.Values(kills), compareReaches)
		}
	}
	return mutant
}

// fault returns what is known of one copy of a mutant before it runs.
func (b *builder) fault(from *mutation.Mutant) Mutant {
	mutant := Mutant{
		ID: from.ID, Name: from.Name, FunctionIndex: b.functionOf(from), Source: from.Source,
		Sentence: from.Sentence, Diff: from.Diff, Decision: from.Decision, Edits: make([]Edit, len(from.Edits)),
	}
	mutant.Function = b.report.Functions[mutant.FunctionIndex].Name
	if from.Diff != nil && from.Diff.File != "" {
		b.file(from.Diff.File)
		mutant.Diff = new(*from.Diff) // its path may be changed
	}
	if from.Source.Line > 0 {
		b.file(from.Source.File)
		if frames := from.Edits[0].Object.Frames(from.Edits[0].Address); len(frames) > 1 && frames[0].Declared.File == from.Source.File {
			mutant.Inlined = frames[0].Name
		}
	}
	for i := range from.Edits {
		mutant.Edits[i] = b.edit(&from.Edits[i])
	}
	return mutant
}

// placesOf returns those at which a mutant counts as reached.
func placesOf(mutant *mutation.Mutant) (places []place) {
	for _, edit := range mutant.Edits {
		places = append(places, place{edit.Object, edit.Address})
	}
	if mutant.Entry != 0 {
		places = append(places, place{mutant.Edits[0].Object, mutant.Entry})
	}
	return places
}

// functionOf finds a mutant's function. Data outside every function gets an entry without code.
func (b *builder) functionOf(mutant *mutation.Mutant) int {
	first := &mutant.Edits[0]
	owner, owned := b.owners[place{first.Object, first.Address}]
	if owned && (mutant.Function == "" || mutant.Function == b.report.Functions[owner].Name) {
		return owner
	}
	name := cmp.Or(mutant.Function, first.Object.Describe(first.Address))
	namesakes := b.named[name]
	if len(namesakes) == 0 {
		return b.addFunction(Code{first.Object, Function{Name: name, Address: Address(first.Address)}})
	}
	// A literal pool follows its function.
	distance := func(index int) ir.Address { return first.Address - ir.Address(b.report.Functions[index].Address) }
	return slices.MinFunc(namesakes, func(x, y int) int { return cmp.Compare(distance(x), distance(y)) })
}

func (b *builder) edit(from *mutation.Edit) Edit {
	if at := (place{from.Object, from.Address}); b.last.place != at || b.last.size != len(from.Before) {
		b.last.place, b.last.size = at, len(from.Before)
		b.last.text, b.last.reachedBy = b.textBefore(from), b.reachedBy(at)
	}
	offset, _ := from.Object.FileOffset(from.Address)
	return Edit{
		Class: from.Class, Mutator: from.Mutator, Object: b.objectName(from.Object),
		Address: Address(from.Address), FileOffset: offset, Before: from.Before, After: from.After,
		BeforeText: b.last.text, AfterText: TextAfter(from),
	}
}

// textBefore shares the text that the function's listing has.
func (b *builder) textBefore(edit *mutation.Edit) string {
	if owner, owned := b.owners[place{edit.Object, edit.Address}]; owned && edit.Class != isa.Data {
		listing := b.report.Functions[owner].Instructions
		index, _ := slices.BinarySearchFunc(listing, Address(edit.Address), compareAddress)
		return listing[index].Text
	}
	return TextBefore(edit)
}

func compareAddress(in Instruction, at Address) int { return cmp.Compare(in.Address, at) }
