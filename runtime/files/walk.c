#include "files/walk.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "files/devices.h"
#include "files/guest_path.h"
#include "files/proc.h"
#include "sandbox.h"

enum { MAX_LINKS = 40 };

static void close_unless_granted(const struct grant *grant, int directory) {
    if (directory != grant->directory)
        close(directory);
}

void place_leave_grant(struct place *place) {
    if (place->grant)
        close_unless_granted(place->grant, place->parent);
    place->grant = NULL;
    place->parent = -1;
}

// Locating a normal path --------------------------------------------------------------------------

// Opens components one by one, and moves *rest past the first that is not a plain directory.
// Returns the last that is.
static int descend(const struct grant *grant, const char **rest) {
    const char *component;
    int directory = grant->directory;
    for (size_t size; (size = path_next_component(rest, &component));) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)size, component);
        int next = open_path_beneath(directory, name, O_DIRECTORY);
        if (next < 0)
            break;
        close_unless_granted(grant, directory);
        directory = next;
    }
    return directory;
}

// Only past a mount point can there be a procfs. No error may tell what that holds.
static int open_past_mount(const struct grant *grant, const char *path) {
    int opened = open_path_beneath(grant->directory, path, O_DIRECTORY);
    int last = opened >= 0 ? opened : descend(grant, &path);
    int result = is_on_procfs(last) ? -EACCES : opened;
    if (result < 0)
        close_unless_granted(grant, last);
    return result;
}

static int locate_in_grant(const struct grant *grant, struct place *place) {
    char *rest = place->path + strlen(grant->path), *slash = strrchr(rest, '/');
    int parent = grant->directory;
    if (slash && slash != rest) {
        *slash = '\0';
        parent = open_directory_in_mount(grant->directory, rest + 1);
        if (parent == -EXDEV)
            parent = open_past_mount(grant, rest + 1);
        *slash = '/';
        if (parent < 0)
            return parent;
    }
    place->grant = grant;
    place->parent = parent;
    place->name = slash ? slash + 1 : ".";
    place->parent_access = ACCESS_UNKNOWN;
    int error = fstatat(parent, place->name, &place->status, AT_SYMLINK_NOFOLLOW) == 0 ? 0 : errno;
    place->exists = !error;
    return error == ENOENT ? 0 : -error;
}

// Fills in `place` from its path. -ELOOP means that a link comes before the last component.
static int locate(struct task *task, struct place *place) {
    const struct namespace *files = &task->process->files;
    place_leave_grant(place);
    int result = devices_locate(place->path, &place->status, &place->descriptor);
    if (is_in_proc(files, place->path)) {
        task_step_in(task);
        result = proc_locate(task->process, place->path, &place->status, &place->descriptor);
        task_step_out(task);
    }
    place->exists = !result;
    if (result != NOT_AMONG_DEVICES)
        return result;
    const struct grant *grant = namespace_find_grant(files, place->path);
    result = grant ? locate_in_grant(grant, place) : OUTSIDE_GRANTS;
    bool is_missing = result == OUTSIDE_GRANTS || result == -ENOENT || (!result && !place->exists);
    if (is_missing && (namespace_leads_to_grant(files, place->path) ||
                       path_under(DESCRIPTOR_DIRECTORY, place->path) ||
                       (!grant && path_under(files->first_directory, place->path)))) {
        place_leave_grant(place);
        place->exists = true;
        namespace_virtual_status(place->path, &place->status);
        return 0;
    }
    return result;
}

// The length of `path` up to its first component that does not open as a plain directory.
static size_t length_to_first_link(const struct grant *grant, const char *path) {
    const char *rest = path + strlen(grant->path);
    close_unless_granted(grant, descend(grant, &rest));
    return rest - path;
}

// Walking -----------------------------------------------------------------------------------------

// The path in hand is place->path, and then `pending`.
struct walk {
    struct task *task;
    struct place *place;
    size_t length; // of place->path
    const char *pending;
    char text[PATH_MAX]; // holds `pending`
};

static int prepend(struct walk *walk, const char *text) {
    size_t size = strlen(text), pending_size = strlen(walk->pending) + 1;
    bool needs_slash = walk->pending[0] != '\0' && walk->pending[0] != '/';
    if (size + needs_slash + pending_size > PATH_MAX)
        return -ENAMETOOLONG;
    memmove(walk->text + size + needs_slash, walk->pending, pending_size);
    if (needs_slash)
        walk->text[size] = '/';
    memcpy(walk->text, text, size); // NOLINT(bugprone-not-null-terminated-result)
    walk->pending = walk->text;
    return 0;
}

