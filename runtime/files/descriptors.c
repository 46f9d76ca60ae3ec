#include "files/descriptors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "charges.h"
#include "files/locks.h"
#include "sandbox.h"

// A small table is not charged, so that the host can always set the standard streams.
enum { INITIAL_CAPACITY = 8, FREE_CAPACITY = 64 };

// Open files --------------------------------------------------------------------------------------

static bool owns_host(enum file_kind kind, int host) {
    return host >= 0 && kind != FILE_STREAM;
}

int open_file_new(lfi_sandbox *sandbox, enum file_kind kind, int host, struct open_file **result) {
    struct open_file *file = malloc(sizeof *file);
    if (owns_host(kind, host) && (!file || !allowance_take(&sandbox->budget.descriptors, 1))) {
        int error = file ? -ENFILE : -ENOMEM;
        free(file);
        close(host);
        return error;
    }
    if (!file)
        return -ENOMEM;
    *file = (struct open_file){.references = 1,
                               .sandbox = sandbox,
                               .kind = kind,
                               .host = host,
                               .access_mode = kind == FILE_OTHER ? O_RDWR : O_RDONLY};
    wait_queue_init(&file->changes);
    *result = file;
    return 0;
}

int open_file_charge(struct open_file *file, size_t bytes) {
    if (!can_charge(file->sandbox, bytes)) {
        open_file_release(file);
        return -ENOMEM;
    }
    file->sandbox->budget.bytes.used += bytes;
    file->charge += bytes;
    return 0;
}

// Frees all but the host descriptor. Returns that if the file owned it, or else -1.
static int take_apart(struct open_file *file) {
    wait_queue_wake(&file->changes);
    if (file->type && file->type->release)
        file->type->release(file);
    if (file->own_locks && file->own_locks != file)
        open_file_release(file->own_locks);
    int host = owns_host(file->kind, file->host) ? file->host : -1;
    allowance_return(&file->sandbox->budget.bytes, file->charge);
    free(file->directory);
    free(file);
    return host;
}

static int close_host(int host) {
    return close(host) != 0 && errno != EINTR ? -errno : 0;
}

int open_file_release_unlocked(struct task *task, struct open_file *file) {
    lfi_sandbox *sandbox = file->sandbox;
    int host = --file->references == 0 ? take_apart(file) : -1;
    if (host < 0)
        return 0;
    int error = task ? UNLOCKED(task, close_host(host)) : close_host(host);
    allowance_return(&sandbox->budget.descriptors, 1);
    return error;
}

int open_file_release(struct open_file *file) {
    return open_file_release_unlocked(NULL, file);
}

// Tables ------------------------------------------------------------------------------------------

static size_t charge_for(int capacity) {
    return capacity > FREE_CAPACITY ? capacity * sizeof(struct descriptor) : 0;
}

static int make_room(lfi_sandbox *sandbox, struct descriptor_table *table, int number) {
    if (number < table->capacity)
        return 0;
    int capacity = 2 * number + INITIAL_CAPACITY;
    struct descriptor *entries =
        charged_realloc(sandbox, table->entries, capacity * sizeof *entries,
                        charge_for(capacity) - charge_for(table->capacity));
    if (!entries)
        return -ENOMEM;
    memset(entries + table->capacity, 0, (capacity - table->capacity) * sizeof *entries);
    table->entries = entries;
    table->sandbox = sandbox;
    table->capacity = capacity;
    return 0;
}

int descriptors_find_free(struct descriptor_table *table, int lowest) {
    while (descriptors_get(table, table->lowest_free))
        table->lowest_free++;
    int number = lowest > table->lowest_free ? lowest : table->lowest_free;
    while (descriptors_get(table, number))
        number++;
    return number < table->limit ? number : -EMFILE;
}

int descriptors_add(struct descriptor_table *table, int lowest, struct open_file *file,
                    bool close_on_exec) {
    int number = descriptors_find_free(table, lowest);
    return number < 0 ? number : descriptors_put(table, number, file, close_on_exec);
}

int descriptors_put(struct descriptor_table *table, int number, struct open_file *file,
                    bool close_on_exec) {
    int error =
        number >= 0 && number < table->limit ? make_room(file->sandbox, table, number) : -EBADF;
    if (error)
        return error;
    file->references++;
    descriptors_close(table, number);
    table->entries[number] = (struct descriptor){file, close_on_exec};
    return number;
}

int descriptors_close(struct descriptor_table *table, int number) {
    struct open_file *file = descriptors_get(table, number);
    if (!file)
        return -EBADF;
    table->entries[number] = (struct descriptor){0};
    if (number < table->lowest_free)
        table->lowest_free = number;
    if (table->locked_files && file->kind == FILE_GRANTED)
        locks_release(table, file->id);
    return open_file_release(file);
}

void descriptors_close_on_exec(struct descriptor_table *table) {
    for (int number = 0; number < table->capacity; number++)
        if (table->entries[number].close_on_exec)
            descriptors_close(table, number);
}

void descriptors_close_all(struct descriptor_table *table) {
    for (int number = 0; number < table->capacity; number++)
        descriptors_close(table, number);
    if (charge_for(table->capacity))
        refund(table->sandbox, charge_for(table->capacity));
    free(table->entries);
    table->entries = NULL;
    table->capacity = 0;
}

bool descriptors_copy(struct descriptor_table *copy, const struct descriptor_table *source) {
    copy->limit = source->limit;
    int count = source->capacity;
    while (count > 0 && !source->entries[count - 1].file)
        count--;
    if (count > 0 && make_room(source->sandbox, copy, count - 1) != 0)
        return false;
    for (int number = 0; number < count; number++) {
        copy->entries[number] = source->entries[number];
        if (copy->entries[number].file)
            copy->entries[number].file->references++;
    }
    return true;
}
