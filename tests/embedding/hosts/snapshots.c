// generations.c tests the guest's memory at length. These cases test all the rest.
#include "cases.h"

#include <sys/resource.h>

enum { REQUESTS = 6 }; // enough for the runtime to have reused a slot several times

// Runs `request` again and again in what should each time be a clean guest: by resets and in new
// sandboxes, of the module and of a snapshot.
static void repeat(void (*request)(lfi_sandbox *)) {
    SANDBOX original = fresh();
    SNAPSHOT snapshot = snapshot_of(original);
    for (int way = 0; way < 4; way++) {
        lfi_sandbox *sandbox = NULL;
        for (int i = 0; i < REQUESTS; i++) {
            if (sandbox && way % 2) {
                OK(lfi_sandbox_reset(sandbox));
            } else {
                lfi_sandbox_free(sandbox);
                sandbox = way / 2 ? instance_of(snapshot) : fresh();
            }
            request(sandbox);
        }
        lfi_sandbox_free(sandbox);
    }
}

#define CLEAN_EACH_TIME(name)                                                                      \
    static void request_##name(lfi_sandbox *sandbox);                                              \
    CASE(name) {                                                                                   \
        repeat(request_##name);                                                                    \
    }                                                                                              \
    static void request_##name(lfi_sandbox *sandbox)

// The guest's address of a copy of these bytes, which lasts until the next.
static long scratch(lfi_sandbox *sandbox, const void *bytes, size_t size) {
    OK(lfi_sandbox_write(sandbox, AT(address_of("bss_pages")), bytes, size));
    return address_of("bss_pages");
}
#define PATH(text) scratch(sandbox, text, sizeof(text))

CLEAN_EACH_TIME(variables_and_heap) {
    EQUAL(CALL(sandbox, next), 1);
    EQUAL(CALL(sandbox, peek, address_of("starts")), 1);
    long stack = CALL(sandbox, stack_pointer);
    lfi_ptr block;
    OK(lfi_sandbox_allocate(sandbox, NULL, 100000, &block));
    const long places[] = {address_of("initialised"), address_of("zeroed"), stack - 2048,
                           stack - 7 * MIB, (long)block.bits + 50000};
    EACH(place, places) {
        EQUAL(CALL(sandbox, peek, *place), place == places ? 5 : 0);
        CALL(sandbox, poke, *place, -1);
    }
}

CLEAN_EACH_TIME(thread_pointer) {
    EQUAL(CALL(sandbox, next_in_thread), 101);
    CALL(sandbox, set_thread_pointer, WILD);
    TRAPS(TRY(sandbox, next_in_thread), MEMORY);
}

CLEAN_EACH_TIME(descriptors_and_streams) {
    size_t size = 1;
    CHECK(!*lfi_sandbox_output(sandbox, 1, &size) && size == 0);
    for (int descriptor = 0; descriptor < 8; descriptor++)
        EQUAL(SYSTEM(sandbox, fcntl, descriptor, F_GETFD), -EBADF);
    OK(lfi_sandbox_set_input(sandbox, "secret", 6));
    OK(lfi_sandbox_capture(sandbox, 1, 100));
    OK(lfi_sandbox_set_stream(sandbox, 2, 2));
    EQUAL(SYSTEM(sandbox, write, 1, PATH("secret"), 6), 6);
    EQUAL(SYSTEM(sandbox, pipe2, address_of("zeroed")), 0);
    EQUAL(SYSTEM(sandbox, dup3, 1, 7), 7);
}

static void check_directory(lfi_sandbox *sandbox, const char *expected) {
    char *path;
    CHECK(SYSTEM(sandbox, getcwd, address_of("bss_pages"), 100) > 0);
    OK(lfi_sandbox_read_string(sandbox, AT(address_of("bss_pages")), 100, &path));
    check_at(strcmp(path, expected) == 0, __LINE__, path);
    free(path);
}

CLEAN_EACH_TIME(directory_umask_locks_and_refusals) {
    lfi_refusal why;
    CHECK(!lfi_sandbox_refused_path(sandbox, 0, &why));
    check_directory(sandbox, "/");
    EQUAL(SYSTEM(sandbox, umask, 077), 022);
    if (!lfi_sandbox_data(sandbox))
        OK(lfi_sandbox_grant(sandbox, "granted", "/data", LFI_READ_WRITE));
    lfi_sandbox_set_data(sandbox, sandbox);
    long file = SYSTEM(sandbox, openat, AT_FDCWD, PATH("data/file"), O_RDWR);
    EQUAL(SYSTEM(sandbox, flock, file, LOCK_EX | LOCK_NB), 0);
    EQUAL(SYSTEM(sandbox, chdir, PATH("/data/inner")), 0);
    EQUAL(SYSTEM(sandbox, chdir, PATH("/secret")), -ENOENT);
    CHECK(lfi_sandbox_refused_path(sandbox, 0, &why));
}

CLEAN_EACH_TIME(host_settings_do_not_reach_a_new_sandbox) {
    if (lfi_sandbox_data(sandbox) == sandbox)
        return; // It was reset, and so keeps them.
    CHECK(!lfi_sandbox_data(sandbox));
    EQUAL(SYSTEM(sandbox, chdir, PATH("/data")), -ENOENT);
    map_at(sandbox, AREA, 512 * MIB, RW);
    lfi_sandbox_set_data(sandbox, sandbox);
    OK(lfi_sandbox_grant(sandbox, "granted", "/data", LFI_READ_ONLY));
    EQUAL(SYSTEM(sandbox, munmap, AREA, 512 * MIB), 0);
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, 256 * MIB));
}

