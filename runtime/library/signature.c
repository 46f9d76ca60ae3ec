#include "library/signature.h"

#include <assert.h>
#include <string.h>

#include "error.h"

#define TYPES "ilpfd"

static_assert(SIGNATURE_FLOATS_SHIFT + LFI_MAX_ARGUMENTS <= 64, "a bit for each argument");

static bool is_float(char type) {
    return type == 'f' || type == 'd';
}

lfi_error *signature_parse(const char *text, uint64_t *result) {
    bool has_result = text && strspn(text, TYPES "v") == 1 && text[1] == '(';
    size_t count = has_result ? strspn(text + 2, TYPES) : 0;
    if (!has_result || strcmp(text + 2 + count, ")") != 0)
        return error_new(LFI_ERROR_USAGE, "a signature is like \"i(pl)\": one of the letters " TYPES
                                          "v, and then any of " TYPES " in parentheses");
    if (count > LFI_MAX_ARGUMENTS)
        return error_new(LFI_ERROR_USAGE, "a function has at most %d arguments", LFI_MAX_ARGUMENTS);
    uint64_t floats = 0;
    for (size_t i = 0; i < count; i++)
        floats |= (uint64_t)is_float(text[2 + i]) << i;
    *result =
        count | (is_float(text[0]) ? SIGNATURE_FLOAT_RESULT : 0) | floats << SIGNATURE_FLOATS_SHIFT;
    return NULL;
}

lfi_error *lfi_function_at(lfi_ptr address, const char *signature, lfi_function *result) {
    lfi_function function = {address, 0};
    lfi_error *error = signature_parse(signature, &function.signature);
    if (!error)
        *result = function;
    return error;
}
