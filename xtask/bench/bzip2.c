// Packs and unpacks the corpus with the smallest and the largest blocks.
#include <bzlib.h>

#include "corpus.h"

int main(void) {
  write_corpus();
  for (int level = 1; level <= 9; level += 8) {
    unsigned packed_bytes = sizeof packed, unpacked_bytes = sizeof unpacked;
    if (BZ2_bzBuffToBuffCompress(packed, &packed_bytes, corpus, CORPUS_BYTES, level, 0, 0) != BZ_OK) return 1;
    if (BZ2_bzBuffToBuffDecompress(unpacked, &unpacked_bytes, packed, packed_bytes, level == 1, 0) != BZ_OK) return 1;
    if (!report(level, packed_bytes, unpacked_bytes)) return 1;
  }
  return 0;
}
