# Macros that spell out a whole ELF file, so that one run of the assembler makes hundreds of test
# programs, and so that a test can break the format in ways that a linker would not.
#
# A file is five subsections in a row: the header, program headers, notes, text and section headers.
# Labels 90 to 94 mark where they start. In a test, `0b` is the start of the text.
# The architecture's abi.s comes before this file.

	.set PT_LOAD, 1; .set PT_DYNAMIC, 2; .set PT_INTERP, 3; .set PT_NOTE, 4; .set PT_TLS, 7
	.set ET_REL, 1; .set ET_EXEC, 2; .set ET_DYN, 3
	.set SHT_PROGBITS, 1; .set SHT_RELA, 4; .set SHT_REL, 9; .set SHF_ALLOC, 2; .set SHF_INFO_LINK, 64
	.set PF_X, 1; .set PF_W, 2; .set PF_R, 4

	.set TEXT, 0x200000
	.set REACH, 512 * 1024

	.macro header type=ET_EXEC, entry=TEXT
90:	.ascii "\177ELF"
	.byte 2, 1, 1
	.zero 9
	.short \type, MACHINE
	.long 1
	.quad \entry, 91f - 90b, 94f - 90b
	.long 0
	.short 64, 56, (92f - 91f) / 56, 64, (95f - 94f) / 64, 0
91:	.subsection 3
0:
	.endm

	.macro segment address, size=1, flags=PF_R, type=PT_LOAD, offset=0, file_size=0
	.subsection 1
	.long \type, \flags
	.quad \offset, \address, \address, \file_size, \size, 4
	.subsection 3
	.endm

	.macro text address=TEXT, flags=PF_R|PF_X, bss=0
	segment \address, 94f-93f+\bss, \flags, PT_LOAD, 93f-90b, 94f-93f
	.endm

	.macro note version=1, mode=1, map=MAP, name=LFI, type=1, size=12, in=PT_NOTE
	segment 0, 0, PF_R, \in, 80f-90b, 16+\size
	.subsection 2
80:	.long 4, \size, \type
	.asciz "\name"
	.long \version, \mode, \map, 0
	.subsection 3
	.endm

	.macro section type, flags, size
	.subsection 4
	.long 0, \type
	.quad \flags, 0, 0, \size, 0, 0, 0
	.subsection 3
	.endm

	.macro end
	.subsection 1
92:	.subsection 2
93:	.subsection 3
94:	.subsection 4
95:
	.endm
