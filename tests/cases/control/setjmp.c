// Values from before a setjmp survive the longjmp, though they look dead on the way to it.
#include "expect.h"

#include <setjmp.h>

static jmp_buf landing;
static volatile long cells[32];

NOINLINE static void dive(int depth, int value) {
  if (depth == 0) longjmp(landing, value);
  dive(depth - 1, value);
  cells[0] = -1;
}

NOINLINE static void maybe_jump(void) {
  if (OPAQUE(1)) dive(5, 1);
}

#define EACH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define BEFORE(n) long before##n = cells[n];
#define AFTER(n) long after##n = cells[n + 16];
#define ADD_BEFORE(n) +before##n * n
#define STORE_AFTER(n) cells[n] = after##n;

NOINLINE static long spilled(void) {
  EACH(BEFORE)
  if (setjmp(landing)) return 0 EACH(ADD_BEFORE);
  EACH(AFTER)
  maybe_jump();
  EACH(STORE_AFTER)
  return -1;
}

NOINLINE static int retries(int size) {
  volatile int turns = 0;
  volatile char buffer[size];
  buffer[size - 1] = 40;
  if (setjmp(landing) < 3) dive(3, ++turns);
  return turns + buffer[size - 1];
}

void test(void) {
  for (int i = 0; i < 32; i++) cells[i] = i;
  EXPECT(spilled(), 1240);
  EXPECT(retries(OPAQUE(100)), 43);
}
