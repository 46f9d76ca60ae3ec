#include "emulator.h"

#include <elf.h>
#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "installation.h"
#include "report.h"
#include "tools.h"

#ifdef __aarch64__
enum { HOST_IS_ARM64 = true };
#else
enum { HOST_IS_ARM64 = false };
#endif

static bool is_for_arm64(const char *program) {
    Elf64_Ehdr header;
    int file = open(program, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (file < 0)
        return false;
    bool is_whole = pread(file, &header, sizeof header, 0) == sizeof header;
    close(file);
    return is_whole && memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
           header.e_machine == EM_AARCH64;
}

// QEMU takes options from these variables: to load a plugin, say, or to wait for a debugger.
static void drop_qemu_variables(const struct options *options, struct words *command) {
    char **kept = environ;
    for (char **variable = environ; *variable; variable++) {
        if (strncmp(*variable, "QEMU_", strlen("QEMU_")) != 0)
            *kept++ = *variable;
        else if (options->inherits_environment)
            WORDS_ADD(command, "--env", *variable);
    }
    *kept = NULL;
}

void emulate_if_foreign(const struct options *options, const char *const *arguments) {
    const char *program = options->program;
    if (HOST_IS_ARM64 || !is_for_arm64(program))
        return;
    char *runtime = needed_file("lib/lfi/aarch64/lfi-run");
    char *qemu = needed_file("lib/lfi/aarch64/qemu");
    if (access(runtime, X_OK) != 0)
        fail(STATUS_FAILED, "%s: an ARM64 program needs %s: %s (`make arm64` builds it)", program,
             runtime, strerror(errno));

    // Without -L, QEMU would look for each absolute path under a directory of its own first.
    struct words command = {0};
    WORDS_ADD(&command, access(qemu, F_OK) == 0 ? qemu : "qemu-aarch64", "-L", "/", "--", runtime);
    drop_qemu_variables(options, &command);
    if (options->wants_gdb)
        become_gdb(options, command, true);
    if (options->wants_perf_map)
        report("--perf-map: %s runs under QEMU, so perf will see only QEMU's own code", program);
    words_add_all(&command, arguments);
    execvp(command.list[0], (char *const *)command.list);
    fail(STATUS_FAILED, "%s: an ARM64 program needs QEMU: %s: %s (install the package qemu-user)",
         program, command.list[0], strerror(errno));
}
