// Resolves a guest's path to a place: a host directory inside a grant, and one name in it.
//
// The kernel never sees a guest's "..", and follows no symbolic link for it. Both are worked out
// here, in the guest's own view, until a normal path is left. That path picks the grant, and
// the parent is opened beneath it. So a mistake or a race here can yield the wrong file of a grant,
// but none outside it. Every use of a place must likewise not follow a link at its name.
#ifndef LFI_PLACE_H
#define LFI_PLACE_H

#include <limits.h>

#include "files/descriptors.h"
#include "guest_memory.h"

enum resolve_flags {
    RESOLVE_FOLLOW = 1 << 0,     // follow a link in the last component
    RESOLVE_MAY_BE_NEW = 1 << 1, // it need not exist, for the call creates it
    RESOLVE_NAME = 1 << 2,       // the call changes the name: never follow, even before a slash
    RESOLVE_EMPTY_PATH = 1 << 3, // an empty path means the descriptor
};

static inline int resolve_flags_for(int at_flags) {
    return (at_flags & AT_SYMLINK_NOFOLLOW ? 0 : RESOLVE_FOLLOW) |
           (at_flags & AT_EMPTY_PATH ? RESOLVE_EMPTY_PATH : 0);
}

enum access { ACCESS_UNKNOWN, ACCESS_READ_ONLY, ACCESS_WRITABLE };

struct place {
    const struct grant *grant; // NULL for a virtual directory, a device or a name in /proc
    int parent;                // with `name` ".", the grant's own directory
    const char *name;
    enum access parent_access; // kept, since finding it takes a climb to the grant
    struct open_file *file;    // a reference, if the path means a descriptor
    unsigned *counted_in;      // or NULL
    int descriptor;            // the number that the walk found for it, or -1
    unsigned moves;            // the sandbox's count, when the walk began
    int links;                 // that the walk followed
    bool exists;
    bool ends_in_slash;
    bool ends_in_dot; // or in ".."
    struct stat status;
    char path[PATH_MAX]; // normal
};

void place_release(struct place *place);

// Declares a place that is released at the end of its scope.
#define SCOPED_PLACE(name)                                                                         \
    __attribute__((cleanup(place_release))) struct place name;                                     \
    (name).grant = NULL;                                                                           \
    (name).file = NULL;                                                                            \
    (name).counted_in = NULL

// All may let go of the lock. They return 0, a negated errno, or a result for is_unfinished.

// `directory` is a guest descriptor or AT_FDCWD. `open_flags` is 0 for a call other than open.
int place_resolve(struct task *task, int directory, lfi_ptr path, int flags, int open_flags,
                  struct place *place);
int place_resolve_text(struct task *task, int directory, const char *path, int flags,
                       int open_flags, struct place *place);

bool place_is_writable(struct task *task, struct place *place);
// -EROFS, noted as a refusal, unless it is writable.
int place_check_writable(struct task *task, struct place *place);
// As that, but also -EBUSY for a grant's directory and for those above it.
int place_check_removable(struct task *task, struct place *place);

// These two keep the lock.

// CALL_NOT_BEGUN if a directory has moved since the walk began, so that the place's path may be
// wrong. Only for a call that has had no effect yet.
int place_check_current(struct task *task, const struct place *place);
// Whether a directory that is removable may also be renamed, now. Resolve it before its new name.
int place_check_movable(struct task *task, const struct place *place);

#endif
