#include "thread.h"

#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "host_signals.h"
#include "random.h"
#include "sandbox.h"
#include "signal_chain.h"
#include "watchdog.h"

// The host's own handlers run here too, and they expect a roomy stack.
#define STACK_SIZE_FOR_SIGNALS (1 * MIB)
#define STACK_GUARD_SIZE (64 * KIB)
// More than a runtime call or a backtrace takes.
#define STACK_FOR_A_CALL (96 * KIB)

pthread_mutex_t threads_lock = PTHREAD_MUTEX_INITIALIZER;
struct thread *threads;
THREAD_LOCAL lfi_sandbox *volatile working_for;

static_assert(offsetof(struct thread, claimed_by_bias) == THREAD_CLAIMED_BY_BIAS, "offset");
static_assert(offsetof(struct thread, is_alerted) == THREAD_IS_ALERTED, "offset");

static pthread_key_t exit_key;
static int set_up_errno;

// The alternate stack -----------------------------------------------------------------------------

static int real_sigaltstack(const stack_t *stack, stack_t *previous) {
    return (int)syscall(SYS_sigaltstack, stack, previous);
}

static bool is_our_stack(const stack_t *stack) {
    return this_thread && this_thread->stack_mapping &&
           stack->ss_sp == this_thread->stack_mapping + STACK_GUARD_SIZE;
}

static bool map_stack(struct thread *thread) {
    uint8_t *mapping = mmap(NULL, STACK_GUARD_SIZE + STACK_SIZE_FOR_SIGNALS, PROT_READ | PROT_WRITE,
                            MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (mapping == MAP_FAILED)
        return false;
    if (mprotect(mapping, STACK_GUARD_SIZE, PROT_NONE) == 0)
        thread->stack_mapping = mapping;
    else
        munmap(mapping, STACK_GUARD_SIZE + STACK_SIZE_FOR_SIGNALS);
    return thread->stack_mapping;
}

void thread_unprepare(void) {
    prepared_thread = NULL;
    if (running)
        running->sandbox->ending.needs_review = true;
}

lfi_error *thread_prepare(void) {
    struct thread *thread = this_thread;
    if (!thread->stack_mapping && !map_stack(thread))
        return error_from_mapping("give this thread an alternate signal stack");
    stack_t found, ours = {.ss_sp = thread->stack_mapping + STACK_GUARD_SIZE,
                           .ss_size = STACK_SIZE_FOR_SIGNALS};
    if (real_sigaltstack(&ours, &found) != 0)
        return error_from_errno(LFI_ERROR_HOST, "give this thread an alternate signal stack");
    if (!is_our_stack(&found))
        thread->hosts_stack = found;
    sigset_t claimed = host_signals_claimed();
    real_sigmask(SIG_UNBLOCK, &claimed, NULL); // a blocked fault would kill the process
    prepared_thread = thread;
    return NULL;
}

UNSANITIZED bool thread_is_on_signal_stack(uintptr_t stack_pointer) {
    uintptr_t bottom = (uintptr_t)this_thread->stack_mapping + STACK_GUARD_SIZE;
    return stack_pointer - bottom < STACK_SIZE_FOR_SIGNALS;
}

// On a coroutine's stack there is no telling.
bool thread_is_short_of_stack(void) {
    struct thread *thread = this_thread;
    pthread_attr_t attributes;
    if (!thread->stack_limit) {
        void *limit = NULL;
        size_t size;
        if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
            pthread_attr_getstack(&attributes, &limit, &size);
            pthread_attr_destroy(&attributes);
        }
        thread->stack_limit = (uintptr_t)limit | 1;
    }
    return (uintptr_t)__builtin_frame_address(0) - thread->stack_limit < STACK_FOR_A_CALL;
}

// Records -----------------------------------------------------------------------------------------

static void on_thread_exit(void *record) {
    struct thread *thread = record;
    stack_t found;
    bool is_in_use = real_sigaltstack(NULL, &found) != 0 ||
                     (is_our_stack(&found) && real_sigaltstack(&thread->hosts_stack, NULL) != 0);
    if (thread->stack_mapping && !is_in_use) {
        munmap(thread->stack_mapping, STACK_GUARD_SIZE + STACK_SIZE_FOR_SIGNALS);
        thread->stack_mapping = NULL;
    }
    this_thread = prepared_thread = NULL;
    arch_forget_selection();
    pthread_mutex_lock(&threads_lock);
    thread->id = running ? -1 : 0; // one that ends inside a call keeps its claims
    thread->stack_limit = 0;
    pthread_mutex_unlock(&threads_lock);
}

