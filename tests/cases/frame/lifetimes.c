// Objects may share a slot only if their lifetimes never meet.
#include "expect.h"

NOINLINE static void fill(volatile long *p, long value) {
  for (int i = 0; i < 8; i++) p[i] = value;
}

NOINLINE static long scopes(int turns) {
  long outer[8], sum = 0;
  fill(outer, 1);
  for (int i = 0; i < turns; i++) {
    long middle[8];
    fill(middle, 10);
    if (i & 1) {
      long inner[8];
      fill(inner, 100);
      sum += inner[7];
    } else {
      _Alignas(32) long inner[8];
      fill(inner, 1000);
      sum += inner[0] + OPAQUE((uintptr_t)inner) % 32;
    }
    sum += middle[3] + outer[5];
  }
  return sum;
}

void test(void) { EXPECT(scopes(OPAQUE(3)), 2133); }
