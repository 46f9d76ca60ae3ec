#include "process/programs.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/scheduler.h"
#include "process/slots.h"

enum { MAX_UNUSED_PROGRAMS = 32 };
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
        if (!is_unused || (kept && kept--)) {
            place = &program->next;
            continue;
        }
        *place = program->next;
        allowance_return(&system->sandbox->budget.bytes, program->billed);
        lfi_module_free(program->module);
        free(program);
        had_any = true;
    }
    return had_any;
}

bool programs_shed(struct system *system) {
    return drop_unused(system, 0);
}

// Takes the entry for that file out of the list.
static struct program *take(struct programs *programs, const struct stat *status) {
    for (struct program **place = &programs->list, *program; (program = *place);
         place = &program->next) {
        if (is_same_file(program->id, file_id_of(status)) &&
            program->changed_at == from_timespec(status->st_ctim) &&
            program->module->file_size == (size_t)status->st_size) {
            *place = program->next;
            return program;
        }
    }
    return NULL;
}

static void put_first(struct programs *programs, struct program *program) {
    program->next = programs->list;
    programs->list = program;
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
    lfi_error_kind kind = error ? lfi_error_get_kind(error) : 0;
    lfi_error_free(error);
    if (error)
        return kind == LFI_ERROR_REJECTED ? -EPERM : -ENOMEM;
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
    if (!allowance_has(bytes, 4 * (uint64_t)status->st_size))
        slots_shed(sandbox->system);
    uint64_t room = allowance_has(bytes, 0) ? bytes->limit - bytes->used : 0;
    *program =
        (struct program){.id = file_id_of(status), .changed_at = from_timespec(status->st_ctim)};
    program->is_settled = nanoseconds_on(CLOCK_REALTIME) - program->changed_at > COARSEST_TICK;
    int error = UNLOCKED(task, read_module(likely, file, status->st_size, room, &program->module));
    lfi_module_free(likely);
    return error;
}

int programs_get(struct task *task, int file, const struct stat *status, lfi_module **result) {
    lfi_sandbox *sandbox = task->sandbox;
    struct programs *programs = &sandbox->system->programs;
    struct program *program = take(programs, status);
    if (program)
        put_first(programs, program);
    if (!program || !program->is_settled) {
        if (programs->is_loading)
            return (int)task_wait_firmly(task, &programs->loaded);
        struct program loaded;
        programs->is_loading = true;
        int error = load(task, program, file, status, &loaded);
        programs->is_loading = false;
        wait_queue_wake(&programs->loaded);
        if (error)
            return error;
        // The same module keeps its entry. One that the file no longer holds is never found again.
        if ((program = take(programs, status)) && program->module != loaded.module) {
            program->id = (struct file_id){0};
            put_first(programs, program);
            program = NULL;
        }
        if (program) {
            program->is_settled = loaded.is_settled;
            lfi_module_free(loaded.module);
        } else {
            loaded.billed = loaded.module == sandbox->module ? 0 : module_size(loaded.module);
            program = malloc(sizeof *program);
            if (!program || !allowance_take(&sandbox->budget.bytes, loaded.billed)) {
                free(program);
                lfi_module_free(loaded.module);
                return -ENOMEM;
            }
            *program = loaded;
        }
        put_first(programs, program);
    }
    *result = program->module;
    program->module->references++;
    drop_unused(sandbox->system, MAX_UNUSED_PROGRAMS);
    return 0;
}