static long signal_set(lfi_sandbox *sandbox, int number) {
    return scratch(sandbox, &(long){1L << (number - 1)}, 8);
}

static void ignore_signal(lfi_sandbox *sandbox, int number) {
    long action[4] = {(long)SIG_IGN};
    EQUAL(SYSTEM(sandbox, rt_sigaction, number, scratch(sandbox, action, sizeof action), 0, 8), 0);
}

CLEAN_EACH_TIME(signal_state) {
    long old = address_of("seeds");
    EQUAL(SYSTEM(sandbox, rt_sigprocmask, SIG_BLOCK, signal_set(sandbox, SIGUSR1), old, 8), 0);
    EQUAL(load_word(sandbox, old), 0);
    EQUAL(SYSTEM(sandbox, rt_sigprocmask, SIG_UNBLOCK, signal_set(sandbox, SIGUSR1), 0, 8), 0);
    EQUAL(SYSTEM(sandbox, rt_sigprocmask, SIG_BLOCK, signal_set(sandbox, SIGUSR1), 0, 8), 0);
    EQUAL(SYSTEM(sandbox, kill, 1, SIGUSR1), 0); // stays pending

    old = address_of("data_pages");
    EQUAL(SYSTEM(sandbox, rt_sigaction, SIGUSR2, 0, old, 8), 0);
    EQUAL(load_word(sandbox, old), SIG_DFL);
    ignore_signal(sandbox, SIGUSR2);
}

CLEAN_EACH_TIME(callbacks) {
    static long previous;
    if (previous) {
        REFUSED(lfi_sandbox_free_callback(sandbox, AT(previous)), USAGE);
        for (int i = 0; i < 255; i++)
            callback(sandbox, doubles, NULL);
    }
    previous = callback(sandbox, doubles, NULL);
}

CLEAN_EACH_TIME(interrupts) {
    EQUAL(CALL(sandbox, next), 1);
    lfi_sandbox_interrupt(sandbox);
}

CLEAN_EACH_TIME(canaries) {
    static long seen[4 * REQUESTS];
    static int count;
    seen[count] = CALL(sandbox, canary);
    for (int i = 0; i < count; i++)
        CHECK(seen[i] != seen[count]);
    count++;
}

