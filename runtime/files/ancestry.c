#include "files/ancestry.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

// It takes no descriptor, so no limit can change what it finds.
struct climb {
    int directory;
    size_t length; // of `path`
    struct file_id id;
    char path[PATH_MAX];
};

// Moves `id` to the directory itself, and then to each above it, as far as the host can tell.
static bool climb_on(struct climb *climb) {
    struct stat status;
    if (climb->length + sizeof "../" > sizeof climb->path ||
        fstatat(climb->directory, climb->path, &status, AT_EMPTY_PATH) != 0 ||
        (climb->length > 0 && is_same_file(file_id_of(&status), climb->id)))
        return false;
    climb->id = file_id_of(&status);
    climb->length = stpcpy(climb->path + climb->length, "../") - climb->path;
    return true;
}

bool climbs_clear_of(int directory, struct file_id obstacle, struct file_id ceiling) {
    struct climb climb = {.directory = directory};
    while (climb_on(&climb) && !is_same_file(climb.id, obstacle))
        if (is_same_file(climb.id, ceiling))
            return true;
    return false;
}

bool ancestry_record(struct ancestry *ancestry, int directory) {
    *ancestry = (struct ancestry){0};
    struct climb climb = {.directory = directory};
    while (climb_on(&climb)) {
        struct file_id *ids = reallocarray(ancestry->ids, ancestry->count + 1, sizeof *ids);
        if (!ids)
            return false;
        ancestry->ids = ids;
        ids[ancestry->count++] = climb.id;
    }
    if (ancestry->count == 0)
        return false;
    struct stat root;
    ancestry->reaches_root = stat("/", &root) == 0 && is_same_file(file_id_of(&root), climb.id);
    return true;
}

bool ancestry_copy_ids(struct ancestry *ancestry) {
    const struct file_id *ids = ancestry->ids;
    ancestry->ids = malloc(ancestry->count * sizeof *ids);
    return ancestry->ids && memcpy(ancestry->ids, ids, ancestry->count * sizeof *ids);
}

bool ancestry_has(const struct ancestry *ancestry, struct file_id id) {
    for (unsigned i = 0; i < ancestry->count; i++)
        if (is_same_file(ancestry->ids[i], id))
            return true;
    return false;
}

// Those that are missing lie above the last, and so above all that is at or under the last.
bool ancestry_is_unsure(const struct ancestry *inner, const struct ancestry *outer) {
    return !inner->reaches_root && !ancestry_has(outer, inner->ids[inner->count - 1]);
}
