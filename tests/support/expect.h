// What a C test needs. It defines `test`, and states what must hold with EXPECT.
#include <stddef.h>
#include <stdint.h>

void expect(const char *what, uint64_t got, uint64_t wanted);
void expect_bytes(const char *what, const volatile void *got, const volatile void *wanted, size_t size);

#define TEXT(x) #x
#define PLACE(line) "line " TEXT(line) ": "

#define EXPECT(got, wanted) expect(PLACE(__LINE__) #got, (uint64_t)(got), (uint64_t)(wanted))

// Compares bit for bit, at the type of `got`, which must have no padding.
#define EXPECT_SAME(got, ...)                                            \
  do {                                                                   \
    __typeof__(got) got_ = (got), wanted_ = __VA_ARGS__;                 \
    expect_bytes(PLACE(__LINE__) #got, &got_, &wanted_, sizeof got_);    \
  } while (0)

// A value that the optimizer cannot know.
#define OPAQUE(x) ({ volatile __typeof__(x) opaque_ = (x); opaque_; })

#define NOINLINE __attribute__((noinline))

// A file with a PEER line is compiled twice: each side defines OWN(f) and calls OTHER(f).
#ifdef PEER
#define OWN(name) peer_##name
#define OTHER(name) tested_##name
#define test peer_test
#else
#define OWN(name) tested_##name
#define OTHER(name) peer_##name
#endif

// Declares the other side's function, and starts the definition of this side's.
#define BOTH(result, name, ...) \
  result OTHER(name)(__VA_ARGS__); \
  result OWN(name)(__VA_ARGS__)
