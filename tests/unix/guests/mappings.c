// Shared mappings, and mremap.
#include "helpers.h"

#include <sys/uio.h>

// Page N holds the letter 'a' + N.
static int lettered_file(long pages) {
    int file = open("letters", O_RDWR | O_CREAT | O_TRUNC, 0600);
    char *page = map_private(PAGE);
    for (int i = 0; i < pages; i++)
        EQUAL(write(file, memset(page, 'a' + i, PAGE), PAGE), PAGE);
    return file;
}

static char *map_file(int file, long pages, int protection, long first_page) {
    char *area = mmap(NULL, pages * PAGE, protection, MAP_SHARED, file, first_page * PAGE);
    SUCCEEDS(area);
    return area;
}

static char byte_at(int file, long offset) {
    char byte;
    EQUAL(pread(file, &byte, 1, offset), 1);
    return byte;
}

#define LOAD(address) (*(volatile char *)(address))
#define FAULTS(signal, access) ENDS_WITH(128 + (signal), (void)(access))

CASE(a_mapping_and_its_file_agree) {
    int file = lettered_file(3);
    volatile char *first = map_file(file, 3, RW, 0), *second = map_file(file, 1, PROT_READ, 2);
    EQUAL(*second, 'c');
    first[2 * PAGE] = 'x';
    CHECK(*second == 'x' && byte_at(file, 2 * PAGE) == 'x');
    EQUAL(pwrite(file, "y", 1, 1), 1);
    EQUAL(first[1], 'y');
    EQUAL(pread(file, (char *)first + PAGE, 2, 0), 2);
    EQUAL(byte_at(file, PAGE + 1), 'y');
    SUCCEEDS(madvise((char *)first, 3 * PAGE, MADV_DONTNEED));
    EQUAL(first[2 * PAGE], 'x');
    FAULTS(SIGSEGV, *second = 1);
}

CASE(sharing_survives_fork) {
    int file = lettered_file(1);
    volatile char *areas[] = {map_file(file, 1, RW, 0), map_shared(PAGE)};
    close(file);
    unlink("letters");
    EACH(area, areas) {
        IN_CHILD({
            IN_CHILD(**area = 1);
            **area += 1;
            SUCCEEDS(madvise((char *)*area, PAGE, MADV_DONTNEED));
            SUCCEEDS(munmap((char *)*area, PAGE));
        });
        EQUAL(**area, 2);
        SUCCEEDS(mprotect((char *)*area, PAGE, PROT_NONE));
        IN_CHILD({
            FAULTS(SIGSEGV, **area);
            SUCCEEDS(mprotect((char *)*area, PAGE, RW));
            **area += 1;
        });
        SUCCEEDS(mprotect((char *)*area, PAGE, PROT_READ));
        EQUAL(**area, 3);
    }
}

