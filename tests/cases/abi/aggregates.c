// Structures of every class, as results and as arguments with all, few or none of the registers left.
// PEER: object
#include "expect.h"

typedef float v2 __attribute__((vector_size(8)));
typedef int v4 __attribute__((vector_size(16)));
typedef char v32 __attribute__((vector_size(32)));

#define BYTES(n) typedef struct { char bytes[n]; } bytes##n;
BYTES(1) BYTES(3) BYTES(7) BYTES(9) BYTES(16) BYTES(17) BYTES(200)
typedef struct { float a, b, c; } floats3;
typedef struct { double a[4]; } doubles4;
typedef struct { double a[5]; } doubles5;
typedef struct { long double a, b; } quads2;
typedef struct { v2 a, b, c; } short_vectors;
typedef struct { v4 a, b, c, d; } long_vectors;
typedef struct { float a; int b; double c; } mixed;
typedef struct { void *a, *b; } pointers;
typedef struct { _Alignas(16) long a; long b; } aligned16;
typedef struct { _Alignas(64) long a[8]; } aligned64;
typedef union { float a[2]; float b; } float_union;
typedef _Complex double complex_double;

#define TYPES(X) \
  X(bytes1) X(bytes3) X(bytes7) X(bytes9) X(bytes16) X(bytes17) X(bytes200) X(floats3) X(doubles4) X(doubles5) \
  X(quads2) X(short_vectors) X(long_vectors) X(mixed) X(pointers) X(aligned16) X(aligned64) X(float_union) \
  X(complex_double) X(v2) X(v4) X(v32)

NOINLINE static void fill(void *to, size_t size, int seed) {
  for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = seed + i % 61;
}

#define VALUE(T, seed) ({ T value; fill(&value, sizeof value, seed); value; })

#define DEFINE(T) \
  BOTH(T, roomy_##T, int a, T b, float c, T d) { \
    EXPECT(a, 1), EXPECT(c, 3); \
    EXPECT_SAME(b, VALUE(T, 2)); \
    fill(&b, sizeof b, 0); \
    return d; \
  } \
  BOTH(T, crowded_##T, long a, long b, long c, long d, long e, long f, long g, double h, double i, double j, double k, \
       double l, double m, T first, char n, float o, T second) { \
    EXPECT(g, 7), EXPECT(m, 13), EXPECT(n, 14), EXPECT(o, 15); \
    EXPECT_SAME(second, VALUE(T, 4)); \
    return first; \
  }
TYPES(DEFINE)

#define CALL(T) { \
    T two = VALUE(T, 2), four = VALUE(T, 4); \
    EXPECT_SAME(OTHER(roomy_##T)(1, two, 3, four), four); \
    EXPECT_SAME(OTHER(crowded_##T)(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, two, 14, 15, four), VALUE(T, 2)); \
  }

void test(void) { TYPES(CALL) }
