// A system call with no function around it. The kernel empties the processor's stack of return
// addresses, so each frame that is open across one costs a misprediction.
#ifndef LFI_X86_64_SYSTEM_CALL_H
#define LFI_X86_64_SYSTEM_CALL_H

static inline long system_call(long number, long a, long b, long c, long d) {
    register long fourth __asm__("r10") = d;
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(fourth)
                     : "rcx", "r11", "memory");
    return number;
}

#endif
