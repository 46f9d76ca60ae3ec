// The host's side of hosts/puppet.h.
.set HOST_VALUE, 0x5555555555555555

.macro fill vector, value
	dup \vector\().2d, \value
.endm

.irp way, short, any
	.globl dirty_call_\way
dirty_call_\way:
	sub sp, sp, #256
	.irp n, 19,20,21,22,23,24,25,26,27,28,29,30
	str x\n, [sp, #8*\n]
	.endr
	.irp n, 8,9,10,11,12,13,14,15
	str d\n, [sp, #8*\n]
	.endr
	.irp n, 6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29
	mov x\n, #HOST_VALUE
	.endr
	.irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	fill v\n, x6
	.endr
	bl lfi_sandbox_call_\way
	mov x3, #HOST_VALUE
	cmp x3, x3
	.irp n, 19,20,21,22,23,24,25,26,27,28,29
	ccmp x\n, x3, #0, eq
	ldr x\n, [sp, #8*\n]
	.endr
	.irp n, 8,9,10,11,12,13,14,15
	fmov x2, d\n
	ccmp x2, x3, #0, eq
	ldr d\n, [sp, #8*\n]
	.endr
	cset w2, ne
	adrp x3, has_lost_a_register
	strb w2, [x3, #:lo12:has_lost_a_register]
	ldr x30, [sp, #8*30]
	add sp, sp, #256
	ret
.endr

	.globl then_dirties_registers
then_dirties_registers:
	stp x29, x30, [sp, #-16]!
	blr x3
	.irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
	mov x\n, #HOST_VALUE
	.endr
	.irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	fill v\n, x1
	.endr
	.irp n, 8,9,10,11,12,13,14,15   // C keeps only their lower halves
	mov v\n\().d[1], x1
	.endr
	ldp x29, x30, [sp], #16
	ret

	.section .note.GNU-stack, "", @progbits
