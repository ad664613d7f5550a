package scope

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"goldrun/internal/mutation/scope/libraries"
	"goldrun/internal/program"
)

// Without DWARF, a function is a library's if the library has one of that name. But a user may call a
// function error or index too, and another version of a library has names that the lists lack. So the
// functions that were linked from one file vouch for each other.

type listedLibrary struct {
	*libraries.Library
	owner owner
}

// listedFor returns the libraries that may have been linked into an object.
func listedFor(object *program.Object) []listedLibrary {
	var listed []listedLibrary
	add := func(name string, whose owner) { listed = append(listed, listedLibrary{libraries.Get(name), whose}) }
	loads := func(prefix string) bool {
		return slices.ContainsFunc(object.Needed, func(name string) bool { return strings.HasPrefix(name, prefix) })
	}
	has := func(symbols ...string) bool {
		return slices.ContainsFunc(object.Functions(), func(f *program.Function) bool { return slices.Contains(symbols, f.Symbol) })
	}
	add(libraries.Startup, startup)
	add(libraries.GCC, compilerRuntime)
	switch {
	case object.BareMetal:
		add(libraries.Newlib, cLibrary)
	case loads("libc.so"), loads("libc.musl"):
	case has("__init_libc"):
		add(libraries.Musl, cLibrary)
	default:
		add(libraries.Glibc, cLibrary)
	}
	if has("__gxx_personality_v0", "__cxa_pure_virtual", "__cxa_demangle") {
		add(libraries.StdCxx, cxxLibrary)
	}
	if has("_ZN10UtestShell10getCurrentEv") {
		add(libraries.CppUTest, framework)
	}
	if has("_ZN7testing8UnitTest3RunEv") {
		add(libraries.GoogleTest, framework)
	}
	if has("_cmocka_run_group_tests") {
		add(libraries.Cmocka, framework)
	}
	if has("srunner_create") {
		add(libraries.Check, framework)
	}
	if has("CU_initialize_registry") {
		add(libraries.CUnit, framework)
	}
	return listed
}

// listing returns the first library that defines one of the function's names, or nil.
func (c *classifier) listing(f *program.Function) *listedLibrary {
	if f.Symbol == "" || f.Symbol == "main" {
		return nil
	}
	key := libraries.KeyOfName(f.SourceName())
	var first *listedLibrary
	for i := range c.listed {
		library := &c.listed[i]
		if library.Defines(key) && library.HasMember(f.Member) {
			return library
		}
		if library.Defines(key) && first == nil {
			first = library
		}
	}
	return first
}

// staticPartOfGlibc is what glibc links into programs that otherwise load it.
var staticPartOfGlibc = []string{
	"atexit", "at_quick_exit", "pthread_atfork", "__pthread_atfork", "__stack_chk_fail_local", "__libc_csu_init", "__libc_csu_fini",
}

// guessOwners returns an owner for each function, by names alone.
func (c *classifier) guessOwners(functions []*program.Function) []owner {
	listings, byPatterns := make([]*listedLibrary, len(functions)), make([]owner, len(functions))
	type tally struct {
		all, listed, reserved int
		library               *listedLibrary
	}
	members := map[string]*tally{}
	// Distributions strip their libraries of source names, which the user's own objects still have.
	librariesAreObjects := false
	for i, f := range functions {
		if members[f.Member] == nil {
			members[f.Member] = &tally{}
		}
		member := members[f.Member]
		if byPatterns[i] = firstMatch(guessRules, f.Name); byPatterns[i] == ownCode { // templates say nothing of the file that used them
			member.all++
			listings[i] = c.listing(f)
		}
		if listings[i] != nil {
			member.listed, member.library = member.listed+1, listings[i]
			if isReserved(f.Symbol) {
				member.reserved++
			}
			librariesAreObjects = librariesAreObjects || listings[i].owner == cLibrary && path.Ext(f.Member) == ".o" && isReserved(f.Symbol)
		}
	}

	guesses := make([]owner, len(functions))
	for i, f := range functions {
		library, member := listings[i], members[f.Member]
		// lld lists the code of a nameless file under the file before it.
		const strays = 3
		knownFile := member.library != nil && member.library.HasMember(f.Member)
		trusted := f.Member != "" && (knownFile || member.reserved < strays)
		switch byPattern := byPatterns[i]; {
		case byPattern != ownCode:
			guesses[i] = byPattern
		case slices.Contains(staticPartOfGlibc, f.Symbol):
			guesses[i] = cLibrary
		case f.Symbol == "main":
		case library != nil && (isReserved(f.Symbol) || library.owner == framework && f.Name != f.Symbol && !f.Local):
			guesses[i] = library.owner
		case !trusted:
			// The user's code follows the start-up files, so those vouch only for each other.
			listedAt := func(j int) bool {
				return j < 0 || j >= len(functions) || byPatterns[j] != ownCode ||
					listings[j] != nil && (listings[j].owner != startup || library.owner == startup)
			}
			if library != nil && (listedAt(i-1) && listedAt(i-2) || listedAt(i+1) && listedAt(i+2) || listedAt(i-1) && listedAt(i+1)) {
				guesses[i] = library.owner
			}
		case member.library == nil || 2*member.listed <= member.all && (!knownFile || member.reserved == 0):
			guesses[i] = byPattern
		case librariesAreObjects && path.Ext(f.Member) != ".o" && member.library.owner == cLibrary:
			guesses[i] = byPattern
		case knownFile || member.reserved > 0 || member.listed >= strays:
			guesses[i] = member.library.owner
		}
	}
	adoptStrays(functions, guesses)
	return guesses
}

// adoptStrays gives a library the unknown functions that lie in the midst of its own, as another version's
// new ones do. The linker puts the user's code before the libraries, apart from cold parts, which are local.
func adoptStrays(functions []*program.Function, guesses []owner) {
	const longestRun = 2 // of ordinary names; a longer one may be a small library of the user's
	isLibrary := func(i int) bool { return i >= 0 && i < len(guesses) && guesses[i] >= cLibrary }
	for start := 0; start < len(functions); start++ {
		end := start
		for end < len(functions) && guesses[end] == ownCode {
			end++
		}
		run := functions[start:end]
		ordinary := slices.DeleteFunc(slices.Clone(run), func(f *program.Function) bool { return isReserved(f.Symbol) })
		mayBeOwn := func(f *program.Function) bool { return f.Local || f.Symbol == "main" || f.Symbol == "" }
		if isLibrary(start-2) && isLibrary(start-1) && isLibrary(end) && isLibrary(end+1) &&
			len(ordinary) <= longestRun && !slices.ContainsFunc(ordinary, mayBeOwn) {
			for i := start; i < end; i++ {
				guesses[i] = cmp.Or(firstMatch(nameRules, functions[i].Name), guesses[start-1])
			}
		}
		start = end
	}
}

// isReserved reports whether a name is one that C keeps for the implementation.
func isReserved(symbol string) bool {
	return strings.HasPrefix(symbol, "_") && !strings.HasPrefix(symbol, "_Z")
}
