// The unwinder walks through every kind of frame, and finds the registers that each has saved.
// PEER: object
// LINK: pie assembly
// CLANG: -fasynchronous-unwind-tables -fomit-frame-pointer
#include "expect.h"

#include <unwind.h>

long trace(long);
long early_exit(long), dynamic(long), realigned(long), large(long), two_exits(long);

#ifdef PEER
static long (*const chain[])(long) = {trace, two_exits, large, realigned, dynamic, early_exit};
static unsigned depth;

static _Unwind_Reason_Code visit(struct _Unwind_Context *context, void *unused) {
  if (depth < 6) {
    EXPECT(_Unwind_GetRegionStart(context), chain[depth++]);
    return _URC_NO_REASON;
  }
  // Once past the chain, the outermost caller of `test` has each callee-saved register at minus its number.
  if (++depth < 8) return _URC_NO_REASON;
  for (int x = 19; x <= 28; x++) EXPECT(_Unwind_GetGR(context, x), -x);
  for (int d = 8; d <= 15; d++) EXPECT(_Unwind_GetGR(context, 64 + d), -d);
  return _URC_END_OF_STACK;
}

long trace(long x) {
  depth = 0;
  _Unwind_Backtrace(visit, 0);
  EXPECT(depth, 8);
  return x;
}
#else
NOINLINE long two_exits(long x) {
  long kept = OPAQUE(x);
  if (OPAQUE(x) & 1) return trace(x) + kept;
  return trace(-x) * kept;
}

NOINLINE long large(long x) {
  volatile char buffer[70000];
  buffer[x] = 1;
  return two_exits(x) + buffer[x];
}

NOINLINE long realigned(long x) {
  _Alignas(256) volatile char buffer[8] = {2};
  double a = OPAQUE(1.0), b = OPAQUE(2.0), c = OPAQUE(3.0);
  return (large(x) * a + b) - c + buffer[0];
}

NOINLINE long dynamic(long x) {
  volatile char buffer[x];
  buffer[0] = 3;
  return realigned(x) + buffer[0];
}

NOINLINE long early_exit(long x) {
  if (__builtin_expect(x == 0, 1)) return -1;
  long a = OPAQUE(1), b = OPAQUE(2), c = OPAQUE(3), r = dynamic(x);
  return (r * a + b) * c;
}

void test(void) {
  EXPECT(early_exit(OPAQUE(0)), -1);
  EXPECT(early_exit(OPAQUE(5)), 51);
  EXPECT(early_exit(OPAQUE(4)), -27);
  __asm__ volatile("");
}
#endif
