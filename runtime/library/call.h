#ifndef LFI_CALL_H
#define LFI_CALL_H

#include "claim.h"

// lfi_sandbox_call, for a caller that has checked the count and taken the claim.
lfi_error *call_claimed(struct claim *claim, lfi_function function, const lfi_value *arguments,
                        size_t count, lfi_value *result);

#endif
