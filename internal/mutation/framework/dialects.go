package framework

const (
	googleName = `([^\s,]+[./][^\s,]+)`
	unityName  = `\d[:) ]+([A-Za-z_]\w*(?:\(.*?\))?)`
	tapName    = `(?: -)? ?(?:\S+:\S+:\b)?(.*?)(?:: .*| #.*)?$`
	ztestEnd   = ` - (\w[\w./]*)(?: in [\d.]+ seconds|\.)?$`
)

var (
	doctestSymbols = []string{"_ZN7doctest7Context3runEv"}
	catchSymbols   = []string{"_ZN5Catch7Session3runEv"}
	checkSymbols   = []string{"srunner_run", "srunner_run_all"}
	cunitSymbols   = []string{"CU_initialize_registry"}
)

var dialects = [...]*dialect{
	{
		name: "GoogleTest", symbols: []string{"_ZN7testing8UnitTest3RunEv"}, library: "libgtest", nests: true,
		rules: []rule{
			says(testStarts, "[ RUN ", `\[ RUN      \] `+googleName+`$`),
			says(testEnds, "OK ] ", `\[       OK \] `+googleName),
			says(testEnds, "SKIPPED ] ", `\[  SKIPPED \] `+googleName),
			says(suitePasses, "[  PASSED", `\[  PASSED  \] (\d+) tests?\.$`),
			says(suiteFails, "[  FAILED", `\[  FAILED  \] (?:\d+ tests?, listed below|\S+: SetUpTestSuite or)`),
			says(testFails, "[  FAILED", `\[  FAILED  \] `+googleName),
			says(assertion, ": Failure", `(\S+:\d+|unknown file): Failure$`),
		},
	},
	{
		name: "cmocka", symbols: []string{"_cmocka_run_group_tests"}, library: "libcmocka", nests: true,
		rules: []rule{
			says(testStarts, "[ RUN ", `\[ RUN      \] (.+)`),
			says(testEnds, "OK ] ", `\[       OK \] (.+)`),
			says(testEnds, "SKIPPED ] ", `\[  SKIPPED \] (.+)`),
			says(suitePasses, "[  PASSED", `\[  PASSED  \] (\d+) test\(s\)\.$`),
			says(suiteFails, "[  FAILED", `\[  FAILED  \] (?:.*\d+ test\(s\), listed below|GROUP (?:SETUP|TEARDOWN)$)`),
			says(testFails, "[  FAILED", `\[  FAILED  \] ([^-].*)`),
			says(testFails, "[  ERROR", `\[  ERROR   \] ([^-].*)`),
			says(assertion, "[   LINE", `\[   LINE   \] --- (\S+:\d+): error`),
		},
	},
	{
		name: "CppUTest", symbols: []string{"_ZN12TestRegistry11runAllTestsER10TestResult"}, library: "libCppUTest",
		rules: []rule{
			says(suitePasses, "OK (", `OK \(\d+ tests, (\d+) ran, \d+ checks`),
			says(suiteFails, "Errors (", `Errors \((?:\d+ failures|ran nothing), \d+ tests`),
			says(testMayFail, "##teamcity[", `##teamcity\[testFailed name='(\w+)'`),
			says(testFails, "Failure in", `: error: Failure in (\w*TEST\(\w+, \w+\))`),
		},
	},
	{
		name: "Unity", symbols: []string{"UnityBegin", "UnityEnd"}, library: "libunity.",
		rules: []rule{
			says(suitePasses, " Tests ", `(\d+) Tests 0 Failures (\d+) Ignored`),
			says(suiteFails, " Tests ", `\d Tests \d+ Failures \d+ Ignored`),
			// With -v, the fixture add-on names a test first, and leaves the name out of its failure.
			says(heading, "TEST(", `(TEST\(\w+, \w+\))`),
			says(testFails, "::FAIL", `\d::FAIL(?::| \(|$)`),
			says(testFails, ":FAIL", unityName+`:FAIL(?::| \(|$)`),
			says(testEnds, ":PASS", unityName+`:PASS(?: \(|$)`),
			says(testEnds, ":IGNORE", unityName+`:IGNORE(?::| \(|$)`),
		},
	},
	{
		name: "ztest", symbols: []string{"ztest_test_fail", "z_ztest_run_test_suite", "ztest_run_all"}, neverExits: true,
		rules: []rule{
			says(suitePasses, "PROJECT EXECUTION", `PROJECT EXECUTION SUCCESSFUL$`),
			says(suiteFails, "PROJECT EXECUTION", `PROJECT EXECUTION FAILED$`),
			says(testStarts, "START - ", `START - (\w[\w./]*)$`),
			says(testStarts, "starting test - ", `starting test - (\w[\w./]*)$`),
			says(testEnds, "PASS - ", `PASS`+ztestEnd),
			says(testEnds, "SKIP - ", `SKIP`+ztestEnd),
			says(testFails, "FAIL - ", `FAIL`+ztestEnd),
			says(testFails, " - FAIL - [", ` - FAIL - \[(\S+)\] duration`),
			says(assertion, "Assertion failed", `Assertion failed at (\S+:\d+)`),
		},
	},
	{
		name: "doctest", symbols: doctestSymbols,
		rules: []rule{
			says(suitePasses, "[doctest] test", `\[doctest\] test cases: +(\d+) \| +\d+ passed \| +0 failed`),
			says(suiteFails, "[doctest] ", `\[doctest\] (?:test cases: |Status: FAILURE)`),
			says(heading, "TEST CASE:  ", `^TEST CASE:  (.+)`),
			says(heading, "  Scenario: ", `^  (Scenario: .+)`),
			says(testMayFail, "ERROR: ", `\d\)?: (?:FATAL )?ERROR: `),
			says(testMayFail, "Marking it as failed", `Marking it as failed!$`),
			says(testMayFail, "exceeded time limit", `^Test case exceeded time limit`),
			says(testEnds, "it as not failed", `arking it as not failed!?$`),
		},
	},
	{
		name: "Catch2", symbols: catchSymbols, library: "libCatch2", tags: []string{"[!mayfail]", "[!shouldfail]"},
		rules: []rule{
			says(suitePasses, "All tests passed", `All tests passed \(\d+ assertions? in (\d+) test cases?\)`),
			says(suiteFails, "test cases: ", `(?:^|\S)test cases: .*\| +[1-9]\d* failed(?: \||$)`),
			says(suitePasses, "test cases: ", `(?:^|\S)test cases: +(\d+) \|`),
			says(noTests, "No tests ran", `^No tests ran\.?$`),
			says(ruler, "--", `-{79}$`),
			says(testFailsUnlessTagged, ": FAILED:", `\d\)?: FAILED:$`),
			// The compact reporter names no tests.
			says(suitePasses, "Passed ", `Passed (?:all |both )?(\d+) test cases? (?:with (?:all |both )?\d+ assertions?|\(no assertions\))\.$`),
			says(suiteFails, "Failed ", `Failed (?:all |both )?\d+ test cases?, failed (?:all |both )?\d+ assertions?\.$`),
			says(testFailsUnlessTagged, ": failed: ", `(\S+:\d+): failed: `),
			// In its TAP, a failure that is allowed looks like any other. The exit status tells.
			says(suitePasses, "# rng-seed: ", `^# rng-seed: \d+$`),
			says(heading, "# ", `^# (.+)`),
			says(testMayFail, "not ok ", `^not ok \d+ - `),
		},
	},
	{
		name: "Boost.Test", symbols: []string{"_ZN5boost9unit_test9framework3runE*"}, library: "libboost_unit_test_framework",
		rules: []rule{
			says(suitePasses, "*** No errors", `\*\*\* No errors detected$`),
			says(suitePasses, "Test module ", `^Test module ".*" has passed`),
			says(suiteWillFail, " detected", `\*\*\* (?:\d+ failures? (?:is|are)|Errors were) detected`),
			says(suiteWillFail, "Test module ", `^Test module ".*" (?:has failed|has timed out|was aborted)`),
			says(testMayFail, `error: in "`, `\): (?:fatal )?error: in "(.+?)": `),
			says(culprit, "- test case: ", `^- test case: (.+)`),
		},
	},
	{
		name: "Check", symbols: checkSymbols, library: "libcheck.",
		rules: []rule{
			says(suitePasses, "%: Checks: ", `%: Checks: (\d+), Failures: 0, Errors: 0$`),
			says(suiteWillFail, "%: Checks: ", `%: Checks: \d+, Failures: \d+, Errors: \d+$`),
			says(culprit, "F:", `:\d+:F:.*?:(\w+):\d+: `),
			says(culprit, "E:", `:\d+:E:.*?:(\w+):\d+: `),
		},
	},
	{
		name: "CUnit", symbols: cunitSymbols, library: "libcunit.",
		rules: []rule{
			says(suiteFails, " suites ", `^ +suites +\d+ +\d+ +n/a +[1-9]`),
			says(suitePasses, " tests ", `^ {15}tests +\d+ +(\d+) +\d+ +0(?: +\d+)?$`),
			says(suiteFails, " tests ", `^ {15}tests(?: +\d+){4,5}$`),
			says(testFails, " had failures:", `^Suite .*, Test (.+) had failures:$`),
			says(heading, "  Test: ", `^  Test: (.+?) \.\.\.`),
			says(testMayFail, "FAILED", `FAILED$`),
		},
	},
	{
		name: "greatest", symbols: []string{"greatest_info"},
		rules: []rule{
			says(suitePasses, "Pass: ", `^Pass: (\d+), fail: 0, skip: \d+\.$`),
			says(suiteFails, "Pass: ", `^Pass: \d+, fail: \d+, skip: \d+\.$`),
			says(testFails, "FAIL ", `FAIL (\w+): .*\(\S+:\d+\)(?: \(\d+ ticks, [\d.]+ sec\))?$`),
		},
	},
	{
		name: "Rust's test harness", symbols: []string{"4test16test_main_static*"}, library: "libtest-",
		rules: []rule{
			says(suitePasses, "test result: ", `test result: ok\. (\d+) passed; 0 failed;`),
			says(suiteFails, "test result: ", `test result: FAILED\. \d+ passed;`),
			says(heading, "test ", `^test (\S+)(?: - should panic)? \.\.\.`),
			says(testFails, "... FAILED", `^test \S+(?: - should panic)? \.\.\. FAILED$`),
			says(testMayFail, "FAILED", `^(?:(\S+) --- FAILED)$|FAILED$`),
			says(testMayFail, " stdout ----", `^---- (\S+) stdout ----$`),
		},
	},
	{
		name: "Go's testing package", symbols: []string{"testing.(*M).Run"}, vague: true,
		rules: []rule{
			says(noTests, "no tests to run", `testing: warning: no tests to run$`),
			says(suitePasses, "PASS", `PASS$`),
			says(testFails, "--- FAIL: ", `--- FAIL: (\S+) \([\d.]+s\)$`),
			says(testMayFail, ".Test", `^\S+\.(Test\w*)[.\w]*\(.*\)$`), // in the trace of a fatal error
		},
	},
	{
		name: "doctest", symbols: doctestSymbols, report: true, xml: true,
		rules: []rule{
			says(testStarts, "<TestCase ", `<TestCase name="([^"]*)"`),
			says(testEnds, "test_case_success=", `test_case_success="true"`),
			says(testFails, "test_case_success=", `test_case_success="false"`),
			says(suitePasses, "<OverallResultsTestCases ", `<OverallResultsTestCases successes="(\d+)" failures="0"`),
			says(suiteFails, "<OverallResultsTestCases ", `<OverallResultsTestCases `),
		},
	},
	{
		name: "Catch2", symbols: catchSymbols, library: "libCatch2", report: true, xml: true,
		rules: []rule{
			says(testStarts, "<TestCase ", `<TestCase name="([^"]*)"`),
			says(testEnds, "<OverallResult ", `<OverallResult success="true"`),
			says(testFails, "<OverallResult ", `<OverallResult success="false"`),
			says(suitePasses, "</Catch", `</Catch(?:2TestRun)?>`),
			says(suiteFails, "<OverallResultsCases ", `<OverallResultsCases successes="\d+" failures="[1-9]`),
		},
	},
	{
		name: "Check", symbols: checkSymbols, library: "libcheck.", report: true, xml: true,
		rules: []rule{
			says(suiteWillFail, "<test result=", `<test result="(?:failure|error)">$`),
			says(culprit, "<id>", `<id>(.+)</id>$`),
			says(suitePasses, "</suite>", `^  </suite>$`),
		},
	},
	{
		name: "CUnit", symbols: cunitSymbols, library: "libcunit.", report: true, xml: true,
		rules: []rule{
			says(suiteWillFail, "<CUNIT_RUN_", `<CUNIT_RUN_(?:TEST|SUITE)_FAILURE>`),
			says(culprit, "<TEST_NAME>", `<TEST_NAME> (.+) </TEST_NAME>`),
			says(suitePasses, "</CUNIT_RUN_SUMMARY>", `</CUNIT_RUN_SUMMARY>`),
		},
	},
	{
		name: "JUnit", report: true, xml: true,
		rules: []rule{
			// doctest counts warnings and allowed failures too, so there the exit status tells.
			says(nothing, "doctest_version=", `<testsuite `),
			says(nothing, `type="WARN`, `<failure `),
			says(suiteWillFail, "<testsuite ", `<testsuite .*\b(?:failures|errors)="[1-9]`),
			says(heading, "<testcase ", `<testcase (?:[^>]* )?name="([^"]*)"`),
			says(testMayFail, "<failure", `<failure\b`),
			says(testMayFail, "<error", `<error\b`),
			says(suitePasses, "</testsuite>", `</testsuite>`),
		},
	},
	{
		name: "TAP", report: true, plans: true,
		rules: []rule{
			says(plan, "..", `^1\.\.(\d+)(?: #.*)?$`),
			says(testEnds, "not ok", `not ok\b.*# (?i:SKIP|TODO)`),
			says(testFails, "not ok", `(?:^not ok \d+\b|not ok \d+ -)`+tapName),
			says(testEnds, "ok", `(?:^ok \d+\b|ok \d+ -)`+tapName),
		},
	},
}
