// However a frame grows, it touches the guard page before anything beyond it.
// TARGETS: aarch64
// CLANG: -fstack-clash-protection
#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "expect.h"

enum { PAGE = 4096, MIB = 1 << 20 };
static char *guard;
static volatile int hits;
static ucontext_t outside, inside;

static void on_fault(int signal) {
  hits++;
  mprotect(guard, PAGE, PROT_READ | PROT_WRITE);
}

NOINLINE static void touch(volatile char *bottom) { *bottom = 1; }
static void small(void) { char space[3 * PAGE + 16]; touch(space); }
static void large(void) { char space[20 * MIB + 16]; touch(space); }
static void dynamic(void) { char space[OPAQUE(50 * PAGE + 16)]; touch(space); }

static int hits_in(void (*body)(void)) {
  char *stack = mmap(0, 24 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  guard = stack + 24 * MIB - 3 * PAGE;
  mprotect(guard, PAGE, PROT_NONE);
  getcontext(&inside);
  inside.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 24 * MIB};
  inside.uc_link = &outside;
  makecontext(&inside, body, 0);
  hits = 0;
  swapcontext(&outside, &inside);
  return hits;
}

void test(void) {
  static char spare[1 << 16];
  sigaltstack(&(stack_t){.ss_sp = spare, .ss_size = sizeof spare}, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_fault, .sa_flags = SA_ONSTACK}, 0);
  EXPECT(hits_in(small), 1);
  EXPECT(hits_in(large), 1);
  EXPECT(hits_in(dynamic), 1);
}
