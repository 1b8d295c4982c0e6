// Each thread has its own copy, whichever model reaches it.
// TARGETS: aarch64
// LINK: pie fixed shared
#include "expect.h"
#include <pthread.h>

_Thread_local long general = 5;
__attribute__((tls_model("local-dynamic"))) static _Thread_local _Alignas(64) char large[5000];
__attribute__((tls_model("initial-exec"))) _Thread_local short initial = 7;

// The arguments stay in their registers across the call that finds a variable.
NOINLINE long bump(long a, long b, long c) {
  general += a;
  large[4999] += b;
  initial += c;
  return general * 10000 + large[4999] * 100 + initial + a - b;
}

static void *other(void *unused) { return (void *)bump(1, 1, 1); }

void test(void) {
  EXPECT(bump(2, 2, 3), 70210);
  pthread_t thread;
  void *result;
  pthread_create(&thread, NULL, other, NULL);
  pthread_join(thread, &result);
  EXPECT(result, 60108);
  EXPECT(bump(0, 0, 0), 70210);
  EXPECT((uintptr_t)OPAQUE(&large[0]) % 64, 0);
}
