#include "guest_memory.h"

#include <errno.h>
#include <string.h>

#include "memory/protection.h"
#include "sandbox.h"

const void *guest_range(const lfi_sandbox *sandbox, lfi_ptr address, uint64_t size) {
    if (size == 0)
        return sandbox->base + EDGE_SIZE; // as on Linux, an empty range may be anywhere
    if (address.bits < EDGE_SIZE || address.bits > HEAP_END || size > HEAP_END - address.bits)
        return NULL;
    return sandbox->base + address.bits;
}

void *guest_range_to_fill(lfi_sandbox *sandbox, lfi_ptr address, uint64_t size) {
    void *bytes = (void *)guest_range(sandbox, address, size);
    if (!bytes || size == 0 ||
        protection_expect_write(&sandbox->memory,
                                (struct page_range){address.bits, address.bits + size}))
        return bytes;
    sandbox_ruin(sandbox);
    return NULL;
}

int guest_read(const lfi_sandbox *sandbox, void *destination, lfi_ptr source, size_t size) {
    const void *bytes = guest_range(sandbox, source, size);
    return bytes && arch_copy(destination, bytes, size) ? 0 : -EFAULT;
}

int guest_write(lfi_sandbox *sandbox, lfi_ptr destination, const void *source, size_t size) {
    void *bytes = guest_range_to_fill(sandbox, destination, size);
    return bytes && arch_copy(bytes, source, size) ? 0 : -EFAULT;
}

int guest_write_optional(lfi_sandbox *sandbox, lfi_ptr destination, const void *source,
                         size_t size) {
    return destination.bits ? guest_write(sandbox, destination, source, size) : 0;
}

int guest_read_string(const lfi_sandbox *sandbox, char *destination, lfi_ptr source,
                      size_t capacity) {
    enum { CHUNK = 256 }; // divides every page size, so no read strays past the string's last page
    for (size_t done = 0; done < capacity;) {
        lfi_ptr next = {source.bits + done};
        size_t size = CHUNK - next.bits % CHUNK;
        if (size > capacity - done)
            size = capacity - done;
        if (guest_read(sandbox, destination + done, next, size) != 0)
            return -EFAULT;
        if (memchr(destination + done, '\0', size))
            return 0;
        done += size;
    }
    return -ENAMETOOLONG;
}
