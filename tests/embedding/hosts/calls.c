#include "cases.h"

#include <elf.h>
#include <fenv.h>

CASE(exports_are_the_visible_globals) {
    SANDBOX sandbox = fresh();
    EQUAL(load_word(sandbox, address_of("initialised")), 5);
    EQUAL(load_word(sandbox, address_of("constant")), 11);
    EQUAL(function_named("add", "l(ll)").address.bits, address_of("add"));
    CHECK(address_of("malloc") && address_of("free"));
    const char *absent[] = {"", "ad", "add ", "Add", "hidden", "negate", "\xff"};
    EACH(name, absent) {
        lfi_function function = {{1}, 2};
        REFUSED(lfi_module_function(module, *name, "v()", &function), NOT_FOUND);
        REFUSED(lfi_module_address(module, *name, &function.address), NOT_FOUND);
        CHECK(function.address.bits == 1 && function.signature == 2);
    }
}

CASE(bad_signatures) {
    SANDBOX sandbox = fresh();
    char too_long[LFI_MAX_ARGUMENTS + 5] = "v(";
    memset(too_long + 2, 'd', LFI_MAX_ARGUMENTS + 1);
    too_long[LFI_MAX_ARGUMENTS + 3] = ')';
    const char *bad[] = {"",     "i",    "i(",     "i)",   "()",      "(i)",
                         "ii()", "x()",  "I()",    "i(v)", "i(x)",    "i(i",
                         "i()i", "i())", "i(i,i)", "i( )", "i(\xe9)", too_long};
    EACH(signature, bad) {
        lfi_function function = {{1}, 2};
        REFUSED(lfi_module_function(module, "add", *signature, &function), USAGE);
        REFUSED(lfi_function_at(AT(TEXT), *signature, &function), USAGE);
        REFUSED(lfi_sandbox_new_callback(sandbox, *signature, doubles, NULL, &function.address),
                USAGE);
        CHECK(function.address.bits == 1 && function.signature == 2);
    }
}

CASE(wrong_counts_run_nothing) {
    SANDBOX sandbox = fresh();
    lfi_value arguments[2] = {0}, result = {7};
    const size_t counts[] = {0, 2, 49, 65, 257, (1UL << 32) + 1, SIZE_MAX};
    for (int round = 1; round <= 2; round++) { // before it has started, and after
        EACH(count, counts)
            REFUSED(lfi_sandbox_call(sandbox, function_named("next", "l(l)"), arguments, *count,
                                     &result),
                    USAGE);
        EQUAL(result.bits, 7);
        EQUAL(CALL(sandbox, next), round);
    }
}

CASE(values) {
    SANDBOX sandbox = fresh();
    EQUAL(CALL(sandbox, add, INT64_MIN, 5), INT64_MIN + 5);
    OK(lfi_sandbox_call(sandbox, function_named("next", "l()"), NULL, 0, NULL));
    EQUAL(CALL(sandbox, next), 2);
    lfi_value result;
    OK(lfi_sandbox_call(sandbox, function_named("narrow", "i(iii)"),
                        LFI_ARGUMENTS(lfi_from_int(-100), lfi_from_int(300), lfi_from_int(true)),
                        &result));
    EQUAL((short)lfi_to_int32(result), -399);
    lfi_value shared[] = {lfi_from_double(3), lfi_from_double(-4)};
    OK(lfi_sandbox_call(sandbox, function_named("quotient", "d(dd)"), shared, 2, &shared[0]));
    CHECK(lfi_to_double(shared[0]) == -0.75 && lfi_to_float(lfi_from_float(1.5F)) == 1.5F);
}

