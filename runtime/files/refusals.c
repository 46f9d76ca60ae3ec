#include "files/refusals.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>

#include "files/guest_path.h"

// What libraries look for unasked, and do without.
static const struct {
    const char *path;
    int open_flags; // the C library's, where a program may well want the same file itself
} probes[] = {
    {"/proc", 0},
    {"/sys", 0},
    {"/etc/localtime", 0},
    {"/etc/zoneinfo", 0},
    {"/share/zoneinfo", 0},
    {"/usr/share/zoneinfo", O_CLOEXEC},
    {"/etc/passwd", O_CLOEXEC},
    {"/etc/group", O_CLOEXEC},
};

static bool is_probe(const char *path, int open_flags) {
    for (size_t i = 0; i < sizeof probes / sizeof *probes; i++)
        if (path_under(path, probes[i].path) &&
            (open_flags & probes[i].open_flags) == probes[i].open_flags)
            return true;
    return false;
}

void refusals_note(struct refusals *refusals, const char *path, lfi_refusal why, int open_flags) {
    if (why == LFI_REFUSED_LOOKUP && is_probe(path, open_flags))
        return;
    char *copy = strdup(path);
    if (!copy)
        return;
    // The new entry displaces its earlier self, or else the oldest.
    struct refusal *latest = refusals->latest;
    size_t displaced = 0;
    while (displaced < refusals->count && displaced < MAX_REFUSALS - 1 &&
           (latest[displaced].why != why || strcmp(latest[displaced].path, path) != 0))
        displaced++;
    if (displaced < refusals->count)
        free(latest[displaced].path);
    else
        refusals->count++;
    memmove(latest + 1, latest, displaced * sizeof *latest);
    latest[0] = (struct refusal){copy, why};
}

void refusals_clear(struct refusals *refusals) {
    for (size_t i = 0; i < refusals->count; i++)
        free(refusals->latest[i].path);
    refusals->count = 0;
}
