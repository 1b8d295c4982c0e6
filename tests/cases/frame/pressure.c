// More live integers, doubles and vectors than there are registers, across calls that overwrite all they may.
// PEER: object
#include "expect.h"

void scramble(void);

#ifdef PEER
// Of v8 to v15, a callee keeps only the lower halves.
__asm__(".text\n.globl scramble\n.type scramble, %function\nscramble:\n"
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18\n mov x\\n, -77\n.endr\n"
        ".irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n movi v\\n\\().16b, 77\n.endr\n"
        ".irp n, 8,9,10,11,12,13,14,15\n mov v\\n\\().d[1], x0\n.endr\n"
        " cmp x0, x0\n ret\n");
#else
typedef int v4 __attribute__((vector_size(16)));

#define FEW(X) X(0, 1) X(1, 2) X(2, 3) X(3, 0)
#define MANY(X) X(0, 1) X(1, 2) X(2, 3) X(3, 4) X(4, 5) X(5, 6) X(6, 7) X(7, 8) X(8, 9) X(9, 10) X(10, 11) X(11, 12) \
  X(12, 13) X(13, 14) X(14, 15) X(15, 16) X(16, 17) X(17, 18) X(18, 19) X(19, 20) X(20, 21) X(21, 22) X(22, 23) \
  X(23, 24) X(24, 25) X(25, 26) X(26, 27) X(27, 28) X(28, 29) X(29, 30) X(30, 31) X(31, 32) X(32, 33) X(33, 0)

#define LOAD(n, next) __typeof__(seed) x##n = cells[n];
#define STEP(n, next) x##n += x##next;
#define STORE(n, next) cells[n] = x##n;

// The same sums, once in variables and once in memory.
#define DEFINE(name, T, EACH, count, ...) \
  NOINLINE static void name(int turns, int call_mask) { \
    T seed = __VA_ARGS__; \
    volatile T cells[count], model[count]; \
    for (int i = 0; i < count; i++) model[i] = cells[i] = seed * (short)(i + 1); \
    EACH(LOAD) \
    for (int turn = 0; turn < turns; turn++) { \
      if (call_mask >> turn & 1) scramble(); \
      EACH(STEP) \
    } \
    EACH(STORE) \
    for (int i = 0; i < turns * count; i++) model[i % count] += model[(i + 1) % count]; \
    for (int i = 0; i < count; i++) EXPECT_SAME(cells[i], model[i]); \
  }

DEFINE(longs, long, MANY, 34, 0x100000003)
DEFINE(ints, int, MANY, 34, -7)
DEFINE(doubles, double, MANY, 34, 0.1)
DEFINE(floats, float, MANY, 34, 0.3f)
DEFINE(vectors, v4, MANY, 34, {1, -2, 3, -4})
DEFINE(few_vectors, v4, FEW, 4, {1, -2, 3, -4})
DEFINE(few_quads, long double, FEW, 4, 1.0L / 3)

void test(void) {
  for (int mask = 0; mask < 8; mask++) {
    int turns = OPAQUE(3);
    longs(turns, mask), ints(turns, mask), doubles(turns, mask), floats(turns, mask), vectors(turns, mask);
    few_vectors(turns, mask), few_quads(turns, mask);
  }
}
#endif
