package scope

import (
	"debug/elf"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"goldrun/internal/isa/guests"
	"goldrun/internal/mutation/scope/libraries"
	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// chooseObject applies one glob of --object: to programs and shared libraries, then to static libraries
// and their members.
func (c *chooser) chooseObject(text string, _ []*piece) ([]*piece, error) {
	objects := slices.DeleteFunc(slices.Clone(c.objects), func(o *program.Object) bool { return !isLibrary(text, o) })
	if len(objects) > 0 {
		return c.piecesOf(objects), nil
	}
	pieces := c.piecesOf(c.userObjects())
	if found := keep(pieces, c.memberMatcher(text)); len(found) > 0 {
		return found, nil
	}
	if paths := c.findArchives(text); len(paths) > 0 {
		if _, err := objfile.ReadMembers(paths[0]); err != nil {
			return nil, fmt.Errorf("--object %w", err)
		}
		return nil, fmt.Errorf("--object %s: no code of %s is in the program, or the program is stripped of its names", shellQuote(text), paths[0])
	}
	if found := guessArchive(text, pieces); len(found) > 0 {
		c.Guessed = true
		c.Notes = append(c.Notes, fmt.Sprintf("%s was not found, so it was taken to be %s; give its path to be sure.",
			text, listNames(distinct(found, (*piece).file))))
		return found, nil
	}
	var names []string
	for _, object := range c.objects {
		names = append(names, object.Name)
	}
	names = append(names, distinct(preferOwn(pieces), func(p *piece) string { return p.function.Member })...)
	return nil, fmt.Errorf("--object %s matches no program, shared library or archive member (give a static library by its path)%s",
		shellQuote(text), suggestion(text, names, "there are"))
}

// isLibrary matches an object by its path or name. "libz.so" and "libz" both match libz.so.1.2.13.
func isLibrary(text string, object *program.Object) bool {
	if info, err := os.Stat(text); err == nil {
		if own, err := os.Stat(object.Path); err == nil && os.SameFile(info, own) {
			return true
		}
	}
	if newGlob(text).matches(object.Path) {
		return true
	}
	pattern := newGlob(text)
	if strings.Contains(path.Base(text), ".so") {
		pattern = newGlob(path.Base(text))
	}
	for _, name := range []string{object.Name, object.SOName} {
		for ; name != ""; name = name[:max(strings.LastIndexByte(name, '.'), 0)] {
			if pattern.matches(name) {
				return true
			}
		}
	}
	return false
}

// memberMatcher matches the code that was linked from "deflate.o", "libz.a" or "libz.a(deflate.o)".
func (c *chooser) memberMatcher(text string) matcher {
	archive, member, both := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	if !both {
		member = text
	}
	if path.Ext(member) == ".o" || path.Ext(member) == ".obj" {
		member = path.Base(member) // the program does not record its folder
	}
	pattern := newGlob(member)
	isMember := func(p *piece) bool {
		stem := libraries.Stem(p.function.Member)
		return stem != "" && slices.ContainsFunc([]string{p.function.Member, stem + ".o", p.function.Member + ".o", p.function.Member + ".obj"}, pattern.matches)
	}
	// A global name belongs to one member of a link. A local one also needs its file to match.
	defined := map[string]bool{}
	for _, file := range c.findArchives(archive) {
		members, _ := objfile.ReadMembers(file)
		for _, m := range members {
			if both && !pattern.matches(m.Name) {
				continue
			}
			for _, function := range m.Functions {
				defined[libraries.Stem(m.Name)+":"+function.Name] = true
				defined[libraries.Stem(m.Source)+":"+function.Name] = true
				defined[function.Name] = defined[function.Name] || function.Binding == elf.STB_GLOBAL
			}
		}
	}
	return func(p *piece) bool {
		if len(defined) == 0 {
			return isMember(p)
		}
		return defined[p.function.Symbol] && !p.function.Local || defined[libraries.Stem(p.function.Member)+":"+p.function.Symbol]
	}
}

// findArchives looks for static libraries at a path, beside the programs, and where linkers look.
// The linked program does not record them.
func (c *chooser) findArchives(text string) []string {
	if !strings.HasSuffix(text, ".a") {
		if !strings.HasPrefix(path.Base(text), "lib") || strings.Contains(path.Base(text), ".") {
			return nil
		}
		text += ".a"
	}
	folders := []string{""}
	if !strings.ContainsAny(text, `/\`) {
		for _, object := range c.programs {
			folders = append(folders, filepath.Dir(object.Path))
		}
		if len(c.programs) > 0 {
			folders = append(folders, libraryFolders(c.programs[0], c.Sysroot)...)
		}
	}
	for _, folder := range folders {
		if found, _ := filepath.Glob(filepath.Join(folder, text)); len(found) > 0 {
			return found
		}
	}
	return nil
}

// libraryFolders returns where a sysroot, and then Debian's cross compilers, keep the libraries for a program.
func libraryFolders(object *program.Object, sysroot string) (folders []string) {
	name := guests.Triple(object.Arch, object.BareMetal)
	if sysroot != "" {
		for _, folder := range []string{"usr/lib/" + name, "usr/lib64", "usr/lib", "lib64", "lib"} {
			folders = append(folders, filepath.Join(sysroot, folder))
		}
	}
	if object.BareMetal {
		return append(folders, "/usr/lib/"+name+"/newlib", "/usr/lib/gcc/"+name+"/*")
	}
	return append(folders, "/usr/lib/"+name, "/usr/"+name+"/lib", "/usr/lib/gcc-cross/"+name+"/*")
}

// guessArchive stands in for a static library that cannot be found: the members of no known library, if
// one of them or of their functions is named after it.
func guessArchive(text string, pieces []*piece) []*piece {
	name, isLibraryName := strings.CutPrefix(text, "lib")
	name = strings.TrimSuffix(strings.TrimSuffix(strings.TrimSuffix(name, "*"), ".a"), "*")
	members := keep(pieces, func(p *piece) bool { return p.owner == ownCode && path.Ext(p.function.Member) == ".o" })
	namedAfter := func(p *piece) bool {
		return strings.HasPrefix(p.function.Member, name) || strings.HasPrefix(strings.ToLower(p.function.Name), name)
	}
	if !isLibraryName || name == "" || !slices.ContainsFunc(members, namedAfter) {
		return nil
	}
	return members
}
