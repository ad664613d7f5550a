package scope

import (
	"path"
	"slices"
	"strings"
)

// A name alone makes nothing a test, since products have self tests, test modes and test patterns. It needs a
// second sign: a framework, a main, a folder of tests, or that only tests and their drivers call it.
var (
	// hook matches the functions that Unity calls.
	hook = anyOf(`^(setUp|tearDown|suiteSetUp|suiteTearDown|resetTest|verifyTest)$`)
	// namedByFramework matches what a framework's macros define, under names that a product may have too.
	namedByFramework = anyOf(
		`_Test(<.*>)?::`, `::(SetUp|TearDown)(TestSuite|TestCase)?$`, `(^|::)(TEST|IGNORE)_\w+(::|$)`, `^(run_test|test_main)$`, `^_\w+_wrapper$`,
		`::test_method(<.*>)?$`, `_invoker(::run<.*>)?$`)
	namedLikeTest = anyOf(`(^|::)(test|Test)(_|[A-Z0-9]|s?$)`, `_tests?$`)
	// A driver calls tests. In their own file, it may have a vaguer name.
	namedLikeDriver = anyOf(`(?i)(^|_|::)main(_|$)|suite|tests$|run_?(all_?)?test|test_?(task|thread|runner|all|case)|^run(_?all)?$`)
	namedLikeLoop   = anyOf(`(?i)^(run|check|exec)|test|task|thread`)

	testFileName = anyOf(`^(?i:(unit_?)?tests?)([_.-]|[A-Z0-9])`, `(?i)[_.-](unit_?|u)?tests?\.`, `[a-z0-9]Tests?\.`, `(?i)_runner\.`)
	// These are the names of tests only in a file that uses a framework.
	frameworkFileName = anyOf(`(?i)^check_|[_.-](spec|suite|checks?)\.`)
	mockFileName      = anyOf(`^([Mm]ock_|Mock[A-Z])`)
	helperFileName    = anyOf(`(?i)^(unit_?)?tests?[_-]?(helper|util|support|common|fixture|stub|mock|fake|data|main|runner|harness)s?\.`)
	productFileName   = anyOf(`(?i)(self|built_?in|power_?on|factory|production|loop_?back|march|ram|rom|mem(ory)?)[_-]?tests?[_.]`, `(?i)^test[_-]?(mode|pattern|point|signal)s?\.`)
	testFolderName    = anyOf(`(?i)^((unit[_-]?)?tests?|mocks)$`)
)

// markTests moves the tests out of the user's code. It takes the pieces of all the user's objects, as a
// program may hold only the tests of a shared library.
func (s *survey) markTests(own []*piece) {
	s.root = commonFolder(own)
	for file, facts := range s.files {
		if facts.isTest = nil; facts.hasMain || facts.hasProof {
			s.testFolders = append(s.testFolders, s.testFoldersOf(file)...)
		}
	}
	slices.Sort(s.testFolders)
	s.testFolders = slices.Compact(s.testFolders)

	owners := map[sourceFunction]owner{}
	for _, p := range own {
		f := p.source()
		if _, known := owners[f]; !known {
			owners[f] = s.ownerOf(f)
		}
		if p.owner = owners[f]; p.isMain() {
			p.owner = testDriver
		}
		p.presumed = p.owner != ownCode && !s.isCertain(f.file)
	}
}

// isCertain reports whether more than names show that a file has tests.
func (s *survey) isCertain(file string) bool {
	facts := s.factsOf(file)
	return facts.hasMain || facts.hasProof || facts.asserts && len(facts.plainTests) > 0 || s.testFoldersOf(file) != nil
}

func (s *survey) ownerOf(f sourceFunction) owner {
	facts, inTestFile := s.factsOf(f.file), s.isTestFile(f.file)
	isNamed := namedLikeTest.MatchString(f.name) || namedByFramework.MatchString(f.name)
	amongTests := facts.hasMain || facts.hasProof || f.file == ""
	switch {
	case s.proven[f], inTestFile && (isNamed || hook.MatchString(f.name)), s.isPlainTest(f), amongTests && s.servesUnity(f):
		return testFunction
	case (isNamed && amongTests || hook.MatchString(f.name)) && !s.isCalledByProduct(f):
		return testFunction
	case inTestFile:
		return testFile
	}
	return ownCode
}

