// Only the addresses of stores are regrouped, since a load uses all 64 bits.
	.type f, @function
f:
	and w9, w0, #0xffff
	strh w2, [x1, w9, uxtw #1]
	and w9, w3, #0xffff
	ldrh w2, [x1, w9, uxtw #1]
// The first extension goes, and the second stays.
	sxtw x9, w4
	add x10, x1, x9
	str w2, [x10]
	sxtw x9, w5
	add x10, x1, x9
	ldr w2, [x10]
// The load keeps its pointer, and so its step.
.LBB0_1:
	ldp x9, x10, [x6]
	stp x10, x9, [x6], #16
	subs x2, x2, #1
	b.ne .LBB0_1
	ret
	.ident "clang version 19"
