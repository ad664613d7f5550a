package scope

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"goldrun/internal/mutation/scope/libraries"
)

// adoptSubjects gives the user a library that is itself what the tests are about.
func (c *chooser) adoptSubjects(pieces []*piece, s *survey) {
	byLibrary := map[*library][]*piece{}
	var order []*library
	for _, p := range keep(pieces, func(p *piece) bool { return p.owner == thirdParty && !p.library.isRuntime }) {
		if byLibrary[p.library] == nil {
			order = append(order, p.library)
		}
		byLibrary[p.library] = append(byLibrary[p.library], p)
	}
	t := trial{survey: s, own: keep(pieces, func(p *piece) bool { return p.owner == ownCode })}
	t.helpers = keep(pieces, func(p *piece) bool { return p.owner == testFile })
	t.tests = keep(pieces, func(p *piece) bool {
		inTestFolder := slices.ContainsFunc(strings.Split(path.Dir(p.File), "/"), testFolderName.MatchString)
		return p.owner == testFunction || p.owner == testDriver && (inTestFolder || s.isTestFile(p.file()))
	})
	for _, l := range order {
		if t.isProject(l, byLibrary[l]) || t.isAllThatIsTested(l, byLibrary[l]) {
			for _, p := range byLibrary[l] {
				p.owner = ownCode
			}
			c.subjects = append(c.subjects, fmt.Sprintf("The tests are those of %s, so it counts as your code.", l.what))
		}
	}
}

// A trial decides whether tests are a library's own.
type trial struct {
	*survey
	own, helpers, tests []*piece
}

// tops returns the folders that have a folder of these tests in them.
func (t *trial) tops() (tops []string) {
	for _, file := range distinct(t.tests, func(p *piece) string { return p.File }) {
		for folder := path.Dir(file); folder != path.Dir(folder); folder = path.Dir(folder) {
			if testFolderName.MatchString(path.Base(folder)) && !slices.Contains(tops, path.Dir(folder)) {
				tops = append(tops, path.Dir(folder))
			}
		}
	}
	return tops
}

// isProject reports whether the tests lie in the library's own checkout. An application has the library in a
// folder that is named after it, or has code of its own beside it.
func (t *trial) isProject(l *library, pieces []*piece) bool {
	folderOf := func(p *piece) string { return path.Dir(p.File) }
	folders := distinct(pieces, folderOf)
	return slices.ContainsFunc(t.tops(), func(top string) bool {
		atTop := slices.ContainsFunc(folders, func(folder string) bool {
			below, within := strings.CutPrefix(folder+"/", top+"/")
			return within && !l.isNamedBy(below) && !slices.ContainsFunc(strings.Split(below, "/"), isAnyVendorFolder)
		})
		others := keep(t.own, func(p *piece) bool {
			below, within := strings.CutPrefix(p.File, top+"/")
			folder, _, _ := strings.Cut(below, "/")
			return p.File == "" || within && !testFolderName.MatchString(folder)
		})
		beside := slices.ContainsFunc(others, func(p *piece) bool { return slices.Contains(folders, folderOf(p)) })
		return atTop && (len(others) == 0 || l.isNamedBy(path.Base(top)) && !beside && t.callsMore(pieces, others))
	})
}

func isAnyVendorFolder(name string) bool {
	return vendorFolder.MatchString(name) || likelyVendorFolder.MatchString(name)
}

// isAllThatIsTested is for a program that has no code but tests and libraries. Other functions in the tests'
// files may be the product, unless the tests are named after the library's files or kept in its folder.
func (t *trial) isAllThatIsTested(l *library, pieces []*piece) bool {
	if len(t.own) > 0 || !t.callsMore(pieces, t.helpers) {
		return false
	}
	stemOf := func(p *piece) string { return strings.ToLower(libraries.Stem(p.file())) }
	stems := distinct(pieces, stemOf)
	namedAfter := slices.ContainsFunc(distinct(t.tests, stemOf), func(stem string) bool {
		return slices.Contains(stems, testAffix.Regexp().ReplaceAllString(stem, ""))
	})
	return len(t.helpers) == 0 || namedAfter || slices.ContainsFunc(t.tops(), func(top string) bool { return l.isNamedBy(path.Base(top)) })
}

var testAffix = anyOf(`^(unit_?)?tests?[_-]`, `[_-](unit_?|u)?tests?$`)

// callsMore reports whether the tests call more functions of some code than of other code.
func (t *trial) callsMore(some, other []*piece) bool {
	isTest := map[sourceFunction]bool{}
	for _, p := range t.tests {
		isTest[p.source()] = true
	}
	count := func(pieces []*piece) int {
		called := map[sourceFunction]bool{}
		for _, p := range pieces {
			if f := p.source(); !called[f] && slices.ContainsFunc(t.callers[f], func(caller sourceFunction) bool { return isTest[caller] }) {
				called[f] = true
			}
		}
		return len(called)
	}
	return count(some) > count(other)
}
