// Other spellings, and a function with a register's name.
x1:
	LDR X0, [FP, 16]
	ldr w0,[ip0,w1,uxtw 2]
	str lr, [x1, #(2 * 8)]
	bne x1
	bl x1
	ret lr
	prfum pldl1keep, [x1, #(1-9)]
