#include "files/place.h"

#include <errno.h>
#include <string.h>

#include "files/file_status.h"
#include "files/walk.h"
#include "sandbox.h"

// A place holds a host descriptor or two, outside the budget, since a guest that is at its limit
// may still look up paths. So however many threads a sandbox has, only so many have places at once.
enum { MAX_BUSY_PLACES = 32, WAIT_FOR_PLACE = 100 * MICROSECOND };

static int wait_until(struct task *task, int64_t time) {
    task->call.deadline = time;
    task->call.is_retry = false;
    return task_wait(task, NULL) == CALL_WAITS ? CALL_WAITS : CALL_NOT_BEGUN;
}

// A call that waited has not begun: a handler must not make it fail, nor its deadline linger.
static int take_turn(struct task *task, struct place *place) {
    task->call.deadline = 0;
    task->call.is_retry = false;
    if (task->sandbox->places.busy >= MAX_BUSY_PLACES)
        return wait_until(task, nanoseconds_on(CLOCK_MONOTONIC) + WAIT_FOR_PLACE);
    place->counted_in = &task->sandbox->places.busy;
    ++*place->counted_in;
    return 0;
}

// Moves then pause, or a loop of them could keep the call from ever finishing.
int place_check_current(struct task *task, const struct place *place) {
    struct place_traffic *traffic = &task->sandbox->places;
    if (place->moves == traffic->moves)
        return 0;
    traffic->next_move_at = nanoseconds_on(CLOCK_MONOTONIC) + WAIT_FOR_PLACE;
    return CALL_NOT_BEGUN;
}

void place_release(struct place *place) {
    place_leave_grant(place);
    if (place->file)
        open_file_release(place->file);
    if (place->counted_in)
        --*place->counted_in;
}

// Resolving ---------------------------------------------------------------------------------------

static int take_descriptor(struct task *task, int number, bool is_followed, struct place *place) {
    place->file = descriptors_get(&task->process->descriptors, number);
    if (!place->file)
        return -EBADF;
    place->file->references++;
    place->exists = true;
    return is_followed ? file_status(task, place->file, &place->status) : 0;
}

static int walk_from(struct task *task, int directory, const char *given, int flags, int open_flags,
                     struct place *place) {
    lfi_sandbox *sandbox = task->sandbox;
    const struct namespace *files = &task->process->files;
    bool is_absolute = given[0] == '/';
    const char *start = is_absolute ? "" : files->working_directory;
    if (!is_absolute && directory != AT_FDCWD) {
        const struct open_file *file = descriptors_get(&task->process->descriptors, directory);
        if (!file || !file->directory)
            return file ? -ENOTDIR : -EBADF;
        start = file->directory;
    }
    memcpy(place->path, start, strlen(start) + 1);

    place->moves = sandbox->places.moves;
    int result = UNLOCKED(task, walk_path(task, given, flags, place));
    if (!is_absolute && place_check_current(task, place) != 0)
        return CALL_NOT_BEGUN; // `start` may have gone stale
    if (result != OUTSIDE_GRANTS)
        return result;
    // The user knows the path as it was given, unless a link or a descriptor led elsewhere.
    bool is_as_given = place->links == 0 && (is_absolute || directory == AT_FDCWD);
    bool is_creation = flags & RESOLVE_MAY_BE_NEW;
    refusals_note(&sandbox->refusals, is_as_given ? given : place->path,
                  is_creation ? LFI_REFUSED_CREATION : LFI_REFUSED_LOOKUP, open_flags);
    return is_creation ? -EACCES : -ENOENT;
}

