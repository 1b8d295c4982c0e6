// The `main` of a test that defines `test`. gcc compiles it, so its verdict owes nothing to the compiler under test.
#include "expect.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

void test(void);
void peer_test(void) __attribute__((weak));

static unsigned long checks, failures;

static int failed(int holds) {
  checks++;
  return !holds && failures++ < 20;
}

void expect(const char *what, uint64_t got, uint64_t wanted) {
  if (failed(got == wanted))
    fprintf(stderr, "%s: got %" PRId64 " (%#" PRIx64 "), wanted %" PRId64 " (%#" PRIx64 ")\n", what, got, got, wanted,
            wanted);
}

void expect_bytes(const char *what, const volatile void *got, const volatile void *wanted, size_t size) {
  const volatile unsigned char *left = got, *right = wanted;
  size_t at = 0;
  while (at < size && left[at] == right[at]) at++;
  if (failed(at == size)) fprintf(stderr, "%s: byte %zu is %#x, wanted %#x\n", what, at, left[at], right[at]);
}

// Calls `body` with each callee-saved register holding its own number, and returns a mask of those that changed:
// bits 19 to 28 for x19 to x28, and 8 to 15 for d8 to d15.
uint64_t clobbered_by(void (*body)(void));
__asm__(".text\n"
        ".p2align 2\n"
        "clobbered_by:\n"
        "  stp x29, x30, [sp, -256]!\n"
        "  mov x29, sp\n"
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n"
        "  str x\\n, [sp, 8 * \\n]\n"
        "  mov x\\n, -\\n\n"
        ".endr\n"
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "  str d\\n, [sp, 8 * \\n]\n"
        "  mov x9, -\\n\n"
        "  fmov d\\n, x9\n"
        ".endr\n"
        "  blr x0\n"
        "  mov x0, 0\n"
        ".irp n, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28\n"
        "  cmn x\\n, \\n\n"
        "  cset x9, ne\n"
        "  orr x0, x0, x9, lsl \\n\n"
        "  ldr x\\n, [x29, 8 * \\n]\n"
        ".endr\n"
        ".irp n, 8, 9, 10, 11, 12, 13, 14, 15\n"
        "  fmov x9, d\\n\n"
        "  cmn x9, \\n\n"
        "  cset x9, ne\n"
        "  orr x0, x0, x9, lsl \\n\n"
        "  ldr d\\n, [x29, 8 * \\n]\n"
        ".endr\n"
        "  ldp x29, x30, [sp], 256\n"
        "  ret\n");

int main(void) {
  uint64_t clobbered = clobbered_by(test);
  if (peer_test) {
    if (failures) fputs("(from here on, the peer calls)\n", stderr);
    clobbered |= clobbered_by(peer_test);
  }
  if (checks == 0) {
    fputs("the test checked nothing\n", stderr);
    return 1;
  }
  expect("the mask of clobbered callee-saved registers", clobbered, 0);
  return failures != 0;
}
