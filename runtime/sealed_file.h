// Files in memory that are filled once, and then can never change.
#ifndef LFI_SEALED_FILE_H
#define LFI_SEALED_FILE_H

#include "lfi.h"

lfi_error *sealed_file_new(const char *name, uint64_t size, int *result);
lfi_error *sealed_file_write(int file, const uint8_t *bytes, size_t size, uint64_t offset);
lfi_error *sealed_file_seal(int file);

#endif
