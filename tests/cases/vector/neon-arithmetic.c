// The two-operand NEON intrinsics give what gcc's build of the same code gives.
// TARGETS: aarch64
// PEER: object
#include "expect.h"
#include <arm_neon.h>

#define ON(op, type) vst1q_##type(out, op##q_##type(vld1q_##type(a), vld1q_##type(b))), out = (char *)out + 16;
#define ON_HALF(op, type) vst1_##type(out, op##_##type(vld1_##type(a), vld1_##type(b))), out = (char *)out + 8;
#define NARROW(op) ON(op, s8) ON(op, u8) ON(op, s16) ON_HALF(op, u16) ON_HALF(op, s32) ON(op, u32)
#define EVERY(op) NARROW(op) ON(op, s64) ON(op, u64)
#define MIDDLE(op) ON_HALF(op, s16) ON(op, s16) ON_HALF(op, s32) ON(op, s32)

BOTH(void, compute, void *out, const void *a, const void *b) {
  NARROW(vpmax) NARROW(vpmin) NARROW(vhadd) NARROW(vrhadd) NARROW(vhsub) NARROW(vabd)
  EVERY(vpadd) EVERY(vqadd) EVERY(vqsub) MIDDLE(vqdmulh) MIDDLE(vqrdmulh)
}

void test(void) {
  static const uint64_t a[2] = {0x7fff80017f80ff03, 0x8000000012345679}, b[2] = {0x7001fffe81027fff, 0x8000000076543210};
  uint64_t own[128] = {0}, other[128] = {0};
  OWN(compute)(own, a, b);
  OTHER(compute)(other, a, b);
  expect_bytes("all results", own, other, sizeof own);
}
