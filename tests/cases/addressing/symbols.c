// Data and functions of every linkage, here and in a shared library, have one address and the right contents.
// PEER: shared
// LINK: pie fixed shared
#include "expect.h"

extern int library_data[4], own_data[4];
int library_function(int), own_function(int);
void *library_view(int which);

#ifdef PEER
int library_data[4] = {1, 2, 3, 4};
int library_function(int x) { return own_function(x) + own_data[1]; }
void *library_view(int which) { return (void *[]){library_data, own_data, library_function, own_function}[which]; }
#else
extern int absent_data[] __attribute__((weak));
int absent_function(void) __attribute__((weak));

int own_data[4] = {10, 20, 30, 40};
__attribute__((weak)) int weak_data = 5;
__attribute__((visibility("hidden"))) long hidden_data = 6;
__attribute__((common)) int common_data;
extern int alias_data[4] __attribute__((alias("own_data")));
static volatile char zeros[3 << 20];
static volatile struct __attribute__((packed)) { char a; long b; short c; } packed = {1, 2, 3};
static int constructed;

int *const volatile pointers[] = {library_data + 2, own_data + 3, absent_data};
int (*volatile functions[])(int) = {library_function, own_function};

int own_function(int x) { return x * 2; }
__attribute__((constructor)) static void construct(void) { constructed = OPAQUE(7); }

void test(void) {
  EXPECT(library_view(0), library_data), EXPECT(library_view(1), own_data);
  EXPECT(library_view(2), library_function), EXPECT(library_view(3), own_function);
  EXPECT(library_data[3], 4), EXPECT(library_data[OPAQUE(1)], 2), EXPECT(library_function(4), 28);
  EXPECT(absent_data, 0), EXPECT(absent_function ? absent_function() : -1, -1);
  EXPECT(weak_data, 5), EXPECT(hidden_data++, 6), EXPECT(common_data, 0), EXPECT(alias_data[2], 30);
  EXPECT(*pointers[0], 3), EXPECT(*pointers[1], 40), EXPECT(pointers[2], 0);
  EXPECT(functions[0](1), 22), EXPECT(functions[1](1), 2);
  zeros[sizeof zeros - 1] = 8;
  EXPECT(zeros[OPAQUE(sizeof zeros - 1)], 8), EXPECT(zeros[4097], 0);
  EXPECT(packed.b, 2), EXPECT(packed.c, 3), EXPECT(constructed, 7);
}
#endif
