#!/usr/bin/env bash
# Between two branches an address register may hold data, and a signal must leave that whole.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/../unix.inc"
# shellcheck source=tests/runtime/arm64/link.inc
source "$here/arm64/link.inc"

# The handler counts in the thread pointer.
link holder <<'END'
    adr x0, handler; mov x1, #0x4000000; adr x2, restorer
    stp x0, x1, [sp, #-32]!; stp x2, xzr, [sp, #16]
    mov w0, #14; mov w1, wsp; mov x2, #0; mov x3, #8; runtime_call 134  // rt_sigaction
    mov x0, #2000; stp xzr, x0, [sp]; stp xzr, x0, [sp, #16]
    mov x0, #0; runtime_call 103                                        // setitimer
1:  mov x13, #-1; mov x18, #-1; mov x30, #-1
    .rept 20; nop; .endr
    and x0, x13, x18; and x0, x0, x30
    .irp n, 13, 18, 30; add x\n, BASE, wzr, uxtw; .endr
    cmn x0, #1; cset w0, ne; b.ne 2f
    ldr x1, [THREAD, #8]; cmp x1, #20; b.lo 1b
2:  runtime_call EXIT_GROUP
handler:
    ldr x0, [THREAD, #8]; add x0, x0, #1; str x0, [THREAD, #8]; ret
restorer:
    runtime_call 139
END
expect_status 0 "${interruptible_lfi_run[@]}" holder
