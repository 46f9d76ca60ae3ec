/* Comments, quotes and separators,
   as people type them. */
SIZE = 8
a: "b c": MOVQ   (%RDI) , %RAX ; movb $'#', (%rsi) # note; not a statement
	movb $';', %al // note
	movl /* here */ (SIZE*2)( %rdi , %rax ), %eax
	movl "größe"(%rdi), %eax
	jmp "b c"
	.data
"größe": .ascii "a;b#c/*d\"e"
	.text
	leaq %ds:8(%rax), %rax
	movl (%rax,1), %eax
	nopl %ds:8(%rax); nopw %cs:8(%rax)
	ud1l %ss:(%rax), %eax
	movsb %cs:(%rsi), %es:(%rdi)
	incq "größe"()
