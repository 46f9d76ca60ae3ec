// A tenant's function. The host calls `handle` once, in a sandbox made for that request.
#include <ctype.h>
#include <lfi_guest.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Adds to the body of the response.
LFI_IMPORT void respond(const void *bytes, size_t size);

static unsigned long visits, primes;

// This runs once, before the snapshot, so no request pays for it.
__attribute__((constructor)) static void count_primes(void) {
    static char is_composite[1000000];
    for (size_t n = 2; n < sizeof is_composite; n++) {
        if (is_composite[n])
            continue;
        primes++;
        for (size_t multiple = n * n; multiple < sizeof is_composite; multiple += n)
            is_composite[multiple] = 1;
    }
}

static int reply(int status, const char *name, unsigned long number) {
    char line[64];
    respond(line, (size_t)snprintf(line, sizeof line, "%s: %lu\n", name, number));
    return status;
}

// What the host must survive.
// NOLINTBEGIN(clang-analyzer-*)
static int misbehave(const char *how) {
    static char *volatile block;
    unsigned long mebibytes = 0;
    if (strcmp(how, "crash") == 0)
        *block = 1;
    if (strcmp(how, "lie") == 0)
        respond(block, 100);
    if (strcmp(how, "spin") == 0)
        while (1) {
        }
    if (strcmp(how, "flood") == 0)
        while (1)
            reply(200, "more", 0);
    if (strcmp(how, "pipes") == 0) {
        unsigned long pipes = 0;
        for (int ends[2]; pipe(ends) == 0;)
            pipes++;
        return reply(507, "pipes", pipes);
    }
    if (strcmp(how, "hoard") != 0)
        return 404;
    while ((block = malloc(1 << 20)))
        mebibytes++;
    return reply(507, "mebibytes", mebibytes);
}
// NOLINTEND(clang-analyzer-*)

// Returns the status of the response.
int handle(const char *method, const char *target, char *body, size_t size) {
    if (strcmp(target, "/visits") == 0)
        return reply(200, "visits", ++visits);
    if (strcmp(target, "/primes") == 0)
        return reply(200, "primes", primes);
    if (strncmp(target, "/bad/", 5) == 0)
        return misbehave(target + 5);
    if (strcmp(target, "/shout") != 0)
        return 404;
    if (strcmp(method, "POST") != 0)
        return 405;
    for (size_t i = 0; i < size; i++)
        body[i] = (char)toupper((unsigned char)body[i]);
    respond(body, size);
    return 200;
}
