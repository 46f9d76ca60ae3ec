# A library in ABI version 1, with its guards and its table written out. Every later release must
# run it. Never edit it: a new version of the ABI gets a file of its own.
	.set MAP, 0x10000

.macro guard
	movb %gs:MAP(%r11d), %r11b
	xorl %esp, %r11d
	xorq %rsp, %r11
.endm
.macro return
	popq %r11
	guard
	pushq %r11
	ret
.endm
.macro host_function number
	movq %rcx, %r10
	movl $0x20000 + \number, %eax
	movl $1f, %ecx
	jmp *%fs:0
1:	return
.endm

	.text
	.globl _start
_start:	pushq $1000                        # It stays there, above the stack that calls use.
	movl %esp, %eax
	movq %rax, %fs:8
	jmp leave

stub:	guard
	call *%r11
	movq %rax, %rdi
leave:	movl $0x10000, %eax
	jmp *%fs:0

imported: host_function 0
first_callback: host_function 1
second_callback: host_function 2

reseed:	movq %rdi, seeds(%rip)
	movq %rsi, seeds+8(%rip)
	return
malloc:	movl $heap, %eax
	return
free:	movq %rdi, freed(%rip)
	return

square:	mulsd %xmm0, %xmm0
	return

# Of ten arguments, the ninth less the tenth, plus the word that _start left.
last_two: movq %fs:8, %rax
	movq %gs:(%eax), %rax
	addq 24(%rsp), %rax
	subq 32(%rsp), %rax
	return

# Calls its argument, or the import if that is null, with 1 to 9. Adds one to the result.
relay:	pushq %rbx
	pushq %rbx
	movl $imported, %r11d
	testl %edi, %edi
	cmovnel %edi, %r11d
	movl $1, %ebx
	movl $1, %edi
	movl $2, %esi
	movl $3, %edx
	movl $4, %ecx
	movl $5, %r8d
	movl $6, %r9d
	pushq $9
	pushq $8
	pushq $7
	guard
	call *%r11
	addq %rbx, %rax
	addq $32, %rsp
	popq %rbx
	return

	.section .note.lfi, "a", @note
	.balign 4
	.long 4, 12, 1
	.asciz "LFI"
	.long 1, 1, MAP
	.long 4, 8, 2
	.asciz "LFI"
	.long table, table_end - table

	.section .rodata
	.balign 4
table:	.long 1, stub, reseed, malloc, free
	.long 5, 1, 2
	.long 1f - table, freed
	.long 2f - table, last_two
	.long 3f - table, relay
	.long 4f - table, seeds
	.long 5f - table, square
	.long 6f - table
	.long first_callback, second_callback
1:	.asciz "freed"
2:	.asciz "last_two"
3:	.asciz "relay"
4:	.asciz "seeds"
5:	.asciz "square"
6:	.asciz "imported"
table_end:

	.data
freed:	.quad 0
seeds:	.quad 0, 0
heap:	.zero 64
