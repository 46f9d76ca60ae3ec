// The guest chose every value here, and its other threads may be changing its memory. So each thing
// is copied once, to a buffer of a fixed size. Guests have the host's structures and constants.
#include "values.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "constants.h"

enum {
    MAX_BYTES = 32,
    MAX_WORD = 64,
    MAX_PATH = 256,
    MAX_ITEMS = 16,
    MAX_VARIABLES = 10000,
    LAST_SIGNAL = 64,
    FIRST_REAL_TIME_SIGNAL = 32,
};

struct printer {
    struct line *line;
    const lfi_event *event;
};

static bool copy(struct printer p, void *destination, uint64_t address, size_t size) {
    return lfi_event_read(p.event, destination, (lfi_ptr){address}, size);
}

static void add_pointer(struct line *line, uint64_t address) {
    if (address)
        line_add(line, "%#" PRIx64, address);
    else
        line_add(line, "NULL");
}

// Strings and lists -------------------------------------------------------------------------------

static void add_bytes(struct printer p, uint64_t address, uint64_t size) {
    char bytes[MAX_BYTES];
    size_t shown = MIN(size, sizeof bytes);
    if (shown && !copy(p, bytes, address, shown)) {
        add_pointer(p.line, address);
        return;
    }
    line_add_quoted(p.line, bytes, shown);
    line_add(p.line, "%s", shown < size ? "..." : "");
}

static void add_string(struct printer p, uint64_t address, size_t max_length) {
    char text[MAX_PATH + 1];
    size_t length = 0;
    for (; length <= max_length; length++) {
        if (!copy(p, &text[length], address + length, 1)) {
            add_pointer(p.line, address);
            return;
        }
        if (!text[length])
            break;
    }
    line_add_quoted(p.line, text, MIN(length, max_length));
    line_add(p.line, "%s", length > max_length ? "..." : "");
}

// The number of pointers before a null one, as far as they can be read.
static size_t count_strings(struct printer p, uint64_t address, size_t max_count) {
    size_t count = 0;
    uint64_t word;
    while (count < max_count && copy(p, &word, address + count * sizeof word, sizeof word) && word)
        count++;
    return count;
}

// `bytes_left` is what VECTORS may still show: after a read, only so many have been filled in.
static bool add_item(struct printer p, enum kind kind, uint64_t list, size_t index,
                     uint64_t *bytes_left) {
    union {
        uint64_t words[2];
        struct pollfd poll;
    } item;
    size_t size = kind == VECTORS ? sizeof item.words : sizeof(uint64_t);
    if (!copy(p, &item, list + index * size, size))
        return false;
    if (kind == ARGUMENTS) {
        add_string(p, item.words[0], MAX_WORD);
    } else if (kind == VECTORS) {
        uint64_t length = MIN(item.words[1], *bytes_left);
        add_bytes(p, item.words[0], length);
        *bytes_left -= length;
    } else {
        line_add(p.line, "{fd=%d, events=", item.poll.fd);
        add_constant(p.line, POLL_EVENTS, (uint16_t)item.poll.events);
        line_add(p.line, "}");
    }
    return true;
}

static void add_list(struct printer p, enum kind kind, uint64_t address, uint64_t count,
                     uint64_t bytes_left) {
    line_add(p.line, "[");
    for (size_t i = 0; i < count; i++) {
        line_add(p.line, "%s", i ? ", " : "");
        if (i == MAX_ITEMS || !add_item(p, kind, address, i, &bytes_left)) {
            line_add(p.line, "...");
            break;
        }
    }
    line_add(p.line, "]");
}

// Signals -----------------------------------------------------------------------------------------

static void add_signal_name(struct line *line, const char *prefix, int number) {
    if (number < 1 || number > LAST_SIGNAL)
        line_add(line, "%d", number);
    else if (number < FIRST_REAL_TIME_SIGNAL)
        line_add(line, "%s%s", prefix, sigabbrev_np(number));
    else
        line_add(line, "%sRT_%d", prefix, number - FIRST_REAL_TIME_SIGNAL);
}

void add_signal(struct line *line, int number) {
    add_signal_name(line, "SIG", number);
}

static void add_signal_set(struct line *line, uint64_t set) {
    bool is_most = __builtin_popcountll(set) > LAST_SIGNAL / 2;
    line_add(line, "%s[", is_most ? "~" : "");
    for (uint64_t left = is_most ? ~set : set; left;) {
        add_signal_name(line, "", __builtin_ctzll(left) + 1);
        left &= left - 1;
        line_add(line, "%s", left ? " " : "");
    }
    line_add(line, "]");
}

void add_wait_status(struct line *line, int status) {
    if (WIFEXITED(status)) {
        line_add(line, "exited with %d", WEXITSTATUS(status));
    } else if (WIFCONTINUED(status)) {
        line_add(line, "continued");
    } else {
        line_add(line, "%s by ", WIFSTOPPED(status) ? "stopped" : "killed");
        add_signal(line, WIFSTOPPED(status) ? WSTOPSIG(status) : WTERMSIG(status));
    }
}

// Structures --------------------------------------------------------------------------------------

struct action {
    uint64_t handler, flags, restorer, mask;
};

