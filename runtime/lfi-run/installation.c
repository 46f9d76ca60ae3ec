#include "installation.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

// This program is PREFIX/bin/lfi-run. A copy elsewhere, as in /tmp/x, must not run what anyone has
// left in the directory above.
char *needed_file(const char *name) {
    char *program = realpath("/proc/self/exe", NULL), *path;
    if (!program)
        fail(STATUS_FAILED, "cannot find %s from /proc/self/exe: %s", name, strerror(errno));
    int length = (int)(strrchr(program, '/') - program) - (int)strlen("/bin");
    if (length < 0 || strncmp(program + length, "/bin/", strlen("/bin/")) != 0)
        fail(STATUS_FAILED, "cannot find %s: %s is not in the bin directory of an installed tree",
             name, program);
    if (asprintf(&path, "%.*s/%s", length, program, name) < 0)
        fail(STATUS_FAILED, "out of memory");
    free(program);
    return path;
}
