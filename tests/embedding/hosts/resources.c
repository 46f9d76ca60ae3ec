#include "cases.h"

#define ANONYMOUS (MAP_PRIVATE | MAP_ANONYMOUS)

CASE(the_memory_limit) {
    SANDBOX sandbox = fresh();
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, 64 * MIB));
    SNAPSHOT snapshot = snapshot_of(sandbox);
    SANDBOX copy = instance_of(snapshot);
    long first_count = 0;
    for (int round = 0; round < 8; round++) {
        lfi_sandbox *tenant = round % 2 ? copy : sandbox;
        long count = 0, result;
        while ((result = SYSTEM(tenant, mmap, 0, MIB, RW, ANONYMOUS, -1)) > 0)
            count++;
        EQUAL(result, -ENOMEM);
        CHECK(count > 0 && count < 64 - 8); // the stack counts
        first_count = round ? first_count : count;
        EQUAL(count, first_count);
        OK(lfi_sandbox_reset(tenant));
    }
    REFUSED(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, MIB), USAGE);
}

CASE(the_mapping_limit) {
    SANDBOX sandbox = fresh();
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MAPPINGS, 40));
    for (int round = 0; round < 4; round++) {
        long count = 0;
        while (SYSTEM(sandbox, mmap, AREA + 2 * count * PAGE, PAGE, RW, ANONYMOUS | MAP_FIXED, -1) >
               0)
            CHECK(++count < 40);
        CHECK(count > 5);
        OK(lfi_sandbox_reset(sandbox));
    }
}

// Islands of data must not each cost the host a mapping.
CASE(a_snapshot_obeys_the_mapping_limit) {
    enum { LIMIT = 30, ISLANDS = 20 };
    SANDBOX original = fresh();
    OK(lfi_sandbox_set_limit(original, LFI_LIMIT_MAPPINGS, LIMIT));
    map_at(original, AREA, 17 * MIB * ISLANDS, RW);
    CALL(original, poke_each, AREA, 17 * MIB, ISLANDS, 1);
    SNAPSHOT snapshot = snapshot_of(original);
    int before = count_mappings();
    SANDBOX sandbox = instance_of(snapshot);
    CHECK(count_mappings() - before <= LIMIT);
    EQUAL(CALL(sandbox, peek, AREA + 17 * MIB * (ISLANDS - 1)), 1);
}

// Nor can the runtime's own watch on writes cost the host mappings without limit.
CASE(scattered_writes_take_few_mappings) {
    SANDBOX original = fresh();
    map_at(original, AREA, 4000 * PAGE, RW);
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);
    for (int round = 0; round < 6; round++) {
        CALL(sandbox, next);
        OK(lfi_sandbox_reset(sandbox));
    }
    int before = count_mappings();
    CALL(sandbox, poke_each, AREA, 2 * PAGE, 2000, 1);
    CHECK(count_mappings() - before < 200);
}

CASE(the_descriptor_limit) {
    SANDBOX sandbox = fresh();
    OK(lfi_sandbox_grant(sandbox, ".", "/", LFI_READ_ONLY));
    int before = count_descriptors();
    for (long limit = 256; limit > 0; limit /= 8) {
        if (limit != 256)
            OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_DESCRIPTORS, limit));
        long path = guest_string(sandbox, "file");
        for (long i = 0; i <= limit; i++)
            EQUAL(SYSTEM(sandbox, openat, AT_FDCWD, path, O_RDONLY), i < limit ? i : -EMFILE);
        OK(lfi_sandbox_reset(sandbox));
        EQUAL(count_descriptors(), before);
    }
}

static void check_output(lfi_sandbox *sandbox, int stream, const char *expected, size_t size) {
    size_t actual = SIZE_MAX;
    const char *bytes = lfi_sandbox_output(sandbox, stream, &actual);
    EQUAL(actual, size);
    check_at(memcmp(bytes, expected, size + 1) == 0, __LINE__, bytes);
}
#define OUTPUT_IS(stream, text) check_output(sandbox, stream, text, sizeof(text) - 1)

