/* Ends each guest. A library has one import, one callback stub and no export: its call stub goes to
   `obey`, whichever function the host names. */
	.section .note.lfi, "a", @note
	.balign 4
	.long 4, 12, 1
	.asciz "LFI"
	.long 1, 1, MAP
.if LIBRARY
	.long 4, 8, 2
	.asciz "LFI"
	.long table, table_end - table

	.section .rodata
	.balign 4
table:	.long 1, stub, 0, stub, stub
	.long 0, 1, 1
	.long name - table
	.long stub
name:	.asciz "host"
table_end:
.endif