static bool has_component(const char *path) {
    return path[strspn(path, "/")] != '\0';
}

static bool is_dot_dot(const char *component, size_t size) {
    return size == 2 && component[0] == '.' && component[1] == '.';
}

// Takes components up to the next "..", which needs to know whether they were links.
static int advance(struct walk *walk) {
    const char *rest = walk->pending, *component;
    for (size_t size; (size = path_next_component(&rest, &component)); walk->pending = rest) {
        if (is_dot_dot(component, size))
            break;
        if (size == 1 && component[0] == '.' && !has_component(rest))
            break; // a final "." says that what precedes it is a directory
        if (!path_step(walk->place->path, &walk->length, component, size))
            return -ENAMETOOLONG;
    }
    return 0;
}

// Gives back the components after the first link, and locates that.
static int retreat_to_link(struct walk *walk) {
    const struct namespace *files = &walk->task->process->files;
    char *path = walk->place->path;
    walk->length = is_in_proc(files, path)
                       ? strlen(PROC_SELF)
                       : length_to_first_link(namespace_find_grant(files, path), path);
    int error = prepend(walk, path + walk->length);
    path[walk->length] = '\0';
    return error ? error : locate(walk->task, walk->place);
}

int walk_read_link(struct task *task, const struct place *place, char target[PATH_MAX]) {
    if (place->grant) {
        ssize_t size = readlinkat(place->parent, place->name, target, PATH_MAX - 1);
        return size < 0 ? -errno : (int)size;
    }
    task_step_in(task);
    int size = proc_read_link(task->process, place->path, target);
    task_step_out(task);
    return size;
}

static int follow_link(struct walk *walk) {
    struct place *place = walk->place;
    if (++place->links > MAX_LINKS)
        return -ELOOP;
    char target[PATH_MAX];
    int size = walk_read_link(walk->task, place, target);
    if (size == -EINVAL)
        return 0; // something has replaced it, so look again
    if (size <= 0)
        return size < 0 ? size : -ENOENT;
    target[size] = '\0';
    if (target[0] == '/')
        walk->length = 0;
    path_step(place->path, &walk->length, "..", 2);
    return prepend(walk, target);
}

static bool must_follow(const struct walk *walk, int flags) {
    if (!walk->place->exists || !S_ISLNK(walk->place->status.st_mode))
        return false;
    return has_component(walk->pending) || (flags & RESOLVE_FOLLOW) ||
           (walk->pending[0] == '/' && !(flags & RESOLVE_NAME));
}

// Steps through the "." or ".." at which advance stopped.
static int pass_dots(struct walk *walk) {
    if (!walk->place->exists)
        return -ENOENT;
    const char *component;
    size_t size = path_next_component(&walk->pending, &component);
    walk->place->ends_in_dot = !has_component(walk->pending);
    return path_step(walk->place->path, &walk->length, component, size) ? 0 : -ENAMETOOLONG;
}

static int locate_next(struct walk *walk) {
    int result = advance(walk);
    if (!result)
        result = locate(walk->task, walk->place);
    return result == -ELOOP ? retreat_to_link(walk) : result;
}

int walk_path(struct task *task, const char *path, int flags, struct place *place) {
    struct walk walk;
    walk.task = task;
    walk.place = place;
    walk.length = strlen(place->path);
    walk.pending = path;
    place->links = 0;
    while (!sandbox_is_ending(task->sandbox)) {
        int result = locate_next(&walk);
        if (result)
            return result;
        if (must_follow(&walk, flags)) {
            result = follow_link(&walk);
        } else if (walk.pending[0] && place->exists && !S_ISDIR(place->status.st_mode)) {
            result = -ENOTDIR;
        } else if (has_component(walk.pending)) {
            result = pass_dots(&walk);
        } else {
            place->ends_in_slash = walk.pending[0] == '/';
            return place->exists || (flags & RESOLVE_MAY_BE_NEW) ? 0 : -ENOENT;
        }
        if (result)
            return result;
    }
    return -EINTR;
}
