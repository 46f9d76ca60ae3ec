#include "master.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "error.h"
#include "sealed_file.h"

lfi_error *master_new(uint8_t *pages, size_t size, struct master **result) {
    struct master *master = mprotect(pages, size, PROT_READ) == 0 ? malloc(sizeof *master) : NULL;
    if (!master) {
        lfi_error *error = error_from_mapping("keep the verified program");
        munmap(pages, size);
        return error;
    }
    *master = (struct master){
        .lock = PTHREAD_MUTEX_INITIALIZER, .pages = pages, .size = size, .file = -1};
    *result = master;
    return NULL;
}

void master_free(struct master *master) {
    if (!master)
        return;
    if (master->pages)
        munmap(master->pages, master->size);
    if (master->copy)
        munmap(master->copy, master->size);
    if (master->owns_file)
        close(master->file);
    free(master);
}

bool master_prepare_copy(struct master *master, struct bulk_memory *bulk) {
    uint8_t *copy = bulk_memory_take(bulk, master->size);
    if (!copy)
        return false;
    memcpy(copy, master->pages, master->size);
    if (mprotect(copy, master->size, PROT_READ) == 0)
        master->copy = copy;
    else
        munmap(copy, master->size);
    return master->copy;
}

uint8_t *master_take_copy(struct master *master) {
    return master->copy ? atomic_exchange(&master->copy, NULL) : NULL;
}

lfi_error *master_move_into(struct master *master, int file) {
    lfi_error *error = sealed_file_write(file, master->pages, master->size, 0);
    if (!error)
        error = sealed_file_seal(file);
    if (error)
        return error;
    munmap(master->pages, master->size);
    master->pages = NULL;
    master->file = file;
    return NULL;
}

static lfi_error *make_file(struct master *master) {
    int file;
    lfi_error *error = sealed_file_new("lfi-module", master->size, &file);
    if (error)
        return error;
    error = master_move_into(master, file);
    master->owns_file = !error;
    if (error)
        close(file);
    return error;
}

lfi_error *master_get_file(struct master *master, int *result) {
    lfi_error *error = NULL;
    if (master->file < 0) {
        // Writing is a cancellation point.
        int cancel_state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
        pthread_mutex_lock(&master->lock);
        error = master->pages ? make_file(master) : NULL;
        pthread_mutex_unlock(&master->lock);
        pthread_setcancelstate(cancel_state, NULL);
    }
    *result = master->file;
    return error;
}
