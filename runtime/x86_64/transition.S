// The ways into and out of a guest.
//
//   arch_run       host  -> guest   starts a worker or a library, and scrubs every register
//   arch_call      host  -> guest   calls a library, and scrubs what its text can read
//   lfi_sandbox_call_short          the same, and all around it, for the commonest calls
//   call_entry     guest -> host    a Linux call: saves what C code may change, and resumes a task
//   interrupt_entry                 the same, after a signal handler has saved the general registers
//   library_entry  guest -> host    also a host function, or the return from either entry
//   leave_guest    guest -> host    ends either entry early
//
// Nothing here touches the guest's stack: it may be unmapped, and its red zone is live.
//
// A Linux call leaves the guest's x87 state in place, pending exceptions and all, because nothing
// that serves one runs an x87 or MMX instruction, but for arch_park and arch_set_modes_aside.
#include "assembly.inc"
#include "cpu.h"
#include "library_abi.h"

#define REGISTER(number) (8 * (number))

// The frame that an entry leaves on the host's stack, below the callee-saved registers. It holds
// the host's state of the classes in FRAME_STATE.
#define FRAME_X87 0 // the control word, and if it is switched whole, all the environment
#define FRAME_X87_STATUS 4
#define FRAME_MXCSR 28
#define FRAME_STATE 32
#define FRAME_SCRATCH 36
#define FRAME_SIZE 48

// What lies below that during a host function.
#define CALL_ARGUMENTS 0
#define CALL_RESULT 48
#define CALL_X87_CONTROL 56 // the guest's
#define CALL_MXCSR 60
#define CALL_SIZE 72

// In FRAME_STATE: the entry is not lfi_sandbox_call_short, and so returns a struct departure.
#define NOT_SHORT 0x1000
#define EXCEPTION_FLAGS 0x3f // of MXCSR, and of the x87 status word
#define INITIAL_MXCSR 24

#define LOW_VECTORS 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
#define HIGH_VECTORS 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
#define EIGHT 0,1,2,3,4,5,6,7

// A thread-local variable, given the offset of `running`.
#define LOCAL(name, offset) %fs:(name - running)(offset)

// Clobbers only \register, and no flag.
.macro load_cpu register
    movq running@gottpoff(%rip), \register
    movq %fs:(\register), \register
.endm

.macro push_frame cpu
    .irp register, %rbp, %rbx, %r12, %r13, %r14, %r15
    pushq \register
    .endr
    subq $FRAME_SIZE, %rsp
    movq %rsp, CPU_HOST_STACK(\cpu)
.endm

.macro pop_frame
    addq $FRAME_SIZE, %rsp
    .irp register, %r15, %r14, %r13, %r12, %rbx, %rbp
    popq \register
    .endr
.endm

// The guard of an indirect jump, on the offset in %ecx. Outside the text nothing is executable, so
// there the jump faults. Clobbers %rdx.
.macro guard_rcx cpu
    movl %ecx, %ecx
    movl %ecx, %edx
    subl CPU_TEXT_ADDRESS(\cpu), %edx
    cmpl CPU_TEXT_SIZE(\cpu), %edx
    jae 9f
    movq CPU_MAP(\cpu), %rdx
    movb (%rdx,%rcx), %cl
9:
.endm

.macro set_resume_address cpu
    guard_rcx \cpu
    addq CPU_BASE(\cpu), %rcx
    movq %rcx, CPU_PC(\cpu)
.endm

// Gives the host its state back, if the guest has no rare class. x87 arithmetic cannot see an empty
// register, the status word or the pointers, so emptying the stack is enough. Exception flags that
// the guest raised stay, since switching them would triple the time of a call.
.macro restore_host_state
    emms
    vzeroupper
.endm

.macro clear registers:vararg
    .irp register, \registers
    xorl \register, \register
    .endr
.endm

// Whole registers, on a processor that is not old.
.macro clear_vectors
    .irp n, LOW_VECTORS
    vxorps %xmm\n, %xmm\n, %xmm\n
    .endr
.endm

