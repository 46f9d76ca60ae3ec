#include "installation.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "report.h"

// This program is PREFIX/bin/lfi-run, or the one for QEMU.
char *installed_file(const char *name) {
    static const char emulated[] = "/lib/lfi/aarch64/lfi-run";
    char *prefix = realpath("/proc/self/exe", NULL), *path;
    if (!prefix)
        return NULL;
    size_t length = strlen(prefix), tail = strlen(emulated);
    int levels = length >= tail && strcmp(prefix + length - tail, emulated) == 0 ? 4 : 2;
    while (levels-- > 0 && strchr(prefix, '/'))
        *strrchr(prefix, '/') = '\0';
    if (asprintf(&path, "%s/%s", prefix, name) < 0)
        path = NULL;
    free(prefix);
    return path;
}

char *needed_file(const char *name) {
    char *path = installed_file(name);
    if (!path)
        fail(STATUS_FAILED, "cannot find %s from /proc/self/exe: %s", name, strerror(errno));
    return path;
}
