// A threaded interpreter, whose state lives in phis and across calls, and a table of label differences.
// LINK: pie fixed
#include "expect.h"

enum { ADD, SWAP, HALVE, CALL, LOOP, STOP };

NOINLINE static long twice(long x) { return OPAQUE(x) * 2; }

NOINLINE static long interpret(const char *code, int turns) {
  static void *const handlers[] = {&&add, &&swap, &&halve, &&call, &&loop, &&stop};
  const char *pc = code;
  long a = 0, b = 1, t;
  double scale = 4096;
  goto *handlers[*pc++];
add: a += b; goto *handlers[*pc++];
swap: t = a, a = b, b = t; goto *handlers[*pc++];
halve: scale /= 2; goto *handlers[*pc++];
call: a = twice(a); goto *handlers[*pc++];
loop: if (--turns) pc = code; goto *handlers[*pc++];
stop: return a * 10000 + b * 10 + (long)scale;
}

NOINLINE static int relative(int which) {
  static const int offsets[] = {&&zero - &&zero, &&one - &&zero, &&two - &&zero};
  int r = 1;
  goto *(&&zero + offsets[which]);
zero: r += 10;
one: r *= 3;
two: return r;
}

void test(void) {
  EXPECT(interpret((char[]){ADD, SWAP, HALVE, LOOP, CALL, STOP}, OPAQUE(10)), 1100894);
  EXPECT(interpret((char[]){STOP}, 1), 4106);
  EXPECT(relative(OPAQUE(0)), 33), EXPECT(relative(OPAQUE(1)), 3), EXPECT(relative(OPAQUE(2)), 1);
}