// Jumps to \otherwise unless %gs still has the slot's base, for which rdgsbase would take a sixth
// of the call. With another base the load reads something other than the secret, or else it faults,
// and arch_signal_recover skips it. Clobbers %rax.
.macro check_gs cpu, label, otherwise
    movq CPU_GS_SECRET_DISTANCE(\cpu), %rax
    .globl \label
    .hidden \label
\label:
    movq %gs:(%rax), %rax
    cmpq gs_secret(%rip), %rax
    jne \otherwise
.endm

.macro jump_to_call_stub
    movl $8, %eax
    clear %ebx, %ebp, %r12d, %r13d, %r14d, %r15d
    jmp *%r10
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

// Clobbers %eax.
.macro load_flags
    movzwl CPU_FLAGS(%r11), %eax
    addb $0x7f, %al
    sahf
.endm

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
    \action kmovq, k, CPU_MASKS, 8, EIGHT
    jmp 9f
8:  \action kmovw, k, CPU_MASKS, 8, EIGHT
9:
.endm

    .section .tbss, "awT", @nobits
    .p2align 4
    thread_local thread_block, THREAD_BLOCK_SIZE
    thread_variables

    .text
    .globl transitions_start, transitions_end
    .hidden transitions_start, transitions_end
transitions_start:

// Both of these take a frame in %rdx, and change no general register.

// Only fldenv can put the host's x87 flags back, and it is slow. But a host seldom has any.
.macro unless_x87_is_switched_whole label
    testb $STATE_X87_RAW, FRAME_STATE(%rdx)
    jnz 9f
    testb $EXCEPTION_FLAGS, FRAME_X87_STATUS(%rdx)
    jz \label
9:
.endm

// Saves the host's state, and leaves the guest its modes and nothing else.
hide_host_state:
    testb $STATE_RARE, FRAME_STATE(%rdx)
    jz 2f
    testb $STATE_X87, FRAME_STATE(%rdx)
    jz 1f
    fnstcw FRAME_X87(%rdx)
    fnstsw FRAME_X87_STATUS(%rdx)
    unless_x87_is_switched_whole 1f
    fnstenv FRAME_X87(%rdx) // this masks every exception
    .irp n, EIGHT
    pxor %mm\n, %mm\n
    .endr
    fninit
    fldcw FRAME_X87(%rdx)
1:  stmxcsr FRAME_MXCSR(%rdx)
    testb $STATE_MXCSR, FRAME_STATE(%rdx)
    jz 1f
    testb $EXCEPTION_FLAGS, FRAME_MXCSR(%rdx)
    jz 1f
    stmxcsr FRAME_SCRATCH(%rdx)
    andl $~EXCEPTION_FLAGS, FRAME_SCRATCH(%rdx)
    ldmxcsr FRAME_SCRATCH(%rdx)
1:  testb $STATE_AVX512, FRAME_STATE(%rdx)
    jz 2f
    .irp n, HIGH_VECTORS
    vpxord %zmm\n, %zmm\n, %zmm\n
    .endr
    .irp n, EIGHT
    kxorw %k\n, %k\n, %k\n
    .endr
2:  testb $STATE_AVX, FRAME_STATE(%rdx)
    jz 1f
    vzeroupper
1:  .irp n, LOW_VECTORS
    xorps %xmm\n, %xmm\n
    .endr
    ret

restore_host_state_slowly:
    cld
    testb $STATE_X87, FRAME_STATE(%rdx)
    jz 1f
    unless_x87_is_switched_whole 2f
    fninit // drops a pending exception, and whatever else fldenv would not replace
    fldenv FRAME_X87(%rdx)
    jmp 1f
2:  fnstsw FRAME_SCRATCH(%rdx)
    testb $EXCEPTION_FLAGS, FRAME_SCRATCH(%rdx)
    jz 3f
    fnclex
3:  emms
    fldcw FRAME_X87(%rdx)
1:  ldmxcsr FRAME_MXCSR(%rdx)
    testb $STATE_AVX, FRAME_STATE(%rdx)
    jz 1f
    vzeroupper
1:  ret

// uint32_t guard_target(const struct cpu *cpu, uint32_t target)
function guard_target
    movl %esi, %ecx
    guard_rcx %rdi
    movl %ecx, %eax
    ret

