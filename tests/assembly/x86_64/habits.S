// What people write. Each function returns a number that depends on the habit that it is named for.
#define RETURN .byte 0xf3, 0xc3

        .macro  CHECK name
        .pushsection .data
        .quad   \name
        .popsection
        .type   \name, @function
\name:
        .endm

        .data
        .globl  checks, checks_end
words:  .quad   1, 2, 3, 4
checks:
        .text

CHECK repeats
        xorl    %eax, %eax
        .set    offset, 0
        .rept   4
        addq    words+offset(%rip), %rax
        .set    offset, offset+8
        .endr
        .irp    register, r8, r11
        leaq    words(%rip), %\register
        addq    8(%\register), %rax
        .endr
        ret

pointer = %rsi
CHECK spelling
        LEAQ    words(%RIP), pointer; MOVL $4, %ECX; XORL %EAX, %EAX
1:      ADDQ    -8(pointer,%RCX,8), %RAX /* a comment; with
        two lines */ ; LOOP 1b; JMP 1f; UD2
1:      RET

CHECK intel
        .intel_syntax noprefix
        lea     rdx, [rip + words]
        mov     ecx, 2
        mov     rax, QWORD PTR [rdx + rcx*8 + 8]
        sub     rsp, 24
        mov     [rsp], rax
        lea     rsi, [rsp]
        lea     rdi, [rsp + 8]
        movsq
        add     rax, [rsp + 8]
        add     rsp, 24
        ret
        .att_syntax

CHECK bytes
        .byte   0xf3, 0x0f, 0x1e, 0xfa          // endbr64
        xorl    %ecx, %ecx
        .byte   0x0f, 0x01, 0xd0                // xgetbv
        andl    $3, %eax
        leaq    words(%rip), %rdx
        .byte   0x48, 0x03, 0x42, 2*8           // addq 16(%rdx), %rax
        .byte   0x66, 0x67
        incq    %rax
        .byte   0x66, 0x90
        .byte   0xf0
        xaddq   %rcx, (%rdx)
        call    1f
        RETURN
1:      .long   0xc3c0ff48                      // incq %rax; ret
        .asciz  "A credit that nothing reads"

        .p2align 4, 0
CHECK constants
        movdqa  .Lmask(%rip), %xmm0
        movq    %xmm0, %rax
        addq    second(%rip), %rax
        addq    $length, %rax
        RETURN
.Lconstants_end:
        .p2align 4
.Lmask: .long   0x11, 0x22, 0x33, 0x44
        .byte   5
second: .quad   0x100
message:
        .ascii  "seven b"
length = . - message
        .size   constants, .Lconstants_end - constants

CHECK table
        leaq    .Ltable(%rip), %rdx
        movslq  4(%rdx), %rax
        addq    %rdx, %rax
        jmp     *%rax
        .p2align 2
.Ltable:
        .long   1f - .Ltable, 2f - .Ltable
1:      ud2
2:      .byte   0xf3, 0x0f, 0x1e, 0xfa
        movl    $0x2a, %eax
        ret

CHECK object
        movl    middle-4(%rip), %eax
        ret
        .type   whole, @object
        .p2align 4
whole:  .long   1
        .p2align 4
        .size   whole, . - whole
        .p2align 3
        .long   2, 3
middle: .long   4

        .section .hot, "ax", @progbits
CHECK after_a_call
        movzbl  1f+1(%rip), %eax
        ret
        call    abort
1:      .byte   6, 7

        .data
checks_end:
