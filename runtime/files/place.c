#include "files/place.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "files/guest_path.h"
#include "sandbox.h"

enum { MAX_LINKS = 40, OUTSIDE_GRANTS = 1 };

void place_release(struct place *place) {
    if (place->grant && place->parent != place->grant->directory)
        close(place->parent);
    place->grant = NULL;
}

// Locating a normal path --------------------------------------------------------------------------

static int locate_in_grant(const struct grant *grant, struct place *place) {
    char *rest = place->path + strlen(grant->path), *slash = strrchr(rest, '/');
    int parent = grant->directory;
    if (slash && slash != rest) {
        *slash = '\0';
        parent = open_beneath(grant->directory, rest + 1, O_PATH | O_DIRECTORY, 0);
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
    if (parent != grant->directory && (error || !is_on_device_of(grant, &place->status)) &&
        is_on_procfs(parent))
        return -EACCES;
    return error == ENOENT ? 0 : -error;
}

// Fills in `place` from its path. -ELOOP means that a link comes before the last component.
static int locate(const struct namespace *files, struct place *place) {
    place_release(place);
    place->exists = false;
    const struct grant *grant = namespace_find_grant(files, place->path);
    int result = grant ? locate_in_grant(grant, place) : OUTSIDE_GRANTS;
    bool is_missing = result == OUTSIDE_GRANTS || result == -ENOENT || (!result && !place->exists);
    if (is_missing && (namespace_leads_to_grant(files, place->path) ||
                       (!grant && path_under(files->first_directory, place->path)))) {
        place_release(place);
        place->exists = true;
        namespace_virtual_status(place->path, &place->status);
        return 0;
    }
    return result;
}

// The length of `path` up to its first component that does not open as a plain directory.
static size_t length_to_first_link(const struct grant *grant, const char *path) {
    const char *rest = path + strlen(grant->path), *component;
    int directory = grant->directory;
    for (size_t size; directory >= 0 && (size = path_next_component(&rest, &component));) {
        char name[NAME_MAX + 1];
        snprintf(name, sizeof name, "%.*s", (int)size, component);
        int next = open_beneath(directory, name, O_PATH | O_DIRECTORY, 0);
        if (directory != grant->directory)
            close(directory);
        directory = next;
    }
    if (directory >= 0 && directory != grant->directory)
        close(directory);
    return rest - path;
}

// Walking -----------------------------------------------------------------------------------------

// The path in hand is place->path, and then `pending`.
struct walk {
    struct place *place;
    size_t length; // of place->path
    const char *pending;
    int links;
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
static int retreat_to_link(const struct namespace *files, struct walk *walk) {
    char *path = walk->place->path;
    walk->length = length_to_first_link(namespace_find_grant(files, path), path);
    int error = prepend(walk, path + walk->length);
    path[walk->length] = '\0';
    return error ? error : locate(files, walk->place);
}

static int follow_link(struct walk *walk) {
    struct place *place = walk->place;
    if (++walk->links > MAX_LINKS)
        return -ELOOP;
    char target[PATH_MAX];
    ssize_t size = readlinkat(place->parent, place->name, target, sizeof target - 1);
    if (size <= 0)
        return size < 0 ? -errno : -ENOENT;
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

static int locate_next(const struct namespace *files, struct walk *walk) {
    int result = advance(walk);
    if (!result)
        result = locate(files, walk->place);
    return result == -ELOOP ? retreat_to_link(files, walk) : result;
}

static int walk_to_end(lfi_sandbox *sandbox, struct walk *walk, int flags) {
    struct place *place = walk->place;
    while (!sandbox_is_ending(sandbox)) {
        int result = locate_next(&sandbox->files, walk);
        if (result)
            return result;
        if (must_follow(walk, flags)) {
            result = follow_link(walk);
        } else if (walk->pending[0] && place->exists && !S_ISDIR(place->status.st_mode)) {
            result = -ENOTDIR;
        } else if (has_component(walk->pending)) {
            result = pass_dots(walk);
        } else {
            place->ends_in_slash = walk->pending[0] == '/';
            return place->exists || (flags & RESOLVE_MAY_BE_NEW) ? 0 : -ENOENT;
        }
        if (result)
            return result;
    }
    return -EINTR;
}

int place_resolve(lfi_sandbox *sandbox, int directory, lfi_ptr path, int flags, int open_flags,
                  struct place *place) {
    char given[PATH_MAX];
    int result = guest_read_string(sandbox, given, path, sizeof given);
    if (result || given[0] == '\0')
        return result ? result : -ENOENT;

    const char *start = given[0] == '/' ? "" : sandbox->files.working_directory;
    if (given[0] != '/' && directory != AT_FDCWD) {
        const struct open_file *file = descriptors_get(&sandbox->descriptors, directory);
        if (!file || !file->directory)
            return file ? -ENOTDIR : -EBADF;
        start = file->directory;
    }
    struct walk walk;
    walk.place = place;
    walk.length = strlen(start);
    walk.pending = given;
    walk.links = 0;
    memcpy(place->path, start, walk.length + 1);
    place->ends_in_dot = false;

    result = walk_to_end(sandbox, &walk, flags);
    if (result != OUTSIDE_GRANTS)
        return result;
    // The user knows the path as it was given, unless a link or a descriptor led elsewhere.
    bool is_as_given = walk.links == 0 && (given[0] == '/' || directory == AT_FDCWD);
    bool is_creation = flags & RESOLVE_MAY_BE_NEW;
    refusals_note(&sandbox->refusals, is_as_given ? given : place->path,
                  is_creation ? LFI_REFUSED_CREATION : LFI_REFUSED_LOOKUP, open_flags);
    return is_creation ? -EACCES : -ENOENT;
}

// What may change ---------------------------------------------------------------------------------

// Grants can overlap on the host under unrelated guest paths, and a file system may have several
// spellings for a name. So these checks go by the identity of directories, not by paths.

enum ancestry { NOT_WITHIN, WITHIN, UNKNOWN };

// Whether `directory` is at or under `outer`, looking no higher than `ceiling`, if given. Each step
// climbs anew. No rename can make it miss `outer`: callers ask only about directories that a guest
// cannot move if the answer is WITHIN.
static enum ancestry is_within(int directory, struct file_id outer, const struct file_id *ceiling) {
    char climb[PATH_MAX];
    climb[0] = '\0';
    struct file_id previous = {0};
    for (char *end = climb; end + sizeof "../" <= climb + sizeof climb; end = stpcpy(end, "../")) {
        struct stat status;
        // What the host cannot search, its guest cannot have reached from above.
        if (fstatat(directory, climb, &status, AT_EMPTY_PATH) != 0)
            return errno == EACCES && !ceiling ? NOT_WITHIN : UNKNOWN;
        struct file_id id = file_id_of(&status);
        if (ceiling && is_same_file(id, *ceiling))
            return NOT_WITHIN;
        if (is_same_file(id, outer))
            return WITHIN;
        if (is_same_file(id, previous)) // the root is its own parent
            return ceiling ? UNKNOWN : NOT_WITHIN;
        previous = id;
    }
    return UNKNOWN;
}

static bool is_other_read_only_grant(const struct grant *other, const struct place *place) {
    return !other->is_writable && !is_same_file(other->id, place->grant->id);
}

static enum access find_parent_access(const struct namespace *files, const struct place *place) {
    for (size_t i = 0; i < files->grant_count; i++)
        if (is_other_read_only_grant(&files->grants[i], place) &&
            is_within(place->parent, files->grants[i].id, &place->grant->id) != NOT_WITHIN)
            return ACCESS_READ_ONLY;
    return ACCESS_WRITABLE;
}

bool place_is_writable(const lfi_sandbox *sandbox, struct place *place) {
    const struct namespace *files = &sandbox->files;
    if (!place->grant || !place->grant->is_writable)
        return false;
    for (size_t i = 0; place->exists && i < files->grant_count; i++)
        if (is_other_read_only_grant(&files->grants[i], place) &&
            is_same_file(file_id_of(&place->status), files->grants[i].id))
            return false;
    if (place->parent_access == ACCESS_UNKNOWN)
        place->parent_access = find_parent_access(files, place);
    return place->parent_access == ACCESS_WRITABLE;
}

int place_check_writable(lfi_sandbox *sandbox, struct place *place) {
    if (place_is_writable(sandbox, place))
        return 0;
    if (place->grant)
        refusals_note(&sandbox->refusals, place->path[0] ? place->path : "/", LFI_REFUSED_CHANGE,
                      0);
    return -EROFS;
}

// If the guest could move a grant's directory, it could put its own in that place for the next run.
int place_check_removable(lfi_sandbox *sandbox, struct place *place) {
    if (place->ends_in_dot || namespace_leads_to_grant(&sandbox->files, place->path))
        return -EBUSY;
    int error = place_check_writable(sandbox, place);
    if (error || !place->exists || !S_ISDIR(place->status.st_mode))
        return error;
    for (size_t i = 0; i < sandbox->files.grant_count; i++) {
        const struct grant *grant = &sandbox->files.grants[i];
        if (grant != place->grant &&
            is_within(grant->directory, file_id_of(&place->status), NULL) != NOT_WITHIN)
            return -EBUSY;
    }
    return 0;
}
