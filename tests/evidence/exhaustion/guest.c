// Each case must get every result right, or else be told of a shortage. It finds its files in any
// state that an earlier case can have left.
#include "../../runtime/cases.h"

#include "guest.h"

#include <dirent.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/timerfd.h>
#include <sys/wait.h>

static long need(long result, int line, const char *text) {
    if (result == -1 && is_shortage(errno))
        _exit(STATUS_OF_SHORTAGE);
    check_at(result != -1, line, text);
    return result;
}
#define NEED(call) need((long)(call), __LINE__, #call)
#define DESCRIPTOR(call) ((int)NEED(call))
#define REFUSED(call, error) CHECK((call) == -1 && (errno == (error) || !NEED(-1)))

static void await_child(long child) {
    int status = reap((pid_t)child);
    if (status != 0)
        _exit(status);
}
#define IN_CHILD(how, ...)                                                                         \
    do {                                                                                           \
        long child = (how)();                                                                      \
        if (NEED(child) == 0) {                                                                    \
            __VA_ARGS__;                                                                           \
            _exit(0);                                                                              \
        }                                                                                          \
        await_child(child);                                                                        \
    } while (0)

static void transfer(int from, int to) {
    char bytes[8] = "";
    EQUAL(NEED(write(from, "bytes", 5)), 5);
    EQUAL(NEED(read(to, bytes, sizeof bytes)), 5);
    EQUAL(strcmp(bytes, "bytes"), 0);
}

static int new_file(const char *path) {
    return DESCRIPTOR(open(path, O_RDWR | O_CREAT | O_TRUNC, 0666));
}

static void check_directory(const char *expected) {
    char path[64];
    EQUAL(strcmp(getcwd(path, sizeof path), expected), 0);
}

CASE(files) {
    char bytes[512];
    struct stat status;
    if (rename("/moved-directory", "/directory") != 0)
        REFUSED(-1, ENOENT);
    NEED(chdir("/directory"));
    int directory = DESCRIPTOR(open("deep", O_DIRECTORY)), file = new_file("deep/file");
    transfer(file, DESCRIPTOR(open("/link/deep/file", O_RDONLY)));
    NEED(dup2(file, 200));
    NEED(rename("/directory", "/moved-directory"));
    check_directory("/moved-directory");
    NEED(fstatat(directory, "file", &status, 0));
    EQUAL(status.st_size, 5);
    NEED(truncate("deep/file", 1));
    CHECK(NEED(syscall(SYS_getdents64, directory, bytes, sizeof bytes)) > 0);
    REFUSED(open("deep/missing", O_RDONLY), ENOENT);
    CHECK(NEED(read(DESCRIPTOR(open("/proc/self/status", O_RDONLY)), bytes, 5)) == 5);
    NEED(read(DESCRIPTOR(open("/dev/zero", O_RDONLY)), bytes, 5));
}

CASE(locks) {
    int file = new_file("/file");
    struct flock first = {F_WRLCK, SEEK_SET, 0, 1, 0}, second = {F_WRLCK, SEEK_SET, 1, 1, 0};
    NEED(fcntl(file, F_SETLK, &first));
    NEED(fcntl(file, F_OFD_SETLK, &second));
    IN_CHILD(fork, {
        NEED(fcntl(file, F_GETLK, &first));
        EQUAL(first.l_pid, getppid());
    });
}

CASE(pipes) {
    static char sent[20000], received[sizeof sent];
    int ends[2];
    NEED(pipe(ends));
    transfer(ends[1], ends[0]);
    memset(sent, 7, sizeof sent);
    EQUAL(NEED(write(ends[1], sent, sizeof sent)), sizeof sent);
    EQUAL(NEED(read(ends[0], received, sizeof received)), sizeof sent);
    EQUAL(memcmp(sent, received, sizeof sent), 0);
    NEED(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends));
    transfer(ends[0], ends[1]);
    NEED(socket(AF_INET, SOCK_STREAM, 0));
}

CASE(polling) {
    int set = DESCRIPTOR(epoll_create1(0)), counter = DESCRIPTOR(eventfd(1, 0));
    int timer = DESCRIPTOR(timerfd_create(CLOCK_MONOTONIC, 0));
    const int watched[] = {counter, timer, DESCRIPTOR(dup(timer))};
    EACH(each, watched)
        NEED(epoll_ctl(set, EPOLL_CTL_ADD, *each, &(struct epoll_event){EPOLLIN, {.fd = *each}}));
    struct epoll_event events[4];
    EQUAL(NEED(epoll_wait(set, events, COUNT(events), -1)), 1);
    EQUAL(events->data.fd, counter);
    struct pollfd entries[40];
    EACH(entry, entries)
        *entry = (struct pollfd){counter, POLLIN, 0};
    EQUAL(NEED(poll(entries, COUNT(entries), -1)), COUNT(entries));
}

