#include "process/trace.h"

#include "calls/calls.h"
#include "thread.h"

lfi_event trace_event(const struct task *task, lfi_event_kind kind) {
    lfi_event event = {.kind = kind, .process = task->process->id, .thread = task->id};
    if (kind != LFI_EVENT_CALL && kind != LFI_EVENT_RETURN)
        return event;
    event.number = arch_call_number(&task->cpu);
    event.name = calls_name(event.number);
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        event.arguments[i] = arch_call_argument(&task->cpu, i);
    return event;
}

void trace(struct task *task, const lfi_event *event) {
    lfi_sandbox *sandbox = task->sandbox;
    if (!sandbox->tracer)
        return;
    task_step_out(task);
    struct float_state modes;
    arch_set_modes_aside(&modes);
    sandbox->tracer(event, sandbox->tracer_data);
    arch_take_modes_back(&modes);
    task_step_in(task);
}

int lfi_event_read(const lfi_event *event, void *destination, lfi_ptr source, size_t size) {
    (void)event;
    return working_for && running && guest_read(running, destination, source, size) == 0;
}
