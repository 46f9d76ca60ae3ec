#include "files/namespace.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "files/devices.h"
#include "files/guest_path.h"
#include "files/proc.h"

struct open_how how_to_open_beneath(int flags, mode_t mode) {
    return (struct open_how){.flags = flags | O_CLOEXEC | (flags & O_PATH ? 0 : O_NOCTTY),
                             .mode = flags & O_CREAT ? mode : 0,
                             .resolve = RESOLVE_BENEATH | RESOLVE_NO_SYMLINKS};
}

static int open_path(int directory, const char *path, int flags, int resolve) {
    struct open_how how = how_to_open_beneath(O_PATH | flags, 0);
    how.resolve |= resolve;
    int descriptor = (int)syscall(SYS_openat2, directory, path, &how, sizeof how);
    return descriptor < 0 ? -errno : descriptor;
}

int open_path_beneath(int directory, const char *path, int flags) {
    return open_path(directory, path, flags, 0);
}

int open_directory_in_mount(int directory, const char *path) {
    return open_path(directory, path, O_DIRECTORY, RESOLVE_NO_XDEV);
}

bool is_on_procfs(int descriptor) {
    struct statfs file_system;
    return fstatfs(descriptor, &file_system) != 0 || file_system.f_type == PROC_SUPER_MAGIC;
}

static lfi_error *set_directories(struct namespace *files, const char *path) {
    char *first = strdup(path), *working = strdup(path);
    if (!first || !working) {
        free(first);
        free(working);
        return error_out_of_memory();
    }
    free(files->first_directory);
    free(files->working_directory);
    files->first_directory = first;
    files->working_directory = working;
    return NULL;
}

static bool borrow(struct namespace *files, const struct namespace *source,
                   const char *first_directory) {
    *files = (struct namespace){.first_directory = strdup(first_directory),
                                .working_directory = strdup(source->working_directory),
                                .first_umask = source->umask,
                                .umask = source->umask};
    if (source->grant_count > 0) {
        size_t size = source->grant_count * sizeof *source->grants;
        files->grants = malloc(size);
        if (!files->grants)
            return false;
        memcpy(files->grants, source->grants, size);
        files->borrowed_count = files->grant_count = source->grant_count;
    }
    return files->first_directory && files->working_directory;
}

lfi_error *namespace_borrow(struct namespace *files, const struct namespace *source) {
    return borrow(files, source, source->working_directory) ? NULL : error_out_of_memory();
}

bool namespace_fork(struct namespace *copy, const struct namespace *source) {
    return borrow(copy, source, source->first_directory);
}

lfi_error *namespace_copy(struct namespace *files, const struct namespace *source) {
    lfi_error *error = namespace_borrow(files, source);
    while (!error && files->borrowed_count > 0) {
        struct grant *grant = &files->grants[--files->borrowed_count];
        grant->path = strdup(grant->path);
        grant->directory = fcntl(grant->directory, F_DUPFD_CLOEXEC, 0);
        if (!ancestry_copy_ids(&grant->ancestry) || !grant->path || grant->directory < 0)
            error = error_from_errno(LFI_ERROR_HOST, "copy a grant");
    }
    return error;
}

lfi_error *namespace_rewind(struct namespace *files) {
    files->umask = files->first_umask;
    return strcmp(files->working_directory, files->first_directory) == 0
               ? NULL
               : set_directories(files, files->first_directory);
}

lfi_error *namespace_return_to(struct namespace *files, const struct namespace *source) {
    if (files->grant_count == source->grant_count && files->first_umask == source->umask &&
        strcmp(files->first_directory, source->working_directory) == 0)
        return namespace_rewind(files);
    namespace_destroy(files);
    return namespace_borrow(files, source);
}

void namespace_destroy(struct namespace *files) {
    for (size_t i = files->borrowed_count; i < files->grant_count; i++) {
        close(files->grants[i].directory);
        free(files->grants[i].path);
        free(files->grants[i].ancestry.ids);
    }
    free(files->grants);
    free(files->first_directory);
    free(files->working_directory);
    *files = (struct namespace){0};
}

static lfi_error *normalize_option(const struct namespace *files, const char *guest_path,
                                   char result[PATH_MAX]) {
    if (guest_path[0] == '\0' || !path_normalize(result, files->first_directory, guest_path))
        return error_new(LFI_ERROR_USAGE, "the guest path is empty or too long");
    return NULL;
}

lfi_error *namespace_start_in(struct namespace *files, const char *guest_path) {
    char path[PATH_MAX];
    lfi_error *error = normalize_option(files, guest_path, path);
    return error ? error : set_directories(files, path);
}

