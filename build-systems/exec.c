// lfi-env preloads this library into a build's programs. When one starts a sandboxed program, as
// configure does with ./conftest, it starts lfi-run instead. The options come from lfi-env.
//
// Callers may be in a vfork or a signal handler, so after start-up nothing here allocates.
#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <limits.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// src/runner.rs writes this: the path of lfi-run and its options, each ended by the separator.
#define RUNNER_VARIABLE "LFI_ENV_RUNNER"
#define SEPARATOR '\x1f'

enum { MAX_NOTES_SIZE = 4096 }; // far more than an ordinary program has

static char *runner; // its words, each ended by a zero
static size_t runner_word_count;
static typeof(execve) *real_execve, *real_execvpe;
static typeof(posix_spawn) *real_posix_spawn, *real_posix_spawnp;

// The variable is read now because a program may clear its environment first, as `env -i` does.
__attribute__((constructor)) static void initialise(void) {
    if (real_execve)
        return;
    real_execve = dlsym(RTLD_NEXT, "execve");
    real_execvpe = dlsym(RTLD_NEXT, "execvpe");
    real_posix_spawn = dlsym(RTLD_NEXT, "posix_spawn");
    real_posix_spawnp = dlsym(RTLD_NEXT, "posix_spawnp");
    const char *value = getenv(RUNNER_VARIABLE);
    runner = value && *value ? strdup(value) : NULL;
    for (char *end = runner; end && (end = strchr(end, SEPARATOR)); runner_word_count++)
        *end++ = '\0';
}

static bool read_at(int file, void *buffer, size_t size, uint64_t offset) {
    return pread(file, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool may_hold_lfi_note(int file, const Elf64_Phdr *segment) {
    static const char type_and_name[] = "\1\0\0\0LFI";
    char notes[MAX_NOTES_SIZE];
    size_t size = segment->p_filesz;
    return size > sizeof notes || !read_at(file, notes, size, segment->p_offset) ||
           memmem(notes, size, type_and_name, sizeof type_and_name);
}

static bool may_have_lfi_note(int file) {
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    if (!read_at(file, &header, sizeof header, 0) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 ||
        header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_type != ET_EXEC)
        return false;
    for (size_t i = 0; i < header.e_phnum; i++) {
        if (!read_at(file, &segment, sizeof segment, header.e_phoff + i * sizeof segment))
            return true;
        if (segment.p_type == PT_NOTE && may_hold_lfi_note(file, &segment))
            return true;
    }
    return false;
}

static bool is_executable(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && eaccess(path, X_OK) == 0;
}

// In doubt this says yes: lfi-run refuses what is not sound, and Linux would run it unconfined.
static bool is_sandboxed(const char *path) {
    initialise();
    if (!runner || !is_executable(path))
        return false;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (file < 0) // the host's set-id programs may be unreadable
        return stat(path, &status) != 0 || !(status.st_mode & (S_ISUID | S_ISGID));
    bool answer = may_have_lfi_note(file);
    close(file);
    return answer;
}

// The file that execvp would run for `name`, or "" if there is none.
static const char *search_path(const char *name, char found[PATH_MAX]) {
    if (strchr(name, '/'))
        return name;
    for (const char *entry = getenv("PATH"); entry;) {
        size_t length = strcspn(entry, ":");
        if (length + strlen(name) + sizeof "/" <= PATH_MAX) {
            stpcpy(stpcpy(mempcpy(found, entry, length), length ? "/" : ""), name);
            if (is_executable(found))
                return found;
        }
        entry = entry[length] ? entry + length + 1 : NULL;
    }
    return "";
}

static size_t command_length(char *const arguments[]) {
    size_t count = 0;
    while (arguments && arguments[count])
        count++;
    return runner_word_count + count + 5;
}

// Makes `lfi-run OPTIONS --argv0 NAME -- PATH ARGUMENTS`, in room for command_length() words.
static char **fill_command(char **command, const char *path, char *const arguments[]) {
    char **next = command, *word = runner;
    for (size_t i = 0; i < runner_word_count; i++, word += strlen(word) + 1)
        *next++ = word;
    bool has_name = arguments && arguments[0];
    *next++ = "--argv0";
    *next++ = has_name ? arguments[0] : "";
    *next++ = "--";
    *next++ = (char *)path;
    for (size_t i = 1; has_name && arguments[i]; i++)
        *next++ = arguments[i];
    *next = NULL;
    return command;
}

static int exec_runner(const char *path, char *const argv[], char *const envp[]) {
    char *command[command_length(argv)];
    return real_execve(runner, fill_command(command, path, argv), envp);
}

static int spawn_runner(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                        const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    char *command[command_length(argv)];
    return real_posix_spawn(pid, runner, actions, attrp, fill_command(command, path, argv), envp);
}

// The C library's own calls between these functions cannot be intercepted, so each is replaced.

int execve(const char *path, char *const argv[], char *const envp[]) {
    return is_sandboxed(path) ? exec_runner(path, argv, envp) : real_execve(path, argv, envp);
}

int execvpe(const char *file, char *const argv[], char *const envp[]) {
    char buffer[PATH_MAX];
    const char *path = search_path(file, buffer);
    return is_sandboxed(path) ? exec_runner(path, argv, envp) : real_execvpe(file, argv, envp);
}

int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *file_actions,
                const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    if (is_sandboxed(path))
        return spawn_runner(pid, path, file_actions, attrp, argv, envp);
    return real_posix_spawn(pid, path, file_actions, attrp, argv, envp);
}

int posix_spawnp(pid_t *pid, const char *file, const posix_spawn_file_actions_t *file_actions,
                 const posix_spawnattr_t *attrp, char *const argv[], char *const envp[]) {
    char buffer[PATH_MAX];
    const char *path = search_path(file, buffer);
    if (is_sandboxed(path))
        return spawn_runner(pid, path, file_actions, attrp, argv, envp);
    return real_posix_spawnp(pid, file, file_actions, attrp, argv, envp);
}

int execv(const char *path, char *const argv[]) {
    return execve(path, argv, environ);
}

int execvp(const char *file, char *const argv[]) {
    return execvpe(file, argv, environ);
}

static int exec_list(typeof(execve) *exec, const char *file, const char *first, va_list rest,
                     bool ends_with_environment) {
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, char *))
        count++;
    va_end(counted);
    char *argv[count + 1];
    for (size_t i = 0; i < count; i++, first = va_arg(rest, char *))
        argv[i] = (char *)first;
    argv[count] = NULL;
    return exec(file, argv, ends_with_environment ? va_arg(rest, char **) : environ);
}

#define LIST_FORM(name, file, exec, ends_with_environment)                                         \
    int name(const char *(file), const char *arg, ...) {                                           \
        va_list rest;                                                                              \
        va_start(rest, arg);                                                                       \
        int result = exec_list(exec, file, arg, rest, ends_with_environment);                      \
        va_end(rest);                                                                              \
        return result;                                                                             \
    }

LIST_FORM(execl, path, execve, false)
LIST_FORM(execle, path, execve, true)
LIST_FORM(execlp, file, execvpe, false)