CASE(reseeding) {
    SANDBOX original = fresh();
    SNAPSHOT snapshot = snapshot_of(original);
    EQUAL(CALL(original, peek, address_of("reseeds")), 0);
    long seen[2 * 300];
    for (int count = 0; count < (int)COUNT(seen);) {
        SANDBOX sandbox = instance_of(snapshot);
        for (int resets = 0; resets < 3; resets++, count += 2) {
            EQUAL(CALL(sandbox, peek, address_of("reseeds")), 1);
            OK(lfi_sandbox_read(sandbox, &seen[count], AT(address_of("seeds")), 16));
            EQUAL(CALL(sandbox, peek, address_of("reseeds")), 1);
            OK(lfi_sandbox_reset(sandbox));
        }
    }
    EACH(seed, seen)
        for (const long *earlier = seen; earlier < seed; earlier++)
            CHECK(*earlier != *seed);
}

static lfi_snapshot *inherited;
static long *shared_seed;

static void take_seed(void) {
    SANDBOX sandbox = instance_of(inherited);
    *shared_seed = CALL(sandbox, peek, address_of("seeds"));
    EQUAL(CALL(sandbox, next), 1);
}

CASE(a_forked_child_has_its_own_seeds_and_memory) {
    shared_seed = mmap(NULL, 8, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SANDBOX original = fresh();
    SNAPSHOT snapshot = inherited = snapshot_of(original);
    for (int i = 0; i < REQUESTS; i++) {
        take_seed();
        EQUAL(status_of(take_seed), 0);
        long childs = *shared_seed;
        take_seed();
        CHECK(*shared_seed != childs);
    }
}

CASE(what_a_snapshot_records) {
    lfi_sandbox *sandbox = fresh();
    OK(lfi_sandbox_grant(sandbox, "granted", "/data", LFI_READ_ONLY));
    OK(lfi_sandbox_set_directory(sandbox, "/data"));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, 256 * MIB));
    OK(lfi_sandbox_set_stream(sandbox, 2, 2));
    OK(lfi_sandbox_capture(sandbox, 1, 100));
    lfi_sandbox_set_data(sandbox, sandbox);
    long twice = callback(sandbox, doubles, NULL);
    EQUAL(SYSTEM(sandbox, chdir, PATH("inner")), 0);
    SYSTEM(sandbox, umask, 027);
    ignore_signal(sandbox, SIGUSR2);
    CALL(sandbox, next_in_thread);
    SNAPSHOT snapshot = snapshot_of(sandbox);

    // The original goes on, and the snapshot does not follow it.
    EQUAL(CALL(sandbox, next_in_thread), 102);
    EQUAL(CALL(sandbox, print, PATH("")), 2);
    OK(lfi_sandbox_free_callback(sandbox, AT(twice)));
    OK(lfi_sandbox_grant(sandbox, "granted", "/later", LFI_READ_ONLY));
    lfi_sandbox_free(sandbox);

    sandbox = instance_of(snapshot);
    for (int i = 0; i < REQUESTS; i++) {
        CHECK(!lfi_sandbox_data(sandbox));
        EQUAL(CALL(sandbox, next_in_thread), 102);
        EQUAL(CALL(sandbox, apply, twice, 4), 9);
        check_directory(sandbox, "/data/inner");
        EQUAL(SYSTEM(sandbox, umask, 0), 027);
        EQUAL(SYSTEM(sandbox, kill, 1, SIGUSR2), 0);
        EQUAL(SYSTEM(sandbox, fcntl, 1, F_GETFD), -EBADF);
        EQUAL(SYSTEM(sandbox, fcntl, 2, F_GETFD), -EBADF);
        EQUAL(SYSTEM(sandbox, openat, AT_FDCWD, PATH("../file"), O_RDWR), -EROFS);
        CHECK(SYSTEM(sandbox, openat, AT_FDCWD, PATH("../file"), O_RDONLY) >= 0);
        EQUAL(SYSTEM(sandbox, chdir, PATH("/later")), -ENOENT);
        EQUAL(SYSTEM(sandbox, chdir, PATH("/")), 0);
        EQUAL(SYSTEM(sandbox, mmap, 0, 256 * MIB, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1), -ENOMEM);
        OK(lfi_sandbox_free_callback(sandbox, AT(twice)));
        if (i % 2) {
            OK(lfi_sandbox_reset(sandbox));
        } else {
            lfi_sandbox_free(sandbox);
            sandbox = instance_of(snapshot);
        }
    }
    lfi_sandbox_free(sandbox);
}

