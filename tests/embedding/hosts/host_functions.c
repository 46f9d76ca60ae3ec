#include "cases.h"

#include <ucontext.h>

static long resumptions(lfi_sandbox *sandbox) {
    return load_word(sandbox, address_of("resumptions"));
}

HOST_FUNCTION(adds_data) {
    *result = lfi_from_int(lfi_to_int64(arguments[0]) + (long)data);
    return NULL;
}

HOST_FUNCTION(fails) {
    *result = lfi_from_int(1);
    return lfi_error_new("the host said no");
}

HOST_FUNCTION(does_nothing) {
    return NULL;
}

// Imports

static void link_importer(lfi_host_function *first, void *data) {
    char name[] = "host_second", signature[] = "l(l)";
    lfi_import imports[] = {{"host_third", "l(l)", adds_data, (void *)300},
                            {"unwanted", "v()", fails, NULL},
                            {name, signature, adds_data, (void *)200},
                            {"host_first", "l(l)", first, data}};
    OK(lfi_module_link(module, imports, COUNT(imports)));
    REFUSED(lfi_module_link(module, imports, COUNT(imports)), USAGE);
    memset(imports, 0, sizeof imports);
    name[0] = signature[0] = 0;
}

CASE(imports) {
    use_module("importer.lfi");
    link_importer(doubles, NULL);
    SANDBOX sandbox = fresh();
    EQUAL(CALL(sandbox, second, 1), 202);
    EQUAL(load_word(sandbox, address_of("from_constructor")), 42);
    SNAPSHOT snapshot = snapshot_of(sandbox);
    SANDBOX copy = instance_of(snapshot);
    EQUAL(CALL(copy, third_by_pointer, 1), 302);
}

CASE(missing_imports_are_named) {
    use_module("importer.lfi");
    lfi_sandbox *sandbox = NULL;
    REFUSED_WITH(lfi_sandbox_new(module, &sandbox), NOT_FOUND, "host_first");
    lfi_error *error =
        lfi_module_link(module, &(lfi_import){"host_second", "l(l)", fails, NULL}, 1);
    CHECK(error && strstr(lfi_error_message(error), "host_first") &&
          !strstr(lfi_error_message(error), "host_second"));
    REFUSED_WITH(error, NOT_FOUND, "host_third");
    REFUSED(lfi_module_link(module, NULL, 0), NOT_FOUND);

    lfi_import imports[] = {{"host_first", "l(l)", fails, NULL},
                            {"host_second", "l(l)", fails, NULL},
                            {"host_third", "l(q)", fails, NULL}};
    REFUSED(lfi_module_link(module, imports, 3), USAGE);
    imports[2] = (lfi_import){"host_third", "l(l)", NULL, NULL};
    REFUSED(lfi_module_link(module, imports, 3), USAGE);
    imports[2] = imports[1];
    REFUSED(lfi_module_link(module, imports, 3), USAGE);
    CHECK(!sandbox);

    link_importer(doubles, NULL);
    SANDBOX linked = fresh();
    EQUAL(CALL(linked, second, 1), 202);
}

CASE(an_import_fails_in_a_constructor) {
    use_module("importer.lfi");
    link_importer(fails, NULL);
    SANDBOX sandbox = fresh();
    REFUSED_WITH(TRY(sandbox, second, 1), CUSTOM, "the host said no");
    REFUSED(TRY(sandbox, second, 1), STOPPED);
}

HOST_FUNCTION(allocates) {
    *result = lfi_from_int(guest_string(sandbox, "1234567"));
    return NULL;
}

CASE(an_import_allocates_for_a_constructor) {
    use_module("importer.lfi");
    link_importer(allocates, NULL);
    SANDBOX sandbox = fresh();
    EQUAL(CALL(sandbox, second, 1), 202);
    EQUAL(load_word(sandbox, load_word(sandbox, address_of("from_constructor"))), 0x37363534333231);
}

// Callbacks

HOST_FUNCTION(gives_sandbox_data) {
    CHECK(sandbox == data);
    *result = lfi_from_int((long)lfi_sandbox_data(sandbox));
    return NULL;
}

CASE(callbacks_get_their_sandbox_and_data) {
    SANDBOX sandbox = just_called();
    long pointer = callback(sandbox, gives_sandbox_data, sandbox);
    EQUAL(CALL(sandbox, apply, pointer, 5), 1);
    lfi_sandbox_set_data(sandbox, (void *)70);
    EQUAL(CALL(sandbox, apply, pointer, 5), 71);
    EQUAL(CALL(sandbox, apply, callback(sandbox, does_nothing, NULL), 5), 1);
    lfi_ptr unused;
    REFUSED(lfi_sandbox_new_callback(sandbox, "v()", NULL, NULL, &unused), USAGE);
}

