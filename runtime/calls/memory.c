// Only the guest's own thread may change its memory. So no file is ever mapped: a private mapping
// is a copy, and a shared one is refused.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "calls/calls.h"

// A deadline can end a copy between chunks.
#define COPY_CHUNK_SIZE (16 * MIB)

static long memory_result(lfi_sandbox *sandbox, int error) {
    if (sandbox->memory.is_lost)
        sandbox_ruin(sandbox);
    return error;
}

// -EINVAL if misaligned or empty, -ENOMEM if not in the slot.
static int to_pages(uint64_t address, uint64_t size, struct page_range *range) {
    uint64_t page = getpagesize();
    if (address % page != 0 || size == 0)
        return -EINVAL;
    if (address >= SLOT_SIZE || size > SLOT_SIZE - address)
        return -ENOMEM;
    *range = (struct page_range){address, align_up(address + size, page)};
    return 0;
}

static int to_state(int protection, enum page_state *state) {
    if (protection & ~(PROT_READ | PROT_WRITE))
        return protection & PROT_EXEC ? -EPERM : -EINVAL;
    *state = protection & PROT_READ ? PAGES_READABLE : PAGES_RESERVED;
    if (protection & PROT_WRITE)
        *state = PAGES_WRITABLE;
    return 0;
}

static int choose_pages(const struct address_space *space, uint64_t address, uint64_t size,
                        int flags, struct page_range *range) {
    if (size == 0)
        return -EINVAL;
    int error = to_pages(address, size, range);
    bool is_free = !error && regions_states(&space->regions, *range) == 1 << PAGES_FREE;
    if (flags & MAP_FIXED_NOREPLACE)
        return error || is_free ? error : -EEXIST;
    if ((flags & MAP_FIXED) || is_free)
        return error;
    return size < SLOT_SIZE &&
                   regions_find_free(&space->regions, align_up(size, getpagesize()), range)
               ? 0
               : -ENOMEM;
}

static int check_mappable(const struct open_file *file, int flags, int64_t offset) {
    if (!file)
        return -EBADF;
    if (offset < 0 || offset % getpagesize() != 0 || offset > INT64_MAX - (int64_t)SLOT_SIZE)
        return -EINVAL;
    struct stat status;
    if ((flags & MAP_TYPE) != MAP_PRIVATE || file->host < 0 || fstat(file->host, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return -ENODEV;
    int open_flags = fcntl(file->host, F_GETFL);
    return (open_flags & O_PATH) || (open_flags & O_ACCMODE) == O_WRONLY ? -EACCES : 0;
}

static int copy_file(lfi_sandbox *sandbox, int host, off_t offset, struct page_range range) {
    for (uint64_t next = range.start; next < range.end && !sandbox_is_ending(sandbox);) {
        uint64_t size = range.end - next < COPY_CHUNK_SIZE ? range.end - next : COPY_CHUNK_SIZE;
        long count = host_result(pread(host, guest_range_to_fill(sandbox, (lfi_ptr){next}, size),
                                       size, offset + (off_t)(next - range.start)));
        if (count <= 0)
            return (int)count;
        next += count;
    }
    return 0;
}

static int map_file(lfi_sandbox *sandbox, int host, off_t offset, struct page_range range,
                    enum page_state state) {
    int error = address_space_replace(&sandbox->memory, range, PAGES_WRITABLE);
    if (error)
        return error;
    error = copy_file(sandbox, host, offset, range);
    if (!error)
        error = address_space_protect(&sandbox->memory, range, state);
    if (error)
        memory_result(sandbox, address_space_replace(&sandbox->memory, range, PAGES_FREE));
    return error;
}

DEFINE_CALL(mmap) {
    int flags = arg[3].integer, type = flags & MAP_TYPE;
    if ((type != MAP_PRIVATE && type != MAP_SHARED && type != MAP_SHARED_VALIDATE) ||
        (flags & (MAP_HUGETLB | MAP_GROWSDOWN | MAP_LOCKED)))
        return -EINVAL;
    const struct open_file *file = descriptors_get(&sandbox->descriptors, arg[4].integer);
    enum page_state state;
    struct page_range range;
    int error = to_state(arg[2].integer, &state);
    if (!error && !(flags & MAP_ANONYMOUS))
        error = check_mappable(file, flags, arg[5].offset);
    if (!error)
        error = choose_pages(&sandbox->memory, arg[0].word, arg[1].word, flags, &range);
    if (error)
        return error;
    error = flags & MAP_ANONYMOUS ? address_space_replace(&sandbox->memory, range, state)
                                  : map_file(sandbox, file->host, arg[5].offset, range, state);
    return error ? memory_result(sandbox, error) : (long)range.start;
}

DEFINE_CALL(munmap) {
    struct page_range range;
    if (to_pages(arg[0].word, arg[1].word, &range) != 0)
        return -EINVAL;
    return memory_result(sandbox, address_space_replace(&sandbox->memory, range, PAGES_FREE));
}

DEFINE_CALL(mprotect) {
    enum page_state state;
    struct page_range range;
    int error = to_state(arg[2].integer, &state);
    if (error || arg[1].word == 0)
        return error;
    error = to_pages(arg[0].word, arg[1].word, &range);
    return error ? error
                 : memory_result(sandbox, address_space_protect(&sandbox->memory, range, state));
}

DEFINE_CALL(madvise) {
    struct page_range range;
    if (arg[1].word == 0)
        return 0;
    int error = to_pages(arg[0].word, arg[1].word, &range);
    if (error)
        return error;
    switch (arg[2].integer) {
    case MADV_DONTNEED:
    case MADV_FREE:
        return memory_result(sandbox, address_space_discard(&sandbox->memory, range));
    case MADV_NORMAL: // Mere hints. Passing them on would split the host's mappings.
    case MADV_RANDOM:
    case MADV_SEQUENTIAL:
    case MADV_WILLNEED:
    case MADV_HUGEPAGE:
    case MADV_NOHUGEPAGE:
        return 0;
    default:
        return -EINVAL;
    }
}
