#ifndef LFI_FUTEX_H
#define LFI_FUTEX_H

struct task;

// As the running task leaves its memory: frees its robust locks, and tells whoever would join it.
void futexes_release(struct task *task);

#endif
