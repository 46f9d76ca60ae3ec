// The host's registers, filled with its secret. host/host.h has the prototypes.

.macro fill vector
	dup \vector\().2d, x9
.endm

	.globl plant_in_registers, call_with_secrets
plant_in_registers:
	adrp x9, host_secret
	add x9, x9, :lo12:host_secret
	ldr x9, [x9]
	.irp n, 0,1,2,3,4,5,6,7,8,10,11,12,13,14,15,16,17,18
	mov x\n, x9
	.endr
	.irp n, 0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	fill v\n
	.endr
	.irp n, 8,9,10,11,12,13,14,15   // C keeps only their lower halves
	mov v\n\().d[1], x9
	.endr
	ret

.macro each_kept_register instruction
	.irp n, 19,20,21,22,23,24,25,26,27,28,29,30
	\instruction x\n, [sp, #8*\n]
	.endr
	.irp n, 8,9,10,11,12,13,14,15
	\instruction d\n, [sp, #8*\n]
	.endr
.endm

call_with_secrets:
	sub sp, sp, #256
	each_kept_register str
	stp x0, x1, [sp]
	bl plant_in_registers
	.irp n, 19,20,21,22,23,24,25,26,27,28,29
	mov x\n, x9
	.endr
	.irp n, 8,9,10,11,12,13,14,15
	fill v\n
	.endr
	ldp x30, x5, [sp]
	ldp x0, x1, [x5]
	ldp x2, x3, [x5, #16]
	ldp x4, x5, [x5, #32]
	blr x30
	each_kept_register ldr
	add sp, sp, #256
	ret

	.section .note.GNU-stack, "", @progbits
