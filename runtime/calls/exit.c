// Ending, and waiting for children to.
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "calls/calls.h"
#include "process/family.h"
#include "process/life.h"

DEFINE_CALL(exit_group) {
    process_end(task->process, W_EXITCODE((uint8_t)arg[0].word, 0), task);
    return CALL_SETS_REGISTERS;
}

DEFINE_CALL(exit) {
    if (is_only_task(task))
        return call_exit_group(task, arg);
    task->is_dying = task->needs_attention = true;
    return CALL_SETS_REGISTERS;
}

enum { IGNORED_OPTIONS = __WALL | __WCLONE | __WNOTHREAD };

struct news {
    siginfo_t info; // zeros if there is none
    int status;
    struct rusage usage;
};

static bool is_among_asked(const struct process *child, idtype_t kind, int id) {
    return kind == P_ALL || id == (kind == P_PID ? child->id : child->group);
}

static int kind_of_news(const struct process *child) {
    if (!child->has_news)
        return 0;
    if (list_is_empty(&child->tasks))
        return WEXITED;
    return WIFCONTINUED(child->status) ? WCONTINUED : WSTOPPED;
}

static void collect(struct process *child, int options, struct news *news) {
    int64_t time = process_time(child) + child->time_of_children;
    news->info = process_news(child);
    news->status = child->status;
    news->usage.ru_utime = to_timeval(time);
    if (options & WNOWAIT)
        return;
    child->has_news = false;
    if (list_is_empty(&child->tasks)) {
        child->parent->time_of_children += time;
        process_reap(child);
    }
}

static long wait_for_news(struct task *task, idtype_t kind, int id, int options,
                          struct news *news) {
    memset(news, 0, sizeof *news);
    if (kind == P_PGID && id == 0)
        id = task->process->group;
    bool has_child = false;
    for (struct process *child = &task->sandbox->process; child; child = child->next) {
        if (child->parent != task->process || !is_among_asked(child, kind, id))
            continue;
        if (kind_of_news(child) & options) {
            collect(child, options, news);
            return 0;
        }
        has_child |= !list_is_empty(&child->tasks) || (options & WEXITED);
    }
    if (!has_child)
        return -ECHILD;
    return options & WNOHANG ? 0 : task_wait(task, &task->process->changes);
}

DEFINE_CALL(wait4) {
    int id = arg[0].integer, options = arg[2].integer;
    if (options & ~(WNOHANG | WUNTRACED | WCONTINUED | IGNORED_OPTIONS))
        return -EINVAL;
    if (id == INT32_MIN)
        return -ESRCH;
    idtype_t kind = id > 0 ? P_PID : P_PGID;
    struct news news;
    long error =
        wait_for_news(task, id == -1 ? P_ALL : kind, id < 0 ? -id : id, options | WEXITED, &news);
    if (error || !news.info.si_pid)
        return error;
    error = guest_write_optional(task, arg[1].pointer, &news.status, sizeof news.status);
    if (!error)
        error = guest_write_optional(task, arg[3].pointer, &news.usage, sizeof news.usage);
    return error ? error : news.info.si_pid;
}

DEFINE_CALL(waitid) {
    enum { CHANGES = WEXITED | WSTOPPED | WCONTINUED };
    int kind = arg[0].integer, id = arg[1].integer, options = arg[3].integer;
    if ((options & ~(CHANGES | WNOHANG | WNOWAIT | IGNORED_OPTIONS)) || !(options & CHANGES) ||
        !(kind == P_ALL || (kind == P_PID && id > 0) || (kind == P_PGID && id >= 0)))
        return -EINVAL;
    struct news news;
    long error = wait_for_news(task, kind, id, options, &news);
    if (!error)
        error = guest_write_optional(task, arg[2].pointer, &news.info, sizeof news.info);
    return error ? error
                 : guest_write_optional(task, arg[4].pointer, &news.usage, sizeof news.usage);
}
