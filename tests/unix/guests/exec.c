// execve, scripts, and what the C library builds on them.
#include "helpers.h"

#include <elf.h>
#include <fenv.h>
#include <sched.h>
#include <spawn.h>

static _Noreturn void print_arguments(void) {
    for (char **argument = command_line; *argument; argument++)
        printf("%s|", *argument);
    exit(0);
}

// In a sandbox this program is also /bin/sh, and knows two commands.
static void act_as_a_shell(void) {
    if (strncmp(command_line[2], "echo ", 5) == 0)
        exit(puts(command_line[2] + 5) < 0);
    exit((int)strtol(command_line[2] + strlen("exit "), NULL, 10));
}

__attribute__((constructor)) static void add_roles(void) {
    add_case("print", print_arguments, false);
    add_case("two  words", print_arguments, false);
    add_case("-c", act_as_a_shell, false);
}

static void check_text(int descriptor, const char *expected) {
    char text[1024] = "";
    fread(text, 1, sizeof text - 1, fdopen(descriptor, "r"));
    check_at(strcmp(text, expected) == 0, __LINE__, text);
}

#define PRINTS(expected, ...)                                                                      \
    do {                                                                                           \
        Pipe output = new_pipe();                                                                  \
        IN_CHILD({                                                                                 \
            dup2(output.writer, STDOUT_FILENO);                                                    \
            SUCCEEDS(__VA_ARGS__);                                                                 \
        });                                                                                        \
        close(output.writer);                                                                      \
        check_text(output.reader, expected);                                                       \
    } while (0)

static void write_program(const char *path, const void *bytes, size_t size) {
    int file = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0700);
    EQUAL(write(file, bytes, size), size);
    close(file);
}

static void write_script(const char *path, const char *text) {
    write_program(path, text, strlen(text));
}

static size_t own_size;

static char *own_bytes(void) {
    int file = open(command_line[0], O_RDONLY);
    own_size = lseek(file, 0, SEEK_END);
    char *bytes = map_private((long)own_size);
    EQUAL(pread(file, bytes, own_size, 0), own_size);
    close(file);
    return bytes;
}

static void make_interpreter(void) {
    unlink("self");
    SUCCEEDS(symlink(command_line[0], "self"));
}

CASE(arguments_arrive) {
    PRINTS("name|print||a b|\xff\n|",
           execl(command_line[0], "name", "print", "", "a b", "\xff\n", NULL));
    PRINTS("|print|", execl("/proc/self/exe", "", "print", NULL));
    PRINTS("x|print|",
           fexecve(open(command_line[0], O_RDONLY), (char *[]){"x", "print", NULL}, environ));
}

ROLE(check_environment) {
    CHECK(!strcmp(environ[0], "A=1") && !strcmp(environ[1], "odd") && !environ[2]);
    BECOME("print");
}

CASE(the_environment_is_replaced) {
    make_interpreter();
    PRINTS("self|print|",
           execle("self", "self", "check_environment", NULL, (char *[]){"A=1", "odd", NULL}));
    PRINTS("self|print|", syscall(SYS_execve, "self", (char *[]){"self", "print", NULL}, NULL));
}

enum { LONG_ARGUMENT = 100000 };

ROLE(count_long_arguments) {
    int count = 0;
    for (char **argument = command_line + 2; *argument; argument++, count++)
        CHECK(strlen(*argument) == LONG_ARGUMENT && is_filled(*argument, 'x', LONG_ARGUMENT));
    _exit(count);
}

CASE(long_arguments) {
    char *arguments[100] = {"name", "count_long_arguments"};
    char *text = memset(map_private(LONG_ARGUMENT + 1), 'x', LONG_ARGUMENT);
    for (size_t i = 2; i < COUNT(arguments) - 1; i++)
        arguments[i] = text;
    FAILS(execv(command_line[0], arguments), E2BIG);
    arguments[12] = NULL;
    ENDS_WITH(10, execv(command_line[0], arguments));
}

static volatile int fresh_word = 1;

