// Instructions that only inline assembly uses, and registers under names of their own.
// TARGETS: aarch64
// CPU: max
// CLANG: -march=armv8.5-a
// LINK: pie assembly
#include <arm_neon.h>

#include "expect.h"

void test(void) {
  int32_t words[2] = {-5, 0};
  int64_t loaded;
  asm volatile("sb\n stlur %w2, [%1, #4]\n ldapursw %0, [%1]" : "=&r"(loaded) : "r"(words), "r"(8) : "memory");
  EXPECT(loaded, -5);
  EXPECT(words[1], 8);

  int32x4_t sums = vdupq_n_s32(100);
  int8x16_t factors = {0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, -4};
  asm("sdot %0.4s, %1.16b, %2.4b[2]" : "+w"(sums) : "w"(vdupq_n_s8(3)), "w"(factors));
  EXPECT(sums[3], 106);

  int doubled;
  asm("total .req w9\n mov total, %w1\n add %w0, total, total\n .unreq total" : "=r"(doubled) : "r"(OPAQUE(21)) : "x9");
  EXPECT(doubled, 42);
}
