// A private mapping of a file is a copy, so that nothing else can change it. A shared one is real.
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "calls/mappings.h"
#include "files/devices.h"
#include "process/slots.h"
#include "sealed_file.h"

// A deadline can end a copy between chunks.
#define COPY_CHUNK_SIZE (16 * MIB)

int to_pages(const struct address_space *space, uint64_t address, uint64_t size,
             struct page_range *range) {
    uint64_t page = getpagesize();
    address = offset_of_pointer(space, address);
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

int choose_pages(const struct address_space *space, uint64_t address, uint64_t size, int flags,
                 struct page_range *range) {
    if (size == 0)
        return -EINVAL;
    int error = to_pages(space, address, size, range);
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

// Slots and programs that are kept in case they are wanted give way to the guest.
static bool is_worth_repeating(struct task *task, int error) {
    return error == -ENOMEM && task->sandbox->system && slots_shed(task->sandbox->system);
}

static void note_file_copy(struct address_space *space, struct page_range range, bool is_copy) {
    struct regions *copies = &space->file_copies;
    if (copies->count == 0 && is_copy) {
        regions_destroy(copies);
        regions_init(copies);
    }
    if ((copies->count || is_copy) &&
        !(copies->count && regions_mark(copies, range, is_copy ? PAGES_DATA : PAGES_GUARD)))
        address_space_lose(space);
    address_space_bill(space);
}

int map_zeros(struct task *task, struct page_range range, enum page_state state) {
    int error = address_space_replace(task->memory, range, state);
    if (is_worth_repeating(task, error))
        error = address_space_replace(task->memory, range, state);
    if (!error)
        note_file_copy(task->memory, range, false);
    return error;
}

int map_shared(struct task *task, const struct graft *source, enum page_state state) {
    int error = address_space_share(task->memory, source, state);
    if (is_worth_repeating(task, error))
        error = address_space_share(task->memory, source, state);
    if (!error)
        note_file_copy(task->memory, source->range, false);
    return error;
}

// Shared zeros ------------------------------------------------------------------------------------

// Its pages last until none of it is mapped, so it counts whole. Its `position` is its size.
static void release_shared_zeros(struct open_file *file) {
    allowance_return(&file->sandbox->budget.bytes, file->position);
}

static int map_shared_zeros(struct task *task, struct page_range range, enum page_state state) {
    static const struct file_type type = {.release = release_shared_zeros};
    struct allowance *bytes = &task->sandbox->budget.bytes;
    if (!allowance_has(bytes, size_of(range)))
        slots_shed(task->sandbox->system);
    int host;
    lfi_error *failure = sealed_file_new("lfi-shared", size_of(range), &host);
    lfi_error_free(failure);
    struct open_file *file;
    int error = failure ? -ENOMEM : open_file_new(task->sandbox, FILE_OTHER, host, &file);
    if (error)
        return error;
    file->type = &type;
    file->position = allowance_take(bytes, size_of(range)) ? size_of(range) : 0;
    error = file->position ? map_shared(task, &(struct graft){range, file, 0, true, true}, state)
                           : -ENOMEM;
    open_file_release(file);
    return error;
}

// Files -------------------------------------------------------------------------------------------

static int check_mappable(const struct task *task, const struct open_file *file, int flags,
                          int64_t offset) {
    if (!file || file->is_path_only)
        return -EBADF;
    if (offset < 0 || offset % getpagesize() != 0 || offset > INT64_MAX - (int64_t)SLOT_SIZE)
        return -EINVAL;
    // The host reads a library's memory directly, and a file's pages can vanish.
    if ((file->kind != FILE_GRANTED && file->kind != FILE_STREAM) || !S_ISREG(file->format) ||
        ((flags & MAP_TYPE) != MAP_PRIVATE && !task->sandbox->system))
        return -ENODEV;
    return file_allows(file, READING) ? 0 : -EACCES;
}

static int copy_file(struct task *task, int host, off_t offset, struct page_range range) {
    for (uint64_t next = range.start; next < range.end && !sandbox_is_ending(task->sandbox);) {
        uint64_t size = range.end - next < COPY_CHUNK_SIZE ? range.end - next : COPY_CHUNK_SIZE;
        long count = host_result(pread(host, guest_range_to_fill(task, (lfi_ptr){next}, size), size,
                                       offset + (off_t)(next - range.start)));
        if (count <= 0 && count != -EINTR)
            return (int)count;
        next += count > 0 ? count : 0;
    }
    return 0;
}

static int map_copy(struct task *task, int host, off_t offset, struct page_range range,
                    enum page_state state) {
    int error = map_zeros(task, range, PAGES_WRITABLE);
    if (error)
        return error;
    task->is_changing_memory = true;
    error = UNLOCKED(task, copy_file(task, host, offset, range));
    task->is_changing_memory = false;
    if (!error)
        error = address_space_protect(task->memory, range, state);
    if (error)
        map_zeros(task, range, PAGES_FREE);
    else if (task->sandbox->system)
        note_file_copy(task->memory, range, true);
    return error;
}

static int map_file(struct task *task, struct open_file *file, int flags, off_t offset,
                    struct page_range range, enum page_state state) {
    if ((flags & MAP_TYPE) == MAP_PRIVATE)
        return map_copy(task, file->host, offset, range, state);
    bool may_write = file->kind == FILE_GRANTED && file->access_mode == O_RDWR;
    return map_shared(task, &(struct graft){range, file, offset, may_write, false}, state);
}

// The calls ---------------------------------------------------------------------------------------

DEFINE_CALL(mmap) {
    int flags = arg[3].integer, type = flags & MAP_TYPE;
    if ((type != MAP_PRIVATE && type != MAP_SHARED && type != MAP_SHARED_VALIDATE) ||
        (flags & (MAP_HUGETLB | MAP_GROWSDOWN | MAP_LOCKED)))
        return -EINVAL;
    struct open_file *file = flags & MAP_ANONYMOUS ? NULL : call_file(task, arg[4].integer);
    bool is_zeros = (flags & MAP_ANONYMOUS) || (file && is_zero_device(file));
    enum page_state state;
    struct page_range range;
    int error = to_state(arg[2].integer, &state);
    if (!error && !is_zeros)
        error = check_mappable(task, file, flags, arg[5].offset);
    if (!error)
        error = choose_pages(task->memory, arg[0].word, arg[1].word, flags, &range);
    if (error)
        return error;
    if (!is_zeros)
        error = map_file(task, file, flags, arg[5].offset, range, state);
    else if (type != MAP_PRIVATE && task->sandbox->system) // a library has nobody to share with
        error = map_shared_zeros(task, range, state);
    else
        error = map_zeros(task, range, state);
    return error ? error : (long)pointer_to_offset(task->memory, range.start);
}

DEFINE_CALL(munmap) {
    struct page_range range;
    return to_pages(task->memory, arg[0].word, arg[1].word, &range)
               ? -EINVAL
               : map_zeros(task, range, PAGES_FREE);
}

DEFINE_CALL(mprotect) {
    enum page_state state;
    struct page_range range;
    int error = to_state(arg[2].integer, &state);
    if (error || arg[1].word == 0)
        return error;
    error = to_pages(task->memory, arg[0].word, arg[1].word, &range);
    if (error)
        return error;
    error = address_space_protect(task->memory, range, state);
    return is_worth_repeating(task, error) ? address_space_protect(task->memory, range, state)
                                           : error;
}

DEFINE_CALL(msync) {
    struct page_range range;
    int flags = arg[2].integer;
    if ((flags & ~(MS_ASYNC | MS_SYNC | MS_INVALIDATE)) ||
        ((flags & MS_ASYNC) && (flags & MS_SYNC)))
        return -EINVAL;
    int error = to_pages(task->memory, arg[0].word, arg[1].word ? arg[1].word : 1, &range);
    if (error || arg[1].word == 0)
        return error;
    if (regions_states(&task->memory->regions, range) & (1 << PAGES_FREE | 1 << PAGES_GUARD))
        return -ENOMEM;
    return host_call(task, SYS_msync, (long)(task->memory->base + range.start),
                     (long)size_of(range), flags);
}

DEFINE_CALL(madvise) {
    struct page_range range;
    if (arg[1].word == 0)
        return 0;
    int error = to_pages(task->memory, arg[0].word, arg[1].word, &range);
    if (error)
        return error;
    switch (arg[2].integer) {
    case MADV_DONTNEED:
    case MADV_FREE:
        return address_space_discard(task->memory, range);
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
