// What the cases share: making guests, hearing their reports, and disturbing them as they spin.
#include "host.h"

#include <arpa/inet.h>
#include <lfi_verifier.h>
#include <sys/socket.h>
#include <sys/time.h>

lfi_engine *engine;
struct report last_report;
atomic_long host_checks;

static int reports[2], replies[2], terminal;
static char situation[128], directory[64];

void set_situation(const char *first, const char *second) {
    snprintf(situation, sizeof situation, "%s, %s", first, second);
}

static void *hear_reports(void *unused) {
    for (struct report report; read(reports[0], &report, sizeof report) == sizeof report;) {
        const char *label = (const char *)(report.dump >> 32 << 32) + report.label;
        char place[256];
        snprintf(place, sizeof place, "%s, %s", situation, label);
        if (report.kind == A_FAILED_CALL) {
            fprintf(stderr, "%s: the guest got %ld\n", place, report.result);
            exit(1);
        }
        if (report.kind == A_CALL)
            printf("called\t%s\n", label);
        judge(&report, place);
        last_report = report;
        EQUAL(write(replies[1], "", 1), 1);
    }
    return unused;
}

// The host's signals are for the thread that runs the guest.
static pthread_t start_deaf_thread(void *(*function)(void *), void *argument) {
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &previous);
    pthread_t thread = start_thread(function, argument);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return thread;
}

void begin_case(void) {
    plant_secrets();
    OK(lfi_engine_new(&engine));
    SUCCEEDS(pipe(reports));
    SUCCEEDS(pipe(replies));
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    CHECK(master >= 0 && unlockpt(master) == 0);
    SUCCEEDS(terminal = open(ptsname(master), O_RDWR | O_NOCTTY));
    start_deaf_thread(hear_reports, NULL);
}

void end_case(void) {
    if (*directory)
        SUCCEEDS(rmdir(directory));
    print_counts();
}

// Guests ------------------------------------------------------------------------------------------

static uint32_t classes_of(const char *path) {
    static uint8_t file[1 << 19], text[1 << 16], map[sizeof text];
    int descriptor = open(path, O_RDONLY);
    size_t size = read(descriptor, file, sizeof file);
    CHECK(size < sizeof file && close(descriptor) == 0);
    struct lfi_layout layout;
    char message[LFI_VERIFIER_MESSAGE_SIZE];
    EQUAL(lfi_verifier_read_layout(file, size, &layout, message), LFI_VERDICT_ACCEPTED);
    const struct lfi_segment *segment = &layout.segments[layout.text_index];
    size_t pages_size = (segment->file_size + layout.page_size - 1) & -layout.page_size;
    CHECK(pages_size <= sizeof text);
    memcpy(text, file + segment->file_offset, segment->file_size);
    uint32_t state;
    EQUAL(lfi_verifier_check_text(file, size, text, layout.map_distance ? map : NULL, pages_size,
                                  (struct lfi_host){0}, false, &state, message),
          LFI_VERDICT_ACCEPTED);
    return state;
}

lfi_module *load_guest(const char *path, long state) {
    lfi_module *module = load(engine, path);
    EQUAL(classes_of(path), state);
    return module;
}

lfi_sandbox *connected(lfi_sandbox *sandbox) {
    OK(lfi_sandbox_set_stream(sandbox, 0, replies[0]));
    OK(lfi_sandbox_set_stream(sandbox, 1, reports[1]));
    OK(lfi_sandbox_capture(sandbox, 2, 0));
    forget_slot();
    return sandbox;
}

lfi_sandbox *new_guest(lfi_module *module) {
    lfi_sandbox *sandbox;
    OK(lfi_sandbox_new(module, &sandbox));
    return connected(sandbox);
}

