// main.c maps the arena. Pointers start at the tables, and stray to both sides.
	.globl	arena, table0, table1, table2
	.set	arena, 0x20000000
	.set	table0, arena + 0x10000
	.set	table1, table0 + 0x100
	.set	table2, table1 + 0x1010
