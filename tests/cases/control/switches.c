// Switches of every shape agree with a search of their cases, on and next to each one.
// LINK: pie fixed
#include "expect.h"

#define DENSE(X) X(0, 0, 1) X(1, 1, 2) X(2, 2, 3) X(3, 3, 4) X(5, 5, 5) X(6, 6, 6) X(7, 7, 7) X(9, 9, 8)
#define NEGATIVE(X) X(-5, -5, 1) X(-4, -4, 2) X(-3, -3, 3) X(-1, -1, 4) X(0, 0, 5) X(2, 2, 6) X(3, 3, 7)
#define SPARSE(X) X(INT32_MIN, INT32_MIN, 1) X(-70000, -70000, 2) X(1, 1, 3) X(4095, 4095, 4) X(4097, 4097, 5) \
  X(0x123456, 0x123456, 6) X(INT32_MAX, INT32_MAX, 7)
#define RANGES(X) X(-20, -10, 1) X(0, 9, 2) X(10, 12, 3) X(100, 150, 4) X(151, 151, 5) X(1000, 100000, 6)
#define CLUSTERS(X) DENSE(X) X(500, 500, 9) X(1000, 1000, 10) X(1001, 1001, 11) X(1002, 1002, 12) X(1003, 1003, 13) \
  X(1005, 1005, 14)
#define BYTE_ENDS(X) X(-128, -128, 1) X(-127, -127, 2) X(-126, -125, 3) X(-124, -124, 4) X(124, 124, 5) \
  X(125, 125, 6) X(126, 126, 7) X(127, 127, 8)
#define HIGH(X) X(INT64_MIN, INT64_MIN, 1) X(1l << 32, 1l << 32, 2) X((1l << 32) + 1, (1l << 32) + 1, 3) \
  X((1l << 32) + 2, (1l << 32) + 3, 4) X((1l << 32) + 4, (1l << 32) + 4, 5) X(INT64_MAX - 1, INT64_MAX, 6)

static volatile int reached;

// The asm statements differ, which keeps the optimizer from turning the switch into a table of values.
#define ARM(low, high, n) case low ... high: reached = n; __asm__ volatile("" : : "i"(n)); break;
#define ROW(low, high, n) {low, high, n},
#define DEFINE(name, T, CASES) \
  NOINLINE static int name(long x) { \
    reached = 0; \
    switch ((T)x) { CASES(ARM) } \
    return reached; \
  } \
  static void check_##name(void) { \
    static const long rows[][3] = {CASES(ROW)}; \
    enum { COUNT = sizeof rows / sizeof *rows }; \
    for (int i = 0; i < COUNT * 12; i++) { \
      long x = (unsigned long)rows[i / 12][i % 2] + i % 3 - 1 + (i % 12 < 6 ? 0 : 1l << 32), wanted = 0; \
      for (int j = 0; j < COUNT; j++) \
        if (rows[j][0] <= (T)x && (T)x <= rows[j][1]) wanted = rows[j][2]; \
      EXPECT(name(x), wanted); \
    } \
  }

DEFINE(dense, unsigned, DENSE)
DEFINE(dense_long, long, DENSE)
DEFINE(negative, int, NEGATIVE)
DEFINE(sparse, int, SPARSE)
DEFINE(ranges, int, RANGES)
DEFINE(clusters, short, CLUSTERS)
DEFINE(byte_ends, int8_t, BYTE_ENDS)
DEFINE(high, long, HIGH)
DEFINE(wide, __int128, NEGATIVE)

void test(void) {
  check_dense(), check_dense_long(), check_negative(), check_sparse(), check_ranges(), check_clusters();
  check_byte_ends(), check_high(), check_wide();
}
