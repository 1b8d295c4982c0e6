/* Compiles standard input to standard output. The arguments are options: compile mcpu gfx942 filetype hsaco */

#include <stdio.h>
#include <stdlib.h>

#include <tercet.h>

static void check(tercet_error *error) {
    if (!error) return;
    fprintf(stderr, "%zu:%zu: error: %s\n", tercet_error_line(error), tercet_error_column(error),
            tercet_error_message(error));
    tercet_error_free(error);
    exit(1);
}

static char *read_input(size_t *size) {
    char *input = NULL;
    *size = 0;
    for (size_t room = 4096; !feof(stdin); room *= 2) {
        input = realloc(input, room);
        if (!input || ferror(stdin)) exit(1);
        *size += fread(input + *size, 1, room - *size, stdin);
    }
    return input;
}

int main(int count, char **arguments) {
    tercet_options *options = tercet_options_new();
    for (int index = 1; index < count; index += 2)
        check(tercet_options_set(options, arguments[index], arguments[index + 1]));

    size_t size;
    char *input = read_input(&size);
    tercet_output *output;
    check(tercet_compile(options, input, size, &output));
    fwrite(tercet_output_bytes(output), 1, tercet_output_size(output), stdout);

    uint64_t vgprs;
    for (size_t kernel = 0; tercet_output_resource(output, kernel, "vgprs", &vgprs); kernel++)
        fprintf(stderr, "%s needs %u VGPRs\n", tercet_output_kernel(output, kernel), (unsigned)vgprs);

    tercet_output_free(output);
    tercet_options_free(options);
    free(input);
    return 0;
}
