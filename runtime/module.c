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
#include "engine.h"
#include "error.h"
#include "sealed_file.h"

#define MAX_FILE_SIZE (1 * GIB)

static lfi_error *check_room(uint64_t size, uint64_t room) {
    return size > room ? error_new(LFI_ERROR_FULL, "the program exceeds the memory limit") : NULL;
}

// Huge pages would be quicker while they are warm. But a virtual machine's balloon takes back those
// that lie idle, and then each takes milliseconds.
static uint8_t *allocate_pages(size_t size) {
    uint8_t *pages =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

static lfi_error *allocate_file(lfi_module *module, uint64_t size) {
    if (size > MAX_FILE_SIZE)
        return error_new(LFI_ERROR_REJECTED, "the program is larger than the limit of 1 GiB");
    size_t capacity = size ? size : 1;
    module->file = allocate_pages(capacity);
    if (!module->file)
        return error_from_mapping("allocate memory for the program");
    module->file_capacity = capacity;
    return NULL;
}

static lfi_error *read_file(lfi_module *module, int descriptor, uint64_t room) {
    struct stat status;
    if (fstat(descriptor, &status) != 0)
        return error_from_errno(LFI_ERROR_HOST, "examine the program");
    if (!S_ISREG(status.st_mode))
        return error_new(LFI_ERROR_REJECTED, "the program is not a regular file");
    size_t size = status.st_size;
    lfi_error *error = check_room(size, room);
    if (!error)
        error = allocate_file(module, size);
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

// The verifier works on the very bytes that will run. The map goes `map_offset` bytes after the
// text.
static lfi_error *verify(const lfi_module *module, uint8_t *text, uint64_t map_offset,
                         bool is_raced, uint32_t *touched_state) {
    const struct slot_layout *layout = &module->layout;
    // memory/races.h keeps this promise. The host writes only while it holds the claim (claim.h).
    struct lfi_host host = {.thread_block_offset = arch_thread_block_offset(),
                            .exclusive_memory = !is_raced};
    char message[LFI_VERIFIER_MESSAGE_SIZE];
    enum lfi_verdict verdict = lfi_verifier_check_text(
        module->file, module->file_size, text, map_offset ? text + map_offset : NULL,
        layout->text_size, host, engine_allows_stores_only(module->engine), touched_state, message);
    // On ARM64, instruction fetch need not see what was written as data.
    __builtin___clear_cache((char *)text, (char *)text + layout->text_size);
    return verdict == LFI_VERDICT_ACCEPTED ? NULL : error_new(LFI_ERROR_REJECTED, "%s", message);
}

static uint64_t text_offset(const struct slot_layout *layout) {
    return layout_image_offset(layout, layout->text_address);
}

static uint64_t map_offset(const struct slot_layout *layout) {
    return layout_image_offset(layout, layout->text_address + layout->map_distance) -
           text_offset(layout);
}

// Writes the segments that are writable, or those that are not, to their places in an image.
static lfi_error *write_segments(const lfi_module *module, int file, bool is_writable) {
    lfi_error *error = NULL;
    for (uint32_t i = 0; !error && i < module->program.segment_count; i++) {
        const struct lfi_segment *segment = &module->program.segments[i];
        if (segment->file_size > 0 && !!(segment->flags & PF_W) == is_writable)
            error = sealed_file_write(file, module->file + segment->file_offset, segment->file_size,
                                      layout_image_offset(&module->layout, segment->address));
    }
    return error;
}

// The program's own constants can be far larger than the text, and the verifier needs none.
static lfi_error *verify_in_file(const lfi_module *module, int file, uint32_t *touched_state) {
    const struct slot_layout *layout = &module->layout;
    lfi_error *error = write_segments(module, file, false);
    if (error)
        return error;
    size_t size = map_offset(layout) + layout->text_size;
    uint8_t *text = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file,
                         (off_t)text_offset(layout));
    if (text == MAP_FAILED)
        return error_from_mapping("map the program for verification");
    error = verify(module, text, map_offset(layout), false, touched_state);
    munmap(text, size);
    return error;
}

static lfi_error *verify_first_copy(lfi_module *module) {
    const struct slot_layout *layout = &module->layout;
    uint8_t *copy = allocate_pages(layout->constants_size);
    if (!copy)
        return error_from_mapping("allocate memory for the program");
    for (uint32_t i = 0; i < module->program.segment_count; i++) {
        const struct lfi_segment *segment = &module->program.segments[i];
        if (segment->file_size > 0 && !(segment->flags & PF_W))
            memcpy(copy + layout_image_offset(layout, segment->address),
                   module->file + segment->file_offset, segment->file_size);
    }
    lfi_error *error = verify(module, copy + text_offset(layout), map_offset(layout), false,
                              &module->touched_state);
    // A hardened process may run only what it maps from a file.
    if (error || mprotect(copy, layout->constants_size, PROT_READ) != 0 ||
        mprotect(copy + text_offset(layout), layout->text_size, PROT_READ | PROT_EXEC) != 0)
        munmap(copy, layout->constants_size);
    else
        module->first_copy = copy;
    return error;
}

static lfi_error *create_image(lfi_module *module, bool has_first_copy) {
    lfi_error *error = sealed_file_new("lfi-module", module->layout.image_size, &module->image);
    if (!error)
        error = has_first_copy ? verify_first_copy(module)
                               : verify_in_file(module, module->image, &module->touched_state);
    if (!error)
        error = write_segments(module, module->image, true);
    if (!has_first_copy)
        module->constants = module->image;
    return error ? error : sealed_file_seal(module->image);
}

// Later copies ------------------------------------------------------------------------------------

// Seals a new file, or -1, and makes it `*place`, unless there was an error or another came first.
static lfi_error *publish(atomic_int *place, int file, lfi_error *error) {
    int none = -1;
    if (!error)
        error = sealed_file_seal(file);
    if (file >= 0 && (error || !atomic_compare_exchange_strong(place, &none, file)))
        close(file);
    return error;
}

uint8_t *module_take_first_copy(lfi_module *module) {
    return module->first_copy ? atomic_exchange(&module->first_copy, NULL) : NULL;
}

// The verifier is given what it was given before, and so makes the same text and map.
lfi_error *module_share_constants(lfi_module *module, int *result) {
    lfi_error *error = NULL;
    if (module->constants < 0) {
        int file = -1;
        uint32_t touched_state;
        error = sealed_file_new("lfi-module", module->layout.constants_size, &file);
        if (!error)
            error = verify_in_file(module, file, &touched_state);
        error = publish(&module->constants, file, error);
    }
    *result = module->constants;
    return error;
}

void module_share_constants_of(lfi_module *module, const uint8_t *base) {
    if (module->constants >= 0)
        return;
    const struct slot_layout *layout = &module->layout;
    int file = -1;
    lfi_error *error = sealed_file_new("lfi-module", layout->constants_size, &file);
    for (uint32_t i = 0; !error && i < layout->part_count; i++) {
        const struct image_part *part = &layout->parts[i];
        if (part_is_constant(part))
            error = sealed_file_write(file, base + part->address, part->size, part->image_offset);
    }
    lfi_error_free(publish(&module->constants, file, error));
}

static void *map_text(const lfi_module *module, int file, uint64_t offset) {
    return mmap(NULL, module->layout.text_size, PROT_READ | PROT_EXEC, MAP_PRIVATE, file,
                (off_t)offset);
}

void *module_map_text(lfi_module *module) {
    int file;
    lfi_error_free(module_share_constants(module, &file));
    return file < 0 ? MAP_FAILED : map_text(module, file, text_offset(&module->layout));
}

static uint8_t *verify_text_for_races(const lfi_module *module, const uint8_t *first_map) {
    size_t size = module->layout.text_size;
    uint8_t *text = allocate_pages(2 * size);
    if (!text)
        return NULL;
    uint8_t *map = text + size;
    const struct lfi_segment *segment = &module->program.segments[module->program.text_index];
    memcpy(text, module->file + segment->file_offset, segment->file_size);
    uint32_t touched_state;
    lfi_error *error = verify(module, text, size, true, &touched_state);
    bool is_ready =
        !error && touched_state == module->touched_state && memcmp(map, first_map, size) == 0;
    lfi_error_free(error);
    munmap(is_ready ? map : text, is_ready ? size : 2 * size);
    return is_ready ? text : NULL;
}

void *module_map_text_for_races(lfi_module *module, const uint8_t *map) {
    size_t size = module->layout.text_size;
    if (module->text_for_races < 0) {
        uint8_t *text = verify_text_for_races(module, map);
        if (!text)
            return MAP_FAILED;
        if (!atomic_exchange(&module->has_raced, true) &&
            mprotect(text, size, PROT_READ | PROT_EXEC) == 0)
            return text;
        int file = -1;
        lfi_error *error = sealed_file_new("lfi-module", size, &file);
        if (!error)
            error = sealed_file_write(file, text, size, 0);
        lfi_error_free(publish(&module->text_for_races, file, error));
        munmap(text, size);
    }
    return map_text(module, module->text_for_races, 0);
}

// A module's life ---------------------------------------------------------------------------------

static lfi_module *new_module(lfi_engine *engine) {
    lfi_module *module = malloc(sizeof *module);
    if (module) {
        *module = (lfi_module){
            .references = 1, .engine = engine, .image = -1, .constants = -1, .text_for_races = -1};
        engine_retain(engine);
    }
    return module;
}

static void destroy_module(lfi_module *module) {
    library_destroy(&module->library);
    memory_image_destroy(&module->memory);
    if (module->file)
        munmap(module->file, module->file_capacity);
    if (module->first_copy)
        munmap(module->first_copy, module->layout.constants_size);
    if (module->constants >= 0 && module->constants != module->image)
        close(module->constants);
    if (module->image >= 0)
        close(module->image);
    if (module->text_for_races >= 0)
        close(module->text_for_races);
    lfi_engine_free(module->engine);
    free(module);
}

// `error` is the outcome of filling in module->file.
static lfi_error *finish_module(lfi_module *module, lfi_error *error, uint64_t room, bool is_hosts,
                                lfi_module **result) {
    if (!error)
        error = plan(module);
    if (!error)
        error = check_room(module_size(module), room);
    if (!error)
        error = library_read(&module->library, module);
    // A library is made to have many sandboxes, and a guest that runs a program tends to do so
    // again.
    if (!error)
        error = create_image(module, is_hosts && !is_library(module) &&
                                         engine_defers_sharing(module->engine));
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

static lfi_error *load(lfi_engine *engine, int descriptor, uint64_t room, bool is_hosts,
                       lfi_module **result) {
    lfi_module *module = new_module(engine);
    lfi_error *error = module ? read_file(module, descriptor, room) : error_out_of_memory();
    return finish_module(module, error, room, is_hosts, result);
}

lfi_error *module_from_descriptor(lfi_engine *engine, int descriptor, uint64_t room,
                                  lfi_module **result) {
    return load(engine, descriptor, room, false, result);
}

lfi_error *lfi_module_from_file(lfi_engine *engine, const char *path, lfi_module **result) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return error_from_errno(kind_of_open_failure(), "open the program");
    lfi_error *error = load(engine, descriptor, UINT64_MAX, true, result);
    close(descriptor);
    return error;
}

lfi_error *lfi_module_from_bytes(lfi_engine *engine, const void *bytes, size_t size,
                                 lfi_module **result) {
    lfi_module *module = new_module(engine);
    lfi_error *error = module ? allocate_file(module, size) : error_out_of_memory();
    if (!error && size > 0) {
        memcpy(module->file, bytes, size);
        module->file_size = size;
    }
    return finish_module(module, error, UINT64_MAX, true, result);
}

void lfi_module_free(lfi_module *module) {
    if (module && --module->references == 0)
        destroy_module(module);
}
