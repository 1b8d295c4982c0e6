// The same updates through the routines that choose their instructions at run time.
// TARGETS: aarch64
// CLANG: -moutline-atomics
// CHECK: bl __aarch64_ldadd1_relax
// CHECK: bl __aarch64_cas16_acq
#include "atomic-updates.c"
