// The same updates as single instructions.
// TARGETS: aarch64
// CLANG: -march=armv8.4-a
// CPU: max
// CHECK: ldaddb
// CHECK: ldaddab
// CHECK: ldclrlb
// CHECK: ldumaxalh
// CHECK: caspa x0, x1, x2, x3, [x4]
#include "atomic-updates.c"
