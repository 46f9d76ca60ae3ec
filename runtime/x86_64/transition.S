// The ways into and out of a guest.
//
//   enter_guest    host  -> guest   scrubs every register
//   call_entry     guest -> host    a runtime call: saves what C code may change, and restores it
//   leave_guest    guest -> host    returns from enter_guest, with the host's modes back
//
// Nothing here touches the guest's stack: it may be unmapped, and its red zone is live.
//
// A runtime call leaves the guest's x87 state in place, pending exceptions and all, because nothing
// that serves one runs an x87 or MMX instruction. Nearly every guest has x87 code, in printf.
#include "assembly.inc"
#include "cpu.h"

#define REGISTER(number) (8 * (number))

// The frame that enter_guest leaves on the host's stack, below the callee-saved registers.
#define FRAME_X87_ENVIRONMENT 0
#define FRAME_MXCSR 28
#define FRAME_SIZE 32

// Clobbers only \register, and no flag.
.macro load_cpu register
    movq thread_block@gottpoff(%rip), \register
    movq %fs:THREAD_BLOCK_CPU(\register), \register
.endm

// Applies \action to every general register but %rcx, %rsp and %r11.
.macro each_register action
    \action RAX, %rax
    \action RDX, %rdx
    \action RBX, %rbx
    \action RSI, %rsi
    \action RDI, %rdi
    \action RBP, %rbp
    \action R8, %r8
    \action R9, %r9
    \action R10, %r10
    \action R12, %r12
    \action R13, %r13
    \action R14, %r14
    \action R15, %r15
.endm

.macro save_register number, register
    movq \register, REGISTER(\number)(%r11)
.endm

.macro load_register number, register
    movq REGISTER(\number)(%r11), \register
.endm

#define LOW_VECTORS 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
#define HIGH_VECTORS 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
#define MASKS 0,1,2,3,4,5,6,7

// Moves cost a fraction of what xsave and xrstor do.
.macro save move, kind, area, stride, numbers:vararg
    .irp n, \numbers
    \move %\kind\n, \area + \stride * \n(%rbx)
    .endr
.endm

.macro load move, kind, area, stride, numbers:vararg
    .irp n, \numbers
    \move \area + \stride * \n(%rbx), %\kind\n
    .endr
.endm

// \action is save or load.
.macro vectors action, move, kind
    \action \move, \kind, CPU_VECTORS, 64, LOW_VECTORS
.endm

.macro avx512_registers action
    \action vmovaps, zmm, CPU_VECTORS, 64, HIGH_VECTORS
    testl $STATE_WIDE_MASKS, CPU_HOST_STATE(%rbx)
    jz 8f
    \action kmovq, k, CPU_MASKS, 8, MASKS
    jmp 9f
8:  \action kmovw, k, CPU_MASKS, 8, MASKS
9:
.endm

    .text

// void enter_guest(struct cpu *cpu)
function enter_guest
    .irp register, %rbp, %rbx, %r12, %r13, %r14, %r15
    pushq \register
    .endr
    subq $FRAME_SIZE, %rsp
    fnstenv FRAME_X87_ENVIRONMENT(%rsp)
    stmxcsr FRAME_MXCSR(%rsp)
    movq %rsp, CPU_HOST_STACK(%rdi)
    movq %rdi, %rbx

    // This happens once a run, so it covers all that the processor has, whatever the module uses.
    fxrstor64 initial_state(%rip) // x87 and MMX registers, %xmm0-15, MXCSR
    fninit                        // the x87 pointers, which AMD's fxrstor may leave alone
    testl $STATE_AVX, CPU_HOST_STATE(%rbx)
    jz 1f
    vzeroupper
    testl $STATE_AVX512, CPU_HOST_STATE(%rbx)
    jz 1f
    movl $XSAVE_AVX512, %eax
    xorl %edx, %edx
    xrstor64 initial_state(%rip)
1:  movq %rbx, %r11
    // iretq needs no register for the target, and sets the flags and the stack pointer too.
    movl %ss, %eax
    pushq %rax
    pushq REGISTER(RSP)(%r11)
    pushq $0
    movl %cs, %eax
    pushq %rax
    pushq CPU_PC(%r11)
    each_register load_register
    xorl %ecx, %ecx
    xorl %r11d, %r11d
    iretq

