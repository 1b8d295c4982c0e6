// The intrinsics for exclusive accesses and for system registers.
// TARGETS: aarch64
// CLANG: -march=armv8.5-a+rng -ffixed-x20
// CPU: max
#include <arm_acle.h>

#include "expect.h"

register uint64_t stack asm("sp");
register uint64_t reserved asm("x20");

#define BUMP(cell) while (__builtin_arm_stlex(__builtin_arm_ldaex(&cell) + 1, &cell)) {}

void test(void) {
  uint8_t bytes[2] = {255, 7};
  uint64_t word = 41;
  unsigned __int128 wide = -1ul;
  BUMP(bytes[0]);
  BUMP(word);
  BUMP(wide);
  EXPECT(bytes[0] + bytes[1], 7);
  EXPECT(word, 42);
  EXPECT(wide >> 64, 1);
  __builtin_arm_ldrex(&word);
  __builtin_arm_clrex();
  EXPECT(__builtin_arm_strex(0, &word), 1);

  EXPECT(__arm_rsr64("tpidr_el0"), __builtin_thread_pointer());
  __arm_wsr64("fpsr", 2);
  EXPECT(__arm_rsr64("3:3:4:4:1"), 2);
  EXPECT((uint64_t)&word - stack < 512, 1);
  uint64_t before = reserved;
  reserved = 5;
  asm volatile("add x20, x20, #1" ::: "memory");
  uint64_t after = reserved;
  reserved = before;
  EXPECT(after, 6);
  uint64_t earlier = __builtin_readcyclecounter();
  EXPECT(__builtin_readcyclecounter() >= earlier, 1);
  EXPECT(__rndr(&word), 0);
  EXPECT(__clsll(OPAQUE(-4ll)), 61);
  __pldx(1, 2, 1, &word);
  __builtin___clear_cache((char *)bytes, (char *)bytes + 2);
}
