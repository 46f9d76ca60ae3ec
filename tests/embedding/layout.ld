/* For hand-written libraries. The stored ones depend on these addresses. */
SECTIONS {
    .text 0x200000 : { *(.text) }
    .note.lfi 0x220000 : { *(.note.lfi) }
    .rodata : { *(.rodata) }
    .data 0x230000 : { *(.data) }
}
