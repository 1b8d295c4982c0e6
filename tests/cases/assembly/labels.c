// Local labels, `asm goto`, and branches of the function's own that cross a long statement.
// TARGETS: aarch64
#include "expect.h"

static inline __attribute__((always_inline)) int count_down(int from) {
  int turns = 0;
  asm("b 2f; .p2align 4; 1: add %w1, %w1, #1; 2: subs %w0, %w0, #3; b.gt 1b; b .Lend%=; brk #1; .Lend%=:"
      : "+r"(from), "+r"(turns) : : "cc");
  return turns;
}

NOINLINE static int classify(int64_t value) {
  int64_t doubled;
  asm goto("add %0, %1, %1; tbnz %1, #63, %l[negative]; cbz %1, %l[zero]" : "=&r"(doubled) : "r"(value) : : negative, zero);
  return doubled;
negative:
  return doubled - 100;
zero:
  return 1000;
}

NOINLINE static int far(int skip) {
  int sum = 0;
  if (skip & 4) asm volatile(".rept 9000; add %w0, %w0, #1; .endr" : "+r"(sum));
  return sum;
}

void test(void) {
  EXPECT(count_down(OPAQUE(10)) * 10 + count_down(OPAQUE(4)), 31);
  EXPECT(classify(OPAQUE(4)), 8);
  EXPECT(classify(OPAQUE(-4)), -108);
  EXPECT(classify(OPAQUE(0)), 1000);
  EXPECT(far(OPAQUE(4)), 9000);
  EXPECT(far(OPAQUE(3)), 0);
}
