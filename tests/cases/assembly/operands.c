// Constraints, modifiers and clobbers.
// TARGETS: aarch64
#include "expect.h"

typedef int32_t four __attribute__((vector_size(16)));
int numbers[4] = {10, 20, 30, 40};

static void registers(void) {
  uint64_t a = OPAQUE(-1ul), b = OPAQUE(7ul), sum;
  uint32_t carry;
  asm("adds %0, %2, %3; cset %w1, cs; add %0, %0, %2" : "=&r"(sum), "=&r"(carry) : "r"(a), "r"(b) : "cc");
  EXPECT(sum, 5);
  EXPECT(carry, 1);
  uint64_t copy = b;
  asm("add %0, %0, %1; add %0, %0, %1" : "+&r"(copy) : "r"(b));
  EXPECT(copy + b, 28);
  // Only the low half of the register is the result.
  asm("mov %x0, #-2" : "=r"(carry));
  EXPECT((uint64_t)carry, 0xfffffffe);
  int8_t narrow = OPAQUE(-3);
  asm("sxtb %0, %w1" : "=r"(sum) : "0"((uint8_t)narrow + 0x100ul));
  EXPECT(sum, -3);
  int less, equal;
  asm("cmp %2, %3" : "=@cclt"(less), "=@cceq"(equal) : "r"(a), "r"(b));
  EXPECT(less * 2 + equal, 2);
}

static void floats(void) {
  float single = OPAQUE(1.5f);
  double wide;
  asm("fadd %s1, %s1, %s1; fcvt %d0, %s1" : "=w"(wide), "+w"(single));
  EXPECT_SAME(wide, 3.0);
  asm("eor %w0, %w0, #0x80000000" : "+r"(single));
  EXPECT_SAME(single, -3.0f);
  four lanes = {1, 2, 3, OPAQUE(4)};
  int total;
  asm("mul %0.4s, %0.4s, %2.s[0]; addv %s1, %0.4s" : "+w"(lanes), "=w"(total) : "x"(OPAQUE(3)));
  EXPECT(total, 30);
  EXPECT(lanes[3], 12);
}

static void immediates_and_memory(void) {
  uint64_t value = OPAQUE(1);
  asm("add %0, %0, %1; sub %0, %0, %n2; orr %0, %0, %3; add %0, %0, %x4; add %0, %0, %5"
      : "+r"(value) : "I"(4096), "J"(-2), "L"(0xff0000), "rZ"(0), "rI"(5000l));
  EXPECT(value, 0xff0fff + 5000);
  int *address, loaded;
  asm("adrp %0, %1; add %0, %0, :lo12:%1" : "=r"(address) : "S"(&numbers[2]));
  EXPECT(*address, 30);
  asm("ldr %w0, %2; str %w0, %1" : "=&r"(loaded), "=m"(numbers[0]) : "Q"(numbers[OPAQUE(3)]));
  EXPECT(numbers[0] + loaded, 80);
  asm("ldr %w0, %a1" : "=r"(loaded) : "r"(&numbers[1]) : "memory");
  EXPECT(loaded, 20);
  asm("ldr %0, =0x123456789abcdef" : "=r"(value));
  EXPECT(value, 0x123456789abcdef);
}

static void named_registers(void) {
  // The system call that closes a file.
  register uint64_t number asm("x8") = 57, first asm("x0") = -1ul;
  asm volatile("svc #0" : "+r"(first) : "r"(number) : "memory");
  uint64_t error = first;
  EXPECT(error, -9);
  register uint64_t scratch asm("x16") = 5;
  register double last asm("d31") = 2.0;
  asm("add x16, x16, x16; fmul d31, %d1, d31" : "+r"(scratch), "+w"(last));
  uint64_t doubled = scratch;
  double squared = last;
  EXPECT(doubled, 10);
  EXPECT_SAME(squared, 4.0);
}

// The harness checks that the callee-saved registers come back.
NOINLINE static uint64_t clobbers(uint64_t a, uint64_t b, four lanes) {
  uint64_t result;
  asm volatile("mov x0, #0; mov x1, #0; mov x19, #0; mov x30, #0; movi v0.2d, #0; movi v8.2d, #0; add %0, %1, #1"
               : "=r"(result) : "r"(a) : "x0", "x1", "x19", "lr", "v0", "v8");
  return result + a + b + lanes[3];
}

void test(void) {
  registers();
  floats();
  immediates_and_memory();
  named_registers();
  EXPECT(clobbers(OPAQUE(100), OPAQUE(20), (four){0, 0, 0, OPAQUE(3)}), 224);
}
