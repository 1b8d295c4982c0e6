// A scan of the stack finds what callers keep in registers, and what an empty statement keeps alive.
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
  // No tail call, which would take the frame down first.
  return scan(__builtin_stack_address(), top) | 1;
}

static int collect_with_frame_pointer(uint64_t *top) {
  __builtin_unwind_init();
  return scan(__builtin_stack_address(), top) + !__builtin_frame_address(0);
}

static int collect_by_clobbers(uint64_t *top) {
  asm volatile("" : : : "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27", "x28", "memory");
  return scan(__builtin_stack_address(), top) >> 19 & 0x3ff;
}

// The mark is made by a statement, so that no copy of it is needed but the one that is kept alive.
static int keep_alive(uint64_t *top) {
  uint64_t mark;
  asm volatile("mov %0, 0x7e5c0000\n add %0, %0, 7" : "=r"(mark));
  int found = OPAQUE(&collect)(top);
  asm volatile("" : : "r"(mark), "r"(found > 0), "w"(found * 0.5), "X"((__int128)found) : "memory");
  return found;
}

void test(void) {
  EXPECT(with_marks(collect_by_clobbers), 0x3ff);
  EXPECT(with_marks(keep_alive) >> 7 & 1, 1);
  EXPECT(with_marks(collect) >> 19, 0x7ff);
  EXPECT(with_marks(collect_with_frame_pointer) >> 19, 0x7ff);
}
