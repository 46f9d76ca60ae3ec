	.type f, @function
f:	.cfi_startproc
	# The store is the probe.
	subq $24, %rsp
	.cfi_def_cfa_offset 32
	movq %rdi, 8(%rsp)
	# The branch needs a probe, which follows the unwind directive.
	subq $8, %rsp
	.cfi_def_cfa_offset 40
	testl %eax, %eax
	jne .L1
	# The flags are live, so the probe is a store below the red zone.
	leaq 8(%rsp), %rsp
	js .L1
	andq $-32, %rsp
	subq $1000000, %rsp
	subq %rax, %rsp
	cmpl $1, %eax
	movq %rbx, %rsp
	sete %al
	cmpexadd %rax, %rsp, (%rcx)
.L1:	leave
	ret
	.cfi_endproc
#APP
	# The stack may be empty, so the probe is below it.
	addq $16, %rsp
	ud2
#NO_APP
	.ident "clang version 19"
