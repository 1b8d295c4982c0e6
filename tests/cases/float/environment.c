// With access to the floating-point environment, operations stay between the calls that set and read it.
// TARGETS: aarch64
// CLANG: -ffp-model=strict
#include "expect.h"
#include <fenv.h>
#include <math.h>

typedef float three __attribute__((ext_vector_type(3)));

NOINLINE int bounds_differ(double a, double b) {
  fesetround(FE_DOWNWARD);
  double low = a / b;
  fesetround(FE_UPWARD);
  double high = a / b;
  fesetround(FE_TONEAREST);
  return low < high;
}

NOINLINE long rounded_up(float value) {
  fesetround(FE_UPWARD);
  long result = __builtin_rintf(value);
  fesetround(FE_TONEAREST);
  return result;
}

#define RAISED(name, parameters, statement) \
  NOINLINE int name parameters {            \
    feclearexcept(FE_ALL_EXCEPT);           \
    statement;                              \
    return fetestexcept(FE_ALL_EXCEPT);     \
  }

RAISED(by_unused_quotient, (double a, double b), (void)(a / b))
RAISED(by_ordering, (float a, float b), (void)(a < b))
RAISED(by_equality, (float a, float b), (void)(a == b))
RAISED(by_narrowing, (double a), (void)(float)a)
RAISED(by_conversion, (long a), (void)(float)a)
RAISED(by_three_lanes, (float a), three v = a; (void)(v / v))
RAISED(by_untaken_branch, (double a, int count), for (int i = 0; i < count; i++) if (i == 9) (void)(1 / a))

void test(void) {
  EXPECT(bounds_differ(1, 3), 1);
  EXPECT(bounds_differ(1, 4), 0);
  EXPECT(rounded_up(2.25f), 3);
  EXPECT(by_unused_quotient(1, 0), FE_DIVBYZERO);
  EXPECT(by_ordering(NAN, 1), FE_INVALID);
  EXPECT(by_equality(NAN, 1), 0);
  EXPECT(by_narrowing(1e300), FE_OVERFLOW | FE_INEXACT);
  EXPECT(by_conversion((1 << 24) + 1), FE_INEXACT);
  EXPECT(by_three_lanes(2), 0);
  EXPECT(by_untaken_branch(0, 5), 0);
}
