// What an argument of a call can be.
#ifndef LFI_RUN_TRACE_KINDS_H
#define LFI_RUN_TRACE_KINDS_H

enum kind {
    NONE,

    // Numbers
    INT,
    LONG,
    SIZE,
    HEX,
    POINTER,
    MODE,
    DIRECTORY, // a descriptor, or AT_FDCWD
    SIGNAL,

    // Flags and commands, which constants.c names
    ACCESS_MODE,
    ADVICE,
    AT_FLAGS,
    CLOCK,
    CLONE_FLAGS,
    DESCRIPTOR_FLAGS,
    EPOLL_COMMAND,
    FAMILY,
    FCNTL_COMMAND,
    FILE_TYPE,
    FUTEX_COMMAND,
    HANDLER_FLAGS,
    IOCTL_COMMAND,
    LOCK_COMMAND,
    MAP_FLAGS,
    MASK_COMMAND,
    MESSAGE_FLAGS,
    OPEN_FLAGS,
    POLL_EVENTS,
    PROTECTION,
    REMAP_FLAGS,
    RESOURCE,
    SOCKET_TYPE,
    WAIT_FLAGS,
    WHENCE,

    // Pointers to what is worth showing
    ACTION,
    ARGUMENTS,
    BYTES, // the next argument counts these, or if the call fills them in, its result
    DESCRIPTOR_PAIR,
    ENVIRONMENT,
    PATH,
    POLL_LIST, // the next argument counts these
    SIGNAL_SET,
    SOCKET_ADDRESS,
    STAT,
    TIME,
    VECTORS, // the next argument counts these
    WAIT_STATUS,
};

enum {
    FIRST_POINTER_KIND = ACTION,
    // Added to a pointer's kind if the call fills it in. It is then shown when the call returns.
    OUT = 0x80,
};

#endif