CASE(buffers) {
    SANDBOX sandbox = fresh();
    long area = address_of("bss_pages");
    OUTPUT_IS(1, "");
    EQUAL(SYSTEM(sandbox, write, 1, area, 1), -EBADF);
    char input[] = "a\0bcdef";
    OK(lfi_sandbox_set_input(sandbox, input, 7));
    memset(input, 'x', sizeof input);
    OK(lfi_sandbox_capture(sandbox, 1, 100));
    OK(lfi_sandbox_capture(sandbox, 2, SIZE_MAX));

    EQUAL(SYSTEM(sandbox, read, 0, WILD, 4), -EFAULT);
    EQUAL(SYSTEM(sandbox, read, 0, address_of("constant"), 4), -EFAULT);
    EQUAL(SYSTEM(sandbox, write, 1, WILD, 4), -EFAULT);
    EQUAL(SYSTEM(sandbox, read, 0, area, 4), 4);
    EQUAL(SYSTEM(sandbox, read, 0, area + 4, 99), 3);
    EQUAL(SYSTEM(sandbox, read, 0, area, 99), 0);
    EQUAL(SYSTEM(sandbox, write, 0, area, 1), -EBADF);
    EQUAL(SYSTEM(sandbox, read, 1, area, 1), -EBADF);
    EQUAL(SYSTEM(sandbox, write, 2, area, 7), 7);
    CALL(sandbox, print, guest_string(sandbox, "no newline"));
    OUTPUT_IS(1, "<no newline>");
    EQUAL(SYSTEM(sandbox, dup3, 1, 5), 5);
    EQUAL(SYSTEM(sandbox, close, 1), 0);
    EQUAL(SYSTEM(sandbox, write, 5, area, 1), 1);
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
    OUTPUT_IS(1, "<no newline>a");
    OUTPUT_IS(2, "a\0bcdef");
    OUTPUT_IS(0, "");
    OUTPUT_IS(3, "");
    OUTPUT_IS(-1, "");
}

CASE(setting_a_stream_again) {
    SANDBOX sandbox = fresh();
    long text = guest_string(sandbox, "text");
    OK(lfi_sandbox_capture(sandbox, 1, 100));
    EQUAL(SYSTEM(sandbox, write, 1, text, 4), 4);
    EQUAL(SYSTEM(sandbox, dup3, 1, 5), 5);
    OK(lfi_sandbox_capture(sandbox, 1, 100));
    OUTPUT_IS(1, "");
    SYSTEM(sandbox, write, 5, text, 4); // goes nowhere, or to the new buffer
    OK(lfi_sandbox_set_stream(sandbox, 1, 2));
    OUTPUT_IS(1, "");
    OK(lfi_sandbox_set_input(sandbox, "old", 3));
    OK(lfi_sandbox_set_input(sandbox, NULL, 0));
    EQUAL(SYSTEM(sandbox, read, 0, text, 4), 0);
    REFUSED(lfi_sandbox_capture(sandbox, 0, 1), USAGE);
    REFUSED(lfi_sandbox_capture(sandbox, 3, 1), USAGE);
    REFUSED(lfi_sandbox_capture(sandbox, -1, 1), USAGE);
}

CASE(a_full_buffer) {
    SANDBOX sandbox = fresh();
    long text = guest_string(sandbox, "abcdef");
    OK(lfi_sandbox_capture(sandbox, 1, 8));
    OK(lfi_sandbox_capture(sandbox, 2, 0));
    EQUAL(SYSTEM(sandbox, write, 1, text, 6), 6);
    EQUAL(SYSTEM(sandbox, write, 1, text, 6), 2);
    EQUAL(SYSTEM(sandbox, write, 1, text, 6), -ENOSPC);
    EQUAL(SYSTEM(sandbox, write, 2, text, 1), -ENOSPC);
    // No other call makes it grow.
    SYSTEM(sandbox, pwrite64, 1, text, 6, MIB);
    SYSTEM(sandbox, ftruncate, 1, MIB);
    SYSTEM(sandbox, lseek, 1, MIB, SEEK_SET);
    EQUAL(SYSTEM(sandbox, write, 1, text, 6), -ENOSPC);
    OUTPUT_IS(1, "abcdefab");
    OUTPUT_IS(2, "");
}

