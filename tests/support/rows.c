// The `main` of a generated module: gives each case its rows of input, and writes what it makes of them.
#include <stdio.h>
#include <string.h>

extern void (*const cases[])(const void *in, void *out);
extern const unsigned case_count, row_count, input_bytes, output_bytes;

int main(int argc, char **argv) {
  _Alignas(16) unsigned char in[input_bytes], out[output_bytes];
  FILE *inputs = argc == 2 ? fopen(argv[1], "rb") : NULL;
  if (!inputs) return 1;
  for (unsigned number = 0; number < case_count; number++)
    for (unsigned row = 0; row < row_count; row++) {
      if (fread(in, sizeof in, 1, inputs) != 1) return 1;
      memset(out, 0, sizeof out);
      cases[number](in, out);
      fwrite(out, sizeof out, 1, stdout);
    }
  return 0;
}
