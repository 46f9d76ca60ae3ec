#include "charges.h"

#include <stdlib.h>

#include "process/slots.h"
#include "sandbox.h"

bool can_charge(lfi_sandbox *sandbox, size_t bytes) {
    const struct allowance *allowance = &sandbox->budget.bytes;
    return bytes == 0 || allowance_has(allowance, bytes) ||
           (sandbox->system && slots_shed(sandbox->system) && allowance_has(allowance, bytes));
}

void *charged_realloc(lfi_sandbox *sandbox, void *block, size_t size, size_t bytes) {
    void *result = can_charge(sandbox, bytes) ? realloc(block, size) : NULL;
    if (result)
        sandbox->budget.bytes.used += bytes;
    return result;
}

void refund(lfi_sandbox *sandbox, size_t bytes) {
    allowance_return(&sandbox->budget.bytes, bytes);
}
