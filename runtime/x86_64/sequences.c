// Making sense of where in its code a guest stands.
#include <string.h>

#include "guest_memory.h"
#include "sandbox.h"

enum { GS = 0x65, ADDRESS_SIZE = 0x67, REX = 0x40, REX_W = 0x48, MOVB = 0x8a, XOR = 0x31 };
enum { RET = 0xc3, MOD_DISP32 = 2, MOD_REGISTER = 3, RM_SIB = 4, ENCODED_RSP = 4 };

// The register that `xorq %rsp,%R` or `xorq %R,%rsp` names, or NULL for another instruction.
static uint64_t *register_being_guarded(struct cpu *cpu, const uint8_t *code) {
    static const uint8_t by_encoding[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};
    if ((code[0] & 0xf8) != REX_W || code[1] != XOR || code[2] >> 6 != MOD_REGISTER)
        return NULL;
    unsigned source = (code[2] >> 3 & 7) | (code[0] & 4) << 1;
    unsigned number = source == ENCODED_RSP ? (code[2] & 7) | (code[0] & 1) << 3 : source;
    return &cpu->registers[number < R8 ? by_encoding[number] : number];
}

// Only a valid target can be resumed, so a guard sequence starts again. Repeating a whole guard
// changes nothing. Half of one, or the push of a return, is undone first.
void arch_settle(struct task *task) {
    struct cpu *cpu = &task->cpu;
    uint32_t pc = cpu->pc;
    if (guard_target(cpu, pc) == pc)
        return;
    uint8_t code[3] = {0};
    for (size_t i = 0; i < sizeof code; i++) // the text may end first
        guest_read(task, &code[i], (lfi_ptr){pc + i}, 1);
    uint64_t *half_guarded = register_being_guarded(cpu, code);
    if (half_guarded)
        *half_guarded = (uint32_t)(*half_guarded ^ cpu->registers[RSP]);
    if (code[0] == RET)
        cpu->registers[RSP] += sizeof(uint64_t);
    while (guard_target(cpu, pc) != pc)
        pc--;
    cpu->pc = cpu->base + pc;
}

// Compilers' calls resume straight after their jump. Others are not restarted.
bool arch_rewind_call(struct task *task) {
    struct {
        uint8_t opcode[4];
        int32_t displacement;
    } found, jump = {{0x64, 0xff, 0x24, 0x25}, arch_thread_block_offset()};
    struct cpu *cpu = &task->cpu;
    uint32_t start = cpu->pc - sizeof jump;
    if (guest_read(task, &found, (lfi_ptr){start}, sizeof found) != 0 ||
        memcmp(&found, &jump, sizeof jump) != 0)
        return false;
    cpu->pc = cpu->base + start;
    cpu->resumes_fully = true;
    return true;
}

// Looks for `movb %gs:MAP(%eR),%Rb` at the program counter.
bool arch_find_guarded_target(const struct task *task, uint32_t fault, uint32_t *target) {
    uint8_t code[10]; // two prefixes, REX, opcode, ModRM, SIB, displacement
    if (guest_read(task, code, (lfi_ptr){(uint32_t)task->cpu.pc}, sizeof code) != 0)
        return false;
    if (!memchr(code, GS, 2) || !memchr(code, ADDRESS_SIZE, 2))
        return false;
    const uint8_t *opcode = code + 2 + ((code[2] & 0xf0) == REX);
    uint32_t displacement;
    memcpy(&displacement, opcode + 2 + ((opcode[1] & 7) == RM_SIB), sizeof displacement);
    if (opcode[0] != MOVB || opcode[1] >> 6 != MOD_DISP32 ||
        displacement != task->memory->module->layout.map_distance)
        return false;
    *target = fault - displacement;
    return true;
}
