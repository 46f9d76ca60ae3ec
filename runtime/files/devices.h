// What is always in /dev. The runtime serves all of it, and never opens a device of the host's.
#ifndef LFI_DEVICES_H
#define LFI_DEVICES_H

#include "files/descriptors.h"

#define DESCRIPTOR_DIRECTORY "/dev/fd"

enum { NOT_AMONG_DEVICES = 1 };

// The path of each entry of /dev, and then NULL.
const char *devices_path(size_t index);

// Returns 0, NOT_AMONG_DEVICES or a negated errno. If the normal `path` stands for a descriptor,
// open or not, `*descriptor` is its number, and otherwise -1.
int devices_locate(const char *path, struct stat *status, int *descriptor);
// The same for one that goes on with `rest` after a directory of descriptors.
int devices_locate_descriptor(const char *path, const char *rest, struct stat *status,
                              int *descriptor);

// Whether it is null, zero, full, random or urandom, here or in a grant.
bool is_harmless_device(const struct stat *status);
// Opens one of those. Returns 0 or a negated errno.
int device_open(lfi_sandbox *sandbox, const struct stat *status, struct open_file **result);

// Whether device_open made it. It then ignores any position.
bool is_open_device(const struct open_file *file);
bool is_zero_device(const struct open_file *file);

#endif
