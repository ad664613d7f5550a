// A function named same_* has a mutant that is proved equivalent. One named apart_* is much like it, but none
// of its mutants on the lines marked "!" is equivalent, so none may be proved.
#include <setjmp.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "device.h"

struct pid { int32_t integral, limit; bool on; struct pid *next; };
struct port { volatile int32_t level; int32_t spare; };

int32_t plain;
volatile int32_t shared;
const uint8_t steps[4] = {1, 2, 3, 0};
const volatile int32_t calibrated = 5;
void (*hook)(int32_t *);
jmp_buf recovery;
extern const int32_t configured;
int32_t read_sensor(void);

__attribute__((noinline)) int32_t limited(int32_t x) { return x & 63; }

int32_t same_product(int32_t x, int32_t y, int32_t most) {
  if (x > most)
    x = most;
  return x * y / (y | 1);
}

float same_float(float x, float gain) {
  if (x > 8.5f)
    x = x < 2.0f ? gain : 8.5f;
  return x * gain;
}

float apart_signed_zero(float x) {
  if (x < 0.0f) // !
    x = 0.0f;
  return x;
}

void same_global(void) {
  if (plain > 100)
    plain = 100;
}

void apart_volatile_global(void) {
  if (shared > 100) // !
    shared = 100;
}

void same_field(struct pid *p) {
  if (p->integral > p->limit)
    p->integral = p->limit;
}

void same_plain_field(struct port *p) {
  if (p->spare > 100)
    p->spare = 100;
}

void apart_volatile_field(struct port *p) {
  if (p->level > 100) // !
    p->level = 100;
}

void apart_volatile_cast(int32_t *p) {
  if (PEEK(p) > 100) // !
    PEEK(p) = 100;
}

void apart_volatile_copy(int32_t *p) {
  register_t32 *r = p;
  if (*r > 100) // !
    *r = 100;
}

void apart_device(void) {
  if (PEEK(0x40001000) > 100) // !
    PEEK(0x40001000) = 100;
}

int32_t apart_two_reads(void) {
  int32_t first = shared;
  if (first != shared) // !
    return 7;
  return 0;
}

int32_t apart_volatile_local(void) {
  volatile int32_t level = 5;
  if (level > 3) // !
    return 7;
  return 0;
}

int32_t same_constant(int32_t x) {
  if (steps[x & 3] > 9)
    return 7;
  return x;
}

int32_t apart_outside_table(int32_t x) {
  if (steps[x & 7] > 9) // !
    return 7;
  return x;
}

int32_t apart_volatile_constant(int32_t x) {
  if (calibrated > 9) // !
    return 7;
  return x;
}

int32_t apart_null(const int32_t *p) {
  if (p == NULL) // !
    return 0;
  return *p & plain & ~plain;
}

void apart_alias(int32_t *p, int32_t *q) {
  *p = 1; // !
  plain = *q;
  *p = 2;
}

void same_bool(struct pid *p) {
  if (!p->on)
    p->on = true;
}

int32_t same_in_loop(const struct pid *p) {
  int32_t most = 0;
  for (; p != NULL; p = p->next)
    if (p->limit > most)
      most = p->limit;
  return most;
}

int32_t apart_late_in_loop(int32_t count) {
  int32_t sum = 0;
  for (int32_t i = 0; i < count; i++)
    if (i == 100000) // !
      sum += plain;
  return sum;
}

int32_t same_bounded_loop(uint8_t x) {
  int32_t ones = 0;
  for (; x != 0; x >>= 1)
    ones += x & 1;
  if (ones > 20)
    return -1;
  return ones;
}

int32_t apart_endless(uint32_t x) {
  while (x > 5) // !
    x -= plain;
  return 0;
}

void apart_last_words(void) {
  plain = 3; // !
  for (;;)
    ;
}

void apart_delay(void) {
  for (int32_t i = 0; i < 20; i++) // !
    __asm__ volatile("nop");
}

int32_t apart_stand_in(int32_t x) {
  if (read_sensor() > 9) // !
    return 7;
  if (configured > 9) // !
    return 8;
  return x;
}

void same_before_call(int32_t x, int32_t most) {
  if (x > most)
    x = most;
  srand(x);
}

void same_free(void *p) {
  if (p != NULL)
    free(p);
}

int32_t same_by_callee(int32_t x) {
  x = limited(x);
  if (x > 99)
    return 0;
  return x + 3;
}

void apart_seen_by_callee(void) {
  plain = 1; // !
  hook(NULL);
  plain = 2;
}

int32_t apart_changed_by_callee(void) {
  int32_t local = 5; // !
  hook(&local);
  if (local > 9) // !
    return 7;
  return 0;
}

int32_t same_beside_lent(int32_t x) {
  int32_t lent = x, unused = 5;
  hook(&lent);
  unused = lent;
  return unused;
}

int32_t apart_end_pointer(int32_t x) {
  int32_t before = x, pair[2] = {x, 5}, after = x; // !
  hook(pair + 2);
  return before ^ after;
}

int32_t apart_kept_pointer(void) {
  int32_t local;
  hook(&local);
  local = 5; // !
  hook(NULL);
  if (local > 9) // !
    return 7;
  return 0;
}

void apart_stack_argument(void (*many)(int, int, int, int, int, int, int, int, int)) {
  many(1, 2, 3, 4, 5, 6, 7, 8, 9); // !
  many(1, 2, 3, 4, 5, 6, 7, 8, 9); // !
}

int32_t apart_long_jump(void) {
  volatile int32_t stage = 0;
  if (setjmp(recovery))
    return stage;
  stage = 1; // !
  hook(NULL);
  return 0;
}

int32_t apart_recursion(uint32_t n) {
  if (n > 1000000) // !
    return 1;
  return n ? 3 * apart_recursion(n - 1) + plain : 2;
}

static int32_t same_by_callers(int32_t x) {
  if (x > 99)
    return 0;
  return x + 3;
}

int32_t small(int32_t x) { return same_by_callers(x & 63) + same_by_callers(7); }

static int32_t same_never_null(const int32_t *p, int32_t depth) {
  if (p == NULL)
    return 0;
  return depth > 0 ? same_never_null(p, depth - 1) * 3 : *p;
}

static int32_t hand_on(const int32_t *p, int32_t depth) { return same_never_null(p, depth) + 1; }
int32_t local(int32_t x) { return hand_on(&x, x); }

static int32_t apart_null_by_recursion(const struct pid *p) {
  if (p == NULL) // !
    return 0;
  return apart_null_by_recursion(p->next) * 3 + p->limit;
}

int32_t checked(const struct pid *p) { return p ? apart_null_by_recursion(p) : 1; }

static int32_t apart_one_caller(int32_t x) {
  if (x > 99) // !
    return 0;
  return x + 3;
}

int32_t narrow(int32_t x) { return apart_one_caller(x & 63); }
int32_t wide(int32_t x) { return apart_one_caller(x); }

static int32_t apart_pointed_to(int32_t x) {
  if (x > 99) // !
    return 0;
  return x + 4;
}

#define HANDLER(name) apart_##name
int32_t direct(int32_t x) { return apart_pointed_to(x & 63); }
void *indirect(void) { return HANDLER(pointed_to); }