// arch.h has the prototype.
function arch_call
    push_frame %rdi
    movq %rsi, %r11
    movq %rdx, %rax
    movl %ecx, %ebx
    movl CPU_STATE(%rdi), %edx
    orl $NOT_SHORT, %edx
    movl %edx, FRAME_STATE(%rsp)
    testb $STATE_RARE, %dl
    jnz 4f
    clear_vectors
1:  testq %r8, %r8
    jz 2f
    .irp n, EIGHT
    movq 8 * \n(%r8), %xmm\n
    .endr
2:  movq CPU_CALL_STUB(%rdi), %r10
    movl %r9d, %r9d
    addq CPU_BASE(%rdi), %r9
    movq %r9, %rsp
    clear %edi, %esi, %edx, %ecx, %r8d, %r9d
    .set offset, 0
    .irp register, %rdi, %rsi, %rdx, %rcx, %r8, %r9
    cmpl $offset / 8, %ebx
    je 3f
    movq offset(%rax), \register
    .set offset, offset + 8
    .endr
3:  jump_to_call_stub
4:  movq %rsp, %rdx
    call hide_host_state
    jmp 1b

// This is begin_quick_call and arch_call in one, and library_entry has the rest. In C the same takes
// half as long again. It leaves to them any guest that is not already selected.
    .p2align 6
function lfi_sandbox_call_short, exported
    movq running@gottpoff(%rip), %r11
    movq LOCAL(prepared_thread, %r11), %r10
    testq %r10, %r10
    jz call_short_in_general
    cmpq $0, LOCAL(running, %r11)
    jne call_short_in_general
    movq %r8, THREAD_CLAIMED_BY_BIAS(%r10)
    cmpq SANDBOX_BIAS(%r8), %r10
    jne 1f
    cmpl $0, SANDBOX_ENDING(%r8)
    jne 1f
    cmpq CPU_SELECTED_ON(%r8), %r10
    jne 1f
    cmpq LOCAL(thread_block + THREAD_BLOCK_CPU, %r11), %r8
    jne 1f
    check_gs %r8, call_checks_gs, 1f
    movq %r8, LOCAL(running, %r11)
    push_frame %r8
    movl $STATE_AVX, FRAME_STATE(%rsp) // for a review to scrub
    movq %r9, %r11
    movq CPU_CALL_STUB(%r8), %r10
    movl SANDBOX_CALL_STACK(%r8), %r9d
    addq CPU_BASE(%r8), %r9
    movq %r9, %rsp
    clear_vectors
    clear %r8d, %r9d
    jump_to_call_stub
1:  movq $0, THREAD_CLAIMED_BY_BIAS(%r10)
    jmp call_short_in_general

.Lunknown_function:
    addq $CALL_HOST_FUNCTION, %rax
.Llinux_call:
    movl %r11d, %ecx
    jmp call_entry

// A library jumps here in place of call_entry. A Linux call, whose number is under 0x10000, keeps
// its flags.
    .p2align 6
function library_entry
    movl %ecx, %r11d
    movl %eax, %ecx
    bswap %ecx
    movzwl %cx, %ecx
    jrcxz .Llinux_call
    cmpq $CALL_RETURN, %rax
    jne .Lhost_function
    movq running@gottpoff(%rip), %r11
    movq LOCAL(running, %r11), %rdx
    movq %rsp, %rsi
    movq CPU_HOST_STACK(%rdx), %rsp
    testl $NOT_SHORT, FRAME_STATE(%rsp)
    jnz .Lreturn
    // This is end_quick_call, for a guest that has returned and so has not been freed.
    restore_host_state
    pop_frame
    movq LOCAL(thread_block + THREAD_BLOCK_THREAD_POINTER, %r11), %rax
    movq %rax, CPU_THREAD_POINTER(%rdx)
    movq LOCAL(this_thread, %r11), %rcx
    movq %rdi, %rax
    xorl %edx, %edx
    movq %rdx, LOCAL(running, %r11)
    movq %rdx, THREAD_CLAIMED_BY_BIAS(%rcx)
    cmpb %dl, THREAD_IS_ALERTED(%rcx)
    jne 1f
    ret
1:  pushq %rax
    movq %rcx, %rdi
    call watchdog_take_last_signal
    popq %rax
    xorl %edx, %edx
    ret

