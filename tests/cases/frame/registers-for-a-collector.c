// After __builtin_unwind_init, a scan of the stack finds what callers keep in registers.
// TARGETS: aarch64
// CLANG: -fomit-frame-pointer
#include "expect.h"

#define MARK 0x7e5c0000

// Calls its argument with MARK plus its number in each of x19 to x29, and with the stack pointer in x0.
int with_marks(int (*)(uint64_t *));
asm(".text\n .p2align 2\n with_marks: sub sp, sp, 96\n"
    ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n str x\\n, [sp, 8 * (\\n - 19)]\n .endr\n"
    ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29\n mov x\\n, 0x7e5c0000\n add x\\n, x\\n, \\n\n .endr\n"
    "mov x1, x0\n mov x0, sp\n blr x1\n"
    ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30\n ldr x\\n, [sp, 8 * (\\n - 19)]\n .endr\n"
    "add sp, sp, 96\n ret");

NOINLINE int scan(uint64_t *from, uint64_t *to) {
  int found = 0;
  for (; from < to; from++) found |= *from - MARK < 30 ? 1 << (*from - MARK) : 0;
  return found;
}

static int collect(uint64_t *top) {
  __builtin_unwind_init();
  return scan(__builtin_stack_address(), top) >> 19;
}

static int collect_with_frame_pointer(uint64_t *top) {
  __builtin_unwind_init();
  return (scan(__builtin_stack_address(), top) >> 19) + !__builtin_frame_address(0);
}

void test(void) {
  EXPECT(with_marks(collect), 0x7ff);
  EXPECT(with_marks(collect_with_frame_pointer), 0x7ff);
}
