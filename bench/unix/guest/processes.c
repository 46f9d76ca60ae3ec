// Starting a process, and waiting for its end.
#include "guest.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

static volatile char *memory;

static void reap(pid_t child) {
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
}

static void write_each_page(void) {
    for (long offset = 0; offset < parameter; offset += PAGE)
        memory[offset] = 1;
}

static void dirty_memory(void) {
    if (parameter)
        memory = map_memory(parameter, MAP_PRIVATE);
    write_each_page();
}

static void check_last_page(void) {
    CHECK(!parameter || memory[parameter - PAGE] == 1);
}

static void execute(void) {
    CHECK(execve(program, (char *[]){program, NULL}, (char *[]){NULL}) == 0);
}

static void fork_children(long count, void (*in_child)(void)) {
    for (long i = 0; i < count; i++) {
        pid_t child = fork();
        if (child == 0) {
            in_child();
            _exit(0);
        }
        reap(child);
    }
}

static void fork_and_exit(long count) {
    fork_children(count, check_last_page);
}

static void fork_and_write(long count) {
    fork_children(count, write_each_page);
}

static void fork_and_execute(long count) {
    fork_children(count, execute);
}

static void spawn(long count) {
    for (long i = 0; i < count; i++) {
        pid_t child;
        char *arguments[] = {program, NULL};
        CHECK(posix_spawn(&child, program, NULL, NULL, arguments, (char *[]){NULL}) == 0);
        reap(child);
    }
}

const struct workload process_workloads[] = {
    {"fork", dirty_memory, .run = fork_and_exit},
    {"fork-write", dirty_memory, .run = fork_and_write},
    {"exec", .run = fork_and_execute},
    {"spawn", .run = spawn},
    {0},
};
