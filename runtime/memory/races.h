// An x86-64 return pushes its checked target and then pops it, which is safe only while nothing
// else can write to the slot (docs/rules-x86_64.md). So before a second task can run in a slot, or
// it has writable shared pages, its text gives way to one that returns by jumps.
#ifndef LFI_RACES_H
#define LFI_RACES_H

#include "memory/address_space.h"

// Sets `is_raced`. If that changes it, no task of the slot may be running the guest's code.
bool races_allow(struct address_space *space, bool is_raced);

// Swaps in an anonymous copy of the text, which perf needs.
bool races_make_text_anonymous(struct address_space *space);

#endif
