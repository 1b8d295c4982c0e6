// Dynamic and over-aligned objects, alone and together with stack arguments in both directions.
#include "expect.h"

NOINLINE static void fill(volatile char *p, long size, long alignment, char value) {
  EXPECT(OPAQUE((uintptr_t)p) % alignment, 0);
  while (size--) p[size] = value;
}

NOINLINE long last_three(long a, long b, long c, long d, long e, long f, long g, long h, long i, long j) {
  return h * 100 + i * 10 + j;
}

NOINLINE long aligned(long a, long b, long c, long d, long e, long f, long g, long h, long on_stack) {
  _Alignas(64) char line[64];
  _Alignas(8192) char page[10];
  fill(line, 64, 64, 1), fill(page, 10, 8192, 2);
  return line[63] + page[0] + on_stack;
}

NOINLINE long everything(long size, long b, long c, long d, long e, long f, long g, long h, long on_stack) {
  _Alignas(128) char fixed[40];
  fill(fixed, 40, 128, 1);
  char *plain = __builtin_alloca(size);
  fill(plain, size, 16, 2);
  char *strict = __builtin_alloca_with_align(size, 256 * 8);
  fill(strict, size, 256, 3);
  long digits = last_three(0, 0, 0, 0, 0, 0, 0, h, on_stack, size);
  return digits * 1000 + fixed[39] * 100 + plain[size - 1] * 10 + strict[0];
}

// Without the restores, this would need 400 MB of stack.
NOINLINE static long scoped(long size) {
  long sum = 0;
  for (int i = 0; i < 4000; i++) {
    volatile char buffer[size + i % 7];
    buffer[0] = 1, buffer[size - 1] = 2;
    sum += buffer[0] + buffer[size - 1];
  }
  return sum;
}

NOINLINE static long list(int length) {
  struct node { struct node *next; long value; } *head = 0;
  for (int i = 1; i <= length; i++) {
    struct node *node = __builtin_alloca(sizeof *node);
    *node = (struct node){head, last_three(0, 0, 0, 0, 0, 0, 0, 0, 0, i)};
    head = node;
  }
  long digits = 0;
  for (; head; head = head->next) digits = digits * 10 + head->value;
  return digits;
}

void test(void) {
  EXPECT(aligned(1, 2, 3, 4, 5, 6, 7, 8, 9), 12);
  EXPECT(everything(OPAQUE(5), 2, 3, 4, 5, 6, 7, 8, 9), 895123);
  EXPECT(scoped(OPAQUE(100000)), 12000);
  EXPECT(list(OPAQUE(5)), 54321);
}
