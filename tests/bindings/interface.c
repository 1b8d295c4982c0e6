// Calls every function of tercet.h, with good arguments and with bad ones. It is also valid C++.

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include <tercet.h>

static const char KERNEL[] = "@table = addrspace(3) global [5 x i32] poison  declare i32 @filler()\n"
                             "define amdgpu_kernel void @fill() { %word = call i32 @filler()\n"
                             "store volatile i32 %word, ptr addrspace(3) @table  ret void }";
static const char LIBRARY[] = "define i32 @filler() norecurse { ret i32 4660 }";
static const char BROKEN[] = "\ndefine i8 @\"\\01f\"() { ret i8 %x }";

static void refused(tercet_error *error, const char *words, size_t line, size_t column) {
    assert(error && strstr(tercet_error_message(error), words));
    assert(tercet_error_line(error) == line && tercet_error_column(error) == column);
    tercet_error_free(error);
}

static void *compile_many(void *shared) {
    const tercet_options *options = (const tercet_options *)shared;
    for (int round = 0; round < 10; round++) {
        tercet_output *output;
        uint64_t value = 0;
        assert(!tercet_compile(options, KERNEL, strlen(KERNEL), &output));
        assert(strstr(tercet_output_bytes(output), "ds_write_b32") && strstr(tercet_output_bytes(output), "0x1234"));
        assert(strlen(tercet_output_bytes(output)) == tercet_output_size(output));
        assert(strstr(tercet_output_log(output), "total"));
        assert(!strcmp(tercet_output_kernel(output, 0), "fill") && !tercet_output_kernel(output, 1));
        assert(tercet_output_resource(output, 0, "lds_bytes", &value) && value == 20);
        assert(tercet_output_resource(output, 0, "dynamic_stack", &value) && value == 0);
        assert(!tercet_output_resource(output, 1, "vgprs", &value) && !tercet_output_resource(output, 0, "?", &value));
        assert(!tercet_output_resource(output, 0, NULL, &value) && !tercet_output_resource(output, 0, "vgprs", NULL));
        tercet_output_free(output);
        refused(tercet_compile(options, BROKEN, strlen(BROKEN), &output), "%x is not defined", 2, 30);
        assert(!output);
    }
    return NULL;
}

static void check_bad_arguments(tercet_options *options) {
    tercet_output *output;
    refused(tercet_options_set(options, "O", "9"), "-O takes one of", 0, 0);
    refused(tercet_options_set(options, "mcpu", "\xff"), "`value` is not UTF-8", 0, 0);
    refused(tercet_options_set(options, NULL, ""), "`name` is NULL", 0, 0);
    refused(tercet_options_set(NULL, "O", "0"), "`options` is NULL", 0, 0);
    refused(tercet_options_link_bitcode(options, NULL, 1), "`library` is NULL", 0, 0);
    refused(tercet_compile(NULL, "", 0, &output), "`options` is NULL", 0, 0);
    refused(tercet_compile(options, NULL, 1, &output), "`input` is NULL", 0, 0);
    refused(tercet_compile(options, "", 0, NULL), "`output` is NULL", 0, 0);
    refused(tercet_compile(options, NULL, 0, &output), "no target triple", 0, 0);
    assert(!*tercet_output_bytes(NULL) && !tercet_output_size(NULL) && !*tercet_output_log(NULL));
    assert(!tercet_output_kernel(NULL, 0) && !*tercet_error_message(NULL) && !tercet_error_line(NULL));
    tercet_options_free(NULL), tercet_output_free(NULL), tercet_error_free(NULL);
}

int main(void) {
    tercet_options *options = tercet_options_new();
    check_bad_arguments(options);
    assert(!tercet_options_set(options, "mtriple", "amdgcn-amd-amdhsa") && !tercet_options_set(options, "mcpu", "gfx942"));
    assert(!tercet_options_set(options, "time-passes", "true"));
    assert(!tercet_options_link_bitcode(options, LIBRARY, strlen(LIBRARY)));
    pthread_t threads[8];
    for (int index = 0; index < 8; index++) assert(!pthread_create(&threads[index], NULL, compile_many, options));
    for (int index = 0; index < 8; index++) assert(!pthread_join(threads[index], NULL));
    tercet_options_free(options);
    return puts(tercet_version()) < 0;
}
