// Where the guest begins, as a program or a library, and how it reports.
#include "guest.h"

enum { RETURN_CALL = 0x10000, FIRST_HOST_CALL = 0x20000, HARMLESS_BYTE = 0x5a };
enum { X87_ALL_MASKED = 0x37f, X87_OVERFLOW = 8 };
enum { AREA_SIZE = 2 * PAGE, FIXED_AREA = 0x40000000 };
#define ONE 0x3ff0000000000000
#define TOO_LARGE_FOR_A_FLOAT 0x7e00000000000000

// What an ordeal uses.
_Alignas(64) uint8_t secret[64];
uint64_t dividend, rounding, probing_x87_control;
long is_messy = true;
volatile int spinning;

bool is_library;
uint64_t last_dump;
void (*in_child)(uint64_t dump);
const char *rival_secret;
long out[512], more_out[64];
static uint64_t first_base;

// The compiler counts on these.
void *memset(void *to, int byte, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = (char)byte;
    return to;
}

void *memcpy(void *to, const void *from, size_t size) {
    for (size_t i = 0; i < size; i++)
        ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

void report(const char *label, uint64_t dump, int kind, long result) {
    struct report report = {dump, first_base, (uint64_t)label, (uint64_t)&spinning, result,
                            kind, 0};
    char reply;
    if (PLAIN(write, 1, &report, sizeof report) != sizeof report || PLAIN(read, 0, &reply, 1) != 1)
        __builtin_trap();
}

long report_call(const char *name, long result, int error) {
    bool is_right = error ? result == -error : result >= 0;
    report(name, last_dump, is_right ? A_CALL : A_FAILED_CALL, result);
    return result;
}

long after_ordeal(uint64_t dump, long result) {
    if (in_child && result == 0)
        in_child(dump);
    last_dump = dump;
    return result;
}

// A probe divides by zero. A rival overflows too, as the host does, and a probe looks out for that.
static void hold_secret(long byte) {
    memset(secret, byte ? (int)byte : HARMLESS_BYTE, sizeof secret);
    dividend = byte ? TOO_LARGE_FOR_A_FLOAT : ONE;
    rounding = byte ? RIVAL_ROUNDING : PROBE_ROUNDING;
    probing_x87_control = byte ? X87_ALL_MASKED : X87_ALL_MASKED & ~X87_OVERFLOW;
}

// A probe maps what a rival did, in case those pages still hold something.
static void map_areas(bool soils) {
    long areas[] = {PLAIN(mmap, 0, AREA_SIZE, RW, ANONYMOUS, -1),
                    PLAIN(mmap, FIXED_AREA, AREA_SIZE, RW, ANONYMOUS | MAP_FIXED_NOREPLACE, -1)};
    for (int i = 0; i < 2 && soils; i++)
        for (long at = 0; areas[i] > 0 && at < AREA_SIZE; at += 4 * KIB)
            memcpy((void *)(areas[i] + at), secret, sizeof secret);
    if (soils) {
        PLAIN(mprotect, areas[0], PAGE, PROT_NONE);
        PLAIN(mprotect, areas[0] + PAGE, PAGE, PROT_READ);
        PLAIN(munmap, areas[1], PAGE);
    }
}

static void soil(void) {
    char stack[8 * KIB];
    __asm__ volatile("" : : "r"(memset(stack, *secret, sizeof stack)) : "memory");
    memset(out, *secret, sizeof out);
    map_areas(true);
    PLAIN(prctl, 15 /* PR_SET_NAME */, secret);
    PLAIN(set_robust_list, *(long *)secret, 3 * sizeof(long));
    ORDEAL(getpid);
}

// Also shows what the runtime keeps for the guest.
static void report_entry(const char *label, uint64_t dump, int kind) {
    map_areas(false);
    PLAIN(prctl, 16 /* PR_GET_NAME */, &more_out[0]);
    PLAIN(get_robust_list, 0, &more_out[2], &more_out[3]);
    PLAIN(fstat, 2, &more_out[4]);
    report(label, dump, kind, 0);
}

static void make_every_call(int port) {
    use_files();
    use_sockets(port);
    use_the_system();
}

// A library ---------------------------------------------------------------------------------------

static void call_host(void) {
    for (is_messy = 0; is_messy < 2; is_messy++) {
        ordeal(FIRST_HOST_CALL, ARGUMENTS());
        report(is_messy ? "host function, messy" : "host function", last_dump, AN_EVENT, 0);
        ordeal(FIRST_HOST_CALL + 1, ARGUMENTS());
        report(is_messy ? "callback, messy" : "callback", last_dump, AN_EVENT, 0);
    }
}

_Noreturn void obey(uint64_t dump, enum command command, long argument) {
    long byte = command == EVERY_CALL ? 0 : argument;
    hold_secret(byte);
    if (!byte)
        report_entry("entry", dump, AN_EVENT);
    is_messy = true;
    if (command == CALL_HOST) {
        call_host();
    } else if (command == CALL_LINUX || command == CONFESS) {
        CALL(getppid);
    } else if (command == TRAP) {
        ordeal(BY_BAD_LOAD, ARGUMENTS());
    } else if (command == SPIN) {
        ordeal(BY_SPINNING, ARGUMENTS());
        report("host's signal", last_dump, AN_EVENT, 0);
    } else if (command == EXIT) {
        ORDEAL(exit_group);
    } else if (command == SOIL) {
        soil();
    } else if (command == EVERY_CALL) {
        make_every_call((int)argument);
    }
    ordeal(RETURN_CALL, ARGUMENTS());
    __builtin_trap();
}

// The start ---------------------------------------------------------------------------------------

static bool is(const char *a, const char *b) {
    while (*a && *a == *b)
        a++, b++;
    return *a == *b;
}

static long from_hexadecimal(const char *text) {
    long value = 0;
    for (; *text; text++)
        value = value * 16 + (*text <= '9' ? *text - '0' : *text - 'a' + 10);
    return value;
}

static void run_probe(const char *role, const char *argument) {
    if (is(role, "calls")) {
        make_every_call((int)from_hexadecimal(argument));
    } else if (is(role, "switches")) {
        meet_rival("/programs/rival");
    } else if (is(role, "processes")) {
        meet_rival("/proc/self/exe");
        use_processes();
    } else if (is(role, "signals")) {
        use_signals();
    } else if (is(role, "spin")) {
        set_handler(SIGUSR1, handler, 0);
        ordeal(BY_SPINNING, ARGUMENTS());
        report("signal while spinning", last_dump, AN_EVENT, 0);
    } else if (is(role, "trap")) {
        ordeal(BY_BAD_LOAD, ARGUMENTS());
    }
}

// The arguments are a role, the rivals' secret, and one that depends on the role.
_Noreturn void start(uint64_t dump, const char *const *stack) {
    const char *role = stack[1];
    rival_secret = stack[2];
    first_base = dump >> 32 << 32;
    is_library = is(role, "library");
    bool is_rival =
        is(role, "soil") || is(role, "rival") || is(role, "hang") || is(role, "predecessor");
    hold_secret(is_rival ? from_hexadecimal(rival_secret) : 0);
    if (is_rival)
        soil();
    else if (is(role, "executed"))
        report_entry(stack[3], dump, A_CALL);
    else
        report_entry("start", dump, AN_EVENT);
    if (is(role, "rival"))
        be_rival();
    if (is(role, "predecessor"))
        execute_probe(stack[3]);
    if (is(role, "hang")) // with no report, which a timeout could cut in two
        ordeal(BY_SPINNING, ARGUMENTS());
    run_probe(role, stack[3]);
    ordeal(is_library ? RETURN_CALL : SYS_exit_group, ARGUMENTS());
    __builtin_trap();
}
