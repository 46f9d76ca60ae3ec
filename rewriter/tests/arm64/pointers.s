// What would yield a real address yields an offset.
1:
	mov x0, sp
	add x1, sp, #16
	add x2, sp, x2, lsl #3
	cmp sp, x3
	adrp x4, 1b
	add x4, x4, :lo12:1b
	adr x5, 1b
	adr xzr, 1b
	adrp x6, 1b
	ret
