#include "cases.h"

CASE(objects_and_exceptions) {
    use_module("objects.lfi");
    SANDBOX original = fresh();
    EQUAL(CALL(original, _ZN6shapes4areaEl, 7), 49);
    EQUAL(CALL(original, remember, guest_string(original, "a name too long to be kept inline")), 3);
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);
    for (int round = 0; round < 4; round++) {
        EQUAL(CALL(sandbox, length_or_minus_one, 2), 33);
        EQUAL(CALL(sandbox, length_or_minus_one, 3), -1);
        EQUAL(CALL(sandbox, remember, guest_string(sandbox, "more")), 4);
        TRAPS(TRY(sandbox, length_at, 4), ABORT);
        OK(lfi_sandbox_reset(sandbox));
    }
}

HOST_FUNCTION(throws_inside) {
    EQUAL(CALL(sandbox, length_or_minus_one, 9), -1);
    return TRY(sandbox, length_at, 9);
}

CASE(no_exception_passes_through_the_host) {
    use_module("objects.lfi");
    SANDBOX sandbox = fresh();
    EQUAL(CALL(sandbox, catch_around, address_of("length_at"), 9), -2);
    TRAPS(TRY(sandbox, catch_around, callback(sandbox, throws_inside, NULL), 0), ABORT);
}
