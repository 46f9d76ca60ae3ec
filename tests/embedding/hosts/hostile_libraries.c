// These change the table of a copy of the puppet.
#include "puppet.h"

enum { VERSION, STUB, RESEED, MALLOC, FREE, EXPORTS, IMPORTS, CALLBACKS, FIRST_EXPORT };
enum { NOTE_WORDS = 6, TABLE_ADDRESS = 4, TABLE_SIZE = 5 };
enum { NOTE_SEGMENT = 0x220000, DATA_SEGMENT = 0x230000 }; // as in layout.ld

static char original[MIB / 2], file[sizeof original];
static long file_size, decoy, block_variable, host_calls;
static uint32_t *note, *table;
static size_t table_words;

HOST_FUNCTION(counts) {
    host_calls++;
    return NULL;
}

static lfi_error *load_and_link(void) {
    lfi_module_free(module);
    module = NULL;
    lfi_error *error = lfi_module_from_bytes(engine, file, file_size, &module);
    return error ? error : lfi_module_link(module, &(lfi_import){"host", "v()", counts, NULL}, 1);
}

static void restore(void) {
    if (!engine) {
        OK(lfi_engine_new(&engine));
        int descriptor = open("puppet.lfi", O_RDONLY);
        file_size = read(descriptor, original, sizeof original);
        close(descriptor);
        memcpy(file, original, file_size);
        char *first_note = memmem(file, file_size, "\4\0\0\0\x0c\0\0\0\1\0\0\0LFI", 16);
        note = memmem(file, file_size, "\4\0\0\0\x08\0\0\0\2\0\0\0LFI", 16);
        CHECK(first_note && note);
        table = (uint32_t *)(first_note + note[TABLE_ADDRESS] - NOTE_SEGMENT);
        table_words = note[TABLE_SIZE] / 4;
        OK(load_and_link());
        decoy = address_of("decoy");
        block_variable = address_of("block");
    }
    memcpy(file, original, file_size);
}

CASE(malformed_tables_are_rejected) {
    restore();
    uint32_t size = note[TABLE_SIZE], *import = &table[FIRST_EXPORT + 2 * table[EXPORTS]];
    const struct {
        uint32_t *word, value;
    } changes[] = {
        {&note[1], 4},
        {&note[TABLE_ADDRESS], 0},
        {&note[TABLE_ADDRESS], WILD},
        {&note[TABLE_ADDRESS], -4},
        {&note[TABLE_SIZE], 0},
        {&note[TABLE_SIZE], 31},
        {&note[TABLE_SIZE], size - 1},
        {&note[TABLE_SIZE], size + 1},
        {&note[TABLE_SIZE], -1},
        {&table[VERSION], 0},
        {&table[VERSION], 2},
        {&table[EXPORTS], size / 8},
        {&table[EXPORTS], 1 << 29},
        {&table[EXPORTS], 1U << 31},
        {&table[IMPORTS], -1},
        {&table[IMPORTS], 1 << 30},
        {&table[CALLBACKS], -1},
        {&table[CALLBACKS], 65536},
        {&table[FIRST_EXPORT], size},
        {&table[FIRST_EXPORT], -1},
        {import, size},
        {import, -1},
    };
    EACH(change, changes) {
        restore();
        *change->word = change->value;
        check_equal_at(kind_of(load_and_link()), LFI_ERROR_REJECTED, "kind",
                       (int)(change - changes));
    }
}

static lfi_error *use_every_address(lfi_sandbox *sandbox) {
    lfi_snapshot *snapshot = NULL;
    lfi_ptr block;
    lfi_error *error = lfi_snapshot_new(sandbox, &snapshot);
    if (error)
        return error;
    SANDBOX copy = NULL;
    error = lfi_sandbox_from_snapshot(snapshot, &copy);
    lfi_snapshot_free(snapshot);
    if (error)
        return error;
    store_word(copy, block_variable, DATA_SEGMENT);
    error = lfi_sandbox_allocate(copy, "bytes", 5, &block);
    return error ? error : lfi_sandbox_deallocate(copy, block);
}

