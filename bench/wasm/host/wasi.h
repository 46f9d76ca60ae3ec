// The WASI calls that the benchmark's programs import, for both Wasmtime and wasm2c.
#ifndef BENCH_WASI_H
#define BENCH_WASI_H

#include <stdint.h>

// The names are those that wasm2c expects.
#define WASI_PREFIX "w2c_wasi__snapshot__preview1_"
typedef struct w2c_wasi__snapshot__preview1 {
    uint8_t *memory;
    char **arguments;
} wasi_host;

// Call this once the guest is instantiated, since it replaces descriptor 3. The memory must be the
// start of a reservation of 4 GiB that never moves.
void wasi_start(wasi_host *host, uint8_t *memory, char **arguments);

#endif
