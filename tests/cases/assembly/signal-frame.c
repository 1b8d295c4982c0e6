// The unwinder takes the caller of a signal frame for interrupted, and no other frame.
// TARGETS: aarch64
// LINK: pie assembly
// CLANG: -funwind-tables
#include <unwind.h>

#include "expect.h"

#define CALLER(name, mark)                                                                       \
  asm(".text\n .p2align 2\n" name ": .cfi_startproc\n" mark "\n stp x29, x30, [sp, -16]!\n"      \
      ".cfi_def_cfa_offset 16\n .cfi_offset x29, -16\n .cfi_offset lr, -8\n bl interrupted\n"    \
      "ldp x29, x30, [sp], 16\n ret\n .cfi_endproc")

CALLER("marked", ".cfi_signal_frame");
CALLER("plain", "");
int marked(void), plain(void);

static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *total) {
  int is_interrupted = 0;
  _Unwind_GetIPInfo(context, &is_interrupted);
  *(int *)total += is_interrupted;
  return _URC_NO_REASON;
}

NOINLINE int interrupted(void) {
  int total = 0;
  _Unwind_Backtrace(count, &total);
  return total;
}

void test(void) {
  EXPECT(marked(), 1);
  EXPECT(plain(), 0);
}
