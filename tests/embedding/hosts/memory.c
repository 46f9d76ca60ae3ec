#include "cases.h"

enum access { NOTHING, READS, WRITES };
enum { MOST = 3 * 65536, UNTOUCHED = 0x5a };

// Every helper agrees that the range allows exactly `access`, and copies all of it or nothing.
static void check_range_at(lfi_sandbox *sandbox, long address, size_t size, enum access access,
                           int line) {
    static char buffer[MOST];
    size_t held = size < MOST ? size : MOST;
    memset(buffer, UNTOUCHED, held);
    void *readable = NULL, *writable = NULL;
    lfi_error *errors[4];
    errors[0] = lfi_sandbox_read(sandbox, buffer, AT(address), size);
    errors[1] = lfi_sandbox_borrow(sandbox, AT(address), size, LFI_READ_ONLY, &readable);
    errors[2] = lfi_sandbox_write(sandbox, AT(address), buffer, size);
    errors[3] = lfi_sandbox_borrow(sandbox, AT(address), size, LFI_READ_WRITE, &writable);
    for (unsigned i = 0; i < 4; i++)
        if (access > i / 2)
            check_ok_at(errors[i], line);
        else
            check_error_at(errors[i], LFI_ERROR_POINTER, LFI_TRAP_NONE, "", line);
    check_at(!readable == (access < READS) && !writable == (access < WRITES), line, "results");
    if (writable)
        memcpy(writable, buffer, size);
    if (readable)
        check_at(memcmp(readable, buffer, size) == 0, line, "contents");
    else
        check_at(buffer[0] == UNTOUCHED && !memcmp(buffer, buffer + 1, held - 1), line, "copied");
}
#define CHECK_RANGE(address, size, access) check_range_at(sandbox, address, size, access, __LINE__)

static void check_fixed_ranges(lfi_sandbox *sandbox) {
    const long end = 1L << 32, edge = 2 * MIB, data = address_of("initialised");
    CHECK_RANGE(data, 8, WRITES);
    CHECK_RANGE(address_of("bss_pages"), MOST, WRITES);
    CHECK_RANGE(address_of("constant"), 8, READS);
    CHECK_RANGE(TEXT, 64, READS);
    const long nowhere[] = {0,
                            1,
                            edge - 1,
                            WILD,
                            end - edge,
                            end - 1,
                            end,
                            data + end,
                            data - end,
                            data | 1L << 56,
                            (long)slot_base(sandbox) + data,
                            (long)&end,
                            -1,
                            -8,
                            INT64_MIN};
    EACH(address, nowhere) {
        CHECK_RANGE(*address, 1, NOTHING);
        CHECK_RANGE(*address, 16, NOTHING);
        char *text = NULL;
        REFUSED(lfi_sandbox_read_string(sandbox, AT(*address), SIZE_MAX, &text), POINTER);
        CHECK(!text);
    }
    const size_t too_much[] = {64 * MIB, end - data, end,       end + 8,
                               -data,    8 - data,   INT64_MAX, SIZE_MAX};
    EACH(size, too_much)
        CHECK_RANGE(data, *size, NOTHING);
}

CASE(fixed_ranges) {
    SANDBOX sandbox = fresh();
    check_fixed_ranges(sandbox);
    long stack = CALL(sandbox, stack_pointer);
    check_fixed_ranges(sandbox);
    CHECK_RANGE(stack - 7 * MIB, MOST, WRITES);
    CHECK_RANGE(stack - 9 * MIB, 1, NOTHING);
    map_at(sandbox, (1L << 32) - 2 * MIB - PAGE, PAGE, RW);
    CHECK_RANGE((1L << 32) - 2 * MIB - 8, 8, WRITES);
    CHECK_RANGE((1L << 32) - 2 * MIB - 8, 9, NOTHING);
    void *pointer;
    REFUSED(lfi_sandbox_borrow(sandbox, AT(stack), 1, 0, &pointer), USAGE);
    OK(lfi_sandbox_read(sandbox, NULL, AT(stack), 0));
    OK(lfi_sandbox_write(sandbox, AT(stack), NULL, 0));
    EQUAL(CALL(sandbox, next), 1);
}

// Three pages, of which the guest makes the middle one each kind in turn.
static void check_middle_page(lfi_sandbox *sandbox, enum access access) {
    long middle = AREA + PAGE;
    CHECK_RANGE(AREA, PAGE, WRITES);
    CHECK_RANGE(middle + PAGE, PAGE, WRITES);
    CHECK_RANGE(middle, 1, access);
    CHECK_RANGE(middle - 8, 9, access);
    CHECK_RANGE(middle + PAGE - 1, 9, access);
    CHECK_RANGE(AREA, 3 * PAGE, access);
    EQUAL(load_word(sandbox, middle - 8), 1);
    EQUAL(load_word(sandbox, middle + PAGE), 1);
}