CASE(callbacks_run_out_and_come_back) {
    SANDBOX sandbox = fresh();
    long pointers[256];
    for (int round = 0; round < 2; round++) {
        for (long i = 0; i < 256; i++)
            pointers[i] = callback(sandbox, adds_data, (void *)i);
        lfi_ptr extra = {1};
        REFUSED(lfi_sandbox_new_callback(sandbox, "v()", fails, NULL, &extra), FULL);
        EQUAL(extra.bits, 1);
        OK(lfi_sandbox_free_callback(sandbox, AT(pointers[77])));
        pointers[77] = callback(sandbox, adds_data, (void *)77);
        for (long i = 0; i < 256; i++)
            EQUAL(CALL(sandbox, apply, pointers[i], 1000), 1001 + i);
        OK(lfi_sandbox_reset(sandbox));
    }
}

CASE(stale_callbacks_trap) {
    SANDBOX sandbox = fresh();
    SANDBOX other = fresh();
    long pointer = callback(sandbox, doubles, NULL);
    TRAPS(TRY(other, apply, pointer, 0), JUMP);
    const long not_callbacks[] = {pointer + 1, pointer + (1L << 32), address_of("add"), -1};
    EACH(address, not_callbacks)
        REFUSED(lfi_sandbox_free_callback(sandbox, AT(*address)), USAGE);
    OK(lfi_sandbox_free_callback(sandbox, AT(pointer)));
    REFUSED(lfi_sandbox_free_callback(sandbox, AT(pointer)), USAGE);
    TRAPS(TRY(sandbox, apply, pointer, 0), JUMP);

    OK(lfi_sandbox_reset(sandbox));
    pointer = callback(sandbox, doubles, NULL);
    OK(lfi_sandbox_reset(sandbox));
    TRAPS(TRY(sandbox, apply, pointer, 0), JUMP);
}

// The new ones may move or replace the runtime's record of this one.
HOST_FUNCTION(replaces_itself) {
    OK(lfi_sandbox_free_callback(sandbox, lfi_to_ptr(arguments[0])));
    lfi_ptr unused;
    for (int i = 0; i < 256; i++)
        OK(lfi_sandbox_new_callback(sandbox, "v(dddddddddd)", fails, NULL, &unused));
    *result = arguments[0];
    return NULL;
}

CASE(a_callback_frees_itself) {
    SANDBOX sandbox = just_called();
    long pointer = callback(sandbox, replaces_itself, NULL);
    EQUAL(CALL(sandbox, apply, pointer, pointer), pointer + 1);
}

CASE(a_host_error_stops_the_guest) {
    SANDBOX sandbox = just_called();
    lfi_error *error = TRY(sandbox, apply, callback(sandbox, fails, NULL), 0);
    CHECK(error && strstr(lfi_error_backtrace(error), " apply+"));
    REFUSED_WITH(error, CUSTOM, "the host said no");
    EQUAL(resumptions(sandbox), 0);
    REFUSED(TRY(sandbox, next), STOPPED);
    OK(lfi_sandbox_reset(sandbox));
    EQUAL(CALL(sandbox, next), 1);
}

HOST_FUNCTION(reads_its_argument) {
    return lfi_sandbox_read(sandbox, result, lfi_to_ptr(arguments[0]), sizeof *result);
}

CASE(a_host_function_passes_on_an_error) {
    SANDBOX sandbox = fresh();
    long pointer = callback(sandbox, reads_its_argument, NULL);
    EQUAL(CALL(sandbox, apply, pointer, address_of("constant")), 12);
    REFUSED(TRY(sandbox, apply, pointer, WILD), POINTER);
    REFUSED(TRY(sandbox, next), STOPPED);
}

// Nested calls go round a ring of sandboxes. The innermost host function runs `at_bottom`.

static struct member {
    lfi_sandbox *sandbox;
    long descend;
    struct member *next;
} ring[3];
static lfi_host_function *at_bottom;
static bool ignores_errors;
static long depth_reached, frame_size = 1;

