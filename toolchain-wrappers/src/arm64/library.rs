//! The code that makes an ARM64 executable a library.

use crate::target::LibraryCode;

pub const CODE: LibraryCode = LibraryCode {
    start: "
        .cfi_undefined x30
        adrp x0, __lfi_started
        add x0, x0, :lo12:__lfi_started
        ldr x1, [sp]
        add x2, sp, #8
        bl __libc_start_main
        brk #1",
    started: "
        stp x29, x30, [sp, #-16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x29, -16
        .cfi_offset x30, -8
        mov x0, #1
        bl malloc
        bl free
        mov x0, #0
        mov x8, #0x10000
        svc #0
        brk #1",
    call: "
        .cfi_undefined x30
        blr x16
        mov x8, #0x10000
        svc #0
        brk #1",
    host_function: |number| {
        let (high, low) = (number & !0xffff, number & 0xffff);
        format!(
            "
        mov x8, #{high:#x}
        movk x8, #{low}
        svc #0
        ret"
        )
    },
    trap: "brk #1",
    unbuffer_stdout: "
        adrp x0, __stdout_FILE
        add x0, x0, :lo12:__stdout_FILE
        mov x1, #0
        mov x2, #2
        mov x3, #0
        b setvbuf",
    reseed_canary: "
        stp x0, x30, [sp, #-16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x30, -8
        mov x0, sp
        bl __init_ssp
        ldp x0, x30, [sp], #16
        .cfi_def_cfa_offset 0
        .cfi_restore x30
        ret",
    reseed_both: "
        stp x0, x30, [sp, #-16]!
        .cfi_def_cfa_offset 16
        .cfi_offset x30, -8
        bl lfi_reseed
        mov x0, sp
        mov x1, #8
        mov x2, #0
        mov x8, #278
        svc #0
        ldp x0, x30, [sp], #16
        .cfi_def_cfa_offset 0
        .cfi_restore x30
        b __lfi_reseed_canary",
};
