// Handlers by type, cleanups in order, rethrowing, filters, and values that live across calls that throw.
// TARGETS: aarch64
// CLANG: -std=c++14
// LINK: pie fixed assembly
extern "C" {
#include "expect.h"
}
#include <exception>
#include <setjmp.h>

struct Base { int code; };
struct Derived : Base {};

static long trail;
struct Step {
  int digit;
  ~Step() { trail = trail * 10 + digit; }
};

NOINLINE double raise(int kind) {
  Step inner{1};
  if (kind == 1) throw 7;
  if (kind == 2) throw Derived{{8}};
  if (kind == 3) throw 'x';
  return 0.5;
}

NOINLINE inline double pass_on(int kind) {
  Step outer{2};
  try {
    return raise(kind) + 1;
  } catch (char) {
    Step handler{3};
    throw;
  }
}

NOINLINE long sum(int rounds, double scale) {
  long total = 0;
  double real = scale;
  for (int kind = 0; kind < rounds; kind++) {
    long before = total;
    try {
      total += 100;
      real += pass_on(kind) + raise(0);
      total += 1000;
    } catch (int number) {
      total += number;
    } catch (const Base &base) {
      total = before + base.code;
    } catch (...) {
      real *= scale;
    }
  }
  return total * 100 + long(real);
}

NOINLINE void only_ints(int kind) throw(int) { raise(kind); }

static jmp_buf ended;

extern "C" void test() {
  EXPECT(sum(OPAQUE(4), OPAQUE(3.0)), 131515);
  EXPECT(trail, 1211212132);
  try {
    only_ints(1);
  } catch (int number) {
    trail = number;
  }
  EXPECT(trail, 7);
  std::set_terminate([] { longjmp(ended, 1); });
  if (!setjmp(ended)) {
    only_ints(3);
    EXPECT(0, 1);
  }
  EXPECT(trail, 71);
}
