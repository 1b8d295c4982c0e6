// Variable arguments from both register files and the stack, and a va_list handed to gcc's code and back.
// PEER: object
#include "expect.h"

#include <stdarg.h>
#include <stdio.h>

typedef struct { float a, b, c; } floats;
typedef struct { long a, b; } pair;
typedef struct { long a[5]; } large;
typedef int v4 __attribute__((vector_size(16)));

// The arguments must count up from 1.
BOTH(int, walk, const char *kinds, va_list list) {
  int n = 0;
  for (; *kinds; kinds++) {
    n++;
    switch (*kinds) {
    case 'i': EXPECT(va_arg(list, int), n); break;
    case 'd': EXPECT_SAME(va_arg(list, double), n); break;
    case 'q': EXPECT_SAME(va_arg(list, long double), n); break;
    case 'w': EXPECT_SAME(va_arg(list, __int128), -n); break;
    case 'f': EXPECT_SAME(va_arg(list, floats), {n, 0.5f, -n}); break;
    case 'p': EXPECT_SAME(va_arg(list, pair), {n, -n}); break;
    case 'l': EXPECT_SAME(va_arg(list, large), {{n, 0, 0, 0, -n}}); break;
    case 'v': EXPECT_SAME(va_arg(list, v4), {n, 0, 0, -n}); break;
    }
  }
  return n;
}

#define WALK_TWICE(kinds) \
  va_list list, copy; \
  va_start(list, kinds); \
  va_copy(copy, list); \
  int count = OWN(walk)(kinds, list) + OTHER(walk)(kinds, copy); \
  va_end(list); \
  va_end(copy)

BOTH(int, few, const char *kinds, ...) {
  WALK_TWICE(kinds);
  return count;
}

BOTH(int, some, double a, int b, float c, const char *kinds, ...) {
  WALK_TWICE(kinds);
  return count + a + b + c;
}

BOTH(int, full, long a, long b, long c, long d, long e, long f, long g, long h, char i, const char *kinds, ...) {
  WALK_TWICE(kinds);
  return count + h + i;
}

#define ALL "iwdfpqlvfiwdpiq", 1, (__int128)-2, 3.0, (floats){4, 0.5f, -4}, (pair){5, -5}, 6.0L, \
  (large){{7, 0, 0, 0, -7}}, (v4){8, 0, 0, -8}, (floats){9, 0.5f, -9}, 10, (__int128)-11, 12.0, (pair){13, -13}, 14, 15.0L

void test(void) {
  EXPECT(OTHER(few)(""), 0);
  EXPECT(OTHER(few)("iiiiiiiiii", 1, 2, 3, 4, 5, 6, 7, 8, 9, 10), 20);
  EXPECT(OTHER(few)("dddddddddd", 1., 2., 3., 4., 5., 6., 7., 8., 9., 10.), 20);
  EXPECT(OTHER(few)(ALL), 30);
  EXPECT(OTHER(some)(100, 200, 300, ALL), 630);
  EXPECT(OTHER(full)(1, 2, 3, 4, 5, 6, 7, 8, 9, ALL), 47);
  char text[40];
  snprintf(text, sizeof text, "%d %s %.2f %Lg %ld", OPAQUE(-1), "two", 3.25, 4.5L, 1l << 40);
  expect_bytes("snprintf", text, "-1 two 3.25 4.5 1099511627776", 30);
}
