#include "scenarios.h"

#include "shortages.h"

#include <sys/resource.h>

// Refusing the Nth request -----------------------------------------------------------------------

enum { ONCE, SAME_KIND, EVERYTHING };
enum { MAX_SITES = 1021 };

static atomic_long requests_left;
static atomic_int first_refused = -1;
static int persistence;
static const void *_Atomic *sites; // a hash table, which the trials share

extern const char __executable_start[];

static void note_site(const void *site) {
    for (size_t i = (uintptr_t)site;; i++) {
        const void *found = NULL;
        if (atomic_compare_exchange_strong(&sites[i % MAX_SITES], &found, site) || found == site)
            return;
    }
}

static bool refuses(enum resource resource, const void *site) {
    long left = requests_left--;
    if (left == 0)
        first_refused = resource;
    bool persists =
        persistence == EVERYTHING || (persistence == SAME_KIND && first_refused == (int)resource);
    if (left > 0 || (left < 0 && !persists))
        return false;
    note_site(site);
    return true;
}

static void begin_refusing(const struct shortage *shortage, long point) {
    requests_left = point;
    persistence = shortage->which;
    audit_refuses = refuses;
}

static void end_refusing(UNUSED const struct shortage *shortage) {
    audit_refuses = NULL;
}

bool has_refused(void) {
    return first_refused >= 0;
}

void share_refused_sites(void) {
    sites = mmap(NULL, MAX_SITES * sizeof *sites, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
}

void write_refused_sites(void) {
    FILE *file = fopen("refused", "a");
    for (size_t i = 0; i < MAX_SITES; i++)
        if (sites[i])
            fprintf(file, "%tx\n", (const char *)sites[i] - __executable_start);
    fclose(file);
}

// A sanitizer finds more in the same trials.
static bool is_best_for_refusing(void) {
    return is_sanitized() || getenv("EMULATED");
}

// The kernel's own limits -------------------------------------------------------------------------

static struct rlimit usual_limit;

static long read_number(const char *path, const char *label) {
    char text[4096] = "";
    int file = open(path, O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0 && strstr(text, label));
    return strtol(strstr(text, label) + strlen(label), NULL, 10);
}

// Page by page at first, and then an eighth more each time.
static long bytes_at(long point) {
    long bytes = 0;
    while (point-- > 0)
        bytes += PAGE + bytes / 8;
    return bytes;
}

static void begin_limit(const struct shortage *shortage, long point) {
    long limit = bytes_at(point);
    if (shortage->which == RLIMIT_NOFILE) {
        SUCCEEDS(close((int)(limit = dup(0))));
        limit += point;
    } else if (shortage->which != RLIMIT_FSIZE) {
        const char *label = shortage->which == RLIMIT_AS ? "VmSize:" : "VmData:";
        limit += 1024 * read_number("/proc/self/status", label);
    }
    SUCCEEDS(getrlimit(shortage->which, &usual_limit));
    SUCCEEDS(setrlimit(shortage->which, &(struct rlimit){limit, usual_limit.rlim_max}));
}

static void end_limit(const struct shortage *shortage) {
    SUCCEEDS(setrlimit(shortage->which, &usual_limit));
}

// A sanitizer or an emulator would run out itself.
static bool is_plain(void) {
    return !is_best_for_refusing();
}

static char *hoard;
static long hoard_pages, hoarded;

// Neighbours differ in protection, so that each page is one mapping.
static bool hoard_one(void) {
    if (mprotect(hoard + hoarded * PAGE, PAGE, hoarded % 2 ? PROT_READ : RW) != 0)
        return false;
    return ++hoarded;
}

// The trials inherit most of it, which makes each fork slow.
static bool hoard_mappings(void) {
    hoard_pages = read_number("/proc/sys/vm/max_map_count", "");
    if (!is_plain() || hoard_pages > 1 << 17)
        return false;
    hoard = mmap(NULL, hoard_pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
    while (hoarded < hoard_pages - 500)
        CHECK(hoard_one());
    return true;
}

static void begin_mappings(UNUSED const struct shortage *shortage, long point) {
    while (hoard_one())
        continue;
    if (point)
        SUCCEEDS(munmap(hoard, point * PAGE));
}

static void end_mappings(UNUSED const struct shortage *shortage) {
    SUCCEEDS(munmap(hoard + 1000 * PAGE, 1000 * PAGE));
}

const struct shortage shortages[] = {
    {"once", begin_refusing, end_refusing, ONCE, false, is_best_for_refusing},
    {"same-kind", begin_refusing, end_refusing, SAME_KIND, false, is_best_for_refusing},
    {"everything", begin_refusing, end_refusing, EVERYTHING, false, is_best_for_refusing},
    {"RLIMIT_NOFILE", begin_limit, end_limit, RLIMIT_NOFILE, true, is_plain},
    {"RLIMIT_DATA", begin_limit, end_limit, RLIMIT_DATA, true, is_plain},
    {"RLIMIT_AS", begin_limit, end_limit, RLIMIT_AS, true, is_plain},
    {"RLIMIT_FSIZE", begin_limit, end_limit, RLIMIT_FSIZE, true, is_plain},
    {"max_map_count", begin_mappings, end_mappings, 0, true, hoard_mappings},
};
const size_t shortage_count = COUNT(shortages);