CASE(what_a_reset_keeps) {
    SANDBOX original = fresh();
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX copy = instance_of(snapshot);
    lfi_sandbox *both[] = {original, copy};
    EACH(each, both) {
        lfi_sandbox *sandbox = *each;
        OK(lfi_sandbox_grant(sandbox, "granted", "/data", LFI_READ_ONLY));
        OK(lfi_sandbox_set_directory(sandbox, "/data"));
        OK(lfi_sandbox_set_umask(sandbox, 027));
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, 256 * MIB));
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_DESCRIPTORS, 3));
        lfi_sandbox_set_data(sandbox, each);
        for (int i = 0; i < REQUESTS; i++) {
            OK(lfi_sandbox_reset(sandbox));
            CHECK(lfi_sandbox_data(sandbox) == each);
            EQUAL(SYSTEM(sandbox, umask, 0), 027);
            for (int count = 0; count <= 3; count++)
                EQUAL(SYSTEM(sandbox, openat, AT_FDCWD, PATH("file"), O_RDONLY),
                      count < 3 ? count : -EMFILE);
            EQUAL(SYSTEM(sandbox, mmap, 0, 256 * MIB, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1),
                  -ENOMEM);
            EQUAL(SYSTEM(sandbox, chdir, PATH("inner")), 0);
        }
    }
}

CASE(an_open_file_prevents_a_snapshot) {
    SANDBOX sandbox = fresh();
    OK(lfi_sandbox_set_stream(sandbox, 2, 2));
    OK(lfi_sandbox_grant(sandbox, "granted", "/", LFI_READ_ONLY));
    lfi_snapshot *refused = NULL;
    // The file takes the number of a standard stream.
    EQUAL(SYSTEM(sandbox, openat, AT_FDCWD, PATH("file"), O_RDONLY), 0);
    REFUSED(lfi_snapshot_new(sandbox, &refused), USAGE);
    EQUAL(SYSTEM(sandbox, dup3, 0, 9), 9);
    EQUAL(SYSTEM(sandbox, close, 0), 0);
    REFUSED(lfi_snapshot_new(sandbox, &refused), USAGE);
    EQUAL(SYSTEM(sandbox, close, 9), 0);
    lfi_snapshot_free(snapshot_of(sandbox));
    CHECK(!refused);
}

CASE(snapshots_of_instances) {
    lfi_sandbox *sandbox = fresh();
    for (long depth = 1; depth <= 20; depth++) {
        EQUAL(CALL(sandbox, next), depth);
        map_at(sandbox, AREA + depth * PAGE, PAGE, RW);
        CALL(sandbox, poke, AREA + depth * PAGE, depth);
        SNAPSHOT snapshot = snapshot_of(sandbox);
        lfi_sandbox_free(sandbox);
        sandbox = instance_of(snapshot);
        for (long i = 1; i <= depth; i++)
            EQUAL(CALL(sandbox, peek, AREA + i * PAGE), i);
    }
    lfi_sandbox_free(sandbox);
}

// Islands of data in a large mapping, and requests that write on them, beside them and between.
CASE(sparse_memory) {
    const long size = 80 * MIB, islands[] = {20 * MIB, 21 * MIB, 50 * MIB};
    SANDBOX original = fresh();
    map_at(original, AREA, size, RW);
    EACH(island, islands)
        CALL(original, poke, AREA + *island, *island);
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);
    for (int i = 0; i < 2 * REQUESTS; i++) {
        EACH(island, islands) {
            const long offsets[] = {-PAGE, 0, PAGE, 10 * MIB};
            EACH(offset, offsets) {
                EQUAL(CALL(sandbox, peek, AREA + *island + *offset), *offset ? 0 : *island);
                CALL(sandbox, poke, AREA + *island + *offset, -1);
            }
        }
        if (i % 3 == 2) {
            EQUAL(SYSTEM(sandbox, madvise, AREA, size, MADV_DONTNEED), 0);
            EACH(island, islands)
                EQUAL(CALL(sandbox, peek, AREA + *island), 0);
        }
        OK(lfi_sandbox_reset(sandbox));
    }
}

