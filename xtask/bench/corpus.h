// Input for the compressors: log lines that repeat in part, the same in every run.
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { CORPUS_BYTES = 400000 };

static char corpus[CORPUS_BYTES + 100], packed[2 * CORPUS_BYTES], unpacked[CORPUS_BYTES];

static void write_corpus(void) {
  static const char *const words[] = {"open", "close", "read", "write", "kernel", "buffer", "queue", "timeout",
                                      "retry", "block", "index", "merge", "page", "flush", "socket", "done"};
  uint64_t state = 1;
  for (int at = 0, line = 0; at < CORPUS_BYTES; line++) {
    state = state * 6364136223846793005u + 1442695040888963407u;
    at += sprintf(corpus + at, "%06d %s %s/%s size=%u\n", line, words[state >> 60], words[state >> 56 & state >> 52 & 15],
                  words[state >> 48 & 15], (unsigned)(state >> 32 & 0xffff) >> (state >> 28 & 15));
  }
}

// Prints a digest of the packed bytes, and returns whether they unpacked to the corpus.
static int report(int level, size_t packed_bytes, size_t unpacked_bytes) {
  uint32_t digest = 0;
  for (size_t at = 0; at < packed_bytes; at++) digest = digest * 31 + (unsigned char)packed[at];
  printf("level %d: %zu bytes, digest %08x\n", level, packed_bytes, digest);
  int same = unpacked_bytes == CORPUS_BYTES && memcmp(corpus, unpacked, CORPUS_BYTES) == 0;
  memset(unpacked, 0, CORPUS_BYTES);
  return same;
}