.Lreturn:
    movq %rsi, REGISTER(RSP)(%rdx)
    movq %xmm0, CPU_FLOAT_RESULT(%rdx)
    movl $1, %esi
// %rdi and %rsi hold the departure.
.Lleave:
    testb $STATE_RARE, FRAME_STATE(%rsp)
    jnz 2f
    restore_host_state
1:  movl FRAME_STATE(%rsp), %eax
    pop_frame
    testl $NOT_SHORT, %eax
    jz end_quick_call
    movq %rdi, %rax
    movl %esi, %edx
    ret
2:  movq %rsp, %rdx
    call restore_host_state_slowly
    jmp 1b

// The guest's callee-saved registers stay where they are, since the host function keeps them.
    .p2align 4
.Lhost_function:
    load_cpu %rcx
    subq $CALL_HOST_FUNCTION, %rax
    cmpq SANDBOX_FUNCTION_COUNT(%rcx), %rax
    jae .Lunknown_function
    movq %rsp, REGISTER(RSP)(%rcx)
    movq CPU_HOST_STACK(%rcx), %rsp
    subq $CALL_SIZE, %rsp
    .set offset, CALL_ARGUMENTS
    .irp register, %rdi, %rsi, %rdx, %r10, %r8, %r9, $0
    movq \register, offset(%rsp)
    .set offset, offset + 8
    .endr
    movq %rcx, %rdi
    movl %r11d, %ecx
    set_resume_address %rdi
    testb $STATE_RARE, CALL_SIZE + FRAME_STATE(%rsp)
    jnz .Lcall_slowly
    restore_host_state
.Lcall:
    shlq $HOST_FUNCTION_SIZE_SHIFT, %rax
    addq SANDBOX_FUNCTIONS(%rdi), %rax
    movq %rsp, %rsi
    leaq CALL_RESULT(%rsp), %rdx
    cmpq $6, HOST_FUNCTION_SIGNATURE(%rax)
    ja .Lgather
    movq HOST_FUNCTION_DATA(%rax), %rcx
    call *(%rax)
.Lcalled:
    movq %rax, %rsi
    load_cpu %r11
    leaq CALL_SIZE(%rsp), %rdx
    // The host may have switched coroutines, or used %gs for something else.
    testq %r11, %r11
    jz .Lreview
    cmpq CPU_HOST_STACK(%r11), %rdx
    jne .Lreview
    movzwl SANDBOX_ENDING(%r11), %ecx
    orq %rax, %rcx
    jnz .Lreview
    check_gs %r11, return_checks_gs, .Lreview
    clear_vectors
.Lresume:
    movq CALL_RESULT(%rsp), %rax
    movq CPU_PC(%r11), %rcx
    movq REGISTER(RSP)(%r11), %rsp
    movq %rax, %xmm0
    clear %edi, %esi, %edx, %r8d, %r9d, %r10d, %r11d
    jmp *%rcx

.Lgather:
    movq %rax, %rcx
    call gather_and_call
    jmp .Lcalled

// The way back is then by .Lreview too.
.Lcall_slowly:
    fnstcw CALL_X87_CONTROL(%rsp)
    testb $STATE_MXCSR, CALL_SIZE + FRAME_STATE(%rsp)
    jz 1f
    stmxcsr CALL_MXCSR(%rsp)
1:  leaq CALL_SIZE(%rsp), %rdx
    call restore_host_state_slowly
    movb $1, SANDBOX_ENDING + 1(%rdi)
    jmp .Lcall

.Lreview:
    movq %r11, %rdi
    call review_host_function
    load_cpu %r11
    leaq CALL_SIZE(%rsp), %rdx
    call hide_host_state
    testb %al, %al
    jz 2f
    testb $STATE_X87_CONTROL, FRAME_STATE(%rdx)
    jz 1f
    fldcw CALL_X87_CONTROL(%rsp)
1:  testb $STATE_MXCSR, FRAME_STATE(%rdx)
    jz .Lresume
    ldmxcsr CALL_MXCSR(%rsp)
    jmp .Lresume
