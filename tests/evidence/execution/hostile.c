#include "hostile.h"

#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/prctl.h>

#ifdef __aarch64__
#include "arm64/frame.h"
#endif

uint64_t decoy[1024];

void fill_with_canaries(void *start, size_t size) {
    for (size_t i = 0; i < size / 8; i++)
        ((uint64_t *)start)[i] = CANARY;
}

bool holds_canaries(const void *start, size_t size) {
    uint64_t differences = 0;
    for (size_t i = 0; i < size / 8; i++)
        differences |= ((const uint64_t *)start)[i] ^ CANARY;
    return differences == 0;
}

uint32_t hostile_offset(const struct program *program) {
    uint32_t offset = random_word() >> 32;
    if (one_in(6))
        return (program->address + below(program->size)) & ANY(~3, ~3, ~0);
    if (!one_in(4)) {
        offset = ANY(0, 0, EDGE_SIZE, HEAP_END, DATA_ADDRESS + MIB, 2 * GIB);
        offset += awkward_number(20);
    }
    return offset & ANY(~63, ~63, ~15, ~0);
}

uint64_t hostile_value(const struct program *program, uint64_t base) {
    uint64_t offset = hostile_offset(program), step = one_in(2) ? SLOT_SIZE : -SLOT_SIZE;
    switch (below(12)) {
    case 0:
        return random_word();
    case 1:
        return awkward_number(63);
    case 2:
        return awkward_number(8);
    case 3:
        return (uintptr_t)&decoy[COUNT(decoy) / 2];
    case 4:
        return step / ANY(1, 1, 2, 4, 8) + awkward_number(8); // an index, at each scale
    case 5:
    case 6:
    case 7:
        return base + step + offset;
    case 8:
        return base + offset;
    default:
        return offset;
    }
}

bool is_write_fault(ucontext_t *context) {
#ifdef __x86_64__
    enum { WRITE = 1 << 1 };
    return context->uc_mcontext.gregs[REG_ERR] & WRITE;
#else
    enum { WRITE = 1 << 6 };
    const struct esr_context *syndrome = find_record(&context->uc_mcontext, ESR_MAGIC);
    return syndrome && syndrome->esr & WRITE;
#endif
}

// A slot shares the upper half of its addresses with no code of the harness.
bool forbid_foreign_system_calls(void) {
#ifdef __x86_64__
    const uint32_t architecture = AUDIT_ARCH_X86_64;
#else
    const uint32_t architecture = AUDIT_ARCH_AARCH64;
#endif
    extern const char __executable_start[], etext[];
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, arch)),
        BPF_JUMP(BPF_JMP | BPF_JEQ, architecture, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, instruction_pointer) + 4),
        BPF_JUMP(BPF_JMP | BPF_JEQ, (uintptr_t)__executable_start >> 32, 3, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, (uintptr_t)etext >> 32, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, getauxval(AT_SYSINFO_EHDR) >> 32, 1, 0),
        BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    struct sock_fprog filter = {COUNT(rules), rules};
    SUCCEEDS(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
    if (prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0)
        return true;
    CHECK(errno == EINVAL && architecture == AUDIT_ARCH_AARCH64);
    return false;
}
