// Packs and unpacks the corpus at levels that use different match finders.
#include <zstd.h>

#include "corpus.h"

int main(void) {
  static const int levels[] = {1, 3, 5, 9, 13, 17};
  write_corpus();
  for (size_t i = 0; i < sizeof levels / sizeof *levels; i++) {
    size_t packed_bytes = ZSTD_compress(packed, sizeof packed, corpus, CORPUS_BYTES, levels[i]);
    if (ZSTD_isError(packed_bytes)) return 1;
    if (!report(levels[i], packed_bytes, ZSTD_decompress(unpacked, sizeof unpacked, packed, packed_bytes))) return 1;
  }
  return 0;
}
