#include "memory/touched_pages.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

bool touched_pages_read(int descriptor, const void *start, size_t count, uint64_t *entries) {
    size_t size = count * sizeof *entries;
    off_t offset = (off_t)((uintptr_t)start / getpagesize() * sizeof *entries);
    return pread(descriptor, entries, size, offset) == (ssize_t)size;
}

// Under an emulator the file may describe other addresses, or pages of another size.
static bool tells_the_truth(int descriptor) {
    size_t page = getpagesize();
    uint8_t *pages =
        mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    uint64_t before[2], after[2];
    bool is_read = touched_pages_read(descriptor, pages, 2, before);
    *(volatile uint8_t *)(pages + 2 * page - 1) = 1;
    is_read &= touched_pages_read(descriptor, pages, 2, after);
    munmap(pages, 2 * page);
    return is_read && !is_touched(before[1]) && is_touched(after[1]);
}

int touched_pages_open(void) {
    int descriptor = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    if (descriptor < 0 || tells_the_truth(descriptor))
        return descriptor;
    close(descriptor);
    return -1;
}
