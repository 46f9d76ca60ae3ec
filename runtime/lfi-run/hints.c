#include "hints.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "../files/guest_path.h"
#include "report.h"

#define REFUSED "the program was refused access to %s; "

// Finds the directory whose grant would have let the guest use the host's `path`.
static bool find_helpful_grant(const char *path, lfi_refusal why, char directory[PATH_MAX]) {
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && why != LFI_REFUSED_CREATION)
        return false;
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(directory, PATH_MAX, "%s", exists && S_ISDIR(status.st_mode) ? path : dirname(copy));
    return stat(directory, &status) == 0 && S_ISDIR(status.st_mode);
}

// A guest that starts in "/" and makes its paths absolute turns the user's "a/b" into "/a/b".
static bool find_grant_for(const char **path, lfi_refusal why, bool started_in_root,
                           char directory[PATH_MAX]) {
    bool found = find_helpful_grant(*path, why, directory);
    if (!started_in_root || (*path)[0] != '/' || (found && strcmp(directory, "/") != 0))
        return found;
    char relative_directory[PATH_MAX];
    if (!find_helpful_grant(*path + 1, why, relative_directory))
        return found;
    memcpy(directory, relative_directory, strlen(relative_directory) + 1);
    ++*path;
    return true;
}

static bool is_plain_word(const char *text) {
    for (; *text; text++)
        if (strchr(" \t\n!\"#$&'()*;<>?[\\]^`{|}~", *text))
            return false;
    return true;
}

// Spells an option's value for a shell. The caller frees it.
static char *shell_word(const char *text, const char *suffix) {
    const char *quote = is_plain_word(text) ? "" : "'";
    char *word = must_allocate(malloc(4 * strlen(text) + strlen(suffix) + sizeof "''"));
    char *end = stpcpy(word, quote);
    for (; *text; text++)
        end = *text == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, text, 1);
    stpcpy(stpcpy(end, suffix), quote);
    return word;
}

// A final slash keeps a name such as "a:ro" in one piece.
static char *directory_word(const char *directory) {
    const char *colon = strrchr(directory, ':');
    return shell_word(directory, colon && strcmp(colon, ":ro") == 0 ? "/" : "");
}

static bool is_device(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode));
}

static void report_missing_grant(const char *path, const char *directory) {
    // A link that leads out of the directory needs a grant for its target too.
    char target[PATH_MAX], granted[PATH_MAX], second[PATH_MAX];
    bool leads_out = realpath(path, target) && realpath(directory, granted) &&
                     !path_under(target, granted) &&
                     find_helpful_grant(target, LFI_REFUSED_LOOKUP, second);
    char *word = directory_word(directory), *other = directory_word(leads_out ? second : "");
    report(REFUSED "--dir %s%s%s would grant it", path, word, leads_out ? " --dir " : "", other);
    free(word);
    free(other);
}

// The innermost read-only grant that holds the guest's `path`, if that can be told from names.
static const struct directory_option *find_read_only_grant(const struct options *options,
                                                           const char *path) {
    const struct directory_option *found = NULL, *last = NULL;
    size_t closest = SIZE_MAX, count = 0;
    for (size_t i = 0; i < options->directory_count; i++) {
        const struct directory_option *option = &options->directories[i];
        char name[PATH_MAX];
        if (!option->is_read_only)
            continue;
        last = option;
        count++;
        if (option->guest != option->host || !realpath(option->host, name))
            snprintf(name, sizeof name, "%s", option->guest);
        const char *rest = path_under(path, name);
        if (rest && strlen(rest) < closest) {
            closest = strlen(rest);
            found = option;
        }
    }
    return count == 1 ? last : found;
}

static void report_read_only_grant(const struct options *options, const char *path) {
    const struct directory_option *option = find_read_only_grant(options, path);
    if (!option) {
        report("the program was refused a change to %s; its --dir without :ro would grant it",
               path);
        return;
    }
    char *text = must_allocate(strndup(option->text, strlen(option->text) - strlen(":ro")));
    char *word = directory_word(text);
    report("the program was refused a change to %s, which is read-only; --dir %s would grant it",
           path, word);
    free(word);
    free(text);
}

// Programs look for their settings in dot files, and do without.
static bool is_settings_probe(const struct options *options, const char *path, lfi_refusal why) {
    const char *dot = strstr(path, "/.");
    if (why != LFI_REFUSED_LOOKUP || !dot || strchr("./", dot[2]))
        return false;
    for (const char *const *argument = options->arguments.list; *argument; argument++)
        if (strstr(*argument, dot + 1))
            return false;
    return true;
}

static void report_missing_address(const char *address, bool is_listening) {
    const char *port = strrchr(address, ':');
    bool is_wildcard = port && strspn(address, "0.[:]") > (size_t)(port - address);
    char *word = shell_word(address, "");
    if (!port || strcmp(port, ":0") == 0)
        report(REFUSED "only a fixed port can be granted", address);
    else if (!is_listening && strcmp(port, ":53") == 0)
        report(REFUSED "to look up names it needs --dir /etc:ro, and --connect for the server in "
                       "/etc/resolv.conf",
               address);
    else if (is_listening && is_wildcard)
        report(REFUSED "--listen localhost%s would grant it for this machine, or --listen %s for "
                       "every network",
               address, port, word);
    else
        report(REFUSED "%s %s would grant it", address, is_listening ? "--listen" : "--connect",
               word);
    free(word);
}

// Returns false if there is nothing helpful to say.
static bool explain(const struct options *options, const char *path, lfi_refusal why,
                    bool started_in_root) {
    char directory[PATH_MAX];
    if (why == LFI_REFUSED_CHANGE)
        report_read_only_grant(options, path);
    else if (why == LFI_REFUSED_PROGRAM)
        report("the program could not run %s, which failed verification; lfi-verify tells why "
               "(was it built with lfi-clang?)",
               path);
    else if (why == LFI_REFUSED_LISTEN || why == LFI_REFUSED_CONNECT)
        report_missing_address(path, why == LFI_REFUSED_LISTEN);
    else if (is_device(path))
        report(REFUSED "no --dir can grant that device", path);
    else if (!is_settings_probe(options, path, why) &&
             find_grant_for(&path, why, started_in_root, directory))
        report_missing_grant(path, directory);
    else
        return false;
    return true;
}

void suggest_grant(const struct options *options, const lfi_sandbox *sandbox,
                   const char *working_directory) {
    const char *path;
    lfi_refusal why;
    for (size_t i = 0; (path = lfi_sandbox_refused_path(sandbox, i, &why)); i++)
        if (explain(options, path, why, !working_directory))
            return;
}
