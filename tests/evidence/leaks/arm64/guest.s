// The parts of the guest that show and spoil its registers: see guest/guest.h. They use all that the
// classes in STATE can reach, and nothing else. These are the classes of lfi_verifier.h.
.set VECTOR, 1; .set FP_CONTROL, 2
.set MAP, 0
BASE	.req x15
THREAD	.req x14

// struct dump in modes.c. It lies far down the stack, where the guest's C code never reaches.
.set DEPTH, 0x10000
.set FLAGS, 0; .set FPCR_AT, 8; .set FPSR_AT, 16; .set ROUNDED, 24
.set GENERAL, 32; .set WORDS, 280; .set VECTORS, 432

.macro each_vector action
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\action \n
	.endr
.endm
.macro store_vector n
	str q\n, [sp, #VECTORS+16*\n]
.endm
.macro load_vector n
	ldr q\n, secret
.endm

// Leaves the dump's address in x0, the old x0 to x2 in x1 to x3, and modes that are fit for C.
.macro dump
	sub sp, sp, #DEPTH
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30
	str x\n, [sp, #GENERAL+8*\n]
	.endr
	mrs x9, nzcv
	str x9, [sp, #FLAGS]
	.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17
	ldr x9, [THREAD, #8*\n]
	str x9, [sp, #WORDS+8*\n]
	.endr
	.if STATE & FP_CONTROL
	mrs x9, fpcr
	mrs x10, fpsr
	stp x9, x10, [sp, #FPCR_AT]
	msr fpcr, xzr
	.endif
	.if STATE & VECTOR
	each_vector store_vector
	fmov d0, #-0.5                  // Arithmetic shows the rounding mode too.
	frinti d0, d0
	fcvtzs x9, d0
	str x9, [sp, #ROUNDED]
	.endif
	mov x3, x2
	mov x2, x1
	mov x1, x0
	mov x0, sp
	add sp, sp, #DEPTH
	ldr xzr, [sp]
.endm

.macro spoil_floating_point
	.if STATE & VECTOR
	ldr d0, dividend
	fcvt s1, d0
	movi d1, #0
	fdiv d0, d0, d1
	.endif
	.if STATE & FP_CONTROL
	ldr x9, rounding
	cmp x9, #1                      // a rival's
	mov x9, #0x3c00000              // round to zero, flush to zero, default NaN
	mov x10, #0x3800000             // round down instead
	csel x9, x10, x9, eq
	msr fpcr, x9
	mov x9, #2                      // division by zero
	mov x10, #6                     // and overflow
	csel x9, x10, x9, eq
	orr x9, x9, #1 << 27            // saturation
	msr fpsr, x9
	.endif
.endm

.macro runtime_call
	ldr x30, [THREAD]
	blr x30
.endm

.macro load_call
	mov x8, x0
	add x13, BASE, w1, uxtw
	ldp x0, x1, [x13]
	ldp x2, x3, [x13, #16]
	ldp x4, x5, [x13, #32]
.endm

.macro each_kept_register instruction
	.irp n, 19,20,21,22,23,24,25,26,27,28,29,30
	\instruction x\n, [sp, #8*(\n-19)]
	.endr
.endm

	.text
	.globl _start, handler, restorer, plain_call, ordeal, end_of_ordeal
_start:	dump
	mov w1, wsp
	bl start

stub:	dump
	bl obey

handler: dump
	mov x2, x3
	b on_signal

restorer: mov x8, #139
	runtime_call

plain_call: mov x9, x30
	load_call
	runtime_call
	add x30, BASE, w9, uxtw
	ret

ordeal:	sub sp, sp, #96
	each_kept_register str
	spoil_floating_point
	.if STATE & VECTOR
	each_vector load_vector
	.endif
	load_call
	.irp n, 6,7,9,10,11,16,17,19,20,21,22,23,24,25,26,27,28,29
	ldr x\n, secret
	.endr
	.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17
	str x9, [THREAD, #8*\n]
	.endr
	add x13, BASE, w9, uxtw
	add x18, BASE, w9, uxtw
	cmn x8, #2
	b.gt 3f
	b.eq 2f
	cmn x8, #3
	b.eq 1f
	udf #0
1:	ldr w0, [BASE, w0, uxtw]
2:	adr x13, spinning
	mov w0, #1
	str w0, [x13]
1:	ldr w0, [x13]
	cbnz w0, 1b
	b end_of_ordeal
3:	runtime_call
end_of_ordeal:
	dump
	bl after_ordeal
	each_kept_register ldr
	add x30, BASE, w30, uxtw
	add sp, sp, #96
	ldr xzr, [sp, #-8]
	ret

	.include "guest/notes.s"
