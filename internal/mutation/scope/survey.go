package scope

import (
	"cmp"
	"slices"
	"strings"

	"goldrun/internal/objfile"
	"goldrun/internal/program"
)

// A sourceFunction is a function as it was written, however often it was compiled or inlined.
type sourceFunction struct{ name, file string }

func (p *piece) source() sourceFunction { return sourceFunction{p.name(), p.file()} }

func sourceOf(f *program.Function) sourceFunction {
	defined, _ := f.Source()
	return sourceFunction{f.SourceName(), cmp.Or(defined.File, f.Member)}
}

// sourcesOf returns the source functions of some frames in f, from the innermost outwards.
func sourcesOf(f *program.Function, frames []objfile.Frame) (chain []sourceFunction) {
	for _, frame := range frames[:max(len(frames)-1, 0)] {
		chain = append(chain, sourceFunction{frame.Name, frame.Declared.File})
	}
	return append(chain, sourceOf(f))
}

// A survey has what the user's code does, as evidence of which of it is tests.
type survey struct {
	// proven has the functions that a framework's macros define, or that use the framework.
	proven  map[sourceFunction]bool
	callers map[sourceFunction][]sourceFunction
	// calls has each caller with its callee, to keep those lists free of repeats.
	calls map[[2]sourceFunction]bool
	files map[string]*fileFacts
	// testFolders are those that hold a proven test or a main, within the project.
	testFolders []string
	root        string
}

type fileFacts struct {
	functions []sourceFunction
	// plainTests are named like tests, and take nothing.
	plainTests                 []sourceFunction
	hasMain, hasProof, asserts bool
	isTest                     *bool
}

var (
	// frameworkTest matches what only a framework's macros define.
	frameworkTest = anyOf(
		`::TestBody$`, `::gtest_`, `^gtest_\w+_Eval`, `(^|::)(C_A_T_C_H_|____C_A_T_C_H_|CATCH2_INTERNAL_|_?DOCTEST_ANON_)`, `^init_unit_test(_suite)?$`)
	// frameworkUse matches the functions behind assertions and the registering of tests, which only tests call.
	frameworkUse = anyOf(
		`^Unity(Assert|Fail|Ignore|DefaultTestRun|Begin|TestRunner|Main)`, `^TEST_\w+_(run|GROUP_RUNNER)$`,
		`^_(assert_(true|false|return_code|(u?int|ptr|string|memory|float|double|in|not_in)_\w+)|fail|will_return|expect_(any|check|in|not|value|string|memory|function)\w*|mock|check_expected|cmocka_run_group_tests)$`,
		`^testing::internal::AssertHelper`, `^UtestShell::getCurrent`, `^(CHECK|FAIL)\w*_C_LOCATION$`, `^(ztest_test_fail|z_zassert)`,
		`^(_ck_assert_failed|_mark_point|_tcase_add_test|tcase_(create|fn_start)|suite_create|srunner_create)$`, `^CU_(assertImplementation|add_test|add_suite|register_suites)$`,
		`^greatest_(test_pre|run_suite|init)$`, `^doctest::detail::(ResultBuilder|ExpressionDecomposer)`, `^Catch::AssertionHandler::`,
		`^boost::(test_tools::tt_detail::report_assertion|unit_test::unit_test_log_t::set_checkpoint)`)
	standardAssert = anyOf(`^__(assert(_fail|_func)?|aeabi_assert)$`)
	// Rust's harness calls each test from a closure in it, which passes on the result.
	rustResult     = "test::assert_test_result"
	rustClosure    = anyOf(`::\{\{closure\}\}$`, `::\{closure#\d+\}$`)
	rustTestModule = anyOf(`^<?\w+(::\w+)*::tests?::`)
	rustMain       = anyOf(`^\w+::(main|__cortex_m_rt_main)$`)
)

const greatestState = "greatest_info"

func (p *piece) isMain() bool {
	name := p.name()
	return name == "main" || name == "main.main" || isRust(p.function) && rustMain.MatchString(name)
}

