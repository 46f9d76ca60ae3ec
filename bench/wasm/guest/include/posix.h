// What programs mention and WASI lacks. Every file starts with this one, so it includes nothing,
// which would settle the feature macros too early. No workload's result depends on any of it.
#ifndef WASM_POSIX_H
#define WASM_POSIX_H

#define WASM_RETURNS(value, ...)                                                                   \
    static __inline __VA_ARGS__ {                                                                  \
        return value;                                                                              \
    }

// Files have no owners, permissions, canonical names or locks.
WASM_RETURNS(0, int chmod(const char *path, unsigned mode))
WASM_RETURNS(0, int fchmod(int fd, unsigned mode))
WASM_RETURNS(0, int chown(const char *path, unsigned user, unsigned group))
WASM_RETURNS(0, int fchown(int fd, unsigned user, unsigned group))
WASM_RETURNS(0, unsigned getuid(void))
WASM_RETURNS(0, unsigned geteuid(void))
WASM_RETURNS(0, unsigned umask(unsigned mask))
WASM_RETURNS(0, char *realpath(const char *path, char *result))
enum { F_RDLCK, F_WRLCK, F_UNLCK, F_GETLK = 5, F_SETLK };

// No signal ever arrives.
struct sigaction {
    void (*sa_handler)(int);
    unsigned char sa_mask;
    int sa_flags;
};
typedef unsigned char sigset_t;
enum { SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK };
WASM_RETURNS(0, int sigaction(int signal, const struct sigaction *action, struct sigaction *old))
WASM_RETURNS(0, int sigprocmask(int how, const sigset_t *set, sigset_t *old))
WASM_RETURNS(0, int sigemptyset(sigset_t *set))
WASM_RETURNS(0, int sigfillset(sigset_t *set))
WASM_RETURNS(0, int sigaddset(sigset_t *set, int signal))
WASM_RETURNS(0, unsigned alarm(unsigned seconds))

// There are no other processes, and no temporary files.
struct _IO_FILE;
WASM_RETURNS(-1, int fork(void))
WASM_RETURNS(-1, int wait(int *status))
#ifndef pipe
WASM_RETURNS(-1, int pipe(int fds[2]))
#endif
WASM_RETURNS(-1, int dup(int fd))
WASM_RETURNS(-1, int execl(const char *path, const char *argument, ...))
WASM_RETURNS(-1, int execlp(const char *name, const char *argument, ...))
WASM_RETURNS(-1, int system(const char *command))
WASM_RETURNS(0, struct _IO_FILE *popen(const char *command, const char *mode))
WASM_RETURNS(-1, int pclose(struct _IO_FILE *file))
WASM_RETURNS(0, struct _IO_FILE *tmpfile(void))
WASM_RETURNS(-1, int mkstemp(char *name))

// There is one thread.
#define flockfile(file) ((void)0)
#define funlockfile(file) ((void)0)

#endif
