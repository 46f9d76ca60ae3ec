/* Ends each puppet: its notes, its table, and the data that hosts/puppet.h describes. */
	.section .note.lfi, "a", @note
	.balign 4
	.long 4, 12, 1
	.asciz "LFI"
	.long 1, 1, MAP
	.long 4, 8, 2
	.asciz "LFI"
	.long table, table_end - table

.macro each_export action
	.irp name, after_host, at_entry, block, decoy, free, malloc, nothing, on_stack, resume_at, spoil, state, wanted
	\action \name
	.endr
.endm
.macro entry name
	.long .Lname_\name - table, \name
.endm
.macro string name
.Lname_\name: .asciz "\name"
.endm

	.section .rodata
	.balign 4
table:	.long 1, stub, nothing, malloc, free
	.long (imports - exports) / 8, 1, 1
exports: each_export entry
imports: .long .Lname_host - table
	.long callback
	each_export string
	string host
table_end:

	.data
	.balign 64
at_entry: .zero 4096
after_host: .zero 4096
wanted:	.zero 4096
state:	.quad STATE
block:	.quad 0
