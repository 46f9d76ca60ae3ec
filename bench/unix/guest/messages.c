// Bytes and signals that pass between processes.
#include "guest.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

// This process's ends. A partner keeps the values that they had when it started.
static int input, output;

static void pass_byte_on(void) {
    await_byte(input);
    send_byte(output);
}

static void send_byte_around(long count) {
    for (long i = 0; i < count; i++) {
        send_byte(output);
        await_byte(input);
    }
}

static void start_ring(long processes, void (*step)(void)) {
    int first[2];
    CHECK(pipe(first) == 0);
    input = first[0];
    for (long i = 1; i < processes; i++) {
        int next[2];
        CHECK(pipe(next) == 0);
        output = next[1];
        start_partner(step);
        CHECK(close(input) == 0 && close(output) == 0);
        input = next[0];
    }
    output = first[1];
}

static void start_byte_ring(void) {
    start_ring(parameter, pass_byte_on);
}

static void start_echo(int our_end, int their_end) {
    input = output = their_end;
    start_partner(pass_byte_on);
    CHECK(close(their_end) == 0);
    input = output = our_end;
}

static void start_socket_pair(void) {
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    start_echo(ends[0], ends[1]);
}

static void turn_on(int descriptor, int level, int option) {
    CHECK(setsockopt(descriptor, level, option, &(int){1}, sizeof(int)) == 0);
}

static void start_tcp(void) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(parameter),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    int client = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(listener >= 0 && client >= 0);
    // The other systems' connections are on this port too.
    turn_on(listener, SOL_SOCKET, SO_REUSEADDR);
    CHECK(bind(listener, (struct sockaddr *)&address, sizeof address) == 0);
    CHECK(listen(listener, 1) == 0);
    CHECK(connect(client, (struct sockaddr *)&address, sizeof address) == 0);
    int server = accept(listener, NULL, NULL);
    CHECK(server >= 0 && close(listener) == 0);
    turn_on(client, IPPROTO_TCP, TCP_NODELAY);
    turn_on(server, IPPROTO_TCP, TCP_NODELAY);
    start_echo(client, server);
}

// A stream is zeros, and then one byte that asks for an answer.
static _Alignas(PAGE) char block[64 << 10];

static void drain_stream(void) {
    ssize_t size = read(input, block, parameter);
    CHECK(size > 0);
    if (block[size - 1])
        send_byte(output);
}

static void start_stream(void) {
    CHECK(parameter <= (long)sizeof block);
    start_ring(2, drain_stream);
}

static void send_stream(long count) {
    for (long i = 0; i < count; i++)
        CHECK(write(output, block, parameter) == parameter);
    send_byte_around(1);
}

static volatile sig_atomic_t signals_handled;
static pid_t other_process;

static void count_signal(int number) {
    (void)number;
    signals_handled++;
}

static void handle_signals(void) {
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = count_signal}, NULL) == 0);
}

static void raise_signals(long count) {
    signals_handled = 0;
    for (long i = 0; i < count; i++)
        CHECK(raise(SIGUSR1) == 0);
    CHECK(signals_handled == count);
}

static void await_signal(void) {
    static const sigset_t none;
    signals_handled = 0;
    CHECK(sigsuspend(&none) == -1 && errno == EINTR && signals_handled == 1);
}

static void answer_signal(void) {
    await_signal();
    CHECK(kill(other_process, SIGUSR1) == 0);
}

static void start_answering_signals(void) {
    sigset_t blocked;
    sigemptyset(&blocked);
    sigaddset(&blocked, SIGUSR1);
    CHECK(sigprocmask(SIG_BLOCK, &blocked, NULL) == 0);
    handle_signals();
    other_process = getpid();
    other_process = start_partner(answer_signal);
}

static void exchange_signals(long count) {
    for (long i = 0; i < count; i++) {
        CHECK(kill(other_process, SIGUSR1) == 0);
        await_signal();
    }
}

const struct workload message_workloads[] = {
    {"ring", start_byte_ring, .run = send_byte_around},
    {"socketpair", start_socket_pair, .run = send_byte_around},
    {"tcp", start_tcp, .run = send_byte_around},
    {"stream", start_stream, .run = send_stream},
    {"raise", handle_signals, .run = raise_signals},
    {"kill", start_answering_signals, .run = exchange_signals},
    {0},
};