// The guest jumps here with its resume offset in %ecx. %r11 is free.
function call_entry
function debugged_call_entry
    load_cpu %r11
    movq %rsp, REGISTER(RSP)(%r11)
    movq CPU_HOST_STACK(%r11), %rsp
    pushfq
    cld
    each_register save_register
    movq %rcx, REGISTER(RCX)(%r11)
    movq %r11, %rbx

    // %ebp holds the state classes across the call.
    movl CPU_STATE(%rbx), %ebp
    testl $STATE_AVX | STATE_AVX512, %ebp
    jnz .Lsave_wide
    vectors save, movaps, xmm
.Lsaved:
    testl $STATE_MXCSR, %ebp
    jz 1f
    stmxcsr CPU_MXCSR(%rbx)
    ldmxcsr 8 + FRAME_MXCSR(%rsp)

1:  movq %rbx, %rdi
    call serve_call
    testb %al, %al
    jz leave_guest

    testl $STATE_AVX | STATE_AVX512, %ebp
    jnz .Lload_wide
    vectors load, movaps, xmm
.Lloaded:
    testl $STATE_MXCSR, %ebp
    jz 1f
    ldmxcsr CPU_MXCSR(%rbx)
1:  movq %rbx, %r11
    each_register load_register
    movq CPU_PC(%r11), %rcx
    popfq
    movq REGISTER(RSP)(%r11), %rsp
    movl $0, %r11d
    jmp *%rcx

// Loading whole %ymm or %zmm registers would slow the guest's SSE code until its next vzeroupper.
// So saving notes whether anything above the %xmm registers is not zero.
.Lsave_wide:
    testl $STATE_AVX512, %ebp
    jnz 1f
    vectors save, vmovaps, ymm
    .irp n, LOW_VECTORS
    vorps %ymm\n, %ymm0, %ymm0
    .endr
    vextractf128 $1, %ymm0, %xmm0
    vptest %xmm0, %xmm0
    jmp 2f
1:  vectors save, vmovaps, zmm
    avx512_registers save
    .irp n, LOW_VECTORS
    vporq %zmm\n, %zmm0, %zmm0
    .endr
    vptestmq %zmm0, %zmm0, %k0
    kmovw %k0, %eax
    testb $~3, %al
2:  setnz CPU_UPPERS_IN_USE(%rbx)
    vzeroupper
    jmp .Lsaved

.Lload_wide:
    testl $STATE_AVX512, %ebp
    jz 1f
    avx512_registers load
1:  cmpb $0, CPU_UPPERS_IN_USE(%rbx)
    jne 2f
    vzeroupper
    vectors load, vmovaps, xmm
    jmp .Lloaded
2:  testl $STATE_AVX512, %ebp
    jnz 3f
    vectors load, vmovaps, ymm
    jmp .Lloaded
3:  vectors load, vmovaps, zmm
    jmp .Lloaded

// Reached from call_entry or from a signal handler, with any values in the registers.
function leave_guest
    load_cpu %rbx
    movq CPU_HOST_STACK(%rbx), %rsp
    cld
    fninit // drops a pending x87 exception, which fldenv would deliver
    fldenv FRAME_X87_ENVIRONMENT(%rsp)
    ldmxcsr FRAME_MXCSR(%rsp)
    testl $STATE_AVX, CPU_HOST_STATE(%rbx)
    jz 1f
    vzeroupper
1:  addq $FRAME_SIZE, %rsp
    .irp register, %r15, %r14, %r13, %r12, %rbx, %rbp
    popq \register
    .endr
    ret

// bool arch_copy(void *destination, const void *source, size_t size)
function arch_copy
    .cfi_startproc
    movq %rdx, %rcx
    .globl copy_may_fault, copy_failed
    .hidden copy_may_fault, copy_failed
copy_may_fault:
    rep movsb
    movl $1, %eax
    ret
copy_failed:
    xorl %eax, %eax
    ret
    .cfi_endproc

// An XSAVE area whose header marks every component as being in its initial state.
    .section .rodata
    .p2align 6
initial_state:
    .short 0x037f // x87 control word
    .zero 22
    .long 0x1f80 // MXCSR
    .zero XSAVE_AREA_SIZE - 28

    .section .note.GNU-stack, "", @progbits
