	.type calls, @function
calls:	callq *%rbx
	callq *%r11
	callq *8(%rax)
	callq *calls@GOTPCREL(%rip)
	syscall
	notrack jmpq *%rax
	.size calls, .-calls

	# The index is dead at every case, so the guard takes it.
	.type cases, @function
cases:	jmpq *.Ltable(,%rax,8)
.Lzero:	movq %r11, %rax
	jmp calls
.Lone:	xorl %eax, %eax
	jmp calls
	.size cases, .-cases
	.section .rodata
.Ltable: .quad .Lzero
	.quad .Lone

	# %r11 and the flags are live at a label whose address is taken, in another piece of the function.
	.text
	.type crowded, @function
crowded: movl $.Lcold, %eax
	jmpq *%rax
	.size crowded, .-crowded
	.section .text.unlikely,"ax"
	.type crowded.cold, @function
.Lcold:	adcq %r11, %rax
	rep ret
#APP
	# Inline assembly may have any convention.
	ret
#NO_APP
	.ident "clang version 19"

	# A jump to a piece that has a symbol of its own is no tail call: %r11 stays live.
	.text
	.type split, @function
split:	cmpq %rsp, %rdi
	jmp split.__part.1
split.__part.1:
	movq %r11, %rax
	ud2

	# An interpreter keeps a value in %r11. Only a call might read %rax, so the guard takes that.
	.type interpret, @function
interpret:
	jmpq *handlers(,%rax,8)
.Lstep:	movq %r11, %rdi
	callq calls
	ud2
	.size interpret, .-interpret
	.section .rodata
handlers: .quad .Lstep

	# Every register is live at the case, but `decl` and the shift set the flags that are read.
	.text
	.type pressed, @function
pressed: jmpq *.Lsteps(,%rcx,8)
.Ldown:	decl %r11d
	je .Lsame
	shlq $2, %r11
	jb .Lsame
.Lsame:	ret
	# `incl` keeps the carry.
.Lagain: jmpq *.Lcarries(,%rcx,8)
.Lup:	incl %r11d
	jb .Lagain
	ret
	.size pressed, .-pressed
	.section .rodata
.Lsteps: .quad .Ldown
.Lcarries: .quad .Lup

	# A string that follows a function is no place for that function to jump to.
	.text
	.type onward, @function
onward:	movl $.Lstring, %edi
	jmpq *%rax
	.size onward, .-onward
	.section .rodata
.Lstring: .asciz "text"
