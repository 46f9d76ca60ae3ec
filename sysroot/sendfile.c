// sendfile, on which std::filesystem::copy_file relies, made of calls that the runtime serves.
#include <sys/sendfile.h>
#include <unistd.h>

// Like Linux's, it may send less than it is asked to.
ssize_t sendfile(int destination, int source, off_t *offset, size_t count) {
    char buffer[32 << 10];
    off_t start = offset ? *offset : lseek(source, 0, SEEK_CUR);
    if (!offset && start < 0) {
        return -1;
    }
    ssize_t sent = 0;
    while (count > 0) {
        size_t wanted = count < sizeof buffer ? count : sizeof buffer;
        ssize_t got = pread(source, buffer, wanted, start + sent);
        ssize_t written = got > 0 ? write(destination, buffer, got) : got;
        if (written < 0 && sent == 0) {
            return -1;
        }
        if (written <= 0) {
            break;
        }
        sent += written;
        count -= written;
    }
    if (offset) {
        *offset = start + sent;
    } else {
        lseek(source, start + sent, SEEK_SET);
    }
    return sent;
}

#undef sendfile64
__attribute__((weak, alias("sendfile"))) __typeof__(sendfile) sendfile64;
