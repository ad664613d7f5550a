/* Each comment says how the line's constant is changed. */
typedef float real;
struct loop { real gain, history[2][2]; double total; int count; float *next; } state;
#define GAIN 0.25f
#define FUNCTION __attribute__((weak))

FUNCTION void take(double value) { state.total = value; }
FUNCTION void tenth(void) { state.gain = 0.1f; } /* 0.1 behaves as 0.2 */
FUNCTION void hundred(void) { state.gain = 100; } /* 100 behaves as 200 */
FUNCTION void named(void) { state.gain = GAIN; } /* `GAIN` (0.25) behaves as 0.5 */
FUNCTION void wide(void) { state.total = 32; } /* 32 behaves as 64 */
FUNCTION void wide_tenth(void) { state.total = -0.1; } /* -0.1 behaves as -0.2 */
FUNCTION void argument(void) { take(0.3); } /* 0.3 behaves as 0.6 */
FUNCTION double result(void) { return 2.5; } /* 2.5 behaves as 5 */
FUNCTION double scaled(double x) { return x * (-2147483647 - 1); } /* `-2147483647 - 1` (-2.147483648e+09) behaves as -4.294967296e+09 */
FUNCTION void zero(struct loop *l) { l->history[1][0] = 0; } /* 0 behaves as 2 */
FUNCTION void wide_zero(double *out) { *out = 0; } /* 0 behaves as 2 */
FUNCTION void whole_zero(struct loop *l) { l->count = 0; } /* 0 behaves as 1 */
FUNCTION void no_pointer(struct loop *l) { l->next = 0; } /* 0 behaves as 1 */
FUNCTION void shadow(int *gain) { *gain = 0; } /* 0 behaves as 1 */

int main(void) { return 0; }
