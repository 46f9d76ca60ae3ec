// An audited liblfi is the usual objects, with their calls of the C library's NAME bound to
// audited_NAME instead. So this sees all that liblfi takes from the host, and nothing of the
// test's. Any check that fails ends the process.
#ifndef AUDIT_H
#define AUDIT_H

#include <lfi.h>
#include <stdbool.h>
#include <stdint.h>

__attribute__((format(printf, 1, 2))) _Noreturn void audit_fail(const char *format, ...);
// Printed after a failure.
extern char audit_context[256];

// If this is set, it is asked before each request. It must be safe in a signal handler.
enum resource { HEAP, MAPPING, DESCRIPTOR, THREAD, RESOURCE_COUNT };
extern bool (*audit_refuses)(enum resource resource, const void *site);

// The one port of 127.0.0.1 that liblfi may name to the kernel.
extern uint16_t audit_port;

// Once every engine is freed: liblfi holds no block, mapping or thread.
void audit_ledger(void);
// For what liblfi gives its caller to free.
void audited_free(void *block);

// The kernel's list of the slot's mappings agrees with the module and with the runtime's record.
void audit_slot(const lfi_sandbox *sandbox);
// The same from a tracer, for the process of the event.
void audit_running_slot(void);
// After a reset, the sandbox is charged for its first memory and nothing else.
void audit_budget(const lfi_sandbox *sandbox);
uint8_t *audit_base(const lfi_sandbox *sandbox);
// Of a row of runtime/calls/table.h, or NULL.
const char *audit_call_name(uint64_t number);

#endif
