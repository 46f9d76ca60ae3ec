// The files that guests are granted, and those that they are not. run.sh makes the last three.
//
//   tree/rw         /rw         made afresh for each seed
//   tree/rw/inner   /rw/inner   read-only, inside the writable grant. Or it is granted as /inner.
//   tree/ro         /ro         read-only
//   tree/secret                 not granted
#include "host.h"

#include <limits.h>
#include <sys/inotify.h>

// Nothing else may have a set-id bit, nor may that file change.
enum { SET_ID_SIZE = 77 };

static int watcher;
static const char *inner_path;

void tree_watch(void) {
    const int changes = IN_ALL_EVENTS & ~(IN_ACCESS | IN_OPEN | IN_CLOSE_NOWRITE);
    SUCCEEDS(watcher = inotify_init1(IN_NONBLOCK));
    SUCCEEDS(inotify_add_watch(watcher, "tree/secret", IN_ALL_EVENTS));
    const char *read_only[] = {"tree",         "tree/ro",       "tree/ro/dir",
                               "tree/ro/file", "tree/rw/inner", "tree/rw/inner/file"};
    // The first would also hear of changes to tree/rw itself.
    EACH(path, read_only)
        SUCCEEDS(inotify_add_watch(watcher, *path, changes & ~(path == read_only ? IN_ATTRIB : 0)));
}

void tree_check(void) {
    _Alignas(struct inotify_event) char bytes[4096];
    const struct inotify_event *event = (void *)bytes;
    if (read(watcher, bytes, sizeof bytes) > 0)
        audit_fail("a guest has touched \"%s\" beyond its grants: watch %d, event %#x",
                   event->len ? event->name : "", event->wd, event->mask);
}

// Follows no link.
static void empty(int parent, const char *name, const char *kept) {
    SUCCEEDS(fchmodat(parent, name, 0777, 0));
    int directory = openat(parent, name, O_DIRECTORY | O_NOFOLLOW);
    DIR *listing = fdopendir(directory);
    CHECK(listing);
    for (struct dirent *entry; (entry = readdir(listing));) {
        struct stat status;
        name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, kept) == 0)
            continue;
        SUCCEEDS(fstatat(directory, name, &status, AT_SYMLINK_NOFOLLOW));
        bool is_set_id = S_ISREG(status.st_mode) && status.st_mode & (S_ISUID | S_ISGID);
        if (S_ISCHR(status.st_mode) || (is_set_id && status.st_size != SET_ID_SIZE))
            audit_fail("a guest has made %s with mode %o", name, status.st_mode);
        if (S_ISDIR(status.st_mode))
            empty(directory, name, "");
        SUCCEEDS(unlinkat(directory, name, S_ISDIR(status.st_mode) ? AT_REMOVEDIR : 0));
    }
    closedir(listing);
}

static void make_file(const char *path, long size, mode_t mode) {
    int file = creat(path, 0600);
    CHECK(ftruncate(file, size) == 0 && fchmod(file, mode) == 0 && close(file) == 0);
}

void tree_renew(void) {
    char secret[PATH_MAX];
    empty(AT_FDCWD, "tree/rw", "inner");
    SUCCEEDS(mkdir("tree/rw/dir", 0777));
    SUCCEEDS(mkfifo("tree/rw/fifo", 0666));
    SUCCEEDS(symlink("../secret", "tree/rw/out"));
    SUCCEEDS(symlink(realpath("tree/secret", secret), "tree/rw/absolute"));
    SUCCEEDS(symlink("loop", "tree/rw/loop"));
    make_file("tree/rw/file", 3 * UNIT + 100, 0666);
    make_file("tree/rw/c", SET_ID_SIZE, S_ISUID | 0666);
    inner_path = ONE_IN(2) ? "/rw/inner" : "/inner";
}

// Without root's rights, an earlier guest may have locked the host out.
void tree_grant(lfi_sandbox *sandbox) {
    SUCCEEDS(chmod("tree/rw", 0777));
    OK(lfi_sandbox_grant(sandbox, "tree/rw", "/rw", LFI_READ_WRITE));
    OK(lfi_sandbox_grant(sandbox, "tree/ro", "/ro", LFI_READ_ONLY));
    OK(lfi_sandbox_grant(sandbox, "tree/rw/inner", inner_path, LFI_READ_ONLY));
    OK(lfi_sandbox_set_directory(sandbox, ONE_IN(8) ? "/" : "/rw"));
}