// isPlainTest is for a file that is not named like a test, and has several functions that are.
func (s *survey) isPlainTest(f sourceFunction) bool {
	tests := s.factsOf(f.file).plainTests
	if len(tests) < 2 || !slices.Contains(tests, f) || s.isAwayFromTests(f.file) || productFileName.MatchString(path.Base(f.file)) {
		return false
	}
	return !slices.ContainsFunc(s.callers[f], func(caller sourceFunction) bool {
		return !namedLikeDriver.MatchString(caller.name) && !slices.Contains(tests, caller)
	})
}

// isCalledByProduct is true if a caller has no sign of being a test or of driving one.
func (s *survey) isCalledByProduct(f sourceFunction) bool {
	return slices.ContainsFunc(s.callers[f], func(caller sourceFunction) bool {
		name, base := caller.name, path.Base(caller.file)
		isTest := s.proven[caller] || hook.MatchString(name) || namedLikeTest.MatchString(name) || namedByFramework.MatchString(name)
		isDriver := namedLikeDriver.MatchString(name) || caller.file == f.file && namedLikeLoop.MatchString(name)
		isAmongTests := testFileName.MatchString(base) || s.testFoldersOf(caller.file) != nil || s.files[caller.file] == nil
		return !isTest && !isDriver && !isAmongTests
	})
}

// testFoldersOf returns the folders above a file that are named for tests. One above the project is only where that is kept.
func (s *survey) testFoldersOf(file string) (folders []string) {
	for folder := path.Dir(file); len(folder) > len(s.root) && folder != path.Dir(folder); folder = path.Dir(folder) {
		if testFolderName.MatchString(path.Base(folder)) {
			folders = append(folders, folder)
		}
	}
	return folders
}

// isAwayFromTests reports whether the project keeps its tests in a folder, and the file is not there.
func (s *survey) isAwayFromTests(file string) bool {
	return len(s.testFolders) > 0 && strings.Contains(file, "/") && s.testFoldersOf(file) == nil
}

func (s *survey) isTestFile(file string) bool {
	facts := s.factsOf(file)
	if facts.isTest == nil {
		facts.isTest = new(s.judgeFile(file, facts))
	}
	return *facts.isTest
}

func (s *survey) judgeFile(file string, facts *fileFacts) bool {
	base := path.Base(file)
	servesProduct := slices.ContainsFunc(facts.functions, func(f sourceFunction) bool { return s.hasCallerOutside(f) && s.isCalledByProduct(f) })
	if folders := s.testFoldersOf(file); folders != nil {
		// The product calls stubs too, but those are kept with the tests.
		return !servesProduct || slices.ContainsFunc(folders, func(folder string) bool {
			return strings.EqualFold(path.Base(folder), "mocks") || slices.Contains(s.testFolders, folder) || path.Dir(folder) == s.root
		})
	}
	switch isMock := mockFileName.MatchString(base); {
	case !isMock && !testFileName.MatchString(base):
		return facts.hasProof && frameworkFileName.MatchString(base)
	case facts.hasMain || facts.hasProof:
		return true
	case helperFileName.MatchString(base):
		return !servesProduct || !s.isAwayFromTests(file)
	case s.isAwayFromTests(file):
		return false
	case isMock:
		return true
	}
	return !servesProduct && !productFileName.MatchString(base) && (len(facts.plainTests) > 0 || facts.asserts && s.isDriven(facts))
}

// isDriven reports whether a file is entered from drivers alone, or through a table.
func (s *survey) isDriven(facts *fileFacts) bool {
	return !slices.ContainsFunc(facts.functions, func(f sourceFunction) bool {
		return slices.ContainsFunc(s.callers[f], func(caller sourceFunction) bool {
			return caller.file != f.file && !namedLikeDriver.MatchString(caller.name)
		})
	})
}

// commonFolder returns the folder that holds all of the pieces' sources.
func commonFolder(pieces []*piece) string {
	root := ""
	for _, p := range pieces {
		if root == "" {
			root = p.File
		}
		for p.File != "" && root != "/" && root != "." && !strings.HasPrefix(p.File, root+"/") {
			root = path.Dir(root)
		}
	}
	return strings.TrimSuffix(root, "/")
}
