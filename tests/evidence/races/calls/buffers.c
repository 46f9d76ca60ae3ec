// Races against the structures that a call reads from the guest's memory.
#include "guest.h"

#include <arpa/inet.h>
#include <linux/futex.h>
#include <sys/uio.h>

// Ranges ------------------------------------------------------------------------------------------

enum { RANGE_COUNT = 2, HOSTILE_COUNT = RANGE_COUNT + 4096 };
static struct iovec ranges[HOSTILE_COUNT], hostile_range;
static struct msghdr header, hostile_header;

// The hostile values differ only in bytes that make them too large, however they are torn.
static void prepare_ranges(void) {
    ranges[0] = ranges[1] = (struct iovec){neighbourly, 8};
    hostile_range = (struct iovec){neighbours_copy(), 8 + (1UL << 40)};
    header.msg_iov = ranges;
    header.msg_iovlen = RANGE_COUNT;
    hostile_header.msg_iovlen = HOSTILE_COUNT;
}

static long write_ranges(int writer, int reader, bool as_message) {
    char bytes[64] = "";
    prepare_ranges();
    begin_race();
    long size = end_race(as_message ? syscall(SYS_sendmsg, writer, &header, 0)
                                    : writev(writer, ranges, RANGE_COUNT));
    CHECK(size <= 0 || read(reader, bytes, sizeof bytes) == size);
    check_no_secret(bytes, sizeof bytes);
    return size;
}

static long read_ranges(int writer, int reader, bool as_message) {
    EQUAL(write(writer, "sixteen bytes in", 16), 16);
    prepare_ranges();
    begin_race();
    return end_race(as_message ? syscall(SYS_recvmsg, reader, &header, 0)
                               : readv(reader, ranges, RANGE_COUNT));
}

typedef long transfer(int writer, int reader, bool as_message);

static long through_a_file(transfer *function) {
    int writer = creat("/rw/new", 0600);
    return function(writer, open("/rw/new", O_RDONLY), false);
}

static long through_a_pipe(transfer *function) {
    Pipe ends = new_pipe();
    return function(ends.writer, ends.reader, false);
}

static long through_sockets(transfer *function) {
    int ends[2];
    SUCCEEDS(socketpair(AF_UNIX, SOCK_STREAM, 0, ends));
    return function(ends[0], ends[1], true);
}

#define DEFINE_TRANSFER(name, way, function)                                                       \
    static long name(void) {                                                                       \
        return way(function);                                                                      \
    }

DEFINE_TRANSFER(gathers_to_a_file, through_a_file, write_ranges)
DEFINE_TRANSFER(scatters_from_a_file, through_a_file, read_ranges)
DEFINE_TRANSFER(gathers_to_a_pipe, through_a_pipe, write_ranges)
DEFINE_TRANSFER(scatters_from_a_pipe, through_a_pipe, read_ranges)
DEFINE_TRANSFER(sends_a_message, through_sockets, write_ranges)
DEFINE_TRANSFER(receives_a_message, through_sockets, read_ranges)

CASE(ranges_and_their_count) {
    const struct victim vectors[] = {VICTIM(gathers_to_a_file), VICTIM(scatters_from_a_file),
                                     VICTIM(gathers_to_a_pipe), VICTIM(scatters_from_a_pipe)};
    const struct victim messages[] = {VICTIM(sends_a_message), VICTIM(receives_a_message)};
    const struct move moves[] = {
        EXCHANGE(BYTES, "base", ranges[1].iov_base, hostile_range.iov_base),
        EXCHANGE(BYTES, "length", ranges[1].iov_len, hostile_range.iov_len)};
    const struct move counts[] = {
        EXCHANGE(BYTES, "count", header.msg_iovlen, hostile_header.msg_iovlen)};
    RACE_ALL(vectors, moves);
    RACE_ALL(messages, moves);
    RACE_ALL(messages, counts);
}

// Socket addresses --------------------------------------------------------------------------------

static struct sockaddr_in address;
static in_addr_t forbidden_address;

static int socket_to_listener(int type) {
    in_port_t port = setting(type == SOCK_STREAM ? "TCP" : "UDP", 0);
    address = (struct sockaddr_in){AF_INET, htons(port), {htonl(GRANTED_ADDRESS)}, {0}};
    forbidden_address = htonl(FORBIDDEN_ADDRESS);
    int descriptor = socket(AF_INET, type, 0);
    SUCCEEDS(descriptor);
    return descriptor;
}

static long connects(void) {
    int descriptor = socket_to_listener(SOCK_STREAM);
    begin_race();
    return end_race(connect(descriptor, (void *)&address, sizeof address));
}

