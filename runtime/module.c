// Loading: a private copy of the file, and from it a sealed image whose text has been verified.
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

static lfi_error *allocate_file(lfi_module *module, uint64_t size) {
    if (size > MAX_FILE_SIZE)
        return error_new(LFI_ERROR_REJECTED, "the program is larger than the limit of 1 GiB");
    size_t capacity = size ? size : 1;
    void *file = mmap(NULL, capacity, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (file == MAP_FAILED)
        return error_from_mapping("allocate memory for the program");
    module->file = file;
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

static lfi_error *create_image(lfi_module *module) {
    lfi_error *error = sealed_file_new("lfi-module", module->layout.image_size, &module->image);
    for (uint32_t i = 0; !error && i < module->program.segment_count; i++) {
        const struct lfi_segment *segment = &module->program.segments[i];
        if (segment->file_size > 0)
            error = sealed_file_write(module->image, module->file + segment->file_offset,
                                      segment->file_size,
                                      layout_image_offset(&module->layout, segment->address));
    }
    return error;
}

// The verifier works on the image itself, so the bytes it checks are the bytes that will run. The
// map goes `map_offset` bytes after the text, which is at `offset` in the file.
static lfi_error *verify(const lfi_module *module, int file, uint64_t offset, uint64_t map_offset,
                         bool is_raced, uint32_t *touched_state) {
    const struct slot_layout *layout = &module->layout;
    size_t size = map_offset + layout->text_size;
    uint8_t *text =
        mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE, file, (off_t)offset);
    if (text == MAP_FAILED)
        return error_from_mapping("map the program for verification");
    // memory/races.h keeps this promise. The host writes only while it holds the claim (claim.h).
    struct lfi_host host = {.thread_block_offset = arch_thread_block_offset(),
                            .exclusive_memory = !is_raced};
    char message[LFI_VERIFIER_MESSAGE_SIZE];
    enum lfi_verdict verdict = lfi_verifier_check_text(
        module->file, module->file_size, text, map_offset ? text + map_offset : NULL,
        layout->text_size, host, engine_allows_stores_only(module->engine), touched_state, message);
    // On ARM64, instruction fetch need not see what was written as data.
    __builtin___clear_cache((char *)text, (char *)text + layout->text_size);
    munmap(text, size);
    return verdict == LFI_VERDICT_ACCEPTED ? NULL : error_new(LFI_ERROR_REJECTED, "%s", message);
}

// Constants and data can be far larger than the text, and the verifier needs neither.
static lfi_error *verify_image(lfi_module *module) {
    const struct slot_layout *layout = &module->layout;
    uint64_t text_offset = layout_image_offset(layout, layout->text_address);
    uint64_t map_offset = layout_image_offset(layout, layout->text_address + layout->map_distance);
    lfi_error *error = verify(module, module->image, text_offset, map_offset - text_offset, false,
                              &module->touched_state);
    return error ? error : sealed_file_seal(module->image);
}

// The second text will run with the first one's map, so its own has to be the same.
static lfi_error *drop_second_map(const lfi_module *module, int file) {
    const struct slot_layout *layout = &module->layout;
    uint64_t first = layout_image_offset(layout, layout->text_address + layout->map_distance);
    uint8_t ours[4 * KIB], theirs[sizeof ours];
    for (uint64_t done = 0; done < layout->text_size; done += sizeof ours)
        if (pread(file, ours, sizeof ours, (off_t)(layout->text_size + done)) != sizeof ours ||
            pread(module->image, theirs, sizeof ours, (off_t)(first + done)) != sizeof ours ||
            memcmp(ours, theirs, sizeof ours) != 0)
            return error_new(LFI_ERROR_REJECTED, "the program's two texts have different targets");
    return ftruncate(file, layout->text_size) == 0
               ? sealed_file_seal(file)
               : error_from_errno(LFI_ERROR_HOST, "shorten the program's sealed copy");
}

int module_text_for_races(lfi_module *module) {
    int file = module->text_for_races, none = -1;
    if (file >= 0)
        return file;
    const struct lfi_segment *text = &module->program.segments[module->program.text_index];
    uint32_t size = module->layout.text_size, touched_state;
    lfi_error *error = sealed_file_new("lfi-module", 2 * (uint64_t)size, &file);
    if (!error)
        error = sealed_file_write(file, module->file + text->file_offset, text->file_size, 0);
    if (!error)
        error = verify(module, file, 0, size, true, &touched_state);
    if (!error)
        error =
            touched_state == module->touched_state
                ? drop_second_map(module, file)
                : error_new(LFI_ERROR_REJECTED, "the program's two texts touch different state");
    if (file >= 0 &&
        (error || !atomic_compare_exchange_strong(&module->text_for_races, &none, file)))
        close(file);
    lfi_error_free(error);
    return module->text_for_races;
}

static lfi_module *new_module(lfi_engine *engine) {
    lfi_module *module = malloc(sizeof *module);
    if (module) {
        *module =
            (lfi_module){.references = 1, .engine = engine, .image = -1, .text_for_races = -1};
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
    if (module->text_for_races >= 0)
        close(module->text_for_races);
    lfi_engine_free(module->engine);
    free(module);
}

// `error` is the outcome of filling in module->file.
static lfi_error *finish_module(lfi_module *module, lfi_error *error, uint64_t room,
                                lfi_module **result) {
    if (!error)
        error = plan(module);
    if (!error)
        error = check_room(module_size(module), room);
    if (!error)
        error = create_image(module);
    if (!error)
        error = verify_image(module);
    if (!error)
        error = memory_image_of_module(&module->memory, &module->layout, module->image);
    if (!error)
        error = library_read(&module->library, module);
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

lfi_error *module_from_descriptor(lfi_engine *engine, int descriptor, uint64_t room,
                                  lfi_module **result) {
    lfi_module *module = new_module(engine);
    lfi_error *error = module ? read_file(module, descriptor, room) : error_out_of_memory();
    return finish_module(module, error, room, result);
}

lfi_error *lfi_module_from_file(lfi_engine *engine, const char *path, lfi_module **result) {
    // Without O_NONBLOCK, opening a FIFO would wait for a writer.
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (descriptor < 0)
        return error_from_errno(kind_of_open_failure(), "open the program");
    lfi_error *error = module_from_descriptor(engine, descriptor, UINT64_MAX, result);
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
    return finish_module(module, error, UINT64_MAX, result);
}

void lfi_module_free(lfi_module *module) {
    if (module && --module->references == 0)
        destroy_module(module);
}
