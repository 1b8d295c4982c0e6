// Objects, spills and stack arguments beyond the reach of each kind of offset.
#include "expect.h"

#include <pthread.h>

typedef int v4 __attribute__((vector_size(16)));

static volatile long cells[32];

NOINLINE static void escape(volatile void *p) { __asm__ volatile("" : : "r"(p) : "memory"); }

#define EACH(X) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15) X(16) X(17) X(18) \
  X(19) X(20) X(21) X(22) X(23) X(24) X(25) X(26) X(27) X(28) X(29) X(30) X(31)
#define LOAD(n) long live##n = cells[n];
#define ADD(n) +live##n * n

#define FRAME(name, SIZE, dynamic) \
  NOINLINE long name(long a, long b, long c, long d, long e, long f, long g, long h, long on_stack, char byte) { \
    volatile char low[SIZE]; \
    volatile short half = 3; \
    volatile double real = 4; \
    volatile v4 vector = {0, 0, 0, 5}; \
    volatile char high[SIZE]; \
    if (dynamic) escape(__builtin_alloca(a)); \
    EACH(LOAD) \
    low[0] = 1, low[SIZE - 1] = 2, high[0] = 6, high[SIZE - 1] = 7, high[SIZE / 2 + h] = 8; \
    escape(low), escape(high); \
    EXPECT(0 EACH(ADD), 10416); \
    EXPECT(half, 3), EXPECT(real, 4), EXPECT(vector[3], 5); \
    EXPECT(low[0], 1), EXPECT(low[SIZE - 1], 2), EXPECT(high[0], 6), EXPECT(high[SIZE - 1], 7); \
    return on_stack * 100 + byte * 10 + high[SIZE / 2 + 8]; \
  }

FRAME(past_512, 300, 0)
FRAME(past_4_kib, 4099, 0)
FRAME(past_32_kib, 40001, 0)
FRAME(past_32_kib_dynamic, 40001, 1)
FRAME(past_16_mib, 17000003, 0)
FRAME(past_16_mib_dynamic, 17000003, 1)

static void *on_a_large_stack(void *unused) {
#define TRY(name) EXPECT(name(1, 2, 3, 4, 5, 6, 7, 8, 9, 1), 918)
  TRY(past_512), TRY(past_4_kib), TRY(past_32_kib), TRY(past_32_kib_dynamic), TRY(past_16_mib), TRY(past_16_mib_dynamic);
  return 0;
}

void test(void) {
  for (int i = 0; i < 32; i++) cells[i] = i;
  pthread_attr_t attributes;
  pthread_t thread;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 64 << 20);
  EXPECT(pthread_create(&thread, &attributes, on_a_large_stack, 0), 0);
  pthread_join(thread, 0);
}
