// Usage: memory rules|limit|whole|model
#include "../check.h"

enum { RW = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS };

static long page;
static const char constant[] = "constant";

static char *map(void *address, size_t size, int protection, int flags) {
    return mmap(address, size, protection, ANONYMOUS | flags, -1, 0);
}

static void rules(void) {
    // The edges, the text, and whatever follows it up to the constants: the target map.
    uintptr_t text = (uintptr_t)rules & -page, constants = (uintptr_t)constant & -page;
    uintptr_t sealed[] = {0, 2 * MIB - page, text, constants - page, constants, 4094 * MIB};
    for (size_t i = 0; i < sizeof sealed / sizeof *sealed; i++) {
        void *address = (void *)sealed[i];
        FAILS(syscall(SYS_mmap, address, page, RW, ANONYMOUS | MAP_FIXED, -1, 0), EPERM);
        FAILS(munmap(address, page), EPERM);
        FAILS(mprotect(address, page, RW), EPERM);
        FAILS(mprotect(address, page, PROT_NONE), EPERM);
        FAILS(madvise(address, page, MADV_DONTNEED), EPERM);
        CHECK(map(address, page, RW, 0) != address);
    }
    FAILS(munmap((void *)(4093 * MIB), 2 * MIB), EPERM);
    FAILS(map((void *)(4097 * MIB), page, RW, MAP_FIXED), ENOMEM);
    FAILS(map((void *)(4000 * MIB), -4000 * MIB + page, RW, MAP_FIXED), ENOMEM);
    CHECK((uintptr_t)map((void *)(1L << 41), page, RW, 0) < 4096 * MIB);

    char *memory = map(NULL, page, RW, 0);
    FAILS(syscall(SYS_mmap, 0, page, PROT_READ | PROT_EXEC, ANONYMOUS, -1, 0), EPERM);
    FAILS(mprotect(memory, page, PROT_EXEC), EPERM);
    FAILS(madvise(memory, page, MADV_DONTFORK), EINVAL);
    FAILS(map(memory, page, RW, MAP_FIXED_NOREPLACE), EEXIST);
    FAILS(munmap(memory + 1, page), EINVAL);

    // A private mapping of a file is a copy.
    int file = open("mapped", O_RDWR | O_CREAT, 0666);
    SUCCEEDS(pwrite(file, "old", 3, page));
    memory = mmap(NULL, 2 * page, PROT_READ, MAP_PRIVATE, file, page);
    SUCCEEDS(pwrite(file, "new", 3, page));
    CHECK(strcmp(memory, "old") == 0 && memory[page] == 0);
    FAILS(pread(file, memory, 1, 0), EFAULT);
    FAILS(mmap(NULL, page, PROT_READ, MAP_PRIVATE, open("mapped", O_WRONLY), 0), EACCES);
}

// Under a limit of 100 MiB.
static void limit(void) {
    char *reserved = map(NULL, 2048 * MIB, PROT_NONE, 0), *second = reserved + 100 * MIB;
    SUCCEEDS(reserved);
    FAILS(map(NULL, 100 * MIB, RW, 0), ENOMEM);
    FAILS(mprotect(reserved, 100 * MIB, RW), ENOMEM);
    SUCCEEDS(mprotect(reserved, 50 * MIB, RW));
    // Hiding pages keeps their contents, and so their cost.
    SUCCEEDS(mprotect(reserved, 2048 * MIB, PROT_NONE));
    FAILS(mprotect(second, 50 * MIB, RW), ENOMEM);
    SUCCEEDS(madvise(reserved, 2048 * MIB, MADV_DONTNEED));
    SUCCEEDS(mprotect(second, 50 * MIB, RW));
    SUCCEEDS(map(second, 50 * MIB, PROT_NONE, MAP_FIXED));
    SUCCEEDS(mprotect(reserved, 50 * MIB, RW));
    SUCCEEDS(munmap(reserved, 2048 * MIB));

    long blocks = 0;
    for (char *volatile block; (block = malloc(MIB / 16)); blocks++)
        block[0] = 1;
    CHECK(errno == ENOMEM && blocks > 16 * 50 && blocks < 16 * 100);
}

static void whole(void) {
    char *memory = map(NULL, 3800 * MIB, RW, 0);
    SUCCEEDS(memory);
    memory[3800 * MIB - 1] = 1;
    FAILS(map(NULL, 300 * MIB, PROT_NONE, 0), ENOMEM);
}

// Random calls on a few pages, checked against a record of what each should allow and hold.
static void model(void) {
    enum { PAGES = 24, UNMAPPED = -1 };
    static const int protections[] = {PROT_NONE, PROT_READ, RW, RW};
    struct {
        int protection;
        char value;
    } expected[PAGES] = {0};
    char *area = map(NULL, PAGES * page, PROT_NONE, 0);
    int file = open("scratch", O_RDWR | O_CREAT, 0666);
    uint64_t state = 1;
    for (int step = 0; step < 3000; step++) {
        long first = (long)(next_random(&state) % PAGES);
        long end = first + 1 + (long)(next_random(&state) % (PAGES - first)) / 3;
        int operation = (int)(next_random(&state) >> 61), protection = PICK(&state, protections);
        char *start = area + first * page;
        size_t size = (end - first) * page;
        bool has_hole = false;
        for (long i = first; i < end; i++)
            has_hole |= expected[i].protection == UNMAPPED;

        bool keeps_value = operation > 4, keeps_protection = operation == 4;
        if (operation == 0)
            SUCCEEDS(munmap(start, size));
        else if (operation < 4)
            CHECK(map(start, size, protection, MAP_FIXED) == start);
        else if (keeps_protection)
            CHECK(madvise(start, size, MADV_DONTNEED) == -has_hole);
        else
            CHECK(mprotect(start, size, protection) == -has_hole);
        for (long i = first; i < end && (operation < 4 || !has_hole); i++) {
            if (!keeps_protection)
                expected[i].protection = operation == 0 ? UNMAPPED : protection;
            if (!keeps_value)
                expected[i].value = 0;
        }
        for (long i = 0; i < PAGES; i++) {
            char *byte = area + i * page;
            CHECK((pwrite(file, byte, 1, 0) == 1) == (expected[i].protection > PROT_NONE));
            if (expected[i].protection > PROT_NONE)
                CHECK(*byte == expected[i].value);
            CHECK((pread(file, byte, 1, 0) == 1) == (expected[i].protection == RW));
            if (expected[i].protection == RW)
                *byte = expected[i].value = (char)(step | 1);
        }
    }
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    page = sysconf(_SC_PAGESIZE);
    if (strcmp(arguments[1], "rules") == 0)
        rules();
    else if (strcmp(arguments[1], "limit") == 0)
        limit();
    else if (strcmp(arguments[1], "whole") == 0)
        whole();
    else
        model();
    return 0;
}
