// What the harness expects of a guest. Each is built twice: by lfi-clang, and for WebAssembly.
#ifndef GUEST_H
#define GUEST_H

#include <stdint.h>

#ifdef __wasm__
#define IMPORT __attribute__((import_module("host")))
#else
#include <lfi_guest.h>
#define IMPORT LFI_IMPORT
#endif

#define EXPORT __attribute__((visibility("default")))

enum { MESSAGE_SIZE = 1024, PAGE = 4096, MIB = 1 << 20 };

// Runs once, before the snapshot is taken.
EXPORT void initialise(void);

// The address of the bytes that the host reads and writes.
EXPORT uint32_t buffer(void);

// Replaces the request in the buffer with a response, and returns its size.
EXPORT uint32_t handle(uint32_t size);

// Does a request's work with no input. The result shows whether an earlier call left a trace.
EXPORT uint32_t work(uint32_t amount);

#endif
