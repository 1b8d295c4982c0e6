// A write past an array is noticed before the function returns. The frame's own record is readable.
// TARGETS: aarch64
// CLANG: -fstack-protector-strong
#include "expect.h"
#include <setjmp.h>
#include <string.h>

static jmp_buf noticed;

__attribute__((visibility("hidden"), noreturn)) void __stack_chk_fail(void) { longjmp(noticed, 1); }

NOINLINE int fill(size_t count) {
  char letters[32];
  memset(OPAQUE(&letters[0]), 'a', count);
  return OPAQUE(&letters[0])[3];
}

NOINLINE void *return_address(void) { return __builtin_return_address(0); }
NOINLINE void *callers_frame(void) { return __builtin_frame_address(1); }

void test(void) {
  EXPECT(fill(32), 'a');
  if (!setjmp(noticed)) EXPECT(fill(48), -1);
  EXPECT((uintptr_t)return_address() - (uintptr_t)test < 4096, 1);
  EXPECT(callers_frame(), __builtin_frame_address(0));
}
