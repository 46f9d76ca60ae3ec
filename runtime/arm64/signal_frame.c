// Signal frames, as Linux lays them out: for a guest's handler, and for the kernel to resume from.
//
// The guest can forge all of its own. So it gives back only state that the guest's code could have
// set, since the transitions switch no other, and the kernel's is built from confined registers.
#include <asm/hwcap.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "guest_memory.h"
#include "sandbox.h"
#include "signal_chain.h"

enum { FRAME_POINTER = 29, SPILL_MAGIC = 0x0049464c };
enum { OVERLAY_BIT = 63, OVERLAY_MAGIC = 0x504f4530 }; // HWCAP2_POE and POE_MAGIC, of Linux 6.12

struct context {
    uint64_t flags, link;
    struct signal_stack stack;
    sigset_t blocked;
    alignas(16) uint64_t fault_address;
    uint64_t registers[ARCH_REGISTER_COUNT];
    uint64_t pc, pstate;
    struct fpsimd_context vectors;
    struct {
        struct _aarch64_ctx head; // zeros end the list
        uint64_t words[SPILL_COUNT];
        uint64_t padding;
    } spill;
    struct _aarch64_ctx end;
};

struct frame {
    siginfo_t info;
    union {
        struct context context;
        ucontext_t whole;
    };
    uint64_t frame_record[2];
};

static_assert(offsetof(struct context, vectors) == offsetof(ucontext_t, uc_mcontext.__reserved),
              "layout");
static_assert(sizeof(struct frame) <= KERNEL_FRAME_SIZE, "size");

static bool has_modes(const struct cpu *cpu) {
    return cpu->state >> STATE_MODES_BIT & 1;
}

static void fill(struct frame *frame, const struct cpu *cpu) {
    struct context *context = &frame->context;
    memset(frame, 0, sizeof *frame);
    memcpy(context->registers, cpu->registers, sizeof cpu->registers);
    context->pc = cpu->pc;
    context->pstate = cpu->flags & CONDITION_FLAGS;
    context->vectors.head = (struct _aarch64_ctx){FPSIMD_MAGIC, sizeof context->vectors};
    context->vectors.fpcr = cpu->fpcr;
    context->vectors.fpsr = cpu->fpsr;
    memcpy(context->vectors.vregs, cpu->vectors, sizeof cpu->vectors);
}

// Between two branches an address register may hold data, which a guard would spoil.
static uint32_t registers_holding_data(const struct task *task) {
    static const uint8_t candidates[] = {ADDRESS_REGISTERS, LR};
    const struct slot_layout *layout = &task->memory->module->layout;
    const struct cpu *cpu = &task->cpu;
    uint32_t set = 0, offset = (uint32_t)cpu->pc - layout->text_address;
    for (size_t i = 0; i < sizeof candidates; i++) {
        uint32_t wider = set | UINT32_C(1) << candidates[i];
        if (cpu->registers[candidates[i]] - cpu->base >= SLOT_SIZE &&
            lfi_verifier_tolerates(task->memory->base + layout->text_address, layout->text_size,
                                   layout->text_address, offset, wider))
            set = wider;
    }
    return set;
}

// Called by the resumption. The kernel takes these from the frame too, and they must not change.
void build_kernel_frame(struct task *task, struct frame *frame) {
    confine_registers(&task->cpu, registers_holding_data(task));
    fill(frame, &task->cpu);
    real_sigmask(SIG_BLOCK, NULL, &frame->context.blocked);
    syscall(SYS_sigaltstack, NULL, &frame->whole.uc_stack);
    uint64_t ssbs = 0, dit = 0;
    if (getauxval(AT_HWCAP) & HWCAP_SSBS)
        __asm__ volatile("mrs %0, s3_3_c4_c2_6" : "=r"(ssbs));
    if (getauxval(AT_HWCAP) & HWCAP_DIT)
        __asm__ volatile("mrs %0, s3_3_c4_c2_5" : "=r"(dit));
    frame->context.pstate |= ssbs | dit;
    if (getauxval(AT_HWCAP2) >> OVERLAY_BIT & 1) { // the host's protection keys
        frame->context.spill.head = (struct _aarch64_ctx){OVERLAY_MAGIC, 2 * sizeof(uint64_t)};
        __asm__ volatile("mrs %0, s3_3_c10_c2_4" : "=r"(frame->context.spill.words[0]));
    }
}

bool arch_enter_handler(struct task *task, uint32_t top, const struct signal_action *action,
                        const siginfo_t *info, const struct signal_context *context) {
    struct cpu *cpu = &task->cpu;
    const struct address_space *memory = task->memory;
    arch_settle(task);
    struct frame frame;
    struct context *saved = &frame.context;
    fill(&frame, cpu);
    memcpy(&frame.info, info, sizeof *info);
    saved->stack = context->stack;
    saved->blocked.__val[0] = context->blocked;
    saved->registers[THREAD] = 0;
    saved->registers[SP] = pointer_to_offset(memory, cpu->registers[SP]);
    saved->pc = pointer_to_offset(memory, cpu->pc);
    if (info->si_code > 0 && (info->si_signo == SIGSEGV || info->si_signo == SIGBUS))
        saved->fault_address = (uintptr_t)info->si_addr;
    saved->spill.head = (struct _aarch64_ctx){SPILL_MAGIC, sizeof saved->spill};
    memcpy(saved->spill.words, cpu->block.spill, sizeof cpu->block.spill);
    memcpy(frame.frame_record, &cpu->registers[FRAME_POINTER], sizeof frame.frame_record);
    uint64_t at = align_down(top - sizeof frame, STACK_ALIGNMENT);
    if (at < context->floor || guest_write(task, (lfi_ptr){at}, &frame, sizeof frame) != 0)
        return false;

    cpu->registers[0] = info->si_signo;
    cpu->registers[1] = pointer_to_offset(memory, at + offsetof(struct frame, info));
    cpu->registers[2] = pointer_to_offset(memory, at + offsetof(struct frame, context));
    cpu->registers[FRAME_POINTER] =
        pointer_to_offset(memory, at + offsetof(struct frame, frame_record));
    cpu->registers[LR] = action->restorer;
    cpu->registers[SP] = at;
    cpu->pc = action->handler;
    cpu->resumes_fully = true;
    confine_registers(cpu, 0);
    return true;
}

bool arch_leave_handler(struct task *task, struct signal_context *context) {
    struct cpu *cpu = &task->cpu;
    struct context saved;
    lfi_ptr at = {(uint32_t)cpu->registers[SP] + offsetof(struct frame, context)};
    if (guest_read(task, &saved, at, sizeof saved) != 0)
        return false;
    cpu->resumes_fully = true;
    memcpy(cpu->registers, saved.registers, sizeof cpu->registers);
    cpu->pc = cpu->base + (uint32_t)saved.pc;
    cpu->flags = saved.pstate & CONDITION_FLAGS;
    cpu->fpcr = has_modes(cpu) ? saved.vectors.fpcr : 0;
    cpu->fpsr = has_modes(cpu) ? saved.vectors.fpsr : 0;
    memcpy(cpu->vectors, saved.vectors.vregs, sizeof cpu->vectors);
    memcpy(cpu->block.spill, saved.spill.words, sizeof cpu->block.spill);
    *context = (struct signal_context){.blocked = saved.blocked.__val[0], .stack = saved.stack};
    return true;
}
