// Reading and writing the host's descriptors. The kernel copies straight to and from checked ranges
// of the slot. A signal that a write raises goes to the guest, and not to the host.
#ifndef LFI_HOST_IO_H
#define LFI_HOST_IO_H

#include <sys/syscall.h>
#include <sys/uio.h>

#include "files/descriptors.h"
#include "guest_memory.h"
#include "process/lock.h"
#include "system_call.h"

enum { AT_FILE_POSITION = -1 };

// Copies the guest's array of ranges, and checks that their sizes' sum cannot overflow. Returns 0
// or -EFAULT.
int read_guest_ranges(struct task *task, struct guest_iovec *ranges, lfi_ptr array, size_t count);

// Fills `count` vectors with at most `max_size` bytes of the ranges, after the first `skipped`.
// Returns their size, or -EFAULT if any range lies outside the slot.
long host_vectors(struct task *task, enum direction direction, const struct guest_iovec *ranges,
                  int count, uint64_t skipped, uint64_t max_size, struct iovec *vectors);

// These return a call's result, and let go of the lock, so the caller holds `file`.
long host_transfer(struct task *task, const struct open_file *file, enum direction direction,
                   const struct guest_iovec *ranges, int count, off_t offset);
long host_resize(struct task *task, int host, off_t size);
long host_allocate(struct task *task, int host, int mode, off_t offset, off_t size);

// After a write that fell short: hands the guest the signal that it raised, if it did.
bool pass_on_write_signal(struct task *task);

static inline long transfer_call_number(enum direction direction, off_t offset) {
    if (offset == AT_FILE_POSITION)
        return direction == READING ? SYS_read : SYS_write;
    return direction == READING ? SYS_pread64 : SYS_pwrite64;
}

// A quicker host_transfer, for a regular file. It is not for a library's writes.
__attribute__((always_inline)) static inline long host_transfer_regular(struct task *task, int host,
                                                                        enum direction direction,
                                                                        struct guest_iovec range,
                                                                        off_t offset) {
    const void *bytes = direction == READING ? guest_range_to_fill(task, range.base, range.size)
                                             : guest_range(task, range.base, range.size);
    if (!bytes)
        return -EFAULT;
    long result = UNLOCKED(task, system_call(transfer_call_number(direction, offset), host,
                                             (long)bytes, (long)range.size, offset));
    if (direction == WRITING && (uint64_t)result != range.size)
        pass_on_write_signal(task);
    return result;
}

#endif
