#include "guest_memory.h"

#include <errno.h>
#include <string.h>

#include "memory/protection.h"
#include "process/task.h"

const void *guest_range(const struct task *task, lfi_ptr address, uint64_t size) {
    if (size == 0)
        return task->memory->base + EDGE_SIZE; // as on Linux, an empty range may be anywhere
    uint64_t offset = offset_of_pointer(task->memory, address.bits);
    if (offset < EDGE_SIZE || offset > HEAP_END || size > HEAP_END - offset)
        return NULL;
    return task->memory->base + offset;
}

struct page_range guest_offsets(const struct task *task, lfi_ptr address, uint64_t size) {
    uint64_t offset = offset_of_pointer(task->memory, address.bits);
    return (struct page_range){offset, offset + size};
}

void *guest_range_to_fill(struct task *task, lfi_ptr address, uint64_t size) {
    void *bytes = (void *)guest_range(task, address, size);
    if (__builtin_expect(!protection_tracks_writes(task->memory), true) || !bytes || size == 0)
        return bytes;
    struct page_range range = guest_offsets(task, address, size);
    return protection_expect_write(task->memory, range) ? bytes : NULL;
}

int guest_read(const struct task *task, void *destination, lfi_ptr source, size_t size) {
    const void *bytes = guest_range(task, source, size);
    return bytes && arch_copy(destination, bytes, size) ? 0 : -EFAULT;
}

int guest_write(struct task *task, lfi_ptr destination, const void *source, size_t size) {
    void *bytes = guest_range_to_fill(task, destination, size);
    return bytes && arch_copy(bytes, source, size) ? 0 : -EFAULT;
}

int guest_write_optional(struct task *task, lfi_ptr destination, const void *source, size_t size) {
    return destination.bits ? guest_write(task, destination, source, size) : 0;
}

int guest_read_string(const struct task *task, char *destination, lfi_ptr source, size_t capacity) {
    enum { CHUNK = 256 }; // divides every page size, so no read strays past the string's last page
    for (size_t done = 0; done < capacity;) {
        lfi_ptr next = {source.bits + done};
        size_t size = CHUNK - next.bits % CHUNK;
        if (size > capacity - done)
            size = capacity - done;
        if (guest_read(task, destination + done, next, size) != 0)
            return -EFAULT;
        if (memchr(destination + done, '\0', size))
            return 0;
        done += size;
    }
    return -ENAMETOOLONG;
}
