// The slots of a program's processes. A dead process's is kept as it was, pages and all, for the
// next of the same program. It never passes to another sandbox. All of this needs the lock.
#ifndef LFI_SLOTS_H
#define LFI_SLOTS_H

#include "process/system.h"

// These make one with no users, and return 0 or a negated errno.

// With the program as it starts.
int slots_take_fresh(struct task *task, lfi_module *module, struct address_space **result);
// As the task's own is now. Its other tasks must stand still. This lets go of the lock.
int slots_take_copy(struct task *task, struct address_space **result);

// For a user that has left it. This may let go of the lock.
void slots_release(struct worker *worker, struct address_space *memory);
// For one that has had none. It keeps the lock.
void slots_discard(struct address_space *memory);

// Gives back to the budget all that is kept only in case it is wanted. Returns whether there was
// any.
bool slots_shed(struct system *system);

#endif
