# Removes two costs from wasm2c's output, for which this version has no setting.

# A load whose result is unused need not trap. Later versions offer this as
# WASM_RT_NONCONFORMING_ALLOW_OOB_READ_ELIMINATION.
/^#define \(SIMD_\)\?FORCE_READ/ s/ __asm__.*//

# Saving the signal mask would be a system call at each `try`.
/^#include "guest.h"/ a #undef WASM_RT_SETJMP_SETBUF\n#define WASM_RT_SETJMP_SETBUF(buffer) sigsetjmp(buffer, 0)
