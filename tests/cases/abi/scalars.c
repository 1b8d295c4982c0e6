// Many and mixed scalar arguments, in registers and on the stack, to and from gcc's code.
// PEER: object
#include "expect.h"

typedef __int128 i128;
#define WIDE(high, low) ((i128)(high) << 64 | (low))

BOTH(long, narrow, int8_t a, uint8_t b, int16_t c, uint16_t d, _Bool e, int f, unsigned g, long h, int8_t i, uint8_t j,
     int16_t k, uint16_t l, _Bool m, int n, unsigned o) {
  EXPECT(a, -1), EXPECT(b, 254), EXPECT(c, -3), EXPECT(d, 65532), EXPECT(e, 1), EXPECT(f, -6), EXPECT(g, 0xfffffff9);
  EXPECT(h, -8), EXPECT(i, -9), EXPECT(j, 246), EXPECT(k, -11), EXPECT(l, 65524), EXPECT(m, 0), EXPECT(n, -14);
  return (long)o + i;
}

BOTH(double, mixed, float a, int b, double c, long d, float e, double f, double g, double h, double i, double j,
     float k, char *l, double m, long double n, float o) {
  EXPECT_SAME(a, 1.5f);
  EXPECT_SAME(k, -11.25f);
  EXPECT_SAME(n, 1.0L / 3);
  EXPECT(b, 2), EXPECT(c, 3), EXPECT(d, 4), EXPECT(e, 5), EXPECT(f, 6), EXPECT(g, 7), EXPECT(h, 8), EXPECT(i, 9);
  EXPECT(j, 10), EXPECT(*l, 'x'), EXPECT(m, 13);
  return o * m;
}

// b skips x1, e skips x7 and goes to the stack, and from then on f may not use x7. g is aligned to 16 there.
BOTH(i128, pairs, int a, i128 b, i128 c, int d, i128 e, int f, i128 g) {
  EXPECT(a, 1), EXPECT(d, 4), EXPECT(f, 6);
  EXPECT_SAME(b, WIDE(2, 20));
  EXPECT_SAME(c, WIDE(3, 30));
  EXPECT_SAME(e, WIDE(5, 50));
  return g + b;
}

BOTH(long double, quads, long double a, long double b, long double c, long double d, long double e, long double f,
     long double g, long double h, float i, long double j) {
  return a + 2 * b + 3 * c + 4 * d + 5 * e + 6 * f + 7 * g + 8 * h + i * j;
}

// The upper bits of a narrow value are unspecified, and each side takes advantage of it.
BOTH(int8_t, low_byte, int x) { return x + 1; }
BOTH(uint16_t, low_half, long x) { return x + 1; }
BOTH(long, widen, int8_t a, uint16_t b, unsigned c) { return (long)a + b + c; }

BOTH(long, rotate, int depth, long a, long b, long c, long d, long e, long f, long g, long h, long i) {
  if (depth == 0) return (((((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f) * 10 + g) * 10 + h) * 10 + i;
  return OTHER(rotate)(depth - 1, b, c, d, e, f, g, h, i, a);
}

void test(void) {
  EXPECT(OTHER(narrow)(-1, 254, -3, 65532, 1, -6, -7, -8, -9, 246, -11, 65524, 0, -14, -15), 0xffffffe8);
  EXPECT_SAME(OTHER(mixed)(1.5f, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11.25f, "x", 13, 1.0L / 3, 0.5f), 6.5);
  EXPECT_SAME(OTHER(pairs)(1, WIDE(2, 20), WIDE(3, 30), 4, WIDE(5, 50), 6, WIDE(7, -1ul)), WIDE(10, 19));
  EXPECT_SAME(OTHER(quads)(1, 2, 3, 4, 5, 6, 7, 8, 0.5f, 3), 205.5L);
  EXPECT(OTHER(low_byte)(0x1237f), -128);
  EXPECT(OTHER(low_half)(-2), 0xffff);
  long dirty = OPAQUE(0x7777777700018080);
  EXPECT(OTHER(widen)(dirty, dirty, dirty), -128 + 0x8080 + 0x18080);
  EXPECT(OTHER(rotate)(4, 1, 2, 3, 4, 5, 6, 7, 8, 9), 567891234);
}
