// Guest paths as text. A normal path is absolute, and has no empty, "." or ".." component. So that
// joining needs no special case, the root is the empty string.
#ifndef LFI_GUEST_PATH_H
#define LFI_GUEST_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <string.h>

// What follows `directory` in `path`: "" or "/...". NULL unless `path` is at or under `directory`.
// It is inline, and allows final slashes in `directory`, for lfi-run.
static inline const char *path_under(const char *path, const char *directory) {
    size_t length = strlen(directory);
    while (length > 0 && directory[length - 1] == '/')
        length--;
    if (strncmp(path, directory, length) != 0 || (path[length] != '\0' && path[length] != '/'))
        return NULL;
    return path + length;
}

// Finds the first component of *rest, and moves *rest past it. Returns its length, or 0 at the end.
size_t path_next_component(const char **rest, const char **component);

// The same for a component that is a plain decimal number. Returns that, or -1.
int path_next_number(const char **rest);

// Steps from the normal `path` through one component, ".." included. Fails if it grows too long.
bool path_step(char path[PATH_MAX], size_t *length, const char *component, size_t size);

// Joins `path` to the normal `base`, with no regard for symbolic links. Fails if too long.
bool path_normalize(char result[PATH_MAX], const char *base, const char *path);

#endif
