#ifndef AUDIT_DESCRIPTORS_H
#define AUDIT_DESCRIPTORS_H

#include "../../../runtime/hosts/host.h"
#include "audit.h"

// A leak lasts, unlike a file that one of an emulator's own threads has open for a moment.
static inline void audit_descriptors(int expected) {
    for (int tries = 0; tries < 300; tries++) {
        if (count_descriptors() == expected)
            return;
        usleep(10000);
    }
    for (int number = 0; number < 1024; number++) {
        char path[32], target[256] = "";
        snprintf(path, sizeof path, "/proc/self/fd/%d", number);
        if (readlink(path, target, sizeof target - 1) > 0)
            fprintf(stderr, "%d: %s\n", number, target);
    }
    audit_fail("liblfi has leaked %d descriptors", count_descriptors() - expected);
}

#endif
