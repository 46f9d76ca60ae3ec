#include "files/terminal.h"

#include <asm/termbits.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "signal_chain.h"

// A stream's modes before the guest first changed them.
struct saved_modes {
    struct saved_modes *next;
    int host;
    uint64_t changes; // that have succeeded, or are under way
    struct termios modes;
};

// Then the modes are another program's.
static bool is_host_in_background(int host) {
    pid_t session;
    return ioctl(host, TIOCGSID, &session) == 0 && session == getsid(0) &&
           tcgetpgrp(host) != getpgrp();
}

void terminal_begin_run(lfi_sandbox *sandbox) {
    sandbox->terminal.foreground_group = sandbox->process.group;
    sandbox->terminal.session = sandbox->process.session;
}

void terminal_end_run(lfi_sandbox *sandbox) {
    struct terminal *terminal = &sandbox->terminal;
    if (!terminal->saved_modes)
        return;
    sigset_t stop = {0}, mask = {0}; // in case the host goes into the background just now
    sigaddset(&stop, SIGTTOU);
    real_sigmask(SIG_BLOCK, &stop, &mask);
    for (struct saved_modes *saved; (saved = terminal->saved_modes); free(saved)) {
        terminal->saved_modes = saved->next;
        if (!is_host_in_background(saved->host))
            TEMP_FAILURE_RETRY(ioctl(saved->host, TCSETS, &saved->modes));
    }
    real_sigmask(SIG_SETMASK, &mask, NULL);
}

// Job control -------------------------------------------------------------------------------------

// A library's process is in the terminal's session for good.
static bool is_controlled(const struct process *process) {
    const lfi_sandbox *sandbox = process->sandbox;
    return !sandbox->system ||
           (!process->has_no_terminal && process->session == sandbox->terminal.session);
}

static bool is_in_background(const struct process *process) {
    const lfi_sandbox *sandbox = process->sandbox;
    return sandbox->system && process->group != sandbox->terminal.foreground_group &&
           is_controlled(process);
}

static void signal_group(lfi_sandbox *sandbox, int group, int number) {
    siginfo_t info = signal_info(number, SI_KERNEL, NULL);
    signal_send_to_group(sandbox, group, &info);
}

// `number` is SIGTTIN or SIGTTOU. Returns 0 if the call may go on.
static long check_foreground(struct task *task, int number) {
    const struct process *process = task->process;
    if (!is_in_background(process))
        return 0;
    if ((process->signals.ignored | task->signals.blocked) & SIGNAL_BIT(number))
        return number == SIGTTIN ? -EIO : 0;
    if (group_is_orphaned(task->sandbox, process->group))
        return -EIO;
    signal_group(task->sandbox, process->group, number);
    return -EINTR;
}

long terminal_check_transfer(struct task *task, const struct open_file *file,
                             enum direction direction) {
    struct termios modes;
    if (file->format != S_IFCHR || !is_in_background(task->process) ||
        ioctl(file->host, TCGETS, &modes) != 0)
        return 0;
    if (direction == READING)
        return check_foreground(task, SIGTTIN);
    return modes.c_lflag & TOSTOP ? check_foreground(task, SIGTTOU) : 0;
}

int terminal_open(struct task *task, int access_mode, struct open_file **result) {
    int error = -ENXIO;
    for (int stream = 0; is_controlled(task->process) && stream < STREAM_COUNT; stream++) {
        const struct stream_buffer *source = &task->sandbox->buffers[stream];
        if (!source->is_lent || !isatty(source->lent))
            continue;
        int lent_mode = fcntl(source->lent, F_GETFL) & O_ACCMODE;
        error = -EACCES;
        if (lent_mode != O_RDWR && lent_mode != access_mode)
            continue;
        error = open_file_new(task->sandbox, FILE_STREAM, source->lent, result);
        if (!error)
            (*result)->format = S_IFCHR;
        break;
    }
    return error;
}

static long set_foreground(struct task *task, lfi_ptr address) {
    int group;
    long error = check_foreground(task, SIGTTOU);
    if (error)
        return error == -EIO ? -ENOTTY : error;
    if (guest_read(task, &group, address, sizeof group) != 0)
        return -EFAULT;
    const struct process *member = group > 0 ? process_in_group(task->sandbox, group) : NULL;
    if (!member)
        return group < 0 ? -EINVAL : -ESRCH;
    if (member->session != task->process->session)
        return -EPERM;
    task->sandbox->terminal.foreground_group = group;
    return 0;
}

