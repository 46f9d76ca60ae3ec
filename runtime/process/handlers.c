#include "process/handlers.h"

#include "process/life.h"
#include "process/trace.h"
#include "sandbox.h"

enum { LEAST_STACK_SIZE = 2048 };
#define AUTODISARM INT32_MIN // SS_AUTODISARM

static uint32_t stack_pointer(const struct task *task) {
    return task->cpu.registers[ARCH_STACK_POINTER];
}

static bool is_on_alternate_stack(const struct task *task) {
    const struct signal_stack *stack = &task->signals.stack;
    uint64_t height = stack_pointer(task) - offset_of_pointer(task->memory, stack->address);
    return !(stack->flags & AUTODISARM) && height - 1 < stack->size;
}

struct signal_stack handler_stack(const struct task *task) {
    struct signal_stack stack = task->signals.stack;
    stack.flags |= is_on_alternate_stack(task) ? SS_ONSTACK : 0;
    stack.flags |= stack.size ? 0 : SS_DISABLE;
    return stack;
}

int handler_set_stack(struct task *task, struct signal_stack stack) {
    int mode = stack.flags & ~AUTODISARM;
    if (is_on_alternate_stack(task))
        return -EPERM;
    if (mode != 0 && mode != SS_ONSTACK && mode != SS_DISABLE)
        return -EINVAL;
    if (mode != SS_DISABLE && stack.size < LEAST_STACK_SIZE)
        return -ENOMEM;
    task->signals.stack = (struct signal_stack){.flags = stack.flags & AUTODISARM};
    if (mode != SS_DISABLE) {
        task->signals.stack.address = stack.address;
        task->signals.stack.size = stack.size;
    }
    return 0;
}

// Returns false if the process ends of it, as it does even if it blocks or ignores it.
static bool force(struct task *task, const siginfo_t *info) {
    if (!(task->process->signals.handled & ~task->signals.blocked & SIGNAL_BIT(info->si_signo))) {
        process_end(task->process, info->si_signo, task);
        return false;
    }
    signal_send_to_task(task, info);
    return true;
}

static void force_for_bad_frame(struct task *task) {
    siginfo_t info = signal_info(SIGSEGV, SI_KERNEL, NULL);
    force(task, &info);
}

static bool is_unmapped(const struct task *task, uint32_t address) {
    struct page_range byte = {address, (uint64_t)address + 1};
    return regions_states(&task->memory->regions, byte) & (1 << PAGES_FREE | 1 << PAGES_GUARD);
}

void handler_take_fault(struct task *task) {
    struct fault *fault = &task->fault;
    siginfo_t info = signal_info(fault->number, fault->code, NULL);
    uint32_t address = fault->address - task->cpu.base;
    if (fault->number == SIGSEGV)
        arch_find_guarded_target(task, address, &address);
    // To the kernel all of a slot is mapped.
    bool is_elsewhere = fault_is_elsewhere(task);
    if (fault->number == SIGSEGV && fault->code == SEGV_ACCERR && !is_elsewhere &&
        is_unmapped(task, address))
        info.si_code = SEGV_MAPERR;
    // A guard has added the base to a null pointer.
    uintptr_t pointer = address < EDGE_SIZE ? address : pointer_to_offset(task->memory, address);
    if (fault->code != SI_KERNEL) // or else the processor gave none
        info.si_addr =
            (void *)(is_elsewhere ? fault->address : pointer); // NOLINT(performance-no-int-to-ptr)
    if (force(task, &info))
        fault->number = 0;
}

void handler_enter(struct task *task, int number, const lfi_event *interrupted) {
    struct task_signals *signals = &task->signals;
    struct signal_action action = signals_action(task->process, number);
    siginfo_t info;
    signals_take(task, SIGNAL_BIT(number), &info);
    struct signal_context context = {
        .blocked = signals->has_call_mask ? signals->blocked_after_call : signals->blocked,
        .stack = handler_stack(task),
    };
    signals->has_call_mask = false;
    uint32_t top = stack_pointer(task) - ARCH_RED_ZONE_SIZE;
    if ((action.flags & SA_ONSTACK) && signals->stack.size && !is_on_alternate_stack(task))
        top = signals->stack.address + signals->stack.size;
    uint64_t floor = offset_of_pointer(task->memory, signals->stack.address);
    if (top - floor <= signals->stack.size)
        context.floor = floor;

    arch_park(&task->cpu);
    if (arch_enter_handler(task, top, &action, &info, &context)) {
        signals_set_blocked(task, signals->blocked | action.mask |
                                      (action.flags & SA_NODEFER ? 0 : SIGNAL_BIT(number)));
        if (signals->stack.flags & AUTODISARM)
            signals->stack = (struct signal_stack){0};
        if (action.flags & SA_RESETHAND) {
            action.handler = DEFAULT_ACTION;
            signals_set_action(task->process, number, action);
        }
    } else if (number == SIGSEGV) {
        process_end(task->process, SIGSEGV, task);
    } else {
        signals_set_blocked(task, context.blocked);
        force_for_bad_frame(task);
    }
    task->needs_attention = true;

    lfi_event event = trace_event(task, LFI_EVENT_SIGNAL);
    event.number = number;
    if (interrupted)
        trace(task, interrupted);
    trace(task, &event);
}

void handler_leave(struct task *task) {
    struct signal_context context;
    arch_park(&task->cpu);
    if (!arch_leave_handler(task, &context)) {
        force_for_bad_frame(task);
        return;
    }
    signals_set_blocked(task, context.blocked);
    handler_set_stack(task, context.stack);
}
