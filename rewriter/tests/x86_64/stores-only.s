f:	movq 8(%rdi,%rsi,4), %rax
	cmpl $1, (%rdi)
	fldl (%rdi)
	pushq (%rdi)
	vpgatherdd (%rax,%zmm1), %zmm2{%k1}
	movq %rax, (%rdi)
	addl $1, (%rdi)
	xchgq (%rdi), %rax
	vpscatterdd %zmm2, (%rax,%zmm1){%k1}
	movl %fs:counter@tpoff, %eax
	leaq 8(%rsp), %rdi
	leaq table(%rip), %rsi
	cmpq %rsp, %rdi
	rep movsb
	subq %rax, %rsp
	syscall
	jmp *8(%rdi)
	jmp *%rcx
table:	.quad f
	.section .tbss, "awT", @nobits
counter: .zero 4
