// The host's ways to a guest's memory. Each checks the record first, so none can fault.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "guest_memory.h"
#include "library/call.h"
#include "trap.h"

static lfi_error *check(const lfi_sandbox *sandbox, lfi_ptr address, size_t size,
                        lfi_access access) {
    if (sandbox->memory.is_lost)
        return error_new(LFI_ERROR_HOST, "the guest's memory is lost: free this sandbox");
    bool is_write = access == LFI_READ_WRITE;
    struct page_range range = guest_offsets(&sandbox->task, address, size);
    if (!guest_range(&sandbox->task, address, size) ||
        (regions_states(&sandbox->memory.regions, range) &
         ~(is_write ? WRITABLE_PAGES : READABLE_PAGES)))
        return error_new(LFI_ERROR_POINTER, "the guest cannot %s %zu bytes at 0x%" PRIx64,
                         is_write ? "write" : "read", size, address.bits);
    return NULL;
}

static lfi_error *find(lfi_sandbox *sandbox, lfi_ptr address, size_t size, lfi_access access,
                       void **result) {
    lfi_error *error = check(sandbox, address, size, access);
    if (error)
        return error;
    void *bytes = access == LFI_READ_WRITE ? guest_range_to_fill(&sandbox->task, address, size)
                                           : (void *)guest_range(&sandbox->task, address, size);
    if (!bytes)
        return trap_refusal(sandbox);
    *result = bytes;
    return NULL;
}

lfi_ptr lfi_sandbox_pointer(const lfi_sandbox *sandbox, lfi_ptr address) {
    return (lfi_ptr){pointer_to_offset(&sandbox->memory, address.bits)};
}

lfi_error *lfi_sandbox_borrow(lfi_sandbox *sandbox, lfi_ptr address, size_t size, lfi_access access,
                              void **result) {
    CLAIM(sandbox);
    if (access != LFI_READ_ONLY && access != LFI_READ_WRITE)
        return error_new(LFI_ERROR_USAGE, "there is no access number %d", (int)access);
    return find(sandbox, address, size, access, result);
}

lfi_error *lfi_sandbox_read(lfi_sandbox *sandbox, void *destination, lfi_ptr source, size_t size) {
    CLAIM(sandbox);
    void *bytes = NULL;
    lfi_error *error = find(sandbox, source, size, LFI_READ_ONLY, &bytes);
    if (!error && size > 0)
        memmove(destination, bytes, size);
    return error;
}

lfi_error *lfi_sandbox_write(lfi_sandbox *sandbox, lfi_ptr destination, const void *source,
                             size_t size) {
    CLAIM(sandbox);
    void *bytes = NULL;
    lfi_error *error = find(sandbox, destination, size, LFI_READ_WRITE, &bytes);
    if (!error && size > 0)
        memmove(bytes, source, size);
    return error;
}

lfi_error *lfi_sandbox_read_string(lfi_sandbox *sandbox, lfi_ptr source, size_t max_length,
                                   char **result) {
    CLAIM(sandbox);
    void *bytes = NULL;
    lfi_error *error = find(sandbox, source, 1, LFI_READ_ONLY, &bytes);
    if (error)
        return error;
    struct page_range rest = {offset_of_pointer(&sandbox->memory, source.bits), SLOT_SIZE},
                      readable;
    regions_take_run(&sandbox->memory.regions, &rest, READABLE_PAGES, &readable);
    bool is_limited = max_length < size_of(readable);
    size_t room = is_limited ? max_length + 1 : size_of(readable), length = strnlen(bytes, room);
    if (length == room)
        return error_new(LFI_ERROR_POINTER, "the string at 0x%" PRIx64 " %s", source.bits,
                         is_limited ? "is too long"
                                    : "runs into memory that the guest cannot read");
    char *copy = strndup(bytes, length);
    if (!copy)
        return error_out_of_memory();
    *result = copy;
    return NULL;
}

// The guest's heap --------------------------------------------------------------------------------

lfi_error *lfi_sandbox_allocate(lfi_sandbox *sandbox, const void *bytes, size_t size,
                                lfi_ptr *result) {
    CLAIM(sandbox); // throughout, or another thread could free the sandbox after the call
    lfi_value block;
    lfi_error *error = call_claimed(&claim, (lfi_function){{sandbox->module->library.malloc}, 1},
                                    &(lfi_value){size ? size : 1}, 1, &block);
    if (error)
        return error;
    if (!block.bits)
        return error_new(LFI_ERROR_FULL, "the guest cannot allocate %zu bytes", size);
    error = bytes ? lfi_sandbox_write(sandbox, lfi_to_ptr(block), bytes, size)
                  : check(sandbox, lfi_to_ptr(block), size, LFI_READ_WRITE);
    if (!error)
        *result = lfi_to_ptr(block);
    return error;
}

lfi_error *lfi_sandbox_deallocate(lfi_sandbox *sandbox, lfi_ptr block) {
    lfi_function free_block = {{sandbox->module->library.free}, 1};
    return block.bits ? lfi_sandbox_call(sandbox, free_block, &(lfi_value){block.bits}, 1, NULL)
                      : NULL;
}
