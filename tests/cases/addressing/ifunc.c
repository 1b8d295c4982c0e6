// An ifunc is called, and its address taken, through what its resolver chose.
// TARGETS: aarch64
// LINK: pie fixed shared
#include "expect.h"

static int twice(int x) { return 2 * x; }
static void *resolve(void) { return twice; }
int exported(int) __attribute__((ifunc("resolve")));
static int local(int) __attribute__((ifunc("resolve")));

void test(void) {
  EXPECT(exported(OPAQUE(4)), 8);
  EXPECT(local(OPAQUE(5)), 10);
  EXPECT(OPAQUE(&exported)(6), 12);
  EXPECT(OPAQUE(&local)(7), 14);
}
