#include "directories.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "../files/guest_path.h"
#include "report.h"

char *choose_working_directory(const struct options *options) {
    char here[PATH_MAX], host[PATH_MAX], chosen[2 * PATH_MAX] = "";
    if (options->directory_count == 0 || !getcwd(here, sizeof here))
        return NULL;
    size_t closest = SIZE_MAX;
    // The shell's name for this directory, which may pass through links, as in --dir $PWD/data.
    char *shell_name = get_current_dir_name();
    const char *fallback = NULL;
    for (size_t i = 0; i < options->directory_count; i++) {
        const struct directory_option *option = &options->directories[i];
        if (!realpath(option->host, host))
            continue; // granting it will say why
        bool is_relative = option->guest[0] != '/';
        const char *rest = path_under(here, host);
        if (rest && strlen(rest) < closest) {
            closest = strlen(rest);
            snprintf(chosen, sizeof chosen, "%s%s", is_relative ? here : option->guest,
                     is_relative ? "" : rest);
        }
        if (is_relative) {
            fallback = here;
        } else if (!fallback && option->guest == option->host) {
            if (shell_name && path_under(option->host, shell_name))
                fallback = shell_name;
            else if (path_under(option->host, here))
                fallback = here;
        }
    }
    const char *start = chosen[0] ? chosen : fallback;
    char *result = start ? must_allocate(strdup(start)) : NULL;
    free(shell_name);
    return result;
}
