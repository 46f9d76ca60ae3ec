// Compiled address arithmetic is folded and shared.
	.type f, @function
f:
	and w9, w0, #0xffff
	ldrh w9, [x1, w9, uxtw #1]
	ldrb w10, [x2, w9, uxtw]
	add w11, w9, #1
	ldrb w11, [x2, w11, uxtw]
// A shift and a mask become one instruction.
	lsr x9, x3, #50
	and x9, x9, #0x3ffc
	ldr w3, [x1, x9]
// Only an address comes of this extension, on either path.
	sxtw x9, w4
	cbz w3, .LBB0_1
	add x10, x1, x9
	str w3, [x10, #8]
.LBB0_1:
	add x10, x2, x9
	str w3, [x10]
// This one stays: the sum is stored.
	sxtw x9, w5
	add x10, x1, x9
	str x10, [x2]
// This shift stays: the callee may put its result at that address.
	lsr x8, x19, #2
	strb w10, [x8, x11]
	b f
	.ident "clang version 19"