static long take_control(struct terminal *terminal, struct process *process) {
    if (process->id != process->session)
        return -EPERM;
    if (is_controlled(process))
        return 0;
    const struct process *leader = process_find(process->sandbox, terminal->session);
    if (leader && leader->session == terminal->session && !leader->is_exiting)
        return -EPERM;
    terminal->session = process->session;
    terminal->foreground_group = process->group;
    process->has_no_terminal = false;
    return 0;
}

static long give_up_control(struct terminal *terminal, struct process *process) {
    process->has_no_terminal = true;
    if (process->id == process->session) {
        terminal->session = 0;
        signal_group(process->sandbox, terminal->foreground_group, SIGHUP);
        signal_group(process->sandbox, terminal->foreground_group, SIGCONT);
    }
    return 0;
}

static long control_jobs(struct task *task, unsigned request, lfi_ptr address) {
    struct terminal *terminal = &task->sandbox->terminal;
    switch (request) {
    case TIOCGPGRP:
        return guest_write(task, address, &terminal->foreground_group, sizeof(int));
    case TIOCGSID:
        return guest_write(task, address, &terminal->session, sizeof(int));
    case TIOCSPGRP:
        return set_foreground(task, address);
    case TIOCNOTTY:
        return give_up_control(terminal, task->process);
    default:
        return -ENOTTY;
    }
}

// Modes -------------------------------------------------------------------------------------------

// The link that leads to a stream's saved modes, or else to NULL.
static struct saved_modes **find_saved(struct terminal *terminal, int host) {
    struct saved_modes **link = &terminal->saved_modes;
    while (*link && (*link)->host != host)
        link = &(*link)->next;
    return link;
}

// The modes go on record first, or another thread could take the new ones for the host's.
static long replace_modes(struct task *task, int host, unsigned request, const struct termios *old,
                          const struct termios *new) {
    struct terminal *terminal = &task->sandbox->terminal;
    struct saved_modes *saved = *find_saved(terminal, host);
    if (!saved) {
        saved = malloc(sizeof *saved);
        if (!saved)
            return -ENOMEM;
        *saved = (struct saved_modes){terminal->saved_modes, host, 0, *old};
        terminal->saved_modes = saved;
    }
    saved->changes++;
    long error = host_call(task, SYS_ioctl, host, request, (long)new);
    if (error && --saved->changes == 0) {
        *find_saved(terminal, host) = saved->next;
        free(saved);
    }
    return error;
}

// In the background, tcdrain has Linux stop the host, as a change of modes would.
static long await_host_foreground(struct task *task, int host) {
    if (!is_host_in_background(host))
        return 0;
    long error = host_call(task, SYS_ioctl, host, TCSBRK, 1);
    return !error && is_host_in_background(host) ? -EIO : error;
}

static long set_modes(struct task *task, int host, unsigned request, lfi_ptr address) {
    struct termios modes, current;
    if (guest_read(task, &modes, address, sizeof modes) != 0)
        return -EFAULT;
    long error = await_host_foreground(task, host);
    if (error || ioctl(host, TCGETS, &current) != 0)
        return error ? error : -errno;
    // A speed of zero hangs up the line, which nothing would undo.
    const tcflag_t speed = CBAUD | CIBAUD;
    modes.c_cflag = (modes.c_cflag & ~speed) | (current.c_cflag & speed);
    modes.c_line = current.c_line;
    return replace_modes(task, host, request, &current, &modes);
}

static long change(struct task *task, int host, unsigned request, uint64_t argument) {
    bool is_break = request == TCSBRK && (int)argument == 0; // with any other, it is tcdrain
    if (!task->sandbox->terminal.is_given || is_break)
        return -ENOTTY;
    long error = check_foreground(task, SIGTTOU);
    if (error)
        return error;
    if (request == TCFLSH || request == TCSBRK)
        return host_call(task, SYS_ioctl, host, request, (int)argument);
    return set_modes(task, host, request, (lfi_ptr){argument});
}

long terminal_ioctl(struct task *task, const struct open_file *file, unsigned request,
                    uint64_t argument) {
    struct process *process = task->process;
    struct termios modes;
    if (!task->sandbox->system || ioctl(file->host, TCGETS, &modes) != 0)
        return -ENOTTY;
    switch (request) {
    case TCSETS:
    case TCSETSW:
    case TCSETSF:
    case TCFLSH:
    case TCSBRK:
        return change(task, file->host, request, argument);
    case TIOCSCTTY:
        return take_control(&task->sandbox->terminal, process);
    default:
        return is_controlled(process) ? control_jobs(task, request, (lfi_ptr){argument}) : -ENOTTY;
    }
}
