// What the stubs that lfi-bind writes have in common. docs/lfi-bind.md is the guide.
//
//   lfi_bindings  a module's exports, looked up once, for any number of boxes and threads
//   lfi_box       a sandbox of that module and its first error, for one thread at a time
//
// Once a box holds an error, whatever takes the box does nothing, and gives zero.
#ifndef LFI_BIND_H
#define LFI_BIND_H

#include <lfi.h>
#include <stdio.h>
#include <stdlib.h>
#ifdef __cplusplus
#include <type_traits>
#endif

#define LFI_BIND_MUST_USE __attribute__((warn_unused_result))

// Its fields are private.
typedef struct {
    uint64_t header;         // tells apart the headers that lfi-bind wrote
    lfi_function *functions; // the address is 0 where the module lacks one
    lfi_ptr aligned_alloc;   // likewise
} lfi_bindings;

// It must not move while it is open.
typedef struct {
    lfi_sandbox *sandbox; // for the functions of lfi.h
    lfi_error *error;     // the first, or NULL; the box owns it
    void *data;           // yours, for callbacks
    lfi_bindings bindings;
} lfi_box;

// Call it after the last use of the boxes that have these bindings.
static inline void lfi_bindings_free(lfi_bindings *bindings) {
    free(bindings->functions);
    bindings->header = 0;
    bindings->functions = NULL;
}

// A sandbox's data pointer is its box's address with these bits flipped. No address has any of bits
// 48 to 55 set, so the host's own data is told from a box without being read.
#define LFI_BIND_BOX_MARK UINT64_C(0x00b7000000000005)
#define LFI_BIND_BOX_ZEROS UINT64_C(0x00ff000000000007)

// The box owns the sandbox from here on. It takes over the sandbox's data pointer, whose value
// moves to `box->data`.
static inline void lfi_box_open(lfi_box *box, const lfi_bindings *bindings, lfi_sandbox *sandbox) {
    box->sandbox = sandbox;
    box->error = NULL;
    box->data = lfi_sandbox_data(sandbox);
    box->bindings = *bindings;
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    lfi_sandbox_set_data(sandbox, (void *)((uintptr_t)box ^ LFI_BIND_BOX_MARK));
}

// The box that holds the sandbox, or NULL.
static inline lfi_box *lfi_box_of(const lfi_sandbox *sandbox) {
    uintptr_t address = (uintptr_t)lfi_sandbox_data(sandbox) ^ LFI_BIND_BOX_MARK;
    lfi_box *box = (lfi_box *)address; // NOLINT(performance-no-int-to-ptr)
    return box && !(address & LFI_BIND_BOX_ZEROS) && box->sandbox == sandbox ? box : NULL;
}

// Hands over the error, or NULL. The box works again, but a stopped sandbox still needs a reset.
LFI_BIND_MUST_USE static inline lfi_error *lfi_box_take_error(lfi_box *box) {
    lfi_error *error = box->error;
    box->error = NULL;
    return error;
}

// Frees the sandbox, and hands over the error, or NULL. Not for use in a callback.
LFI_BIND_MUST_USE static inline lfi_error *lfi_box_close(lfi_box *box) {
    lfi_sandbox_free(box->sandbox);
    box->sandbox = NULL;
    return lfi_box_take_error(box);
}

// Keeps `error`, which may be NULL, if it is the first. Otherwise frees it.
static inline void lfi_box_check(lfi_box *box, lfi_error *error) {
    if (!box->error)
        box->error = error;
    else
        lfi_error_free(error);
}

// Guest memory ------------------------------------------------------------------------------------

// A block from the guest's malloc. It holds `bytes`, unless that is NULL.
static inline lfi_ptr lfi_box_allocate(lfi_box *box, const void *bytes, size_t size) {
    lfi_ptr block = {0};
    if (!box->error)
        box->error = lfi_sandbox_allocate(box->sandbox, bytes, size, &block);
    return block;
}

static inline size_t lfi_bind_array_size(size_t count, size_t each) {
    size_t size = 0;
    return __builtin_mul_overflow(count, each, &size) ? PTRDIFF_MAX : size; // which no guest has
}