CASE(a_program_with_buffers) {
    use_module("tool");
    SANDBOX sandbox = fresh();
    static char bytes[3 * MIB + 1];
    uint64_t state = 1;
    for (long i = 0; i < 3 * MIB; i++)
        bytes[i] = (char)(next_random(&state) >> 56);
    OK(lfi_sandbox_set_input(sandbox, bytes, 3 * MIB));
    OK(lfi_sandbox_capture(sandbox, 1, 3 * MIB));
    EQUAL(run(sandbox, WORDS("cat", "-")), 0);
    check_output(sandbox, 1, bytes, 3 * MIB);

    OK(lfi_sandbox_reset(sandbox));
    OK(lfi_sandbox_set_input(sandbox, "", 0));
    EQUAL(run(sandbox, WORDS("poll")), 0);
    OK(lfi_sandbox_reset(sandbox));
    OK(lfi_sandbox_capture(sandbox, 1, MIB));
    OK(lfi_sandbox_capture(sandbox, 2, MIB));
    EQUAL(run(sandbox, WORDS("flood")), 1);
    OUTPUT_IS(2, "tool: No space left on device\n");
}

CASE(lent_descriptors_stay_open) {
    int ends[2];
    SUCCEEDS(pipe(ends));
    lfi_sandbox *sandbox = fresh();
    for (int round = 0; round < 2; round++) {
        OK(lfi_sandbox_reset(sandbox));
        OK(lfi_sandbox_set_stream(sandbox, 0, ends[0]));
        OK(lfi_sandbox_set_stream(sandbox, 1, ends[1]));
        CALL(sandbox, print, guest_string(sandbox, "1"));
        EQUAL(SYSTEM(sandbox, close, 1), 0);
        EQUAL(SYSTEM(sandbox, read, 0, address_of("zeroed"), 8), 3);
        EQUAL(load_word(sandbox, address_of("zeroed")), 0x3e313c);
    }
    lfi_sandbox_free(sandbox);
    CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
}

static volatile sig_atomic_t broken_pipes;

static void count_broken_pipe(UNUSED int number) {
    broken_pipes++;
}

HOST_FUNCTION(writes_to_broken_pipe) {
    FAILS(write((int)(long)data, "", 1), EPIPE);
    return NULL;
}

CASE(a_broken_pipe_ends_only_the_guest) {
    int ends[2];
    CHECK(pipe(ends) == 0 && close(ends[0]) == 0);
    SANDBOX sandbox = fresh();
    long area = address_of("bss_pages");
    for (int round = 0; round < 2; round++) { // with the default action, and with a handler
        OK(lfi_sandbox_set_stream(sandbox, 1, ends[1]));
        lfi_error *error = TRY_SYSTEM(sandbox, write, 1, area, 1);
        CHECK(error && lfi_error_signal(error) == SIGPIPE);
        TRAPS(error, SIGNAL);
        OK(lfi_sandbox_reset(sandbox));

        OK(lfi_sandbox_set_stream(sandbox, 1, ends[1]));
        store_word(sandbox, area, (long)SIG_IGN);
        EQUAL(SYSTEM(sandbox, rt_sigaction, SIGPIPE, area, 0, 8), 0);
        EQUAL(SYSTEM(sandbox, write, 1, area, 1), -EPIPE);
        OK(lfi_sandbox_reset(sandbox));
        signal(SIGPIPE, count_broken_pipe);
    }
    EQUAL(broken_pipes, 0);

    // The host's own still arrive.
    CALL(sandbox, apply, callback(sandbox, writes_to_broken_pipe, (void *)(long)ends[1]), 0);
    FAILS(write(ends[1], "", 1), EPIPE);
    EQUAL(broken_pipes, 2);
}

CASE(grants) {
    SANDBOX sandbox = fresh();
    long path = guest_string(sandbox, "/data/file");
    lfi_refusal why;
    EQUAL(SYSTEM(sandbox, openat, AT_FDCWD, path, O_RDONLY), -ENOENT);
    CHECK(strcmp(lfi_sandbox_refused_path(sandbox, 0, &why), "/data/file") == 0);
    EQUAL(why, LFI_REFUSED_LOOKUP);
    REFUSED(lfi_sandbox_grant(sandbox, "missing", "/data", LFI_READ_ONLY), NOT_FOUND);
    OK(lfi_sandbox_grant(sandbox, ".", "/data", LFI_READ_ONLY));
    EQUAL(SYSTEM(sandbox, openat, AT_FDCWD, path, O_WRONLY), -EROFS);
    EQUAL(SYSTEM(sandbox, read, SYSTEM(sandbox, openat, AT_FDCWD, path, O_RDONLY), path, 99), 5);
}
