// What an audited liblfi calls in place of the C library. audit.mk binds each by its name.
#include "ledger.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "arch.h"
#include "layout.h"

bool (*audit_refuses)(enum resource resource, const void *site);
uint16_t audit_port;

#define SITE __builtin_return_address(0)
#define IS_REFUSED(resource, error) is_refused(resource, error, SITE)

static bool is_refused(enum resource resource, int error, const void *site) {
    if (!audit_refuses || !audit_refuses(resource, site))
        return false;
    errno = error;
    return true;
}

// The heap ----------------------------------------------------------------------------------------

// NOLINTBEGIN(bugprone-macro-parentheses)
#define ALLOCATOR(name, parameters, ...)                                                           \
    void *audited_##name parameters {                                                              \
        return IS_REFUSED(HEAP, ENOMEM) ? NULL : ledger_add_block(name(__VA_ARGS__), SITE);        \
    }
// NOLINTEND(bugprone-macro-parentheses)
ALLOCATOR(malloc, (size_t size), size)
ALLOCATOR(calloc, (size_t count, size_t size), count, size)
ALLOCATOR(aligned_alloc, (size_t alignment, size_t size), alignment, size)
ALLOCATOR(strdup, (const char *text), text)
ALLOCATOR(strndup, (const char *text, size_t size), text, size)

static void *resize(void *old, size_t count, size_t size, const void *site) {
    const void *old_site = ledger_drop_block(old);
    void *block = reallocarray(old, count, size);
    ledger_add_block(block ? block : old, block ? site : old_site);
    return block;
}

void *audited_realloc(void *old, size_t size) {
    return IS_REFUSED(HEAP, ENOMEM) ? NULL : resize(old, 1, size, SITE);
}

void *audited_reallocarray(void *old, size_t count, size_t size) {
    return IS_REFUSED(HEAP, ENOMEM) ? NULL : resize(old, count, size, SITE);
}

int audited_posix_memalign(void **result, size_t alignment, size_t size) {
    int error = IS_REFUSED(HEAP, ENOMEM) ? ENOMEM : posix_memalign(result, alignment, size);
    ledger_add_block(error ? NULL : *result, SITE);
    return error;
}

void audited_free(void *block) {
    ledger_drop_block(block);
    free(block);
}

// Those that need no record ----------------------------------------------------------------------

#define REFUSABLE(name, resource, error, failure, parameters, ...)                                 \
    __typeof__(failure) audited_##name parameters {                                                \
        return IS_REFUSED(resource, error) ? (failure) : name(__VA_ARGS__);                        \
    }
// clang-format off
REFUSABLE(tsearch, HEAP, ENOMEM, NULL, (const void *key, void **root, __compar_fn_t order), key, root, order)
REFUSABLE(open_memstream, HEAP, ENOMEM, (FILE *)NULL, (char **text, size_t *size), text, size)
REFUSABLE(pwrite, HEAP, ENOSPC, -1L, (int file, const void *bytes, size_t size, off_t at), file, bytes, size, at)
REFUSABLE(pthread_getattr_np, HEAP, ENOMEM, ENOMEM, (pthread_t thread, pthread_attr_t *to), thread, to)
REFUSABLE(pthread_attr_setsigmask_np, HEAP, ENOMEM, ENOMEM, (pthread_attr_t *to, const sigset_t *set), to, set)
REFUSABLE(madvise, MAPPING, EAGAIN, -1, (void *start, size_t size, int advice), start, size, advice)
REFUSABLE(open, DESCRIPTOR, EMFILE, -1, (const char *path, int flags), path, flags)
REFUSABLE(fopen, DESCRIPTOR, EMFILE, (FILE *)NULL, (const char *path, const char *mode), path, mode)
REFUSABLE(memfd_create, DESCRIPTOR, EMFILE, -1, (const char *name, unsigned flags), name, flags)
REFUSABLE(epoll_create1, DESCRIPTOR, EMFILE, -1, (int flags), flags)
REFUSABLE(timerfd_create, DESCRIPTOR, EMFILE, -1, (int clock, int flags), clock, flags)
REFUSABLE(socket, DESCRIPTOR, EMFILE, -1, (int family, int type, int protocol), family, type, protocol)
REFUSABLE(accept4, DESCRIPTOR, EMFILE, -1, (int file, struct sockaddr *name, socklen_t *size, int flags), file, name, size, flags)
// clang-format on

// Mappings. Each fails as badly as some Linux does ------------------------------------------------

static void *fail_after_unmapping(void *start, size_t size, bool is_lasting) {
    munmap(start, size);
    ledger_add_hole(start, size, is_lasting);
    errno = ENOMEM;
    return MAP_FAILED;
}

void *audited_mmap(void *wanted, size_t size, int protection, int flags, int file, off_t offset) {
    if (flags & MAP_FIXED)
        ledger_check_overwrite(wanted, size);
    // The search for a place can pass over thousands that ASan has taken.
    bool is_taken = (flags & MAP_FIXED_NOREPLACE) && msync(wanted, 1, MS_ASYNC) == 0;
    if (!is_taken && IS_REFUSED(MAPPING, ENOMEM))
        return flags & MAP_FIXED ? fail_after_unmapping(wanted, size, false) : MAP_FAILED;
    void *start = mmap(wanted, size, protection, flags, file, offset);
    if (start != MAP_FAILED)
        ledger_map(start, size, flags & MAP_STACK, SITE);
    return start;
}