2:  save_register RBX, %rbx // for the backtrace
    save_register RBP, %rbp
    .irp n, 12,13,14,15
    save_register \n, %r\n
    .endr
    jmp leave_guest

// arch.h has the prototype.
function arch_run
    push_frame %rdi
    movq %rdi, %rbx
    movl CPU_HOST_STATE(%rbx), %eax
    orl $NOT_SHORT, %eax
    movl %eax, FRAME_STATE(%rsp)
    fnstenv FRAME_X87(%rsp)
    stmxcsr FRAME_MXCSR(%rsp)

    // This happens once a run, so it covers all that the processor has, whatever the module uses.
    fxrstor64 initial_state(%rip) // x87 and MMX registers, %xmm0-15, MXCSR
    fninit                        // the x87 pointers, which AMD's fxrstor may leave alone
    testl $STATE_AVX, CPU_HOST_STATE(%rbx)
    jz .Lresume_task
    vzeroupper
    testl $STATE_AVX512, CPU_HOST_STATE(%rbx)
    jz .Lresume_task
    movl $XSAVE_AVX512, %eax
    xorl %edx, %edx
    xrstor64 initial_state(%rip)
    jmp .Lresume_task

// The host's stack is in place, and the direction flag is clear.
function interrupt_entry
    load_cpu %rbx
    xorl %esi, %esi
    jmp .Lsave_vectors

// A kick came as the task was resuming. Its record is still whole.
function turn_back
    load_cpu %rbx
    movq CPU_HOST_STACK(%rbx), %rsp
    cld
    ldmxcsr initial_state + INITIAL_MXCSR(%rip)
    testl $STATE_AVX, CPU_HOST_STATE(%rbx)
    jz 1f
    vzeroupper
1:  xorl %esi, %esi
    jmp .Lserve

// The guest jumps here with its resume offset in %ecx. %r11 is free.
    .p2align 6
function call_entry
    load_cpu %r11
    movq %rsp, REGISTER(RSP)(%r11)
    movq CPU_HOST_STACK(%r11), %rsp
    each_register save_register
    seto %al // with sahf, a third of the time that pushfq and popfq take
    lahf
    movw %ax, CPU_FLAGS(%r11)
    movb $0, CPU_RESUMES_FULLY(%r11)
    movq %rcx, REGISTER(RCX)(%r11)
    set_resume_address %r11
    movq %r11, %rbx
    movl $1, %esi
    testl $STATE_DIRECTION, CPU_STATE(%rbx)
    jnz .Lsave_direction

// %rbx is the cpu, and %esi whether it made a call.
.Lsave_vectors:
    movl CPU_STATE(%rbx), %ebp
    testl $STATE_AVX | STATE_AVX512, %ebp
    jnz .Lsave_wide
    vectors save, movaps, xmm
.Lsaved:
    testl $STATE_MXCSR, %ebp
    jz .Lserve
    stmxcsr CPU_MXCSR(%rbx)
    ldmxcsr initial_state + INITIAL_MXCSR(%rip) // as a task that cannot set it expects
.Lserve:
    movq %rbx, %rdi
    pushq %rbx // aligns the stack
    call serve
    popq %rbx
    movq %rax, %rbx
    testq %rax, %rax
    jz .Lleave_stopped

.Lresume_task:
    cmpb $0, CPU_HAS_X87(%rbx)
    jne .Lload_x87
    .globl resumption_start, resumption_end
    .hidden resumption_start, resumption_end
// From here a kick turns the thread back, so none of this may change the record.
resumption_start:
    movq is_kicked@gottpoff(%rip), %rax
    cmpb $0, %fs:(%rax)
    jne turn_back
    movl CPU_STATE(%rbx), %ebp
    testl $STATE_AVX | STATE_AVX512, %ebp
    jnz .Lload_wide
    vectors load, movaps, xmm
.Lloaded:
    movq %rbx, %r11
    testl $STATE_MXCSR | STATE_DIRECTION, %ebp
    jnz .Lload_modes
1:  cmpb $0, CPU_RESUMES_FULLY(%r11)
    jne .Lresume_fully
    load_flags
    each_register load_register
    movq CPU_PC(%r11), %rcx
    movq REGISTER(RSP)(%r11), %rsp
    movl $0, %r11d
    jmp *%rcx

