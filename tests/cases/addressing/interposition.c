// In a shared library, a program's definition takes the place of the library's own.
// PEER: object
// LINK: shared
// CLANG: -fsemantic-interposition
#include "expect.h"

#ifdef PEER
int data = 2;
int function(void) { return 20; }
#else
int data = 1;
int function(void) { return 10; }
void test(void) { EXPECT(data + function(), 22); }
#endif
