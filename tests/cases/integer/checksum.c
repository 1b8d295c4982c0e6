// The CRC-32 and CRC-32C of "123456789", through the instructions.
// TARGETS: aarch64
// CLANG: -march=armv8-a+crc
#include "expect.h"
#include <arm_acle.h>

void test(void) {
  uint64_t eight = OPAQUE(0x3837363534333231ull);
  __dmb(11), __dsb(11), __isb(15), __yield();
  EXPECT(~__crc32b(__crc32d(~0u, eight), '9'), 0xcbf43926);
  EXPECT(~__crc32b(__crc32h(__crc32h(__crc32w(~0u, eight), eight >> 32), eight >> 48), '9'), 0xcbf43926);
  EXPECT(~__crc32cb(__crc32cd(~0u, eight), '9'), 0xe3069283);
  EXPECT(~__crc32cb(__crc32ch(__crc32ch(__crc32cw(~0u, eight), eight >> 32), eight >> 48), '9'), 0xe3069283);
}
