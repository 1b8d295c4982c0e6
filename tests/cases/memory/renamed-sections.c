// The pragma moves each kind of variable to a section of another name.
// TARGETS: aarch64
// LINK: pie assembly
#include "expect.h"

int outside = 1;

#pragma clang section bss = "own_zeros" data = "own_data" rodata = "own_constants" relro = "own_addresses"
int zeros[5];
int seven = 7;
const int table[2] = {3, 4};
int *const address = &outside;
#pragma clang section bss = "" data = "" rodata = "" relro = ""

extern int __start_own_zeros[], __stop_own_zeros[], __start_own_data[], __stop_own_data[], __start_own_constants[];
extern int *__start_own_addresses[];

void test(void) {
  EXPECT(OPAQUE(&__stop_own_zeros[0]) - __start_own_zeros, 5);
  EXPECT(OPAQUE(&__stop_own_data[0]) - __start_own_data, 1);
  EXPECT(__start_own_data[0], 7);
  EXPECT(__start_own_constants[1], 4);
  EXPECT(__start_own_addresses[0], &outside);
}
