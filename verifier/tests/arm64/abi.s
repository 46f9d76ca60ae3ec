// The constants and guards of docs/abi.md.

	.set MACHINE, 183; .set PAGE, 65536; .set MAP, 0
	.set TP, 8; .set SPILL, 16
	.set NOP, 0xd503201f

// A role's name stands for its number. With x, w or d before it, it stands for a register,
// which LLVM looks up in lower case.
	.macro role name, lower, number
	.set \name, \number
	x\lower .req x\number
	w\lower .req w\number
	d\lower .req d\number
	.endm

	role BASE, base, 15
	role THREAD, thread, 14
	role BASE8, base8, 12
	role A, a, 13
	role B, b, 18

	.macro guard x, w
	add \x, xBASE, \w, uxtw
	.endm

	.macro trap
	brk #0
	.endm

// adrp, with no relocation. It takes a register's number.
	.macro adrp_by register, pages
	.inst 0x90000000 | ((\pages) & 3) << 29 | ((\pages) >> 2 & 0x7ffff) << 5 | \register
	.endm

// What the assembler would refuse: an instruction with zero in these fields, and their numbers
	.macro encode word, rt, base, rt2=0, rs=0
	.inst \word | \rs << 16 | \rt2 << 10 | \base << 5 | \rt
	.endm

// casp at sp, on the pairs that hold the registers with these numbers
	.macro casp_of written, read
	.inst 0x48207fe0 | (\written & 30) << 16 | (\read & 30)
	.endm