CASE(parts_of_a_shared_mapping) {
    char *areas[] = {map_file(lettered_file(6), 6, RW, 0), map_shared(6 * PAGE)};
    EACH(pointer, areas) {
        char *area = *pointer;
        for (int i = 0; i < 6; i++)
            area[i * PAGE] = (char)i;
        SUCCEEDS(munmap(area + PAGE, PAGE));
        SUCCEEDS(mprotect(area + 2 * PAGE, PAGE, PROT_READ));
        SUCCEEDS(mmap(area + 4 * PAGE, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
        IN_CHILD({
            FAULTS(SIGSEGV, LOAD(area + PAGE));
            FAULTS(SIGSEGV, LOAD(area + 2 * PAGE) = 1);
            CHECK(area[2 * PAGE] == 2 && area[3 * PAGE] == 3 && !area[4 * PAGE] &&
                  area[5 * PAGE] == 5);
            area[0] = area[3 * PAGE] = area[4 * PAGE] = area[5 * PAGE] = 9;
        });
        CHECK(area[0] == 9 && area[3 * PAGE] == 9 && !area[4 * PAGE] && area[5 * PAGE] == 9);
    }
}

// What a dead process shared must not stay shared with the next in its slot, nor be wiped with it.
CASE(sharing_ends_with_the_process) {
    int file = lettered_file(2);
    char *area = memset(map_private(2 * PAGE), 'p', 2 * PAGE);
    for (int round = 0; round < 4; round++) {
        IN_CHILD(SUCCEEDS(mmap(area, 2 * PAGE, RW, MAP_SHARED | MAP_FIXED, file, 0)));
        IN_CHILD({
            CHECK(is_filled(area, 'p', 2 * PAGE));
            memset(area, 'q', 2 * PAGE);
        });
        CHECK(byte_at(file, 0) == 'a' && byte_at(file, PAGE) == 'b');
    }
    for (int round = 0; round < 4; round++) {
        char *fresh = map_shared(PAGE);
        IN_CHILD(EQUAL(fresh[0]++, 0));
        EQUAL(fresh[0], 1);
        SUCCEEDS(munmap(fresh, PAGE));
    }
}

CASE(a_private_mapping_stays_private) {
    int file = lettered_file(2);
    char *area = mmap(NULL, PAGE, RW, MAP_PRIVATE, file, PAGE);
    area[0] = 'x';
    IN_CHILD(CHECK(area[0]++ == 'x' && area[1] == 'b'));
    CHECK(area[0] == 'x' && byte_at(file, PAGE) == 'b');
}

static void exit_if_past_the_end(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    _exit(info->si_code == BUS_ADRERR && (long)info->si_addr % PAGE == 5 ? 7 : 1);
}

CASE(past_the_end_of_a_file) {
    int file = lettered_file(2);
    char *area = map_file(file, 3, RW, 0), *beyond = area + 2 * PAGE;
    FAULTS(SIGBUS, LOAD(beyond));
    ENDS_WITH(7, {
        handle_with_context(SIGBUS, exit_if_past_the_end, 0);
        LOAD(beyond + 5) = 1;
    });
    SUCCEEDS(ftruncate(file, 3 * PAGE));
    EQUAL(LOAD(beyond), 0);
    SUCCEEDS(ftruncate(file, 1));
    CHECK(LOAD(area) == 'a' && LOAD(area + 1) == 0);
    FAULTS(SIGBUS, LOAD(area + PAGE));
}

// The runtime, not the guest, meets the fault.
CASE(calls_past_the_end_of_a_file) {
    int file = lettered_file(1);
    char *beyond = map_file(file, 1, RW, 1);
    Pipe channel = new_pipe();
    send_byte(channel.writer);
    FAILS(read(channel.reader, beyond, 1), EFAULT);
    FAILS(write(channel.writer, beyond, 1), EFAULT);
    FAILS(pread(file, beyond, 1, 0), EFAULT);
    FAILS(writev(file, (struct iovec *)beyond, 1), EFAULT);
    FAILS(open(beyond, O_RDONLY), EFAULT);
    FAILS(syscall(SYS_uname, beyond), EFAULT);
    FAILS(syscall(SYS_futex, beyond, 0, 0, NULL), EFAULT);
    FAILS(execv(command_line[0], (char **)beyond), EFAULT);
    IN_CHILD({
        syscall(SYS_set_tid_address, beyond);
        syscall(SYS_set_robust_list, beyond, 24);
    });
    ENDS_WITH(128 + SIGSEGV, {
        stack_t stack = {map_file(file, 32, RW, 1), 0, 32 * PAGE};
        SUCCEEDS(sigaltstack(&stack, NULL));
        handle(SIGUSR1, do_nothing, SA_ONSTACK);
        raise(SIGUSR1);
    });
}

CASE(synchronising) {
    char *area = map_file(lettered_file(2), 2, RW, 0);
    SUCCEEDS(msync(area, 2 * PAGE, MS_SYNC));
    SUCCEEDS(msync(area, 1, MS_ASYNC | MS_INVALIDATE));
    SUCCEEDS(msync(map_private(PAGE), PAGE, MS_SYNC));
    FAILS(msync(area + 1, 1, MS_SYNC), EINVAL);
    FAILS(msync(area, 1, MS_SYNC | MS_ASYNC), EINVAL);
    munmap(area + PAGE, PAGE);
    FAILS(msync(area, 2 * PAGE, MS_SYNC), ENOMEM);
}

CASE(remapping_private_memory) {
    char *area = memset(map_private(4 * PAGE), 'a', 4 * PAGE);
    CHECK(mremap(area, 4 * PAGE, 2 * PAGE, 0) == area);
    FAULTS(SIGSEGV, LOAD(area + 2 * PAGE));
    CHECK(mremap(area, 2 * PAGE, 4 * PAGE, 0) == area);
    CHECK(is_filled(area, 'a', 2 * PAGE) && is_filled(area + 2 * PAGE, 0, 2 * PAGE));
    FAILS(mremap(area, PAGE, 2 * PAGE, 0), ENOMEM);
    FAILS(mremap(area + 1, PAGE, PAGE, 0), EINVAL);
    FAILS(mremap(area, PAGE, 0, 0), EINVAL);
    FAILS(mremap(area, PAGE, PAGE, MREMAP_FIXED, area + PAGE), EINVAL);
    FAILS(mremap(area, 2 * PAGE, 2 * PAGE, MREMAP_FIXED | MREMAP_MAYMOVE, area + PAGE), EINVAL);

    SUCCEEDS(mprotect(area, PAGE, PROT_READ));
    char *moved = mremap(area, PAGE, 64 * PAGE, MREMAP_MAYMOVE);
    SUCCEEDS(moved);
    IN_CHILD(CHECK(is_filled(moved, 'a', PAGE) && is_filled(moved + PAGE, 0, 63 * PAGE)));
    FAULTS(SIGSEGV, LOAD(moved + PAGE) = 1);
    FAULTS(SIGSEGV, LOAD(area));
    FAILS(mremap(area, PAGE, 2 * PAGE, MREMAP_MAYMOVE), EFAULT);
    CHECK(mremap(moved, PAGE, PAGE, MREMAP_FIXED | MREMAP_MAYMOVE, area + 2 * PAGE) ==
          area + 2 * PAGE);
    IN_CHILD(CHECK(is_filled(area + PAGE, 'a', 2 * PAGE)));
}

CASE(remapping_a_shared_file) {
    int file = lettered_file(4);
    char *area = map_file(file, 2, RW, 1), *moved = mremap(area, PAGE, 3 * PAGE, MREMAP_MAYMOVE);
    SUCCEEDS(moved);
    IN_CHILD(CHECK(moved[0] == 'b' && moved[2 * PAGE]++ == 'd'));
    CHECK(moved[2 * PAGE] == 'e' && byte_at(file, 3 * PAGE) == 'e' && area[PAGE] == 'c');
}

static void check_cannot_write_through(int file) {
    FAILS(mmap(NULL, PAGE, RW, MAP_SHARED, file, 0), EACCES);
    FAILS(mmap(NULL, PAGE, PROT_WRITE, MAP_SHARED_VALIDATE, file, 0), EACCES);
    char *area = map_file(file, 1, PROT_NONE, 0), original = byte_at(file, 0);
    FAILS(mprotect(area, PAGE, RW), EACCES);
    SUCCEEDS(mprotect(area, PAGE, PROT_READ));
    IN_CHILD(FAILS(mprotect(area, PAGE, RW), EACCES));
    area = mremap(area, PAGE, PAGE, MREMAP_FIXED | MREMAP_MAYMOVE, map_private(PAGE));
    FAILS(mprotect(area, PAGE, RW), EACCES);
    FAILS(syscall(SYS_getrandom, area, 8, 0), EFAULT);
    CHECK(madvise(area, PAGE, MADV_REMOVE) == -1);
    SUCCEEDS(madvise(area, PAGE, MADV_DONTNEED));
    FAULTS(SIGSEGV, LOAD(area) = 1);
    IN_CHILD(syscall(SYS_set_tid_address, area));
    LOAD(mmap(NULL, PAGE, RW, MAP_PRIVATE, file, 0)) = 1;
    CHECK(byte_at(file, 0) == original && *area == original);
}

CASE(a_mapping_has_its_descriptors_rights) {
    lettered_file(1);
    check_cannot_write_through(open("letters", O_RDONLY));
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("letters", O_WRONLY), 0), EACCES);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open("letters", O_PATH), 0), EBADF);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, open(".", O_RDONLY), 0), ENODEV);
    FAILS(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, new_pipe().reader, 0), ENODEV);
}

