// Loading: a private copy of the file, and from it an image whose text has been verified.
#include "module.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arch.h"
#include "bulk_memory.h"
#include "engine.h"
#include "error.h"
#include "sealed_file.h"

#define MAX_FILE_SIZE (1 * GIB)

static lfi_error *check_room(uint64_t size, uint64_t room) {
    return size > room ? error_new(LFI_ERROR_FULL, "the program exceeds the memory limit") : NULL;
}

static lfi_error *allocate_file(lfi_module *module, uint64_t size, struct bulk_memory *bulk) {
    if (size > MAX_FILE_SIZE)
        return error_new(LFI_ERROR_REJECTED, "the program is larger than the limit of 1 GiB");
    size_t capacity = size ? size : 1;
    // The file, and twice its constants, which with the target map are up to twice its size.
    *bulk = bulk_memory_reserve(3 * capacity, 5 * capacity);
    module->file = bulk_memory_take(bulk, capacity);
    if (!module->file)
        return error_from_mapping("allocate memory for the program");
    module->file_capacity = capacity;
    return NULL;
}

static lfi_error *read_file(lfi_module *module, int descriptor, uint64_t room,
                            struct bulk_memory *bulk) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_from_errno(LFI_ERROR_HOST, "examine the program");
    if (!S_ISREG(status.st_mode))
        return error_new(LFI_ERROR_REJECTED, "the program is not a regular file");
    size_t size = status.st_size;
    lfi_error *error = check_room(size, room);
    if (!error)
        error = allocate_file(module, size, bulk);
    while (!error && module->file_size < size) {
        ssize_t count = pread(descriptor, module->file + module->file_size,
                              size - module->file_size, (off_t)module->file_size);
        if (count == 0)
            break;
        if (count > 0)
            module->file_size += count;
        else if (errno != EINTR)
            error = error_from_errno(LFI_ERROR_REJECTED, "read the program");
    }
    return error;
}

static lfi_error *plan(lfi_module *module) {
    char message[LFI_VERIFIER_MESSAGE_SIZE];
    if (lfi_verifier_read_layout(module->file, module->file_size, &module->program, message) !=
        LFI_VERDICT_ACCEPTED)
        return error_new(LFI_ERROR_REJECTED, "%s", message);
    if (module->program.machine != ARCH_ELF_MACHINE)
        return error_new(LFI_ERROR_REJECTED, "the program is for %s, but this runtime is for %s",
                         module->program.machine == EM_AARCH64 ? "aarch64" : "x86_64", ARCH_NAME);
    if (module->program.page_size % getpagesize() != 0)
        return error_new(LFI_ERROR_REJECTED, "the program's pages are smaller than this host's");
    if (!layout_plan(&module->program, &module->layout))
        return error_new(LFI_ERROR_REJECTED, "the program's segments leave no room for its stack");
    return NULL;
}

static lfi_error *verify(const lfi_module *module, uint8_t *text, uint8_t *map, bool is_raced,
                         uint32_t *touched_state) {
    // memory/races.h keeps this promise. The host writes only while it holds the claim (claim.h).
    struct lfi_host host = {.thread_block_offset = arch_thread_block_offset(),
                            .exclusive_memory = !is_raced};
    char message[LFI_VERIFIER_MESSAGE_SIZE];
    enum lfi_verdict verdict = lfi_verifier_check_text(
        module->file, module->file_size, text, module->layout.map_distance ? map : NULL,
        module->layout.text_size, host, engine_allows_stores_only(module->engine), touched_state,
        message);
    return verdict == LFI_VERDICT_ACCEPTED ? NULL : error_new(LFI_ERROR_REJECTED, "%s", message);
}

// The master takes the first `size` bytes of `pages` if `error`, the verdict on them, is NULL.
static lfi_error *keep(lfi_error *error, uint8_t *pages, size_t size, struct master **result) {
    if (!error)
        return master_new(pages, size, result);
    munmap(pages, size);
    return error;
}

static lfi_error *verify_constants(lfi_module *module, struct bulk_memory *bulk) {
    const struct slot_layout *layout = &module->layout;
    uint8_t *pages = bulk_memory_take(bulk, layout->constants_size);
    if (!pages)
        return error_from_mapping("allocate memory for the program");
    for (uint32_t i = 0; i < module->program.segment_count; i++) {
        const struct lfi_segment *segment = &module->program.segments[i];
        if (segment->file_size > 0 && !(segment->flags & PF_W))
            memcpy(pages + layout_image_offset(layout, segment->address),
                   module->file + segment->file_offset, segment->file_size);
    }
    uint8_t *text = pages + layout_image_offset(layout, layout->text_address);
    uint8_t *map = pages + layout_image_offset(layout, layout->text_address + layout->map_distance);
    return keep(verify(module, text, map, false, &module->touched_state), pages,
                layout->constants_size, &module->constants);
}

static lfi_error *create_image(lfi_module *module) {
    lfi_error *error = sealed_file_new("lfi-module", module->layout.image_size, &module->image);
    for (uint32_t i = 0; !error && i < module->program.segment_count; i++) {
        const struct lfi_segment *segment = &module->program.segments[i];
        if (segment->file_size > 0 && (segment->flags & PF_W))
            error = sealed_file_write(module->image, module->file + segment->file_offset,
                                      segment->file_size,
                                      layout_image_offset(&module->layout, segment->address));
    }
    if (error)
        return error;
    if (module->favours_first_slot)
        return sealed_file_seal(module->image);
    error = master_move_into(module->constants, module->image);
    bulk_memory_trim(module->file, module->file_capacity);
    return error;
}