CASE(variadic_functions) {
    SANDBOX sandbox = fresh();
    char signature[LFI_MAX_ARGUMENTS + 4] = "d(i)";
    lfi_value arguments[LFI_MAX_ARGUMENTS], result;
    double sum = 0;
    for (int pairs = 1; 2 * pairs < LFI_MAX_ARGUMENTS; pairs++) {
        memcpy(signature + 1 + 2 * pairs, "ld)", 4);
        arguments[0] = lfi_from_int(pairs);
        arguments[2 * pairs - 1] = lfi_from_int(-3 * pairs);
        arguments[2 * pairs] = lfi_from_double(pairs / 4.0);
        sum = 2 * sum - 3 * pairs + pairs / 4.0;
        OK(lfi_sandbox_call(sandbox, function_named("weighted_sum", signature), arguments,
                            2 * pairs + 1, &result));
        CHECK(lfi_to_double(result) == sum);
    }
}

static lfi_error *call_pointer(lfi_sandbox *sandbox, long address, lfi_value *result) {
    lfi_function function;
    OK(lfi_function_at(AT(address), "l(l)", &function));
    return lfi_sandbox_call(sandbox, function, LFI_ARGUMENTS(lfi_from_int(9)), result);
}

CASE(function_pointers) {
    SANDBOX sandbox = fresh();
    lfi_value result;
    OK(call_pointer(sandbox, CALL(sandbox, pointer_to_negate), &result));
    EQUAL(result.bits, -9);
    OK(call_pointer(sandbox, callback(sandbox, doubles, NULL), &result));
    EQUAL(result.bits, 18);
    const long bad[] = {0,    4096,       address_of("zeroed"), address_of("constant"),
                        WILD, 0xfffffff0, (long)1 << 32};
    EACH(address, bad) {
        TRAPS(call_pointer(sandbox, *address, &result), JUMP);
        EQUAL(result.bits, 18);
        OK(lfi_sandbox_reset(sandbox));
    }
}

CASE(rounding_is_the_callers) {
    SANDBOX sandbox = fresh();
    lfi_function quotient = function_named("quotient", "d(dd)");
    lfi_value one_and_three[] = {lfi_from_double(1), lfi_from_double(3)}, up, down;
    CALL(sandbox, set_rounding, FE_TOWARDZERO);
    EQUAL(fegetround(), FE_TONEAREST);
    fesetround(FE_UPWARD);
    OK(lfi_sandbox_call(sandbox, quotient, one_and_three, 2, &up));
    fesetround(FE_DOWNWARD);
    OK(lfi_sandbox_call(sandbox, quotient, one_and_three, 2, &down));
    EQUAL(fegetround(), FE_DOWNWARD);
    EQUAL(up.bits, down.bits + 1);
}

CASE(unmasked_exceptions_stop_only_the_guest) {
    SANDBOX sandbox = fresh();
    if (feenableexcept(FE_DIVBYZERO) == -1)
        skip_case("this processor cannot trap on floating-point exceptions");
    TRAPS(lfi_sandbox_call(sandbox, function_named("quotient", "d(dd)"),
                           LFI_ARGUMENTS(lfi_from_double(1), lfi_from_double(0)), NULL),
          ARITHMETIC);
    EQUAL(fegetexcept(), FE_DIVBYZERO);
}

static void check_string(lfi_sandbox *sandbox, const char *variable, const char *expected) {
    char *text;
    OK(lfi_sandbox_read_string(sandbox, AT(load_word(sandbox, address_of(variable))), 99, &text));
    CHECK(strcmp(text, expected) == 0);
    free(text);
}

CASE(starts_once) {
    SANDBOX sandbox = fresh();
    long starts = address_of("starts");
    EQUAL(load_word(sandbox, starts), 0);
    OK(lfi_sandbox_start(sandbox, WORDS("first"), WORDS("GREETING=héllo")));
    check_string(sandbox, "started_as", "guest");
    check_string(sandbox, "greeting", "héllo");
    REFUSED(lfi_sandbox_start(sandbox, NULL, NULL), USAGE);
    EQUAL(CALL(sandbox, peek, starts), 1);
    EQUAL(CALL(sandbox, next_in_thread), 101);
    EQUAL(CALL(sandbox, next_in_thread), 102);

    OK(lfi_sandbox_reset(sandbox));
    EQUAL(load_word(sandbox, starts), 0);
    EQUAL(CALL(sandbox, peek, starts), 1);
    EQUAL(load_word(sandbox, address_of("greeting")), 0);
    OK(lfi_sandbox_reset(sandbox));
    guest_string(sandbox, "");
    EQUAL(load_word(sandbox, starts), 1);
}

