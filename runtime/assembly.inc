// What each architecture's assembly shares.

// Starts a function that only liblfi can see, unless `scope` is "exported".
.macro function name, scope
    .globl \name
    .ifnc \scope, exported
    .hidden \name
    .endif
    .type \name, @function
    .p2align 4
\name:
.endm

.macro thread_local name, size
    .globl \name
    .hidden \name
    .type \name, @object
    .size \name, \size
\name:
    .zero \size
.endm

// thread.h declares these. They are defined here so that one offset leads to all.
.macro thread_variables
    thread_local running, 8
    thread_local this_thread, 8
    thread_local prepared_thread, 8
    thread_local is_kicked, 1
.endm
