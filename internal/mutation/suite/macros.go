package suite

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"goldrun/internal/isa"
	"goldrun/internal/mutation"
	"goldrun/internal/source"
	"goldrun/internal/terminal"
)

// leaveOutMacros drops the mutants in assertions, logs and SkippedMacros, and returns a sentence that counts them, or "".
func (c *Choice) leaveOutMacros(mutants []mutation.Mutant) (kept []mutation.Mutant, note string) {
	names, all := map[string]bool{}, len(mutants)
	kept = slices.DeleteFunc(mutants, func(mutant mutation.Mutant) bool {
		name := c.macroAround(&mutant)
		if name != "" {
			names[name] = true
		}
		return name != ""
	})
	if len(names) == 0 {
		return kept, ""
	}
	return kept, fmt.Sprintf("The default set leaves out %s in %s; --keep-macros brings them back.",
		terminal.Count(all-len(kept), "mutant"), strings.Join(slices.Sorted(maps.Keys(names)), ", "))
}

// macroAround returns the name of the macro that a mutant is in, if that is to be left out.
func (c *Choice) macroAround(mutant *mutation.Mutant) string {
	object := mutant.Edits[0].Object
	at, known := object.Position(mutant.Edits[0].Address) // the mutant's own may be among the arguments
	if !known || mutant.Edits[0].Class == isa.Data {
		at = source.Position(mutant.Source)
	}
	name, observes := invokedAt(object.Words(at.File), at)
	isNamed := slices.ContainsFunc(c.SkippedMacros, func(glob string) bool {
		matches, _ := path.Match(glob, name)
		return matches
	})
	if isFunction := object.SymbolsSpelled(name) != nil; name != "" && isNamed || observes && !isFunction {
		return name
	}
	return ""
}

var (
	assertionName = regexp.MustCompile(`(?i)assert`)
	loggingName   = regexp.MustCompile(`(^|_)(LOG[A-Z]?|TRACE|DEBUG|DBG|INFO|WARN|WARNING|ERROR|ERR|PRINTF?)(_|$)`)
	steeringName  = regexp.MustCompile(`RETURN|GOTO|BREAK|CHECK|SET|THROW|FAIL|FATAL|_IF|_ON_`)
)

// invokedAt returns the name at a position if arguments follow it, or "". Compilers place all of a
// macro's code there. observes says that it is named and used as assertions and logs are.
func invokedAt(words source.Words, at source.Position) (name string, observes bool) {
	index, found := slices.BinarySearchFunc(words, at, func(word source.Word, at source.Position) int { return source.Compare(word.Place(), at) })
	if !found || !words[index].IsName() || !words.Is(index+1, "(") || words.Is(index, "if", "while", "for", "switch", "return", "sizeof") {
		return "", false
	}
	name = words[index].Text
	hasMessage := slices.ContainsFunc(words[index+1:max(words[index+1].Partner, index+1)], func(word source.Word) bool { return strings.HasPrefix(word.Text, `"`) })
	logs := hasMessage && loggingName.MatchString(name) && !steeringName.MatchString(name)
	return name, logs || assertionName.MatchString(name)
}
