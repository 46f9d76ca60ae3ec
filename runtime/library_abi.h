// What the transitions of both architectures know about libraries, and about struct lfi_sandbox.
#ifndef LFI_LIBRARY_ABI_H
#define LFI_LIBRARY_ABI_H

// The runtime calls of docs/abi.md.
#define CALL_RETURN 0x10000
#define CALL_HOST_FUNCTION 0x20000
#define MAX_HOST_FUNCTIONS 0x10000

// In struct host_function.
#define HOST_FUNCTION_SIZE_SHIFT 5
#define HOST_FUNCTION_DATA 8
#define HOST_FUNCTION_SIGNATURE 16

// In struct lfi_sandbox, whose struct cpu comes first.
#define SANDBOX_FUNCTIONS CPU_SIZE
#define SANDBOX_FUNCTION_COUNT (CPU_SIZE + 8)
// Its first 16 bits are zero if the guest can simply go on, and all 32 if a call can simply start.
#define SANDBOX_ENDING (CPU_SIZE + 16)
#define SANDBOX_BIAS (CPU_SIZE + 48)
#define SANDBOX_CALL_STACK (CPU_SIZE + 56)

// In struct thread.
#define THREAD_CLAIMED_BY_BIAS 0
#define THREAD_IS_ALERTED 8

#endif