static inline lfi_ptr lfi_bind_clear(lfi_box *box, lfi_ptr block, size_t size) {
    void *bytes = NULL;
    if (!box->error && size)
        box->error = lfi_sandbox_borrow(box->sandbox, block, size, LFI_READ_WRITE, &bytes);
    if (bytes)
        memset(bytes, 0, size);
    return block;
}

// A block from the guest's malloc, filled with zeros.
static inline lfi_ptr lfi_box_allocate_array(lfi_box *box, size_t count, size_t each) {
    size_t size = lfi_bind_array_size(count, each);
    return lfi_bind_clear(box, lfi_box_allocate(box, NULL, size), size);
}

// A copy of `text` in a new block.
static inline lfi_ptr lfi_box_string(lfi_box *box, const char *text) {
    return lfi_box_allocate(box, text, strlen(text) + 1);
}

static inline void lfi_box_deallocate(lfi_box *box, lfi_ptr block) {
    if (!box->error)
        box->error = lfi_sandbox_deallocate(box->sandbox, block);
}

// After an error, `destination` holds zeros.
static inline void lfi_box_read(lfi_box *box, void *destination, lfi_ptr source, size_t size) {
    if (!box->error)
        box->error = lfi_sandbox_read(box->sandbox, destination, source, size);
    if (box->error && size)
        memset(destination, 0, size);
}

static inline void lfi_box_write(lfi_box *box, lfi_ptr destination, const void *source,
                                 size_t size) {
    if (!box->error)
        box->error = lfi_sandbox_write(box->sandbox, destination, source, size);
}

// A copy, which the caller frees, or NULL after an error.
static inline char *lfi_box_read_string(lfi_box *box, lfi_ptr source, size_t max_length) {
    char *text = NULL;
    if (!box->error)
        box->error = lfi_sandbox_read_string(box->sandbox, source, max_length, &text);
    return text;
}

static inline lfi_ptr lfi_ptr_offset(lfi_ptr pointer, uint64_t bytes) {
    pointer.bits += bytes;
    return pointer;
}

// The rest is for generated code alone ------------------------------------------------------------

#ifdef __cplusplus
#define LFI_BIND_ASSERT static_assert
#define LFI_BIND_SAME(A, B) (std::is_same<A, B>::value)
#else
#define LFI_BIND_ASSERT __extension__ _Static_assert
#define LFI_BIND_SAME(A, B) __builtin_types_compatible_p(A, B)
#endif

// A callback's data is the host's function itself, so that it stays good in a snapshot.
#define LFI_BIND_CAST(TYPE, pointer) (__extension__(TYPE)(pointer))

typedef struct {
    const char *name;
    const char *signature; // NULL where only the address is wanted
} lfi_bind_export;

static inline lfi_error *lfi_bind_look_up(const lfi_module *module, uint64_t header,
                                          const lfi_bind_export *exports, size_t count,
                                          lfi_bindings *result) {
    lfi_function *functions = (lfi_function *)calloc(count, sizeof *functions);
    if (!functions)
        return lfi_error_new("out of memory");
    // Every library has malloc, so this refuses a module that is not one.
    lfi_ptr allocator;
    lfi_error *error = lfi_module_address(module, "malloc", &allocator);
    for (size_t i = 0; i < count && !error; i++) {
        const lfi_bind_export *wanted = &exports[i];
        error = wanted->signature
                    ? lfi_module_function(module, wanted->name, wanted->signature, &functions[i])
                    : lfi_module_address(module, wanted->name, &functions[i].address);
        if (error && lfi_error_get_kind(error) == LFI_ERROR_NOT_FOUND) {
            lfi_error_free(error);
            error = NULL;
        }
    }
    if (error) {
        free(functions);
        return error;
    }
    result->aligned_alloc.bits = 0;
    lfi_error_free(lfi_module_address(module, "aligned_alloc", &result->aligned_alloc));
    result->header = header;
    result->functions = functions;
    return NULL;
}

__attribute__((cold)) static inline void lfi_bind_fail(lfi_box *box, const char *name,
                                                       const char *cause) {
    if (box->error)
        return;
    char message[512];
    snprintf(message, sizeof message, "%.400s: %s", name, cause);
    box->error = lfi_error_new(message);
}

