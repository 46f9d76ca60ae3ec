#include "sealed_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "error.h"
#include "layout.h"

#ifndef MFD_NOEXEC_SEAL
#define MFD_NOEXEC_SEAL 8U // Linux 6.3. It forbids execve, not executable mappings.
#endif

lfi_error *sealed_file_new(const char *name, uint64_t size, int *result) {
    // The limit on file size covers a memfd too, and passing it would raise SIGXFSZ.
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < size)
        return error_new(LFI_ERROR_HOST,
                         "the program's sealed copy takes %" PRIu64
                         " KiB, more than the limit on file size (ulimit -f)",
                         size / KIB);
    unsigned flags = MFD_CLOEXEC | MFD_ALLOW_SEALING;
    int file = memfd_create(name, flags | MFD_NOEXEC_SEAL);
    if (file < 0 && errno == EINVAL)
        file = memfd_create(name, flags);
    if (file >= 0 && ftruncate(file, (off_t)size) == 0) {
        *result = file;
        return NULL;
    }
    lfi_error *error = error_from_errno(LFI_ERROR_HOST, "create the program's sealed copy");
    if (file >= 0)
        close(file);
    return error;
}

lfi_error *sealed_file_write(int file, const uint8_t *bytes, size_t size, uint64_t offset) {
    for (size_t done = 0; done < size;) {
        ssize_t count = pwrite(file, bytes + done, size - done, (off_t)(offset + done));
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            return error_new(LFI_ERROR_HOST, "no memory is left for the program's sealed copy");
    }
    return NULL;
}

lfi_error *sealed_file_seal(int file) {
    int seals = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;
    if (fcntl(file, F_ADD_SEALS, seals | F_SEAL_WRITE) == 0)
        return NULL;
    // If another thread forked during verification, its child has the writable mapping still.
    // That child is the host's own code, and knows nothing of it.
    if (errno == EBUSY && fcntl(file, F_ADD_SEALS, seals | F_SEAL_FUTURE_WRITE) == 0)
        return NULL;
    return error_from_errno(LFI_ERROR_HOST, "seal the program's copy");
}