CASE(failed_starts) {
    SANDBOX sandbox = fresh();
    TRAPS(lfi_sandbox_start(sandbox, NULL, WORDS("ABORT=1")), ABORT);
    REFUSED(TRY(sandbox, next), STOPPED);
    OK(lfi_sandbox_reset(sandbox));
    REFUSED(lfi_sandbox_start(sandbox, NULL, WORDS("EXIT=1")), EXITED);
    REFUSED(TRY(sandbox, next), STOPPED);
    OK(lfi_sandbox_reset(sandbox));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, MILLISECOND));
    REFUSED(lfi_sandbox_start(sandbox, NULL, WORDS("SPIN=1")), TIMEOUT);
    OK(lfi_sandbox_reset(sandbox));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));

    static char long_word[3 * MIB];
    memset(long_word, 'a', sizeof long_word - 1);
    REFUSED(lfi_sandbox_start(sandbox, WORDS(long_word), NULL), USAGE);
    EQUAL(CALL(sandbox, next), 1);
}

CASE(the_stack_stays_put) {
    SANDBOX sandbox = fresh();
    long first = CALL(sandbox, stack_pointer), twice = callback(sandbox, doubles, NULL);
    for (int i = 0; i < 100; i++)
        CALL(sandbox, apply, twice, i);
    EQUAL(CALL(sandbox, stack_pointer), first);
    CHECK(first % 16 == 0 && first >> 32 == 0);
}

static void check_stopped_until_reset(lfi_sandbox *sandbox) {
    lfi_ptr block = {0};
    lfi_snapshot *snapshot = NULL;
    REFUSED(TRY(sandbox, next), STOPPED);
    REFUSED(lfi_sandbox_allocate(sandbox, NULL, 1, &block), STOPPED);
    REFUSED(lfi_sandbox_deallocate(sandbox, AT(WILD)), STOPPED);
    REFUSED(lfi_snapshot_new(sandbox, &snapshot), STOPPED);
    CHECK(!block.bits && !snapshot);
    EQUAL(load_word(sandbox, address_of("starts")), 1);
    OK(lfi_sandbox_reset(sandbox));
    EQUAL(CALL(sandbox, next), 1);
}

CASE(traps) {
    enum { ANYWHERE = -1 };
    const struct {
        const char *function;
        lfi_trap trap;
        int signal;
        long address;
    } traps[] = {
        {"null_store", LFI_TRAP_MEMORY, SIGSEGV, 8},
        {"wild_load", LFI_TRAP_MEMORY, SIGSEGV, WILD},
        {"text_store", LFI_TRAP_MEMORY, SIGSEGV, ANYWHERE},
        {"null_call", LFI_TRAP_JUMP, SIGSEGV, 0},
        {"wild_call", LFI_TRAP_JUMP, SIGSEGV, WILD},
        {"data_call", LFI_TRAP_JUMP, SIGSEGV, ANYWHERE},
        {"recursion", LFI_TRAP_STACK_OVERFLOW, SIGSEGV, ANYWHERE},
        {"big_frame", LFI_TRAP_STACK_OVERFLOW, SIGSEGV, ANYWHERE},
        {"aborts", LFI_TRAP_ABORT, SIGABRT, 0},
        {"terminates", LFI_TRAP_SIGNAL, SIGTERM, 0},
#ifdef __x86_64__
        {"divide", LFI_TRAP_ARITHMETIC, SIGFPE, ANYWHERE},
        {"illegal", LFI_TRAP_INSTRUCTION, SIGILL, ANYWHERE},
#else
        {"illegal", LFI_TRAP_INSTRUCTION, SIGTRAP, ANYWHERE},
#endif
    };
    SANDBOX sandbox = fresh();
    SANDBOX bystander = fresh();
    EACH(expected, traps) {
        lfi_error *error = TRY(sandbox, trap, guest_string(sandbox, expected->function));
        check_stopped_until_reset(sandbox);
        EQUAL(CALL(bystander, next), expected - traps + 1);

        CHECK(error);
        const char *innermost = strstr(lfi_error_backtrace(error), expected->function);
        check_at(innermost && strstr(innermost, " outer+"), __LINE__, lfi_error_backtrace(error));
        EQUAL(lfi_error_signal(error), expected->signal);
        EQUAL(lfi_error_exit_status(error), 0);
        if (expected->address != ANYWHERE)
            EQUAL(lfi_error_address(error), expected->address);
        check_error_at(error, LFI_ERROR_TRAP, expected->trap, "", __LINE__);
    }
}

