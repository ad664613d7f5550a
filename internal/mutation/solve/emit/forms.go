package emit

import (
	"fmt"
	"strings"
)

// Form is a way to write tests: what --emit names.
type Form struct {
	Name string
	// Framework is the campaign's name for it.
	Framework string
	Extension string

	checker
	// includes follow the standard headers. prologue comes ahead of the tests.
	standard           []string
	includes, prologue string
	// In these, NAME stands for a test's name. entry is its line in main, between mainStart and mainEnd.
	opening                   string
	mainStart, entry, mainEnd string
	// runsBackwards says that the last test in the file is the first to run.
	runsBackwards bool
}

// checker has the macros that check. GOT and WANT stand for the two sides. What it lacks is said by holds.
type checker struct {
	holds, integer, unsigned, text, null, notNull string
}

// Vectors is the form that is no C, but files for --call.
var Vectors = &Form{Name: "vectors", Extension: ".csv"}

// Plain is C with no framework.
var Plain = &Form{
	Name: "c", Extension: ".c", checker: checker{holds: "CHECK(CONDITION)"},
	opening: "static void test_NAME(void)", mainStart: "int main(void)\n{", entry: "    test_NAME();", mainEnd: "    return failures != 0;\n}",
}

// Forms are all of them.
var Forms = []*Form{
	Plain,
	{
		Name: "unity", Framework: "Unity", Extension: ".c",
		checker: checker{
			"TEST_ASSERT_TRUE(CONDITION)", "TEST_ASSERT_EQUAL_INT(WANT, GOT)", "TEST_ASSERT_EQUAL_UINT(WANT, GOT)",
			"TEST_ASSERT_EQUAL_STRING(WANT, GOT)", "TEST_ASSERT_NULL(GOT)", "TEST_ASSERT_NOT_NULL(GOT)",
		},
		includes: `#include "unity.h"`, prologue: "void setUp(void) {}\nvoid tearDown(void) {}", opening: "static void test_NAME(void)",
		mainStart: "int main(void)\n{\n    UNITY_BEGIN();", entry: "    RUN_TEST(test_NAME);", mainEnd: "    return UNITY_END();\n}",
	},
	{
		Name: "gtest", Framework: "GoogleTest", Extension: ".cpp",
		checker:  checker{holds: "ASSERT_TRUE(CONDITION)", integer: "ASSERT_EQ(GOT, WANT)", unsigned: "ASSERT_EQ(GOT, WANT)", text: "ASSERT_STREQ(GOT, WANT)"},
		includes: "#include <gtest/gtest.h>", opening: "TEST(Solved, NAME)",
		mainStart: "int main(int argc, char **argv)\n{\n    testing::InitGoogleTest(&argc, argv);", mainEnd: "    return RUN_ALL_TESTS();\n}",
	},
	{
		Name: "cpputest", Framework: "CppUTest", Extension: ".cpp", runsBackwards: true,
		checker:  checker{holds: "CHECK(CONDITION)", integer: "LONGS_EQUAL(WANT, GOT)", unsigned: "UNSIGNED_LONGS_EQUAL(WANT, GOT)", text: "STRCMP_EQUAL(WANT, GOT)"},
		includes: "#include <CppUTest/CommandLineTestRunner.h>\n#include <CppUTest/TestHarness.h>",
		prologue: "TEST_GROUP(Solved)\n{\n    void setup() override { IGNORE_ALL_LEAKS_IN_TEST(); }\n};", opening: "TEST(Solved, NAME)",
		mainStart: "int main(int argc, char **argv)\n{", mainEnd: "    return CommandLineTestRunner::RunAllTests(argc, argv);\n}",
	},
	{
		Name: "cmocka", Framework: "cmocka", Extension: ".c",
		checker: checker{
			"assert_true(CONDITION)", "assert_int_equal(GOT, WANT)", "assert_int_equal(GOT, WANT)",
			"assert_string_equal(GOT, WANT)", "assert_null(GOT)", "assert_non_null(GOT)",
		},
		standard: []string{"setjmp.h", "stdarg.h", "stdint.h"}, includes: "#include <cmocka.h>",
		opening:   "static void test_NAME(void **cmocka_state __attribute__((unused)))",
		mainStart: "int main(void)\n{\n    const struct CMUnitTest tests[] = {", entry: "        cmocka_unit_test(test_NAME),",
		mainEnd: "    };\n    return cmocka_run_group_tests(tests, NULL, NULL) != 0;\n}",
	},
	Vectors,
}

func (f *Form) isCxx() bool { return f.Extension == ".cpp" }

// FindForm takes a name in any letter case.
func FindForm(name string) (*Form, error) {
	var names []string
	for _, form := range Forms {
		if strings.EqualFold(form.Name, name) {
			return form, nil
		}
		names = append(names, form.Name)
	}
	return nil, fmt.Errorf("--emit %q is unknown; use one of %s", name, strings.Join(names, ", "))
}

// The plain form's check. Firmware that has no printf only counts.
const (
	printingCheck = `static int failures;

#define CHECK(claim) \
    do { \
        if (!(claim)) { \
            printf("%s:%d: failed: %s\n", __FILE__, __LINE__, #claim); \
            failures++; \
            return; \
        } \
    } while (0)`
	silentCheck = `static int failures;

#define CHECK(claim) \
    do { \
        if (!(claim)) { \
            failures++; \
            return; \
        } \
    } while (0)`
)

var checkerAlone = &checker{holds: "CHECK_ALONE(CONDITION)"}

const isolation = `/* The code keeps state that no call resets. So a test that changes it runs in a process of its own. */
static int passes_alone(void (*test)(void))
{
    int status = 1;
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        test();
        _exit(0);
    }
    return child > 0 && waitpid(child, &status, 0) == child && status == 0;
}

#define CHECK_ALONE(claim) \
    do { \
        if (!(claim)) { \
            fprintf(stderr, "%s:%d: failed: %s\n", __FILE__, __LINE__, #claim); \
            _exit(1); \
        } \
    } while (0)`
