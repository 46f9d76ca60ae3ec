#ifndef CALLS_HOST_H
#define CALLS_HOST_H

#include "../../../runtime/hosts/host.h"
#include "../harness.h"
#include "protocol.h"

// world.c: the files and listeners around the guest.

// Returns the guest's environment.
const char *const *world_set_up(lfi_sandbox *sandbox);
// Checks that nothing forbidden has been touched, and puts the rest back as it began.
void world_check_and_renew(void);
// Gives the host's lowest free descriptors to a secret file, for a stale number to find.
void world_take_free_descriptors(void);
void exchange_contents(const char *first, const char *second);

// host.c

// Called at each point, on whichever thread comes to it.
void reach_point(bool is_unlocked);
bool is_victim(void);
void rival_can_go_no_further(void);
void task_is_ending(const void *task);

// points.c

// On x86-64, has `action` run after each instruction of this thread's, until it is given NULL.
void after_each_instruction(void (*action)(void));
#if defined(__x86_64__) && !__has_feature(address_sanitizer) && !__has_feature(thread_sanitizer)
enum { CAN_STEP = true };
#else
enum { CAN_STEP = false };
#endif

#endif
