// The regular files of files/proc.h. Each holds what was true when it was opened.
#ifndef LFI_PROC_TEXT_H
#define LFI_PROC_TEXT_H

#include "process/process.h"

// Returns the text's size.
typedef size_t proc_writer(struct process *process, char text[MAX_COMMAND_SIZE]);
proc_writer proc_write_arguments, proc_write_name, proc_write_stat, proc_write_status;

// Returns 0 or -ENOMEM.
int proc_text_open(struct task *task, const struct stat *status, proc_writer *write,
                   struct process *process, struct open_file **result);

#endif
