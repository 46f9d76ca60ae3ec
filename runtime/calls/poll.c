// Poll and select. The first try copies the guest's set, and holds the files in it to the end.
#include "calls/poll.h"

#include <sys/select.h>
#include <sys/syscall.h>

#include "files/readiness.h"

enum { SET_COUNT = 3, BITS_PER_WORD = 64, MICROSECONDS_PER_SECOND = 1000000 };

static void use_interval(struct task *task, int64_t nanoseconds) {
    if (!task->call.deadline)
        task->call.deadline = nanoseconds_on(CLOCK_MONOTONIC) + nanoseconds;
}

void call_use_milliseconds(struct task *task, int milliseconds) {
    if (milliseconds >= 0)
        use_interval(task, (int64_t)milliseconds * MILLISECOND);
}

int call_use_timespec(struct task *task, lfi_ptr time) {
    return time.bits ? call_read_deadline(task, time, CLOCK_MONOTONIC, false) : 0;
}

int call_use_signal_mask(struct task *task, lfi_ptr mask, uint64_t size) {
    uint64_t blocked;
    task->call.never_restarts = true;
    if (!mask.bits || task->signals.has_call_mask)
        return 0;
    if (size != sizeof blocked)
        return -EINVAL;
    if (guest_read(task, &blocked, mask, sizeof blocked) != 0)
        return -EFAULT;
    signals_use_call_mask(task, blocked);
    return 0;
}

// As on Linux, a timeout that cannot be written back is no error.
static long with_time_left(struct task *task, lfi_ptr time, long result) {
    if (time.bits && result != CALL_WAITS) {
        struct timespec left = to_timespec(time_until(task->call.deadline));
        guest_write(task, time, &left, sizeof left);
    }
    return result;
}

static lfi_ptr element(lfi_ptr array, size_t index, size_t size) {
    return (lfi_ptr){array.bits + index * size};
}

static int read_poll_set(struct task *task, lfi_ptr array, uint32_t count) {
    if (count > (uint32_t)task->process->descriptors.limit)
        return -EINVAL;
    int error = watch_set_begin(task, (int)count);
    for (int i = 0; !error && i < (int)count; i++) {
        struct pollfd entry;
        if (guest_read(task, &entry, element(array, i, sizeof entry), sizeof entry) != 0)
            return -EFAULT;
        int asked = (uint16_t)entry.events;
        if (entry.fd >= 0)
            error = watch_set_add(task, entry.fd, i, asked, asked | POLLHUP | POLLERR);
    }
    return error;
}

static long poll_files(struct task *task, const call_argument *arg) {
    long ready = task->call.state ? 0 : read_poll_set(task, arg[0].pointer, arg[1].word);
    if (ready == 0)
        ready = watch_set_wait(task);
    if (ready < 0 && ready != -EINTR)
        return ready;
    const struct watch_set *set = task->call.state;
    lfi_ptr results = {arg[0].word + offsetof(struct pollfd, revents)};
    for (int i = 0, next = 0; i < set->extent; i++) {
        bool is_watched = next < set->count && set->watches[next].label == i;
        uint16_t found = is_watched ? set->watches[next++].found : 0;
        if (guest_write(task, element(results, i, sizeof(struct pollfd)), &found, sizeof found))
            return -EFAULT;
    }
    return ready;
}

// The read, write and exception sets of select: what each asks for, and what else satisfies it.
static const struct {
    int event, also;
} meanings[SET_COUNT] = {{POLLIN, POLLHUP | POLLERR}, {POLLOUT, POLLERR}, {POLLPRI, 0}};

// For the bits of `words`, one of each set, which stand for the numbers from `first` to `end`.
static int watch_bits(struct task *task, const uint64_t words[SET_COUNT], int first, int end) {
    int error = 0;
    for (uint64_t any = words[0] | words[1] | words[2]; any && !error; any &= any - 1) {
        int bit = __builtin_ctzll(any), number = first + bit, asked = 0, wanted = 0;
        if (number >= end)
            break;
        if (!descriptors_get(&task->process->descriptors, number))
            return -EBADF;
        for (int set = 0; set < SET_COUNT; set++) {
            if (words[set] >> bit & 1) {
                asked |= meanings[set].event;
                wanted |= meanings[set].event | meanings[set].also;
            }
        }
        error = watch_set_add(task, number, number, asked, wanted);
    }
    return error;
}

