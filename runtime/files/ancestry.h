// Which directories lie above which, on the host. Grants can overlap there under unrelated guest
// paths, and a file system may have several spellings for a name. So this goes by identity.
#ifndef LFI_ANCESTRY_H
#define LFI_ANCESTRY_H

#include <stdbool.h>
#include <sys/stat.h>

struct file_id {
    dev_t device;
    ino_t inode;
};

static inline struct file_id file_id_of(const struct stat *status) {
    return (struct file_id){status->st_dev, status->st_ino};
}

static inline bool is_same_file(struct file_id a, struct file_id b) {
    return a.device == b.device && a.inode == b.inode;
}

// A directory, and then those above it. It is recorded before a guest can hide any of them by
// taking away the permission to search.
struct ancestry {
    struct file_id *ids;
    unsigned count;
    bool reaches_root;
};

// These set errno if they fail. Free `ids` even then.
bool ancestry_record(struct ancestry *ancestry, int directory);
bool ancestry_copy_ids(struct ancestry *ancestry);

bool ancestry_has(const struct ancestry *ancestry, struct file_id id);
// Whether `inner` might have ancestors at or under `outer` that it has no record of.
bool ancestry_is_unsure(const struct ancestry *inner, const struct ancestry *outer);

// Whether a climb from `directory` gets to `ceiling` without meeting `obstacle`. Each step climbs
// anew, so a rename can make it miss either, but only a rename of a directory under that one.
bool climbs_clear_of(int directory, struct file_id obstacle, struct file_id ceiling);

#endif
