// The only ways from a guest's address to its bytes. Another thread may change or unmap those at
// any time, so copy once, and check the copy. None needs the lock.
#ifndef LFI_GUEST_MEMORY_H
#define LFI_GUEST_MEMORY_H

#include "lfi.h"
#include "memory/regions.h"

// The task is the one that this thread is running, or whose call it is serving.
struct task;

// A host pointer to the range, or NULL unless all of it lies between the slot's edges. Its pages
// may be inaccessible, so only hand it to the kernel, which answers EFAULT.
const void *guest_range(const struct task *task, lfi_ptr address, uint64_t size);
void *guest_range_to_fill(struct task *task, lfi_ptr address, uint64_t size);
// The same range as offsets in the slot. It is not checked.
struct page_range guest_offsets(const struct task *task, lfi_ptr address, uint64_t size);

// These return 0 or -EFAULT.
int guest_read(const struct task *task, void *destination, lfi_ptr source, size_t size);
int guest_write(struct task *task, lfi_ptr destination, const void *source, size_t size);
// For a result that the guest declines by passing a null pointer.
int guest_write_optional(struct task *task, lfi_ptr destination, const void *source, size_t size);
// Also returns -ENAMETOOLONG, if the string and its terminator exceed `capacity`.
int guest_read_string(const struct task *task, char *destination, lfi_ptr source, size_t capacity);

#endif
