// Futexes are the runtime's own, so a wait is a switch between tasks. But one in a shared mapping
// is the kernel's, since a process outside the sandbox may share it too.
#include "calls/futex.h"

#include <limits.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "process/system.h"

static bool is_shared(const struct task *task, lfi_ptr word) {
    struct page_range range = guest_offsets(task, word, sizeof(uint32_t));
    struct graft part;
    return grafts_take_shared(&task->memory->grafts, &range, &part);
}

// A library has nobody to wake it, and so no queues.
static struct wait_queue *queue_of(const struct task *task, lfi_ptr word) {
    struct system *system = task->sandbox->system;
    uint64_t hash = (task->cpu.base + (uint32_t)word.bits) * UINT64_C(0x9e3779b97f4a7c15);
    return system ? &system->futexes[(hash >> 32) % FUTEX_BUCKETS] : NULL;
}

static long wait(struct task *task, lfi_ptr word, uint32_t expected, uint32_t bits) {
    uint32_t value;
    if (guest_read(task, &value, word, sizeof value) != 0)
        return -EFAULT;
    if (value != expected)
        return -EAGAIN;
    if (call_has_timed_out(task))
        return -ETIMEDOUT;
    task->futex = word.bits;
    task->futex_bits = bits;
    return task_wait(task, queue_of(task, word));
}

static long wait_in_kernel(struct task *task, lfi_ptr word, uint32_t expected, uint32_t bits) {
    struct timespec deadline = to_timespec(task->call.deadline);
    return host_wait(task, SYS_futex, (long)guest_range(task, word, sizeof expected),
                     FUTEX_WAIT_BITSET, expected, task->call.deadline ? (long)&deadline : 0, 0,
                     bits);
}

// Wakes up to `woken` of the word's waiters, and moves up to `moved` more to `other`.
static long wake(struct task *task, lfi_ptr word, uint32_t bits, long woken, long moved,
                 lfi_ptr other) {
    struct wait_queue *queue = queue_of(task, word);
    long count = 0;
    if (!queue)
        return 0;
    FOR_EACH (struct task, waiter, &queue->waiters, waiter.link) {
        if (count == woken + moved)
            break;
        if (waiter->futex != (uint32_t)word.bits || waiter->memory != task->memory ||
            !(waiter->futex_bits & bits))
            continue;
        if (count++ < woken) {
            waiter->call.progress = true;
            task_wake(waiter);
        } else if ((uint32_t)other.bits != waiter->futex) {
            waiter->futex = other.bits;
            list_remove(&waiter->waiter.link);
            wait_queue_add(queue_of(task, other), &waiter->waiter);
        }
    }
    return count;
}

static long wake_either(struct task *task, bool is_private, lfi_ptr word, int count,
                        uint32_t bits) {
    if (is_private || !is_shared(task, word))
        return wake(task, word, bits, count > 0 ? count : 1, 0, word);
    return host_result(syscall(SYS_futex, guest_range(task, word, sizeof bits), FUTEX_WAKE_BITSET,
                               count, NULL, NULL, bits));
}

static int check_word(const struct task *task, lfi_ptr word) {
    if (word.bits % sizeof(uint32_t))
        return -EINVAL;
    return guest_range(task, word, sizeof(uint32_t)) ? 0 : -EFAULT;
}

static long requeue(struct task *task, const call_argument *arg, int operation, bool is_private) {
    lfi_ptr word = arg[0].pointer, other = arg[4].pointer;
    int error = arg[2].integer < 0 || arg[3].integer < 0 ? -EINVAL : check_word(task, other);
    if (error)
        return error;
    bool is_in_kernel = !is_private && is_shared(task, word);
    if (is_in_kernel != (!is_private && is_shared(task, other)))
        return -EINVAL;
    uint32_t value = arg[5].word;
    if (is_in_kernel)
        return host_result(syscall(SYS_futex, guest_range(task, word, sizeof value), operation,
                                   arg[2].integer, (long)arg[3].integer,
                                   guest_range(task, other, sizeof value), value));
    if (operation == FUTEX_CMP_REQUEUE && guest_read(task, &value, word, sizeof value) != 0)
        return -EFAULT;
    if (value != (uint32_t)arg[5].word)
        return -EAGAIN;
    return wake(task, word, FUTEX_BITSET_MATCH_ANY, arg[2].integer, arg[3].integer, other);
}