SANDBOX_CASE(a_read_only_grant_stays_so) {
    FAILS(open("/bin/sh", O_RDWR), EROFS);
    check_cannot_write_through(open("/bin/sh", O_RDONLY));
}

// The host lent it, perhaps only for appending.
ROLE(map_standard_input) {
    check_cannot_write_through(STDIN_FILENO);
}

SANDBOX_CASE(nothing_becomes_executable) {
    int file = open(command_line[0], O_RDONLY), sharing[] = {MAP_PRIVATE, MAP_SHARED};
    EACH(flags, sharing) {
        for (int protection = PROT_EXEC; protection <= (PROT_EXEC | RW); protection++) {
            FAILS(syscall(SYS_mmap, NULL, PAGE, protection, *flags | MAP_ANONYMOUS, -1, 0), EPERM);
            CHECK(mmap(NULL, PAGE, protection, *flags, file, 0) == MAP_FAILED);
            FAILS(mprotect(mmap(NULL, PAGE, PROT_READ, *flags, file, 0), PAGE, protection), EPERM);
        }
    }
    // READ_IMPLIES_EXEC
    syscall(SYS_personality, 0x400000);
    char *area = map_shared(PAGE);
    FAULTS(SIGSEGV, ((void (*)(void))area)());
    FAILS(syscall(SYS_pkey_mprotect, area, PAGE, PROT_EXEC, -1), ENOSYS);
}

