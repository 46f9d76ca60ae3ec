#include "cases.h"

HOST_FUNCTION(joins_digits) {
    long number = (long)data;
    for (int i = 0; i < 9; i++)
        number = 10 * number + lfi_to_int64(arguments[i]);
    *result = lfi_from_int(number);
    return NULL;
}

CASE(version_1) {
    use_module("library-1.lfi");
    OK(lfi_module_link(module, &(lfi_import){"imported", "l(lllllllll)", joins_digits, NULL}, 1));
    SANDBOX original = fresh();
    lfi_ptr callbacks[2], block;
    for (long i = 0; i < 2; i++)
        OK(lfi_sandbox_new_callback(original, "l(lllllllll)", joins_digits, (void *)(i + 1),
                                    &callbacks[i]));
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);

    EQUAL(CALL(sandbox, relay, 0), 123456790);
    EQUAL(CALL(sandbox, relay, callbacks[0].bits), 1123456790);
    EQUAL(CALL(sandbox, relay, callbacks[1].bits), 2123456790);
    CHECK(load_word(sandbox, address_of("seeds")) && load_word(sandbox, address_of("seeds") + 8));

    lfi_value arguments[10] = {lfi_from_double(1.5), [8] = {50}, {8}}, result;
    OK(lfi_sandbox_call(sandbox, function_named("square", "d(d)"), arguments, 1, &result));
    CHECK(lfi_to_double(result) == 2.25);
    OK(lfi_sandbox_call(sandbox, function_named("last_two", "l(llllllllll)"), arguments, 10,
                        &result));
    EQUAL(result.bits, 1042);

    OK(lfi_sandbox_allocate(sandbox, &result, 8, &block));
    EQUAL(load_word(sandbox, (long)block.bits), 1042);
    OK(lfi_sandbox_deallocate(sandbox, block));
    EQUAL(load_word(sandbox, address_of("freed")), block.bits);
}
