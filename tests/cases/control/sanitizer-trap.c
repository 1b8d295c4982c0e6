// A sanitizer's trap says which check failed.
// TARGETS: aarch64
// CLANG: -fsanitize=integer-divide-by-zero -fsanitize-trap=all
#include <setjmp.h>
#include <signal.h>

#include "expect.h"

static sigjmp_buf escape;
static volatile uint32_t word;

static void on_trap(int signal, siginfo_t *info, void *context) {
  word = *(uint32_t *)info->si_addr;
  siglongjmp(escape, 1);
}

void test(void) {
  sigaction(SIGTRAP, &(struct sigaction){.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO}, 0);
  if (!sigsetjmp(escape, 1)) EXPECT(OPAQUE(1) / OPAQUE(0), -1);
  EXPECT(word, 0xd4200000 | 0x5503 << 5);
}