// NULL if the box has an error, now or from before.
static inline const lfi_function *lfi_bind_find(lfi_box *box, uint64_t header, size_t index,
                                                const char *name) {
    if (box->bindings.header != header)
        lfi_bind_fail(box, name, "the box has the bindings of another header");
    else if (!box->bindings.functions[index].address.bits)
        lfi_bind_fail(box, name, "the library does not export it");
    else if (!box->error)
        return &box->bindings.functions[index];
    return NULL;
}

static inline lfi_ptr lfi_bind_address(const lfi_function *function) {
    lfi_ptr null = {0};
    return function ? function->address : null;
}

static inline lfi_value lfi_bind_call(lfi_box *box, const lfi_function *function,
                                      const lfi_value *arguments, size_t count) {
    lfi_value result = {0};
    if (function) {
        lfi_error *error = lfi_sandbox_call(box->sandbox, *function, arguments, count, &result);
        if (__builtin_expect(error != NULL, 0))
            lfi_box_check(box, error);
    }
    return result;
}

static inline lfi_value lfi_bind_call_at(lfi_box *box, lfi_ptr address, const char *signature,
                                         const lfi_value *arguments, size_t count) {
    lfi_function function;
    if (!box->error)
        box->error = lfi_function_at(address, signature, &function);
    return lfi_bind_call(box, box->error ? NULL : &function, arguments, count);
}

// Zeros, in a block that the guest's free takes. Its malloc aligns to 16 bytes.
static inline lfi_ptr lfi_bind_allocate(lfi_box *box, size_t count, size_t each, size_t alignment) {
    if (alignment <= 16)
        return lfi_box_allocate_array(box, count, each);
    if (!box->bindings.aligned_alloc.bits)
        lfi_bind_fail(box, "aligned_alloc",
                      "an over-aligned type needs it: link with -flfi-export=aligned_alloc");
    size_t size = lfi_bind_array_size(count, each);
    const lfi_value arguments[] = {{alignment}, {size}};
    lfi_ptr block =
        lfi_to_ptr(lfi_bind_call_at(box, box->bindings.aligned_alloc, "p(ll)", arguments, 2));
    if (!block.bits && size)
        lfi_bind_fail(box, "aligned_alloc", "the guest has no memory left");
    return lfi_bind_clear(box, block, size);
}

// On both architectures, the arguments that `...` stands for go where named ones would.
static inline lfi_value lfi_bind_call_variadic(lfi_box *box, const lfi_function *function,
                                               const char *name, const char *named_signature,
                                               const lfi_value *named, size_t named_count,
                                               const char *letters, const lfi_value *rest,
                                               size_t count) {
    lfi_value arguments[LFI_MAX_ARGUMENTS] = {{0}};
    char signature[LFI_MAX_ARGUMENTS + sizeof "v()"];
    if (count > LFI_MAX_ARGUMENTS - named_count || strspn(letters, "ilpd") != count ||
        letters[count]) {
        lfi_bind_fail(box, name,
                      "each further argument needs one of the letters i, l, p and d, and a call "
                      "has at most 48");
        return arguments[0];
    }
    for (size_t i = 0; i < named_count + count; i++)
        arguments[i] = i < named_count ? named[i] : rest[i - named_count];
    memcpy(signature, named_signature, named_count + 2);
    memcpy(signature + named_count + 2, letters, count);
    memcpy(signature + named_count + 2 + count, ")", 2);
    return lfi_bind_call_at(box, lfi_bind_address(function), signature, arguments,
                            named_count + count);
}

// Both architectures are little-endian, so a narrow value is the start of an lfi_value.
static inline lfi_value lfi_bind_load(lfi_box *box, lfi_ptr base, uint64_t offset, size_t size) {
    lfi_value value = {0};
    lfi_box_read(box, &value, lfi_ptr_offset(base, offset), size);
    return value;
}

static inline void lfi_bind_store(lfi_box *box, lfi_ptr base, uint64_t offset, size_t size,
                                  lfi_value value) {
    lfi_box_write(box, lfi_ptr_offset(base, offset), &value, size);
}

static inline lfi_ptr lfi_bind_callback(lfi_box *box, const char *signature,
                                        lfi_host_function *adapter, void *function) {
    lfi_ptr callback = {0};
    if (!box->error)
        box->error =
            lfi_sandbox_new_callback(box->sandbox, signature, adapter, function, &callback);
    return callback;
}

#endif
