// memcpy, memmove, memset and memcmp of every small size touch exactly their bytes.
#include "expect.h"

#define EIGHT(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
#define SIZES(X) EIGHT(X, 0) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) \
  X(47) X(48) X(63) X(64) X(65) X(96) X(127) X(128) X(129) X(255) X(256) X(257)

#define DEFINE(n) \
  static void copy_##n(char *to, char *from, int byte) { __builtin_memcpy(to, from, n); } \
  static void move_##n(char *to, char *from, int byte) { __builtin_memmove(to, from, n); } \
  static void set_##n(char *to, char *from, int byte) { __builtin_memset(to, byte, n); } \
  static void clear_##n(char *to, char *from, int byte) { __builtin_memset(to, 0, n); } \
  static void mark_##n(char *to, char *from, int byte) { __builtin_memset(to, 0xa5, n); } \
  static int order_##n(char *a, char *b) { return __builtin_memcmp(a, b, n); } \
  static int equal_##n(char *a, char *b) { return __builtin_memcmp(a, b, n) == 0; }
SIZES(DEFINE)

typedef void operation(char *, char *, int);
#define ROW(n) {n, copy_##n, move_##n, set_##n, clear_##n, mark_##n, order_##n, equal_##n},
static const volatile struct {
  int size;
  operation *copy, *move, *set, *clear, *mark;
  int (*order)(char *, char *), (*equal)(char *, char *);
} rows[] = {SIZES(ROW)};

static char memory[640];
static volatile char model[640];

// With a negative `from`, the bytes must become `byte`.
NOINLINE static void check(const char *what, operation *run, int size, int to, int from, int byte) {
  for (int i = 0; i < 640; i++) model[i] = memory[i] = i % 251;
  for (int i = 0; i < size; i++) model[to + i] = from < 0 ? byte : memory[from + i];
  run(memory + to, memory + (from < 0 ? 0 : from), byte);
  expect_bytes(what, memory, model, 640);
}

void test(void) {
  for (unsigned i = 0; i < sizeof rows / sizeof *rows; i++) {
    int size = rows[i].size;
    check("memcpy", rows[i].copy, size, 3, 321, 0);
    check("memmove up", rows[i].move, size, 10, 9, 0);
    check("memmove down", rows[i].move, size, 9, 14, 0);
    check("memset", rows[i].set, size, 5, -1, 0x1c3);
    check("memset to zero", rows[i].clear, size, 7, -1, 0);
    check("memset to a constant", rows[i].mark, size, 1, -1, 0xa5);
    for (int differs = 0; differs <= size; differs++) {
      for (int j = 0; j <= size; j++) memory[j] = 0x70, memory[321 + j] = j < differs ? 0x70 : j == differs ? 0x90 : 0;
      int order = rows[i].order(memory, memory + 321);
      EXPECT((order > 0) - (order < 0), differs < size ? -1 : 0);
      EXPECT(rows[i].equal(memory, memory + 321), differs == size);
    }
  }
}
