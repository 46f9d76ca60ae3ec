	# Each table follows its jump, so only the second jump must keep the flags.
	.type two, @function
two:	addq %rdx, %rax
	jmp *%rax
	.section .rodata
	.align 4
.Lfirst: .long .Lagain-.Lfirst
	.text
.Lagain: addq %rdx, %rax
	cmpl $1, %esi
	jmp *%rax
	.section .rodata
	.align 4
.Lsecond: .long .Lflags-.Lsecond
	.text
.Lflags: sete %al
	ret
	.size two, .-two

	# A table after the function's end may be another jump's, so the last could go to any label.
	.type apart, @function
apart:	leaq .Lcarry(%rip), %rdx
	jmp *%rcx
.Lplain: ret
.Lcarry: adcl $0, %eax
	jmp *%rdx
	.size apart, .-apart
	.section .rodata
.Lafter: .long .Lplain-.Lafter
	.ident "clang version"
