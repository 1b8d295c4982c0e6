// Values that only the second return of setjmp reads keep their slots, though a loop starts from copies of them.
// TARGETS: aarch64
#include "expect.h"
#include <setjmp.h>

static jmp_buf place;
static volatile long steps, seen;

NOINLINE void step(long value) {
    seen = value;
    if (++steps == 100) longjmp(place, 1);
}

// More values than there are callee-saved registers.
#define EACH(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define DECLARE(i) const long first##i = OPAQUE(i);
#define ADD(i) +first##i
#define START(i) long now##i = first##i;
#define ADVANCE(i) step(now##i), now##i = now##i * 3 + 1;

NOINLINE long sum_after_jump(void) {
    EACH(DECLARE)
    if (setjmp(place)) return EACH(ADD);
    EACH(START)
    for (;;) { EACH(ADVANCE) }
}

void test(void) { EXPECT(sum_after_jump(), 120); }