CASE(exiting) {
    SANDBOX sandbox = fresh();
    const int statuses[] = {0, 7, 255};
    EACH(status, statuses) {
        lfi_error *error = TRY(sandbox, quit, *status);
        CHECK(error && lfi_error_exit_status(error) == *status && lfi_error_signal(error) == 0);
        REFUSED(error, EXITED);
        check_stopped_until_reset(sandbox);
    }
}

CASE(freeing_runs_no_guest_code) {
    int ends[2];
    char text[16];
    SUCCEEDS(pipe2(ends, O_NONBLOCK));
    lfi_sandbox *sandbox = fresh();
    OK(lfi_sandbox_set_stream(sandbox, 1, ends[1]));
    REFUSED(TRY(sandbox, quit, 0), EXITED);
    EQUAL(read(ends[0], text, sizeof text), strlen("finished"));
    OK(lfi_sandbox_reset(sandbox));
    OK(lfi_sandbox_set_stream(sandbox, 1, ends[1]));
    CALL(sandbox, next);
    lfi_sandbox_free(sandbox);
    FAILS(read(ends[0], text, sizeof text), EAGAIN);
}

CASE(programs_and_libraries_differ) {
    SANDBOX library = fresh();
    int status = -1;
    REFUSED(lfi_sandbox_run(library, NULL, NULL, &status), USAGE);
    EQUAL(CALL(library, next), 1);
    lfi_function next = function_named("next", "l()");

    use_module("tool");
    SANDBOX program = fresh();
    lfi_ptr pointer;
    REFUSED_WITH(lfi_module_function(module, "main", "i()", &next), USAGE, "-flfi-library");
    REFUSED(lfi_module_address(module, "main", &pointer), USAGE);
    REFUSED(lfi_sandbox_start(program, NULL, NULL), USAGE);
    REFUSED(lfi_sandbox_call(program, next, NULL, 0, NULL), USAGE);
    REFUSED(lfi_sandbox_allocate(program, NULL, 1, &pointer), USAGE);
    CHECK(kind_of(lfi_sandbox_new_callback(program, "v()", doubles, NULL, &pointer)));
    EQUAL(run(program, WORDS("exit", "4")), 4);
}

CASE(modules_from_memory) {
    static char bytes[4 * MIB];
    ssize_t size = read(open("servant.lfi", O_RDONLY), bytes, sizeof bytes);
    OK(lfi_engine_new(&engine));
    OK(lfi_module_from_bytes(engine, bytes, size, &module));
    lfi_module *foreign = NULL;
    bytes[offsetof(Elf64_Ehdr, e_machine)] ^= (char)(EM_X86_64 ^ EM_AARCH64);
    REFUSED(lfi_module_from_bytes(engine, bytes, size, &foreign), REJECTED);
    memset(bytes, 0, size);
    SANDBOX sandbox = fresh();
    EQUAL(CALL(sandbox, add, 1, 2), 3);
}

