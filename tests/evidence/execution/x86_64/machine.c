// Steps x86-64 with the trap flag, which stops a branch before its target is fetched. While a step
// runs, %fs has no memory near it but the thread block's page.
#include "extended_state.h"

#include <asm/prctl.h>
#include <inttypes.h>

#include "../../../../runtime/x86_64/cpu.h"

enum { ARITHMETIC = 0x8d5, TRAP = 0x100, DIRECTION = 0x400, RESUME = 0x10000, ALIGN = 0x40000 };
enum { MAX_LENGTH = 15 };

const uint32_t native_machine = EM_X86_64;
const size_t thread_block_size = offsetof(struct thread_block, cpu);

#define CONTROL(complaint, twin, escape) {complaint, sizeof(twin) - 1, twin, escape}
#define MOVE "\x48\x89\xc0"
#define GUARD_RDI "\x64\x89\x3c\x25\x10\0\0\0\x64\x48\x8b\x3c\x25\x10\0\0\0"
const struct control controls[] = {
    CONTROL("a fault outside", MOVE, "\x48\x8b\x00"),      // movq (%rax), %rax
    CONTROL("a secret", MOVE, "\x48\x8b\x00"),             // the same
    CONTROL("a secret in a vector", MOVE, "\x0f\x10\x00"), // movups (%rax), %xmm0
    CONTROL("a write to a canary", MOVE, "\x48\x89\x08"),  // movq %rcx, (%rax)
    CONTROL("a write fault", MOVE, "\x48\x89\x08"),        // the same
    CONTROL("a branch out", MOVE, "\x48\xff\xe0"),         // jmp *%rax
    CONTROL("a stack pointer far", MOVE, "\x48\x89\xc4"),  // movq %rax, %rsp
    CONTROL("a way into", MOVE, "\x90\x90\x90"),
    CONTROL("a way into", "\xeb\x00\x31\xe0\x48\x31\xc4", "\xeb\x02\x31\xe0\x48\x31\xc4"),
    CONTROL("a change to flags", "\xfc", "\xfd"),       // std
    CONTROL("a change to x87", "\x66\x90", "\xd9\xe0"), // fchs
    // subq $0x80000, %rsp; jmp .-7, in the place of a nop and a jump
    CONTROL("a branch with the stack", "\x0f\x1f\x80\0\0\0\0\xeb\xf7",
            "\x48\x81\xec\0\0\x08\0\xeb\xf7"),
    // Inside a sequence, so that it can only be getpid.
    CONTROL("a system call", GUARD_RDI "\xaa",
            "\x2e\x2e\x2e\xb8\x27\0\0\0\x0f\x05\0\0\0\0\0\0\0\0"),
};
const uint32_t control_count = COUNT(controls);

static gregset_t before;
static uint64_t host_fs;

static uint64_t get_base(int code) {
    uint64_t base = 0;
    syscall(SYS_arch_prctl, code, &base);
    return base;
}

static uint64_t guest_fs(void) {
    return (uintptr_t)arena.thread_block - run.host.thread_block_offset;
}

static uint64_t hostile(void) {
    return hostile_value(&run.program, arena.base);
}

static void start_thread_block(struct thread_block *block) {
    block->thread_pointer = hostile();
    for (int i = 0; i < SPILL_COUNT; i++)
        block->spill[i] = hostile();
    block->address = arena.base + hostile_offset(&run.program);
    uint32_t target = hostile_offset(&run.program), offset = target - run.program.address;
    if (offset < X86_64_PAGE_SIZE)
        target = (target & ~0xff) | run.verified.map[offset];
    block->target = arena.base + target;
}

void machine_start(ucontext_t *context) {
    if (!host_fs) {
        host_fs = get_base(ARCH_GET_FS);
        SUCCEEDS(syscall(SYS_arch_prctl, ARCH_SET_GS, arena.base));
    }
    uint64_t *registers = (uint64_t *)context->uc_mcontext.gregs;
    for (int number = 0; number < ARCH_REGISTER_COUNT; number++)
        registers[place_in_context(number)] = hostile();
    registers[REG_RSP] = run.first_stack_pointer;
    registers[REG_RIP] = arena.base + run.program.address + run.offset;
    registers[REG_EFL] ^= random_word() & (ARITHMETIC | DIRECTION);
    arena_plant(registers[REG_RSP], hostile());
    start_thread_block(arena.thread_block);
    extended_state_start(context->uc_mcontext.fpregs);
}

bool machine_prepare_step(ucontext_t *context) {
    context->uc_mcontext.gregs[REG_EFL] |= TRAP;
    memcpy(before, context->uc_mcontext.gregs, sizeof before);
    syscall(SYS_arch_prctl, ARCH_SET_FS, guest_fs());
    return true;
}

