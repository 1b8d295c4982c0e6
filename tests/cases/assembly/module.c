// Module-level assembly, sections, and symbols that assembly and IR share.
// TARGETS: aarch64
// LINK: pie fixed assembly
// CLANG: -funwind-tables
#include <unwind.h>

#include "expect.h"

int base = 40;
__thread int own = 6;

asm(".set STEP, 2\n"
    ".macro bump register\n add \\register, \\register, STEP\n .endm\n"
    ".text\n .p2align 2\n .globl from_base\n .type from_base, %function\n"
    "from_base: adrp x0, base\n ldr w0, [x0, :lo12:base]\n bump w0\n ret\n"
    ".size from_base, . - from_base\n"
    ".weak same\n .set same, from_base\n"
    "through_table: adrp x0, :got:base\n ldr x0, [x0, :got_lo12:base]\n ret\n"
    "read_own: mrs x0, tpidr_el0\n add x0, x0, #:tprel_hi12:own\n add x0, x0, #:tprel_lo12_nc:own\n ldr w0, [x0]\n ret\n"
    "framed: .cfi_startproc\n stp x29, x30, [sp, -32]!\n .cfi_adjust_cfa_offset 32\n .cfi_rel_offset x29, 0\n"
    ".cfi_offset lr, -24\n bl depth\n ldp x29, x30, [sp], 32\n .cfi_def_cfa_offset 0\n .cfi_restore 30\n ret\n"
    ".cfi_endproc\n"
    ".section .rodata\n greeting: .asciz \"hi\"\n"
    ".data\n .balign 8\n .globl pointers\n pointers: .xword greeting + 1, base\n"
    ".lcomm zeros, 16\n .comm shared, 8, 8\n");

int from_base(void), same(void), read_own(void), framed(void), *through_table(void);
extern void *pointers[2];
extern uint64_t zeros[2], shared;

static _Unwind_Reason_Code count(struct _Unwind_Context *context, void *total) {
  ++*(int *)total;
  return _URC_NO_REASON;
}

NOINLINE int depth(void) {
  int total = 0;
  _Unwind_Backtrace(count, &total);
  return total;
}

struct entry {
  int32_t distance, number;
};
extern const struct entry __start_notes[], __stop_notes[];

#define NOTE(number) \
  asm volatile("1: .inst 0xd503201f\n .pushsection notes, \"a\"\n .balign 4\n .word 1b - ., %0\n .popsection" : : "i"(number))

NOINLINE static void noted(void) { NOTE(3); }

void test(void) {
  EXPECT(from_base(), 42);
  EXPECT(same(), 42);
  EXPECT(through_table(), &base);
  EXPECT(read_own(), 6);
  EXPECT(framed(), depth() + 1);
  EXPECT(*(char *)pointers[0], 'i');
  EXPECT(pointers[1], &base);
  EXPECT(zeros[1] + shared, 0);
  int value = OPAQUE(1);
  asm("bump %w0\n add %w0, %w0, STEP" : "+r"(value));
  EXPECT(value, 5);
  noted();
  NOTE(4);
  int sum = 0;
  for (const struct entry *entry = __start_notes; entry < __stop_notes; entry++) {
    EXPECT(*(const uint32_t *)((const char *)entry + entry->distance), 0xd503201f);
    sum += entry->number;
  }
  EXPECT(sum, 7);
}
