// Dividing by a constant gives what the divide instruction gives, next to every multiple that matters.
#include "expect.h"

#define DIVISORS(X, T) \
  X(T, 1) X(T, 2) X(T, 3) X(T, 5) X(T, 6) X(T, 7) X(T, 10) X(T, 14) X(T, 64) X(T, 127) X(T, 641) X(T, 4096) \
  X(T, 86400) X(T, 1000000007) X(T, 0x7fffffff) X(T, 0x80000000) X(T, 0x100000001) X(T, 0x7fffffffffffffff) \
  X(T, 0x8000000000000000) X(T, -2) X(T, -3) X(T, -7) X(T, -16) X(T, -1000)

#define CASE(T, d) \
  if ((T)(d) != 0 && (T)(d) != (T)-1) { \
    T divisor = (T)(d) ?: 1; \
    for (int i = 0; i < 48; i++) { \
      T x = dividend(i, OPAQUE(divisor), sizeof(T)); \
      EXPECT((T)(x / ((T)(d) ?: 1)), (T)(x / OPAQUE(divisor))); \
      EXPECT((T)(x % ((T)(d) ?: 1)), (T)(x % OPAQUE(divisor))); \
    } \
  }

NOINLINE static uint64_t dividend(int i, uint64_t divisor, int bytes) {
  uint64_t top = -1ul >> (64 - 8 * bytes), size = (int64_t)divisor < 0 ? -divisor : divisor;
  uint64_t near[] = {0, divisor, top / 2, top / size * size, top / 2 / size * size, i * 0x9e3779b97f4a7c15, top, 3 * size};
  uint64_t x = near[i / 6] + i % 3 - 1;
  return i % 6 < 3 ? x : -x;
}

#define ALL(T) NOINLINE static void divide_##T(void) { DIVISORS(CASE, T) }
ALL(int8_t) ALL(uint16_t) ALL(int32_t) ALL(uint32_t) ALL(int64_t) ALL(uint64_t)

NOINLINE static long elements(char (*a)[24], char (*b)[24]) { return a - b; }

void test(void) {
  divide_int8_t(), divide_uint16_t(), divide_int32_t(), divide_uint32_t(), divide_int64_t(), divide_uint64_t();
  char rows[9][24];
  EXPECT(elements(OPAQUE(rows + 1), OPAQUE(rows + 8)), -7);
}