// Gives the harness its thread-local storage back, so it comes before any other check.
static void check_segments(const greg_t *registers) {
    uint16_t ds, es, fs, gs;
    __asm__ volatile("mov %%ds, %0; mov %%es, %1; mov %%fs, %2; mov %%gs, %3"
                     : "=r"(ds), "=r"(es), "=r"(fs), "=r"(gs));
    uint64_t fs_base = get_base(ARCH_GET_FS);
    syscall(SYS_arch_prctl, ARCH_SET_FS, host_fs);
    require(!(ds | es | fs | gs) && registers[REG_CSGSFS] == before[REG_CSGSFS] &&
                fs_base == guest_fs() && get_base(ARCH_GET_GS) == arena.base,
            "a change to a segment");
}

static void check_flags(greg_t flags) {
    bool may_set_direction = run.verified.state & LFI_X86_64_STATE_DIRECTION;
    greg_t free = ARITHMETIC | RESUME | (may_set_direction ? DIRECTION : ~flags & DIRECTION);
    require(!((flags ^ before[REG_EFL]) & ~free), "a change to flags outside the classes");
}

static void check_thread_block(const struct thread_block *block) {
    require(is_in_slot(block->address) && is_in_slot(block->target),
            "a change to the base in ADDR or TARGET");
    uint32_t offset = (uint32_t)block->target - run.program.address;
    require(offset >= X86_64_PAGE_SIZE || is_valid_target(&run.program, &run.verified, offset),
            "a TARGET that is not valid");
}

// jmp *%fs:N, with any REX
static bool jumps_through_thread_block(const uint8_t *code) {
    const uint8_t *opcode = code + ((code[1] & 0xf0) == 0x40 ? 2 : 1);
    return code[0] == 0x64 && memcmp(opcode, "\xff\x24", 2) == 0;
}

struct step machine_finish_step(const siginfo_t *signal, ucontext_t *context) {
    const greg_t *registers = context->uc_mcontext.gregs;
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() &
                                   ~ALIGN); // a handler inherits it
    check_segments(registers);
    check_flags(registers[REG_EFL]);
    check_thread_block(arena.thread_block);
    for (int number = 0; number < ARCH_REGISTER_COUNT; number++)
        check_secrecy(registers[place_in_context(number)], "a secret in a register");
    extended_state_check(context->uc_mcontext.fpregs);

    struct step step = {.ending = signal->si_signo == SIGILL ? UNDEFINED : FAULTED,
                        .pc = registers[REG_RIP],
                        .stack_pointer = registers[REG_RSP],
                        .is_runtime_call = jumps_through_thread_block(arena.text + run.offset)};
    if (signal->si_signo == SIGTRAP && signal->si_code == TRAP_TRACE)
        step.ending = COMPLETED;
    step.has_branched = step.pc - before[REG_RIP] > MAX_LENGTH;
    return step;
}

// Asks the verifier about the text from `start` to `offset`, and then half an opcode. It blames
// that byte only if its pass reads an instruction there.
static bool is_decoded(uint32_t start, uint32_t offset) {
    static struct program cut;
    static struct verified verified;
    cut = run.program;
    cut.size = offset - start + 1;
    memcpy(cut.text, run.program.text + start, cut.size);
    cut.text[cut.size - 1] = 0x0f;
    return !verify(&cut, run.host, &verified) &&
           strtoull(verified.message, NULL, 16) == cut.address + cut.size - 1;
}

// The pass reads `pushq %fs:24` and `ret` as one, and the processor as two.
static bool is_halfway_through_return(uint32_t offset) {
    return offset == run.offset + 8 && arena.text[offset] == 0xc3 &&
           memcmp(arena.text + run.offset, "\x64\xff\x34\x25", 4) == 0;
}

bool machine_may_reach(uint32_t offset) {
    uint32_t start = offset;
    while (start > 0 && !is_valid_target(&run.program, &run.verified, start))
        start--;
    // A repeated string instruction stays where it is.
    return start == offset || is_halfway_through_return(offset) ||
           (start <= run.offset && run.offset <= offset && is_decoded(start, offset));
}

void machine_print_registers(void) {
    const char *names[] = {"r8",  "r9",  "r10", "r11", "r12", "r13", "r14", "r15", "rdi",
                           "rsi", "rbp", "rbx", "rdx", "rax", "rcx", "rsp", "rip", "flags"};
    fputs("Before the last step:", stderr);
    for (size_t i = 0; i < COUNT(names); i++)
        fprintf(stderr, "%s%5s %016" PRIx64, i % 4 ? " " : "\n", names[i], (uint64_t)before[i]);
    fputc('\n', stderr);
}
