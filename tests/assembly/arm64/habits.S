// What people write. Each function returns a number that depends on the habit that it is named for.
        .arch   armv8-a

        .macro  CHECK name
        .pushsection .data
        .quad   \name
        .popsection
        .p2align 2
        .type   \name, %function
\name:
        .endm

        .data
        .globl  checks, checks_end
        .p2align 3
words:  .quad   1, 2, 3, 4
checks:
        .text

CHECK repeats
        ldr     x1, =words
        mov     x0, #0
        .set    offset, 0
        .rept   4
        ldr     x2, [x1, #offset]
        add     x0, x0, x2
        .set    offset, offset+8
        .endr
        .irp    register, x9, x15
        ldr     \register, [x1, #8]
        add     x0, x0, \register
        .endr
        ret

pointer .req    x13
CHECK spelling
        ADRP    pointer, words; ADD pointer, pointer, :LO12:words; MOV W2, 4; MOV X0, XZR
1:      LDR     X1, [pointer], 8 /* a comment; with
        two lines */ ; ADD X0, X0, X1; SUBS W2, W2, 1; BNE 1b; B 1f; BRK 0
1:      RET     LR
        .unreq  pointer

CHECK numbers
        ldr     x1, =words
        .inst   0xf9400420 | 15                 // ldr x15, [x1, #8]
        .inst   0x8b0f01e0                      // add x0, x15, x15
        .word   0x91000400                      // add x0, x0, #1
        .inst   0xd65f03c0                      // ret
        .asciz  "A credit that nothing reads"

CHECK constants
        ldr     q0, .Lmask
        fmov    x0, d0
        adr     x1, second
        ldrb    w1, [x1]
        add     x0, x0, x1
        ldr     x1, =length
        add     x0, x0, x1
        ret
        .p2align 4
.Lmask: .long   0x11, 0x22, 0x33, 0x44
        .byte   5
second: .byte   0x10
message:
        .ascii  "seven b"
length = . - message
        .size   constants, . - constants

CHECK data_in_link
        mov     x9, x30
        mov     x30, #0x1200000000
        .type   falls_in, %function
falls_in:
        add     x30, x30, #0x34
        adr     x10, 1f
        ret     x10
1:      b       jumps_in
        .globl  jumps_in
jumps_in:
        mov     x0, x30
        ret     x9

        .section .hot, "ax", %progbits
CHECK after_a_call
        adr     x0, 1f
        ldrb    w0, [x0, #1]
        ret
        bl      abort
1:      .byte   6, 7

        .data
checks_end:
