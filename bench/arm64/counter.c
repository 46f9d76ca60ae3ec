// A QEMU plugin that counts how often each block of code runs. It appends to a file a line for each
// block, "OFFSET INSTRUCTIONS RUNS", and then an empty line. Blocks may overlap.
//
//     qemu-aarch64 -plugin counter.so,out=FILE PROGRAM...
//     qemu-aarch64 -plugin counter.so,out=FILE,entry=OFFSET lfi-run PROGRAM...
//
// The second form counts only what runs in the slot, which it finds by the guest's entry point.
// A block of code counts whole when it starts, so the count is exact unless an instruction faults.
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The part of QEMU's plugin interface that this needs, at its version 4 (QEMU 9.2).
const int qemu_plugin_version = 4;
struct block;
struct scoreboard;
struct counter {
    struct scoreboard *per_thread;
    size_t offset;
};
enum operation { ADD };
struct scoreboard *qemu_plugin_scoreboard_new(size_t size);
uint64_t qemu_plugin_u64_sum(struct counter counter);
uint64_t qemu_plugin_start_code(void);
uint64_t qemu_plugin_end_code(void);
uint64_t qemu_plugin_tb_vaddr(const struct block *block);
size_t qemu_plugin_tb_n_insns(const struct block *block);
void qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(struct block *block, enum operation,
                                                       struct counter counter, uint64_t amount);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*)(uint64_t, struct block *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*)(uint64_t, void *), void *data);

struct record {
    struct record *next;
    uint32_t offset;
    size_t instructions;
    struct counter runs;
};

// QEMU translates one block at a time, so this needs no lock.
static struct record *records;
static uint64_t entry;
static uint64_t slot_number;
static bool slot_is_known;

static bool is_in_slot(uint64_t address) {
    bool is_runtime = address >= qemu_plugin_start_code() && address < qemu_plugin_end_code();
    if (!slot_is_known && !is_runtime && (uint32_t)address == entry) {
        slot_is_known = true;
        slot_number = address >> 32;
    }
    return slot_is_known && address >> 32 == slot_number;
}

static void on_translation(uint64_t id, struct block *block) {
    (void)id;
    uint64_t address = qemu_plugin_tb_vaddr(block);
    if (entry != 0 && !is_in_slot(address)) {
        return;
    }
    struct record *record = malloc(sizeof *record);
    if (!record) {
        _Exit(EXIT_FAILURE);
    }
    *record = (struct record){
        .next = records,
        .offset = (uint32_t)address,
        .instructions = qemu_plugin_tb_n_insns(block),
        .runs.per_thread = qemu_plugin_scoreboard_new(sizeof(uint64_t)),
    };
    records = record;
    qemu_plugin_register_vcpu_tb_exec_inline_per_vcpu(block, ADD, record->runs, 1);
}

// The file is opened only now, so that the program has the descriptors that it always has.
static void on_finish(uint64_t id, void *path) {
    (void)id;
    FILE *out = fopen(path, "a");
    if (!out) {
        _Exit(EXIT_FAILURE);
    }
    for (const struct record *record = records; record; record = record->next) {
        (void)fprintf(out, "%" PRIu32 " %zu %" PRIu64 "\n", record->offset, record->instructions,
                      qemu_plugin_u64_sum(record->runs));
    }
    if (fputc('\n', out) == EOF || ferror(out) || fclose(out)) {
        _Exit(EXIT_FAILURE);
    }
}

static char *value_of(const char *name, char *argument) {
    return strncmp(argument, name, strlen(name)) == 0 ? argument + strlen(name) : NULL;
}

int qemu_plugin_install(uint64_t id, const void *information, int count, char **arguments) {
    (void)information;
    char *path = count > 0 ? value_of("out=", arguments[0]) : NULL;
    char *offset = count > 1 ? value_of("entry=", arguments[1]) : NULL;
    entry = offset ? strtoull(offset, NULL, 0) : 0;
    if (!path || count != (entry ? 2 : 1)) {
        (void)fputs("counter: the arguments are out=FILE[,entry=OFFSET]\n", stderr);
        return -1;
    }
    qemu_plugin_register_vcpu_tb_trans_cb(id, on_translation);
    qemu_plugin_register_atexit_cb(id, on_finish, strdup(path));
    return 0;
}