CASE(network) {
    struct sockaddr_in address = {AF_INET, htons(PORT), {htonl(INADDR_LOOPBACK)}, {0}};
    const struct sockaddr *name = (void *)&address;
    int listener = DESCRIPTOR(socket(AF_INET, SOCK_STREAM, 0));
    NEED(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    REFUSED(listen(listener, 1), EACCES);
    NEED(bind(listener, name, sizeof address));
    NEED(listen(listener, 1));
    int client = DESCRIPTOR(socket(AF_INET, SOCK_STREAM, 0));
    NEED(connect(client, name, sizeof address));
    transfer(client, DESCRIPTOR(accept(listener, NULL, NULL)));
    NEED(connect(DESCRIPTOR(socket(AF_INET, SOCK_DGRAM, 0)), name, sizeof address));
}

static long *map(long pages, int flags, int file) {
    return (long *)NEED(mmap(NULL, pages * PAGE, RW, flags, file, 0));
}

// The second child gets the slot of the first, and must not find its pages.
CASE(processes) {
    static long value = 1;
    char *untouched = (char *)map(32, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    memset(map(32, MAP_PRIVATE | MAP_ANONYMOUS, -1), 1, 32 * PAGE);
    long *hidden = map(1, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    *hidden = 5;
    NEED(mprotect(hidden, PAGE, PROT_NONE));
    NEED(signal(SIGUSR1, SIG_IGN));
    for (int i = 0; i < 2; i++) {
        IN_CHILD(fork, {
            NEED(mprotect(hidden, PAGE, PROT_READ));
            CHECK(value++ == 1 && *hidden == 5 && !untouched[20 * PAGE]);
            memset(untouched, 1, 32 * PAGE);
        });
    }
    EQUAL(value, 1);
}

DEFINE_CASE(executed, false) {
    EQUAL(strcmp(getenv("KEY"), "value"), 0);
}

CASE(executing) {
    char *arguments[] = {"program", "executed", NULL}, *environment[] = {"KEY=value", NULL};
    const char *paths[] = {"/script", "/other"};
    EACH(path, paths) // NOLINTNEXTLINE(bugprone-unsafe-functions,cert-msc24-c,cert-msc33-c)
        IN_CHILD(vfork, NEED(execve(*path, arguments, environment)));
    NEED(execve("/proc/self/exe", arguments, environment));
}

static atomic_int turn;

// Neither thread gives way, so each needs a thread of the host's.
static void *take_turn(void *unused) {
    while (turn != 1)
        continue;
    turn = 2;
    return unused;
}

CASE(threads) {
    pthread_t thread;
    errno = pthread_create(&thread, NULL, take_turn, NULL);
    NEED(errno ? -1 : 0);
    for (turn = 1; turn != 2;)
        continue;
    join_thread(thread);
}

static volatile int received_value;

static void note_value(int number, siginfo_t *info, void *context) {
    (void)number, (void)context;
    received_value = info->si_value.sival_int;
}

CASE(signals) {
    struct sigaction action = {.sa_sigaction = note_value, .sa_flags = SA_SIGINFO};
    NEED(sigaction(SIGRTMIN, &action, NULL));
    NEED(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_int = 7}));
    EQUAL(received_value, 7);
    sigset_t alarms = {0};
    sigaddset(&alarms, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarms, NULL);
    NEED(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 100}, NULL));
    EQUAL(sigwaitinfo(&alarms, NULL), SIGALRM);
    timer_t timer;
    NEED(timer_create(CLOCK_MONOTONIC, NULL, &timer));
    NEED(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 100000}, NULL));
    EQUAL(sigwaitinfo(&alarms, NULL), SIGALRM);
}

CASE(mappings) {
    int file = new_file("/file");
    NEED(ftruncate(file, 3 * PAGE));
    long *shared = map(3, MAP_SHARED, file), *zeros = map(1, MAP_SHARED | MAP_ANONYMOUS, -1);
    *shared = 3;
    long *copy = map(2, MAP_PRIVATE, file), *own = map(2, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    IN_CHILD(fork, *zeros = *shared + *copy);
    EQUAL(*own = *zeros, 6);
    NEED(munmap((char *)shared + PAGE, PAGE));
    NEED(mprotect(own, 2 * PAGE, PROT_NONE));
    own = (long *)NEED(mremap(own, 2 * PAGE, 4 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, 0x80000000));
    NEED(mprotect(own, PAGE, RW));
    EQUAL(*own, 6);
    NEED(madvise(own, PAGE, MADV_DONTNEED));
    EQUAL(*own, 0);
}

// The backtrace has more frames than the unwinder's reserve can hold.
static int recurse(int depth) {
    volatile char frame[80] = {1};
    return depth ? recurse(depth + 1) + frame[0] : 0;
}

CASE(overflow) {
    recurse(1);
}

__attribute__((constructor)) static void survive_limit_on_file_size(void) {
    sigset_t set = {0};
    sigaddset(&set, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &set, NULL);
}
