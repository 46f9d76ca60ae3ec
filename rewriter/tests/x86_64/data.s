# Constants leave the text, and an indirect function gets a stub and a constructor.
	.type chosen, @gnu_indirect_function
chosen:
	movq .Ltable(%rip), %rax
	jmp elsewhere
	.p2align 3, 0
.Ltable: .quad elsewhere
message: .ascii "tëxt"
längd = . - message
	.size chosen, . - chosen
	.globl elsewhere
elsewhere:
	ud2
	.ident "clang version 19"