ROLE(check_inheritance) {
    struct sigaction action;
    stack_t stack;
    CHECK(fresh_word == 1 && fegetround() == FE_TONEAREST && umask(0) == 027);
    EQUAL(getpid(), strtol(command_line[2], NULL, 10));
    EQUAL(fcntl(20, F_GETFD), 0);
    FAILS(fcntl(21, F_GETFD), EBADF);
    CHECK(sigaction(SIGUSR1, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    CHECK(sigaction(SIGUSR2, NULL, &action) == 0 && action.sa_handler == SIG_IGN);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_DISABLE);
    CHECK(is_blocked(SIGTERM) && is_pending(SIGTERM) && alarm(0) > 0);
    FAILS(syscall(SYS_timer_getoverrun, 0), EINVAL);
    int status;
    CHECK(wait(&status) > 0 && WEXITSTATUS(status) == 5);
}

static void *prepare_and_exec(void *unused) {
    char pid[16];
    timer_t timer;
    snprintf(pid, sizeof pid, "%d", getpid());
    fresh_word = 2;
    umask(027);
    fesetround(FE_UPWARD);
    dup3(STDERR_FILENO, 20, 0);
    dup3(STDERR_FILENO, 21, O_CLOEXEC);
    handle(SIGUSR1, do_nothing, 0);
    handle(SIGUSR2, SIG_IGN, 0);
    use_signal_stack();
    mask(SIG_BLOCK, SIGTERM);
    raise(SIGTERM);
    alarm(1000);
    SUCCEEDS(timer_create(CLOCK_MONOTONIC, NULL, &timer));
    FORK(_exit(5));
    BECOME("check_inheritance", pid);
    return unused;
}

CASE(what_exec_keeps) {
    prepare_and_exec(NULL);
}

CASE(exec_from_a_second_thread) {
    start_thread(spin, NULL);
    start_thread(prepare_and_exec, NULL);
    idle(NULL);
}

ROLE(check_only_thread) {
    EQUAL(gettid(), getpid());
    syscall(SYS_exit, 8);
}

static void *exec_at_once(void *unused) {
    BECOME("check_only_thread");
    return unused;
}

CASE(threads_race_to_exec) {
    for (long round = rounds(24); round > 0; round--) {
        ENDS_WITH(8, {
            for (int i = 0; i < 3; i++) // Linux refuses once an exec has begun
                pthread_create(&(pthread_t){0}, NULL, exec_at_once, NULL);
            if (round % 2)
                pthread_exit(NULL);
            exec_at_once(NULL);
        });
    }
}

CASE(a_failed_exec_changes_nothing) {
    char *arguments[] = {"x", NULL};
    int file = open(".", O_RDONLY | O_CLOEXEC);
    handle(SIGUSR1, do_nothing, 0);
    pthread_t thread = start_thread(idle, NULL);
    write_script("junk", "no magic\n");
    write_script("empty", "");
    write_program("plain", "", 0);
    chmod("plain", 0600);
    FAILS(execv("absent", arguments), ENOENT);
    FAILS(execv("", arguments), ENOENT);
    FAILS(execv("junk/x", arguments), ENOTDIR);
    FAILS(execv(".", arguments), EACCES);
    FAILS(execv("plain", arguments), EACCES);
    FAILS(execv("/dev/null", arguments), EACCES);
    FAILS(execv("junk", arguments), ENOEXEC);
    FAILS(execv("empty", arguments), ENOEXEC);
    FAILS(execv((char *)8, arguments), EFAULT);
    FAILS(execv(command_line[0], (char **)8), EFAULT);
    FAILS(execv(command_line[0], (char *[]){"x", (char *)8, NULL}), EFAULT);
    SUCCEEDS(fcntl(file, F_GETFD));
    raise(SIGUSR1);
    pthread_cancel(thread);
    CHECK(join_thread(thread) == PTHREAD_CANCELED);
}

ROLE(announce_and_idle) {
    send_byte(STDOUT_FILENO);
    idle(NULL);
}

CASE(a_parent_cannot_regroup_a_child_after_exec) {
    Pipe ready = new_pipe();
    pid_t child = FORK({
        dup2(ready.writer, STDOUT_FILENO);
        BECOME("announce_and_idle");
    });
    await_byte(ready.reader);
    FAILS(setpgid(child, child), EACCES);
    kill_and_reap(child);
}

CASE(scripts) {
    make_interpreter();
    write_script("inner", "#!self print\nthe rest");
    PRINTS("self|print|./inner|a|", execl("./inner", "lost", "a", NULL));
    write_script("spaced", "#! \tself \t two  words \t\n");
    PRINTS("self|two  words|spaced|", execl("spaced", "lost", NULL));
    write_script("unended", "#!self print");
    PRINTS("self|print|unended|", execl("unended", "lost", NULL));
    write_script("middle", "#!inner b\n");
    write_script("outer", "#!middle\n");
    PRINTS("self|print|inner|b|middle|outer|c|", execl("outer", "lost", "c", NULL));

    write_script("loop", "#!loop\n");
    FAILS(execl("loop", "x", NULL), ELOOP);
    write_script("bad", "#!absent\n");
    FAILS(execl("bad", "x", NULL), ENOENT);
    write_script("bad", "#! \n");
    FAILS(execl("bad", "x", NULL), ENOEXEC);
    char long_line[5000] = "#!";
    memset(long_line + 2, 'x', sizeof long_line - 2);
    write_program("bad", long_line, sizeof long_line);
    FAILS(execl("bad", "x", NULL), ENOEXEC);
}

SANDBOX_CASE(scripts_from_windows) {
    make_interpreter();
    write_script("crlf", "\xef\xbb\xbf#!self print\r\n");
    PRINTS("self|print|crlf|", execl("crlf", "lost", NULL));
}

static volatile char edition[] = "edition A";

ROLE(give_edition) {
    _exit(edition[8]);
}

static char *find_edition(char *bytes) {
    char text[sizeof edition];
    for (size_t i = 0; i < sizeof text; i++)
        text[i] = edition[i];
    return (char *)memmem(bytes, own_size, text, sizeof text) + 8;
}

// The file keeps its inode, its size and its time of modification.
CASE(a_file_rewritten_between_two_execs) {
    char *bytes = own_bytes(), *letter = find_edition(bytes);
    for (*letter = 'A'; *letter < 'F'; ++*letter) {
        write_program("copy", bytes, own_size);
        SUCCEEDS(utimensat(AT_FDCWD, "copy", (struct timespec[2]){0}, 0));
        ENDS_WITH(*letter, execl("copy", "copy", "give_edition", NULL));
    }
}

static Elf64_Phdr *text_of(char *bytes) {
    Elf64_Phdr *segment = (Elf64_Phdr *)(bytes + ((Elf64_Ehdr *)bytes)->e_phoff);
    while (!(segment->p_flags & PF_X))
        segment++;
    return segment;
}

// On x86-64 it starts with a system call. On ARM64 it ends with a load that has no guard.
static const uint8_t forbidden[] = {0x0f, 0x05, 0x40, 0xf9, 0x20, 0x00, 0x40, 0xf9};

static void spoil_text(char *bytes) {
    memcpy(bytes + text_of(bytes)->p_offset, forbidden, 8);
}

SANDBOX_CASE(only_verified_programs_run) {
    char *bytes = own_bytes();
    write_program("copy", bytes, own_size);
    ENDS_WITH('A', execl("copy", "copy", "give_edition", NULL));
    spoil_text(bytes);
    write_program("copy", bytes, own_size);
    FAILS(execl("copy", "copy", "give_edition", NULL), EPERM);
    write_script("indirect", "#!copy give_edition\n");
    FAILS(execl("indirect", "x", NULL), EPERM);

    bytes = own_bytes();
    write_program("copy", bytes, own_size / 4);
    FAILS(execl("copy", "copy", "give_edition", NULL), EPERM);
    ((Elf64_Ehdr *)bytes)->e_machine ^= EM_X86_64 ^ EM_AARCH64;
    write_program("copy", bytes, own_size);
    FAILS(execl("copy", "copy", "give_edition", NULL), EPERM);
    FAILS(execl("library.lfi", "x", NULL), EPERM);
}

static char *raced_file;

static void *spoil_and_mend(void *good) {
    for (size_t offset = text_of(good)->p_offset;; sched_yield()) {
        spoil_text(raced_file);
        sched_yield();
        memcpy(raced_file + offset, (char *)good + offset, 8);
    }
}

ROLE(check_own_text) {
    char *bytes = own_bytes();
    nap();
    _exit(memcmp((char *)text_of(bytes)->p_vaddr, forbidden, 8) == 0);
}

SANDBOX_CASE(what_runs_is_what_was_verified) {
    char *bytes = own_bytes();
    write_program("raced", bytes, own_size);
    raced_file = mmap(NULL, own_size, RW, MAP_SHARED, open("raced", O_RDWR), 0);
    start_thread(spoil_and_mend, bytes);
    for (long round = rounds(40); round > 0; round--)
        IN_CHILD(FAILS(execl("raced", command_line[0], "check_own_text", NULL), EPERM));
}

ROLE(check_spawn_attributes) {
    CHECK(getpgrp() == getpid() && is_blocked(SIGUSR1));
    print_arguments();
}

CASE(spawning) {
    Pipe output = new_pipe();
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output.writer, STDOUT_FILENO);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK);
    sigset_t blocked = set_of(SIGUSR1);
    posix_spawnattr_setsigmask(&attributes, &blocked);
    char *arguments[] = {"x", "check_spawn_attributes", NULL};
    pid_t child;
    EQUAL(posix_spawn(&child, command_line[0], &actions, &attributes, arguments, environ), 0);
    EQUAL(reap(child), 0);
    close(output.writer);
    check_text(output.reader, "x|check_spawn_attributes|");
    EQUAL(posix_spawn(&child, "absent", NULL, NULL, arguments, environ), ENOENT);
    FAILS(wait(NULL), ECHILD);
}

// NOLINTBEGIN(cert-env33-c)
static void *use_the_shell(void *unused) {
    for (int round = 0; round < 4; round++) {
        EQUAL(system("exit 3"), 3 << 8);
        char line[16];
        FILE *output = popen("echo hello", "r");
        CHECK(output && fgets(line, sizeof line, output) && strcmp(line, "hello\n") == 0);
        EQUAL(pclose(output), 0);
    }
    return unused;
}
// NOLINTEND(cert-env33-c)

CASE(system_and_popen) {
    use_the_shell(NULL);
    pthread_t thread = start_thread(use_the_shell, NULL);
    use_the_shell(NULL);
    join_thread(thread);
}