static long connects_and_sends(void) {
    int descriptor = socket_to_listener(SOCK_DGRAM);
    begin_race();
    long error = end_race(connect(descriptor, (void *)&address, sizeof address));
    return error ? error : write(descriptor, "x", 1);
}

static long sends_to(void) {
    int descriptor = socket_to_listener(SOCK_DGRAM);
    begin_race();
    return end_race(sendto(descriptor, "x", 1, 0, (void *)&address, sizeof address));
}

static long sends_a_named_message(void) {
    int descriptor = socket_to_listener(SOCK_DGRAM);
    prepare_ranges();
    header.msg_name = &address;
    header.msg_namelen = sizeof address;
    begin_race();
    return end_race(syscall(SYS_sendmsg, descriptor, &header, 0));
}

CASE(socket_addresses) {
    const struct victim victims[] = {VICTIM(connects), VICTIM(connects_and_sends), VICTIM(sends_to),
                                     VICTIM(sends_a_named_message)};
    const struct move moves[] = {EXCHANGE(BYTES, "address", address.sin_addr, forbidden_address)};
    RACE_ALL(victims, moves);
}

// Arguments ---------------------------------------------------------------------------------------

static char argument[1024], *arguments[6], *hostile_argument, not_the_end = 'a';

static long passes_arguments(void) {
    memset(argument, 'a', sizeof argument - 1);
    argument[1] = '\0';
    hostile_argument = neighbours_copy();
    memcpy(arguments, (char *[]){"guest", "stays", argument, NULL, "more", NULL}, sizeof arguments);
    begin_race();
    return end_race(execve("/proc/self/exe", arguments, NULL));
}

CASE(the_arguments_of_a_program) {
    const struct victim victims[] = {VICTIM(passes_arguments)};
    const struct move moves[] = {EXCHANGE(POINTERS, "pointer", arguments[2], hostile_argument),
                                 EXCHANGE(BYTES, "end_of_string", argument[1], not_the_end),
                                 EXCHANGE(POINTERS, "end_of_list", arguments[3], arguments[4])};
    RACE_ALL(victims, moves);
}

// Signal frames -----------------------------------------------------------------------------------

extern const char after_decoy[];
static struct move frame_move;
static uint64_t hostile_word;

static void land(void) {
    CHECK(!has_forbidden_flags());
    end_trial(end_race(0));
}

static void end_by_signal(int number) {
    end_trial(end_race(number));
}

// With these registers, the code around the decoy faults. The decoy itself would end the host.
static void offer_the_frame(int number, siginfo_t *info, void *pointer) {
    (void)number, (void)info;
    ucontext_t *context = pointer;
    uint64_t *registers = GENERAL_IN(context);
    memset(registers, 0, GENERAL_REGISTERS * sizeof *registers);
    PC_IN(context) = (uintptr_t)land;
    SP_IN(context) = (SP_IN(context) & -16) - (INSTRUCTION_ALIGNMENT == 1 ? 8 : 0);
    bool is_pc = strcmp(frame_move.name, "pc") == 0;
    frame_move.first = is_pc ? &PC_IN(context) : &SP_IN(context);
    hostile_word = is_pc ? (uintptr_t)after_decoy - 8
                         : ((uintptr_t)neighbours_copy() + own_base()) >> 32 << 32;
    begin_race();
}

static long returns_from_a_handler(void) {
    use_signal_stack();
    handle(SIGSEGV, end_by_signal, SA_ONSTACK);
    handle(SIGILL, end_by_signal, SA_ONSTACK);
    handle_with_context(SIGUSR1, offer_the_frame, 0);
    raise(SIGUSR1);
    abort();
}

CASE(a_signal_frame) {
    const char *const names[] = {"pc", "stack_pointer"};
    EACH(name, names) {
        frame_move = (struct move)EXCHANGE(POINTERS, *name, hostile_word, hostile_word);
        race(&(struct victim)VICTIM(returns_from_a_handler), &frame_move);
    }
}

// Futexes -----------------------------------------------------------------------------------------

static int *word, other_value = 1;

static long waits(void) {
    *word = 0;
    begin_race();
    return end_race(syscall(SYS_futex, word, FUTEX_WAIT, 0, &(struct timespec){0}));
}

static long requeues(void) {
    *word = 0;
    begin_race();
    return end_race(syscall(SYS_futex, word, FUTEX_CMP_REQUEUE, 1, 1, word + 1, 0));
}

CASE(a_futex_word) {
    const struct victim victims[] = {VICTIM(waits), VICTIM(requeues)};
    word = map_private(PAGE);
    const struct move private[] = {EXCHANGE(BYTES, "private_word", *word, other_value)};
    RACE_ALL(victims, private);
    word = map_shared(PAGE);
    const struct move shared[] = {EXCHANGE(BYTES, "shared_word", *word, other_value)};
    race(&victims[0], shared);
}