static void add_action(struct line *line, const struct action *action) {
    if (action->handler <= 1)
        line_add(line, "{sa_handler=%s", action->handler ? "SIG_IGN" : "SIG_DFL");
    else
        line_add(line, "{sa_handler=%#" PRIx64, action->handler);
    line_add(line, ", sa_mask=");
    add_signal_set(line, action->mask);
    line_add(line, ", sa_flags=");
    add_constant(line, HANDLER_FLAGS, action->flags);
    line_add(line, "}");
}

// An address is spelled as --listen and --connect take it.
static void add_socket_address(struct printer p, uint64_t address, sa_family_t family) {
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
    char text[INET6_ADDRSTRLEN];
    line_add(p.line, "{");
    if (family == AF_INET && copy(p, &v4, address, sizeof v4))
        line_add(p.line, "%s:%u", inet_ntop(family, &v4.sin_addr, text, sizeof text),
                 ntohs(v4.sin_port));
    else if (family == AF_INET6 && copy(p, &v6, address, sizeof v6))
        line_add(p.line, "[%s]:%u", inet_ntop(family, &v6.sin6_addr, text, sizeof text),
                 ntohs(v6.sin6_port));
    else
        add_constant(p.line, FAMILY, family);
    line_add(p.line, "}");
}

static void add_structure(struct printer p, enum kind kind, uint64_t address) {
    union {
        struct action action;
        int numbers[2];
        uint64_t set;
        sa_family_t family;
        struct stat file;
        struct timespec time;
    } it;
    if (kind == ACTION && copy(p, &it, address, sizeof it.action)) {
        add_action(p.line, &it.action);
    } else if (kind == DESCRIPTOR_PAIR && copy(p, &it, address, sizeof it.numbers)) {
        line_add(p.line, "[%d, %d]", it.numbers[0], it.numbers[1]);
    } else if (kind == SIGNAL_SET && copy(p, &it, address, sizeof it.set)) {
        add_signal_set(p.line, it.set);
    } else if (kind == SOCKET_ADDRESS && copy(p, &it, address, sizeof it.family)) {
        add_socket_address(p, address, it.family);
    } else if (kind == STAT && copy(p, &it, address, sizeof it.file)) {
        line_add(p.line, "{st_mode=");
        add_constant(p.line, FILE_TYPE, it.file.st_mode & S_IFMT);
        line_add(p.line, "|%#o, st_size=%ld}", it.file.st_mode & ~S_IFMT, it.file.st_size);
    } else if (kind == TIME && copy(p, &it, address, sizeof it.time)) {
        line_add(p.line, "{tv_sec=%ld, tv_nsec=%ld}", it.time.tv_sec, it.time.tv_nsec);
    } else if (kind == WAIT_STATUS && p.event->result && copy(p, &it, address, sizeof(int))) {
        line_add(p.line, "[");
        add_wait_status(p.line, it.numbers[0]);
        line_add(p.line, "]");
    } else {
        add_pointer(p.line, address);
    }
}

// Arguments ---------------------------------------------------------------------------------------

static void add_number(struct line *line, enum kind kind, uint64_t value) {
    if (kind == DIRECTORY && (int)value == AT_FDCWD)
        line_add(line, "AT_FDCWD");
    else if (kind == INT || kind == DIRECTORY)
        line_add(line, "%d", (int)value);
    else if (kind == LONG)
        line_add(line, "%" PRId64, (int64_t)value);
    else if (kind == SIZE)
        line_add(line, "%" PRIu64, value);
    else if (kind == HEX)
        line_add(line, "%#" PRIx64, value);
    else if (kind == POINTER)
        add_pointer(line, value);
    else if (kind == MODE)
        line_add(line, "%#o", (unsigned)value);
    else if (kind == SIGNAL)
        add_signal(line, (int)value);
    else
        add_constant(line, kind, value);
}

void add_argument(struct line *line, const lfi_event *event, size_t index, unsigned kind) {
    struct printer p = {line, event};
    size_t count = sizeof event->arguments / sizeof *event->arguments;
    uint64_t value = event->arguments[index];
    uint64_t next = index + 1 < count ? event->arguments[index + 1] : 0;
    bool is_output = kind & OUT;
    uint64_t filled = is_output ? (uint64_t)event->result : UINT64_MAX;
    kind &= ~OUT;
    if (kind < FIRST_POINTER_KIND)
        add_number(line, kind, value);
    else if (!value || (is_output && event->result < 0))
        add_pointer(line, value);
    else if (kind == BYTES)
        add_bytes(p, value, MIN(next, filled));
    else if (kind == PATH)
        add_string(p, value, MAX_PATH);
    else if (kind == ARGUMENTS)
        add_list(p, kind, value, count_strings(p, value, MAX_ITEMS + 1), 0);
    else if (kind == VECTORS || kind == POLL_LIST)
        add_list(p, kind, value, next, filled);
    else if (kind == ENVIRONMENT) // it may hold secrets
        line_add(line, "%#" PRIx64 " /* %zu vars */", value,
                 count_strings(p, value, MAX_VARIABLES));
    else
        add_structure(p, kind, value);
}