static void check_fixed_parts(void) {
    int file = lettered_file(1), move = MREMAP_FIXED | MREMAP_MAYMOVE;
    char *spare = map_private(PAGE), *text = (char *)((long)check_fixed_parts & -PAGE);
    char *fixed[] = {text,
                     (char *)((long)"a constant" & -PAGE),
                     NULL,
                     (char *)(2 * MIB - PAGE),
                     (char *)(4094 * MIB),
                     (char *)(4096 * MIB),
                     text + 4096 * MIB,
                     (char *)-PAGE};
    EACH(place, fixed) {
        CHECK(mmap(*place, PAGE, RW, MAP_SHARED | MAP_FIXED, file, 0) == MAP_FAILED);
        CHECK(mmap(*place, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED);
        CHECK(mremap(spare, PAGE, PAGE, move, *place) == MAP_FAILED);
        CHECK(mremap(*place, PAGE, PAGE, move, spare) == MAP_FAILED);
        CHECK(mremap(*place, PAGE, 2 * PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
        CHECK(mremap(*place, 0, PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
        CHECK(mremap(*place, 2 * PAGE, PAGE, 0) == MAP_FAILED);
        CHECK(mprotect(*place, PAGE, RW) == -1);
    }
    char *last = (char *)(4094 * MIB - PAGE);
    SUCCEEDS(mmap(last, PAGE, RW, MAP_SHARED | MAP_FIXED, file, 0));
    CHECK(mremap(last, PAGE, 2 * PAGE, 0) == MAP_FAILED);
    CHECK(mremap(spare, PAGE, 2 * PAGE, move, last) == MAP_FAILED);
    CHECK(mremap(last, PAGE, -PAGE, MREMAP_MAYMOVE) == MAP_FAILED);
    CHECK(mremap(last, 4096 * MIB + PAGE, PAGE, 0) == MAP_FAILED);
    FAULTS(SIGSEGV, LOAD(text) = 0);
}

SANDBOX_CASE(the_text_and_the_edges_stay_put) {
    IN_CHILD(check_fixed_parts());
    start_thread(idle, NULL);
    check_fixed_parts();
}
