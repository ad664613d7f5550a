package scope

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"
)

// A library is other people's code that a project builds with its own: a kernel, a vendor's SDK, a
// package or the run-time of a language. Each is left out by its own name.
type library struct {
	// key is what --include takes, and what is a noun phrase.
	key, what string
	// hint matches the name of a folder that holds the library, if key does not.
	hint string
	// isRuntime is set for what comes with a compiler, which no project tests as its own.
	isRuntime bool
}

func (l *library) isNamedBy(folder string) bool {
	return regexp.MustCompile("(?i)" + cmp.Or(l.hint, regexp.QuoteMeta(l.key))).MatchString(folder)
}

func (p *piece) giveTo(l *library) { p.owner, p.library = thirdParty, l }

// markKnownLibraries takes one object's pieces.
func markKnownLibraries(pieces []*piece) {
	// A kernel's start-up code and system calls are the kernel's.
	candidates := keep(pieces, func(p *piece) bool { return p.owner == ownCode || p.owner == startup && !isStartupFile(p.File) })
	byFile := map[string][]*piece{}
	for _, p := range candidates {
		byFile[p.file()] = append(byFile[p.file()], p)
	}
	nameless := byFile[""]
	delete(byFile, "")
	for _, known := range knownLibraries {
		folders := known.foldersIn(byFile)
		for file, held := range byFile {
			if known.owns(file, held, folders) {
				for _, p := range held {
					p.giveTo(&known.library)
				}
				delete(byFile, file)
			}
		}
		known.guess(nameless)
	}
}

func (k *knownLibrary) defines(pieces []*piece) bool {
	return slices.ContainsFunc(pieces, func(p *piece) bool { return k.names.MatchString(p.name()) })
}

// foldersIn returns the library's folders in each of its checkouts.
func (k *knownLibrary) foldersIn(byFile map[string][]*piece) (folders []string) {
	for file, held := range byFile {
		if k.marker.MatchString("/"+file) && k.defines(held) {
			top := k.marker.Regexp().ReplaceAllString("/"+file, "")
			for _, folder := range k.folders {
				folders = append(folders, path.Join("/", top, folder)+"/")
			}
		}
	}
	return folders
}

func (k *knownLibrary) owns(file string, held []*piece, folders []string) bool {
	file = path.Join("/", file)
	return k.paths.MatchString(file) && !k.except.MatchString(file) ||
		k.files.MatchString(path.Base(file)) && k.defines(held) ||
		slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file, folder) })
}

// guess goes by names where no file is known. What lies between two of the library's functions is
// its too, if that is static or named in its style.
func (k *knownLibrary) guess(pieces []*piece) {
	last := -1
	for i, p := range pieces {
		if p.library != nil || !k.names.MatchString(p.name()) {
			continue
		}
		p.giveTo(&k.library)
		between := pieces[last+1 : i]
		mayBeOwn := func(p *piece) bool { return p.library != nil || !p.function.Local && !k.style.MatchString(p.name()) }
		if last >= 0 && !slices.ContainsFunc(between, mayBeOwn) {
			for _, other := range between {
				other.giveTo(&k.library)
			}
		}
		last = i
	}
}
