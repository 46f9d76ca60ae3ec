// run(function, stack) calls the function on that stack, with x0 to x29 and the vectors from `state`.
// It puts them back there, with the flags and sp. The function may also jump to `finish`.

	.macro	each_pair operation, base
	\operation x0, x1, [\base]
	\operation x2, x3, [\base, #16]
	\operation x4, x5, [\base, #32]
	\operation x6, x7, [\base, #48]
	\operation x8, x9, [\base, #64]
	\operation x10, x11, [\base, #80]
	\operation x12, x13, [\base, #96]
	\operation x14, x15, [\base, #112]
	\operation x16, x17, [\base, #128]
	\operation x18, x19, [\base, #144]
	\operation x20, x21, [\base, #160]
	\operation x22, x23, [\base, #176]
	\operation x24, x25, [\base, #192]
	\operation x26, x27, [\base, #208]
	\operation x28, x29, [\base, #224]
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	.ifc	\operation, ldp
	ldr	q\n, [\base, #256 + 16 * \n]
	.else
	str	q\n, [\base, #256 + 16 * \n]
	.endif
	.endr
	.endm

	.globl	run, finish
run:	ldr	x3, =caller
	mov	x4, sp
	each_pair stp, x3
	stp	x30, x0, [x3, #240]
	mov	sp, x1
	ldr	x30, =state
	ldp	x0, x1, [x30]
	cmp	x0, x1
	clrex
	each_pair ldp, x30
	adrp	x30, caller+248
	ldr	x30, [x30, :lo12:caller+248]
	blr	x30

finish:	ldr	x30, =state
	each_pair stp, x30
	mrs	x0, nzcv
	mov	w1, wsp
	stp	x0, x1, [x30, #240]
	ldr	x30, =caller
	each_pair ldp, x30
	ldr	x30, [x30, #240]
	mov	sp, x4
	ret

	.data
	.p2align 4
caller:	.zero	768
	.globl	registers_of_person, registers_of_compiler
registers_of_person: .long 0xffffffff
// x0, x1, x19 to x29, and sp
registers_of_compiler: .long 0xbff80003
