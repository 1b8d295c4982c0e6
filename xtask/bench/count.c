// A qemu plugin that counts the instructions which a single-threaded program executes in its own code.
#include <stdint.h>
#include <stdio.h>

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

static uintmax_t executed;

static void on_execution(unsigned cpu, void *length) { executed += (uintptr_t)length; }

static void on_translation(uint64_t id, struct block *block) {
  uint64_t address = qemu_plugin_tb_vaddr(block);
  if (qemu_plugin_start_code() <= address && address < qemu_plugin_end_code())
    qemu_plugin_register_vcpu_tb_exec_cb(block, on_execution, 0, (void *)qemu_plugin_tb_n_insns(block));
}

static void on_end(uint64_t id, void *data) {
  char line[32];
  snprintf(line, sizeof line, "%ju\n", executed);
  qemu_plugin_outs(line);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv) {
  qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
  qemu_plugin_register_atexit_cb(id, on_end, NULL);
  return 0;
}
