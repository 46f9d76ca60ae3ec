// Calls lfi.h at random, as its rules allow, on sandboxes of a library that misbehaves. Host
// functions take steps too, so any step can come in the middle of any call.
#include "host.h"

enum { STEPS = 150, MOST_DEPTH = 4, DEADLINE = 8 * MILLISECOND };

long library_steps, library_returns;

static struct member {
    lfi_sandbox *sandbox;
    lfi_ptr callback;
    long pointer; // the last that the guest gave
    int calls;    // in progress
    bool is_freed;
} members[3];
static lfi_snapshot *snapshots[2];
static int depth;

static void step(struct member *member, long size);

static lfi_error *host_step(lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                            void *unused) {
    (void)unused;
    struct member *member = lfi_sandbox_data(sandbox);
    member->pointer = lfi_to_int64(arguments[0]);
    depth++;
    for (long count = depth > MOST_DEPTH ? 0 : BELOW(3); count > 0; count--)
        step(ONE_IN(3) ? &members[BELOW(COUNT(members))] : member, lfi_to_int64(arguments[1]));
    depth--;
    *result = arguments[0];
    return ONE_IN(40) ? lfi_error_new("no") : NULL;
}

static lfi_error *call(lfi_sandbox *sandbox, const char *name, long first, long second,
                       long *result) {
    lfi_function function;
    OK(lfi_module_function(library, name, "l(ll)", &function));
    return (ONE_IN(2) ? lfi_sandbox_call : lfi_sandbox_call_any)(
        sandbox, function, LFI_ARGUMENTS(lfi_from_int(first), lfi_from_int(second)),
        (lfi_value *)result);
}

// It nests until the runtime says no.
static lfi_error *host_nest(lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                            void *unused) {
    (void)arguments, (void)result, (void)unused;
    struct member *member = lfi_sandbox_data(sandbox);
    return call(sandbox, "nest", (long)member->callback.bits, 0, NULL);
}

void link_library(void) {
    const lfi_import imports[] = {{"host_step", "l(ll)", host_step, NULL},
                                  {"host_many", "d(ldllllllllf)", host_step, NULL}};
    OK(lfi_module_link(library, imports, COUNT(imports)));
}

// Only a deadline ends a library's wait.
static void set_up(struct member *member) {
    furnish(member->sandbox);
    OK(lfi_sandbox_set_limit(member->sandbox, LFI_LIMIT_NANOSECONDS, DEADLINE));
}

static void create(struct member *member) {
    lfi_snapshot *snapshot = snapshots[BELOW(COUNT(snapshots))];
    *member = (struct member){0};
    OK(snapshot ? lfi_sandbox_from_snapshot(snapshot, &member->sandbox)
                : lfi_sandbox_new(library, &member->sandbox));
    lfi_sandbox_set_data(member->sandbox, member);
    audit_budget(member->sandbox);
    set_up(member);
}

static void reset(struct member *member) {
    inspect(member->sandbox);
    lfi_error *error = lfi_sandbox_reset(member->sandbox);
    if (member->calls > 1) {
        EQUAL(consume(error), LFI_ERROR_USAGE);
        return;
    }
    OK(error);
    audit_slot(member->sandbox);
    audit_budget(member->sandbox);
    set_up(member);
}

// Whatever is lent lies in the slot, and can be touched.
static void borrow(lfi_sandbox *sandbox, lfi_ptr address, size_t size) {
    lfi_access access = ONE_IN(2) ? LFI_READ_ONLY : LFI_READ_WRITE;
    void *bytes;
    if (consume(lfi_sandbox_borrow(sandbox, address, size, access, &bytes)) || size == 0)
        return;
    if (bytes != audit_base(sandbox) + address.bits || address.bits > HEAP_END ||
        size > HEAP_END - address.bits)
        audit_fail("%zu bytes at %#lx were lent", size, address.bits);
    const size_t places[] = {0, size / 2, size - 1};
    EACH(place, places) {
        volatile uint8_t *byte = (uint8_t *)bytes + *place, value = *byte;
        if (access == LFI_READ_WRITE)
            *byte = value;
    }
}

static void use_memory(lfi_sandbox *sandbox, lfi_ptr address, size_t size) {
    size_t small = size % (2 * UNIT);
    char *bytes = calloc(1, small + !small), *string = NULL;
    switch (BELOW(6)) {
    case 0:
        consume(lfi_sandbox_read(sandbox, bytes, address, small));
        break;
    case 1:
        consume(lfi_sandbox_write(sandbox, address, bytes, small));
        break;
    case 2:
        if (!consume(lfi_sandbox_read_string(sandbox, address, size, &string)))
            CHECK(strlen(string) <= size);
        break;
    case 3:
        consume(ONE_IN(2) ? lfi_sandbox_allocate(sandbox, bytes, small, &address)
                          : lfi_sandbox_deallocate(sandbox, address));
        break;
    default:
        borrow(sandbox, address, size);
    }
    audited_free(string);
    free(bytes);
}

