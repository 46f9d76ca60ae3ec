//! The code that makes an x86-64 executable a library.

use crate::target::LibraryCode;

pub const CODE: LibraryCode = LibraryCode {
    start: "
        .cfi_undefined %rip
        movl $__lfi_started, %edi
        movl (%rsp), %esi
        leaq 8(%rsp), %rdx
        andq $-16, %rsp
        call __libc_start_main
        ud2",
    started: "
        pushq %rax
        .cfi_adjust_cfa_offset 8
        movl $1, %edi
        call malloc
        movq %rax, %rdi
        call free
        xorl %edi, %edi
        movl $0x10000, %eax
        syscall
        ud2",
    call: "
        .cfi_undefined %rip
        call *%r11
        movq %rax, %rdi
        movl $0x10000, %eax
        syscall
        ud2",
    host_function: |number| {
        format!(
            "
        movq %rcx, %r10
        movl ${number:#x}, %eax
        syscall
        ret"
        )
    },
    trap: "ud2",
    unbuffer_stdout: "
        leaq __stdout_FILE(%rip), %rdi
        xorl %esi, %esi
        movl $2, %edx
        xorl %ecx, %ecx
        jmp setvbuf",
    reseed_canary: "
        pushq %rdi
        .cfi_adjust_cfa_offset 8
        movq %rsp, %rdi
        call __init_ssp
        popq %rax
        .cfi_adjust_cfa_offset -8
        ret",
    reseed_both: "
        pushq %rdi
        .cfi_adjust_cfa_offset 8
        call lfi_reseed
        movq %rsp, %rdi
        movl $8, %esi
        xorl %edx, %edx
        movl $318, %eax
        syscall
        popq %rdi
        .cfi_adjust_cfa_offset -8
        jmp __lfi_reseed_canary",
};
