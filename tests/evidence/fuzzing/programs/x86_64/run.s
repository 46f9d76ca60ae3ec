# run(function, stack, vector_size) calls the function on that stack, with the registers from `state`.
# It puts them back there, with the flags and %esp. The function may also jump to `finish`.

	.set	FLAGS, state + 8 * 16
	.set	VECTORS, state + 256
	.set	MASKS, VECTORS + 64 * 32
	.set	X87, MASKS + 64

	.macro	move direction, mnemonic, address, register
	.ifc	\direction, load
	\mnemonic \address, \register
	.else
	\mnemonic \register, \address
	.endif
	.endm

	.macro	general direction, base
	.set	number, 0
	.irp	name, rax,rcx,rdx,rbx,rsp,rbp,rsi,rdi,r8,r9,r10,r11,r12,r13,r14,r15
	.ifnc	\name, rsp
	move	\direction, movq, \base+8*number, %\name
	.endif
	.set	number, number + 1
	.endr
	.endm

	.macro	vectors direction
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	move	\direction, movups, VECTORS+64*\n, %xmm\n
	.endr
	cmpl	$32, caller + 8 * 2
	jb	1f
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
	move	\direction, vmovups, VECTORS+64*\n, %ymm\n
	.endr
	je	1f
	.irp	n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
	move	\direction, vmovups, VECTORS+64*\n, %zmm\n
	.endr
	.irp	n, 0,1,2,3,4,5,6,7
	move	\direction, kmovq, MASKS+8*\n, %k\n
	.endr
1:
	.endm

	.globl	run, finish
run:	general	store, caller
	movq	%rsp, caller + 8 * 4
	movq	%rsi, %rsp
	vectors	load
	# Four random numbers on the x87 stack, and no exception unmasked
	movl	$0x37f, X87
	movl	$4 << 11, X87 + 4
	movl	$0xff, X87 + 8
	frstor	X87
	movq	state, %rax
	cmpq	state + 8, %rax
	general	load, state
	call	*caller + 8 * 7

finish:	general	store, state
	movl	%esp, state + 8 * 4
	lahf
	seto	%al
	# Most instructions leave the adjust flag undefined.
	andb	$~0x10, %ah
	movw	%ax, FLAGS
	vectors	store
	# The addresses of the last x87 instruction and its operand are no result.
	fnsave	X87
	movq	$0, X87 + 12
	movq	$0, X87 + 20
	ldmxcsr	usual_mxcsr
	general	load, caller
	movq	caller + 8 * 4, %rsp
	ret

	.data
	.p2align 3
caller:	.zero	128
usual_mxcsr: .long 0x1f80
	.globl	registers_of_person, registers_of_compiler
registers_of_person: .long 0x1ffff
# %rax, %rsp and those that a function must keep
registers_of_compiler: .long 0xf039
