/* Tests in a harness with Unity's entry points and lines. It never flushes its output. */
#include <stdio.h>

void meter_start(int fine);
int meter_scaled(int value), meter_first(const int *values), meter_digits(unsigned value), meter_limit(int value), meter_square(int value);

static int tests, failures, failed;
#define CHECK(condition) (failed |= !(condition))
#define RUN(test) UnityDefaultTestRun(test, #test, __LINE__)

__attribute__((noinline)) void UnityDefaultTestRun(void (*test)(void), const char *name, int line) {
	failed = 0;
	test();
	printf("test_meter.c:%d:%s:%s\n", line, name, failed ? "FAIL" : "PASS");
	tests++;
	failures += failed;
}

__attribute__((noinline)) int UnityEnd(void) {
	printf("%d Tests %d Failures 0 Ignored\n", tests, failures);
	return failures;
}

static void first_of_nothing(void) { CHECK(meter_first(NULL) == -1); }
static void first_of_nothing_again(void) { CHECK(meter_first(NULL) < 0); }
static void first_of_some(void) { CHECK(meter_first((int[]){4, 5}) == 4); }
static void digits_of_zero(void) { CHECK(meter_digits(0) == 0); }
static void digits_of_many(void) { CHECK(meter_digits(123) == 3); }
static void scales_one(void) { CHECK(meter_scaled(1) == 10); }
static void scales_zero(void) { CHECK(meter_scaled(0) == 0); }
static void scales_two(void) { CHECK(meter_scaled(2) == 20); }
static void square_of_two(void) { CHECK(meter_square(2) == 4); }
static void square_of_three(void) { CHECK(meter_square(3) == 9); }
static void limit_unchecked(void) { meter_limit(500); }
static void adds(void) { CHECK(tests + 1 > tests); }

int main(void) {
#ifdef OWN_BUFFER
	setvbuf(stdout, NULL, _IOFBF, BUFSIZ);
#endif
	meter_start(1);
	RUN(first_of_nothing);
	RUN(first_of_nothing_again);
	RUN(first_of_some);
	RUN(digits_of_zero);
	RUN(digits_of_many);
	RUN(scales_one);
	RUN(scales_zero);
	RUN(scales_two);
	RUN(square_of_two);
	RUN(square_of_three);
	RUN(limit_unchecked);
	RUN(adds);
	return UnityEnd();
}
