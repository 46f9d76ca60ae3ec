// A library that shows its registers, and spoils them. STATE chooses what it touches beyond the
// general registers, and so the runtime's path. hosts/puppet.h describes its exports.
.set VECTOR, 1; .set CONTROL, 2
.set MAP, 0
.set RETURN, 0x10000; .set HOST, 0x20000
BASE	.req x15
THREAD	.req x14
ADDRESS	.req x18

// struct registers in state.c
.set STACK_AT, 248; .set WORDS_AT, 256; .set CONTROL_AT, 392; .set VECTORS_AT, 512

// The guest may not write x12, x14 and x15, or read x14. x18 is dealt with apart.
.macro each_register instruction
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,13,16,17,19,20,21,22,23,24,25,26,27,28,29,30
	\instruction x\n, [ADDRESS, #8*\n]
	.endr
	.if STATE & VECTOR
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	\instruction q\n, [ADDRESS, #VECTORS_AT+16*\n]
	.endr
	.endif
.endm

.macro each_word action
	.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17
	\action 8*\n, WORDS_AT+8*\n-8
	.endr
.endm
.macro store_word word, at
	ldr x9, [THREAD, #\word]
	str x9, [ADDRESS, #\at]
.endm
.macro load_word word, at
	ldr x9, [ADDRESS, #\at]
	str x9, [THREAD, #\word]
.endm

// Changes only x9 and x18, and needs no stack. Of x18, it records 0 if it held the base.
.macro dump at
	cmp ADDRESS, BASE
	adr ADDRESS, \at
	each_register str
	cset x9, ne
	str x9, [ADDRESS, #8*18]
	str x12, [ADDRESS, #8*12]
	str BASE, [ADDRESS, #8*15]
	mov x9, sp
	str x9, [ADDRESS, #STACK_AT]
	each_word store_word
	.if STATE & CONTROL
	mrs x9, fpcr
	str x9, [ADDRESS, #CONTROL_AT]
	.endif
.endm

.macro runtime_call number
	mov x8, \number
	ldr x30, [THREAD]
	blr x30
.endm

	.text
	.globl _start
_start:
nothing:
free:
finish:	runtime_call #RETURN

stub:	dump at_entry
	add ADDRESS, BASE, w16, uxtw
	br ADDRESS

malloc:	ldr x0, block
	b finish

callback: movz x9, #HOST >> 16, lsl #16
	add x9, x9, #1
	runtime_call x9
	b finish

// No instruction can hide in another here.
decoy:	udf #0

on_stack: add sp, BASE, w0, uxtw
	runtime_call x1
	b finish

// A runtime call can return only to where it was made, so the guest jumps by itself.
resume_at: mov x19, x0
	runtime_call #HOST
	add ADDRESS, BASE, w19, uxtw
	br ADDRESS

spoil:	adr ADDRESS, block
	str x0, [ADDRESS]
	.if STATE & CONTROL
	mov x9, #0x3c00000              // round to zero, flush to zero, default NaN
	msr fpcr, x9
	.endif
	adr ADDRESS, wanted
	each_word load_word
	each_register ldr
	add x13, BASE, w13, uxtw
	add x30, BASE, w30, uxtw
	ldr x8, block
	tbz x8, #3, 1f                  // WITHOUT_STACK
	add sp, BASE, wzr, uxtw
1:	tbz x8, #0, 1f                  // CALLS_HOST
	runtime_call #HOST
	dump after_host
1:	ldr x8, block
	tbnz x8, #1, decoy              // THEN_TRAPS
1:	tbnz x8, #2, 1b                 // THEN_SPINS
	b finish

	.include "table.s"
