// The guest's view of the file system: an empty root, with granted directories mounted in it. The
// directories that lead to a grant or to files/devices.h are virtual: they hold nothing else, and
// cannot be changed. All paths here are normal guest paths.
#ifndef LFI_NAMESPACE_H
#define LFI_NAMESPACE_H

#include <linux/openat2.h>
#include <stdbool.h>
#include <sys/stat.h>

#include "files/ancestry.h"
#include "lfi.h"

struct grant {
    char *path;
    int directory; // O_PATH
    bool is_writable;
    struct file_id id;
    struct ancestry ancestry; // when it was granted
};

// The grants and the first directory do not change during a call, so they need no lock.
struct namespace {
    struct grant *grants;
    size_t grant_count;
    size_t borrowed_count; // the first few grants are a snapshot's or the first process's
    char *first_directory; // exists, if only as a virtual one
    char *working_directory;
    mode_t first_umask;
    mode_t umask;
};

static inline bool is_set_id(mode_t mode) {
    return mode & (S_ISUID | S_ISGID);
}

static inline bool is_device(const struct stat *status) {
    return S_ISCHR(status->st_mode) || S_ISBLK(status->st_mode);
}

// Each starts `files` where `source` is now. Destroy it even after a failure.
lfi_error *namespace_borrow(struct namespace *files, const struct namespace *source);
lfi_error *namespace_copy(struct namespace *files, const struct namespace *source);
// For fork. The first process's grants must outlast `copy`. Destroy it even after a failure.
bool namespace_fork(struct namespace *copy, const struct namespace *source);
// Undoes the host's changes too, in one that was borrowed from `source`.
lfi_error *namespace_return_to(struct namespace *files, const struct namespace *source);
// Undoes the guest's changes.
lfi_error *namespace_rewind(struct namespace *files);
void namespace_destroy(struct namespace *files);
lfi_error *namespace_start_in(struct namespace *files, const char *guest_path);
lfi_error *namespace_grant(struct namespace *files, const char *host_path, const char *guest_path,
                           bool is_writable);

// The innermost grant that holds `path`, or NULL.
const struct grant *namespace_find_grant(const struct namespace *files, const char *path);
bool namespace_leads_to_grant(const struct namespace *files, const char *path);

// Finds entry `index` of a virtual directory. Returns the length of its name, or 0 past the last.
size_t namespace_virtual_entry(const struct namespace *files, const char *directory, size_t index,
                               const char **name);
void namespace_virtual_status(const char *directory, struct stat *status);

// The one way to open anything in a grant: openat2 with this follows no symbolic link, and cannot
// leave its directory.
struct open_how how_to_open_beneath(int flags, mode_t mode);
// Opens that way, with O_PATH. Returns a host descriptor or a negated errno.
int open_path_beneath(int directory, const char *path, int flags);
// The same for a directory, but it gives -EXDEV on meeting a mount point.
int open_directory_in_mount(int directory, const char *path);

// Through procfs a guest could read and write the host's memory. True also if there is no telling.
bool is_on_procfs(int descriptor);

// If so, there is no need to ask is_on_procfs: no grant is on procfs, and a grant's descriptor
// keeps its device number from being given to another file system.
static inline bool is_on_device_of(const struct grant *grant, const struct stat *status) {
    return status->st_dev == grant->id.device;
}

#endif
