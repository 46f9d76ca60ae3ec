// Usage: dirty_host PROGRAM   Runs it with the processor's state full of the host's values, and
// checks that the host gets its modes back. Exits as lfi-run would.
#include "../check.h"

#include <asm/prctl.h>
#include <fenv.h>
#include <lfi.h>
#include <xmmintrin.h>

enum { DIRECTION_FLAG = 1 << 10, HOST_GS = 0x12345000 };

__attribute__((target("avx512bw"))) static void fill_avx512_registers(void) {
    __asm__ volatile(".irp n, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31\n"
                     "vpternlogd $0xff, %zmm0, %zmm0, %zmm\\n\n.endr\n"
                     ".irp n, 0,1,2,3,4,5,6,7\nkxnorq %k0, %k0, %k\\n\n.endr");
}

int main(int count, char **arguments) {
    lfi_engine *engine;
    lfi_module *module;
    static lfi_sandbox *sandbox; // so that it is no leak
    CHECK(count == 2);
    CHECK(!lfi_engine_new(&engine));
    CHECK(!lfi_module_from_file(engine, arguments[1], &module));
    CHECK(!lfi_sandbox_new(module, &sandbox));

    SUCCEEDS(syscall(SYS_arch_prctl, ARCH_SET_GS, HOST_GS));
    fesetround(FE_UPWARD);
    volatile long double third = 1;
    third /= 3;
    if (__builtin_cpu_supports("avx512bw"))
        fill_avx512_registers();
    unsigned mxcsr = _mm_getcsr();

    int status = 0;
    lfi_error *error = lfi_sandbox_run(sandbox, NULL, NULL, &status);

    uint64_t gs;
    CHECK(!(__builtin_ia32_readeflags_u64() & DIRECTION_FLAG));
    CHECK(_mm_getcsr() == mxcsr && fegetround() == FE_UPWARD && fegetexcept() == 0);
    CHECK(fetestexcept(FE_ALL_EXCEPT) == FE_INEXACT);
    volatile long double again = 1;
    CHECK(again / 3 == third);
    CHECK(syscall(SYS_arch_prctl, ARCH_GET_GS, &gs) == 0 && gs == HOST_GS);
    status = error ? 128 + lfi_error_signal(error) : status;
    lfi_error_free(error);
    return status;
}
