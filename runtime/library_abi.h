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

// In struct lfi_sandbox, which starts with a struct task, which starts with a struct cpu.
#define TASK_SIZE (CPU_SIZE + 384)
#define SANDBOX_FUNCTIONS TASK_SIZE
#define SANDBOX_FUNCTION_COUNT (TASK_SIZE + 8)
// Its first 16 bits are zero if the guest can simply go on, and all 32 if a call can simply start.
#define SANDBOX_ENDING (TASK_SIZE + 16)
#define SANDBOX_BIAS (TASK_SIZE + 32)
#define SANDBOX_CALL_STACK (TASK_SIZE + 40)

#define NOT_BEGUN (-513) // CALL_NOT_BEGUN

// In struct thread.
#define THREAD_CLAIMED_BY_BIAS 0
#define THREAD_IS_ALERTED 8

#endif
