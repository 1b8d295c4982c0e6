// Every read-modify-write operation at every width, beside neighbours that must stay, and under contention.
// TARGETS: aarch64
// CLANG: -mno-outline-atomics
// CHECK: ldxrb
// CHECK: ldaxp
#include "expect.h"
#include <pthread.h>

#define TRY(T)                                                                              \
  do {                                                                                      \
    T cells[3] = {0x11, OPAQUE((T)100), 0x22}, *p = &cells[1], expected = 5;                \
    EXPECT(__atomic_fetch_add(p, 20, __ATOMIC_RELAXED), 100);                               \
    EXPECT(__atomic_sub_fetch(p, 127, __ATOMIC_ACQUIRE), (T)-7);                            \
    EXPECT(__atomic_fetch_and(p, 0x3c, __ATOMIC_RELEASE), (T)-7);                           \
    EXPECT(__atomic_fetch_or(p, 1, __ATOMIC_ACQ_REL), 0x38);                                \
    EXPECT(__atomic_fetch_xor(p, 9, __ATOMIC_SEQ_CST), 0x39);                               \
    EXPECT(__atomic_fetch_nand(p, 0x10, __ATOMIC_SEQ_CST), 0x30);                           \
    EXPECT(__atomic_max_fetch(p, 3, __ATOMIC_SEQ_CST), (T)-1 < 0 ? 3 : (T)~0x10);           \
    __atomic_store_n(p, 0, __ATOMIC_RELAXED);                                               \
    EXPECT(__atomic_exchange_n(p, -2, __ATOMIC_SEQ_CST), 0);                                \
    EXPECT(__atomic_compare_exchange_n(p, &expected, 9, 0, __ATOMIC_SEQ_CST, __ATOMIC_RELAXED), 0); \
    EXPECT(expected, (T)-2);                                                                \
    EXPECT(__atomic_compare_exchange_n(p, &expected, 9, 0, __ATOMIC_RELEASE, __ATOMIC_ACQUIRE), 1); \
    EXPECT(cells[0] << 16 | cells[1] << 8 | cells[2], 0x110922);                            \
  } while (0)

enum { THREADS = 3, ROUNDS = 8000 };
static unsigned short shorts[2];
static _Atomic double real;
static __int128 wide;

static void *count(void *unused) {
  for (int i = 0; i < ROUNDS; i++) {
    __atomic_fetch_add(&shorts[0], 1, __ATOMIC_RELAXED);
    unsigned short seen = 0;
    while (!__atomic_compare_exchange_n(&shorts[1], &seen, seen + 1, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {}
    real += 0.5;
    __atomic_fetch_add(&wide, (__int128)1 << 63, __ATOMIC_RELAXED);
  }
  return unused;
}

void test(void) {
  TRY(int8_t);
  TRY(uint16_t);
  TRY(int32_t);
  TRY(uint64_t);
  TRY(__int128);
  __int128 expected = (__int128)1 << 64;
  EXPECT(__atomic_compare_exchange_n(&wide, &expected, 9, 0, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED), 0);
  __atomic_store_n(&wide, (__int128)7 << 64, __ATOMIC_SEQ_CST);
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, count, NULL);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
  EXPECT(shorts[0], THREADS * ROUNDS);
  EXPECT(shorts[1], THREADS * ROUNDS);
  EXPECT(__atomic_load_n(&wide, __ATOMIC_SEQ_CST) >> 63, 14 + THREADS * ROUNDS);
  EXPECT(real, THREADS * ROUNDS / 2);
}
