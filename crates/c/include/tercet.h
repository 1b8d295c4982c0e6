/* tercet: a code generator for LLVM IR. Link with -ltercet.
 *
 * A function that can fail returns NULL on success, and otherwise an error, which the caller frees.
 * No function exits or unwinds. A NULL where an object is needed is an error, or reads as an empty object.
 * What a function gives of an object lives as long as the object. Arguments are copied.
 * Any number of threads may use an object at once through a const pointer. */

#ifndef TERCET_H
#define TERCET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct tercet_options tercet_options;
typedef struct tercet_output tercet_output;
typedef struct tercet_error tercet_error;

/* Such as "0.1.0". */
const char *tercet_version(void);

/* llc's defaults. */
tercet_options *tercet_options_new(void);
/* Does what the command's flag -name=value does, such as "mcpu" and "gfx942". */
tercet_error *tercet_options_set(tercet_options *options, const char *name, const char *value);
/* Adds a module, as bitcode or text, from which to take what an input needs, as --link-bitcode does. */
tercet_error *tercet_options_link_bitcode(tercet_options *options, const void *library, size_t size);
void tercet_options_free(tercet_options *options);

/* Compiles LLVM IR, as text or bitcode, or machine IR. On an error, *output is NULL. */
tercet_error *tercet_compile(const tercet_options *options, const void *input, size_t size, tercet_output **output);

/* The code. A zero byte follows it, which the size does not count, so text can be used as a string. */
const char *tercet_output_bytes(const tercet_output *output);
size_t tercet_output_size(const tercet_output *output);
/* What options such as "time-passes" have printed. */
const char *tercet_output_log(const tercet_output *output);
/* The name of a kernel of AMDGPU code, counted from 0, or NULL past the last. */
const char *tercet_output_kernel(const tercet_output *output, size_t kernel);
/* Reads a number under a key of --resources=json, such as "vgprs". False if there is no such kernel or number. */
bool tercet_output_resource(const tercet_output *output, size_t kernel, const char *key, uint64_t *value);
void tercet_output_free(tercet_output *output);

/* UTF-8. It starts with "internal error" for a fault in tercet. */
const char *tercet_error_message(const tercet_error *error);
/* The place in a text input, counted from 1, or 0 if there is none. */
size_t tercet_error_line(const tercet_error *error);
size_t tercet_error_column(const tercet_error *error);
void tercet_error_free(tercet_error *error);

#ifdef __cplusplus
}
#endif

#endif