void *audited_mremap(void *old, size_t old_size, size_t size, int flags, void *wanted) {
    if (IS_REFUSED(MAPPING, ENOMEM))
        return fail_after_unmapping(wanted, size, true);
    ledger_unmap(old, old_size); // first, or another thread could be given it meanwhile
    void *start = mremap(old, old_size, size, flags, wanted);
    ledger_map(start == MAP_FAILED ? old : start, size, false, SITE);
    return start;
}

int audited_mprotect(void *start, size_t size, int protection) {
    if (!IS_REFUSED(MAPPING, ENOMEM))
        return mprotect(start, size, protection);
    mprotect(start, align_down(size / 2, getpagesize()), protection);
    errno = ENOMEM;
    return -1;
}

int audited_munmap(void *start, size_t size) {
    ledger_unmap(start, size);
    return munmap(start, size);
}

// Descriptors -------------------------------------------------------------------------------------

int audited_close(int descriptor) {
    int result = close(descriptor);
    if (result != 0 && errno == EBADF && descriptor >= 0)
        audit_fail("liblfi closes descriptor %d, which is not open", descriptor);
    return result;
}

int audited_fcntl(int descriptor, int command, long argument) {
    return command == F_DUPFD_CLOEXEC && IS_REFUSED(DESCRIPTOR, EMFILE)
               ? -1
               : fcntl(descriptor, command, argument);
}

int audited_epoll_ctl(int set, int operation, int descriptor, struct epoll_event *event) {
    return operation == EPOLL_CTL_ADD && IS_REFUSED(HEAP, ENOMEM)
               ? -1
               : epoll_ctl(set, operation, descriptor, event);
}

long audited_syscall(long number, long a, long b, long c, long d, long e, long f) {
    return number == SYS_openat2 && IS_REFUSED(DESCRIPTOR, EMFILE)
               ? -1
               : syscall(number, a, b, c, d, e, f);
}

long audited_arch_system_call(const volatile void *is_unwanted, const long call[7]) {
    return call[0] == SYS_openat2 && IS_REFUSED(DESCRIPTOR, EMFILE)
               ? -EMFILE
               : arch_system_call(is_unwanted, call);
}

// Threads -----------------------------------------------------------------------------------------

int audited_pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                           void *(*body)(void *), void *argument) {
    int error =
        IS_REFUSED(THREAD, EAGAIN) ? EAGAIN : pthread_create(thread, attributes, body, argument);
    ledger_threads += !error;
    return error;
}

int audited_pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *until) {
    int error = pthread_timedjoin_np(thread, result, until);
    ledger_threads -= !error;
    return error;
}

// The watchdog ends by itself.
int audited_pthread_detach(pthread_t thread) {
    ledger_threads--;
    return pthread_detach(thread);
}

// A thread's record is never freed, but passes to a later thread.
int audited_pthread_setspecific(pthread_key_t key, const void *record) {
    ledger_drop_block(record);
    return IS_REFUSED(HEAP, ENOMEM) ? ENOMEM : pthread_setspecific(key, record);
}

// A kick's handler reads the clock, and must not enter TSan.
int audited_clock_gettime(clockid_t clock, struct timespec *time) {
    return (int)syscall(SYS_clock_gettime, clock, time);
}

// Addresses. One that was not granted never gets as far as the kernel -----------------------------

static void check_address(const struct sockaddr *name) {
    const struct sockaddr_in *v4 = (const void *)name;
    const struct sockaddr_in6 *v6 = (const void *)name;
    bool is_v6 = name->sa_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&v6->sin6_addr);
    if (!(is_v6 || name->sa_family == AF_INET) || v4->sin_port != htons(audit_port) ||
        (is_v6 ? v6->sin6_addr.s6_addr32[3] : v4->sin_addr.s_addr) != htonl(INADDR_LOOPBACK))
        audit_fail("liblfi uses an address that was not granted, with port %d",
                   ntohs(v4->sin_port));
}

int audited_bind(int descriptor, const struct sockaddr *name, socklen_t size) {
    check_address(name);
    return bind(descriptor, name, size);
}

int audited_connect(int descriptor, const struct sockaddr *name, socklen_t size) {
    check_address(name);
    return connect(descriptor, name, size);
}

ssize_t audited_sendmsg(int descriptor, const struct msghdr *message, int flags) {
    if (message->msg_name)
        check_address(message->msg_name);
    return sendmsg(descriptor, message, flags);
}

// Copies to and from a guest are in assembly, where ASan would not see them -----------------------

__attribute__((weak)) void __asan_loadN(const void *start, size_t size);
__attribute__((weak)) void __asan_storeN(void *start, size_t size);

bool audited_arch_copy(void *destination, const void *source, size_t size) {
    if (__asan_loadN && size) {
        __asan_loadN(source, size);
        __asan_storeN(destination, size);
    }
    return arch_copy(destination, source, size);
}
