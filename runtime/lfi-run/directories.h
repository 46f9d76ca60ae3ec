// What --dir means to a user: where the guest starts.
#ifndef LFI_RUN_DIRECTORIES_H
#define LFI_RUN_DIRECTORIES_H

#include "options.h"

// The guest path that makes relative paths mean what they mean on the host. NULL if no grant has
// to do with the working directory: then the guest starts in "/", and does not learn its name.
char *choose_working_directory(const struct options *options);

#endif
