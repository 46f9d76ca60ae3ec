// The frame of a guest's signal handler. It is Linux's as far as the fxsave area.
//
// The guest can forge all of it. So it gives back only state that the guest's own code could have
// set, since the transitions switch no other. The resumption guards the pc and the stack pointer.
#include <string.h>

#include "guest_memory.h"
#include "sandbox.h"

enum { FXSAVE_ALIGNMENT = 64, XMM_COUNT = 16, XMM_SIZE = 16, X87_COUNT = 8 };
enum { TAG_EMPTY = 3, X87_TOP = 0x3800, VALID_MXCSR = 0xffff };

struct context {
    uint64_t flags, link;
    struct signal_stack stack;
    uint64_t registers[NGREG];
    lfi_ptr extension;
    uint64_t reserved[8];
    uint64_t blocked;
};

struct frame {
    uint64_t restorer;
    struct context context;
    siginfo_t info;
};

struct extension {
    struct _libc_fpstate legacy;
    struct guest_words words;
    uint64_t masks[8];
    uint8_t vectors[32 * 64]; // only as many, and as wide, as the module can touch
};

struct vector_shape {
    size_t count, size;
};

static struct vector_shape wide_vectors(const struct cpu *cpu) {
    if (cpu->state & STATE_AVX512)
        return (struct vector_shape){32, 64};
    return (struct vector_shape){cpu->state & STATE_AVX ? XMM_COUNT : 0, 32};
}

static size_t size_of_extension(const struct cpu *cpu) {
    return offsetof(struct extension, vectors) + wide_vectors(cpu).count * wide_vectors(cpu).size;
}

// Unless the guest could read them anyway, empty registers and the status may be another task's.
static void put_x87(const struct cpu *cpu, struct _libc_fpstate *legacy) {
    const struct x87_state *x87 = &cpu->x87;
    bool is_raw = cpu->state & STATE_X87_RAW;
    legacy->cwd = cpu->has_x87 ? x87->control : DEFAULT_X87_CONTROL;
    if (!cpu->has_x87)
        return;
    legacy->swd = is_raw ? x87->status : x87->status & X87_TOP;
    for (unsigned i = 0; i < X87_COUNT; i++) {
        unsigned physical = (i + ((x87->status & X87_TOP) >> 11)) % X87_COUNT;
        bool is_full = (x87->tags >> 2 * physical & TAG_EMPTY) != TAG_EMPTY;
        legacy->ftw |= is_full << physical;
        if (is_full || is_raw)
            memcpy(&legacy->_st[i], x87->stack[i], sizeof x87->stack[i]);
    }
}

static void take_x87(struct cpu *cpu, const struct _libc_fpstate *legacy) {
    struct x87_state *x87 = &cpu->x87;
    cpu->has_x87 = cpu->state & (STATE_X87 | STATE_X87_CONTROL | STATE_X87_RAW);
    if (cpu->state & (STATE_X87_CONTROL | STATE_X87_RAW))
        x87->control = legacy->cwd;
    x87->status = cpu->state & STATE_X87_RAW ? legacy->swd : legacy->swd & X87_TOP;
    for (unsigned i = 0; i < X87_COUNT; i++) {
        x87->tags &= ~(legacy->ftw >> i & 1 ? TAG_EMPTY << 2 * i : 0);
        memcpy(x87->stack[i], &legacy->_st[i], sizeof x87->stack[i]);
    }
}

static void put_extension(const struct cpu *cpu, struct extension *extension) {
    memset(extension, 0, offsetof(struct extension, vectors));
    put_x87(cpu, &extension->legacy);
    extension->legacy.mxcsr = cpu->state & STATE_MXCSR ? cpu->mxcsr : DEFAULT_MXCSR;
    extension->legacy.mxcr_mask = VALID_MXCSR;
    extension->words = cpu->words;
    memcpy(extension->masks, cpu->masks, sizeof cpu->masks);
    for (size_t i = 0; i < XMM_COUNT; i++)
        memcpy(&extension->legacy._xmm[i], cpu->vectors[i], XMM_SIZE);
    struct vector_shape wide = wide_vectors(cpu);
    for (size_t i = 0; i < wide.count; i++)
        memcpy(extension->vectors + i * wide.size, cpu->vectors[i], wide.size);
}

