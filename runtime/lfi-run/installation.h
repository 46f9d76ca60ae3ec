#ifndef LFI_RUN_INSTALLATION_H
#define LFI_RUN_INSTALLATION_H

// PREFIX/`name`, for the PREFIX that holds this program. Exits if there is none.
char *needed_file(const char *name);

#endif
