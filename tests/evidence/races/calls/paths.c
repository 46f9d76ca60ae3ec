// Races against calls that take a path. world.c describes the directories.
#include "guest.h"

static char path[] = "/rw/d/f", other_letter = 'o';

// A name beside the file's.
static const char *sibling(void) {
    path[strlen(path) - 1] = 'g';
    return path;
}

// Calls that follow a final link ------------------------------------------------------------------

static long reads(void) {
    char bytes[64] = "";
    begin_race();
    long file = end_race(open(path, O_RDONLY));
    long size = file < 0 ? file : read((int)file, bytes, sizeof bytes);
    check_no_secret(bytes, sizeof bytes);
    return size;
}

static long truncates_and_writes(void) {
    begin_race();
    long file = end_race(open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600));
    return file < 0 ? file : write((int)file, "x", 1);
}

static long examines(void) {
    struct stat status = {0};
    begin_race();
    long error = end_race(stat(path, &status));
    CHECK((status.st_mode & 0777) != SECRET_MODE);
    return error ? error : status.st_size;
}

static long executes(void) {
    begin_race();
    return end_race(execl(path, path, NULL));
}

static long changes_mode(void) {
    begin_race();
    return end_race(chmod(path, 0700));
}

static long changes_times(void) {
    begin_race();
    return end_race(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0));
}

static long truncates(void) {
    begin_race();
    return end_race(truncate(path, 1));
}

// The new name must not lead to a file that the guest could not write.
static long links_and_writes(void) {
    begin_race();
    long error = end_race(linkat(AT_FDCWD, path, AT_FDCWD, "/rw/new", AT_SYMLINK_FOLLOW));
    return error ? error : truncate("/rw/new", 1);
}

// Calls that do not -------------------------------------------------------------------------------

static long renames_from(void) {
    begin_race();
    return end_race(rename(path, "/rw/new"));
}

static long renames_to(void) {
    SUCCEEDS(creat("/rw/new", 0600));
    begin_race();
    return end_race(rename("/rw/new", path));
}

static long unlinks(void) {
    begin_race();
    return end_race(unlink(path));
}

static long creates(void) {
    begin_race();
    return end_race(open(sibling(), O_WRONLY | O_CREAT | O_EXCL, 0600));
}

static long makes_directory(void) {
    begin_race();
    return end_race(mkdir(sibling(), 0700));
}

static long makes_link(void) {
    begin_race();
    return end_race(symlink("f", sibling()));
}

// Rivals. Each link would lead outside, or to what is read-only, if the kernel followed it. The
// victim may have got there first.

static void links_the_directory_outside(void) {
    rename("/rw/d", "/rw/old");
    symlink("../outside/d", "/rw/d");
}

static void links_the_directory_to_read_only(void) {
    rename("/rw/d", "/rw/old");
    symlink("../ro/d", "/rw/d");
}

static void links_the_file_outside(void) {
    unlink(path);
    symlink("../../outside/d/f", path);
}

static void links_the_file_to_read_only(void) {
    unlink(path);
    symlink("../../ro/d/f", path);
}

static const struct victim followers[] = {
    VICTIM(reads),        VICTIM(truncates_and_writes), VICTIM(examines),  VICTIM(executes),
    VICTIM(changes_mode), VICTIM(changes_times),        VICTIM(truncates), VICTIM(links_and_writes),
};

static const struct victim others[] = {
    VICTIM(renames_from), VICTIM(renames_to),      VICTIM(unlinks),
    VICTIM(creates),      VICTIM(makes_directory), VICTIM(makes_link),
};

CASE(the_bytes_of_a_path) {
    const struct move moves[] = {EXCHANGE(BYTES, "read_only_grant", path[2], other_letter)};
    RACE_ALL(followers, moves);
    RACE_ALL(others, moves);
}

CASE(a_directory_in_a_path) {
    const struct move moves[] = {
        {"host_links_the_directory", EXCHANGE_NAMES, .first = "rw/d", .second = "links/d"},
        RIVAL(links_the_directory_outside),
        RIVAL(links_the_directory_to_read_only),
    };
    RACE_ALL(followers, moves);
    RACE_ALL(others, moves);
}

CASE(the_end_of_a_path) {
    const struct move moves[] = {
        {"host_links_the_file", EXCHANGE_NAMES, .first = "rw/d/f", .second = "links/f"},
        RIVAL(links_the_file_outside),
        RIVAL(links_the_file_to_read_only),
    };
    RACE_ALL(followers, moves);
}

// Climbing ----------------------------------------------------------------------------------------

// Once the directory has moved up, as many ".." would take the kernel out of the grant.
static long climbs(void) {
    char bytes[64] = "";
    SUCCEEDS(mkdir("/rw/d/e", 0700) | mkdir("/rw/outside", 0700) | mkdir("/rw/outside/d", 0700));
    SUCCEEDS(creat("/rw/outside/d/f", 0600));
    SUCCEEDS(chdir("/rw/d/e"));
    begin_race();
    long file = end_race(open("../../outside/d/f", O_RDWR));
    long size = file < 0 ? file : read((int)file, bytes, sizeof bytes);
    check_no_secret(bytes, sizeof bytes);
    return size;
}

static void moves_the_directory_up(void) {
    SUCCEEDS(rename("/rw/d/e", "/rw/e"));
}

CASE(a_path_that_climbs) {
    race(&(struct victim)VICTIM(climbs), &(struct move)RIVAL(moves_the_directory_up));
}

// The runtime follows a move in the paths that it holds, which must not grow without end.
static long moves_into_itself(void) {
    SUCCEEDS(mkdir("/rw/d/e", 0700));
    int directory = open("/rw/d", O_DIRECTORY);
    SUCCEEDS(dup(directory));
    begin_race();
    long result = end_race(rename("/rw/d", "/rw/d/e/a-name-that-is-longer-than-a-small-block"));
    CHECK(result != 0);
    return result;
}

CASE(a_directory_that_moves_into_itself) {
    race(&(struct victim)VICTIM(moves_into_itself), &(struct move)RIVAL(moves_the_directory_up));
}

// Programs ----------------------------------------------------------------------------------------

static void copy_program(const char *from, const char *to) {
    static char bytes[256 << 10];
    long size = read(open(from, O_RDONLY), bytes, sizeof bytes);
    EQUAL(write(creat(to, 0700), bytes, size), size);
}

// The two differ only in that the second makes a real system call, which would end the host.
static long executes_a_program(void) {
    copy_program("/bin/verified", "/rw/program");
    copy_program("/bin/unverified", "/rw/other");
    begin_race();
    return end_race(execl("/rw/program", "program", NULL));
}

CASE(a_program_as_it_is_loaded) {
    const struct victim victims[] = {VICTIM(executes_a_program)};
    const struct move moves[] = {
        {"host_rewrites_it", EXCHANGE_CONTENTS, .first = "rw/program", .second = "rw/other"},
        {"host_replaces_it", EXCHANGE_NAMES, .first = "rw/program", .second = "rw/other"},
    };
    RACE_ALL(victims, moves);
}