static void take_extension(struct cpu *cpu, const struct extension *extension) {
    reset_floating_point(cpu);
    take_x87(cpu, &extension->legacy);
    cpu->mxcsr = extension->legacy.mxcsr & VALID_MXCSR;
    cpu->words = extension->words;
    cpu->words.target = guard_target(cpu, cpu->words.target);
    memcpy(cpu->masks, extension->masks, sizeof cpu->masks);
    struct vector_shape wide = wide_vectors(cpu);
    for (size_t i = 0; i < wide.count; i++)
        memcpy(cpu->vectors[i], extension->vectors + i * wide.size, wide.size);
    static const uint8_t zeros[sizeof *cpu->vectors];
    cpu->uppers_in_use = false;
    for (size_t i = 0; i < XMM_COUNT; i++) {
        memcpy(cpu->vectors[i], &extension->legacy._xmm[i], XMM_SIZE);
        cpu->uppers_in_use |= memcmp(cpu->vectors[i] + XMM_SIZE, zeros, wide.size - XMM_SIZE) != 0;
    }
}

bool arch_enter_handler(struct task *task, uint32_t top, const struct signal_action *action,
                        const siginfo_t *info, const struct signal_context *context) {
    struct cpu *cpu = &task->cpu;
    struct extension extension;
    put_extension(cpu, &extension);
    const struct address_space *memory = task->memory;
    uint64_t end = align_down(top - size_of_extension(cpu), FXSAVE_ALIGNMENT);
    lfi_ptr extension_at = {memory->pointer_base + end};
    struct frame frame = {
        .restorer = action->restorer,
        .context = {.stack = context->stack,
                    .extension = extension_at,
                    .blocked = context->blocked},
    };
    memcpy(&frame.info, info, sizeof *info);
    uint64_t *saved = frame.context.registers;
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        saved[place_in_context(i)] = cpu->registers[i];
    saved[REG_RSP] = pointer_to_offset(memory, cpu->registers[RSP]);
    saved[REG_RIP] = pointer_to_offset(memory, cpu->pc);
    saved[REG_EFL] = flags_of(cpu);
    uint64_t at = align_down(end - sizeof frame, STACK_ALIGNMENT) - sizeof(uint64_t);
    if (at < context->floor ||
        guest_write(task, extension_at, &extension, size_of_extension(cpu)) != 0 ||
        guest_write(task, (lfi_ptr){at}, &frame, sizeof frame) != 0)
        return false;

    cpu->registers[RDI] = info->si_signo;
    cpu->registers[RSI] = pointer_to_offset(memory, at + offsetof(struct frame, info));
    cpu->registers[RDX] = pointer_to_offset(memory, at + offsetof(struct frame, context));
    cpu->registers[RAX] = 0;
    cpu->registers[RSP] = cpu->base + at;
    cpu->pc = cpu->base + guard_target(cpu, action->handler);
    cpu->direction_flag = false;
    cpu->resumes_fully = false; // a function has no use for %rcx or %r11
    reset_floating_point(cpu);
    return true;
}

bool arch_leave_handler(struct task *task, struct signal_context *context) {
    struct cpu *cpu = &task->cpu;
    struct context saved;
    struct extension extension;
    if (guest_read(task, &saved, (lfi_ptr){(uint32_t)cpu->registers[RSP]}, sizeof saved) != 0 ||
        guest_read(task, &extension, saved.extension, size_of_extension(cpu)) != 0)
        return false;
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        cpu->registers[i] = saved.registers[place_in_context(i)];
    cpu->registers[RSP] = cpu->base + (uint32_t)cpu->registers[RSP];
    cpu->pc = cpu->base + guard_target(cpu, saved.registers[REG_RIP]);
    cpu->resumes_fully = true;
    set_flags(cpu, saved.registers[REG_EFL]);
    take_extension(cpu, &extension);
    *context = (struct signal_context){.blocked = saved.blocked, .stack = saved.stack};
    return true;
}
