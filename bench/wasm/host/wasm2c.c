// Runs the module that wasm2c has translated.
#include "wasi.h"

#include <err.h>
#include <guest.h>
#include <wasm-rt-exceptions.h>
#include <wasm-rt-impl.h>

int main(int, char **arguments) {
    static w2c_guest guest;
    static wasi_host host;
    wasm_rt_init();
    wasm_rt_trap_t trap = wasm_rt_impl_try();
    if (trap != WASM_RT_TRAP_NONE) {
        errx(EXIT_FAILURE, "%s", wasm_rt_strerror(trap));
    }
    wasm2c_guest_instantiate(&guest, &host);
    wasi_start(&host, w2c_guest_memory(&guest)->data, arguments);
    w2c_guest_0x5Fstart(&guest);
}
