// Narrow loads and stores that become wide ones, and look-alikes that must not.
#include "expect.h"

NOINLINE uint32_t big(const uint8_t *p) { return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[3]; }
NOINLINE uint32_t little(const uint8_t *p) { return (uint32_t)p[3] << 24 | p[2] << 16 | p[1] << 8 | p[0]; }
NOINLINE uint32_t gap(const uint8_t *p) { return (uint32_t)p[0] << 24 | p[1] << 16 | p[2] << 8 | p[4]; }

NOINLINE uint32_t changed_between(const uint8_t *p, uint8_t *q) {
  uint32_t first = p[0];
  *q = 0x55;
  return first << 24 | p[1] << 16 | p[2] << 8 | p[3];
}

NOINLINE void put_big(uint8_t *p, uint32_t v) { p[0] = v >> 24, p[1] = v >> 16, p[2] = v >> 8, p[3] = v; }
NOINLINE void put_little(uint8_t *p, uint64_t v) { p[0] = v, p[1] = v >> 8, p[2] = v >> 16, p[3] = v >> 24; }

NOINLINE int put_around_a_read(uint8_t *p, const uint8_t *q) {
  p[0] = 9;
  int seen = *q;
  p[1] = 8;
  return seen;
}

NOINLINE void put_constants(uint8_t *p) { p[0] = 1, p[1] = 0, p[2] = 0xff, p[3] = 0, p[5] = 7; }

void test(void) {
  uint8_t bytes[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  EXPECT(big(bytes + 1), 0x02030405);
  EXPECT(little(bytes + 1), 0x05040302);
  EXPECT(gap(bytes), 0x01020305);
  EXPECT(changed_between(bytes, bytes), 0x01020304);
  put_big(bytes, 0xa1b2c3d4);
  EXPECT(little(bytes), 0xd4c3b2a1);
  EXPECT(bytes[4], 5);
  put_little(bytes + 1, 0x1122334455667788);
  EXPECT(big(bytes + 1), 0x88776655);
  EXPECT(bytes[5], 6);
  EXPECT(put_around_a_read(bytes, bytes), 9);
  put_constants(bytes);
  EXPECT(big(bytes), 0x0100ff00);
  EXPECT(bytes[4], 0x55);
  EXPECT(bytes[5], 7);
}
