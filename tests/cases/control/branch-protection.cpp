// Code on guarded pages may be entered only at marked places, and signed return addresses must unwind.
// TARGETS: aarch64
// LINK: pie assembly
// CLANG: -mbranch-protection=bti+pac-ret+leaf+b-key
// CPU: max,pauth-impdef=on
// CHECK: .note.gnu.property
#include <setjmp.h>
#include <sys/mman.h>

extern "C" {
#include "expect.h"
}

// The start-up files have no marks, so the test guards its own pages.
#define GUARDED __attribute__((noinline, section("guarded")))
extern char __start_guarded[], __stop_guarded[];
asm(".section guarded,\"ax\"\n.p2align 12\n.skip 4096");

static jmp_buf escape;
GUARDED static void leave(int how) {
  if (how == 1) throw 7;
  if (how == 2) longjmp(escape, 1);
}

GUARDED static int choose(int which) {
  static void *const labels[] = {&&first, &&second};
  switch (which) {
    case 0: goto *labels[OPAQUE(1)];
    case 1: leave(0); return 3;
    case 2: return OPAQUE(5) * 2;
    case 3: return OPAQUE(6) + 9;
    case 4: return OPAQUE(7) ^ 1;
    case 5: goto *labels[OPAQUE(0)];
  }
first:
  return 100;
second:
  return 200;
}

GUARDED static int catches(int how) {
  try {
    leave(how);
  } catch (int thrown) {
    return thrown;
  }
  return 0;
}

GUARDED static int jumps() {
  if (setjmp(escape)) return 9;
  leave(OPAQUE(2));
  return 0;
}

GUARDED static void *caller() { return __builtin_return_address(0); }

extern "C" void test() {
  EXPECT(mprotect(__start_guarded, __stop_guarded - __start_guarded, PROT_READ | PROT_EXEC | PROT_BTI), 0);
  int sum = 0;
  for (int which = 0; which < 6; which++) sum += OPAQUE(&choose)(which);
  EXPECT(sum, 334);
  EXPECT(OPAQUE(&catches)(1), 7);
  EXPECT(OPAQUE(&jumps)(), 9);
  EXPECT((uintptr_t)caller() - (uintptr_t)&test < 4096, 1);
  mprotect(__start_guarded, __stop_guarded - __start_guarded, PROT_READ | PROT_EXEC);
}
