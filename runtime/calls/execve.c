// A process's next program gets a slot of its own, so a failure leaves the old one as it was.
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "calls/calls.h"
#include "calls/futex.h"
#include "calls/script.h"
#include "files/program_file.h"
#include "initial_stack.h"
#include "process/ids.h"
#include "process/life.h"
#include "process/scheduler.h"
#include "process/slots.h"

enum { MAX_SCRIPTS = 5 }; // each the interpreter of the last, as on Linux

struct request {
    int directory;
    int flags;
    char path[PATH_MAX];
    char name[PATH_MAX + 32]; // by which an interpreter can open it
    char program[PATH_MAX];   // as command.path, or empty
    struct script_line scripts[MAX_SCRIPTS + 1];
    size_t script_count;
};

// A program that waits for the process's other tasks to end.
struct launch {
    struct address_space *memory;
    uint32_t stack_pointer;
    struct command command;
    char name[sizeof((struct task *)0)->name];
};

// Finding the program -----------------------------------------------------------------------------

// Sets `*module`, or else reads a script's line.
static int examine(struct task *task, struct request *request, int file, const struct stat *status,
                   lfi_module **module) {
    struct script_line *line = &request->scripts[request->script_count];
    memset(line->text, 0, sizeof line->text);
    if (UNLOCKED(task, pread(file, line->text, MAX_SCRIPT_LINE, 0)) < 0)
        return -errno;
    if (memcmp(line->text, ELFMAG, SELFMAG) == 0)
        return programs_get(task, file, status, module);
    if (!script_line_parse(line))
        return -ENOEXEC;
    return ++request->script_count > MAX_SCRIPTS ? -ELOOP : 0;
}

static int find_program(struct task *task, struct request *request, lfi_module **module) {
    *module = NULL;
    while (!*module) {
        size_t count = request->script_count;
        const char *path = count ? request->scripts[count - 1].interpreter : request->path;
        if (strcmp(path, "/proc/self/exe") == 0) {
            *module = task->memory->module;
            (*module)->references++;
            const char *program = task->process->command.path;
            snprintf(request->program, sizeof request->program, "%s", program ? program : "");
            return 0;
        }
        struct stat status;
        int file = open_program(task, count ? AT_FDCWD : request->directory, path,
                                count ? 0 : request->flags, &status, request->program);
        if (file < 0)
            return file;
        int error = examine(task, request, file, &status, module);
        close(file);
        if (error == -EPERM)
            refusals_note(&task->sandbox->refusals, path, LFI_REFUSED_PROGRAM, 0);
        if (error)
            return error;
    }
    return 0;
}

// Its arguments -----------------------------------------------------------------------------------

// Two lists, each ending with NULL, and their bytes. Only the pages that they reach take memory.
struct strings {
    const char *list[MAX_INITIAL_SIZE / sizeof(char *) + 2 * (MAX_SCRIPTS + 1)];
    char bytes[MAX_INITIAL_SIZE];
};

struct cursor {
    struct strings *strings;
    size_t count, size;
};

static int read_list(struct task *task, struct cursor *cursor, lfi_ptr list, bool skips_first) {
    for (lfi_ptr string; list.bits; list.bits += sizeof string) {
        if (guest_read(task, &string, list, sizeof string) != 0)
            return -EFAULT;
        if (!string.bits)
            break;
        if (skips_first) {
            skips_first = false;
            continue;
        }
        size_t used = cursor->size + cursor->count * sizeof string;
        char *bytes = cursor->strings->bytes + cursor->size;
        int error = used < MAX_INITIAL_SIZE
                        ? guest_read_string(task, bytes, string, MAX_INITIAL_SIZE - used)
                        : -E2BIG;
        if (error)
            return error == -EFAULT ? error : -E2BIG;
        cursor->strings->list[cursor->count++] = bytes;
        cursor->size += strlen(bytes) + 1;
    }
    return 0;
}

static int read_strings(struct task *task, const struct request *request,
                        const call_argument *lists, struct strings *strings,
                        const char *const **environment) {
    struct cursor cursor = {strings, 0, 0};
    for (size_t i = request->script_count; i-- > 0;) {
        strings->list[cursor.count++] = request->scripts[i].interpreter;
        if (request->scripts[i].argument)
            strings->list[cursor.count++] = request->scripts[i].argument;
    }
    if (request->script_count)
        strings->list[cursor.count++] = request->name;
    int error = read_list(task, &cursor, lists[0].pointer, request->script_count > 0);
    if (cursor.count == 0)
        strings->list[cursor.count++] = "";
    strings->list[cursor.count++] = NULL;
    *environment = &strings->list[cursor.count];
    if (!error)
        error = read_list(task, &cursor, lists[1].pointer, false);
    strings->list[cursor.count] = NULL;
    return error;
}

