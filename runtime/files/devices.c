#include "files/devices.h"

#include <sys/random.h>
#include <sys/sysmacros.h>

#include "calls/calls.h"
#include "files/guest_path.h"

enum { MEMORY_MAJOR = 1, TTY_MAJOR = 5 };
enum { UNIT_NULL = 3, UNIT_ZERO = 5, UNIT_FULL = 7, UNIT_RANDOM = 8, UNIT_URANDOM = 9 };
enum { CHUNK = 64 * 1024 };

static const struct device {
    const char *path;
    unsigned major; // 0 if it stands for descriptor `unit`
    unsigned unit;
} devices[] = {
    {"/dev/full", MEMORY_MAJOR, UNIT_FULL},
    {"/dev/null", MEMORY_MAJOR, UNIT_NULL},
    {"/dev/random", MEMORY_MAJOR, UNIT_RANDOM},
    {"/dev/stderr", 0, 2},
    {"/dev/stdin", 0, 0},
    {"/dev/stdout", 0, 1},
    {"/dev/tty", TTY_MAJOR, 0},
    {"/dev/urandom", MEMORY_MAJOR, UNIT_URANDOM},
    {"/dev/zero", MEMORY_MAJOR, UNIT_ZERO},
};
enum { DEVICE_COUNT = sizeof devices / sizeof *devices };

// Names -------------------------------------------------------------------------------------------

const char *devices_path(size_t index) {
    if (index < DEVICE_COUNT)
        return devices[index].path;
    return index == DEVICE_COUNT ? DESCRIPTOR_DIRECTORY : NULL;
}

static void describe(const struct device *device, struct stat *status) {
    namespace_virtual_status(device->path, status);
    status->st_mode = S_IFCHR | DEFFILEMODE;
    status->st_rdev = makedev(device->major, device->unit);
}

// `rest` is what follows the device's name in the path.
static int locate(const struct device *device, const char *rest, struct stat *status,
                  int *descriptor) {
    describe(device, status);
    *descriptor = device->major ? -1 : (int)device->unit;
    return rest[0] ? -ENOTDIR : 0;
}

int devices_locate(const char *path, struct stat *status, int *descriptor) {
    *descriptor = -1;
    if (!path_under(path, "/dev"))
        return NOT_AMONG_DEVICES;
    for (size_t i = 0; i < DEVICE_COUNT; i++) {
        const char *rest = path_under(path, devices[i].path);
        if (rest)
            return locate(&devices[i], rest, status, descriptor);
    }
    const char *rest = path_under(path, DESCRIPTOR_DIRECTORY);
    if (!rest)
        return NOT_AMONG_DEVICES;
    namespace_virtual_status(path, status);
    return rest[0] ? devices_locate_descriptor(path, rest, status, descriptor) : 0;
}

int devices_locate_descriptor(const char *path, const char *rest, struct stat *status,
                              int *descriptor) {
    int number = path_next_number(&rest);
    return number < 0 ? -ENOENT
                      : locate(&(struct device){path, 0, number}, rest, status, descriptor);
}

// Open devices ------------------------------------------------------------------------------------

static const struct device *find_harmless(const struct stat *status) {
    for (size_t i = 0; S_ISCHR(status->st_mode) && i < DEVICE_COUNT; i++)
        if (devices[i].major == MEMORY_MAJOR &&
            status->st_rdev == makedev(MEMORY_MAJOR, devices[i].unit))
            return &devices[i];
    return NULL;
}

bool is_harmless_device(const struct stat *status) {
    return find_harmless(status);
}

// Returns how many bytes it gave, or a negated errno.
static long fill(struct task *task, unsigned unit, lfi_ptr address, size_t size) {
    static char zeros[CHUNK];
    if (unit == UNIT_ZERO || unit == UNIT_FULL)
        return UNLOCKED(task, guest_write(task, address, zeros, size)) ? -EFAULT : (long)size;
    void *bytes = guest_range_to_fill(task, address, size);
    return bytes ? host_result(UNLOCKED(task, getrandom(bytes, size, 0))) : -EFAULT;
}

// Whether a handler is due, or the task is to end.
static bool must_stop(struct task *task) {
    return sandbox_is_ending(task->sandbox) ||
           (task->needs_attention && (signals_next_handled(task) || task->is_dying));
}

static long read_device(struct task *task, unsigned unit, const struct guest_iovec *ranges,
                        int count) {
    long total = 0;
    for (int i = 0; i < count; i++) {
        for (uint64_t done = 0; done < ranges[i].size;) {
            if (total > 0 && must_stop(task))
                return total;
            uint64_t left = ranges[i].size - done;
            long size = fill(task, unit, (lfi_ptr){ranges[i].base.bits + done},
                             left < CHUNK ? left : CHUNK);
            if (size == -EINTR && total > 0)
                continue;
            if (size < 0)
                return total ? total : size;
            done += size;
            total += size;
        }
    }
    return total;
}

static long transfer(struct task *task, struct open_file *file, enum direction direction,
                     const struct guest_iovec *ranges, int count) {
    unsigned unit = ((const struct device *)file->object)->unit;
    long total = 0;
    for (int i = 0; i < count; i++) {
        if (!guest_range(task, ranges[i].base, ranges[i].size))
            return -EFAULT;
        total += (long)ranges[i].size;
    }
    if (direction == WRITING)
        return unit == UNIT_FULL ? -ENOSPC : total;
    return unit == UNIT_NULL ? 0 : read_device(task, unit, ranges, count);
}

static void get_status(const struct open_file *file, struct stat *status) {
    describe(file->object, status);
}

static const struct file_type device_type = {.transfer = transfer, .status = get_status};

int device_open(lfi_sandbox *sandbox, const struct stat *status, struct open_file **result) {
    int error = open_file_new(sandbox, FILE_OTHER, -1, result);
    if (!error) {
        (*result)->type = &device_type;
        (*result)->object = (void *)find_harmless(status);
    }
    return error;
}

bool is_open_device(const struct open_file *file) {
    return file->type == &device_type;
}

bool is_zero_device(const struct open_file *file) {
    return is_open_device(file) && ((const struct device *)file->object)->unit == UNIT_ZERO;
}