HOST_FUNCTION(descend) {
    volatile unsigned char frame[frame_size];
    frame[0] = 0;
    long left = lfi_to_int64(arguments[0]), value = frame[0];
    struct member *self = data;
    CHECK(sandbox == self->sandbox);
    depth_reached++;
    if (left == 0)
        return at_bottom(sandbox, arguments, result, data);
    lfi_error *error =
        try_call(self->next->sandbox, "apply", LONGS(self->next->descend, left - 1), &value);
    EQUAL(arguments[0].bits, left);
    *result = lfi_from_int(value);
    if (!ignores_errors)
        return error;
    lfi_error_free(error);
    return NULL;
}

static void make_ring(int size, lfi_host_function *bottom) {
    at_bottom = bottom;
    depth_reached = 0;
    for (int i = 0; i < size; i++) {
        lfi_sandbox *sandbox = just_called();
        ring[i] =
            (struct member){sandbox, callback(sandbox, descend, &ring[i]), &ring[(i + 1) % size]};
    }
}

static void free_ring(void) {
    EACH(member, ring)
        lfi_sandbox_free(member->sandbox);
    memset(ring, 0, sizeof ring);
}

static lfi_error *go_down(long depth, long *result) {
    CALL(ring[0].sandbox, add, 0, 0);
    return try_call(ring[0].sandbox, "apply", LONGS(ring[0].descend, depth), result);
}

static void nest_and_return(void) {
    for (int size = 1; size <= 3; size++) {
        make_ring(size, does_nothing);
        long result, stack = CALL(ring[0].sandbox, stack_pointer);
        OK(go_down(29, &result));
        EQUAL(result, 30);
        EQUAL(resumptions(ring[0].sandbox), 30 / size);
        EQUAL(CALL(ring[0].sandbox, stack_pointer), stack);
        free_ring();
    }
}

CASE(nested_calls) {
    nest_and_return();
}

static ucontext_t caller, coroutine;

static void run_as_coroutine(void (*function)(void)) {
    static char stack[MIB];
    SUCCEEDS(getcontext(&coroutine));
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &caller;
    makecontext(&coroutine, function, 0);
    SUCCEEDS(swapcontext(&caller, &coroutine));
}

CASE(nested_calls_on_a_coroutine) {
    nest_and_return();
    run_as_coroutine(nest_and_return);
}

HOST_FUNCTION(starts_a_coroutine) {
    run_as_coroutine((void (*)(void))data);
    return NULL;
}

HOST_FUNCTION(yields) {
    SUCCEEDS(swapcontext(&coroutine, &caller));
    return NULL;
}

static void yield_inside_a_call(void) {
    SANDBOX sandbox = fresh();
    CALL(sandbox, apply, callback(sandbox, yields, NULL), 0);
}

static void return_out_of_order(void) {
    SANDBOX sandbox = just_called();
    lfi_error_free(
        TRY(sandbox, apply, callback(sandbox, starts_a_coroutine, (void *)yield_inside_a_call), 0));
}

// The first guest would otherwise resume with the second one's state.
CASE(coroutines_must_return_in_order) {
    SANDBOX sandbox = just_called();
    EQUAL(CALL(sandbox, apply, callback(sandbox, starts_a_coroutine, (void *)nest_and_return), 0),
          1);
    EQUAL(status_of(return_out_of_order), 128 + SIGABRT);
}

static void *nest_without_end(void *unused) {
    for (int size = 1; size <= 3; size++) {
        make_ring(size, does_nothing);
        TRAPS(go_down(INT64_MAX, NULL), STACK_OVERFLOW);
        CHECK(depth_reached >= (frame_size == 1 ? 16 : 2));
        REFUSED(TRY(ring[0].sandbox, next), STOPPED);
        free_ring();
    }
    return unused;
}

CASE(nesting_has_a_limit) {
    nest_without_end(NULL);
    nest_and_return();
}

CASE(the_limit_protects_a_small_stack) {
    pthread_attr_t attributes;
    pthread_t thread;
    use_module("servant.lfi");
    frame_size = 32768;
    CHECK(!pthread_attr_init(&attributes) && !pthread_attr_setstacksize(&attributes, MIB / 2));
    EQUAL(pthread_create(&thread, &attributes, nest_without_end, NULL), 0);
    join_thread(thread);
}

HOST_FUNCTION(makes_it_trap) {
    return TRY(sandbox, peek, WILD);
}

CASE(a_nested_trap_is_passed_up) {
    make_ring(3, makes_it_trap);
    TRAPS(go_down(7, NULL), MEMORY);
    EACH(member, ring) {
        EQUAL(resumptions(member->sandbox), 0);
        REFUSED(TRY(member->sandbox, next), STOPPED);
    }
    free_ring();
}

