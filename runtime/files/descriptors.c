#include "files/descriptors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files/locks.h"

enum { INITIAL_CAPACITY = 8 };

struct open_file *open_file_new(enum file_kind kind, int host, const char *directory) {
    struct open_file *file = malloc(sizeof *file);
    char *copy = directory ? strdup(directory) : NULL;
    if (!file || (directory && !copy)) {
        free(file);
        free(copy);
        return NULL;
    }
    *file = (struct open_file){.kind = kind, .host = host, .directory = copy};
    return file;
}

struct open_file *descriptors_get(const struct descriptor_table *table, int number) {
    return number >= 0 && number < table->capacity ? table->entries[number].file : NULL;
}

int descriptors_make_room(struct descriptor_table *table, int number) {
    if (number < 0 || number >= table->limit)
        return -EBADF;
    if (number < table->capacity)
        return 0;
    int capacity = 2 * number + INITIAL_CAPACITY;
    struct descriptor *entries = reallocarray(table->entries, capacity, sizeof *entries);
    if (!entries)
        return -ENOMEM;
    memset(entries + table->capacity, 0, (capacity - table->capacity) * sizeof *entries);
    table->entries = entries;
    table->capacity = capacity;
    return 0;
}

int descriptors_find_free(struct descriptor_table *table, int lowest) {
    int number = lowest;
    while (descriptors_get(table, number))
        number++;
    if (number >= table->limit)
        return -EMFILE;
    int error = descriptors_make_room(table, number);
    return error ? error : number;
}

void descriptors_install(struct descriptor_table *table, int number, struct open_file *file,
                         bool close_on_exec) {
    file->references++;
    descriptors_close(table, number);
    table->entries[number] = (struct descriptor){file, close_on_exec};
}

static int drop(struct descriptor_table *table, int number) {
    struct open_file *file = table->entries[number].file;
    table->entries[number].file = NULL;
    if (--file->references > 0)
        return 0;
    int error = 0;
    if (file->kind == FILE_GRANTED && close(file->host) != 0 && errno != EINTR)
        error = -errno;
    free(file->directory);
    free(file);
    return error;
}

int descriptors_close(struct descriptor_table *table, int number) {
    const struct open_file *file = descriptors_get(table, number);
    if (!file)
        return -EBADF;
    if (file->kind == FILE_GRANTED)
        locks_release(table, file->id);
    return drop(table, number);
}

// Releasing locks takes a pass over the table, which only their holders need.
void descriptors_close_all(struct descriptor_table *table) {
    for (int number = 0; number < table->capacity; number++) {
        const struct open_file *file = table->entries[number].file;
        if (file)
            (file->holds_locks ? descriptors_close : drop)(table, number);
    }
    free(table->entries);
    table->entries = NULL;
    table->capacity = 0;
}
