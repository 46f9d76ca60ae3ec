// The ways into and out of a guest.
//
//   enter_guest    host  -> guest   starts a worker or a library, and scrubs every register
//   arch_call      host  -> guest   calls a library, and scrubs what its text can read
//   call_entry     guest -> host    a Linux call: saves the registers, and resumes a task
//   interrupt_entry                 the same, after a signal handler has saved the general ones
//   library_entry  guest -> host    also a host function, or the return from either entry
//   leave_guest    guest -> host    ends either entry early
//
// Nothing here touches the guest's stack: it may be unmapped, or misaligned.
//
// No accepted instruction reads SVE or SME state, and loading a vector register clears the SVE
// bits above it anyway. tpidr_el0 stays the host's, since the guest cannot name it.
#include <sys/syscall.h>

#include "assembly.inc"
#include "cpu.h"
#include "library_abi.h"

#define PASTE(prefix, number) prefix##number
#define X(number) PASTE(x, number)
#define REGISTER(number) (CPU_REGISTERS + 8 * (number))

// The frame that an entry leaves on the host's stack.
#define FRAME_GENERAL 0   // x29, x30, then x19-x28
#define FRAME_VECTORS 96  // d8-d15
#define FRAME_MODES 160   // the host's FPCR and FPSR
#define FRAME_CALL 176    // during a host function, the guest's FPCR and FPSR
#define FRAME_CPU 192     // the cpu, and the classes that the guest can touch
#define FRAME_SWITCHED 208 // the classes that the entry switched
#define FRAME_RESULT 216 // of a host function, and then its arguments
#define FRAME_ARGUMENTS 224
#define FRAME_SIZE 288

