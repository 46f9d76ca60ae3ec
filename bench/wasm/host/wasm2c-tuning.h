// Comes before wasm2c's output, to remove two costs for which it has no setting.
#include <assert.h>
#include <math.h>
#include <wasm-rt.h>

// Saving the signal mask would be a system call at each `try`.
#undef WASM_RT_SETJMP_SETBUF
#define WASM_RT_SETJMP_SETBUF(buffer) sigsetjmp(buffer, 0)
