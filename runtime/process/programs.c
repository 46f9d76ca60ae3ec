#include "process/programs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/scheduler.h"
#include "process/slots.h"

enum { MAX_UNUSED_PROGRAMS = 16, DESCRIPTORS_PER_MODULE = 2 };
// A file can change again within one tick of its file system's clock, and look the same.
#define COARSEST_TICK (INT64_C(3) * NANOSECONDS_PER_SECOND)

struct program {
    struct program *next;
    lfi_module *module;
    uint64_t billed;
    struct file_id id;
    int64_t changed_at;
    bool is_settled; // it was read long enough after that
};

static bool has_same_bytes(int file, const lfi_module *module) {
    uint8_t bytes[64 * KIB];
    for (size_t done = 0; done < module->file_size;) {
        ssize_t count = pread(file, bytes, sizeof bytes, (off_t)done);
        if (count <= 0 || (size_t)count > module->file_size - done ||
            memcmp(bytes, module->file + done, count) != 0)
            return false;
        done += count;
    }
    return true;
}

static bool drop_unused(struct system *system, size_t kept) {
    bool had_any = false;
    for (struct program **place = &system->programs.list, *program; (program = *place);) {
        bool is_unused = program->module->references == 1 || system->is_over ||
                         program->module == system->sandbox->module;
        if (!is_unused || kept > 0) {
            kept -= is_unused;
            place = &program->next;
            continue;
        }
        *place = program->next;
        allowance_return(&system->sandbox->budget.bytes, program->billed);
        allowance_return(&system->sandbox->budget.descriptors,
                         program->billed ? DESCRIPTORS_PER_MODULE : 0);
        lfi_module_free(program->module);
        free(program);
        had_any = true;
    }
    return had_any;
}

bool programs_shed(struct system *system) {
    return drop_unused(system, 0);
}

static void put_first(struct programs *programs, struct program *program) {
    program->next = programs->list;
    programs->list = program;
}

// Also moves it to the front.
static struct program *find(struct programs *programs, const struct stat *status) {
    for (struct program **place = &programs->list, *program; (program = *place);
         place = &program->next) {
        if (is_same_file(program->id, file_id_of(status)) &&
            program->changed_at == from_timespec(status->st_ctim) &&
            program->module->file_size == (size_t)status->st_size) {
            *place = program->next;
            put_first(programs, program);
            return program;
        }
    }
    return NULL;
}

// Without the lock. `likely` is a module that the file may well hold.
static int read_module(lfi_module *likely, int file, size_t size, uint64_t room,
                       lfi_module **result) {
    if (likely->file_size == size && has_same_bytes(file, likely)) {
        likely->references++;
        *result = likely;
        return 0;
    }
    lfi_error *error = module_from_descriptor(likely->engine, file, room, result);
    if (error) {
        bool is_rejected = lfi_error_get_kind(error) == LFI_ERROR_REJECTED;
        lfi_error_free(error);
        return is_rejected ? -EPERM : -ENOMEM;
    }
    if (!is_library(*result))
        return 0;
    lfi_module_free(*result);
    return -EPERM;
}

// `known` is an entry that is not settled, or NULL. It is in the list, so it could go meanwhile.
static int load(struct task *task, const struct program *known, int file, const struct stat *status,
                struct program *program) {
    lfi_sandbox *sandbox = task->sandbox;
    struct allowance *bytes = &sandbox->budget.bytes;
    lfi_module *likely = known ? known->module : sandbox->module;
    likely->references++;
    // More than any linker's output needs. It is set aside, or others could take it meanwhile.
    uint64_t room = 5 * earlier(status->st_size, SLOT_SIZE) + 4 * MIB;
    if (!allowance_has(bytes, room) ||
        !allowance_has(&sandbox->budget.descriptors, DESCRIPTORS_PER_MODULE))
        slots_shed(sandbox->system);
    if (!allowance_has(bytes, room))
        room = allowance_has(bytes, 0) ? bytes->limit - bytes->used : 0;
    bytes->used += room;
    *program =
        (struct program){.id = file_id_of(status), .changed_at = from_timespec(status->st_ctim)};
    program->is_settled = nanoseconds_on(CLOCK_REALTIME) - program->changed_at > COARSEST_TICK;
    int error = UNLOCKED(task, read_module(likely, file, status->st_size, room, &program->module));
    allowance_return(bytes, room);
    lfi_module_free(likely);
    return error;
}

// Takes over the module. The sandbox's own is the host's to pay for.
static int add(lfi_sandbox *sandbox, struct program loaded) {
    struct budget *budget = &sandbox->budget;
    loaded.billed = loaded.module == sandbox->module ? 0 : module_size(loaded.module);
    uint64_t descriptors = loaded.billed ? DESCRIPTORS_PER_MODULE : 0;
    int error = allowance_has(&budget->descriptors, descriptors) ? 0 : -ENFILE;
    struct program *program = error ? NULL : malloc(sizeof *program);
    if (!program || !allowance_take(&budget->bytes, loaded.billed)) {
        free(program);
        lfi_module_free(loaded.module);
        return error ? error : -ENOMEM;
    }
    budget->descriptors.used += descriptors;
    *program = loaded;
    put_first(&sandbox->system->programs, program);
    return 0;
}

// Leaves the file's entry first in the list.
static int refresh(struct task *task, const struct program *known, int file,
                   const struct stat *status) {
    struct programs *programs = &task->sandbox->system->programs;
    if (programs->is_loading)
        return (int)task_wait_firmly(task, &programs->loaded);
    struct program loaded;
    programs->is_loading = true;
    int error = load(task, known, file, status, &loaded);
    programs->is_loading = false;
    wait_queue_wake(&programs->loaded);
    struct program *program = error ? NULL : find(programs, status);
    if (program && program->module == loaded.module) {
        program->is_settled = loaded.is_settled;
        lfi_module_free(loaded.module);
        return 0;
    }
    if (program) // the file no longer holds it
        program->id = (struct file_id){0};
    return error ? error : add(task->sandbox, loaded);
}

int programs_get(struct task *task, int file, const struct stat *status, lfi_module **result) {
    struct system *system = task->sandbox->system;
    const struct program *known = find(&system->programs, status);
    int error = known && known->is_settled ? 0 : refresh(task, known, file, status);
    if (error)
        return error;
    *result = system->programs.list->module;
    (*result)->references++;
    drop_unused(system, MAX_UNUSED_PROGRAMS);
    return 0;
}