// It keeps the lock, so one buffer serves the whole run.
static int prepare(struct task *task, const struct request *request, lfi_module *module,
                   const call_argument *lists, struct launch *launch) {
    struct system *system = task->sandbox->system;
    if (!system->strings)
        system->strings = malloc(sizeof *system->strings);
    if (!system->strings)
        return -ENOMEM;
    const char *const *arguments = system->strings->list, *const * environment;
    int error = read_strings(task, request, lists, system->strings, &environment);
    if (!error)
        error = slots_take_fresh(task, module, &launch->memory);
    if (error)
        return error;
    lfi_error *failure =
        initial_stack_build(launch->memory, arguments, environment, &launch->stack_pointer);
    if (failure)
        error = lfi_error_get_kind(failure) == LFI_ERROR_USAGE ? -E2BIG : -ENOMEM;
    lfi_error_free(failure);
    launch->command = command_new(request->program[0] ? request->program : NULL, arguments);
    strncpy(launch->name, basename(request->name), sizeof launch->name - 1);
    return error;
}

// Switching to it ---------------------------------------------------------------------------------

static void drop_launch(struct task *task) {
    struct launch *launch = task->call.state;
    if (launch->memory)
        slots_discard(launch->memory);
    command_destroy(&launch->command);
    free(launch);
}

static long launch_when_alone(struct task *task) {
    struct process *process = task->process;
    if (task->is_dying || !is_only_task(task))
        return task_wait_firmly(task, &process->changes);
    struct launch *launch = task->call.state;
    struct address_space *old = task->memory;
    futexes_release(task);
    descriptors_close_on_exec(&process->descriptors);
    process_forget_program(process);
    process->has_executed = true;
    process->exit_signal = SIGCHLD;
    process_set_command(task, launch->command, launch->name);
    task_set_id(task, process->id);
    task->signals.stack = (struct signal_stack){0};
    task->needs_attention = true;

    task->memory = launch->memory;
    task->memory->users = 1;
    arch_park(&task->cpu);
    arch_init(&task->cpu, task->memory);
    arch_start(&task->cpu, task->memory->module->program.entry, launch->stack_pointer);
    *launch = (struct launch){0};
    process_release_parent(process);
    slots_release(task->worker, old);
    return CALL_SETS_REGISTERS;
}

static int read_request(struct task *task, const call_argument *arg, struct request *request) {
    request->directory = arg[0].integer;
    request->flags = arg[4].integer;
    request->script_count = 0;
    if (request->flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return -EINVAL;
    int error = guest_read_string(task, request->path, arg[1].pointer, sizeof request->path);
    if (error)
        return error;
    if (request->directory == AT_FDCWD || request->path[0] == '/')
        snprintf(request->name, sizeof request->name, "%s", request->path);
    else
        snprintf(request->name, sizeof request->name, "/dev/fd/%d%s%s", request->directory,
                 request->path[0] ? "/" : "", request->path);
    return 0;
}

DEFINE_CALL(execveat) {
    if (task->call.state)
        return launch_when_alone(task);
    struct request request;
    lfi_module *module;
    int error = read_request(task, arg, &request);
    if (!error)
        error = find_program(task, &request, &module);
    if (error)
        return error;
    struct launch *launch = task->call.state = calloc(1, sizeof *launch);
    task->call.clean_up = launch ? drop_launch : NULL;
    error = launch ? prepare(task, &request, module, &arg[2], launch) : -ENOMEM;
    lfi_module_free(module);
    if (error || task->is_dying) // another thread was first
        return error ? error : -EINTR;
    FOR_EACH (struct task, other, &task->process->tasks, in_process) {
        if (other != task) {
            other->is_dying = true;
            task_alert(other);
        }
    }
    return launch_when_alone(task);
}

DEFINE_CALL(execve) {
    return FORWARD(execveat, {.integer = AT_FDCWD}, arg[0], arg[1], arg[2]);
}