func newSurvey(own []*piece) *survey {
	s := &survey{
		proven: map[sourceFunction]bool{}, files: map[string]*fileFacts{},
		callers: map[sourceFunction][]sourceFunction{}, calls: map[[2]sourceFunction]bool{},
	}
	hasGreatest := map[*program.Object]bool{}
	for _, run := range byFunction(own) {
		f := run[0].function
		if _, known := hasGreatest[f.Object]; !known {
			hasGreatest[f.Object] = slices.ContainsFunc(f.Object.Symbols(), func(s objfile.Symbol) bool { return s.Name == greatestState })
		}
		if s.noteCalls(f); hasGreatest[f.Object] {
			s.noteGreatest(f)
		}
	}
	seen := map[sourceFunction]bool{}
	for _, p := range own {
		s.noteCallers(sourcesOf(p.function, p.Frames))
		f, facts := p.source(), s.factsOf(p.file())
		if p.owner == testFunction || frameworkTest.MatchString(f.name) || isRust(p.function) && rustTestModule.MatchString(f.name) {
			s.proven[f] = true
		}
		facts.hasMain, facts.hasProof = facts.hasMain || p.isMain(), facts.hasProof || s.proven[f]
		if !seen[f] {
			seen[f] = true
			facts.functions = append(facts.functions, f)
			if namedLikeTest.MatchString(f.name) && (len(p.Frames) == 0 || !p.Frames[0].HasParameters) {
				facts.plainTests = append(facts.plainTests, f)
			}
		}
	}
	return s
}

func (s *survey) factsOf(file string) *fileFacts {
	if s.files[file] == nil {
		s.files[file] = &fileFacts{}
	}
	return s.files[file]
}

// noteCallers takes functions of which each is called by the next.
func (s *survey) noteCallers(chain []sourceFunction) {
	for i, callee := range chain[:len(chain)-1] {
		caller := chain[i+1]
		if call := [2]sourceFunction{caller, callee}; caller != callee && !s.calls[call] {
			s.calls[call], s.callers[callee] = true, append(s.callers[callee], caller)
		}
		if strings.HasPrefix(callee.name, rustResult) {
			s.proven[caller], s.proven[sourceFunction{rustClosure.Regexp().ReplaceAllString(caller.name, ""), caller.file}] = true, true
		}
	}
}

func (s *survey) noteCalls(f *program.Function) {
	for _, call := range f.Calls() {
		chain := sourcesOf(f, f.Object.Frames(call.From))
		callee := sourceFunction{name: objfile.Demangle(f.Object.CalleeName(call.Target))}
		if frameworkUse.MatchString(callee.name) {
			s.prove(chain)
		}
		if standardAssert.MatchString(callee.name) {
			s.factsOf(chain[0].file).asserts = true
		}
		if target := f.Object.FunctionAt(call.Target); target != nil && target.Start == call.Target {
			callee = sourceOf(target)
		}
		s.noteCallers([]sourceFunction{callee, chain[0]})
	}
}

// noteUnity finds the functions to which Unity hands its output.
func (s *survey) noteUnity(ofFrameworks []*piece) {
	for _, run := range byFunction(ofFrameworks) {
		if f := run[0].function; isUnity(sourceOf(f)) {
			for _, call := range f.Calls() {
				if target := f.Object.FunctionAt(call.Target); target != nil {
					s.noteCallers([]sourceFunction{sourceOf(target), sourceOf(f)})
				}
			}
		}
	}
}

func isUnity(f sourceFunction) bool { return strings.HasPrefix(f.name, "Unity") }

// servesUnity reports whether nothing but Unity calls a function.
func (s *survey) servesUnity(f sourceFunction) bool {
	return len(s.callers[f]) > 0 && !slices.ContainsFunc(s.callers[f], func(caller sourceFunction) bool { return !isUnity(caller) })
}

func (s *survey) prove(chain []sourceFunction) {
	for _, f := range chain {
		s.proven[f] = true
	}
}

// noteGreatest finds the tests of a framework whose assertions call nothing, but write to its state.
func (s *survey) noteGreatest(f *program.Function) {
	graph := f.Graph()
	for _, referent := range graph.Referents() {
		if referent.Use == program.UseAccess && referent.Names[0] == greatestState {
			s.prove(sourcesOf(f, f.Object.Frames(graph.Instructions[referent.Instruction].Addr)))
		}
	}
}

// anchors returns the files with main or with tests. A package may bring helpers that assert, which do not count.
func (s *survey) anchors() (files []string) {
	for file, facts := range s.files {
		isEntered := slices.ContainsFunc(facts.functions, func(f sourceFunction) bool { return s.proven[f] && !s.hasCallerOutside(f) })
		if facts.hasMain || isEntered || strings.HasSuffix(file, "_test.go") {
			files = append(files, file)
		}
	}
	return files
}

func (s *survey) hasCallerOutside(f sourceFunction) bool {
	return slices.ContainsFunc(s.callers[f], func(caller sourceFunction) bool { return caller.file != f.file })
}
