// A qemu plugin that counts how often a single-threaded program executes each block of its own code. It writes a line
// for each: the offset from the start of the code, the number of instructions, and the count.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

// Debian ships no header for the plugin interface.
struct block;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t id, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *, void (*)(unsigned cpu, void *data), int flags, void *data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t id, void *data), void *data);
size_t qemu_plugin_tb_n_insns(const struct block *);
uint64_t qemu_plugin_tb_vaddr(const struct block *);
uint64_t qemu_plugin_start_code(void), qemu_plugin_end_code(void);
void qemu_plugin_outs(const char *);

int qemu_plugin_version = QEMU_MAJOR < 9 ? 1 : 2;

static struct tally {
  uintmax_t offset, length, count;
  struct tally *next;
} *tallies;

static void on_execution(unsigned cpu, void *tally) { ((struct tally *)tally)->count++; }

static void on_translation(uint64_t id, struct block *block) {
  uint64_t address = qemu_plugin_tb_vaddr(block), start = qemu_plugin_start_code();
  if (address < start || address >= qemu_plugin_end_code()) return;
  struct tally *tally = malloc(sizeof *tally);
  *tally = (struct tally){address - start, qemu_plugin_tb_n_insns(block), 0, tallies};
  qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0, tallies = tally);
}

static void on_end(uint64_t id, void *data) {
  for (struct tally *tally = tallies; tally; tally = tally->next) {
    char line[96];
    snprintf(line, sizeof line, "%ju %ju %ju\n", tally->offset, tally->length, tally->count);
    qemu_plugin_outs(line);
  }
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_atexit_cb(id, on_end, NULL);
  return 0;
}