// The socket stays bound, so that nothing else is given its port.
static int reserve_port(void) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int holder = socket(AF_INET, SOCK_STREAM, 0);
    SUCCEEDS(bind(holder, (struct sockaddr *)&address, sizeof address));
    SUCCEEDS(setsockopt(holder, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    SUCCEEDS(getsockname(holder, (struct sockaddr *)&address, &(socklen_t){sizeof address}));
    return ntohs(address.sin_port);
}

// The directory's name on the host is a secret too.
int grant_all(lfi_sandbox *sandbox) {
    if (!*directory) {
        snprintf(directory, sizeof directory, "%.16sXXXXXX", (char *)host_secret);
        CHECK(mkdtemp(directory));
    }
    OK(lfi_sandbox_grant(sandbox, directory, "/work", LFI_READ_WRITE));
    OK(lfi_sandbox_grant(sandbox, "programs", "/programs", LFI_READ_ONLY));
    OK(lfi_sandbox_set_stream(sandbox, 2, terminal));
    int port = reserve_port();
    char address[32];
    snprintf(address, sizeof address, "127.0.0.1:%d", port);
    OK(lfi_sandbox_allow(sandbox, LFI_LISTEN, address));
    OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, address));
    return port;
}

lfi_error *start_guest(lfi_sandbox *sandbox, const char *role, int argument) {
    char secret[4], number[8];
    snprintf(secret, sizeof secret, "%x", rival_secret);
    snprintf(number, sizeof number, "%04x", argument);
    const char *const arguments[] = {role, secret, number, NULL};
    int status = 0;
    plant_on_stack();
    lfi_outcome outcome = call_with_secrets(
        strcmp(role, "library") == 0 ? (void *)lfi_sandbox_start : (void *)lfi_sandbox_run,
        (uint64_t[6]){(uint64_t)sandbox, (uint64_t)arguments, 0, (uint64_t)&status});
    check_host_modes(false);
    EQUAL(status, 0);
    return (lfi_error *)outcome.result.bits;
}

// Spinning guests ---------------------------------------------------------------------------------

static lfi_sandbox *watched;
static enum stimulus stimulus;
static pthread_t interrupter;
static timer_t timer;

bool is_spinning(lfi_sandbox *sandbox) {
    int word;
    OK(lfi_sandbox_read(sandbox, &word, (lfi_ptr){last_report.spinning}, sizeof word));
    return word == SPINNING;
}

static volatile int *spinning_word(void) {
    return (volatile int *)((last_report.dump >> 32 << 32) + last_report.spinning);
}

static void on_tick(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    if ((interrupted_address(context) ^ last_report.dump) >> 32 || *spinning_word() != SPINNING)
        return;
    check_modes_in_handler();
    *spinning_word() = stimulus == GUEST_SIGNAL ? SIGNAL_SENT : 0;
    if (stimulus == GUEST_SIGNAL)
        lfi_sandbox_signal(watched, LFI_FIRST_PROCESS, SIGUSR1);
    use_modes(WITH_OVERFLOW_FLAG);
    plant_in_registers();
}

static void *interrupt_spinning(void *unused) {
    while (!last_report.dump || *spinning_word() != SPINNING)
        sleep_for(MILLISECOND / 10);
    lfi_sandbox_interrupt(watched);
    return unused;
}

void watch_for_spinning(lfi_sandbox *sandbox, enum stimulus wanted) {
    watched = sandbox;
    stimulus = wanted;
    last_report.dump = 0;
    if (stimulus == INTERRUPT) {
        interrupter = start_deaf_thread(interrupt_spinning, NULL);
        return;
    }
    // The runtime takes the second, and passes it on.
    int number = stimulus == CLAIMED_HOST_SIGNAL ? SIGTRAP : SIGUSR2;
    struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    SUCCEEDS(sigaction(number, &action, NULL));
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
    event._sigev_un._tid = gettid();
    SUCCEEDS(timer_create(CLOCK_MONOTONIC, &event, &timer));
    SUCCEEDS(
        timer_settime(timer, 0, &(struct itimerspec){{0, MILLISECOND}, {0, MILLISECOND}}, NULL));
}

void stop_watching(void) {
    if (stimulus == INTERRUPT)
        join_thread(interrupter);
    else
        SUCCEEDS(timer_delete(timer));
}