// Applies \move, which is ldp or stp, to pairs of registers of one \kind, from \at(\base) upwards.
.macro pairs move, kind, size, base, at, first, second, rest:vararg
    \move \kind\first, \kind\second, [\base, #(\at)]
    .ifnb \rest
    pairs \move, \kind, \size, \base, \at+2*\size, \rest
    .endif
.endm

.macro host_registers move
    pairs \move, x, 8, sp, FRAME_GENERAL, 29,30,19,20,21,22,23,24,25,26,27,28
    pairs \move, d, 8, sp, FRAME_VECTORS, 8,9,10,11,12,13,14,15
.endm

// The guest's x1-x18, which C code may change.
.macro caller_saved move, cpu
    pairs \move, x, 8, \cpu, REGISTER(1), 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
.endm

// Its x19-x30. C code keeps all but the last, but another task may be the next to resume.
.macro callee_saved move, cpu
    pairs \move, x, 8, \cpu, REGISTER(19), 19,20,21,22,23,24,25,26,27,28,29,30
.endm

// All of them: C code keeps only the low halves of v8-v15.
.macro vectors move, cpu
    pairs \move, q, 16, \cpu, CPU_VECTORS, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    pairs \move, q, 16, \cpu, CPU_VECTORS+256, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
.endm

// Writing FPCR or FPSR can drain the pipeline, and is seldom needed. Changes the flags.
.macro update name, current, wanted
    cmp \current, \wanted
    b.eq 9f
    msr \name, \wanted
9:
.endm

// x0 is the cpu. Leaves its state classes in x9.
.macro push_frame
    sub sp, sp, #FRAME_SIZE
    host_registers stp
    ldr x9, [x0, #CPU_STATE]
    stp x0, x9, [sp, #FRAME_CPU]
    mov x10, sp
    str x10, [x0, #CPU_HOST_STACK]
.endm

.macro save_modes at, base=sp
    mrs x10, fpcr
    mrs x11, fpsr
    stp x10, x11, [\base, #\at]
.endm

.macro load_modes at, base=sp
    ldp x10, x11, [\base, #\at]
    mrs x16, fpcr
    mrs x17, fpsr
    update fpcr, x16, x10
    update fpsr, x17, x11
.endm

// Any guest's arithmetic raises flags in FPSR, but few can change FPCR. Both of these take the
// classes that the entry switched in x9. The first leaves FPSR in x11.
.macro save_host_modes
    tbz x9, #STATE_MODES_BIT, 8f
    mrs x10, fpcr
    str x10, [sp, #FRAME_MODES]
8:  mrs x11, fpsr
    str x11, [sp, #FRAME_MODES + 8]
.endm

.macro load_host_modes
    ldp x10, x11, [sp, #FRAME_MODES]
    tbz x9, #STATE_MODES_BIT, 8f
    mrs x16, fpcr
    update fpcr, x16, x10
8:  mrs x17, fpsr
    update fpsr, x17, x11
.endm

// Clobbers x10.
.macro load_local load, register, name
    mrs x10, tpidr_el0
    adrp x\register, :gottprel:\name
    ldr x\register, [x\register, #:gottprel_lo12:\name]
    .ifc \load, ldrb
    ldrb w\register, [x10, x\register]
    .else
    ldr x\register, [x10, x\register]
    .endif
.endm

.macro clear numbers:vararg
    .irp n, \numbers
    mov x\n, xzr
    .endr
.endm

.macro clear_vectors first, rest:vararg
    movi v\first\().2d, #0
    .ifnb \rest
    clear_vectors \rest
    .endif
.endm

#define HIGH_VECTORS 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31

// x9-x18 and the flags, as a library finds them, but for x16. THREAD holds the cpu.
.macro set_scratch_registers
    clear 9,10,11,17
    ldr X(BASE), [X(THREAD), #CPU_BASE]
    add X(BASE8), X(BASE), #8
    .irp n, ADDRESS_REGISTERS
    mov x\n, X(BASE)
    .endr
    cmp xzr, xzr
    clrex
.endm

    .text

// arch.h has the prototype.
function arch_call
    push_frame
    str x9, [sp, #FRAME_SWITCHED]
    save_host_modes
    tbz x9, #STATE_MODES_BIT, 1f
    update fpsr, x11, xzr
1:  clear_vectors 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    clear_vectors HIGH_VECTORS
    cbz x4, 1f
    pairs ldp, d, 8, x4, 0, 0,1,2,3,4,5,6,7
1:  mov X(THREAD), x0
    mov x16, x1
    mov x9, x2
    mov x10, x3
    ldr x11, [x0, #CPU_BASE]
    add sp, x11, w5, uxtw
    clear 0,1,2,3,4,5,6,7,8,19,20,21,22,23,24,25,26,27,28,29
    .irp n, 0,1,2,3,4,5,6,7
    cmp x10, #\n
    b.eq 1f
    ldr x\n, [x9, #8 * \n]
    .endr
1:  set_scratch_registers
    ldr x30, [X(THREAD), #CPU_CALL_STUB]
    br x30

// A library's `blr x30` leads here in place of call_entry. A Linux call keeps its flags.
function library_entry
    bti c
    tbnz X(CALL_NUMBER), #17, .Lhost_function
    tbz X(CALL_NUMBER), #16, call_entry
    cmp X(CALL_NUMBER), #CALL_RETURN
    b.ne call_entry
    mov x9, sp
    str x9, [X(THREAD), #REGISTER(SP)]
    str d0, [X(THREAD), #CPU_FLOAT_RESULT]
    ldr x9, [X(THREAD), #CPU_HOST_STACK]
    mov sp, x9
    mov x1, #1
    // Takes that `blr` off the stack of predicted returns, or each of the host's would miss.
    adr x30, .Lleave
    ret

// The guest's x19-x29 and d8-d15 stay where they are, since the host function keeps them.
.Lhost_function:
    sub X(CALL_NUMBER), X(CALL_NUMBER), #CALL_HOST_FUNCTION
    str x9, [X(THREAD), #REGISTER(9)]
    ldr x9, [X(THREAD), #SANDBOX_FUNCTION_COUNT]
    cmp X(CALL_NUMBER), x9
    b.hs .Lunknown_function
    mov x9, sp
    stp x9, x30, [X(THREAD), #REGISTER(SP)] // and CPU_PC
    ldr x9, [X(THREAD), #CPU_HOST_STACK]
    mov sp, x9
    pairs stp, x, 8, sp, FRAME_ARGUMENTS, 0,1,2,3,4,5,6,7
    str xzr, [sp, #FRAME_RESULT]
    ldr x9, [sp, #FRAME_SWITCHED]
    tbz x9, #STATE_MODES_BIT, 1f
    save_modes FRAME_CALL
1:  load_host_modes
    mov x0, X(THREAD)
    add x1, sp, #FRAME_ARGUMENTS
    add x2, sp, #FRAME_RESULT
    ldr x3, [x0, #SANDBOX_FUNCTIONS]
    add x3, x3, X(CALL_NUMBER), lsl #HOST_FUNCTION_SIZE_SHIFT
    ldr x9, [x3, #HOST_FUNCTION_SIGNATURE]
    cmp x9, #8
    b.hi .Lgather
    ldp x9, x3, [x3] // and HOST_FUNCTION_DATA
    blr x9
.Lcalled:
    ldr x9, [sp, #FRAME_SWITCHED]
    save_host_modes
    mov x1, x0
    mov x2, sp
    load_local ldr, 0, running
    cbz x0, .Lreview // the host may have switched coroutines
    ldr x10, [x0, #CPU_HOST_STACK]
    cmp x10, x2
    b.ne .Lreview
    ldrh w9, [x0, #SANDBOX_ENDING]
    orr x9, x9, x1
    cbnz x9, .Lreview
.Lreviewed:
    ldr x9, [sp, #FRAME_SWITCHED]
    tbz x9, #STATE_MODES_BIT, 1f
    load_modes FRAME_CALL
1:  ldr X(THREAD), [sp, #FRAME_CPU]
    ldr x0, [sp, #FRAME_RESULT]
    fmov d0, x0
    clear_vectors 1,2,3,4,5,6,7
    clear_vectors HIGH_VECTORS
    .irp n, 8,9,10,11,12,13,14,15 // their upper halves
    fmov d\n, d\n
    .endr
    ldp x9, x30, [X(THREAD), #REGISTER(SP)]
    mov sp, x9
    clear 1,2,3,4,5,6,7,8,16
    set_scratch_registers
    add x30, X(BASE), w30, uxtw
    ret

.Lgather:
    bl gather_and_call
    b .Lcalled

.Lreview:
    bl review_host_function
    tbnz w0, #0, .Lreviewed
    ldr x0, [sp, #FRAME_CPU]
    ldr x30, [x0, #REGISTER(LR)]
    callee_saved stp, x0 // for the backtrace
    b leave_guest

.Lunknown_function:
    add X(CALL_NUMBER), X(CALL_NUMBER), #CALL_HOST_FUNCTION
    ldr x9, [X(THREAD), #REGISTER(9)]
    b call_entry

// struct departure enter_guest(struct cpu *cpu)
// This happens once a run, so it covers every class of state.
function enter_guest
    push_frame
    save_modes FRAME_MODES
    msr fpcr, xzr // as a task that cannot set it expects
    mov x5, #-1
    str x5, [sp, #FRAME_SWITCHED]
    b .Lresume_task

// The host's stack is in place.
function interrupt_entry
    load_local ldr, 0, running
    mov w1, wzr
    b .Lsave_vectors

// A kick came as the task was resuming. Its record is still whole.
function turn_back
    load_local ldr, 0, running
    ldr x1, [x0, #CPU_HOST_STACK]
    mov sp, x1
    msr fpcr, xzr
    mov w1, wzr
    b .Lserve

// The guest's `blr x30` leads here.
function call_entry
    bti c
    str x0, [X(THREAD), #REGISTER(0)]
    caller_saved stp, X(THREAD)
    callee_saved stp, X(THREAD)
    mov x0, X(THREAD)
    mov x1, sp
    stp x1, x30, [x0, #REGISTER(SP)] // and CPU_PC
    mrs x1, nzcv
    str x1, [x0, #CPU_FLAGS]
    strb wzr, [x0, #CPU_RESUMES_FULLY]
    ldr x1, [x0, #CPU_HOST_STACK]
    mov sp, x1
    mov w1, #1

// x0 is the cpu, and w1 whether it made a call.
.Lsave_vectors:
    ldr x5, [x0, #CPU_STATE]
    tbz x5, #STATE_VECTOR_BIT, 1f
    vectors stp, x0
1:  tbz x5, #STATE_MODES_BIT, .Lserve
    save_modes CPU_MODES, x0
    update fpcr, x10, xzr
.Lserve:
    bl serve
    cbz x0, leave_guest

.Lresume_task:
    ldrb w19, [x0, #CPU_RESUMES_FULLY]
    cbz w19, resumption_start
    sub sp, sp, #KERNEL_FRAME_SIZE
    mov x1, sp
    bl build_kernel_frame
    .globl resumption_start, resumption_end
    .hidden resumption_start, resumption_end
// From here a kick turns the thread back, so none of this may change the record.
resumption_start:
    load_local ldrb, 1, is_kicked
    cbnz w1, turn_back
    cbnz w19, 2f
    ldr x5, [x0, #CPU_STATE]
    tbz x5, #STATE_MODES_BIT, 1f
    load_modes CPU_MODES, x0
1:  tbz x5, #STATE_VECTOR_BIT, 1f
    vectors ldp, x0
1:  ldr x1, [x0, #CPU_FLAGS]
    msr nzcv, x1
    ldr x1, [x0, #REGISTER(SP)]
    mov sp, x1
    callee_saved ldp, x0
    caller_saved ldp, x0
    ldr x0, [x0, #REGISTER(0)]
    clrex // or a store-exclusive of the guest's could pair with a load of the host's
    add x30, X(BASE), w30, uxtw
    ret
// Any branch needs a register, and only the kernel can set them all and the pc.
2:  mov x8, #SYS_rt_sigreturn
    svc #0
resumption_end:
    udf #0

// Also reached from a signal handler, with the host's stack and any values in the other registers.
function leave_guest
    mov x1, xzr
.Lleave:
    ldr x9, [sp, #FRAME_SWITCHED]
    load_host_modes
    host_registers ldp
    add sp, sp, #FRAME_SIZE
    ret

// bool arch_copy(void *destination, const void *source, size_t size)
// Any instruction before copy_failed may fault.
function arch_copy
    .cfi_startproc
    b 2f
1:  ldp x3, x4, [x1], #16
    stp x3, x4, [x0], #16
2:  subs x2, x2, #16
    b.hs 1b
    tbz x2, #3, 3f
    ldr x3, [x1], #8
    str x3, [x0], #8
3:  tbz x2, #2, 6f
    ldr w3, [x1], #4
    str w3, [x0], #4
6:  ands x2, x2, #3
    b.eq 5f
4:  ldrb w3, [x1], #1
    strb w3, [x0], #1
    subs x2, x2, #1
    b.ne 4b
5:  mov w0, #1
    ret
    .globl copy_failed
    .hidden copy_failed
copy_failed:
    mov w0, #0
    ret
    .cfi_endproc

// arch.h has the prototype.
function arch_system_call
    .cfi_startproc
    mov x9, x0
    mov x10, x1
    pairs ldp, x, 8, x10, 0, 8,0,1,2,3,4
    ldr x5, [x10, #48]
    ldrb w9, [x9]
    cbnz w9, system_call_not_begun
    svc #0
    .globl system_call_made, system_call_not_begun
    .hidden system_call_made, system_call_not_begun
system_call_made:
    ret
system_call_not_begun:
    mov x0, #NOT_BEGUN
    ret
    .cfi_endproc

    .section .tbss, "awT", @nobits
    .p2align 3
    thread_variables

    .section .note.GNU-stack, "", @progbits