CASE(hostile_addresses_trap) {
    restore();
    SANDBOX harmless = fresh();
    OK(use_every_address(harmless));
    const long addresses[] = {1,    0x1ffffc,   0x210000,   NOTE_SEGMENT, DATA_SEGMENT,
                              WILD, 0xfffffffc, 0xffffffff, decoy};
    for (int word = STUB; word <= FREE; word++) {
        EACH(address, addresses) {
            restore();
            table[word] = *address;
            lfi_error *error = load_and_link();
            if (error) {
                REFUSED(error, REJECTED);
                continue;
            }
            SANDBOX sandbox = fresh();
            EQUAL(kind_of(use_every_address(sandbox)), LFI_ERROR_TRAP);
        }
    }
}

// x86-64 moves such an address to some other instruction, so the guest may do anything of its own.
CASE(addresses_inside_an_instruction) {
    for (int word = STUB; word <= FREE; word++) {
        restore();
        table[word] = decoy + 2;
        if (kind_of(load_and_link()) == LFI_ERROR_REJECTED)
            continue;
        SANDBOX sandbox = fresh();
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 20 * MILLISECOND));
        CHECK(kind_of(use_every_address(sandbox)) != LFI_ERROR_EXITED);
    }
}

CASE(hostile_return_addresses) {
    restore();
    SANDBOX sandbox = fresh();
    CALL(sandbox, resume_at, address_of("nothing") + 0x123400000000);
    const long addresses[] = {0, DATA_SEGMENT, WILD, -4};
    EACH(address, addresses) {
        TRAPS(TRY(sandbox, resume_at, *address), JUMP);
        OK(lfi_sandbox_reset(sandbox));
    }
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 20 * MILLISECOND));
    CHECK(kind_of(TRY(sandbox, resume_at, decoy + 2)) != LFI_ERROR_EXITED);
}

CASE(hostile_blocks_are_refused) {
    restore();
    SANDBOX sandbox = fresh();
    long data = address_of("wanted"), host_word = 0;
    const long blocks[] = {8,
                           TEXT,
                           NOTE_SEGMENT,
                           WILD,
                           0xfffffff8,
                           -8,
                           data + (1L << 32),
                           data + (long)slot_base(sandbox),
                           (long)&host_word};
    lfi_ptr block = {1};
    EACH(address, blocks) {
        store_word(sandbox, address_of("block"), *address);
        REFUSED(lfi_sandbox_allocate(sandbox, &data, 8, &block), POINTER);
        REFUSED(lfi_sandbox_allocate(sandbox, NULL, 8, &block), POINTER);
    }
    store_word(sandbox, address_of("block"), data);
    REFUSED(lfi_sandbox_allocate(sandbox, original, sizeof original, &block), POINTER);
    REFUSED(lfi_sandbox_allocate(sandbox, NULL, (1L << 32) + 8, &block), POINTER);
    CHECK(block.bits == 1 && host_word == 0 && load_word(sandbox, data) == 0);
}

CASE(host_functions_that_do_not_exist) {
    restore();
    SANDBOX sandbox = fresh();
    const long numbers[] = {1, 2, 256, 0xffff};
    EACH(number, numbers) {
        TRAPS(TRY(sandbox, on_stack, 0, FIRST_HOST_CALL + *number), JUMP);
        OK(lfi_sandbox_reset(sandbox));
    }
    const long unserved[] = {RETURN_CALL + 1, FIRST_HOST_CALL - 1, FIRST_HOST_CALL + 0x10000,
                             INT32_MAX, -1};
    EACH(number, unserved) {
        lfi_error_kind kind = kind_of(TRY(sandbox, on_stack, 0, *number));
        CHECK(kind == 0 || kind == LFI_ERROR_TRAP);
        OK(lfi_sandbox_reset(sandbox));
    }
    EQUAL(host_calls, 0);
    CALL(sandbox, on_stack, 0, FIRST_HOST_CALL);
    EQUAL(host_calls, 1);
}

#define MOST_ARGUMENTS "v(llllllllllllllllllllllllllllllllllllllllllllllll)"

