// A library in ABI version 1, with its guards and its table written out. Every later release must
// run it. Never edit it: a new version of the ABI gets a file of its own.
	.set MAP, 0
BASE	.req x15
THREAD	.req x14
A	.req x18

.macro host_function number
	str x30, [sp, #-16]
	mov x8, #0x20000
	add x8, x8, #\number
	ldr x30, [THREAD]
	blr x30
	ldr x30, [sp, #-16]
	add x30, BASE, w30, uxtw
	ret
.endm

	.text
	.globl _start
_start:	mov x0, #1000
	str x0, [sp, #-16]!                // It stays there, above the stack that calls use.
	mov w0, wsp
	str x0, [THREAD, #8]
	b leave

stub:	add A, BASE, w16, uxtw
	blr A
leave:	mov x8, #0x10000
	ldr x30, [THREAD]
	blr x30

imported: host_function 0
first_callback: host_function 1
second_callback: host_function 2

reseed:	adr A, seeds
	stp x0, x1, [A]
	ret
malloc:	adr x0, heap
	mov w0, w0
	ret
free:	adr A, freed
	str x0, [A]
	ret

square:	fmul d0, d0, d0
	ret

// Of ten arguments, the ninth less the tenth, plus the word that _start left.
last_two: ldr x0, [THREAD, #8]
	ldr x0, [BASE, w0, uxtw]
	ldp x1, x2, [sp]
	add x0, x0, x1
	sub x0, x0, x2
	ret

// Calls its argument, or the import if that is null, with 1 to 9. Adds one to the result.
relay:	stp x19, x30, [sp, #-16]!
	adr x9, imported
	cmp x0, #0
	csel x9, x0, x9, ne
	mov x19, #1
	.irp n, 0,1,2,3,4,5,6,7,8
	mov x\n, #\n + 1
	.endr
	str x8, [sp, #-16]!
	add A, BASE, w9, uxtw
	blr A
	add x0, x0, x19
	add sp, sp, #16
	ldp x19, x30, [sp], #16
	add x30, BASE, w30, uxtw
	ret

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