static lfi_error *add_grant(struct namespace *files, int directory, const char *path,
                            bool is_writable) {
    struct stat status;
    if (fstat(directory, &status) != 0)
        return error_from_errno(LFI_ERROR_HOST, "examine the directory");
    if (is_on_procfs(directory))
        return error_new(LFI_ERROR_USAGE, "procfs cannot be granted: it exposes the host's memory");
    int probe = open_path_beneath(directory, ".", 0);
    if (probe == -ENOSYS || probe == -EPERM)
        return error_new(LFI_ERROR_HOST,
                         "grants need the openat2 system call, of Linux 5.6 and QEMU 9.2");
    if (probe >= 0)
        close(probe);

    struct grant *grants = reallocarray(files->grants, files->grant_count + 1, sizeof *grants);
    if (!grants)
        return error_out_of_memory();
    files->grants = grants;
    struct grant grant = {strdup(path), directory, is_writable, file_id_of(&status), {0}};
    if (grant.path && ancestry_record(&grant.ancestry, directory)) {
        grants[files->grant_count++] = grant;
        return NULL;
    }
    lfi_error *error = error_from_errno(LFI_ERROR_HOST, "record the grant");
    free(grant.path);
    free(grant.ancestry.ids);
    return error;
}

// A script that grants the directories of its input and its output may well name one twice.
static lfi_error *check_repeated_grant(const struct grant *earlier, const char *host_path,
                                       bool is_writable) {
    struct stat status;
    if (stat(host_path, &status) != 0 || !is_same_file(file_id_of(&status), earlier->id))
        return error_new(LFI_ERROR_USAGE, "another grant has the same guest path");
    if (is_writable != earlier->is_writable)
        return error_new(LFI_ERROR_USAGE, "the directory is granted both read-only and writable");
    return NULL;
}

lfi_error *namespace_grant(struct namespace *files, const char *host_path, const char *guest_path,
                           bool is_writable) {
    char path[PATH_MAX];
    lfi_error *error = normalize_option(files, guest_path, path);
    if (error)
        return error;
    const struct grant *outer = namespace_find_grant(files, path);
    if (outer && strcmp(outer->path, path) == 0)
        return check_repeated_grant(outer, host_path, is_writable);

    int directory = open(host_path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return error_from_errno(errno == ENOENT ? LFI_ERROR_NOT_FOUND : LFI_ERROR_HOST,
                                "open the directory");
    error = add_grant(files, directory, path, is_writable);
    if (error)
        close(directory);
    return error;
}

const struct grant *namespace_find_grant(const struct namespace *files, const char *path) {
    const struct grant *innermost = NULL;
    for (size_t i = 0; i < files->grant_count; i++) {
        const struct grant *grant = &files->grants[i];
        if (path_under(path, grant->path) &&
            (!innermost || path_under(grant->path, innermost->path)))
            innermost = grant;
    }
    return innermost;
}

bool namespace_leads_to_grant(const struct namespace *files, const char *path) {
    for (size_t i = 0; i < files->grant_count; i++)
        if (path_under(files->grants[i].path, path))
            return true;
    return false;
}

// What virtual directories lead to: the grants, the first directory, /proc, the devices, and NULL.
static const char *destination(const struct namespace *files, size_t index) {
    if (index < files->grant_count)
        return files->grants[index].path;
    index -= files->grant_count;
    if (index < 2)
        return index == 0 ? files->first_directory : PROC_DIRECTORY;
    return devices_path(index - 2);
}

static size_t entry_towards(const struct namespace *files, const char *directory, size_t index,
                            const char **name) {
    const char *rest = path_under(destination(files, index), directory);
    return rest ? path_next_component(&rest, name) : 0;
}

size_t namespace_virtual_entry(const struct namespace *files, const char *directory, size_t index,
                               const char **name) {
    *name = "..";
    if (index < 2)
        return index + 1; // "." and ".."
    size_t position = 2;
    for (size_t i = 0; destination(files, i); i++) {
        size_t size = entry_towards(files, directory, i, name);
        bool is_new = size > 0;
        const char *other = "";
        for (size_t j = 0; is_new && j < i; j++)
            is_new = entry_towards(files, directory, j, &other) != size ||
                     memcmp(other, *name, size) != 0;
        if (is_new && position++ == index)
            return size;
    }
    return 0;
}

void namespace_virtual_status(const char *directory, struct stat *status) {
    // Tree walkers take two directories with one inode number for a loop, so hash the path
    // (FNV-1a).
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *byte = directory; *byte; byte++)
        hash = (hash ^ (uint8_t)*byte) * 0x100000001b3;
    memset(status, 0, sizeof *status);
    status->st_ino = hash;
    status->st_mode = S_IFDIR | 0555;
    status->st_nlink = 1;
    status->st_blksize = getpagesize();
}