HOST_FUNCTION(calls_with_stack_arguments) {
    lfi_value many[LFI_MAX_ARGUMENTS] = {0};
    return lfi_sandbox_call(sandbox, function_named("nothing", MOST_ARGUMENTS), many, COUNT(many),
                            NULL);
}

// The runtime reads a host function's arguments above the stack pointer, and writes those of a
// nested call below it.
CASE(hostile_stack_pointers) {
    restore();
    SANDBOX sandbox = fresh();
    const long data = address_of("at_entry"),
               nowhere[] = {0, 8, 0x1ffff0, WILD, 0xffdffff0, 0xfffffff0};
    const long read_only[] = {TEXT, TEXT + 0x400, NOTE_SEGMENT + 0x400};
    lfi_ptr unused;
    EACH(pointer, nowhere) {
        OK(lfi_sandbox_new_callback(sandbox, MOST_ARGUMENTS, counts, NULL, &unused));
        EQUAL(kind_of(TRY(sandbox, on_stack, *pointer, FIRST_HOST_CALL + 1)), LFI_ERROR_TRAP);
        OK(lfi_sandbox_reset(sandbox));
    }
    EQUAL(host_calls, 0);
    for (size_t i = 0; i < COUNT(nowhere) + COUNT(read_only); i++) {
        long pointer = i < COUNT(nowhere) ? nowhere[i] : read_only[i - COUNT(nowhere)];
        callback(sandbox, calls_with_stack_arguments, NULL);
        EQUAL(kind_of(TRY(sandbox, on_stack, pointer, FIRST_HOST_CALL + 1)), LFI_ERROR_TRAP);
        OK(lfi_sandbox_reset(sandbox));
    }
    callback(sandbox, calls_with_stack_arguments, NULL);
    CALL(sandbox, on_stack, data + 0x2801, FIRST_HOST_CALL + 1);
    CALL(sandbox, on_stack, 0, RETURN_CALL);
    OK(calls_with_stack_arguments(sandbox, NULL, NULL, NULL));
}

static void mutate(uint64_t *state) {
    const uint32_t values[] = {0,     1,    2,       31,        32,       255, 65535,
                               65536, TEXT, 1 << 29, INT32_MAX, 1U << 31, -4,  -1};
    uint32_t *word = random_below(state, 6) ? &table[random_below(state, (long)table_words)]
                                            : &note[random_below(state, NOTE_WORDS)];
    long way = random_below(state, 3);
    *word = way == 0   ? PICK(state, values)
            : way == 1 ? *word ^ 1U << random_below(state, 32)
                       : *word + random_below(state, 17) - 8;
}

// Nothing may harm the host, and a module that loads has only errors that blame its guest.
CASE(random_tables) {
    uint64_t state = setting("SEED", 1);
    long loaded = 0, mutations = setting("MUTATIONS", 2000);
    for (long i = 0; i < mutations; i++) {
        restore();
        for (long count = random_below(&state, 3); count >= 0; count--)
            mutate(&state);
        lfi_error_kind kind = kind_of(load_and_link());
        // With another name or type, the note leaves the file a program.
        CHECK(kind == 0 || kind == LFI_ERROR_REJECTED || kind == LFI_ERROR_NOT_FOUND ||
              kind == LFI_ERROR_USAGE);
        lfi_function nothing;
        if (kind || kind_of(lfi_module_function(module, "nothing", "v()", &nothing)))
            continue;
        loaded++;
        SANDBOX sandbox = fresh();
        lfi_ptr pointer;
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 5 * MILLISECOND));
        kind = kind_of(lfi_sandbox_new_callback(sandbox, "v()", counts, NULL, &pointer));
        CHECK(kind == 0 || kind == LFI_ERROR_FULL);
        lfi_error_kind kinds[] = {kind_of(use_every_address(sandbox)),
                                  kind_of(lfi_sandbox_call(sandbox, nothing, NULL, 0, NULL))};
        EACH(each, kinds)
            CHECK(*each != LFI_ERROR_HOST && *each != LFI_ERROR_USAGE && *each != LFI_ERROR_BUSY);
    }
    CHECK(loaded > mutations / 10 && loaded < mutations);
}