HOST_FUNCTION(hides_a_trap) {
    TRAPS(TRY(sandbox, peek, WILD), MEMORY);
    REFUSED(TRY(sandbox, next), STOPPED);
    REFUSED(lfi_sandbox_reset(sandbox), USAGE);
    return NULL;
}

CASE(a_trapped_guest_never_resumes) {
    ignores_errors = true;
    make_ring(1, hides_a_trap);
    REFUSED(go_down(3, NULL), STOPPED);
    EQUAL(resumptions(ring[0].sandbox), 0);
    free_ring();

    make_ring(2, hides_a_trap);
    OK(go_down(3, NULL));
    EQUAL(resumptions(ring[0].sandbox), 2);
    EQUAL(resumptions(ring[1].sandbox), 0);
    free_ring();
}

HOST_FUNCTION(makes_it_exit) {
    return TRY(sandbox, quit, 9);
}

CASE(a_nested_exit) {
    make_ring(1, makes_it_exit);
    lfi_error *error = go_down(2, NULL);
    CHECK(error && lfi_error_exit_status(error) == 9);
    REFUSED(error, EXITED);
    free_ring();
}

HOST_FUNCTION(tries_resets_and_snapshots) {
    lfi_snapshot *snapshot;
    for (int i = 0; i < 2; i++) {
        REFUSED(lfi_sandbox_reset(ring[i].sandbox), USAGE);
        REFUSED(lfi_snapshot_new(ring[i].sandbox, &snapshot), USAGE);
    }
    SANDBOX idle = fresh();
    SNAPSHOT of_idle = snapshot_of(idle);
    SANDBOX copy = instance_of(of_idle);
    TRAPS(TRY(copy, peek, 0), MEMORY);
    OK(lfi_sandbox_reset(copy));
    *result = lfi_from_int(CALL(copy, next));
    return NULL;
}

CASE(only_idle_sandboxes_reset_in_a_callback) {
    make_ring(2, tries_resets_and_snapshots);
    long result;
    OK(go_down(1, &result));
    EQUAL(result, 3);
    free_ring();
}

static lfi_sandbox *successor;

// A new sandbox must not get the slot of the one whose calls are still in progress.
HOST_FUNCTION(frees_the_first) {
    char *base = slot_base(ring[0].sandbox);
    lfi_sandbox_free(ring[0].sandbox);
    successor = fresh();
    CHECK(slot_base(successor) != base);
    EQUAL(CALL(successor, next), 1);
    return NULL;
}

CASE(freeing_in_a_callback) {
    int descriptors = count_descriptors();
    for (int variant = 0; variant < 3 * 4 * 2; variant++) {
        ignores_errors = variant / 12;
        make_ring(1 + variant % 3, frees_the_first);
        long depth = variant / 3 % 4;
        REFUSED(go_down(depth, NULL), INTERRUPTED);
        ring[0].sandbox = NULL;
        if (ring[1].sandbox && (ignores_errors || depth <= 1))
            EQUAL(CALL(ring[1].sandbox, next), 1);
        EQUAL(CALL(successor, next), 2);
        lfi_sandbox_free(successor);
        free_ring();
    }
    free_module_and_engine();
    EQUAL(count_descriptors(), descriptors);
}

HOST_FUNCTION(frees_everything) {
    lfi_sandbox_free(sandbox);
    free_module_and_engine();
    return NULL;
}

CASE(freeing_the_engine_in_a_callback) {
    int descriptors = count_descriptors();
    lfi_sandbox *sandbox = just_called();
    REFUSED(TRY(sandbox, apply, callback(sandbox, frees_everything, NULL), 0), INTERRUPTED);
    EQUAL(count_descriptors(), descriptors);
}

// Each of these starts the library, and has more to do afterwards.
CASE(freeing_in_a_constructor) {
    for (int way = 0; way < 4; way++) {
        use_module("importer.lfi");
        link_importer(frees_everything, NULL);
        lfi_sandbox *sandbox = fresh();
        lfi_snapshot *snapshot;
        lfi_ptr block;
        REFUSED(way == 0   ? lfi_sandbox_start(sandbox, NULL, NULL)
                : way == 1 ? TRY(sandbox, second, 0)
                : way == 2 ? lfi_sandbox_allocate(sandbox, "text", 4, &block)
                           : lfi_snapshot_new(sandbox, &snapshot),
                INTERRUPTED);
    }
}
