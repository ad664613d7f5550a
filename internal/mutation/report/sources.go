package report

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"goldrun/internal/mutation"
	"goldrun/internal/program"
	"goldrun/internal/source"
	"goldrun/internal/textfile"
)

// LoadSources renames source files by the rules, and reads those that have no text yet. A file
// that is missing, or is not the one that was compiled, stays without.
func (r *Report) LoadSources(rules []PathRule) {
	renamed := map[string]string{}
	for i := range r.Files {
		file := &r.Files[i]
		name := Remap(file.Path, rules)
		if renamed[file.Path] = name; name != file.Path {
			file.Path, file.Misfit, file.CompiledAs = name, "", cmp.Or(file.CompiledAs, file.Path)
		}
	}
	for _, part := range r.LeftOut {
		for i, name := range part.Files {
			part.Files[i] = Remap(name, rules)
		}
	}
	uses := make([]fileUse, len(r.Files))
	for i := range r.Functions {
		function := &r.Functions[i]
		function.Source.File = Remap(function.Source.File, rules)
		for _, instruction := range function.Instructions {
			if instruction.Line > 0 {
				uses[instruction.File].add(function.Object, instruction.Line)
			}
		}
	}
	indexes := map[string]int{}
	for i, file := range r.Files {
		indexes[file.Path] = i
	}
	for i := range r.Mutants {
		mutant := &r.Mutants[i]
		if diff := mutant.Diff; diff != nil && diff.File != "" {
			diff.File = Remap(diff.File, rules)
		}
		if name, known := renamed[mutant.Source.File]; known {
			mutant.Source.File = name
			uses[indexes[name]].add(mutant.Edits[0].Object, mutant.Source.Line)
		}
	}
	open := r.opener()
	for i := range r.Files {
		file := &r.Files[i]
		if file.Text == "" && file.Misfit == "" {
			file.load(uses[i], open)
		}
		if file.Text != "" {
			file.CompiledAs = ""
		}
	}
}

// fileUse is what a report has of one source file.
type fileUse struct {
	objects  []string
	lastLine int
}

func (u *fileUse) add(object string, line int) {
	if u.lastLine = max(u.lastLine, line); !slices.Contains(u.objects, object) {
		u.objects = append(u.objects, object)
	}
}

func (f *File) load(use fileUse, open func(string) *program.Object) {
	if f.Text = ReadSource(f.Path); f.Text == "" {
		return
	}
	if len(f.Lines()) < use.lastLine {
		f.Misfit = fmt.Sprintf("the program has code on line %d, and the file ends before that", use.lastLine)
	}
	data, _ := source.Read(f.Path)
	for _, name := range use.objects {
		if object := open(name); object != nil && f.Misfit == "" {
			f.Misfit = object.Misfit(cmp.Or(f.CompiledAs, f.Path), data)
		}
	}
	if f.Misfit != "" {
		f.Text = ""
	}
}

// opener returns a function that gives an object of the campaign, or nil if the report was read from a
// file and the object has gone or changed.
func (r *Report) opener() func(name string) *program.Object {
	opened := map[string]*program.Object{}
	maps.Copy(opened, r.Opened)
	return func(name string) *program.Object {
		object, tried := opened[name]
		if recorded := r.Object(name); !tried && recorded != nil {
			if object, _ = program.Open(recorded.Path); object != nil && object.SHA256() != recorded.SHA256 {
				object = nil
			}
			opened[name] = object
		}
		return object
	}
}

// Misfits returns a sentence for each source file that is not the one that was compiled.
func (r *Report) Misfits(view View) (sentences []string) {
	for _, file := range r.Files {
		if file.Misfit != "" {
			sentences = append(sentences, fmt.Sprintf("%s does not fit the program: %s. It is not quoted, and its comments waive nothing; build the program again.",
				view.Path(file.Path), file.Misfit))
		}
	}
	return sentences
}

// ReadSource returns a source file's text, or "".
func ReadSource(name string) string {
	if !source.Exists(name) {
		return ""
	}
	text, _ := textfile.Read(name)
	return text
}

// Lines returns the file's lines. Line 1 is at index 0.
func (f *File) Lines() []string {
	if f.Text == "" {
		return nil
	}
	return strings.Split(strings.TrimSuffix(f.Text, "\n"), "\n")
}

// LineFinder returns a function that gives the text of a source line, or "".
func (r *Report) LineFinder() func(mutation.Source) string {
	files, lines := map[string]*File{}, map[string][]string{}
	for i := range r.Files {
		files[r.Files[i].Path] = &r.Files[i]
	}
	return func(source mutation.Source) string {
		if file := files[source.File]; file != nil && lines[source.File] == nil {
			lines[source.File] = file.Lines()
		}
		if text := lines[source.File]; source.Line > 0 && source.Line <= len(text) {
			return text[source.Line-1]
		}
		return ""
	}
}

// ChangedLine returns the line that a mutant's diff is on, before and after it. lineOf is a LineFinder.
func (m *Mutant) ChangedLine(lineOf func(mutation.Source) string) (before, after string, ok bool) {
	if m.Diff == nil {
		return "", "", false
	}
	before = lineOf(mutation.Source{File: cmp.Or(m.Diff.File, m.Source.File), Line: m.Diff.Line})
	after, ok = m.Diff.Apply(before)
	return before, after, ok
}

// Language returns the language that a source file's name suggests: "c", "cpp", "rust" or "armasm".
func Language(file string) string {
	switch strings.ToLower(path.Ext(file)) {
	case ".c":
		return "c"
	case ".rs":
		return "rust"
	case ".s", ".asm", ".sx":
		return "armasm"
	}
	return "cpp"
}
