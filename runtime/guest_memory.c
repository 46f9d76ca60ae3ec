#include "guest_memory.h"

#include <errno.h>
#include <string.h>

#include "sandbox.h"

void *guest_range(const lfi_sandbox *sandbox, guest_ptr address, uint64_t size) {
    if (size == 0)
        return sandbox->base + EDGE_SIZE; // as on Linux, an empty range may be anywhere
    if (address.bits < EDGE_SIZE || address.bits > HEAP_END || size > HEAP_END - address.bits)
        return NULL;
    return sandbox->base + address.bits;
}

int guest_read(const lfi_sandbox *sandbox, void *destination, guest_ptr source, size_t size) {
    const void *bytes = guest_range(sandbox, source, size);
    return bytes && arch_copy(destination, bytes, size) ? 0 : -EFAULT;
}

int guest_write(const lfi_sandbox *sandbox, guest_ptr destination, const void *source,
                size_t size) {
    void *bytes = guest_range(sandbox, destination, size);
    return bytes && arch_copy(bytes, source, size) ? 0 : -EFAULT;
}

int guest_write_optional(const lfi_sandbox *sandbox, guest_ptr destination, const void *source,
                         size_t size) {
    return destination.bits ? guest_write(sandbox, destination, source, size) : 0;
}

int guest_read_string(const lfi_sandbox *sandbox, char *destination, guest_ptr source,
                      size_t capacity) {
    enum { CHUNK = 256 }; // divides every page size, so no read strays past the string's last page
    for (size_t done = 0; done < capacity;) {
        guest_ptr next = {source.bits + done};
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
