// Two stores must not become one if a load between them reads what the first wrote.
// TARGETS: aarch64
#include "expect.h"
#include <string.h>

NOINLINE int read_between(uint8_t *p) {
    uint16_t seen;
    p[1] = 9;
    memcpy(&seen, p, 2);
    p[2] = 8;
    return seen;
}

void test(void) {
    uint8_t bytes[4] = {1, 2, 3, 4};
    EXPECT(read_between(bytes), 0x901);
    EXPECT(bytes[2], 8);
}
