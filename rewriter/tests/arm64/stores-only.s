f:	ldr x0, [x1, x2, lsl #3]
	ldp x3, x4, [x1], #16
	ld1 {v0.16b}, [x1], x2
	ldr x5, [sp, x2]
	ldxr x6, [x1]
	str x0, [x1, x2, lsl #3]
	stp x3, x4, [x1], #16
	add x0, sp, #8
	adr x1, table
	ldr x2, =table
	adrp x9, .LJTI0
	add x9, x9, :lo12:.LJTI0
	adr x10, .L2
	ldrb w11, [x9, x8]
	add x10, x10, x11, lsl #2
	br x10
.L2:	ldr x30, [x0]
	ldr x0, [x0, x30]
.L3:	ret
	.section .rodata
table:	.xword 0
.LJTI0:	.byte (.L2-.L2)>>2
	.byte (.L3-.L2)>>2