int place_resolve_text(struct task *task, int directory, const char *path, int flags,
                       int open_flags, struct place *place) {
    place->ends_in_dot = place->ends_in_slash = false;
    place->path[0] = '\0';
    if (!path[0] && !(flags & RESOLVE_EMPTY_PATH))
        return -ENOENT;
    if (!path[0] && directory != AT_FDCWD)
        return take_descriptor(task, directory, true, place);
    int result = take_turn(task, place);
    if (!result)
        result = walk_from(task, directory, path, flags, open_flags, place);
    if (result || place->descriptor < 0)
        return result;
    result = take_descriptor(task, place->descriptor, flags & RESOLVE_FOLLOW, place);
    return result == -EBADF ? -ENOENT : result;
}

int place_resolve(struct task *task, int directory, lfi_ptr path, int flags, int open_flags,
                  struct place *place) {
    char given[PATH_MAX];
    int error = guest_read_string(task, given, path, sizeof given);
    return error ? error : place_resolve_text(task, directory, given, flags, open_flags, place);
}

// What may change ---------------------------------------------------------------------------------

static bool is_other_read_only_grant(const struct grant *other, const struct place *place) {
    return !other->is_writable && !is_same_file(other->id, place->grant->id);
}

static bool may_lie_under(const struct grant *inner, const struct grant *outer) {
    return ancestry_has(&inner->ancestry, outer->id) ||
           ancestry_is_unsure(&inner->ancestry, &outer->ancestry);
}

// No race can make it miss a read-only grant, since nothing under one can be moved.
static enum access find_parent_access(const struct namespace *files, const struct place *place) {
    for (size_t i = 0; i < files->grant_count; i++) {
        const struct grant *other = &files->grants[i];
        if (is_other_read_only_grant(other, place) && may_lie_under(other, place->grant) &&
            !climbs_clear_of(place->parent, other->id, place->grant->id))
            return ACCESS_READ_ONLY;
    }
    return ACCESS_WRITABLE;
}

bool place_is_writable(struct task *task, struct place *place) {
    const struct namespace *files = &task->process->files;
    if (!place->grant || !place->grant->is_writable)
        return false;
    for (size_t i = 0; place->exists && i < files->grant_count; i++)
        if (is_other_read_only_grant(&files->grants[i], place) &&
            is_same_file(file_id_of(&place->status), files->grants[i].id))
            return false;
    if (place->parent_access == ACCESS_UNKNOWN) {
        place->parent_access = UNLOCKED(task, find_parent_access(files, place));
        // A move may have led the climb astray. With the lock held, none can.
        if (place->parent_access == ACCESS_READ_ONLY && place->moves != task->sandbox->places.moves)
            place->parent_access = find_parent_access(files, place);
    }
    return place->parent_access == ACCESS_WRITABLE;
}

int place_check_writable(struct task *task, struct place *place) {
    if (place_is_writable(task, place))
        return 0;
    if (place->grant)
        refusals_note(&task->sandbox->refusals, place->path[0] ? place->path : "/",
                      LFI_REFUSED_CHANGE, 0);
    return -EROFS;
}

// If the guest could move a grant's directory, it could put its own in that place for the next run.
// Since such a directory never moves, no race can put it under a name that has passed this check.
int place_check_removable(struct task *task, struct place *place) {
    const struct namespace *files = &task->process->files;
    if (place->ends_in_dot || namespace_leads_to_grant(files, place->path))
        return -EBUSY;
    int error = place_check_writable(task, place);
    if (error || !place->exists || !S_ISDIR(place->status.st_mode))
        return error;
    for (size_t i = 0; i < files->grant_count; i++)
        if (ancestry_has(&files->grants[i].ancestry, file_id_of(&place->status)))
            return -EBUSY;
    return 0;
}

// An ancestor that is not on record is not empty, so only a move could take it away.
int place_check_movable(struct task *task, const struct place *place) {
    const struct namespace *files = &task->process->files;
    for (size_t i = 0; i < files->grant_count; i++)
        if (ancestry_is_unsure(&files->grants[i].ancestry, &place->grant->ancestry))
            return -EBUSY;
    int64_t next_move_at = task->sandbox->places.next_move_at;
    return time_until(next_move_at) ? wait_until(task, next_move_at)
                                    : place_check_current(task, place);
}
