// What guest.c and its host agree on.
#ifndef GUEST_H
#define GUEST_H

#include <errno.h>
#include <stdbool.h>

// In a network namespace of the test's own. The guest listens there, and connects to itself.
#define ADDRESS "127.0.0.1:8001"
enum { PORT = 8001 };

enum { STATUS_OF_SHORTAGE = 75 };

static inline bool is_shortage(int error) {
    return error == ENOMEM || error == EAGAIN || error == EMFILE || error == ENFILE ||
           error == ENOLCK || error == ENOSPC || error == EFBIG;
}

#endif
