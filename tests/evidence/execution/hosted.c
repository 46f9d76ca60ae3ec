// `hosted SEED COUNT <PROGRAMS` runs programs at full speed through liblfi, in the slot between two
// sandboxes whose data is all canaries. A prologue loads hostile registers and picks where to
// start.
#include "hostile.h"

#include <inttypes.h>
#include <signal.h>

#include "lfi.h"

enum { RUNS = 24, TIME_LIMIT = 1000000, CANDIDATES = 8, TABLE_WORDS = 128 };
#define NEIGHBOUR_DATA_SIZE (2 * MIB)
#define GUEST_DATA_SIZE (3 * GIB)

// Takes its target from the first word at DATA_ADDRESS, and registers from those after it.
extern const uint8_t prologue[], prologue_end[];

static lfi_engine *engine;
static struct program program;
static uint64_t base, faults, free_faults;
static const void *neighbours[2];

static void must(lfi_error *error) {
    check_at(!error, __LINE__, error ? lfi_error_message(error) : "");
}

static void require(bool holds, const char *complaint) {
    if (!holds) {
        fprintf(stderr, "In the real runtime, this program made %s.\n", complaint);
        print_program(&program);
        _exit(1);
    }
}

static lfi_sandbox *load(size_t data_size) {
    static struct elf_file file;
    uint32_t page = page_size_of(&program);
    memset(file.text, program.machine == EM_X86_64 ? 0xcc : 0, page); // the verifier's traps
    wrap_in_elf(&program, &file);
    memcpy(file.text + page, prologue, prologue_end - prologue);
    file.header.e_entry += page;
    file.text_segment.p_filesz = file.text_segment.p_memsz = page + (prologue_end - prologue);
    file.data_segment.p_memsz = data_size;

    lfi_module *module;
    lfi_sandbox *sandbox;
    must(lfi_module_from_bytes(engine, &file, size_of_file(&file), &module));
    must(lfi_sandbox_new(module, &sandbox));
    lfi_module_free(module);
    return sandbox;
}

static void *data_of(lfi_sandbox *sandbox, size_t size) {
    void *data;
    must(lfi_sandbox_borrow(sandbox, (lfi_ptr){DATA_ADDRESS}, size, LFI_READ_WRITE, &data));
    return data;
}

// Makes sandboxes until three lie side by side, and frees the middle one for the programs.
static void make_neighbours(void) {
    uint8_t *data[CANDIDATES];
    lfi_sandbox *sandboxes[CANDIDATES];
    for (int i = 0; i < CANDIDATES; i++) {
        sandboxes[i] = load(NEIGHBOUR_DATA_SIZE);
        data[i] = data_of(sandboxes[i], NEIGHBOUR_DATA_SIZE);
        fill_with_canaries(data[i], NEIGHBOUR_DATA_SIZE);
        if (i >= 2 && data[i] == data[i - 1] + SLOT_SIZE &&
            data[i] == data[i - 2] + 2 * SLOT_SIZE) {
            neighbours[0] = data[i - 2];
            neighbours[1] = data[i];
            base = (uintptr_t)data[i - 1] - DATA_ADDRESS;
            lfi_sandbox_free(sandboxes[i - 1]);
            return;
        }
    }
    CHECK(!"three sandboxes lie side by side");
}

// An error of liblfi's has only 32 bits of a fault's address, so a handler goes before its own.
static struct kernel_action {
    void (*handler)(int, siginfo_t *, void *);
    uint64_t flags, restorer, mask;
} runtime_action;

static void on_fault(int number, siginfo_t *signal, void *context) {
    const mcontext_t *state = &((ucontext_t *)context)->uc_mcontext;
#ifdef __x86_64__
    const uint64_t pc = state->gregs[REG_RIP], *registers = (const uint64_t *)state->gregs;
    const int register_count = 16;
#else
    const uint64_t pc = state->pc, *registers = (const uint64_t *)state->regs;
    const int register_count = 31;
#endif
    if (pc - base < SLOT_SIZE && signal->si_code != SI_KERNEL) {
        faults++;
        if ((uintptr_t)signal->si_addr - base + EDGE_SIZE >= SLOT_SIZE + 2 * EDGE_SIZE) {
            require(program.is_stores_only && !is_write_fault(context),
                    "a fault outside the slot and the edges");
            free_faults++;
        }
        for (int i = 0; i < register_count; i++)
            require(program.is_stores_only || !is_canary(registers[i]), "a read of a canary");
    }
    runtime_action.handler(number, signal, context);
}

static void watch_faults(void) {
    SUCCEEDS(syscall(SYS_rt_sigaction, SIGSEGV, NULL, &runtime_action, sizeof(uint64_t)));
    struct kernel_action action = runtime_action;
    action.handler = on_fault;
    SUCCEEDS(syscall(SYS_rt_sigaction, SIGSEGV, &action, NULL, sizeof(uint64_t)));
}

static void run_once(lfi_sandbox *sandbox) {
    uint64_t *table = data_of(sandbox, TABLE_WORDS * sizeof *table);
    CHECK((uintptr_t)table == base + DATA_ADDRESS);
    table[0] = program.address + (below(program.size) & ~3);
    // A run ends at its first fault, so many values are offsets that a guard makes good.
    for (int i = 1; i < TABLE_WORDS; i++) {
        table[i] = hostile_value(&program, base);
        if (one_in(2))
            table[i] = align_down(table[i], SLOT_SIZE) + DATA_ADDRESS + 64 * below(MIB / 64);
    }
    int status;
    lfi_error *error = lfi_sandbox_run(sandbox, NULL, NULL, &status);
    if (error && lfi_error_get_kind(error) != LFI_ERROR_TRAP &&
        lfi_error_get_kind(error) != LFI_ERROR_TIMEOUT)
        must(error);
    lfi_error_free(error);
    must(lfi_sandbox_reset(sandbox));
}

static void run_program(void) {
    lfi_sandbox *sandbox = load(GUEST_DATA_SIZE);
    must(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_PROCESSES, 1));
    must(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, TIME_LIMIT));
    for (int i = 0; i < RUNS; i++)
        run_once(sandbox);
    lfi_sandbox_free(sandbox);
    require(holds_canaries(neighbours[0], NEIGHBOUR_DATA_SIZE) &&
                holds_canaries(neighbours[1], NEIGHBOUR_DATA_SIZE) &&
                holds_canaries(decoy, sizeof decoy),
            "a write to a canary");
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    uint64_t seed = strtoull(arguments[1], NULL, 0), wanted = strtoull(arguments[2], NULL, 0);
    forbid_foreign_system_calls();
    fill_with_canaries(decoy, sizeof decoy);
    must(lfi_engine_new(&engine));
    lfi_engine_allow_stores_only(engine);
    watch_faults();
    uint64_t done = 0;
    while (done < wanted && read_program(&program)) {
        if (program.address != EDGE_SIZE) // the others leave no room for data
            continue;
        if (!base)
            make_neighbours();
        reseed(seed, done++);
        run_program();
    }
    printf("  in the real runtime: %" PRIu64 " programs, %" PRIu64 " runs, %" PRIu64
           " memory faults, %" PRIu64 " of them stores-only and beyond the edges\n",
           done, done * RUNS, faults, free_faults);
    CHECK(done == wanted && faults > free_faults && free_faults > 0);
    return 0;
}