static struct thread *add_record(void) {
    struct thread *thread = aligned_alloc(alignof(struct thread), sizeof *thread);
    if (thread) {
        *thread = (struct thread){.number = threads ? threads->number + 1 : 0, .next = threads};
        threads = thread;
    }
    return thread;
}

struct thread *thread_register(void) {
    pthread_mutex_lock(&threads_lock);
    struct thread *thread = threads;
    while (thread && thread->id)
        thread = thread->next;
    if (!thread)
        thread = add_record();
    if (thread && pthread_setspecific(exit_key, thread) == 0) {
        thread->id = gettid();
        this_thread = thread;
    }
    pthread_mutex_unlock(&threads_lock);
    return this_thread;
}

static pthread_mutex_t loan_lock = PTHREAD_MUTEX_INITIALIZER;

void thread_borrow_record(void) {
    static struct thread for_loan;
    pthread_mutex_lock(&loan_lock);
    this_thread = &for_loan;
}

void thread_return_record(void) {
    this_thread = NULL;
    pthread_mutex_unlock(&loan_lock);
}

static void before_fork(void) {
    pthread_mutex_lock(&threads_lock);
}

static void after_fork_in_parent(void) {
    pthread_mutex_unlock(&threads_lock);
}

// The other threads are gone. Their records stay taken, and so do the sandboxes that they held.
static void after_fork_in_child(void) {
    for (struct thread *thread = threads; thread; thread = thread->next) {
        thread->random_left = 0;
        if (thread->id)
            thread->id = thread == this_thread ? gettid() : -1;
    }
    loan_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    watchdog_forget();
    thread_unprepare(); // so that a guest that goes on has its deadline watched again
    pthread_mutex_unlock(&threads_lock);
}

static void set_up(void) {
    set_up_errno = pthread_key_create(&exit_key, on_thread_exit);
    if (!set_up_errno)
        set_up_errno = pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
}

lfi_error *threads_set_up(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    errno = set_up_errno;
    return errno ? error_from_errno(LFI_ERROR_HOST, "prepare for threads") : NULL;
}

static int add_thread_local_size(struct dl_phdr_info *object, size_t size, void *total) {
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++)
        if (object->dlpi_phdr[i].p_type == PT_TLS)
            *(size_t *)total += object->dlpi_phdr[i].p_memsz + object->dlpi_phdr[i].p_align;
    return 0;
}

int thread_create(pthread_t *thread, size_t stack_size, const sigset_t *mask, void *(*body)(void *),
                  void *argument) {
    dl_iterate_phdr(add_thread_local_size, &stack_size); // the C library puts that on the stack
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    int error = pthread_attr_setsigmask_np(&attributes, mask);
    if (!error)
        error = pthread_create(thread, &attributes, body, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

lfi_error *thread_take_random(uint64_t *words, size_t count) {
    struct thread *thread = this_thread;
    if (thread->random_left < count) {
        lfi_error *error = random_fill(thread->random, sizeof thread->random);
        if (error)
            return error;
        thread->random_left = RANDOM_WORDS;
    }
    thread->random_left -= count;
    memcpy(words, thread->random + thread->random_left, count * sizeof *words);
    return NULL;
}

// Replacements for the C library's functions ------------------------------------------------------

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

// The host sees only its own stack, since it may free the one that it is told of.
int sigaltstack(const stack_t *stack, stack_t *previous) {
    stack_t found;
    if (stack)
        thread_unprepare();
    int result = real_sigaltstack(stack, &found);
    if (result == 0 && previous)
        *previous = is_our_stack(&found) ? this_thread->hosts_stack : found;
    return result;
}

int pthread_sigmask(int how, const sigset_t *set, sigset_t *previous) {
    if (!set || how == SIG_UNBLOCK)
        return real_sigmask(how, set, previous);
    sigset_t allowed;
    sigfillset(&allowed); // all but the C library's own
    allowed.__val[0] &= set->__val[0] & ~host_signals_claimed().__val[0];
    return real_sigmask(how, &allowed, previous);
}

int sigprocmask(int how, const sigset_t *set, sigset_t *previous) {
    return pthread_sigmask(how, set, previous) == 0 ? 0 : -1;
}

int sighold(int number) {
    sigset_t set = {0};
    return sigaddset(&set, number) == 0 ? sigprocmask(SIG_BLOCK, &set, NULL) : -1;
}

static int change_low_mask(int how, int mask) {
    sigset_t previous = {0};
    sigprocmask(how, &(sigset_t){{(unsigned)mask}}, &previous);
    return (int)previous.__val[0];
}

int sigblock(int mask) {
    return change_low_mask(SIG_BLOCK, mask);
}

int sigsetmask(int mask) {
    return change_low_mask(SIG_SETMASK, mask);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
