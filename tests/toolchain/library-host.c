// Usage: library-host LIBRARY STEP...
// A step is an export to call, whose result is printed, or `snapshot`, which takes one, or `fresh`,
// which goes on in a new sandbox made from that. An export gets a callback as its argument.
#include <lfi.h>
#include <stdio.h>
#include <stdlib.h>

static void check(lfi_error *error) {
    if (error) {
        fprintf(stderr, "%s\n%s", lfi_error_message(error), lfi_error_backtrace(error));
        exit(1);
    }
}

// Makes one decimal digit of each argument. There are more than the registers hold.
static const char DIGITS_SIGNATURE[] = "l(lllllllll)";
static lfi_error *digits(lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                         void *data) {
    (void)sandbox, (void)data;
    for (int i = 0; i < 9; i++)
        result->bits = result->bits * 10 + arguments[i].bits;
    return NULL;
}

static lfi_error *answer(lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                         void *data) {
    (void)sandbox, (void)arguments;
    *result = lfi_from_int(42);
    return data ? lfi_error_new(data) : NULL;
}

// It is the last of the library's 256.
static lfi_ptr new_callback(lfi_sandbox *sandbox) {
    lfi_ptr callback;
    for (int i = 1; i < 256; i++)
        check(lfi_sandbox_new_callback(sandbox, "v()", answer, "wrong callback", &callback));
    check(lfi_sandbox_new_callback(sandbox, DIGITS_SIGNATURE, digits, NULL, &callback));
    return callback;
}

int main(int count, char **arguments) {
    const lfi_import imports[] = {
        {"digits", DIGITS_SIGNATURE, digits, NULL},
        {"getpid", "i()", answer, NULL},
        {"refuse", "v()", answer, "refused"},
    };
    lfi_engine *engine;
    lfi_module *module;
    lfi_sandbox *sandbox;
    lfi_snapshot *snapshot = NULL;
    setvbuf(stdout, NULL, _IONBF, 0);
    check(lfi_engine_new(&engine));
    check(lfi_module_from_file(engine, arguments[1], &module));
    check(lfi_module_link(module, imports, sizeof imports / sizeof *imports));
    check(lfi_sandbox_new(module, &sandbox));
    lfi_value callback = lfi_from_ptr(new_callback(sandbox));
    for (int i = 2; i < count; i++) {
        check(lfi_sandbox_set_stream(sandbox, 1, 1));
        check(lfi_sandbox_set_stream(sandbox, 2, 2));
        if (strcmp(arguments[i], "snapshot") == 0) {
            check(lfi_snapshot_new(sandbox, &snapshot));
        } else if (strcmp(arguments[i], "fresh") == 0) {
            lfi_sandbox_free(sandbox);
            check(lfi_sandbox_from_snapshot(snapshot, &sandbox));
        } else {
            lfi_function function;
            lfi_value result;
            check(lfi_module_function(module, arguments[i], "l(p)", &function));
            check(lfi_sandbox_call(sandbox, function, &callback, 1, &result));
            printf("%lld\n", (long long)lfi_to_int64(result));
        }
    }
}