DEFINE_CALL(futex) {
    if (task->call.progress) // it was woken
        return 0;
    int operation = arg[1].integer & FUTEX_CMD_MASK;
    bool is_private = arg[1].integer & FUTEX_PRIVATE_FLAG;
    bool has_bits = operation == FUTEX_WAIT_BITSET || operation == FUTEX_WAKE_BITSET;
    uint32_t bits = has_bits ? arg[5].word : FUTEX_BITSET_MATCH_ANY;
    lfi_ptr word = arg[0].pointer;
    int error = bits ? check_word(task, word) : -EINVAL;
    switch (operation) {
    case FUTEX_WAIT:
    case FUTEX_WAIT_BITSET:
        if (!error && arg[3].word) {
            clockid_t clock =
                arg[1].integer & FUTEX_CLOCK_REALTIME ? CLOCK_REALTIME : CLOCK_MONOTONIC;
            error = call_read_deadline(task, arg[3].pointer, clock, has_bits);
            task->call.never_restarts = true;
        }
        if (error)
            return error;
        return (!is_private && is_shared(task, word) ? wait_in_kernel : wait)(task, word,
                                                                              arg[2].word, bits);
    case FUTEX_WAKE:
    case FUTEX_WAKE_BITSET:
        return error ? error : wake_either(task, is_private, word, arg[2].integer, bits);
    case FUTEX_REQUEUE:
    case FUTEX_CMP_REQUEUE:
        return error ? error : requeue(task, arg, operation, is_private);
    default:
        return -ENOSYS;
    }
}

// A task's end ------------------------------------------------------------------------------------

struct guest_robust_list {
    lfi_ptr first;
    int64_t word_offset;
    lfi_ptr pending;
};

DEFINE_CALL(set_tid_address) {
    task->clear_on_exit = arg[0].pointer;
    return task->id;
}

DEFINE_CALL(set_robust_list) {
    if (arg[1].word != sizeof(struct guest_robust_list))
        return -EINVAL;
    task->robust_list = arg[0].pointer;
    return 0;
}

DEFINE_CALL(get_robust_list) {
    const struct task *target = arg[0].integer ? task_find(task->sandbox, arg[0].integer) : task;
    uint64_t size = sizeof(struct guest_robust_list);
    if (!target)
        return -ESRCH;
    int error = guest_write(task, arg[2].pointer, &size, sizeof size);
    return error ? error : guest_write(task, arg[1].pointer, &target->robust_list, sizeof(lfi_ptr));
}

// Nobody else may change a held lock's word but to mark it as awaited, so this need not be atomic.
static void free_lock(struct task *task, lfi_ptr entry, int64_t word_offset) {
    lfi_ptr word = {(entry.bits & ~UINT64_C(1)) + word_offset};
    uint32_t value, freed = FUTEX_OWNER_DIED | FUTEX_WAITERS;
    if (!entry.bits || check_word(task, word) || guest_read(task, &value, word, sizeof value))
        return;
    if ((value & FUTEX_TID_MASK) == (uint32_t)task->id)
        guest_write(task, word, &freed, sizeof freed);
    wake_either(task, false, word, 1, FUTEX_BITSET_MATCH_ANY);
}

static void free_robust_locks(struct task *task) {
    struct guest_robust_list list;
    if (!task->robust_list.bits || guest_read(task, &list, task->robust_list, sizeof list) != 0)
        return;
    lfi_ptr entry = list.first, next;
    for (int i = 0; i < ROBUST_LIST_LIMIT && entry.bits != task->robust_list.bits; i++) {
        if (guest_read(task, &next, (lfi_ptr){entry.bits & ~UINT64_C(1)}, sizeof next) != 0)
            break;
        if (entry.bits != list.pending.bits)
            free_lock(task, entry, list.word_offset);
        entry = next;
    }
    free_lock(task, list.pending, list.word_offset);
}

void futexes_release(struct task *task) {
    // Otherwise a relative by vfork may be running, and a write could divert its return.
    if (task->memory->is_raced) {
        const uint32_t zero = 0;
        lfi_ptr word = task->clear_on_exit;
        free_robust_locks(task);
        if (!check_word(task, word) && task->memory->users > 1 &&
            guest_write(task, word, &zero, sizeof zero) == 0)
            wake_either(task, false, word, 1, FUTEX_BITSET_MATCH_ANY);
    }
    task->clear_on_exit = task->robust_list = (lfi_ptr){0};
}