static int read_select_sets(struct task *task, const call_argument *sets, int count) {
    if (count < 0)
        return -EINVAL;
    // Programs pass the descriptor limit with a plain fd_set, and Linux stops at its table's end.
    const struct descriptor_table *table = &task->process->descriptors;
    int end = (int)earlier(count, (int64_t)table->capacity + FD_SETSIZE);
    while (end > FD_SETSIZE && !descriptors_get(table, end - 1))
        end--;

    int error = watch_set_begin(task, end);
    for (int first = 0; !error && first < end; first += BITS_PER_WORD) {
        uint64_t words[SET_COUNT] = {0};
        for (int set = 0; set < SET_COUNT; set++) {
            lfi_ptr word = element(sets[set].pointer, first / BITS_PER_WORD, sizeof *words);
            if (sets[set].word && guest_read(task, &words[set], word, sizeof *words) != 0)
                return -EFAULT;
        }
        error = watch_bits(task, words, first, end);
    }
    return error;
}

// Returns how many bits it set, or a negated errno.
static long write_select_set(struct task *task, lfi_ptr bits, int which) {
    const struct watch_set *set = task->call.state;
    const struct watch *watch = set->watches, *end = watch + set->count;
    long count = 0;
    for (int first = 0; first < set->extent; first += BITS_PER_WORD) {
        uint64_t word = 0;
        for (; watch < end && watch->label < first + BITS_PER_WORD; watch++) {
            if (watch->found & POLLNVAL) // opened with O_PATH
                return -EBADF;
            if ((watch->asked & meanings[which].event) &&
                (watch->found & (meanings[which].event | meanings[which].also)))
                word |= UINT64_C(1) << (watch->label - first);
        }
        if (guest_write(task, element(bits, first / BITS_PER_WORD, sizeof word), &word,
                        sizeof word) != 0)
            return -EFAULT;
        count += __builtin_popcountll(word);
    }
    return count;
}

static long select_files(struct task *task, const call_argument *arg) {
    const call_argument *sets = arg + 1;
    long result = task->call.state ? 0 : read_select_sets(task, sets, arg[0].integer);
    if (result == 0)
        result = watch_set_wait(task);
    long total = 0;
    for (int set = 0; result >= 0 && set < SET_COUNT; set++) {
        result = sets[set].word ? write_select_set(task, sets[set].pointer, set) : 0;
        total += result;
    }
    return result < 0 ? result : total;
}

DEFINE_CALL(ppoll) {
    int error = call_use_timespec(task, arg[2].pointer);
    if (!error)
        error = call_use_signal_mask(task, arg[3].pointer, arg[4].word);
    return error ? error : with_time_left(task, arg[2].pointer, poll_files(task, arg));
}

DEFINE_CALL(pselect6) {
    call_argument mask[2] = {0}; // its address and its size
    int error = arg[5].word ? guest_read(task, mask, arg[5].pointer, sizeof mask) : 0;
    if (!error)
        error = call_use_timespec(task, arg[4].pointer);
    if (!error)
        error = call_use_signal_mask(task, mask[0].pointer, mask[1].word);
    return error ? error : with_time_left(task, arg[4].pointer, select_files(task, arg));
}

#ifdef SYS_poll
DEFINE_CALL(poll) {
    call_use_milliseconds(task, arg[2].integer);
    return FORWARD(ppoll, arg[0], arg[1]);
}

DEFINE_CALL(select) {
    lfi_ptr time = arg[4].pointer;
    struct timeval left;
    if (time.bits && !task->call.deadline) {
        if (guest_read(task, &left, time, sizeof left) != 0)
            return -EFAULT;
        // Linux carries whole seconds over. Both are in range, so the sum cannot overflow.
        int64_t seconds = from_timespec((struct timespec){left.tv_sec, 0});
        int64_t rest =
            from_timespec((struct timespec){left.tv_usec / MICROSECONDS_PER_SECOND,
                                            left.tv_usec % MICROSECONDS_PER_SECOND * MICROSECOND});
        if (seconds < 0 || rest < 0)
            return -EINVAL;
        use_interval(task, seconds + rest);
    }
    long result = FORWARD(pselect6, arg[0], arg[1], arg[2], arg[3]);
    if (time.bits && result != CALL_WAITS) {
        left = to_timeval(time_until(task->call.deadline));
        guest_write(task, time, &left, sizeof left);
    }
    return result;
}
#endif
