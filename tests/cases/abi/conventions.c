// Each convention keeps the registers that it promises, and carries its arguments where they belong.
// TARGETS: aarch64
// LINK: pie shared
// CHECK: .variant_pcs vector
#include "expect.h"

// Calls `body` with each register holding its own number, and gives a bit for each that still does: x0 to x28 from
// bit 0, and all of v0 to v31 from bit 32.
__attribute__((naked)) static uint64_t kept_by(void *body) {
  asm("stp x29, x30, [sp, -320]!; mov x17, x0\n"
      ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28; str x\\n, [sp, 8 * \\n]; .endr\n"
      ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; str d\\n, [sp, 8 * \\n]; .endr\n"
      ".macro each_general what; .irp n, 9, 10, 11, 12, 13, 14, 15, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n"
      "\\what \\n; .endr; .endm\n"
      ".macro each_vector what; .irp n, 8, 9, 15, 16, 17, 23, 24, 30, 31; \\what \\n; .endr; .endm\n"
      ".macro set_x r; mov x\\r, \\r; .endm; .macro set_v r; movi v\\r\\().16b, \\r; .endm\n"
      ".macro see_x r; cmp x\\r, \\r; cset x1, eq; orr x0, x0, x1, lsl \\r; .endm\n"
      ".macro see_v r; umov w1, v\\r\\().b[15]; cmp w1, \\r; cset x1, eq\n"
      "orr x0, x0, x1, lsl 32 + \\r; .endm\n"
      "each_general set_x; each_vector set_v; blr x17; mov x0, 0; each_general see_x; each_vector see_v\n"
      ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28; ldr x\\n, [sp, 8 * \\n]; .endr\n"
      ".irp n, 8, 9, 10, 11, 12, 13, 14, 15; ldr d\\n, [sp, 8 * \\n]; .endr\n"
      "ldp x29, x30, [sp], 320; ret");
}

__attribute__((naked)) static void wreck(void) {
  asm(".irp n, 9, 10, 11, 12, 13, 14, 15; mov x\\n, 0; .endr\n"
      ".irp n, 16, 17, 23, 24, 30, 31; movi v\\n\\().2d, 0; .endr\n"
      "fmov d8, d8; fmov d9, d9; fmov d15, d15; ret");
}

__attribute__((preserve_most)) void most(void) { wreck(); }
__attribute__((preserve_all)) void all(void) { wreck(); }
__attribute__((aarch64_vector_pcs)) void vector(void) { wreck(); }

// It finds its arguments from x20 on, and keeps nothing.
__attribute__((preserve_none, naked)) static long subtract(long a, long b) {
  asm("sub x0, x20, x21; mov x19, 0; mov x28, 0; movi v8.2d, 0; ret");
}
__attribute__((preserve_none)) NOINLINE static long step(long count, long sum) {
  if (count == 0) __attribute__((musttail)) return subtract(sum, 1);
  __attribute__((musttail)) return step(count - 1, sum + 2);
}

#define SWIFT __attribute__((swiftcall))
#define SELF __attribute__((swift_context))
#define ERROR __attribute__((swift_error_result))
asm("raw: add x21, x21, x20; add x0, x0, 1; ret");
SWIFT __attribute__((visibility("hidden"))) long raw(long a, SELF void *self, ERROR void **error);
SWIFT NOINLINE static long wrapped(long a, SELF void *self, ERROR void **error) { return 2 * raw(a, self, error); }

NOINLINE static long across(long a, long b, long c, double d) {
  OPAQUE(&all)();
  return a * 100 + b * 10 + c + d;
}

void test(void) {
  uint64_t general = 0x1ff8fe00;
  EXPECT(kept_by(most), general);
  EXPECT(kept_by(all), general | 0xc1838300ul << 32);
  EXPECT(kept_by(vector) & ~0xfe00ul, 0x1ff80000 | 0x838300ul << 32);
  EXPECT(step(OPAQUE(1000000), 0), 1999999);
  void *error = (void *)5;
  EXPECT(wrapped(OPAQUE(3), (void *)OPAQUE(30l), &error), 8);
  EXPECT(error, 35);
  EXPECT(across(OPAQUE(1), OPAQUE(2), OPAQUE(3), OPAQUE(4000.0)), 4123);
}