// The runtime keeps freed sandboxes for reuse, but only so many: of one snapshot, and of all.
CASE(many_snapshots_each_with_many_instances) {
    if (getenv("EMULATED"))
        skip_case("QEMU is slow to reserve so many slots");
    enum { SNAPSHOTS = 30, INSTANCES = 70 };
    SANDBOX original = fresh();
    lfi_snapshot *snapshots[SNAPSHOTS];
    EACH(snapshot, snapshots) {
        CALL(original, next);
        *snapshot = snapshot_of(original);
    }
    int mappings = count_mappings();
    for (int i = 0; i < SNAPSHOTS + 3; i++) {
        lfi_sandbox *instances[INSTANCES];
        EACH(instance, instances)
            EQUAL(CALL(*instance = instance_of(snapshots[i % SNAPSHOTS]), next), i % SNAPSHOTS + 2);
        EACH(instance, instances)
            lfi_sandbox_free(*instance);
    }
    CHECK(is_sanitized() || count_mappings() - mappings < 10 * 1024);
    EACH(snapshot, snapshots)
        lfi_snapshot_free(*snapshot);
    CHECK(is_sanitized() || count_mappings() - mappings < 100);
}

CASE(a_snapshot_needs_a_descriptor) {
    SANDBOX sandbox = fresh();
    struct rlimit limit;
    lfi_snapshot *refused = NULL;
    SUCCEEDS(getrlimit(RLIMIT_NOFILE, &limit));
    SUCCEEDS(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}));
    lfi_error *error = lfi_snapshot_new(sandbox, &refused);
    SUCCEEDS(setrlimit(RLIMIT_NOFILE, &limit));
    REFUSED_WITH(error, HOST, strerror(EMFILE));
    CHECK(!refused);
    lfi_snapshot_free(snapshot_of(sandbox));
}

CASE(programs) {
    use_module("tenant");
    SANDBOX original = fresh();
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX copy = instance_of(snapshot);
    for (int i = 0; i < REQUESTS; i++) {
        SANDBOX another = instance_of(snapshot);
        lfi_sandbox *all[] = {original, copy, another};
        EACH(sandbox, all) {
            lfi_snapshot *late;
            EQUAL(run(*sandbox, WORDS("fresh")), 0);
            REFUSED(lfi_snapshot_new(*sandbox, &late), USAGE);
        }
        OK(lfi_sandbox_reset(original));
        OK(lfi_sandbox_reset(copy));
    }
}

CASE(a_programs_snapshot_has_its_grants) {
    use_module("tool");
    SANDBOX original = fresh();
    OK(lfi_sandbox_grant(original, "granted", "/", LFI_READ_ONLY));
    SNAPSHOT snapshot = snapshot_of(original);
    for (int i = 0; i < REQUESTS; i++) {
        SANDBOX sandbox = instance_of(snapshot);
        size_t size;
        OK(lfi_sandbox_capture(sandbox, 1, 100));
        EQUAL(run(sandbox, WORDS(i % 2 ? "cat" : "echo", "file")), 0);
        CHECK(strcmp(lfi_sandbox_output(sandbox, 1, &size), i % 2 ? "text\n" : "[file]") == 0);
    }
}

// Two tenants take turns, and so perhaps each other's slots.
CASE(modules_do_not_meet) {
    SANDBOX original = fresh();
    SNAPSHOT snapshot = snapshot_of(original);
    lfi_module *program = load(engine, "tenant");
    for (int i = 0; i < 8 * REQUESTS; i++) {
        lfi_sandbox *sandbox = i % 8 == 7 ? instantiate(program) : instance_of(snapshot);
        if (i % 8 == 7) {
            EQUAL(run(sandbox, WORDS("fresh")), 0);
        } else {
            request_variables_and_heap(sandbox);
            TRAPS(TRY(sandbox, peek, AREA), MEMORY);
        }
        lfi_sandbox_free(sandbox);
    }
    lfi_module_free(program);
}
