#include "files/guest_path.h"

#include <stdlib.h>
#include <string.h>

size_t path_next_component(const char **rest, const char **component) {
    *component = *rest + strspn(*rest, "/");
    *rest = strchrnul(*component, '/');
    return *rest - *component;
}

int path_next_number(const char **rest) {
    const char *name;
    size_t size = path_next_component(rest, &name);
    if (size == 0 || strspn(name, "0123456789") != size || (size > 1 && name[0] == '0'))
        return -1;
    unsigned long number = strtoul(name, NULL, 10);
    return number > INT_MAX ? -1 : (int)number;
}

bool path_step(char path[PATH_MAX], size_t *length, const char *component, size_t size) {
    if (size == 2 && component[0] == '.' && component[1] == '.') {
        const char *slash = memrchr(path, '/', *length);
        *length = slash ? (size_t)(slash - path) : 0;
    } else if (size != 1 || component[0] != '.') {
        if (*length + 1 + size >= PATH_MAX)
            return false;
        path[(*length)++] = '/';
        memcpy(path + *length, component, size);
        *length += size;
    }
    path[*length] = '\0';
    return true;
}

bool path_normalize(char result[PATH_MAX], const char *base, const char *path) {
    size_t length = path[0] == '/' ? 0 : strlen(base);
    memcpy(result, base, length);
    result[length] = '\0';
    const char *component;
    for (size_t size; (size = path_next_component(&path, &component));)
        if (!path_step(result, &length, component, size))
            return false;
    return true;
}
