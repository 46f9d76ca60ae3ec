// The terms of a loop's addresses are added in the order in which they are ready.
	.type list, @function
list:
// The link has an `add` of its own, and the other fields share a guard.
.LBB0_1:
	ldp x9, x10, [x0, #32]
	madd x1, x9, x10, x1
	ldr x0, [x0, #24]
	cbnz x0, .LBB0_1
	mov x0, x1
	ret

	.type states, @function
states:
// The state comes last.
.LBB1_1:
	ldrb w9, [x3], #1
	add w10, w0, w9
	ldrh w0, [x1, w10, uxtw #1]
	cbnz w9, .LBB1_1
	ret

	.type pairs, @function
pairs:
// A chain's pair of words is split. The wider pair may be atomic, so it stays.
.LBB2_1:
	ldp w0, w9, [x0]
	ldp x1, x10, [x1]
	cmp x9, x10
	b.ne .LBB2_1
	ret

	.type fixed, @function
fixed:
// Sums that never change, and a table's address, are made before the loop.
.LBB3_1:
	ldrb w9, [x3], #1
	add x10, x1, x9, lsl #4
	ldr w10, [x10, #12]
	adrp x11, table
	add x11, x11, :lo12:table
	ldrb w10, [x11, x10]
	str w10, [x1, x2, lsl #2]
	cbnz w9, .LBB3_1
	ret

	.type kept, @function
kept:
// These stay: the first sum is stored, and a term of the second is overwritten.
.LBB4_1:
	add x10, x1, x0, lsl #4
	str x10, [x2]
	str w3, [x10, #4]
	add x10, x1, x0, lsl #2
	eor x0, x0, x3
	ldr w3, [x10, #4]
	cbnz w3, .LBB4_1
	ret

	.type crowded, @function
crowded:
// Only x17 is free, and it cannot hold both the fixed part of the sum and the whole.
	str x29, [sp, #-16]!
.LBB5_1:
	add x29, x1, x2, lsl #4
	str w3, [x29, #4]
	subs x2, x2, #1
	b.ne .LBB5_1
	stp x4, x5, [x0]
	stp x6, x7, [x0, #16]
	stp x8, x9, [x0, #32]
	stp x10, x11, [x0, #48]
	str x16, [x0, #64]
	ldr x29, [sp], #16
	ret
	.comm table, 8
	.ident "clang version 19"
