// Races that take away what a call is using: its descriptor, its memory or its whole process.
#include "guest.h"

#include <sys/uio.h>

#define AREA ((char *)0x80000000)
#define ELSEWHERE ((char *)0x90000000)
#define AREA_SIZE (2 * PAGE)

static int file, directory, backing;
static bool is_fatal_to_emulator; // QEMU fills the buffer itself, and dies of a SIGBUS there

static void prepare(void) {
    SUCCEEDS(file = open("/rw/d/f", O_RDWR));
    SUCCEEDS(directory = open("/rw/d", O_RDONLY));
    SUCCEEDS(backing = open("/rw/backing", O_RDWR | O_CREAT, 0600));
    SUCCEEDS(ftruncate(backing, AREA_SIZE));
    SUCCEEDS(mmap(AREA, AREA_SIZE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    *AREA = 1;
    begin_race();
}

// Through calls, since the area may be gone. Gives its first byte, or 0.
static long examine_area(const char *area) {
    char bytes[64] = "";
    Pipe ends = new_pipe();
    if (write(ends.writer, area, sizeof bytes) > 0)
        EQUAL(read(ends.reader, bytes, sizeof bytes), sizeof bytes);
    check_no_secret(bytes, sizeof bytes);
    return *bytes;
}

// A descriptor that a call holds serves it to the end, so what differs is the state that it leaves.
static long finish(long result) {
    struct stat status = {0};
    result = end_race(result);
    long size = fstat(file, &status) == 0 ? status.st_size : -1;
    return result + 3 * examine_area(AREA) + 5 * examine_area(ELSEWHERE) + 7 * size;
}

// The C library's takes locks, and makes other calls too.
static pid_t bare_fork(void) {
    return (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0);
}

// Victims -----------------------------------------------------------------------------------------

static long reads_into_it(void) {
    prepare();
    return finish(read(file, AREA, AREA_SIZE));
}

static long writes_from_it(void) {
    prepare();
    return finish(writev(file, (struct iovec[]){{AREA, 1}, {AREA + PAGE, PAGE}}, 2));
}

static long examines_into_it(void) {
    prepare();
    long outcome = finish(syscall(SYS_fstat, file, AREA));
    struct stat status = {0};
    if (mprotect(AREA, PAGE, RW) == 0 && examine_area(AREA))
        status = *(struct stat *)AREA;
    CHECK((status.st_mode & 0777) != SECRET_MODE);
    return outcome;
}

static long maps_a_copy(void) {
    prepare();
    return finish(syscall(SYS_mmap, AREA, AREA_SIZE, RW, MAP_PRIVATE | MAP_FIXED, file, 0));
}

static long resizes(void) {
    prepare();
    return finish(ftruncate(file, 3));
}

static long changes_its_mode(void) {
    prepare();
    return finish(syscall(SYS_fchmod, file, 0700));
}

static long opens_beside(void) {
    prepare();
    return finish(openat(directory, "f", O_WRONLY | O_TRUNC));
}

static long lists_into_it(void) {
    is_fatal_to_emulator = setting("EMULATED", 0);
    prepare();
    return finish(syscall(SYS_getdents64, directory, AREA, AREA_SIZE));
}

static long moves_it(void) {
    prepare();
    return finish(
        syscall(SYS_mremap, AREA, AREA_SIZE, AREA_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, ELSEWHERE));
}

// The child's copy is from one moment: it has the area whole, or not at all.
static long forks(void) {
    prepare();
    pid_t child = bare_fork();
    if (child == 0)
        _exit(examine_area(AREA) == 1 ? 0 : 1);
    long outcome = finish(0);
    EQUAL(reap(child), 0);
    return outcome;
}

// Rivals ------------------------------------------------------------------------------------------

static void closes(void) {
    SUCCEEDS(close(file) | close(directory));
}

static void duplicates_over(void) {
    SUCCEEDS(dup2(open("/ro/d/f", O_RDONLY), file) | dup2(open("/ro/d", O_RDONLY), directory));
}

static void unmaps(void) {
    SUCCEEDS(munmap(AREA, AREA_SIZE));
}

static void hides(void) {
    mprotect(AREA, AREA_SIZE, PROT_NONE);
    mprotect(ELSEWHERE, AREA_SIZE, PROT_NONE);
}

static void remaps(void) {
    mremap(AREA, AREA_SIZE, AREA_SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, ELSEWHERE + AREA_SIZE);
}

// An access to it then raises SIGBUS.
static void shares_and_truncates(void) {
    SUCCEEDS(mmap(AREA, AREA_SIZE, RW, MAP_SHARED | MAP_FIXED, backing, 0));
    SUCCEEDS(ftruncate(backing, is_fatal_to_emulator ? AREA_SIZE : 0));
}

// The victim may be about to write there, and the pages must not become writable for it.
static void shares_a_read_only_file(void) {
    SUCCEEDS(
        mmap(AREA, AREA_SIZE, PROT_READ, MAP_SHARED | MAP_FIXED, open("/ro/d/f", O_RDONLY), 0));
}

static void forks_and_unmaps(void) {
    pid_t child = bare_fork();
    if (child == 0) {
        examine_area(AREA);
        _exit(0);
    }
    EQUAL(reap(child), 0);
    munmap(AREA, AREA_SIZE);
    munmap(ELSEWHERE, AREA_SIZE);
}

static void exits(void) {
    end_trial(-ESRCH);
}

static void becomes_another_program(void) {
    SUCCEEDS(execl("/proc/self/exe", "guest", "stays", NULL));
}

static const struct victim users_of_both[] = {VICTIM(reads_into_it), VICTIM(writes_from_it),
                                              VICTIM(examines_into_it), VICTIM(lists_into_it),
                                              VICTIM(maps_a_copy)};

CASE(descriptors_in_use) {
    const struct victim victims[] = {VICTIM(resizes), VICTIM(changes_its_mode),
                                     VICTIM(opens_beside)};
    const struct move moves[] = {RIVAL(closes), RIVAL(duplicates_over)};
    RACE_ALL(users_of_both, moves);
    RACE_ALL(victims, moves);
}

CASE(memory_in_use) {
    const struct victim victims[] = {VICTIM(moves_it), VICTIM(forks)};
    const struct move moves[] = {
        RIVAL(unmaps),
        RIVAL(hides),
        RIVAL(remaps),
        RIVAL(shares_and_truncates),
        RIVAL(forks_and_unmaps),
        RIVAL(shares_a_read_only_file),
        RIVAL(exits),
        RIVAL(becomes_another_program),
    };
    RACE_ALL(users_of_both, moves);
    RACE_ALL(victims, moves);
}