HOST_FUNCTION(checks_middle_page) {
    check_middle_page(sandbox, lfi_to_int32(arguments[0]));
    return NULL;
}

CASE(ranges_that_the_guest_changed) {
    enum { UNMAP = -1 };
    const struct {
        int protection;
        enum access access;
    } kinds[] = {{RW, WRITES}, {PROT_READ, READS}, {PROT_NONE, NOTHING}, {UNMAP, NOTHING}};
    EACH(kind, kinds) {
        SANDBOX sandbox = fresh();
        map_at(sandbox, AREA, 3 * PAGE, RW);
        CALL(sandbox, poke_each, AREA, 8, 3 * PAGE / 8, 1);
        check_middle_page(sandbox, WRITES);
        EQUAL(kind->protection == UNMAP
                  ? SYSTEM(sandbox, munmap, AREA + PAGE, PAGE)
                  : SYSTEM(sandbox, mprotect, AREA + PAGE, PAGE, kind->protection),
              0);
        CALL(sandbox, apply, callback(sandbox, checks_middle_page, NULL), kind->access);

        SNAPSHOT snapshot = snapshot_of(sandbox);
        SANDBOX copy = instance_of(snapshot);
        for (int round = 0; round < 4; round++) {
            check_middle_page(copy, kind->access);
            OK(lfi_sandbox_reset(copy));
        }
        OK(lfi_sandbox_reset(sandbox));
        CHECK_RANGE(AREA, 1, NOTHING);
    }
}

CASE(borrowing_copies_nothing) {
    SANDBOX sandbox = fresh();
    void *pointer;
    CALL(sandbox, poke, address_of("zeroed"), 3);
    OK(lfi_sandbox_borrow(sandbox, AT(address_of("zeroed")), 8, LFI_READ_WRITE, &pointer));
    EQUAL(++*(long *)pointer, 4);
    EQUAL(CALL(sandbox, peek, address_of("zeroed")), 4);
}

static void check_length(lfi_sandbox *sandbox, long address, size_t limit, size_t length) {
    char *text;
    OK(lfi_sandbox_read_string(sandbox, AT(address), limit, &text));
    CHECK(strlen(text) == length && strspn(text, "x") == length);
    free(text);
}

CASE(strings) {
    SANDBOX sandbox = fresh();
    long end = AREA + 3 * PAGE;
    char *text = NULL;
    map_at(sandbox, AREA, 3 * PAGE, RW);
    CALL(sandbox, poke_each, AREA, 8, 3 * PAGE / 8, 0x7878787878787878);
    EQUAL(SYSTEM(sandbox, mprotect, AREA + PAGE, PAGE, PROT_READ), 0);
    for (int hidden_next = 0; hidden_next < 2; hidden_next++) {
        REFUSED(lfi_sandbox_read_string(sandbox, AT(AREA), SIZE_MAX, &text), POINTER);
        REFUSED(lfi_sandbox_read_string(sandbox, AT(end - 4), 4, &text), POINTER);
        map_at(sandbox, end, PAGE, PROT_NONE);
    }
    OK(lfi_sandbox_write(sandbox, AT(end - 1), "", 1));
    check_length(sandbox, AREA, SIZE_MAX, 3 * PAGE - 1);
    check_length(sandbox, end - 5, 1000, 4);
    check_length(sandbox, end - 5, 4, 4);
    check_length(sandbox, end - 1, 0, 0);
    REFUSED(lfi_sandbox_read_string(sandbox, AT(end - 5), 3, &text), POINTER);
    REFUSED(lfi_sandbox_read_string(sandbox, AT(end - 2), 0, &text), POINTER);
    CHECK(!text);
}

CASE(allocation) {
    SANDBOX sandbox = fresh();
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY, 128 * MIB));
    static long words[MIB / 8] = {3};
    words[COUNT(words) - 1] = 4;
    lfi_ptr block;
    for (int i = 0; i < 200; i++) { // more than the limit in all
        OK(lfi_sandbox_allocate(sandbox, i % 50 ? NULL : words, MIB, &block));
        CHECK(i % 50 ||
              CALL(sandbox, peek, block.bits) + CALL(sandbox, peek, block.bits + MIB - 8) == 7);
        OK(lfi_sandbox_deallocate(sandbox, block));
    }
    OK(lfi_sandbox_allocate(sandbox, NULL, 0, &block));
    OK(lfi_sandbox_deallocate(sandbox, block));
    OK(lfi_sandbox_deallocate(sandbox, AT(0)));
    const size_t too_much[] = {128 * MIB, 1L << 32, (1L << 32) + 8, SIZE_MAX};
    EACH(size, too_much) {
        block.bits = 1;
        REFUSED(lfi_sandbox_allocate(sandbox, NULL, *size, &block), FULL);
        EQUAL(block.bits, 1);
    }
    EQUAL(CALL(sandbox, next), 1);
}
