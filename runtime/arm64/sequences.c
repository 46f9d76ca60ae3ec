// Making sense of where in its code a guest stands. A runtime call is, in full:
//
//   str x30, [THREAD, #SPILL]
//   ldr x30, [THREAD]            x30 now holds a host address, which the guest must never see
//   blr x30
//   ldr x30, [THREAD, #SPILL]
//   add x30, BASE, w30, uxtw
#include "guest_memory.h"
#include "sandbox.h"

enum { INSTRUCTION_SIZE = 4, WORD_SHIFT = 10 };
#define LOAD_ENTRY (UINT32_C(0xf9400000) | THREAD << 5 | LR)
#define GUARD_LINK_REGISTER (UINT32_C(0x8b204000) | LR << 16 | BASE << 5 | LR)

// Or 0, which is none.
static uint32_t instruction_at(const struct task *task, uint32_t address) {
    uint32_t instruction;
    return guest_read(task, &instruction, (lfi_ptr){address}, sizeof instruction) ? 0 : instruction;
}

// Comparing x30 with the entry's address instead would confirm a guess.
static bool is_entering_call(const struct task *task) {
    return instruction_at(task, task->cpu.pc - INSTRUCTION_SIZE) == LOAD_ENTRY;
}

// If the instruction at `address` loads x30 from a SPILL word, does that.
static bool reload_link_register(struct task *task, uint32_t address) {
    const uint32_t first = offsetof(struct thread_block, spill) / sizeof(uint64_t);
    uint32_t difference = instruction_at(task, address) ^ LOAD_ENTRY;
    uint32_t index = (difference >> WORD_SHIFT) - first;
    if (difference % (1 << WORD_SHIFT) || index >= SPILL_COUNT)
        return false;
    task->cpu.registers[LR] = task->cpu.block.spill[index];
    return true;
}

// The C library's cancellation takes any place in the sequence for one before the call, and leaves
// by the program's own x30.
static void stand_before_call(struct task *task, uint32_t after) {
    task->cpu.registers[LR] = task->cpu.base;
    reload_link_register(task, after);
    task->cpu.pc = task->cpu.base + (uint32_t)(after - 2 * INSTRUCTION_SIZE);
    task->cpu.resumes_fully = true;
}

void arch_settle(struct task *task) {
    struct cpu *cpu = &task->cpu;
    if (!layout_is_text(&task->memory->module->layout, cpu->pc) || cpu->pc % INSTRUCTION_SIZE)
        return;
    if (is_entering_call(task)) {
        stand_before_call(task, cpu->pc + INSTRUCTION_SIZE);
        return;
    }
    cpu->resumes_fully = true;
    if (reload_link_register(task, cpu->pc))
        cpu->pc += INSTRUCTION_SIZE;
    if (instruction_at(task, cpu->pc) == GUARD_LINK_REGISTER) {
        cpu->registers[LR] = cpu->base + (uint32_t)cpu->registers[LR];
        cpu->pc += INSTRUCTION_SIZE;
    }
}

bool arch_rewind_call(struct task *task) {
    stand_before_call(task, task->cpu.pc);
    return true;
}

// The guest can steer a backtrace by any register, so none may keep a host address. And no unwind
// table can say that the program's own x30 is in a SPILL word.
void arch_prepare_backtrace(struct task *task) {
    uint32_t pc = task->cpu.pc;
    task->cpu.registers[THREAD] = 0;
    if (is_entering_call(task)) {
        task->cpu.registers[LR] = 0;
        pc += INSTRUCTION_SIZE;
    }
    reload_link_register(task, pc);
}

// A jump's guard reads no memory, so the fault comes at the target itself.
// NOLINTNEXTLINE(readability-non-const-parameter)
bool arch_find_guarded_target(const struct task *task, uint32_t fault, uint32_t *target) {
    (void)task, (void)fault, (void)target;
    return false;
}
