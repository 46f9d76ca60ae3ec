// The usual shapes of loops, as a compiler writes them. `make bench-arm64-loops` times them.

// A linked list, whose link is at some offset in its nodes.
	.type list_at_0, @function
list_at_0:
.LBB0_1:
	ldr x9, [x0, #16]
	add x1, x1, x9
	ldr x0, [x0]
	subs x2, x2, #1
	b.ne .LBB0_1
	ret

	.type list_at_8, @function
list_at_8:
.LBB1_1:
	ldr x9, [x0, #16]
	add x1, x1, x9
	ldr x0, [x0, #8]
	subs x2, x2, #1
	b.ne .LBB1_1
	ret

	.type list_at_24, @function
list_at_24:
.LBB2_1:
	ldr x9, [x0, #16]
	add x1, x1, x9
	ldr x0, [x0, #24]
	subs x2, x2, #1
	b.ne .LBB2_1
	ret

	.type list_by_pair, @function
list_by_pair:
.LBB3_1:
	ldp x9, x0, [x0]
	add x1, x1, x9
	subs x2, x2, #1
	b.ne .LBB3_1
	ret

// A search tree.
	.type tree, @function
tree:
.LBB4_1:
	ldr x9, [x0, #32]
	cmp x9, x1
	csel x9, x3, x4, lo
	ldr x0, [x0, x9]
	subs x2, x2, #1
	b.ne .LBB4_1
	ret

// Nodes in an array, linked by their numbers.
	.type array_links, @function
array_links:
.LBB5_1:
	ldr w0, [x1, w0, uxtw #2]
	subs x2, x2, #1
	b.ne .LBB5_1
	ret

	.type array_field, @function
array_field:
.LBB6_1:
	add x9, x1, w0, uxtw #4
	ldr w10, [x9, #12]
	add w3, w3, w10
	ldr w0, [x9, #4]
	subs x2, x2, #1
	b.ne .LBB6_1
	ret

	.type array_of_12_bytes, @function
array_of_12_bytes:
.LBB7_1:
	umaddl x9, w0, w4, x1
	ldr w0, [x9, #4]
	subs x2, x2, #1
	b.ne .LBB7_1
	ret

	.type array_by_pair, @function
array_by_pair:
.LBB8_1:
	add x9, x1, w0, uxtw #3
	ldp w10, w0, [x9]
	add w3, w3, w10
	subs x2, x2, #1
	b.ne .LBB8_1
	ret

// State machines: `table[state][byte]` and `table[state + byte]`.
	.type state_by_row, @function
state_by_row:
.LBB9_1:
	ldrb w9, [x3], #1
	add x10, x1, x0, lsl #8
	ldrb w0, [x10, x9]
	subs x2, x2, #1
	b.ne .LBB9_1
	ret

	.type state_by_sum, @function
state_by_sum:
.LBB10_1:
	ldrb w9, [x3], #1
	add w10, w0, w9
	ldrh w0, [x1, w10, uxtw #1]
	subs x2, x2, #1
	b.ne .LBB10_1
	ret

// A table-driven CRC.
	.type crc, @function
crc:
.LBB11_1:
	ldrb w9, [x3], #1
	eor w9, w9, w0
	and x9, x9, #0xff
	ldr w9, [x1, x9, lsl #2]
	eor w0, w9, w0, lsr #8
	subs x2, x2, #1
	b.ne .LBB11_1
	ret

// Stepped pointers.
	.type stepped_bytes, @function
stepped_bytes:
.LBB12_1:
	ldrb w9, [x1], #1
	add w0, w0, w9
	subs x2, x2, #1
	b.ne .LBB12_1
	ret

	.type stepped_pairs, @function
stepped_pairs:
.LBB13_1:
	ldp q0, q1, [x1], #32
	stp q0, q1, [x0], #32
	subs x2, x2, #1
	b.ne .LBB13_1
	ret

	.ident "clang version 19"