static void make_signature(char signature[LFI_MAX_ARGUMENTS + 4], long count) {
    *signature++ = "ilpfdv"[BELOW(6)];
    *signature++ = '(';
    while (count-- > 0)
        *signature++ = "ilpfd"[BELOW(5)];
    memcpy(signature, ")", 2);
}

// To where the guest says, or into the middle of its code.
static lfi_error *call_wildly(struct member *member) {
    char signature[LFI_MAX_ARGUMENTS + 4];
    lfi_value arguments[LFI_MAX_ARGUMENTS] = {0};
    long count = BELOW(LFI_MAX_ARGUMENTS + 1);
    make_signature(signature, count);
    lfi_ptr address;
    lfi_function function;
    OK(lfi_module_address(library, "nest", &address));
    address.bits = ONE_IN(2) ? member->pointer : address.bits + BELOW(32);
    OK(lfi_function_at(address, signature, &function));
    return lfi_sandbox_call(member->sandbox, function, arguments, count, NULL);
}

// The quick paths are for a sandbox that has no deadline, and that one thread has used much.
static lfi_error *call_quickly(struct member *member) {
    OK(lfi_sandbox_set_limit(member->sandbox, LFI_LIMIT_NANOSECONDS, 0));
    depth += MOST_DEPTH;
    long last = member->pointer;
    lfi_error *error = NULL;
    for (int left = 300; !error && left >= 0; left--)
        error = call(member->sandbox, "relay", left ? ARENA : last, 0, NULL);
    depth -= MOST_DEPTH;
    OK(lfi_sandbox_set_limit(member->sandbox, LFI_LIMIT_NANOSECONDS, DEADLINE));
    return error;
}

static void change_callback(struct member *member) {
    char signature[LFI_MAX_ARGUMENTS + 4];
    make_signature(signature, 2 + BELOW(LFI_MAX_ARGUMENTS - 1));
    if (ONE_IN(3))
        consume(lfi_sandbox_free_callback(member->sandbox, member->callback));
    else
        consume(lfi_sandbox_new_callback(member->sandbox, ONE_IN(3) ? signature : "l(ll)",
                                         ONE_IN(12) ? host_nest : host_step, NULL,
                                         &member->callback));
}

static void take_snapshot(struct member *member) {
    lfi_snapshot *snapshot;
    if (consume(call(member->sandbox, "close_all", 0, 0, NULL)) || member->is_freed ||
        consume(lfi_snapshot_new(member->sandbox, &snapshot)))
        return;
    lfi_snapshot **place = &snapshots[BELOW(COUNT(snapshots))];
    lfi_snapshot_free(*place);
    *place = snapshot;
}

// A sandbox that is freed during a call goes as the outermost ends.
static void step(struct member *member, long size) {
    if (member->is_freed && member->calls)
        return;
    if (!member->sandbox || member->is_freed)
        create(member);
    lfi_sandbox *sandbox = member->sandbox;
    long choice = BELOW(100);
    bool is_stopped = false;
    library_steps++;
    member->calls++;
    if (choice < 40) {
        is_stopped = consume(call(sandbox, "misbehave", BELOW(INT32_MAX),
                                  (long)member->callback.bits, &member->pointer));
        library_returns += !is_stopped;
    } else if (choice < 70) {
        use_memory(sandbox, (lfi_ptr){member->pointer}, size);
    } else if (choice < 78) {
        change_callback(member);
    } else if (choice < 81) {
        is_stopped = consume(call_wildly(member));
    } else if (choice < 86) {
        take_snapshot(member);
    } else if (choice < 87) {
        lfi_sandbox_interrupt(sandbox);
    } else if (choice < 89) {
        is_stopped = consume(call_quickly(member));
    } else if (choice < 94) {
        member->is_freed = true;
        lfi_sandbox_free(sandbox);
    } else {
        is_stopped = true;
    }
    if (is_stopped && !member->is_freed && !ONE_IN(8))
        reset(member);
    member->calls--;
}

void fuzz_libraries(void) {
    for (int i = 0; i < STEPS; i++) {
        step(&members[BELOW(COUNT(members))], ONE_IN(8) ? -BELOW(UNIT) : BELOW(1L << BELOW(18)));
        if (i % 8 == 0)
            peers_serve();
    }
    EACH(member, members) {
        if (!member->is_freed)
            lfi_sandbox_free(member->sandbox);
        *member = (struct member){0};
    }
    EACH(snapshot, snapshots) {
        lfi_snapshot_free(*snapshot);
        *snapshot = NULL;
    }
}