static lfi_error *verify_text_for_races(const lfi_module *module, const uint8_t *first_map,
                                        struct bulk_memory *bulk, struct master **result) {
    size_t size = module->layout.text_size;
    uint8_t *map = bulk_memory_take(bulk, size), *text = map ? bulk_memory_take(bulk, size) : NULL;
    if (!text) {
        if (map)
            munmap(map, size);
        return error_out_of_memory();
    }
    const struct lfi_segment *segment = &module->program.segments[module->program.text_index];
    memcpy(text, module->file + segment->file_offset, segment->file_size);
    uint32_t touched_state;
    lfi_error *error = verify(module, text, map, true, &touched_state);
    if (!error && (touched_state != module->touched_state || memcmp(map, first_map, size) != 0))
        error = error_new(LFI_ERROR_REJECTED, "the program's two texts differ in targets or state");
    munmap(map, size);
    error = keep(error, text, size, result);
    if (!error && module->favours_first_slot)
        master_prepare_copy(*result, bulk);
    return error;
}

struct master *module_text_for_races(lfi_module *module, const uint8_t *map) {
    if (module->text_for_races)
        return module->text_for_races;
    struct master *made = NULL, *none = NULL;
    size_t size = module->layout.text_size;
    struct bulk_memory bulk = bulk_memory_reserve(2 * size, 3 * size);
    lfi_error_free(verify_text_for_races(module, map, &bulk, &made));
    bulk_memory_finish(&bulk);
    if (made && !atomic_compare_exchange_strong(&module->text_for_races, &none, made))
        master_free(made);
    return module->text_for_races;
}

static lfi_module *new_module(lfi_engine *engine, bool favours_first_slot) {
    lfi_module *module = malloc(sizeof *module);
    if (module) {
        *module = (lfi_module){.references = 1,
                               .engine = engine,
                               .image = -1,
                               .favours_first_slot = favours_first_slot};
        engine_retain(engine);
    }
    return module;
}

static void destroy_module(lfi_module *module) {
    library_destroy(&module->library);
    memory_image_destroy(&module->memory);
    if (module->file)
        munmap(module->file, module->file_capacity);
    if (module->image >= 0)
        close(module->image);
    master_free(module->constants);
    master_free(module->text_for_races);
    lfi_engine_free(module->engine);
    free(module);
}

// `error` is the outcome of filling in module->file.
static lfi_error *finish_module(lfi_module *module, lfi_error *error, uint64_t room,
                                struct bulk_memory *bulk, lfi_module **result) {
    if (!error)
        error = plan(module);
    if (!error) // for a while the constants are in two places. That is no less than module_size.
        error = check_room(module->file_capacity + module->layout.image_size +
                               module->layout.constants_size,
                           room);
    if (!error)
        error = verify_constants(module, bulk);
    if (!error)
        error = library_read(&module->library, module);
    // A library is made to have many sandboxes, and a small program gains nothing.
    if (!error && module->favours_first_slot)
        module->favours_first_slot =
            !is_library(module) && bulk->end && master_prepare_copy(module->constants, bulk);
    bulk_memory_finish(bulk);
    if (!error)
        error = create_image(module);
    if (!error)
        error = memory_image_of_module(&module->memory, &module->layout, module->image);
    if (!error)
        *result = module;
    else if (module)
        destroy_module(module);
    return error;
}

static lfi_error_kind kind_of_open_failure(void) {
    if (errno == ENOENT || errno == ENOTDIR)
        return LFI_ERROR_NOT_FOUND;
    if (errno == EMFILE || errno == ENFILE || errno == ENOMEM)
        return LFI_ERROR_HOST;
    return LFI_ERROR_REJECTED;
}

static lfi_error *load(lfi_module *module, int descriptor, uint64_t room, lfi_module **result) {
    struct bulk_memory bulk = {0};
    lfi_error *error = module ? read_file(module, descriptor, room, &bulk) : error_out_of_memory();
    return finish_module(module, error, room, &bulk, result);
}

lfi_error *module_from_descriptor(lfi_engine *engine, int descriptor, uint64_t room,
                                  lfi_module **result) {
    return load(new_module(engine, false), descriptor, room, result);
}

lfi_error *lfi_module_from_file(lfi_engine *engine, const char *path, lfi_module **result) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return error_from_errno(kind_of_open_failure(), "open the program");
    lfi_error *error = load(new_module(engine, true), descriptor, UINT64_MAX, result);
    close(descriptor);
    return error;
}

lfi_error *lfi_module_from_bytes(lfi_engine *engine, const void *bytes, size_t size,
                                 lfi_module **result) {
    lfi_module *module = new_module(engine, true);
    struct bulk_memory bulk = {0};
    lfi_error *error = module ? allocate_file(module, size, &bulk) : error_out_of_memory();
    if (!error && size > 0) {
        memcpy(module->file, bytes, size);
        module->file_size = size;
    }
    return finish_module(module, error, UINT64_MAX, &bulk, result);
}

void lfi_module_free(lfi_module *module) {
    if (module && --module->references == 0)
        destroy_module(module);
}