.Lload_modes:
    testl $STATE_MXCSR, %ebp
    jz 2f
    ldmxcsr CPU_MXCSR(%rbx)
2:  cmpb $0, CPU_DIRECTION(%rbx)
    je 1b
    std
    jmp 1b

// iretq needs no register for the target. The guest may have chosen all of the record, so the
// program counter and the stack pointer are guarded here.
.Lresume_fully:
    movl %ss, %eax
    pushq %rax
    movl REGISTER(RSP)(%r11), %eax
    addq CPU_BASE(%r11), %rax
    pushq %rax
    movl CPU_PC(%r11), %ecx
    guard_rcx %r11
    addq CPU_BASE(%r11), %rcx
    load_flags
    pushfq
    movl %cs, %eax
    pushq %rax
    pushq %rcx
    each_register load_register
    load_register RCX, %rcx
    load_register R11, %r11
    iretq

.Lload_wide:
    testl $STATE_AVX512, %ebp
    jz 1f
    avx512_registers load
1:  cmpb $0, CPU_UPPERS_IN_USE(%rbx)
    jne 2f
    vectors load, vmovaps, xmm // which clears the rest of each
    jmp .Lloaded
2:  testl $STATE_AVX512, %ebp
    jnz 3f
    vectors load, vmovaps, ymm
    jmp .Lloaded
3:  vectors load, vmovaps, zmm
    jmp .Lloaded
resumption_end:

.Lload_x87:
    frstor CPU_X87(%rbx)
    movb $0, CPU_HAS_X87(%rbx)
    jmp resumption_start

.Lsave_direction:
    pushfq
    popq %rax
    cld
    btl $DIRECTION_BIT, %eax
    setc CPU_DIRECTION(%rbx)
    jmp .Lsave_vectors

// Loading whole %ymm or %zmm registers would slow the guest's SSE code until its next vzeroupper.
// So saving notes whether anything above the %xmm registers is not zero.
.Lsave_wide:
    testl $STATE_AVX512, %ebp
    jnz 1f
    vectors save, vmovaps, ymm
    .irp n, 4,5,6,7,8,9 // in two chains, which halves the wait
    vorps %ymm\n, %ymm0, %ymm0
    .endr
    .irp n, 2,3,10,11,12,13,14,15
    vorps %ymm\n, %ymm1, %ymm1
    .endr
    vorps %ymm1, %ymm0, %ymm0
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

// Reached from a host function or from a signal handler, with any values in the registers.
function leave_guest
    load_cpu %rdx
    movq CPU_HOST_STACK(%rdx), %rsp
.Lleave_stopped:
    clear %edi, %esi
    jmp .Lleave

transitions_end:

// bool arch_copy(void *destination, const void *source, size_t size)
// Any instruction before copy_failed may fault.
function arch_copy
    .cfi_startproc
    cmpq $32, %rdx
    jae 5f
    jmp 2f
1:  movl (%rsi), %eax
    movl %eax, (%rdi)
    addq $4, %rsi
    addq $4, %rdi
2:  subl $4, %edx
    jae 1b
    andl $3, %edx
    jz 4f
3:  movzbl -1(%rsi,%rdx), %eax
    movb %al, -1(%rdi,%rdx)
    decl %edx
    jnz 3b
4:  movl $1, %eax
    ret
5:  movq %rdx, %rcx
    rep movsb
    jmp 4b
    .globl copy_failed
    .hidden copy_failed
copy_failed:
    xorl %eax, %eax
    ret
    .cfi_endproc

// arch.h has the prototype.
function arch_system_call
    .cfi_startproc
    movq %rdi, %rcx
    movq %rsi, %r11
    .set offset, 0
    .irp register, %rax, %rdi, %rsi, %rdx, %r10, %r8, %r9
    movq offset(%r11), \register
    .set offset, offset + 8
    .endr
    cmpb $0, (%rcx)
    jne system_call_not_begun
    syscall
    .globl system_call_made, system_call_not_begun
    .hidden system_call_made, system_call_not_begun
system_call_made:
    ret
system_call_not_begun:
    movq $NOT_BEGUN, %rax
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
