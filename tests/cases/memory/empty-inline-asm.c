// Inline assembly with no instructions passes its operands through.
#include "expect.h"

typedef int v4 __attribute__((vector_size(16)));

void test(void) {
  long a = OPAQUE(5), b = OPAQUE(6), copy;
  char byte = OPAQUE(-3);
  double real = OPAQUE(1.5);
  v4 lanes = {1, 2, 3, a};
  int cell = 7;
  __asm__ volatile("" ::: "memory", "cc");
  __asm__("" : "+r"(a), "+r"(byte), "+w"(real), "+w"(lanes));
  __asm__("" : "=r"(copy) : "0"(b));
  __asm__("" : "=r"(a), "=r"(b) : "1"(a), "0"(b));
  __asm__ volatile("" : "+m"(cell) : "r"(&cell), "i"(3) : "x9");
  EXPECT(a, 6), EXPECT(b, 5), EXPECT(copy, 6), EXPECT(byte, (char)-3), EXPECT(cell, 7), EXPECT(lanes[3], 5);
  EXPECT_SAME(real, 1.5);
}
