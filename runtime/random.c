#include "random.h"

#include <errno.h>
#include <sys/random.h>

#include "error.h"

lfi_error *random_fill(void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t count = getrandom((uint8_t *)bytes + done, size - done, 0);
        if (count > 0)
            done += count;
        else if (count == 0 || errno != EINTR)
            return error_from_errno(LFI_ERROR_HOST, "get random bytes");
    }
    return NULL;
}
