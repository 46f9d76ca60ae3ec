#ifndef LFI_RUN_INSTALLATION_H
#define LFI_RUN_INSTALLATION_H

// PREFIX/`name`, for the PREFIX that holds this program. NULL, with errno, if that is unknown.
char *installed_file(const char *name);
// The same, but exits rather than give NULL.
char *needed_file(const char *name);

#endif