// The inode behind a host address, if it is mapped from a file.
static long inode_at(const char *address) {
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *rest = line;
    do
        CHECK(fgets(line, sizeof line, maps));
    while ((char *)strtoul(strchr(line, '-') + 1, NULL, 16) <= address);
    fclose(maps);
    for (int field = 0; field < 4; field++)
        rest = strchr(rest, ' ') + 1;
    return strtol(rest, NULL, 10);
}

CASE(instances_share_pages) {
    SANDBOX first = fresh();
    SANDBOX second = fresh();
    long text = inode_at(slot_base(first) + TEXT);
    CHECK(text != 0 && inode_at(slot_base(second) + TEXT) == text);

    map_at(first, AREA, 8 * MIB, RW);
    CALL(first, poke_each, AREA, PAGE, 8 * MIB / PAGE, 1);
    SNAPSHOT snapshot = snapshot_of(first);
    SANDBOX third = instance_of(snapshot);
    SANDBOX fourth = instance_of(snapshot);
    long heap = inode_at(slot_base(third) + AREA);
    CHECK(heap != 0 && inode_at(slot_base(fourth) + AREA) == heap);
    EQUAL(inode_at(slot_base(third) + TEXT), text);
}

CASE(a_library_in_slot_zero) {
    if (is_sanitized())
        skip_case("a sanitizer may have its shadow memory there");
    use_module("servant.lfi");
    OK(lfi_engine_reserve_slot_zero(engine));
    SANDBOX sandbox = fresh();
    EQUAL(slot_base(sandbox), 0);
    EQUAL(CALL(sandbox, apply, callback(sandbox, doubles, NULL), 4), 9);
    SNAPSHOT snapshot = snapshot_of(sandbox);
    SANDBOX elsewhere = instance_of(snapshot);
    EQUAL(CALL(elsewhere, peek, address_of("resumptions")), 1);
    REFUSED(lfi_sandbox_write(sandbox, AT(0), "", 1), POINTER);
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
    check_stopped_until_reset(sandbox);
}

CASE(freeing_in_any_order) {
    int descriptors = count_descriptors();
    for (int order = 0; order < 4 * 4 * 4 * 4; order++) {
        int turns[] = {order & 3, order >> 2 & 3, order >> 4 & 3, order >> 6};
        if ((1 << turns[0] | 1 << turns[1] | 1 << turns[2] | 1 << turns[3]) != 15)
            continue;
        lfi_sandbox *sandbox = fresh();
        lfi_function next = function_named("next", "l()");
        CALL(sandbox, next);
        lfi_snapshot *snapshot = snapshot_of(sandbox);
        lfi_sandbox_free(sandbox);
        sandbox = instance_of(snapshot);
        for (int turn = 0; turn < 4; turn++) {
            lfi_value result;
            if (turn <= turns[3]) {
                OK(lfi_sandbox_reset(sandbox));
                OK(lfi_sandbox_call(sandbox, next, NULL, 0, &result));
                EQUAL(result.bits, 2);
            }
            if (turn <= turns[2])
                lfi_sandbox_free(instance_of(snapshot));
            lfi_engine_free(turn == turns[0] ? engine : NULL);
            lfi_module_free(turn == turns[1] ? module : NULL);
            lfi_snapshot_free(turn == turns[2] ? snapshot : NULL);
            lfi_sandbox_free(turn == turns[3] ? sandbox : NULL);
        }
        engine = NULL;
        module = NULL;
        EQUAL(count_descriptors(), descriptors);
    }
    lfi_error_free(NULL);
}

CASE(custom_errors) {
    char message[] = "100%s wrong";
    lfi_error *error = lfi_error_new(message);
    message[0] = 0;
    CHECK(strcmp(lfi_error_message(error), "100%s wrong") == 0 && !*lfi_error_backtrace(error));
    CHECK(!lfi_error_exit_status(error) && !lfi_error_signal(error) && !lfi_error_address(error));
    REFUSED(error, CUSTOM);
}
